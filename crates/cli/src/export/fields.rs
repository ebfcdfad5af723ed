//! Fields as numbers: `.npz`, `.csv` and `.flo`.

use std::io::{self, Write};

use macroblock::formats::flo;
use macroblock::formats::numpy::Archive;
use macroblock::{MotionField, Region, Result};

use crate::failure::{Failure, Outcome};
use crate::output::Target;
use crate::step::Step;

const CSV_COLUMNS: &str = "framenum,source,blockw,blockh,srcx,srcy,dstx,dsty,flags,\
    motion_x,motion_y,motion_scale,cost";
/// The text of a large field is written in pieces of about this size.
const CSV_PIECE_BYTES: usize = 1 << 16;

/// The arrays of a field that have to be worked out.
pub struct Arrays {
    vectors: Vec<[f32; 2]>,
    confidences: Vec<f32>,
}

impl Arrays {
    pub(super) fn of_all<T>(step: &Step<'_, T>) -> Vec<Self> {
        let of = |field: &&MotionField| Self {
            vectors: field.vectors().iter().map(|vector| vector.to_pixels().into()).collect(),
            confidences: field.confidences(),
        };
        step.fields.iter().map(of).collect()
    }
}

/// Writes CSV or FLO.
pub(super) fn write<T>(step: &Step<'_, T>, target: &mut Target) -> Outcome {
    match target {
        Target::Csv { output, started } => {
            if !std::mem::replace(started, true) {
                writeln!(output, "{CSV_COLUMNS}")?;
            }
            write_csv(step, output)?;
            Ok(output.flush_if_live()?)
        }
        Target::Flo(files) => {
            files.write(step.current.number, |file| Ok(write_flo(step.fields[0], file)?))
        }
        // The arguments are checked first, so this is a fault in the program.
        _ => Err(Failure::new("this output cannot be written in that format")),
    }
}

/// Adds the arrays that say which frames a pair is.
pub(super) fn append_frame_numbers<T>(step: &Step<'_, T>, archive: &mut Archive) -> Result<()> {
    archive.append("time", &[], [step.current.time])?;
    archive.append("damaged", &[], [step.current.damaged || step.reference.damaged])?;
    archive.append("frame", &[], [step.current.number as i64])?;
    archive.append("reference", &[], [step.reference.number as i64])
}

pub(super) fn write_npz<T>(
    step: &Step<'_, T>,
    arrays: &[Arrays],
    archive: &mut Archive,
) -> Result<()> {
    for (index, (field, arrays)) in step.fields.iter().zip(arrays).enumerate() {
        let name = |array: &str| match index {
            0 => array.to_owned(),
            _ => format!("{array}_{}", field.grid().block),
        };
        let (rows, columns) = (field.rows(), field.columns());
        archive.append_slice(
            &name("vectors"),
            &[rows, columns, 2],
            arrays.vectors.as_flattened(),
        )?;
        let shape = &[rows, columns];
        for (array, values) in [
            ("cost", field.costs()),
            ("zero_cost", field.zero_costs()),
            ("texture", field.textures()),
        ] {
            archive.append_slice(&name(array), shape, values)?;
        }
        archive.append_slice(&name("confidence"), shape, &arrays.confidences)?;
        if let Some(quarters) = field.inconsistencies() {
            archive.append(
                &name("inconsistency"),
                shape,
                quarters.iter().map(|&q| q as f32 / 4.0),
            )?;
        }
    }
    append_frame_numbers(step, archive)?;
    let (grid, format) = (step.fields[0].grid(), step.fields[0].format());
    archive.constant("block", &[grid.block.width(), grid.block.height()])?;
    archive.constant("origin", &<[usize; 2]>::from(grid.corner(0, 0)))?;
    archive.constant("size", &format.map_or([0; 2], |format| [format.width(), format.height()]))
}

fn write_csv<T>(step: &Step<'_, T>, output: &mut impl Write) -> io::Result<()> {
    let source = if step.reference.number > step.current.number { 1 } else { -1 };
    let (mut text, mut digits) = (Vec::new(), itoa::Buffer::new());
    for field in step.fields {
        let size = field.grid().block;
        let start =
            format!("{},{source},{},{},", step.current.number + 1, size.width(), size.height());
        for block in field.blocks() {
            let (x, y) = block.center();
            let (x, y) = (x as i64, y as i64);
            let (motion_x, motion_y) = (i64::from(block.vector.x), i64::from(block.vector.y));
            text.extend_from_slice(start.as_bytes());
            // FFmpeg too rounds the source position's offset toward zero.
            for (number, then) in [
                (x + motion_x / 4, ","),
                (y + motion_y / 4, ","),
                (x, ","),
                (y, ",0x0,"),
                (motion_x, ","),
                (motion_y, ",4,"),
                (block.cost.into(), "\n"),
            ] {
                text.extend_from_slice(digits.format(number).as_bytes());
                text.extend_from_slice(then.as_bytes());
            }
            if text.len() >= CSV_PIECE_BYTES {
                output.write_all(&text)?;
                text.clear();
            }
        }
    }
    output.write_all(&text)
}

/// Gives every pixel the vector of its block.
fn write_flo(field: &MotionField, file: impl Write) -> Result<()> {
    let (width, height) = field.format().map_or((0, 0), |format| (format.width(), format.height()));
    let grid = field.grid();
    let Region { x: left, y: top, width: covered_width, height: covered_height, .. } =
        grid.region();
    flo::write(file, width, height, |y, row| {
        for (x, flow) in row.iter_mut().enumerate() {
            let is_covered =
                x.wrapping_sub(left) < covered_width && y.wrapping_sub(top) < covered_height;
            *flow = match is_covered.then(|| grid.cell_at(x as i32, y as i32)) {
                Some((column, row)) => {
                    field.vectors()[row * grid.columns + column].to_pixels().into()
                }
                None => flo::UNKNOWN,
            };
        }
    })
}
