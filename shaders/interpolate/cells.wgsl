// Layers with a word for each cell.

const INT_MAX = 0x7fffffffi;

// The word of the nearest cell.
fn word_of(layer: i32, cell: vec2i) -> i32 {
    let nearest = clamp(cell, vec2(0), p.cells - 1);
    return (layer * p.cells.y + nearest.y) * p.cells.x + nearest.x;
}

fn is_cell(item: vec2u) -> bool {
    return is_within(vec2i(item), p.cells - 1);
}

fn median(a: vec2i, b: vec2i, c: vec2i) -> vec2i {
    return max(min(a, b), min(max(a, b), c));
}
