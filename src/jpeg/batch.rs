//! Many pictures from the host, through a device, to the host.

use macroblock_core::{Error, PlaneMut, Result};
use macroblock_jpeg::{DecodeOptions, Encoded, Header};

use super::Image;
use super::device::{Route, clean};
use super::session::Session;
use super::upright::before_turn;
use crate::Engine;

/// The most pictures that one thread has decoded to the host at once.
const HOST_BATCH: usize = 8;

impl Engine {
    /// Offers pictures to a device in batches. Those with no result are for the host to decode.
    pub(super) fn decode_on_device(
        &self,
        pictures: &[Encoded<'_>],
        options: &DecodeOptions,
    ) -> Vec<Option<Result<Image>>> {
        let (threads, mut results) = (&self.shared.threads, vec![None; pictures.len()]);
        // Filling the images takes longest, so each thread has batches of its own.
        let batch = pictures.len().div_ceil(threads.count()).clamp(1, HOST_BATCH);
        threads.for_each_chunk(&mut results, batch, |number, results| {
            let own = &pictures[number * batch..][..results.len()];
            let decoded = self.batch_on_device(own, options);
            for ((index, result), image) in (number * batch..).zip(results).zip(decoded) {
                let named = |error: Error| error.context(format_args!("picture {index}"));
                *result = image.map(|image| image.map_err(named));
            }
        });
        results
    }

    fn batch_on_device(
        &self,
        pictures: &[Encoded<'_>],
        options: &DecodeOptions,
    ) -> Vec<Option<Result<Image>>> {
        let headers = pictures.iter().flat_map(|&picture| Header::read(picture));
        let pixels = headers.map(|header| header.width().saturating_mul(header.height())).max();
        let mut images = vec![Image::empty(); pictures.len()];
        let stored = before_turn(options);
        let offered = Session::with(self, |session| {
            session.device.offer(
                (self, &self.shared.threads),
                (pictures, Route::of_picture(self, options, pixels.unwrap_or(0))),
                options,
                &mut |arrival| {
                    let header = Header::read(pictures[arrival.picture])?;
                    let store =
                        |planes: &mut [PlaneMut<'_>]| arrival.store(&self.shared.threads, planes);
                    images[arrival.picture].refill(&header, &stored, store)
                },
            )?;
            Ok(session.device.outcomes(options).collect::<Vec<_>>())
        });
        let finish = |((outcome, mut image), &picture): ((Option<Result<_>>, Image), _)| {
            image.report = clean();
            outcome.map(|report| report.and_then(|_| image.upright(picture, options)))
        };
        match offered {
            Ok(outcomes) => outcomes.into_iter().zip(images).zip(pictures).map(finish).collect(),
            Err(error) => vec![Some(Err(error)); pictures.len()],
        }
    }
}
