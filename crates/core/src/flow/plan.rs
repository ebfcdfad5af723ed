//! The steps that every backend takes for one pair of frames.
//!
//! Level 0 of a pyramid is the frame, and each level after it is half as wide and high. Side 0 of a
//! pair is the flow from its current frame, and side 1 the flow back.

use super::FlowOptions;
use super::constants::WINDOW;
use crate::FrameFormat;
use crate::motion::Preset;

/// The pyramid ends before a level's width or height falls below this.
const SMALLEST_LEVEL: usize = 12;
/// From this level up, matching tries the whole window around each prediction.
const FIRST_WINDOW_LEVEL: usize = 2;
/// Up to this level, weak matches help to fill their neighbourhood, and a parent's match is tried
/// even if it was not trusted.
const LAST_FINE_LEVEL: usize = 2;

/// Where a [`Step::Seed`] gets its prediction and its candidates.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Start {
    /// The filled vectors of the level above, or zero on the top level.
    Parents,
    /// Those, and the parent's own match, which keeps small fast things alive.
    ParentsAndMatch,
    /// This level's filled vector, and its last match.
    Own,
}

/// One pass over one level. It never reads what it writes for another cell or pixel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    /// Makes the level of both frames from the frames themselves. It is level 0 or 1.
    Load,
    /// Makes the level of both frames from the one below.
    Halve,
    /// Makes the planes of local contrast that patches are matched in.
    Contrast,
    /// Gives each cell of both sides a whole vector, from a prediction.
    Seed {
        /// Which prediction.
        start: Start,
        /// How far around it every vector is tried.
        radius: i32,
        /// The cost of each pixel between a vector and it.
        pull: i32,
    },
    /// Lets each cell of both sides try the vectors of the eight cells so far away.
    Spread {
        /// In cells.
        distance: i32,
    },
    /// Finds each match's fraction, and how far it is trusted.
    Judge {
        /// On how many sides.
        sides: usize,
        /// Whether weak matches get half trust.
        weak: bool,
    },
    /// Replaces the vectors that are not fully trusted by an affine fit to the others.
    Fill {
        /// On how many sides.
        sides: usize,
    },
    /// Makes a vector for each pixel from those of the cells.
    Densify,
    /// Makes the dense flow from that of the level above.
    Enlarge,
    /// Warps by the dense flow, and corrects it by the linearised variational problem.
    Refine {
        /// The weight of constant brightness. It helps prediction, and is misled by changing light.
        brightness: i32,
    },
    /// Writes the result from the level's dense flow.
    Finish,
}

/// What a preset chooses.
struct Effort {
    /// The last level whose cells are matched.
    matched: usize,
    /// How many times each level is matched, judged and filled.
    rounds: usize,
    /// The radius of the window below [`FIRST_WINDOW_LEVEL`].
    fine_radius: i32,
    /// The distances of the spreading passes on the last level.
    last_spreads: &'static [i32],
    /// The refinements on the last matched level, and on the one below.
    refinements: [usize; 2],
    brightness: i32,
}

const SPREADS: &[i32] = &[8, 3, 2, 1];

impl Effort {
    fn of(preset: Preset) -> Self {
        let balanced = Self {
            matched: 1,
            rounds: 1,
            fine_radius: WINDOW / 2,
            last_spreads: &[1],
            refinements: [3, 0],
            brightness: 200,
        };
        match preset {
            Preset::Fast => Self { matched: 2, brightness: 128, ..balanced },
            Preset::Balanced => balanced,
            Preset::Accurate => Self {
                rounds: 3,
                fine_radius: WINDOW,
                last_spreads: SPREADS,
                refinements: [8, 1],
                brightness: 32,
                ..balanced
            },
        }
    }
}

/// All that a backend needs to know to find flow in frames of one format.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FlowPlan {
    /// The frames.
    pub format: FrameFormat,
    /// How many sides are wanted: 1, or 2 with the occlusion of each.
    pub sides: usize,
    /// The last level whose cells are matched. Noise and confidence come from its cells.
    pub matched: usize,
    /// The smallest level.
    pub top: usize,
    /// Each step with its level, in order.
    pub steps: Vec<(usize, Step)>,
}

impl FlowPlan {
    /// The plan for frames of `format`.
    pub fn new(format: FrameFormat, options: &FlowOptions) -> Self {
        let effort = Effort::of(options.preset());
        let side = format.width().min(format.height());
        let top = (1..).take_while(|level| side.div_ceil(1 << level) >= SMALLEST_LEVEL).count();
        let (matched, sides) =
            (effort.matched.min(top), 1 + usize::from(options.both_directions()));
        let finest = matched.saturating_sub(usize::from(effort.refinements[1] > 0));

        let mut plan = Self { format, sides, matched, top, steps: Vec::new() };
        for level in finest.min(1)..=top {
            plan.steps.push((level, if level <= 1 { Step::Load } else { Step::Halve }));
        }
        (matched..=top).rev().for_each(|level| plan.match_level(level, &effort));
        let refine = Step::Refine { brightness: effort.brightness };
        let starts = [Step::Densify, Step::Enlarge].into_iter().zip(effort.refinements);
        for (level, (start, refinements)) in (finest..=matched).rev().zip(starts) {
            plan.steps.push((level, start));
            plan.steps.extend(std::iter::repeat_n((level, refine), refinements));
        }
        plan.steps.push((finest, Step::Finish));
        plan
    }

    fn match_level(&mut self, level: usize, effort: &Effort) {
        let (is_last, is_top) = (level == self.matched, level == self.top);
        let mut add = |step| self.steps.push((level, step));
        add(Step::Contrast);
        for round in 0..effort.rounds {
            let radius =
                if level >= FIRST_WINDOW_LEVEL || is_top { WINDOW } else { effort.fine_radius };
            let start = if level <= LAST_FINE_LEVEL && !is_top {
                Start::ParentsAndMatch
            } else {
                Start::Parents
            };
            add(match round {
                0 => Step::Seed { start, radius, pull: 8 },
                _ => Step::Seed { start: Start::Own, radius: 2, pull: 16 },
            });
            let spreads = if is_last { effort.last_spreads } else { SPREADS };
            spreads.iter().for_each(|&distance| add(Step::Spread { distance }));
            // At the very end, the reverse match has served its purpose unless it is wanted.
            let sides = if is_last && round + 1 == effort.rounds { self.sides } else { 2 };
            add(Step::Judge { sides, weak: level <= LAST_FINE_LEVEL });
            add(Step::Fill { sides });
        }
    }

    /// The width and height of a level, in pixels.
    pub fn size(&self, level: usize) -> (usize, usize) {
        (self.format.width().div_ceil(1 << level), self.format.height().div_ceil(1 << level))
    }

    /// The cells across and down a level.
    pub fn cells(&self, level: usize) -> (usize, usize) {
        self.size(level + 2)
    }

    /// How many sides a step runs on.
    pub fn sides_of(&self, step: Step) -> usize {
        match step {
            Step::Judge { sides, .. } | Step::Fill { sides } => sides,
            Step::Densify | Step::Enlarge | Step::Refine { .. } | Step::Finish => self.sides,
            _ => 2,
        }
    }

    /// Whether a step that `is` accepts runs on `level`.
    pub fn has(&self, level: usize, is: impl Fn(Step) -> bool) -> bool {
        self.steps.iter().any(|&(own, step)| own == level && is(step))
    }
}
