//! The numbers and times of frames that come from ffmpeg or go to it.

use crate::frame::Ratio;

/// For so many frames after an error, a gap of up to so many seconds means lost frames.
const SUSPECT_FRAMES: u64 = 64;
const LONGEST_GAP: f64 = 60.0;

/// Gives frames their numbers, and times that start at 0 and always rise.
pub(super) struct Clock {
    usual_step: f64,
    /// What is added to the times that are told.
    shift: f64,
    pub next_number: u64,
    /// The latest frame's time, and how long after the one before it that is.
    pub latest: (f64, f64),
    suspect_until: u64,
}

impl Clock {
    pub fn new(rate: Ratio) -> Self {
        let usual_step = rate.inverse().to_f64();
        Self { usual_step, shift: 0.0, next_number: 0, latest: (0.0, 0.0), suspect_until: 0 }
    }

    /// Makes the frame that is `told` next the one with `number`, in a video that starts at `origin`.
    pub fn continue_from(&mut self, origin: f64, number: u64, told: f64) {
        (self.shift, self.next_number) = (-origin, number);
        self.latest = (told - origin - self.usual_step, self.usual_step);
    }

    /// The time of the next frame, and how many frames were lost before it.
    pub fn tick(&mut self, told: Option<f64>, follows_error: bool) -> (f64, u64) {
        if follows_error {
            self.suspect_until = self.next_number + SUSPECT_FRAMES;
        }
        let (before, step) = self.latest;
        let expected = if self.next_number == 0 { 0.0 } else { before + self.usual_step };
        if let Some(told) = told.filter(|told| self.next_number == 0 || told + self.shift <= before)
        {
            self.shift = expected - told;
        }
        // Nanoseconds are finer than any container's times, and hide the errors of subtraction.
        let time = (told.map_or(expected, |told| told + self.shift) * 1e9).round() / 1e9;
        let gap = time - before;
        let is_steady = self.next_number < 2 || step < 1.5 * self.usual_step;
        let is_loss = self.next_number < self.suspect_until && is_steady && gap <= LONGEST_GAP;
        let lost =
            if is_loss { ((gap / self.usual_step).round() as u64).saturating_sub(1) } else { 0 };
        self.latest = (time, gap / (lost + 1) as f64);
        self.next_number += lost + 1;
        (time, lost)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_gap_loses_frames_only_after_an_error() {
        let mut clock = Clock::new(Ratio::new(2, 1).unwrap());
        let told =
            [(7.0, false), (9.0, false), (9.5, true), (11.0, false), (3.0, false), (3.5, false)];
        let ticks = told.map(|(time, follows_error)| clock.tick(Some(time), follows_error));
        assert_eq!(ticks, [(0.0, 0), (2.0, 0), (2.5, 0), (4.0, 2), (4.5, 0), (5.0, 0)]);
        assert_eq!((clock.tick(None, false), clock.next_number), ((5.5, 0), 9));
    }
}
