//! A search for block motion that is kept from call to call.

use macroblock::{
    DevicePlanes, Engine, FrameFormat, MotionOptions, MotionSearch, Pair, Result, Subsampling,
};

use crate::luma::{Frames, Sources};

/// What decides whether a [`MotionJob`] can be used again.
#[derive(PartialEq)]
pub(crate) struct Request {
    pub(crate) format: FrameFormat,
    pub(crate) options: MotionOptions,
    pub(crate) wants_residual: bool,
}

pub(crate) enum Residual {
    Bytes(DevicePlanes<i16>),
    Deep(DevicePlanes<i32>),
}

pub(crate) struct MotionJob {
    pub(crate) request: Request,
    frames: Frames,
    pub(crate) search: MotionSearch,
    pub(crate) residual: Option<Residual>,
}

impl MotionJob {
    pub(crate) fn open(engine: &Engine, request: Request) -> Result<Self> {
        let (format, width, height) =
            (request.format, request.format.width(), request.format.height());
        let residual = request.wants_residual.then(|| match format.bit_depth() {
            8 => engine.device_planes(width, height, 1).map(Residual::Bytes),
            _ => engine.device_planes(width, height, 1).map(Residual::Deep),
        });
        Ok(Self {
            search: engine.motion_search(format, &request.options, 2, 1)?,
            frames: Frames::new(engine, format)?,
            residual: residual.transpose()?,
            request,
        })
    }

    pub(crate) fn start(&mut self, sources: &Sources) -> Result<()> {
        let (Self { frames, search, residual, .. }, pair) = (self, [Pair::new(0, 1, 0)]);
        frames.upload(sources)?;
        match frames {
            Frames::Bytes(planes, _) => search.run(planes, &pair)?,
            Frames::Deep(planes, _) => search.run(planes, &pair)?,
        }
        match (&*frames, residual) {
            (Frames::Bytes(planes, _), Some(Residual::Bytes(target))) => {
                search.residual((planes, 0), (planes, 1), 0, Subsampling::Full, (target, 0))
            }
            (Frames::Deep(planes, _), Some(Residual::Deep(target))) => {
                search.residual((planes, 0), (planes, 1), 0, Subsampling::Full, (target, 0))
            }
            _ => Ok(()),
        }
    }
}
