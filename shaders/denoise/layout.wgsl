// Where things lie in a session's memory.

// The place inside `0..size` that a mirror at each end shows `at`.
fn mirrored(at: i32, size: i32) -> i32 {
    return clamp(select(min(at, 2 * size - 1 - at), ~at, at < 0), 0, size - 1);
}

// The word at which a frame's samples start. They have 16 bits, and a margin.
fn frame_start(place: i32) -> i32 {
    return place * p.pitch * (p.size.y + 2 * MARGIN);
}

// A frame has three layers of cells: the motion to each side, and the brightness.
const BRIGHTNESS = 2;

fn cell_index(place: i32, layer: i32, cell: vec2i) -> i32 {
    return ((3 * place + layer) * p.cells.y + cell.y) * p.cells.x + cell.x;
}

// The working memory has four layers. A pass leaves its result in the one with its own number.
const SUMS = 2;
const TALLIES = 3;

fn work_index(layer: i32, x: i32, y: i32) -> i32 {
    return (layer * p.size.y + y) * p.size.x + x;
}
