//! The pictures of a stream that are decoded together.

use std::sync::Arc;

use arrayvec::ArrayVec;
use macroblock_core::{Backend, Result};
use macroblock_jpeg::{DecodeOptions, EncodedBuf, Header};
use macroblock_threads::Job;

use super::Image;
use super::device::{Arrival, Route};
use super::session::Session;
use super::upright::is_turned_later;
use crate::Engine;
use crate::select::{Work, work};

/// The most pictures in a group.
pub(super) const MAX_GROUP: usize = 8;

/// A picture on its way, in memory that later pictures reuse.
pub(super) struct Decoding {
    pub(super) picture: EncodedBuf,
    pub(super) pixels: usize,
    pub(super) image: Image,
    pub(super) result: Result<()>,
}

impl Default for Decoding {
    fn default() -> Self {
        Self { picture: EncodedBuf::default(), pixels: 0, image: Image::empty(), result: Ok(()) }
    }
}

/// One job of a stream. A device takes hardly longer for several pictures than for one.
pub(super) struct Group {
    engine: Engine,
    options: DecodeOptions,
    pub(super) members: Vec<Decoding>,
    /// The backend that decoded them.
    pub(super) backend: Option<Arc<dyn Backend>>,
}

impl Group {
    pub(super) fn new(engine: &Engine, options: &DecodeOptions) -> Self {
        let (engine, options) = (engine.clone(), options.clone());
        Self { engine, options, members: Vec::with_capacity(MAX_GROUP), backend: None }
    }

    /// Lets a device decode the members in one batch, and says which of them it has finished.
    fn offer(&mut self, session: &mut Session) -> Result<ArrayVec<bool, MAX_GROUP>> {
        let Self { engine, options, members, backend } = self;
        let (selector, threads) = (&engine.shared.selector, &engine.shared.threads);
        let pixels = members.iter().map(|member| member.pixels).max().unwrap_or(0);
        let (pictures, mut images): (ArrayVec<_, MAX_GROUP>, ArrayVec<_, MAX_GROUP>) =
            members.iter_mut().map(|own| (own.picture.as_encoded(), &mut own.image)).unzip();
        // Raw planes are turned in a step of their own, which a batch lacks.
        if pictures.iter().any(|&picture| is_turned_later(picture, options)) {
            return Ok(ArrayVec::new());
        }
        let mut store = |arrival: Arrival<'_>| {
            let header = Header::read(pictures[arrival.picture])?;
            images[arrival.picture]
                .refill(&header, options, |planes| arrival.spread(threads, planes))
        };
        let (started, route) = (selector.stopwatch(), Route::of_picture(engine, options, pixels));
        *backend =
            session.device.offer((engine, threads), (&pictures, route), options, &mut store)?;
        if let Some(backend) = backend {
            // Each picture has been in flight for the whole time, and that sets a stream's rate.
            selector.note_call(Work::new(&work::JPEG, pixels as u64), &**backend, started);
        }
        let outcomes = session.device.outcomes(options).zip(images);
        let finish = |(outcome, image): (Option<Result<_>>, &mut Image)| {
            outcome.and_then(Result::ok).map(|report| image.report = report).is_some()
        };
        Ok(outcomes.map(finish).collect())
    }
}

impl Job for Group {
    fn run(&mut self) {
        let engine = self.engine.clone();
        Session::with(&engine, |session| {
            session.last_backend = None;
            let offered =
                if self.members.len() > 1 { self.offer(session) } else { Ok(ArrayVec::new()) };
            for (index, Decoding { picture, image, result, .. }) in
                self.members.iter_mut().enumerate()
            {
                *result = match &offered {
                    Err(error) => Err(error.clone()),
                    Ok(finished) if finished.get(index) == Some(&true) => Ok(()),
                    Ok(_) => {
                        session.decode_image(&engine, picture.as_encoded(), &self.options, image)
                    }
                };
            }
            self.backend = session.last_backend.take().or(self.backend.take());
        });
    }
}
