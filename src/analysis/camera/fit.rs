//! A robust fit of shift, rotation and scale to vectors.

use crate::analysis::image::quantile;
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
/// No tolerance is wider than this, or the scattered vectors of unrelated frames would agree.
const WIDEST: f64 = 3.0;
/// The weight of a block that is too faint to vote, in the search for a second motion.
const FAINT_VOTE: f64 = 0.3;
/// The vectors of unrelated frames reach the first confidence, or the second where they match badly.
const BY_CHANCE: (f64, f64) = (0.25, 0.55);
/// Blocks match badly from the first [mismatch](Vote::mismatch) on, and not at all from the second.
const MISMATCH: (f32, f32) = (0.5, 1.0);
/// No camera zooms or turns this much between two frames that can be matched.
const WILDEST: f64 = 0.3;

/// About this many blocks say as much about a whole frame as all of them do.
const SAMPLED_BLOCKS: usize = 1024;

/// Blocks spread evenly over the field.
fn sampled_blocks(field: &MotionField) -> impl Iterator<Item = BlockMotion> {
    let step = (field.grid().len().saturating_sub(1) / SAMPLED_BLOCKS).isqrt() + 1;
    (0..field.rows()).step_by(step).flat_map(move |row| {
        // Staggered, so that a narrow upright thing is not missed in every row.
        let columns = (row / step % step.min(field.columns())..field.columns()).step_by(step);
        columns.filter_map(move |column| field.get(column, row))
    })
}

/// Vectors as a linear function of the position, which is measured from the picture's centre.
#[derive(Clone, Copy)]
pub(crate) struct Model {
    pub(crate) shift: Point,
    pub(crate) zoom: f64,
    pub(crate) turn: f64,
    /// A pixel's width over its height. The turn is one on the display.
    pub(crate) aspect: f64,
}

impl Model {
    pub(super) fn shifted(shift: Point, aspect: f64) -> Self {
        Self { shift, zoom: 0.0, turn: 0.0, aspect }
    }

    #[inline]
    pub(super) fn at(&self, (x, y): Point) -> Point {
        (
            self.shift.0 + self.zoom * x - self.turn / self.aspect * y,
            self.shift.1 + self.turn * self.aspect * x + self.zoom * y,
        )
    }

    /// The vector at a point that is measured from the frame's corner.
    #[inline]
    pub(in crate::analysis) fn at_pixel(
        &self,
        format: FrameFormat,
        (x, y): (f32, f32),
    ) -> (f32, f32) {
        let corner = from_center(format, (0, 0));
        let (x, y) = self.at((corner.0 + f64::from(x), corner.1 + f64::from(y)));
        (x as f32, y as f32)
    }

    pub(super) fn is_still(&self) -> bool {
        (self.shift, self.zoom, self.turn) == ((0.0, 0.0), 0.0, 0.0)
    }

