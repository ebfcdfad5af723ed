//! What moves by itself.
//!
//! The earlier frame is moved by the camera's motion and compared with the later one, in up to
//! 80x48 cells. A cell moves by itself if its detail differs by more than the pair's own noise, a
//! change of light and the camera's uncertainty allow. A faint change also has to be explained by
//! the cell's own vector. Fixed graphics over a pan are still, and the plain inside of a moving
//! thing moves with its edges.

use super::blobs::blobs;
use super::camera::CameraMotion;
use super::image::{CELL, Image, quantile};
use super::texture::{Match, Texture};
use crate::{FrameFormat, MotionField, Region};

/// A cell has changed if it is off by this many levels, plus some times the noise: the first
/// figure if its own vector explains the change, and otherwise the second.
const LEAST: f32 = 0.25;
const NOISE: (f32, f32) = (2.2, 4.0);
/// The error of this share of the cells is taken to be noise.
const CALM: f32 = 0.3;
/// The camera's motion may be off by this many pixels, plus this share of its speed.
const SLACK: (f32, f32) = (0.25, 0.06);
/// Resampling and compression leave this share of a cell's detail as error.
const IMPRECISION: f32 = 0.1;
/// Light may change a cell's contrast by this share, beyond what it does to the whole picture.
const RELIT: f32 = 0.3;
/// A change is motion if the cell's own vector leaves less than this share of it.
const EXPLAINED: f32 = 0.6;
/// So is any change of this many levels more, since small fast things have no good vector.
const STRONG: f32 = 2.0;
/// A cell is fixed graphics if it changes by less than this share of its error.
const FIXED: f32 = 0.1;
/// Where such graphics meet a moving picture there is a rim, up to this many cells wide.
const RIM: usize = 3;
/// The filters spread a change into the cells around it, at less than this share of its size.
const HALO: f32 = 0.25;
/// The fewest cells of a thing that moves.
const FEWEST: usize = 3;
/// A thing has left its place if less than this share of the detail's power is still there.
const VACATED: f32 = 0.15;
/// A plain area is background if it is more than this share of the picture.
const BACKGROUND: f32 = 0.25;

/// What moves in a frame, once the camera's motion, noise and changes of light are taken out.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Activity {
    /// The share of the picture that moves, from 0 to 1.
    pub moving: f64,
    /// A box around each thing that moves, in pixels, the largest first.
    pub boxes: Vec<Region>,
}

/// What is known of each cell.
struct Cells {
    /// It does not follow the camera.
    marked: Vec<bool>,
    /// It is too plain to tell.
    flat: Vec<bool>,
    /// It matches better in place than where the camera takes it, or is near fixed graphics.
    stays: Vec<bool>,
}

/// The activity in a pair, and a picture of its cells that is 1 where they move.
pub(super) fn measure(
    field: &MotionField,
    format: FrameFormat,
    camera: &CameraMotion,
    textures @ [now, before]: [&Texture; 2],
) -> (Activity, Image) {
    let Cells { mut marked, flat, stays } = changed_cells(field, format, camera, textures);
    let width = now.power.width;
    for blob in blobs(marked.clone(), width) {
        let power = |texture: &Texture| -> f32 {
            blob.cells.iter().map(|&(x, y)| texture.power.at(x, y)).sum()
        };
        let staying = blob.cells.iter().filter(|&&(x, y)| stays[y * width + x]).count();
        let is_rim =
            blob.bounds.width.min(blob.bounds.height) <= RIM && 2 * staying > blob.cells.len();
        if blob.cells.len() < FEWEST || is_rim || power(now) < VACATED * power(before) {
            blob.cells.iter().for_each(|&(x, y)| marked[y * width + x] = false);
        }
    }
    fill_plain_insides(&mut marked, flat, width);

    let mask = Image { samples: marked.iter().map(|&moves| moves.into()).collect(), ..now.power };
    let activity = Activity { moving: mask.mean().into(), boxes: boxes(&mask, now, format) };
    (activity, mask)
}

