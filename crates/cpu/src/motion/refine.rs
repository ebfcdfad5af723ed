//! The refinement pass: a few candidates for each block, then steps around the best.

use macroblock_core::motion::pass::{
    MAX_TAPS, Measure, Penalty, RELATIVE_COST_LIMIT, Refine, STEP_DIRECTIONS,
};

use super::field::Field;
use super::kernels::{Job, Kernels, Words};
use super::lanes::{Group, all_vectors, rounded};
use super::measure::measure;
use super::scorer::{Against, Scorer, Trial};
use super::window::rates;

/// The most candidates that are kept: a round's worth of seeds.
const ROUND: usize = MAX_TAPS + 2;

/// The search of a group of blocks.
struct Search<'a, K: Kernels> {
    kernels: K,
    pass: &'a Refine,
    /// The penalty's weights. The rate is the same formula with no relative part and no shift.
    lambda: u32,
    relative: u32,
    shift: u32,
    lanes: u32,
    /// The neighbours for smoothness, or the predictor first for the rate.
    anchors: [K::Words; 4],
    /// The latest candidates; those from `judged` to `count` wait for their costs.
    trials: [Trial; ROUND],
    distances: [K::Words; ROUND],
    /// Masks of the lanes in which a candidate cannot win.
    skipped: [K::Words; ROUND],
    judged: usize,
    count: usize,
    /// The best so far.
    vectors: K::Words,
    costs: K::Words,
    scores: K::Words,
}

impl<'a, K: Kernels> Search<'a, K> {
    #[inline(always)]
    fn new(kernels: K, pass: &'a Refine) -> Self {
        let (lambda, relative, shift) = match pass.penalty {
            Penalty::Smoothness { lambda, relative, .. } => (lambda, relative, 4),
            Penalty::Rate { lambda } => (lambda, 0, 0),
            _ => (0, 0, 0),
        };
        let zeros = kernels.all(0);
        Self {
            kernels,
            pass,
            lambda,
            relative,
            shift,
            lanes: 0,
            anchors: [zeros; 4],
            trials: [Trial::NONE; ROUND],
            distances: [zeros; ROUND],
            skipped: [zeros; ROUND],
            judged: 0,
            count: 0,
            vectors: zeros,
            costs: zeros,
            scores: zeros,
        }
    }

    /// How far each vector is from the anchors, in the unit of the penalty.
    #[inline(always)]
    fn distances(&self, vectors: K::Words) -> K::Words {
        let (kernels, mut distances) = (self.kernels, self.kernels.all(0));
        match self.pass.penalty {
            Penalty::Smoothness { cap, .. } => {
                let caps = all_vectors(kernels, (cap as i32, cap as i32));
                for &anchor in &self.anchors {
                    let distance = vectors.distance_of_pairs(anchor, caps);
                    distances = distances.add(distance.min(kernels.all(cap)));
                }
                distances
            }
            _ if self.lambda == 0 => distances,
            _ => rates(kernels, vectors, self.anchors[0]),
        }
    }

    /// Adds a candidate to the round, for the lanes where it could win. A repeated one never can,
    /// which is worth a look only among seeds and in a step that is taken again.
    #[inline(always)]
    fn propose(&mut self, scorer: &Scorer<'_>, vectors: K::Words, may_repeat: bool) {
        let (kernels, limit, index) = (self.kernels, self.pass.limit, self.count);
        let vectors = vectors.clamp_pairs(
            all_vectors(kernels, (-limit, -limit)),
            all_vectors(kernels, (limit, limit)),
        );
        let mut skipped = kernels.all(0);
        if may_repeat {
            for earlier in &self.trials[..index] {
                skipped = skipped.or(kernels.words(earlier.vectors).equals(vectors));
            }
            if !skipped.bits() & self.lanes == 0 {
                return;
            }
        }
        let distances = self.distances(vectors);
        let least = kernels.all(self.lambda).mul(distances).shift_right(self.shift);
        let skipped = skipped.or(least.max(kernels.all(self.pass.floor)).at_least(self.scores));
        (self.distances[index], self.skipped[index]) = (distances, skipped);
        scorer.aim(kernels, vectors, !skipped.bits() & self.lanes, &mut self.trials[index]);
        self.count += 1;
    }