    /// How many pixels apart the two are, halfway to the corners of a frame.
    pub(super) fn distance(&self, other: &Self, format: FrameFormat) -> f64 {
        let corner = from_center(format, (0, 0));
        // Unlike `hypot`, a square root is the same on every platform.
        let length = |(x, y): Point| (x * x + y * y).sqrt();
        length((self.shift.0 - other.shift.0, self.shift.1 - other.shift.1))
            + length((self.zoom - other.zoom, self.turn - other.turn)) * length(corner) / 2.0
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
#[derive(Clone, Copy)]
pub(super) struct Vote {
    /// Its misfit is 1 at the tolerance.
    pub(super) seen: Observation,
    pub(super) center: (usize, usize),
    pub(super) confidence: f32,
    weight: f64,
    /// Its cost over its texture, which is 0.5 for a match that is a pixel off.
    mismatch: f32,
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

/// The motion that most of the confident blocks agree on, unless chance explains that.
pub(super) fn likeliest(field: &MotionField, aspect: f64) -> Option<Fit> {
    let (votes, blocks) = votes(field)?;
    let fit = fit_to(votes.into_iter().filter(|vote| vote.weight > 0.0).collect(), blocks, aspect)?;
    let mismatch = quantile(fit.agreeing.iter().map(|vote| vote.mismatch), 0.5);
    let least = if mismatch < MISMATCH.0 { BY_CHANCE.0 } else { BY_CHANCE.1 };
    (fit.confidence >= least && mismatch < MISMATCH.1).then_some(fit)
}

/// The motions that may be the camera's: the likeliest, the one that most other blocks agree on
/// however faint they are, and none.
pub(super) fn candidates(field: &MotionField, aspect: f64) -> Vec<Fit> {
    let Some((mut votes, blocks)) = votes(field) else { return Vec::new() };
    let first =
        fit_to(votes.iter().copied().filter(|vote| vote.weight > 0.0).collect(), blocks, aspect);
    votes.iter_mut().for_each(|vote| vote.weight = vote.weight.max(FAINT_VOTE));
    let still = agreement(Model::shifted((0.0, 0.0), aspect), votes.clone(), blocks);
    votes.retain(|vote| first.as_ref().is_none_or(|first| vote.seen.misfit(&first.model) >= 2.0));
    let second = fit_to(votes, blocks, aspect).filter(|second| second.agreeing.len() > blocks / 10);
    [first, second, Some(still)].into_iter().flatten().collect()
}

fn fit_to(votes: Vec<Vote>, blocks: usize, aspect: f64) -> Option<Fit> {
    let mut model = best_guess(&votes, aspect)?;
    for _ in 0..REFITS {
        let weighted = votes.iter().map(|vote| (&vote.seen, vote.agreement(&model)));
        model = solve(weighted, aspect).unwrap_or(model);
    }
    Some(agreement(model, votes, blocks))
}

fn agreement(model: Model, mut votes: Vec<Vote>, blocks: usize) -> Fit {
    let all: f64 = votes.iter().map(|vote| vote.weight).sum();
    votes.retain(|vote| vote.seen.misfit(&model) < 2.0);
    let agreeing: f64 = votes.iter().map(|vote| vote.weight).sum();
    let enough = agreeing / (agreeing + 6.0 + 0.02 * blocks as f64);
    Fit { model, confidence: enough * agreeing / all, agreeing: votes }
}

/// The votes, of which faint ones have no weight, and the number of blocks that were asked.
fn votes(field: &MotionField) -> Option<(Vec<Vote>, usize)> {
    let (format, mut votes, mut blocks) = (field.format()?, Vec::new(), 0);
    for block in sampled_blocks(field) {
        blocks += 1;
        let ((x, y), (across, down)) = (block.center(), block.vector.to_pixels());
        // Beyond the frame its edge repeats, which suits any plain block.
        let is_inside =
            |at: f32, by: f32, length: usize| (0.0..=at.max(length as f32)).contains(&(at + by));
        if block.texture > 0
            && is_inside(x, across, format.width())
            && is_inside(y, down, format.height())
        {
            let (center, vector) = ((x as usize, y as usize), (across.into(), down.into()));
            let seen =
                Observation { position: from_center(format, center), vector, precision: [0.0; 3] };
            let weight = weight_of(&block, format).max(0.0);
            votes.push(Vote {
                seen,
                center,
                confidence: block.confidence,
                weight,
                mismatch: block.cost as f32 / block.texture as f32,
            });
        }
    }
    let mut speeds: Vec<f64> =
        votes.iter().map(|vote| vote.seen.vector.0.abs() + vote.seen.vector.1.abs()).collect();
    let middle = speeds.len().checked_sub(1)? / 2;
    let usual_speed = *speeds.select_nth_unstable_by(middle, f64::total_cmp).1;
    let whole_pixels = speeds.iter().all(|&speed| speed == f64::from(speed as i32));
    let tolerance = TOLERANCE.0 * if whole_pixels { 2.0 } else { 1.0 }
        + (TOLERANCE.1 * usual_speed).min(WIDEST);
    for vote in &mut votes {
        let deviation = tolerance + LENIENCE * f64::from(1.0 - vote.confidence);
        let precision = (deviation * deviation).recip();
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
fn best_guess(votes: &[Vote], aspect: f64) -> Option<Model> {
    votes.first()?;
    // Multiples of these irrational numbers spread evenly over all pairs.
    let pick = |guess: usize, step: f64| {
        &votes[((guess as f64 * step).fract() * votes.len() as f64) as usize].seen
    };
    let guesses = (1..=GUESSES).map(|guess| {
        let (first, second) =
            (pick(guess, 0.754_877_666_246_693), pick(guess, 0.569_840_290_998_053));
        // A plain shift is the steadiest guess where it fits.
        let turned =
            solve([(first, 1.0), (second, 1.0)].into_iter(), aspect).filter(|_| guess % 4 != 0);
        turned.unwrap_or(Model::shifted(first.vector, aspect))
    });
    let score = |model: &Model| -> f64 {
        let jury = votes.iter().step_by(votes.len().div_ceil(JURY));
        jury.map(|vote| vote.weight * (1.0 - vote.seen.misfit(model)).max(0.0)).sum()
    };
    let scored = guesses.map(|model| (score(&model), model));
    scored.max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, model)| model)
}

/// Weighted least squares. `None` if the observations settle nothing, or nothing believable.
pub(super) fn solve<'a>(
    observations: impl Iterator<Item = (&'a Observation, f64)>,
    aspect: f64,
) -> Option<Model> {
    // The normal equations for shift x, shift y, zoom and turn, with their right-hand sides.
    let mut system = [[0.0; 5]; 4];
    for (seen, weight) in observations.filter(|&(_, weight)| weight > 0.0) {
        let ((x, y), [xx, xy, yy]) = (seen.position, seen.precision.map(|p| p * weight));
        let (across, down) =
            ([1.0, 0.0, x, -y / aspect, seen.vector.0], [0.0, 1.0, y, x * aspect, seen.vector.1]);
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
        aspect,
    })
}

pub(super) fn from_center(format: FrameFormat, (x, y): (usize, usize)) -> Point {
    (x as f64 - format.width() as f64 / 2.0, y as f64 - format.height() as f64 / 2.0)
}
