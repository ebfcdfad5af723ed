//! The result of a search.

use std::mem::MaybeUninit;

use macroblock::{MotionField, Result};

use crate::arguments::{create, free, given, invalid, variant};
use crate::memory::{mb_buffer, write_rows};
use crate::status::{guard, mb_status};

/// A vector and its measures for each block of a frame.
// cbindgen does not look inside `cfg_attr`, so the type stays opaque in the header.
#[cfg_attr(all(), repr(transparent))]
pub struct mb_field(pub(crate) MotionField);

/// Where the blocks of a field lie. Those at the right and the bottom may reach past the frame.
#[repr(C)]
pub struct mb_field_info {
    /// Blocks in a row.
    columns: u32,
    /// Rows of blocks.
    rows: u32,
    block_width: u32,
    block_height: u32,
    /// The top left corner of the first block, in pixels. It is 0, 0 unless a region was set.
    origin_x: u32,
    origin_y: u32,
    /// The standard deviation of the noise in one frame, in the units of its samples.
    noise: f32,
}

/// What a field has for each block. These are the arrays of the command line's .npz file.
#[repr(u32)]
pub enum mb_field_array {
    /// Two floats: x to the right and y down, in pixels.
    Vectors = 0,
    /// An mb_vector: the same in quarter pixels, as predictors are given.
    QuarterPixels = 1,
    /// A uint32_t: the error of the match, without any penalty.
    Cost = 2,
    /// A uint32_t: the error without motion.
    ZeroCost = 3,
    /// A uint32_t: the block's error against itself moved a pixel right, plus a pixel down.
    Texture = 4,
    /// A float from 0 to 1. Above 0.5, about nine vectors in ten are right.
    Confidence = 5,
    /// A float: |x| + |y| of the vector plus the reverse one, in pixels. It needs `consistency`.
    Inconsistency = 6,
}

fn filled(field: Option<&mb_field>) -> Result<&MotionField> {
    let field = &given(field, "field")?.0;
    field.format().map(|_| field).ok_or_else(|| invalid("no search has filled the field"))
}

/// Makes an empty field for searches to fill. Each reuses its memory.
#[unsafe(no_mangle)]
pub extern "C" fn mb_field_new(
    field: Option<&mut MaybeUninit<Option<Box<mb_field>>>>,
) -> mb_status {
    create(field, "field", || Ok(mb_field(MotionField::default())))
}

/// Frees a field.
#[unsafe(no_mangle)]
pub extern "C" fn mb_field_free(field: Option<Box<mb_field>>) {
    free(field);
}

/// Describes a field that a search has filled.
#[unsafe(no_mangle)]
pub extern "C" fn mb_field_get_info(
    field: Option<&mb_field>,
    info: Option<&mut MaybeUninit<mb_field_info>>,
) -> mb_status {
    guard(|| {
        let field = filled(field)?;
        let (grid, (x, y)) = (field.grid(), field.grid().corner(0, 0));
        given(info, "info")?.write(mb_field_info {
            columns: grid.columns as u32,
            rows: grid.rows as u32,
            block_width: grid.block.width() as u32,
            block_height: grid.block.height() as u32,
            origin_x: x as u32,
            origin_y: y as u32,
            noise: field.noise(),
        });
        Ok(())
    })
}

/// Copies an mb_field_array to `output`, a row of blocks to each row.
#[unsafe(no_mangle)]
pub extern "C" fn mb_field_read(
    field: Option<&mb_field>,
    array: u32,
    output: Option<&mb_buffer>,
) -> mb_status {
    guard(|| {
        use mb_field_array::*;
        let field = filled(field)?;
        let (shape, vectors) = ((field.columns(), field.rows()), field.vectors());
        let copy = |words: &[u32]| write_rows(output, shape, words, |&word| word);
        match variant!(array, mb_field_array:
            Vectors, QuarterPixels, Cost, ZeroCost, Texture, Confidence, Inconsistency)?
        {
            Vectors => write_rows(output, shape, vectors, |v| <[f32; 2]>::from(v.to_pixels())),
            QuarterPixels => write_rows(output, shape, vectors, |vector| [vector.x, vector.y]),
            Cost => copy(field.costs()),
            ZeroCost => copy(field.zero_costs()),
            Texture => copy(field.textures()),
            Confidence => {
                let confidence = Vec::from_iter(field.confidences());
                write_rows(output, shape, &confidence, |&value| value)
            }
            Inconsistency => {
                let missing = || invalid("the search had no `consistency`");
                let quarters = field.inconsistencies().ok_or_else(missing)?;
                write_rows(output, shape, quarters, |&quarters| quarters as f32 / 4.0)
            }
        }
    })
}
