//! What all filters do around their own work.

use std::collections::VecDeque;
use std::fmt;
use std::sync::Arc;

use macroblock_threads::Threads;

use super::cuts::{ShotCounter, sketch_of};
use super::rgb::Detour;
use super::stage::{Clip, Job, Made, Stage, Timing};
use crate::frame::{Channels, FrameLayout, Interlacing, Ratio};
use crate::stream::Place;
use crate::{DeviceInfo, Engine, Error, ErrorKind, Frame, Result, StreamOptions};

/// While the pool compares so many frames for cuts, the caller goes on with later ones.
const LAG: usize = 4;

/// Takes the frames of a clip, and gives filtered frames in order.
///
/// After each [`push`](Self::push), [`pull`](Self::pull) until there is no frame. At the end,
/// [`drain`](Self::drain) until there is none. Memory does not grow with the length of the clip.
/// If a device fails, the next one takes over and nothing is lost.
pub struct Filter {
    stage: Box<dyn Stage>,
    pub(super) threads: Threads,
    layout: FrameLayout,
    rate: Ratio,
    detour: Option<Detour>,
    shots: Option<ShotCounter>,
    /// See [`Clip::lag`].
    lag: usize,
    /// The frames that may still be a [source](Made::source). The last is the latest.
    sources: VecDeque<Source>,
    pushed: u64,
    pulled: u64,
    has_ended: bool,
    pub(super) output: Frame,
}

/// What an output frame takes from an input frame.
struct Source {
    number: u64,
    place: Place,
    icc_profile: Option<Arc<[u8]>>,
    /// The frame itself, if the stage cannot give its samples back.
    original: Option<Frame>,
}

impl Engine {
    /// Opens a [`Filter`] for frames of `layout` that usually come at `rate` a second.
    ///
    /// # Errors
    /// The frames are interlaced, an option is out of range, memory ran out, or the device fails
    /// with no fallback.
    pub fn filter(
        &self,
        layout: FrameLayout,
        rate: Ratio,
        job: impl Into<Job>,
        stream: &StreamOptions,
    ) -> Result<Filter> {
        check_progressive(&layout)?;
        let detour = (layout.channels == Channels::Rgb).then(|| Detour::new(layout)).transpose()?;
        let inner = detour.as_ref().map_or(layout, |detour| *detour.input.layout());
        let Job(recipe) = job.into();
        let threads = self.shared.threads.clone();
        let lag = if threads.count() > 1 && stream.delay.is_none() { LAG } else { 0 };
        let stage =
            recipe.open(self, &Clip { layout: inner, rate, stream: stream.clone(), lag })?;
        Ok(Filter {
            stage,
            layout,
            rate,
            detour,
            shots: (!recipe.finds_cuts()).then(|| ShotCounter::new(&threads)),
            threads,
            lag,
            sources: VecDeque::new(),
            pushed: 0,
            pulled: 0,
            has_ended: false,
            output: Frame::new(layout)?,
        })
    }
}

/// The two fields of a frame show different moments, so that no one motion fits both.
fn check_progressive(layout: &FrameLayout) -> Result<()> {
    if layout.interlacing != Interlacing::Progressive {
        let message = "the video is interlaced: deinterlace it first, as with `ffmpeg -i INPUT -vf \
                       bwdif`; if it is only marked so, `-vf setfield=prog` removes the mark";
        return Err(Error::new(ErrorKind::Unsupported, message));
    }
    Ok(())
}

/// Without its alpha, a frame would show what was meant to be hidden.
fn check_opaque(frame: &Frame) -> Result<()> {
    if frame.transparent {
        let message = format!(
            "frame {} is partly transparent, and a filter keeps no alpha: flatten the video first, \
             as with `ffmpeg -i INPUT -vf premultiply=inplace=1,format=yuv444p`",
            frame.number
        );
        return Err(Error::new(ErrorKind::Unsupported, message));
    }
    Ok(())
}

/// Tells `stage` the shots of all but the last `spared` of the frames that were `pushed`.
fn name_shots(shots: &mut ShotCounter, stage: &mut dyn Stage, pushed: u64, spared: usize) {
    for frame in pushed - shots.waiting() as u64..pushed.saturating_sub(spared as u64) {
        shots.pop();
        stage.set_shot(frame, shots.count());
    }
}

impl Filter {
    /// The device that is doing the work. It changes if the filter falls back.
    pub fn device(&self) -> &DeviceInfo {
        self.stage.device()
    }

