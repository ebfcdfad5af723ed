//! Groups of marked cells that touch.

use crate::Region;

/// Cells that are joined by their sides or corners.
pub(super) struct Blob {
    /// Columns and rows.
    pub(super) cells: Vec<(usize, usize)>,
    pub(super) bounds: Region,
}

/// The blobs in a grid that is `width` cells wide, in the order of their top rows.
pub(super) fn blobs(mut marked: Vec<bool>, width: usize) -> Vec<Blob> {
    let (height, mut found) = (marked.len() / width, Vec::new());
    for start in 0..marked.len() {
        if !std::mem::take(&mut marked[start]) {
            continue;
        }
        let mut cells = vec![(start % width, start / width)];
        let (mut next, mut low, mut high) = (0, cells[0], cells[0]);
        while let Some(&(x, y)) = cells.get(next) {
            (low, high) = ((low.0.min(x), low.1.min(y)), (high.0.max(x), high.1.max(y)));
            for y in y.saturating_sub(1)..height.min(y + 2) {
                for x in x.saturating_sub(1)..width.min(x + 2) {
                    if std::mem::take(&mut marked[y * width + x]) {
                        cells.push((x, y));
                    }
                }
            }
            next += 1;
        }
        let bounds = Region::new(low.0, low.1, high.0 + 1 - low.0, high.1 + 1 - low.1);
        found.push(Blob { cells, bounds });
    }
    found
}
