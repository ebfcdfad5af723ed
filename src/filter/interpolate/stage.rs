//! Puts frames on the output's clock, and hands out the frames of each span.

use macroblock_core::interpolate::InterpolationPlan;

use super::clock::Clock;
use super::operation::{Interpolate, Part};
use crate::filter::stage::{Clip, Made, Stage, Timing};
use crate::frame::FrameLayout;
use crate::select::{Work, work};
use crate::stream::{Description, Place};
use crate::{DeviceInfo, Engine, Error, Frame, Preset, Result, Stream};

const DEFAULT_DELAY: usize = 7;

pub(super) struct Retiming {
    stream: Stream<Part>,
    clock: Clock,
    timing: Timing,
    /// The time of the first frame, and the place of the latest, whose time counts from that.
    latest: Option<(f64, Place)>,
    /// Whether the span that was read last has more outputs.
    has_more: bool,
}

impl Retiming {
    /// There are usually `factor` outputs for a frame.
    pub(super) fn open(
        engine: &Engine,
        clip: &Clip,
        preset: Preset,
        timing: Timing,
        (factor, keeps_frames): (f64, bool),
    ) -> Result<Self> {
        let layout @ FrameLayout { format, channels, .. } = clip.layout;
        let plan = InterpolationPlan::new(format, channels, preset)?;
        let clock = Clock::new(clip.rate.inverse().to_f64(), factor, keeps_frames);
        let samples: usize = layout.plane_sizes().map(|(width, height)| width * height).sum();
        let size = samples + (2 + plan.distances.len()) * plan.small().width * plan.small().height;
        let after = 2 + clip.lag;
        let description = Description {
            format,
            channels,
            before: 1,
            after,
            every_frame: true,
            default_delay: DEFAULT_DELAY,
            host_delay: None,
            work: Work::new(&work::INTERPOLATION, size as u64),
        };
        let stream = engine.stream(description, &clip.stream, move |engine, backend, slots| {
            let room = (slots, slots - after - 2);
            Ok(Box::new(Interpolate::open((engine, &**backend), (&plan, layout), clock, room)?))
        })?;
        Ok(Self { stream, clock, timing, latest: None, has_more: false })
    }
}

/// Cameras often put ten or twelve bits in a 16-bit file. Motion is measured in the highest eight.
fn unused_bits(frame: &Frame) -> Result<u32> {
    if frame.format().bit_depth() < 16 {
        return Ok(0);
    }
    let used = frame.plane::<u16>(0)?.rows().flatten().fold(255, |used, &sample| used | sample);
    Ok(used.leading_zeros())
}

impl Stage for Retiming {
    fn push(&mut self, frame: &Frame, mut place: Place) -> Result<()> {
        if self.has_more {
            return Err(Error::invalid(
                "the filter is full: pull its frames before pushing another",
            ));
        }
        let origin = self.latest.map_or(place.time, |(origin, _)| origin);
        place.time -= origin;
        place.first_output =
            self.latest.map_or(Ok(0), |(_, last)| self.clock.first_output(last, place.time))?;
        place.unused_bits = unused_bits(frame)?;
        self.stream.push_placed(frame, place)?;
        self.latest = Some((origin, place));
        Ok(())
    }

    fn set_shot(&mut self, frame: u64, shot: u64) {
        self.stream.set_shot(frame, shot);
    }

    fn pull(&mut self, has_ended: bool, frame: &mut Frame) -> Result<Option<Made>> {
        loop {
            let part = if self.has_more {
                Some(self.stream.read_again()?)
            } else {
                self.stream.next_mut(has_ended)?
            };
            let Some(part) = part else { return Ok(None) };
            self.has_more = !part.left.is_empty();
            if let Part { made: Some(made), frame: Some(samples), .. } = part {
                std::mem::swap(frame, samples);
                let origin = self.latest.map_or(0.0, |(origin, _)| origin);
                let time = made.time.map(|time| (origin + time) * self.timing.slowdown);
                return Ok(Some(Made { time, ..*made }));
            }
        }
    }

    fn device(&self) -> &DeviceInfo {
        self.stream.device()
    }

    fn timing(&self) -> Option<Timing> {
        Some(self.timing)
    }
}