    /// The usual number of frames a second that come out.
    pub fn frame_rate(&self) -> Ratio {
        self.timing().rate
    }

    /// How many times as long the output lasts as the input.
    pub fn slow(&self) -> f64 {
        self.timing().slowdown
    }

    fn timing(&self) -> Timing {
        self.stage.timing().unwrap_or(Timing { rate: self.rate, slowdown: 1.0 })
    }

    /// Adds the next frame. One whose time is not after that of the frame before is taken to follow
    /// at the usual rate, so frames need no times.
    ///
    /// # Errors
    /// The frame has other planes than the filter was opened for, or is interlaced or transparent; a
    /// frame is waiting to be pulled; the filter was drained; or the device fails with no fallback.
    pub fn push(&mut self, frame: &Frame) -> Result<()> {
        if self.has_ended {
            return Err(Error::invalid("the filter was drained, which ended its clip"));
        }
        if !frame.layout().has_planes_of(&self.layout) {
            let message = format!("the filter takes {}, not {}", self.layout, frame.layout());
            return Err(Error::invalid(message));
        }
        check_progressive(frame.layout())?;
        check_opaque(frame)?;
        let time = self.time_of(frame);
        let inner = match &mut self.detour {
            Some(Detour { input, .. }) => frame.convert_into(input).map(|()| &*input)?,
            None => frame,
        };
        let mut place = Place { time, damaged: frame.damaged, ..Place::default() };
        match &mut self.shots {
            Some(shots) if self.lag > 0 => {
                let sketch = sketch_of(&self.threads, inner)?;
                name_shots(shots, &mut *self.stage, self.pushed, self.lag - 1);
                self.stage.push(inner, place)?;
                shots.push(sketch, frame.damaged);
            }
            Some(shots) => {
                shots.push(sketch_of(&self.threads, inner)?, frame.damaged);
                shots.pop();
                place.shot = shots.count();
                self.stage.push(inner, place)?;
            }
            None => self.stage.push(inner, place)?,
        }
        let is_needed = Detour::rounds(&self.layout) && self.stage.timing().is_some();
        let (original, icc_profile) = (is_needed.then(|| frame.clone()), frame.icc_profile.clone());
        self.sources.push_back(Source { number: frame.number, place, icc_profile, original });
        self.pushed += 1;
        Ok(())
    }

    fn time_of(&self, frame: &Frame) -> f64 {
        let own = Some(frame.time).filter(|time| time.is_finite());
        let Some(Source { place: last, .. }) = self.sources.back() else {
            return own.unwrap_or(0.0);
        };
        own.filter(|&time| time > last.time).unwrap_or(last.time + self.rate.inverse().to_f64())
    }

    /// The next frame, if it is due. Its memory is used again for later frames.
    ///
    /// # Errors
    /// Memory ran out, or the device fails with no fallback.
    pub fn pull(&mut self) -> Result<Option<&Frame>> {
        let target = self.detour.as_mut().map_or(&mut self.output, |detour| &mut detour.output);
        let Some(made) = self.stage.pull(self.has_ended, target)? else { return Ok(None) };
        self.complete(made)?;
        Ok(Some(&self.output))
    }

    /// Ends the clip, and gives the next of the frames that are left.
    ///
    /// # Errors
    /// As for [`pull`](Self::pull).
    pub fn drain(&mut self) -> Result<Option<&Frame>> {
        self.has_ended = true;
        if let Some(shots) = &mut self.shots {
            name_shots(shots, &mut *self.stage, self.pushed, 0);
        }
        self.pull()
    }

    /// Gives the frame that was made the input's layout, and its details.
    fn complete(&mut self, made: Made) -> Result<()> {
        let passed = self.sources.len() - (self.pushed - made.source) as usize;
        self.sources.drain(..passed);
        let (source, output) = (&self.sources[0], &mut self.output);
        match (source.original.as_ref().filter(|_| made.is_unchanged), &self.detour) {
            (Some(original), _) => output.copy_from(original)?,
            (None, Some(detour)) => detour.output.convert_into(output)?,
            (None, None) => {}
        }
        output.set_layout(self.layout)?;
        (output.number, output.time) =
            made.time.map_or((source.number, source.place.time), |time| (self.pulled, time));
        output.damaged = source.place.damaged;
        output.icc_profile.clone_from(&source.icc_profile);
        self.pulled += 1;
        Ok(())
    }
}

impl fmt::Debug for Filter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Filter({} on {})", self.layout, self.device())
    }
}
