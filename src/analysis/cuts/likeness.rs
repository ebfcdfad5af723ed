//! Whether two thumbnails show the same things, whatever the light and wherever they have moved.

use super::thumbnail::Thumbnail;

/// The side of a patch, and how far it is looked for.
const PATCH: usize = 16;
const REACH: usize = 14;
/// Detail is what lies between blurs of these radii.
const BAND: (usize, usize) = (1, 3);
/// Detail saturates above this share of the picture's contrast, and above this many levels, so
/// that one strong edge, which has a match in most pictures, does not decide.
const SATURATION: (f32, f32) = (0.02, 0.3);
/// A patch whose detail has this mean square gets half a vote.
const FAINT: f32 = 0.05;
/// Neighbouring patches agree if their offsets differ by no more than this each way.
const AGREEMENT: usize = 2;
/// What a match counts for if no neighbour agrees. Some patch is always a fair match by chance.
const LONE_MATCH: f32 = 0.4;
/// Pictures that are this alike without being moved need no wider search.
const PLAINLY_ALIKE: f32 = 0.52;
/// The share of patches that are counted as alike beforehand, so that no evidence means no cut.
const BENEFIT_OF_DOUBT: f32 = 0.03;
/// Steps of a histogram in one level.
const STEPS: usize = 16;

/// Where a patch is found, and how well.
struct Match {
    offset: (isize, isize),
    correlation: f32,
    vote: f32,
}

/// Whether the likeness is at least `least`. Unrelated pictures score 0.15 to 0.3, and the frames
/// of a shot 0.35 to 1.
pub(super) fn are_alike(first: &Thumbnail, second: &Thumbnail, least: f32) -> bool {
    let Some(pictures) = comparable(first, second) else { return false };
    // Most suspects are cleared without looking far, though all offsets agree there.
    likeness(&pictures, 1) >= PLAINLY_ALIKE || likeness(&pictures, REACH) >= least
}

/// The detail of both pictures, the poorer first. `None` if not even one patch fits.
fn comparable(first: &Thumbnail, second: &Thumbnail) -> Option<[Thumbnail; 2]> {
    let (ours, theirs) = (first.within_bars(), second.within_bars());
    let both = [0, 1]
        .map(|axis| ours[axis].start.max(theirs[axis].start)..ours[axis].end.min(theirs[axis].end));
    let fits = both.iter().all(|range| range.len() >= PATCH);
    fits.then(|| {
        in_the_same_light(first.crop(&both), second.crop(&both)).map(|picture| detail(&picture))
    })
}

/// The mean correlation of the first picture's patches with their matches within `reach`.
fn likeness([first, second]: &[Thumbnail; 2], reach: usize) -> f32 {
    let squares = Thumbnail { samples: second.samples.iter().map(|v| v * v).collect(), ..*second };
    let mean_squares = squares.blurred(PATCH / 2);
    let near =
        |at: usize, length: usize| at.saturating_sub(reach)..=(length - PATCH).min(at + reach);
    let best_match = |corner: (usize, usize)| {
        let area = (PATCH * PATCH) as f32;
        let own = product(first, corner, first, corner) / area;
        let mut best = Match { offset: (0, 0), correlation: 0.0, vote: own / (own + FAINT) };
        for y in near(corner.1, second.height) {
            for x in near(corner.0, second.width) {
                let norm = (own * mean_squares.at(x + PATCH / 2, y + PATCH / 2)).sqrt() * area;
                let correlation = product(first, corner, second, (x, y)) / norm.max(1.0);
                if correlation > best.correlation {
                    let offset = (x as isize - corner.0 as isize, y as isize - corner.1 as isize);
                    best = Match { offset, correlation, ..best };
                }
            }
        }
        best
    };
    let starts = |length: usize| (length % PATCH / 2..=length - PATCH).step_by(PATCH);
    let row = |y: usize| starts(first.width).map(|x| best_match((x, y))).collect::<Vec<_>>();
    let matches: Vec<_> = starts(first.height).map(row).collect();

    let doubt = BENEFIT_OF_DOUBT * (matches.len() * matches[0].len()) as f32;
    let (mut total, mut votes) = (doubt, doubt);
    for (y, row) in matches.iter().enumerate() {
        for (x, found) in row.iter().enumerate() {
            let sides = [(x.wrapping_sub(1), y), (x + 1, y), (x, y.wrapping_sub(1)), (x, y + 1)];
            let mut neighbours = sides.into_iter().filter_map(|(x, y)| matches.get(y)?.get(x));
            let agreed = neighbours.any(|Match { offset, .. }| {
                offset.0.abs_diff(found.offset.0).max(offset.1.abs_diff(found.offset.1))
                    <= AGREEMENT
            });
            total += found.vote * found.correlation * if agreed { 1.0 } else { LONE_MATCH };
            votes += found.vote;
        }
    }
    total / votes
}

/// Gives the richer picture the histogram of the poorer, and returns the poorer first. That undoes
/// any change of light that keeps the order of greys, and clips both alike.
fn in_the_same_light(first: Thumbnail, second: Thumbnail) -> [Thumbnail; 2] {
    let mut pictures = [first, second].map(|picture| (histogram(&picture), picture));
    if entropy(&pictures[0].0) > entropy(&pictures[1].0) {
        pictures.reverse();
    }
    let [(wanted, poorer), (counts, mut richer)] = pictures;
    let mut ranked =
        wanted.iter().enumerate().flat_map(|(step, &count)| std::iter::repeat_n(step, count));
    let mean_of_next = |&count: &usize| {
        ranked.by_ref().take(count).sum::<usize>() as f32 / (count.max(1) * STEPS) as f32
    };
    let curve: Vec<f32> = counts.iter().map(mean_of_next).collect();
    richer.samples.iter_mut().for_each(|sample| *sample = curve[step_of(*sample)]);
    [poorer, richer]
}

fn step_of(sample: f32) -> usize {
    ((sample * STEPS as f32) as usize).min(256 * STEPS - 1)
}

fn histogram(picture: &Thumbnail) -> Vec<usize> {
    let mut counts = vec![0; 256 * STEPS];
    picture.samples.iter().for_each(|&sample| counts[step_of(sample)] += 1);
    counts
}

/// Over whole levels, up to a constant and a factor that pictures of one size share.
fn entropy(histogram: &[usize]) -> f32 {
    let levels = histogram.chunks(STEPS).map(|steps| steps.iter().sum::<usize>().max(1) as f32);
    levels.map(|count| -count * count.log2()).sum()
}

/// From -1 to 1.
fn detail(picture: &Thumbnail) -> Thumbnail {
    let (fine, coarse) = (picture.blurred(BAND.0), picture.blurred(BAND.1));
    let saturation = (SATURATION.0 * picture.mean_and_contrast().1).max(SATURATION.1);
    Thumbnail::from_fn(picture.width, picture.height, |x, y| {
        let difference = fine.at(x, y) - coarse.at(x, y);
        difference / (difference.abs() + saturation)
    })
}

/// The dot product of two patches. A sum for each column lets the compiler use SIMD.
fn product(
    first: &Thumbnail,
    at: (usize, usize),
    second: &Thumbnail,
    other: (usize, usize),
) -> f32 {
    let mut columns = [0.0; PATCH];
    for y in 0..PATCH {
        let ours = &first.samples[(at.1 + y) * first.width + at.0..][..PATCH];
        let theirs = &second.samples[(other.1 + y) * second.width + other.0..][..PATCH];
        for x in 0..PATCH {
            columns[x] += ours[x] * theirs[x];
        }
    }
    columns.iter().sum()
}
