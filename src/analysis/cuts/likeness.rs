//! Whether two pictures show the same things, whatever the light and wherever they have moved.

use crate::analysis::image::Image;

const PATCH: usize = 8;
const FEWEST_PATCHES: usize = 6;
/// Pictures with fewer samples than this are alike by chance too often.
const FEWEST_SAMPLES: usize = 100;
/// The offsets at which a patch is looked for, centred on its own place.
const ACROSS: usize = 32;
const DOWN: usize = 21;
/// A patch whose detail has this mean square gets half a vote.
const FAINT: f32 = 0.25;

/// A patch's correlation at each offset, times its vote.
type Scores = [[f32; ACROSS]; DOWN];

/// The mean correlation of the patches of two pictures of [detail](Image::detail). Each patch is
/// scored at the offset that its neighbours choose, since it always has a fair match somewhere by
/// chance. Unrelated pictures score about 0.2. `None` if the pictures hold too few patches.
pub(super) fn likeness(first: &Image, second: &Image) -> Option<f32> {
    // What the poorer picture has lost, to clipping or to damage, then counts for nothing.
    let (poorer, richer) =
        if first.dot(first) < second.dot(second) { (first, second) } else { (second, first) };
    let (columns, rows) = (poorer.width / PATCH, poorer.height / PATCH);
    if !has_patches(poorer) {
        return None;
    }
    let (left, top) = (poorer.width % PATCH / 2, poorer.height % PATCH / 2);
    let padded = Image::from_fn(richer.width + ACROSS, richer.height + DOWN, |x, y| {
        let (x, y) = (x.wrapping_sub(ACROSS / 2), y.wrapping_sub(DOWN / 2));
        if x < richer.width && y < richer.height { richer.at(x, y) } else { 0.0 }
    });
    let usual = richer.dot(richer);
    let scales = padded
        .map(|v| v * v)
        .blurred(PATCH / 2)
        .map(|v| (v.max(usual / 2.0) + 0.01).sqrt().recip());

    let (mut scores, mut votes) = (Vec::with_capacity(columns * rows), 0.0);
    for index in 0..columns * rows {
        let corner = (left + index % columns * PATCH, top + index / columns * PATCH);
        let (of_patch, vote) = correlate(poorer, corner, &padded, &scales);
        scores.push(of_patch);
        votes += vote;
    }
    let mut total = 0.0;
    for (index, own) in scores.iter().enumerate() {
        let (column, row) = (index % columns, index / columns);
        let mut around = [0.0; ACROSS * DOWN];
        for y in row.saturating_sub(1)..rows.min(row + 2) {
            for x in (column.saturating_sub(1)..columns.min(column + 2))
                .filter(|&x| (x, y) != (column, row))
            {
                let theirs = scores[y * columns + x].as_flattened();
                around.iter_mut().zip(theirs).for_each(|(sum, score)| *sum += score * score.abs());
            }
        }
        let best = (0..around.len())
            .fold(
                (0, f32::MIN),
                |best, at| if around[at] > best.1 { (at, around[at]) } else { best },
            )
            .0;
        let (x, y) = (best % ACROSS, best / ACROSS);
        let near = own[y.saturating_sub(1)..DOWN.min(y + 2)].iter();
        let near = near.flat_map(|row| &row[x.saturating_sub(1)..ACROSS.min(x + 2)]);
        total += near.fold(0.0, |most, &score| score.max(most));
    }
    Some(total / f32::max(votes, 0.1))
}

pub(super) fn has_patches(picture: &Image) -> bool {
    (picture.width / PATCH) * (picture.height / PATCH) >= FEWEST_PATCHES
}

/// The same for pictures that are too small for patches: their correlation at the best offset.
pub(super) fn likeness_of_wholes(first: &Image, second: &Image) -> f32 {
    let (width, height) = (first.width, first.height);
    if width * height < FEWEST_SAMPLES || first.dot(first).min(second.dot(second)) < FAINT {
        return 1.0;
    }
    let (across, down) = (width / 8, height / 8);
    let at = |dx: usize, dy: usize| {
        first.cosine(&Image::from_fn(width, height, |x, y| {
            let (x, y) = ((x + dx).wrapping_sub(across), (y + dy).wrapping_sub(down));
            if x < width && y < height { second.at(x, y) } else { 0.0 }
        }))
    };
    let offsets = (0..=2 * down).flat_map(|dy| (0..=2 * across).map(move |dx| (dx, dy)));
    offsets.map(|(dx, dy)| at(dx, dy)).fold(0.0, f32::max)
}

/// The scores of the patch at `corner`, and its vote.
fn correlate(
    picture: &Image,
    (left, top): (usize, usize),
    padded: &Image,
    scales: &Image,
) -> (Scores, f32) {
    let patch: [[f32; PATCH]; PATCH] =
        std::array::from_fn(|y| std::array::from_fn(|x| picture.at(left + x, top + y)));
    let area = (PATCH * PATCH) as f32;
    let power = patch.as_flattened().iter().map(|v| v * v).sum::<f32>() / area;
    let vote = power / (power + FAINT);
    let mut scores = [[0.0; ACROSS]; DOWN];
    if vote < 0.02 {
        return (scores, 0.0);
    }
    let unit = vote / (area * power.sqrt());
    for (down, scores) in scores.iter_mut().enumerate() {
        let mut sums = [0.0; ACROSS];
        for (y, samples) in patch.iter().enumerate() {
            let row = &padded.row(top + down + y)[left..][..ACROSS + PATCH];
            for (x, sample) in samples.iter().enumerate() {
                (0..ACROSS).for_each(|across| sums[across] += sample * row[x + across]);
            }
        }
        let scales = &scales.row(top + down + PATCH / 2)[left + PATCH / 2..][..ACROSS];
        (0..ACROSS).for_each(|across| scores[across] = unit * sums[across] * scales[across]);
    }
    (scores, vote)
}
