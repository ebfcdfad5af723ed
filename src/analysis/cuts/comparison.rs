//! What changes between two frames, leaving out what stays fixed.

use std::cell::OnceCell;

use super::likeness::{has_patches, likeness, likeness_of_wholes};
use super::tears::is_torn;
use super::window::{Extent, window};
use crate::Region;
use crate::analysis::image::{Image, quantile};
use crate::analysis::sketch::{Sketch, thumbnail};

/// Detail is faint under this many levels.
pub(in crate::analysis) const FAINT: f32 = 0.4;
/// Detail stays in place where it correlates above the second figure, and is gone under the first.
const IN_PLACE: (f32, f32) = (0.35, 0.55);
/// Unrelated pictures differ in this share of their detail, at the fine and the coarse scale. The
/// rest may be graphics.
const DIFFERENT: [f32; 2] = [0.35, 0.25];
/// Pictures with less detail in common than this share of their area cannot be judged by it.
const EVIDENCE: f32 = 0.02;
/// Pictures whose outlines correlate this well are one scene, whatever noise did to their detail.
const SAME_OUTLINES: f32 = 0.92;
/// A sample is fixed if it changes by less than this share of the mean change.
const FIXED: f32 = 0.15;
/// Two scenes differ by the first number of levels, and by the second whatever is done to the light.
pub(in crate::analysis) const LEAST_CHANGE: f32 = 8.0;
const RELIT: f32 = 3.5;
/// The changes of contrast that light or exposure may make.
const GAINS: [f32; 7] = [0.4, 0.55, 0.75, 1.0, 1.33, 1.8, 2.5];
/// A flash darkens less than the first share of the picture. It leaves samples out of order by less
/// than the second share of their spread, where unrelated pictures have more than 1.
const ALL_OVER: f32 = 0.02;
const IN_ORDER: f32 = 0.45;
/// Where it leaves less than the first share of the spread, the second takes the place of that.
const WASHED_OUT: (f32, f32) = (0.3, 0.9);
/// A blank picture has less contrast than this share of the other's.
const BLANK: f32 = 0.1;

/// Thumbnails of the part of two frames that shows video.
pub(in crate::analysis) struct Comparison {
    pub(in crate::analysis) pictures: [Image; 2],
    level: f32,
    sketches: [Sketch; 2],
    part: Region,
    is_overlay: bool,
    /// These are slow to work out, and are kept.
    tones: OnceCell<Option<[Tone; 2]>>,
    likeness: OnceCell<f32>,
    outline: OnceCell<Image>,
    is_torn: OnceCell<bool>,
}

/// The brightness of a picture's background, and how far most of the picture is from it.
#[derive(Clone, Copy)]
pub(in crate::analysis) struct Tone {
    pub(in crate::analysis) median: f32,
    pub(in crate::analysis) contrast: f32,
    /// The brightness of its shadows and of its highlights.
    pub(in crate::analysis) extremes: [f32; 2],
}

impl Tone {
    /// Of the samples of `picture` where `change` is not small. `None` if those are few.
    pub(in crate::analysis) fn of(picture: &Image, change: &Image) -> Option<Self> {
        let least = FIXED * change.mean();
        let pairs = picture.samples.iter().zip(&change.samples);
        let samples: Vec<f32> = pairs.filter(|pair| *pair.1 > least).map(|pair| *pair.0).collect();
        let median = quantile(samples.iter().copied(), 0.5);
        // The furthest samples are left out, since they may be a ticker or the rim of a logo.
        let furthest = quantile(samples.iter().map(|sample| (sample - median).abs()), 0.8);
        let sum: f32 = samples.iter().map(|sample| (sample - median).abs().min(furthest)).sum();
        let extremes = [0.1, 0.9].map(|share| quantile(samples.iter().copied(), share));
        (samples.len() as f32 > DIFFERENT[0] * picture.samples.len() as f32).then(|| Self {
            median,
            contrast: sum / samples.len() as f32,
            extremes,
        })
    }

    pub(in crate::analysis) fn is_blank_beside(&self, other: &Self) -> bool {
        self.contrast < BLANK * other.contrast
    }
}

/// The whole frame, shrunk until a little motion hardly shows.
pub(super) fn outline(sketch: &Sketch) -> Image {
    sketch.thumbnail(sketch.whole()).cells::<2>()
}

impl Comparison {
    pub(in crate::analysis) fn of(first: &Sketch, second: &Sketch) -> Self {
        let Extent { part, is_overlay } = window(&first.swing([second]), [first, second]);
        Self::within([first, second], part).with_overlay(is_overlay)
    }

