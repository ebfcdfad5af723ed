//! Middlebury's `.flo` files, which hold an (x, y) in pixels for each pixel of a picture.

use std::io::{Read, Write};

use macroblock_core::memory::reserve;
use macroblock_core::{Result, limits};

use crate::{cut_short, damaged};

const SIGNATURE: [u8; 4] = *b"PIEH";

/// What the format takes for a vector that is not known.
pub const UNKNOWN: [f32; 2] = [1e10; 2];

/// Writes a file. `fill` gets each row's number, and the row before it to change.
///
/// # Errors
/// The size is past the limits of a frame, or writing fails.
pub fn write(
    mut output: impl Write,
    width: usize,
    height: usize,
    mut fill: impl FnMut(usize, &mut [[f32; 2]]),
) -> Result<()> {
    limits::check_frame_size(width, height)?;
    let size = [width, height].map(|side| (side as u32).to_le_bytes());
    output.write_all([SIGNATURE, size[0], size[1]].as_flattened())?;
    let (mut row, mut bytes) = (vec![UNKNOWN; width], vec![[0; 4]; 2 * width]);
    for y in 0..height {
        fill(y, &mut row);
        bytes.iter_mut().zip(row.as_flattened()).for_each(|(to, from)| *to = from.to_le_bytes());
        output.write_all(bytes.as_flattened())?;
    }
    Ok(())
}

/// Reads the width, the height and the vectors of a file, row by row.
///
/// # Errors
/// It is no `.flo` file, is cut short or is past the limits of a frame; or reading fails.
pub fn read(mut input: impl Read) -> Result<(usize, usize, Vec<[f32; 2]>)> {
    let mut header = [[0; 4]; 3];
    input.read_exact(header.as_flattened_mut()).map_err(cut_short)?;
    let [_, width, height] = header.map(|word| u32::from_le_bytes(word) as usize);
    if header[0] != SIGNATURE || width == 0 || height == 0 {
        return Err(damaged("it is not a .flo file"));
    }
    limits::check_frame_size(width, height)?;
    let (mut row, mut vectors) = (vec![[[0; 4]; 2]; width], Vec::new());
    for _ in 0..height {
        input.read_exact(row.as_flattened_mut().as_flattened_mut()).map_err(cut_short)?;
        // Memory follows the rows that have come, not the height that the file claims.
        let wanted = (vectors.len() + width).next_power_of_two().min(width * height);
        reserve(&mut vectors, wanted)?;
        vectors.extend(row.iter().map(|vector| vector.map(f32::from_le_bytes)));
    }
    Ok((width, height, vectors))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_file_has_middleburys_layout_and_is_read_back() {
        let mut file = Vec::new();
        super::write(&mut file, 2, 3, |y, row| row[1] = [y as f32, -0.5]).unwrap();
        assert_eq!((&file[..12], file.len()), (&b"PIEH\x02\0\0\0\x03\0\0\0"[..], 12 + 6 * 8));
        let (width, height, vectors) = super::read(&file[..]).unwrap();
        assert_eq!((width, height, &vectors[4..]), (2, 3, &[super::UNKNOWN, [2.0, -0.5]][..]));
        assert!((0..file.len()).all(|len| super::read(&file[..len]).is_err()));
    }
}
