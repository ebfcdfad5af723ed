//! Deep, subsampled chroma at an odd width, which FFmpeg writes with each row one byte short.

use std::io::{self, Read};

use macroblock_core::PlaneMut;

use super::{Header, MARKER};

/// Reads both chroma planes at once, and learns from the first frame how long their rows are.
pub(super) struct OddChroma {
    /// Bytes in a whole row, and rows in both planes together.
    row_bytes: usize,
    rows: usize,
    is_short: Option<bool>,
    bytes: Vec<u8>,
}

impl OddChroma {
    /// `None` for a clip that every writer gets right.
    pub(super) fn of(header: &Header) -> Option<Self> {
        let (format, (across, _)) = (header.format(), header.chroma()?.shifts());
        let (width, height) = header.plane_sizes().nth(1)?;
        let (row_bytes, rows) = (2 * width, 2 * height);
        (format.bit_depth() > 8 && across == 1 && format.width() % 2 == 1).then_some(Self {
            row_bytes,
            rows,
            is_short: None,
            bytes: Vec::new(),
        })
    }

    /// Fills Cb (0) or Cr (1), which must be asked for in that order.
    pub(super) fn read_plane(
        &mut self,
        input: &mut impl Read,
        index: usize,
        mut plane: PlaneMut<'_, u8>,
    ) -> io::Result<()> {
        if index == 0 {
            self.read_both(input)?;
        }
        let stored = self.stored_row_bytes();
        let rows = self.bytes.chunks(stored).skip(index * self.rows / 2);
        for (target, source) in plane.rows_mut().zip(rows) {
            target[..stored].copy_from_slice(source);
            if stored < target.len() {
                restore_last_sample(target);
            }
        }
        Ok(())
    }

    /// Ends a frame of which `left` bytes, counted in whole rows, were not asked for.
    pub(super) fn pass_over(&mut self, input: &mut impl Read, left: u64) -> io::Result<()> {
        let chroma = (self.rows * self.row_bytes) as u64;
        if left < chroma {
            return Ok(());
        }
        io::copy(&mut input.by_ref().take(left - chroma), &mut io::sink())?;
        self.read_both(input)
    }

    /// The start of the next frame's marker, if it was read to tell the layouts apart.
    pub(super) fn take_overrun(&mut self) -> Vec<u8> {
        self.bytes.split_off(self.bytes.len().min(self.rows * self.stored_row_bytes()))
    }

    fn stored_row_bytes(&self) -> usize {
        self.row_bytes - usize::from(self.is_short == Some(true))
    }

    fn read_both(&mut self, input: &mut impl Read) -> io::Result<()> {
        self.bytes.clear();
        if self.is_short.is_none() {
            let short = self.rows * (self.row_bytes - 1);
            let beyond = MARKER.len().min(self.rows);
            input.by_ref().take((short + beyond) as u64).read_to_end(&mut self.bytes)?;
            self.is_short =
                Some(self.bytes.get(short..).is_some_and(|next| MARKER.starts_with(next)));
        }
        let length = self.rows * self.stored_row_bytes();
        input.take(length.saturating_sub(self.bytes.len()) as u64).read_to_end(&mut self.bytes)?;
        if self.bytes.len() < length {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        Ok(())
    }
}

/// The high byte of the last sample is lost. It gets the one that brings it nearest its neighbour.
fn restore_last_sample(row: &mut [u8]) {
    match row {
        [.., left_low, left_high, low, high] => {
            let left = u16::from_le_bytes([*left_low, *left_high]);
            let nearest = left.checked_add_signed((low.wrapping_sub(*left_low) as i8).into());
            *high = nearest.unwrap_or(left).to_le_bytes()[1];
        }
        [.., high] => *high = 0,
        [] => {}
    }
}