    /// Says whether the frames differ only by an [overlay](Extent::is_overlay).
    pub(in crate::analysis) fn with_overlay(self, is_overlay: bool) -> Self {
        Self { is_overlay, ..self }
    }

    pub(in crate::analysis) fn within(sketches: [&Sketch; 2], part: Region) -> Self {
        let pictures = sketches.map(|sketch| sketch.thumbnail(part));
        Self {
            pictures,
            level: sketches[1].level(),
            sketches: sketches.map(Sketch::clone),
            part,
            is_overlay: false,
            tones: OnceCell::new(),
            likeness: OnceCell::new(),
            outline: OnceCell::new(),
            is_torn: OnceCell::new(),
        }
    }

    /// Whether `sketch` is the very one that comes first here.
    pub(super) fn starts_at(&self, sketch: &Sketch) -> bool {
        self.sketches[0].is(sketch)
    }

    /// Works out now what the search for cuts is likely to ask.
    pub(super) fn prepare(&self) {
        self.outline();
        if self.change() >= LEAST_CHANGE && !self.is_torn() {
            self.tones();
            self.likeness();
        }
    }

    /// The [`outline`] of the second frame.
    pub(super) fn outline(&self) -> &Image {
        self.outline.get_or_init(|| self.outline_of(1))
    }

    fn outline_of(&self, index: usize) -> Image {
        match self.part == self.sketches[index].whole() {
            true => self.pictures[index].cells::<2>(),
            false => outline(&self.sketches[index]),
        }
    }

    /// Whether the second frame seems damaged in a band of rows.
    pub(super) fn is_torn(&self) -> bool {
        let level = self.sketches[1].nominal_level();
        *self.is_torn.get_or_init(|| is_torn(&self.outline_of(0), self.outline(), level))
    }

    /// The mean difference, in levels.
    pub(in crate::analysis) fn change(&self) -> f32 {
        self.pictures[0].distance(&self.pictures[1]) / self.level
    }

    /// The share of the difference that outlasts shrinking. It is a quarter for white noise, and
    /// near 1 for two scenes.
    pub(in crate::analysis) fn coarseness(&self) -> f32 {
        let difference = self.pictures[0].minus(&self.pictures[1]).centered();
        difference.cells::<4>().magnitude() / difference.magnitude().max(f32::MIN_POSITIVE)
    }

    /// The tone of what changes, in each picture.
    pub(in crate::analysis) fn tones(&self) -> Option<[Tone; 2]> {
        *self.tones.get_or_init(|| {
            let [first, second] = &self.pictures;
            let change = first.zip(second, |a, b| (a - b).abs());
            Some([Tone::of(first, &change)?, Tone::of(second, &change)?])
        })
    }

    /// Whether the pictures differ by more than light, and have less than this [`likeness`](Self::likeness).
    pub(in crate::analysis) fn shows_two_scenes(&self, likeness: f32) -> bool {
        !self.is_overlay
            && self.change() >= LEAST_CHANGE
            && self.likeness() < likeness
            && self.relit() > RELIT
            && !self.is_flash()
    }

    /// Whether one picture is brighter all over, and keeps the order of the other's brightnesses.
    /// That holds however much of it is clipped.
    fn is_flash(&self) -> bool {
        let mut pairs = self.changed_samples();
        let rises = pairs.iter().filter(|(a, b)| a < b).count();
        if rises.min(pairs.len() - rises) as f32 > ALL_OVER * pairs.len() as f32 {
            return false;
        }
        if 2 * rises < pairs.len() {
            pairs.iter_mut().for_each(|pair| *pair = (pair.1, pair.0));
        }
        pairs.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut ordered: Vec<f32> = pairs.iter().map(|pair| pair.1).collect();
        ordered.sort_by(f32::total_cmp);
        let disorder: f32 =
            pairs.iter().zip(&ordered).map(|(pair, due)| (pair.1 - due).abs()).sum();
        let [darker, spread] =
            [pairs.iter().map(|pair| pair.0).collect(), ordered].map(|sorted: Vec<f32>| {
                sorted.iter().map(|sample| (sample - sorted[sorted.len() / 2]).abs()).sum::<f32>()
            });
        disorder < spread * if spread < WASHED_OUT.0 * darker { WASHED_OUT.1 } else { IN_ORDER }
    }

    /// The two values of each place that is not fixed, at half the size.
    fn changed_samples(&self) -> Vec<(f32, f32)> {
        let [first, second] = self.pictures.each_ref().map(Image::cells::<2>);
        let least = FIXED * first.distance(&second);
        let pairs = first.samples.iter().zip(&second.samples).map(|(&a, &b)| (a, b));
        pairs.filter(|(a, b)| (a - b).abs() > least).collect()
    }

