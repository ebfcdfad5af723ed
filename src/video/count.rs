//! Counts the pictures of a Motion-JPEG file that has no container.

use std::fs::File;
use std::path::Path;

use macroblock_jpeg::marker::{self, EOI, SOI};
use macroblock_threads::Threads;

use super::regular::RegularFile;

/// A longer file might have to come from the disk twice.
const MOST_BYTES: u64 = 4 << 30;
/// With fewer threads, counting takes longer than what it saves.
const FEWEST_THREADS: usize = 4;
/// The end of one picture and the start of the next.
const JOIN: [u8; 4] = [0xFF, EOI, 0xFF, SOI];

/// The number of pictures, or any number from `enough` on, if that is quick to find.
pub(super) fn count_pictures(path: &Path, threads: &Threads, enough: u64) -> Option<u64> {
    let file = File::open(path).ok().filter(|_| threads.count() >= FEWEST_THREADS)?;
    let len = Some(file.metadata().ok()?.len()).filter(|&len| len <= MOST_BYTES)?;
    let joins =
        RegularFile::new(file, len, threads).count_in_pieces(JOIN.len() - 1, enough, joins_in);
    // A stream with padding between its pictures shows none.
    (joins > 0).then_some(joins + 1)
}

fn joins_in(bytes: &[u8]) -> u64 {
    let end_after = |from: usize| Some(marker::find(bytes, from, |code| code == EOI)?.bytes.end);
    let ends = std::iter::successors(end_after(0), |&end| end_after(end));
    ends.filter(|&end| bytes[end - 2..].starts_with(&JOIN)).count() as u64
}

#[cfg(test)]
mod tests {
    use macroblock_threads::COPY_PIECE_BYTES;

    use super::*;

    #[test]
    fn a_join_counts_once_wherever_the_pieces_meet() -> std::io::Result<()> {
        let mut bytes = vec![0; 9 * COPY_PIECE_BYTES];
        for piece in 1..8 {
            bytes[piece * COPY_PIECE_BYTES + piece - 6..][..4].copy_from_slice(&JOIN);
        }
        // A thumbnail ends without a join.
        bytes[100..102].copy_from_slice(&JOIN[..2]);
        let file = tempfile::NamedTempFile::new()?;
        std::fs::write(&file, bytes)?;
        assert_eq!(count_pictures(file.path(), &Threads::new(4), u64::MAX), Some(8));
        Ok(())
    }
}
