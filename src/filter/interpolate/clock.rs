//! Which output frames fall between two frames of the input, and where.
//!
//! Times here are those of the input, in seconds from its first frame.

use std::ops::Range;

use macroblock_core::interpolate::constants::WHOLE_PHASE;

use crate::stream::Place;
use crate::{Error, ErrorKind, Result};

/// Many files round their times to this.
const TIME_PRECISION: f64 = 0.001;
/// A gap that is longer than this, and than so many usual ones, is a pause. Its frame stays.
const PAUSE: (f64, f64) = (0.5, 4.0);
/// A jump of the clock that needs more frames than this is taken for a fault of the file.
const MOST_IN_A_GAP: u64 = 1_000_000;

#[derive(Clone, Copy, Debug)]
pub(super) struct Clock {
    /// The usual time from one frame of the input to the next, and from one of the output.
    period: f64,
    step: f64,
    /// Whether each gap is divided evenly. Otherwise outputs are exactly a step apart.
    keeps_frames: bool,
}

/// The outputs from one frame of the input up to the next.
#[derive(Clone, Debug)]
pub(super) struct Span {
    pub(super) outputs: Range<u64>,
    /// How long it lasts, if it has frames between its two ends. Otherwise it repeats the first.
    pub(super) moves_for: Option<f64>,
    start: f64,
    /// The time of the first output, and the time between two.
    first: f64,
    step: f64,
    /// An output that is no later than this after the start is the frame itself.
    slack: f64,
}

impl Clock {
    pub(super) fn new(period: f64, factor: f64, keeps_frames: bool) -> Self {
        Self { period, step: period / factor, keeps_frames }
    }

    fn slack(&self) -> f64 {
        TIME_PRECISION.min(self.step.min(self.period) / 4.0)
    }

    /// The first output of the frame at `time`, which follows `last`.
    pub(super) fn first_output(&self, last: Place, time: f64) -> Result<u64> {
        let count = if self.keeps_frames {
            // Jitter changes no count, and yet a file without times keeps its length.
            let count = ((time - last.time) / self.step).round();
            let lag = time / self.step - (last.first_output as f64 + count);
            (count + lag.trunc().clamp(-1.0, 1.0)).max(1.0) as u64
        } else {
            (((time - self.slack()) / self.step).ceil() as u64).saturating_sub(last.first_output)
        };
        if count > MOST_IN_A_GAP {
            let message = format!(
                "the time jumps from {:.3} to {time:.3} s, which would take more than {MOST_IN_A_GAP} frames",
                last.time
            );
            return Err(Error::new(ErrorKind::LimitExceeded, message));
        }
        Ok(last.first_output + count)
    }

    /// The span from the frame at `own`. The last frame of a clip lasts as long as frames usually do.
    pub(super) fn span(&self, own: Place, next: Option<Place>) -> Span {
        let (start, first) = (own.time, own.first_output);
        let length = next.map_or(self.period, |next| next.time - start);
        let end = match next {
            Some(next) => next.first_output,
            None if self.keeps_frames => first + (length / self.step).round() as u64,
            None => (((start + length) / self.step).round() as u64).max(first).max(1),
        };
        let is_pause = length > PAUSE.0.max(PAUSE.1 * self.period);
        let moves = !is_pause && next.is_some_and(|next| own.may_mix_with(next));
        let (first_time, step) = match self.keeps_frames {
            true => (start, length / (end - first) as f64),
            false => (first as f64 * self.step, self.step),
        };
        let (moves_for, slack) = (moves.then_some(length), self.slack());
        Span { outputs: first..end, moves_for, start, first: first_time, step, slack }
    }
}

impl Span {
    /// A span with one output in its middle, which has the same `number`.
    pub(super) fn for_trial(number: u64) -> Self {
        let outputs = number..number + 1;
        Self { outputs, moves_for: Some(1.0), start: 0.0, first: 0.5, step: 1.0, slack: 0.0 }
    }

    pub(super) fn time(&self, output: u64) -> f64 {
        self.first + (output - self.outputs.start) as f64 * self.step
    }

    /// Where an output lies between the two frames, unless it is the first of them.
    pub(super) fn phase(&self, output: u64) -> Option<i32> {
        let passed = self.time(output) - self.start;
        let share = passed / self.moves_for.filter(|_| passed > self.slack)?;
        Some(((share * f64::from(WHOLE_PHASE)).round() as i32).clamp(1, WHOLE_PHASE - 1))
    }

    /// Whether any of its outputs has to be made. Only the first can be too early for that.
    pub(super) fn has_new_frames(&self) -> bool {
        self.outputs.clone().take(2).any(|output| self.phase(output).is_some())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The frame and the phase of each output.
    fn outputs(clock: Clock, times: &[f64]) -> Vec<(usize, i32)> {
        let mut places = vec![Place::default()];
        for &time in &times[1..] {
            let first_output = clock.first_output(places[places.len() - 1], time).unwrap();
            places.push(Place { time, first_output, ..Place::default() });
        }
        let of = |frame: usize| {
            let span = clock.span(places[frame], places.get(frame + 1).copied());
            span.outputs.clone().map(move |output| (frame, span.phase(output).unwrap_or(0)))
        };
        (0..times.len()).flat_map(of).collect()
    }

    #[test]
    fn a_rate_follows_the_times_and_forgives_their_rounding() {
        let found = outputs(Clock::new(1.0 / 24.0, 2.5, false), &[0.0, 0.042, 0.083, 0.125]);
        let phases = [
            (0, 0),
            (0, 406),
            (0, 813),
            (1, 200),
            (1, 616),
            (2, 0),
            (2, 414),
            (2, 821),
            (3, 0),
            (3, 0),
        ];
        assert_eq!(found, phases);
        let times = Vec::from_iter((0..9).map(|frame| f64::from(frame) / 60.0));
        assert_eq!(
            outputs(Clock::new(1.0 / 60.0, 0.4, false), &times),
            [(0, 0), (2, 512), (5, 0), (7, 512)]
        );
        assert_eq!(outputs(Clock::new(1.0, 0.001, false), &[0.0]), [(0, 0)]);
    }

    #[test]
    fn a_whole_factor_keeps_uneven_frames_and_fills_a_gap() {
        let found = outputs(Clock::new(0.04, 2.0, true), &[0.0, 0.045, 0.078, 0.16]);
        let phases = [
            (0, 0),
            (0, 512),
            (1, 0),
            (1, 512),
            (2, 0),
            (2, 256),
            (2, 512),
            (2, 768),
            (3, 0),
            (3, 0),
        ];
        assert_eq!(found, phases);
    }

    #[test]
    fn the_length_is_kept_when_the_stated_rate_is_off() {
        for period in [0.033, 0.037, 0.043, 0.049] {
            let times = Vec::from_iter((0..500).map(|frame| f64::from(frame) * period));
            let found = outputs(Clock::new(0.04, 2.0, true), &times);
            assert!((found.len() as f64 - 500.0 * period / 0.02).abs() < 2.0, "{period}");
            assert_eq!(found.iter().filter(|output| output.1 == 0).count(), 501, "{period}");
        }
    }

    #[test]
    fn a_pause_holds_its_frame_and_a_wild_jump_is_refused() {
        let clock = Clock::new(0.04, 2.0, true);
        assert_eq!(outputs(clock, &[0.0, 1.0])[..50], [(0, 0); 50]);
        let refusal = clock.first_output(Place::default(), 1e300).unwrap_err();
        assert_eq!(refusal.kind(), ErrorKind::LimitExceeded);
    }
}