    /// How far, in levels, most of what changes is from a mere change of brightness and contrast.
    pub(in crate::analysis) fn relit(&self) -> f32 {
        let pairs = self.changed_samples();
        let error = |gain: f32| {
            let errors = pairs.iter().map(|(a, b)| b / gain.sqrt() - a * gain.sqrt());
            let offset = quantile(errors.clone(), 0.5);
            quantile(errors.map(|error| (error - offset).abs()), 0.5)
        };
        GAINS.map(error).into_iter().fold(f32::MAX, f32::min) / self.level
    }

    /// How well the detail that does not stay in place is found elsewhere: about 0.2 in unrelated
    /// pictures, and 0.3 to 1 in the frames of a shot. It is 1 if too little is left to tell.
    pub(in crate::analysis) fn likeness(&self) -> f32 {
        *self.likeness.get_or_init(|| {
            self.likeness_of(&self.pictures)
                .or_else(|| self.likeness_of(&self.without_graphics()?))
                .unwrap_or(1.0)
        })
    }

    /// The thumbnails without the samples that are fixed, if those leave much of the picture.
    /// Graphics may have more detail than the video between them.
    fn without_graphics(&self) -> Option<[Image; 2]> {
        let swing = self.sketches[0].swing([&self.sketches[1]]);
        let least = FIXED * self.change().max(LEAST_CHANGE) * self.level;
        // The rims of graphics are mixed with the video, and are left out too.
        let is_fixed = swing.map(|change| (change < least).into()).blurred(1);
        let is_free = is_fixed.map(|share| (share < 0.25).into());
        let shrunk = |picture: &Image| thumbnail(picture, self.part);
        let weights = shrunk(&is_free);
        (weights.mean() > DIFFERENT[1]).then(|| {
            self.sketches.each_ref().map(|sketch| {
                let sums = shrunk(&sketch.image().times(&is_free));
                let mean = sums.mean() / weights.mean();
                // A gap is filled from around it, so that its edges are no detail.
                let filled = |sums: &Image, weights: &Image, fill: &Image| {
                    sums.zip(fill, |sum, fill| sum + 0.02 * fill)
                        .zip(weights, |sum, weight| sum / (weight + 0.02))
                };
                let around = filled(&sums.blurred(4), &weights.blurred(4), &sums.map(|_| mean));
                filled(&sums, &weights, &around)
            })
        })
    }

    fn likeness_of(&self, pictures: &[Image; 2]) -> Option<f32> {
        let halves = pictures.each_ref().map(Image::cells::<2>);
        let [first, second] = halves.each_ref().map(|half| half.cells::<2>().centered());
        if !has_patches(&pictures[0]) {
            let [ours, theirs] =
                pictures.each_ref().map(|picture| picture.detail(FAINT * self.level));
            return Some(likeness_of_wholes(&ours, &theirs));
        }
        let scales = || {
            let coarse = self.displaced_detail(&halves, DIFFERENT[1])?;
            Some([self.displaced_detail(pictures, DIFFERENT[0])?, coarse])
        };
        let scales = (first.cosine(&second) < SAME_OUTLINES).then(scales)??;
        // Noise hides fine detail, and a small picture has too few patches of coarse detail.
        let found: Vec<f32> = scales.iter().filter_map(|[a, b]| likeness(a, b)).collect();
        (!found.is_empty()).then(|| found.iter().sum::<f32>() / found.len() as f32)
    }

    /// The detail of both pictures without what stays in place, if `share` of it is left.
    fn displaced_detail(&self, pictures: &[Image; 2], share: f32) -> Option<[Image; 2]> {
        let details = pictures.each_ref().map(|picture| picture.detail(FAINT * self.level));
        let [ours, theirs] = details.each_ref().map(|detail| detail.times(detail).blurred(3));
        let scale = ours.zip(&theirs, |a, b| (a * b).sqrt() + 0.01);
        let displaced = details[0].times(&details[1]).blurred(3).zip(&scale, |product, scale| {
            ((IN_PLACE.1 - product / scale) / (IN_PLACE.1 - IN_PLACE.0)).clamp(0.0, 1.0)
        });
        let votes = ours.zip(&theirs, |a, b| a.min(b) / (a.min(b) + 0.1));
        (votes.dot(&displaced) > share * votes.mean() + EVIDENCE)
            .then(|| details.map(|detail| detail.times(&displaced)))
    }
}