    /// Scores the candidates that wait, and keeps the best.
    #[inline(always)]
    fn judge(&mut self, scorer: &mut Scorer<'_>) {
        let (kernels, waiting) = (self.kernels, self.judged..self.count);
        scorer.score(Against::Reference, &mut self.trials[waiting.clone()]);
        for index in waiting {
            let (trial, distances) = (&self.trials[index], self.distances[index]);
            let costs = kernels.words(trial.costs);
            let relative =
                costs.min(kernels.all(RELATIVE_COST_LIMIT)).mul(kernels.all(self.relative));
            let weights = relative.shift_right(8).add(kernels.all(self.lambda));
            let scores = costs.add(weights.mul(distances).shift_right(self.shift));
            let scores = scores.max(kernels.all(self.pass.floor)).or(self.skipped[index]);
            let lost = scores.at_least(self.scores);
            self.vectors = lost.select(self.vectors, kernels.words(trial.vectors));
            self.costs = lost.select(self.costs, costs);
            self.scores = self.scores.min(scores);
        }
        self.judged = self.count;
    }

    /// Drops the lanes that no candidate can improve, and says whether that was all of them.
    #[inline(always)]
    fn is_finished(&mut self) -> bool {
        self.lanes &= !self.kernels.all(self.pass.floor).at_least(self.scores).bits();
        self.lanes == 0
    }

    #[inline(always)]
    fn run(&mut self, scorer: &mut Scorer<'_>, group: &Group<'_>) {
        let (kernels, pass) = (self.kernels, self.pass);
        scorer.select(kernels, group);
        (self.lanes, self.scores) = (group.lanes(), kernels.all(u32::MAX));
        let hints = match &pass.hints {
            Some(array) => group.gather(kernels, array, (0, 0), pass.negate_hints),
            None => kernels.all(0),
        };
        let sides =
            if let Penalty::Smoothness { .. } = pass.penalty { &STEP_DIRECTIONS[..4] } else { &[] };
        self.anchors[0] = hints;
        for (anchor, &side) in self.anchors.iter_mut().zip(sides) {
            *anchor = group.gather(kernels, &pass.seeds, side, false);
        }

        (self.judged, self.count) = (0, 0);
        let seeds =
            pass.taps.len() + usize::from(pass.hints.is_some()) + usize::from(pass.try_zero);
        for index in 0..seeds {
            let vectors = match pass.taps.get(index) {
                Some(tap) => match sides.iter().position(|side| side == tap) {
                    Some(side) => self.anchors[side],
                    None => group.gather(kernels, &pass.seeds, *tap, false),
                },
                None if index == pass.taps.len() => hints,
                None => kernels.all(0),
            };
            self.propose(scorer, rounded(kernels, vectors, pass.precision), true);
            // The first score rules out some of the others.
            if index == 0 || index + 1 == seeds {
                self.judge(scorer);
            }
            if index == 0 {
                let spared =
                    self.scores.shift_right(pass.leaving_shift).max(kernels.all(pass.floor));
                let stay = group.stay(kernels, self.vectors, scorer.frame.size());
                self.scores = stay.select(self.scores, spared);
                if self.is_finished() {
                    return;
                }
            }
        }
        for (index, step) in pass.steps.iter().enumerate() {
            if self.is_finished() {
                return;
            }
            if self.count + step.directions.count_ones() as usize > ROUND {
                (self.judged, self.count) = (0, 0);
            }
            let may_repeat = pass.steps[..index].contains(step);
            for offset in step.offsets() {
                let vectors = self.vectors.add_pairs(all_vectors(kernels, offset));
                self.propose(scorer, vectors, may_repeat);
            }
            self.judge(scorer);
        }
    }
}

/// Some rows of blocks.
pub(super) struct RefineRows<'a, 'b> {
    pub(super) pass: &'a Refine,
    /// The next pass, if it can be done while each group's samples and costs are at hand.
    pub(super) measure: Option<&'a Measure>,
    pub(super) scorer: &'a mut Scorer<'b>,
    pub(super) field: Field<'a>,
    pub(super) rows: std::ops::Range<usize>,
}

impl Job for RefineRows<'_, '_> {
    #[inline(always)]
    fn run<K: Kernels>(self, kernels: K) {
        let mut search = Search::new(kernels, self.pass);
        for row in self.rows {
            for group in Group::of_row(self.field, &self.pass.output, row) {
                search.run(self.scorer, &group);
                group.store(self.pass.output.offset, &search.vectors.to_array());
                if let Some(pass) = self.measure {
                    measure(kernels, self.scorer, &group, pass, [search.vectors, search.costs]);
                }
            }
        }
    }
}
