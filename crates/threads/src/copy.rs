//! Copies that several threads share, since one alone cannot copy as fast as a GPU searches.

use std::sync::Mutex;

use macroblock_core::{Plane, PlaneMut, Result};

use crate::board::lock_awake;
use crate::pool::Threads;
use crate::uncached::copy_uncached;

/// A thread copies about this many bytes at a time.
pub const COPY_PIECE_BYTES: usize = 64 << 10;
/// Fewer pieces than this are not worth sharing.
const LEAST_PIECES: usize = 6;

impl Threads {
    /// Calls `copy` for each piece of about [`COPY_PIECE_BYTES`], here and on those threads of the
    /// pool that come in time. They may be in the middle of other work, so `copy` takes no lock.
    pub fn copy_pieces<I: ExactSizeIterator + Send>(
        &self,
        pieces: I,
        copy: impl Fn(I::Item) + Sync,
    ) {
        let Some(pool) = (pieces.len() >= LEAST_PIECES).then(|| self.pool()).flatten() else {
            return pieces.for_each(copy);
        };
        let pieces = Mutex::new(pieces);
        let next = || lock_awake(|| pieces.try_lock()).next();
        self.helpers.note_copy();
        self.helpers.board.share(&|| std::iter::from_fn(next).for_each(&copy), || {
            self.helpers.call_one().into_iter().for_each(|job| pool.spawn(job));
        });
    }

    /// Copies a plane, as [`copy_pieces`](Self::copy_pieces) does.
    ///
    /// # Errors
    /// The sizes differ.
    pub fn copy_plane(&self, source: &Plane<'_>, target: &mut PlaneMut<'_>) -> Result<()> {
        self.copy_rows(source, target, <[u8]>::copy_from_slice)
    }

    /// Copies a plane to staging memory. Unless it `is_needed_soon` on the host, the copy goes past
    /// the cache.
    ///
    /// # Errors
    /// The sizes differ.
    pub fn stage_plane(
        &self,
        source: &Plane<'_>,
        target: &mut PlaneMut<'_>,
        is_needed_soon: bool,
    ) -> Result<()> {
        if is_needed_soon {
            self.copy_plane(source, target)
        } else {
            self.copy_rows(source, target, copy_uncached)
        }
    }

    fn copy_rows(
        &self,
        source: &Plane<'_>,
        target: &mut PlaneMut<'_>,
        copy: fn(&mut [u8], &[u8]),
    ) -> Result<()> {
        let (width, stride) = (target.width(), target.stride());
        if (source.width(), source.height()) != (width, target.height()) {
            return target.copy_from(source);
        }
        let piece_rows = COPY_PIECE_BYTES.div_ceil(width);
        let pieces = target.data_mut().chunks_mut(piece_rows.saturating_mul(stride)).enumerate();
        self.copy_pieces(pieces, |(piece, rows)| {
            let first = piece * piece_rows;
            if [source.stride(), stride] == [width; 2] {
                // One long copy is faster than many short ones.
                let bytes = rows.len();
                return copy(rows, &source.data()[first * width..][..bytes]);
            }
            for (y, row) in (first..).zip(rows.chunks_mut(stride)) {
                copy(&mut row[..width], source.row(y));
            }
        });
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_copy_fills_the_rows_and_keeps_the_gaps() -> Result<()> {
        let layouts = [
            (1000, 1100, 1000, 1000),
            (999, 901, 1003, 1008),
            (1101, 300, 1103, 1112),
            (1, 1, 1, 16),
        ];
        for (width, height, source_stride, stride) in layouts {
            let source: Vec<u8> = (0..height * source_stride).map(|at| (at % 251) as u8).collect();
            let source = Plane::with_stride(&source, width, height, source_stride)?;
            let mut expected = vec![255; height * stride];
            PlaneMut::with_stride(&mut expected, width, height, stride)?.copy_from(&source)?;
            for (count, is_needed_soon) in [(1, true), (2, true), (1, false), (5, false)] {
                let threads = Threads::new(count);
                let mut found = vec![255; expected.len()];
                let mut target = PlaneMut::with_stride(&mut found, width, height, stride)?;
                threads.stage_plane(&source, &mut target, is_needed_soon)?;
                assert!(found == expected, "{width}x{height} on {threads:?}");
            }
        }
        Ok(())
    }
}
