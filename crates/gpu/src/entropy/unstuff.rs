//! The copy of a scan to staging memory, which leaves out stuffed bytes and restart markers.

const FIRST_RESTART: u8 = 0xD0;

/// Copies the coded bits of `data` to `bits`, which is at least as long. Each of `segments` gets
/// the first bit and the first piece of a restart interval, and the last gets where they all end.
///
/// Returns the number of pieces, unless a marker is missing, stray or out of order.
pub(super) fn unstuff(
    data: &[u8],
    bits: &mut [u8],
    segments: &mut [[u32; 2]],
    piece_shift: usize,
) -> Option<usize> {
    let (mut read, mut written, mut segment) = (0, 0, 0);
    segments[0] = [0, 0];
    let count = segments.len() - 1;
    let mut close = |segment: usize, written: usize| {
        let ([start, first_piece], end) = (segments[segment], 8 * written as u32);
        let pieces = first_piece + (end - start).div_ceil(1 << piece_shift);
        *segments.get_mut(segment + 1)? = [end, pieces];
        (end > start).then_some(pieces as usize)
    };
    for at in memchr::memchr_iter(0xFF, data) {
        // A stuffed 0xFF is copied with the run before it, and anything else is taken back.
        bits[written..][..at + 1 - read].copy_from_slice(&data[read..=at]);
        written += at - read;
        let is_after_fill = at > 0 && data[at - 1] == 0xFF;
        match data.get(at + 1) {
            Some(0) if !is_after_fill => (written, read) = (written + 1, at + 2),
            Some(0xFF) | None => read = at + 1,
            Some(&marker) if marker == FIRST_RESTART + (segment % 8) as u8 => {
                close(segment, written)?;
                (segment, read) = (segment + 1, at + 2);
                // Some encoders put a marker after the last interval too.
                if segment == count && data[read..].iter().all(|&byte| byte == 0xFF) {
                    return Some(segments[count][1] as usize);
                }
            }
            Some(_) => return None,
        }
    }
    bits[written..][..data.len() - read].copy_from_slice(&data[read..]);
    close(segment, written + data.len() - read).filter(|_| segment + 1 == count)
}

#[cfg(test)]
mod tests {
    use super::unstuff;

    fn run(data: &[u8], count: usize) -> Option<(Vec<u8>, Vec<[u32; 2]>)> {
        let (mut bits, mut segments) = (vec![0; data.len()], vec![[9; 2]; count + 1]);
        let pieces = unstuff(data, &mut bits, &mut segments, 4)?;
        assert_eq!(pieces as u32, segments[count][1]);
        bits.truncate(segments[count][0] as usize / 8);
        Some((bits, segments))
    }

    #[test]
    fn stuffing_fill_bytes_and_markers_are_left_out() {
        let data = [1, 0xFF, 0, 2, 0xFF, 0xFF, 0xD0, 0xFF, 0, 0xFF, 0xD1, 3, 0xFF];
        let expected = (vec![1, 0xFF, 2, 0xFF, 3], vec![[0, 0], [24, 2], [32, 3], [40, 4]]);
        assert_eq!(run(&data, 3), Some(expected));
        assert_eq!(run(&[7, 0xFF, 0xD0], 1), Some((vec![7], vec![[0, 0], [8, 1]])));
    }

    #[test]
    fn irregular_markers_are_refused() {
        for (data, count) in [
            (&[1, 0xFF, 0xD1, 2][..], 2),
            (&[1, 0xFF, 0xD0, 2], 1),
            (&[1, 0xFF, 0xD0, 2], 3),
            (&[1, 0xFF, 0xD0, 2, 0xFF, 0xD1, 3], 1),
            (&[0xFF, 0xD0, 2], 2),
            (&[1, 0xFF, 0xD0], 2),
            (&[1, 0xFF, 0xFF, 0], 1),
            (&[1, 0xFF, 0xC4, 2], 1),
        ] {
            assert_eq!(run(data, count), None, "{data:?} as {count} intervals");
        }
    }
}
