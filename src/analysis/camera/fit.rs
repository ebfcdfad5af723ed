//! A robust fit of shift, rotation and scale to vectors.

use super::from_center;
use crate::analysis::sampled_blocks;
use crate::{BlockMotion, FrameFormat, MotionField};

pub(super) type Point = (f64, f64);

/// Blocks get a vote from the first confidence on, and a full one at the second. Votes stop
/// growing there so that a richly textured subject does not outvote a plainer background.
const VOTING: (f64, f64) = (0.1, 0.4);
/// The same for texture over cost. Clean footage of a wall or a road has under one level of texture,
/// and so no confidence, yet it matches almost exactly.
const CLEAN_VOTING: (f64, f64) = (1.5, 3.0);
/// What rounding alone adds to the cost of such a match, in 8-bit levels a pixel.
const ROUNDING: f64 = 0.04;
/// Guesses, each from two blocks. Even if only a third of the blocks agree, one is likely good.
const GUESSES: usize = 64;
/// The blocks that score each guess.
const JURY: usize = 128;
const REFITS: usize = 5;
/// A block agrees if it is within this many pixels, plus this share of the usual speed.
const TOLERANCE: (f64, f64) = (0.4, 0.04);
/// Further pixels for a block with no confidence. Vectors on a plain background scatter, and must
/// still be seen to agree.
const LENIENCE: f64 = 2.0;
/// No camera zooms or turns this much between two frames that can be matched.
const WILDEST: f64 = 0.3;

/// Vectors as a linear function of the position, which is measured from the picture's centre.
#[derive(Clone, Copy, Default)]
pub(super) struct Model {
    pub(super) shift: Point,
    pub(super) zoom: f64,
    pub(super) turn: f64,
}

impl Model {
    #[inline]
    pub(super) fn at(&self, (x, y): Point) -> Point {
        (self.shift.0 + self.zoom * x - self.turn * y, self.shift.1 + self.turn * x + self.zoom * y)
    }
}

/// A vector, and how well it is known.
#[derive(Clone, Copy)]
pub(super) struct Observation {
    pub(super) position: Point,
    pub(super) vector: Point,
    /// The inverse of the covariance: xx, xy and yy. An edge says nothing along itself.
    pub(super) precision: [f64; 3],
}

impl Observation {
    /// The squared distance from the model, in standard deviations.
    #[inline]
    pub(super) fn misfit(&self, model: &Model) -> f64 {
        let (expected, [xx, xy, yy]) = (model.at(self.position), self.precision);
        let (x, y) = (self.vector.0 - expected.0, self.vector.1 - expected.1);
        xx * x * x + 2.0 * xy * x * y + yy * y * y
    }
}

/// A block that has a say.
pub(super) struct Vote {
    /// Its misfit is 1 at the tolerance.
    pub(super) seen: Observation,
    pub(super) center: (usize, usize),
    pub(super) confidence: f32,
    weight: f64,
}

impl Vote {
    /// Tukey's weight, which falls to nothing at twice the tolerance.
    fn agreement(&self, model: &Model) -> f64 {
        let nearness = (1.0 - self.seen.misfit(model) / 4.0).max(0.0);
        self.weight * nearness * nearness
    }
}

pub(super) struct Fit {
    pub(super) model: Model,
    pub(super) confidence: f64,
    /// The blocks that agree, row after row.
    pub(super) agreeing: Vec<Vote>,
}

/// `None` if no block is confident.
pub(super) fn to_field(field: &MotionField) -> Option<Fit> {
    let (mut votes, blocks) = votes(field)?;
    let mut model = best_guess(&votes);
    for _ in 0..REFITS {
        model =
            solve(votes.iter().map(|vote| (&vote.seen, vote.agreement(&model)))).unwrap_or(model);
    }
    let all: f64 = votes.iter().map(|vote| vote.weight).sum();
    votes.retain(|vote| vote.seen.misfit(&model) < 2.0);
    let agreeing: f64 = votes.iter().map(|vote| vote.weight).sum();
    let enough = agreeing / (agreeing + 6.0 + 0.02 * blocks as f64);
    Some(Fit { model, confidence: enough * agreeing / all, agreeing: votes })
}