fn changed_cells(
    field: &MotionField,
    format: FrameFormat,
    camera: &CameraMotion,
    [now, before]: [&Texture; 2],
) -> Cells {
    let back = camera.inverse().model();
    let followed = now.matched(before, |at| back.at_pixel(format, at));
    let own = now.matched(before, |(x, y)| {
        let (column, row) = field.grid().cell_at(x as i32, y as i32);
        field.vectors()[row * field.columns() + column].to_pixels()
    });
    let (count, least) = (now.power.samples.len(), LEAST * now.level);
    // Bars and clipped areas have no noise, and say nothing of the light.
    let telling = || {
        (0..count).filter(|&cell| {
            now.power.samples[cell] > (0.1 * least).powi(2) && followed.is_inside[cell]
        })
    };
    let gain = quantile(
        telling().map(|cell| now.power.samples[cell] / followed.power.samples[cell].max(1.0)),
        0.5,
    );
    let [error, own_error, still_error] = [&followed, &own, &now.unmoved(before)]
        .map(|found| errors(now, found, gain.sqrt().clamp(0.25, 4.0)));
    let noise =
        quantile(telling().map(|cell| error.samples[cell].min(own_error.samples[cell])), CALM);
    let floor = least + NOISE.0 * noise;

    let pitch = now.placement.pitch.0.min(now.placement.pitch.1);
    let (near, own_near, still_near) =
        (error.blurred(1), own_error.blurred(1), still_error.blurred(1));
    let peaks = error.dilated();
    let moves = |cell: usize| {
        let (size, detail) = (error.samples[cell], now.power.samples[cell].sqrt());
        if size < floor || size < HALO * peaks.samples[cell] || !followed.is_inside[cell] {
            return false;
        }
        let (x, y) = back.at_pixel(format, now.center(cell));
        let excess = size
            - floor
            - detail
                * (IMPRECISION + (SLACK.0 + SLACK.1 * (x * x + y * y).sqrt()) / pitch).min(0.9);
        let is_explained = own_near.samples[cell] < EXPLAINED * near.samples[cell];
        let is_fixed = still_error.samples[cell] < FIXED * size
            || still_near.samples[cell] < FIXED * near.samples[cell];
        !is_fixed
            && excess
                > if is_explained { 0.0 } else { STRONG * now.level + (NOISE.1 - NOISE.0) * noise }
    };
    let flat = now.power.samples.iter().map(|power| power.sqrt() < 2.0 * least + NOISE.1 * noise);
    let graphics =
        still_error.zip(&error, |still, error| (error > floor && still < FIXED * error).into());
    let graphics = graphics.dilated().dilated();
    let stays = (0..count).map(|cell| {
        still_error.samples[cell] < 0.8 * error.samples[cell] || graphics.samples[cell] > 0.0
    });
    Cells { marked: (0..count).map(moves).collect(), flat: flat.collect(), stays: stays.collect() }
}

/// The root mean square of each cell's error, without what a change of light explains.
fn errors(now: &Texture, found: &Match, gain: f32) -> Image {
    let cells = now.power.samples.iter().zip(&found.power.samples).zip(&found.product.samples);
    let error = |((ours, theirs), product): ((&f32, &f32), &f32)| {
        let (ours, theirs) = (ours.sqrt(), gain * theirs.sqrt());
        let contrast = ((ours - theirs).abs() - RELIT * ours.max(theirs)).max(0.0);
        (2.0 * (ours * theirs - gain * product).max(0.0) + contrast * contrast).sqrt()
    };
    Image { samples: cells.map(error).collect(), ..now.power }
}

/// A plain thing shows its motion only at its edges. This marks what lies between them.
fn fill_plain_insides(marked: &mut [bool], flat: Vec<bool>, width: usize) {
    let (count, edges) = (marked.len(), marked.to_vec());
    let mut enclosed = vec![false; count];
    let plain = flat.iter().zip(&edges).map(|(&flat, &moves)| flat && !moves).collect();
    for blob in blobs(plain, width) {
        let is_small = (blob.cells.len() as f32) < BACKGROUND * count as f32;
        blob.cells.iter().for_each(|&(x, y)| enclosed[y * width + x] = is_small);
    }
    let rows = (0..count).step_by(width).map(|start| (start..start + width).step_by(1));
    for line in rows.chain((0..width).map(|start| (start..count).step_by(width))) {
        // The cells since the last edge, and how many of them are not plain.
        let mut run: Option<(Vec<usize>, usize)> = None;
        for cell in line {
            if edges[cell] {
                let between = run.replace(Default::default()).filter(|&(_, others)| others <= 2);
                between.iter().flat_map(|(cells, _)| cells).for_each(|&cell| marked[cell] = true);
            } else if let Some((cells, others)) = run.as_mut().filter(|(_, others)| *others <= 2) {
                cells.push(cell);
                *others += usize::from(!enclosed[cell]);
            }
        }
    }
}

/// The bounds of the marked cells. Those with two cells or fewer between them share a box.
fn boxes(mask: &Image, texture: &Texture, format: FrameFormat) -> Vec<Region> {
    let near = mask.dilated().samples.iter().map(|&mark| mark > 0.0).collect();
    let corner = |x: usize, y: usize| {
        let (x, y) = texture.placement.to_pixels(((x * CELL) as f32, (y * CELL) as f32));
        let Region { x: left, y: top, width, height, .. } = texture.placement.part;
        (
            (x as usize).min(left + width).min(format.width()),
            (y as usize).min(top + height).min(format.height()),
        )
    };
    let bounds = |cells: Vec<(usize, usize)>| {
        let marked = cells.into_iter().filter(|&(x, y)| mask.at(x, y) > 0.0);
        let (low, high) = marked.fold(((usize::MAX, usize::MAX), (0, 0)), |(low, high), (x, y)| {
            ((low.0.min(x), low.1.min(y)), (high.0.max(x + 1), high.1.max(y + 1)))
        });
        let (low, high) = (corner(low.0, low.1), corner(high.0, high.1));
        Region::new(low.0, low.1, high.0 - low.0, high.1 - low.1)
    };
    let mut found: Vec<Region> =
        blobs(near, mask.width).into_iter().map(|blob| bounds(blob.cells)).collect();
    found.sort_by_key(|region| std::cmp::Reverse(region.width * region.height));
    let mut outermost: Vec<Region> = Vec::new();
    for region in found {
        let holds = |outer: &Region| {
            outer.x <= region.x
                && region.x + region.width <= outer.x + outer.width
                && outer.y <= region.y
                && region.y + region.height <= outer.y + outer.height
        };
        if !outermost.iter().any(holds) {
            outermost.push(region);
        }
    }
    outermost
}