/// The votes, and the number of blocks that were asked.
fn votes(field: &MotionField) -> Option<(Vec<Vote>, usize)> {
    let (format, mut votes, mut blocks) = (field.format()?, Vec::new(), 0);
    for block in sampled_blocks(field) {
        blocks += 1;
        let weight = weight_of(&block, format);
        if weight > 0.0 {
            let ((x, y), (across, down)) = (block.center(), block.vector.to_pixels());
            let (center, vector) = ((x as usize, y as usize), (across.into(), down.into()));
            let seen =
                Observation { position: from_center(format, center), vector, precision: [0.0; 3] };
            votes.push(Vote { seen, center, confidence: block.confidence, weight });
        }
    }
    let mut speeds: Vec<f64> =
        votes.iter().map(|vote| vote.seen.vector.0.abs() + vote.seen.vector.1.abs()).collect();
    let middle = speeds.len().checked_sub(1)? / 2;
    let usual_speed = *speeds.select_nth_unstable_by(middle, f64::total_cmp).1;
    let whole_pixels = speeds.iter().all(|&speed| speed == f64::from(speed as i32));
    let tolerance = TOLERANCE.0 * if whole_pixels { 2.0 } else { 1.0 } + TOLERANCE.1 * usual_speed;
    for vote in &mut votes {
        let precision = (tolerance + LENIENCE * f64::from(1.0 - vote.confidence)).powi(-2);
        vote.seen.precision = [precision, 0.0, precision];
    }
    Some((votes, blocks))
}

fn weight_of(block: &BlockMotion, format: FrameFormat) -> f64 {
    let ramp = |value: f64, (from, to): (f64, f64)| ((value - from) / (to - from)).min(1.0);
    let levels = (block.region.width * block.region.height) << (format.bit_depth() - 8);
    let cleanness = f64::from(block.texture) / (f64::from(block.cost) + ROUNDING * levels as f64);
    ramp(block.confidence.into(), VOTING).max(ramp(cleanness, CLEAN_VOTING))
}

/// The guess that most of the jury agrees with. Blocks are picked by a fixed sequence.
fn best_guess(votes: &[Vote]) -> Model {
    // Multiples of these irrational numbers spread evenly over all pairs.
    let pick = |guess: usize, step: f64| {
        &votes[((guess as f64 * step).fract() * votes.len() as f64) as usize].seen
    };
    let guesses = (1..=GUESSES).map(|guess| {
        let (first, second) =
            (pick(guess, 0.754_877_666_246_693), pick(guess, 0.569_840_290_998_053));
        // A plain shift is the steadiest guess where it fits.
        let turned = solve([(first, 1.0), (second, 1.0)].into_iter()).filter(|_| guess % 4 != 0);
        turned.unwrap_or(Model { shift: first.vector, ..Model::default() })
    });
    let score = |model: &Model| -> f64 {
        let jury = votes.iter().step_by(votes.len().div_ceil(JURY));
        jury.map(|vote| vote.weight * (1.0 - vote.seen.misfit(model)).max(0.0)).sum()
    };
    let scored = guesses.map(|model| (score(&model), model));
    scored.max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, model)| model).unwrap_or_default()
}

/// Weighted least squares. `None` if the observations settle nothing, or nothing believable.
pub(super) fn solve<'a>(
    observations: impl Iterator<Item = (&'a Observation, f64)>,
) -> Option<Model> {
    // The normal equations for shift x, shift y, zoom and turn, with their right-hand sides.
    let mut system = [[0.0; 5]; 4];
    for (seen, weight) in observations.filter(|&(_, weight)| weight > 0.0) {
        let ((x, y), [xx, xy, yy]) = (seen.position, seen.precision.map(|p| p * weight));
        let (across, down) = ([1.0, 0.0, x, -y, seen.vector.0], [0.0, 1.0, y, x, seen.vector.1]);
        for (row, equation) in system.iter_mut().enumerate() {
            let pull = (xx * across[row] + xy * down[row], xy * across[row] + yy * down[row]);
            for (column, sum) in equation.iter_mut().enumerate() {
                *sum += pull.0 * across[column] + pull.1 * down[column];
            }
        }
    }
    // Blocks that all lie in one spot then give a plain shift.
    let restraint = 0.25 * (system[0][0] + system[1][1]);
    system[2][2] += restraint;
    system[3][3] += restraint;
    // The matrix is positive definite, so elimination needs no pivoting.
    for pivot in 0..4 {
        let unit = system[pivot].map(|value| value / system[pivot][pivot]);
        for equation in &mut system {
            let factor = equation[pivot];
            equation.iter_mut().zip(unit).for_each(|(value, unit)| *value -= factor * unit);
        }
        system[pivot] = unit;
    }
    let [x, y, zoom, turn] = system.map(|equation| equation[4]);
    ((x + y).is_finite() && zoom.abs() + turn.abs() < WILDEST).then_some(Model {
        shift: (x, y),
        zoom,
        turn,
    })
}
