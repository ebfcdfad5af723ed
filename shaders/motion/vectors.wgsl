// Vectors, and the arrays of them in the binding `fields`.

// Stands for a vector that is not trusted.
const UNTRUSTED = 0x80008000u;

fn pack_vector(vector: vec2i) -> u32 {
    return (u32(vector.x) & 0xffff) | (u32(vector.y) << 16);
}

fn unpack_vector(word: u32) -> vec2i {
    return vec2(i32(word << 16), i32(word)) >> vec2u(16);
}

fn whole_pixels(vector: vec2i) -> vec2i {
    return vector >> vec2u(2);
}

fn block_size(blocks: Array) -> vec2i {
    return vec2i(1) << blocks.shift;
}

fn block_corner(blocks: Array, cell: vec2i) -> vec2i {
    return (cell + blocks.first) << blocks.shift;
}

fn block_center(blocks: Array, cell: vec2i) -> vec2i {
    return block_corner(blocks, cell) + (block_size(blocks) >> vec2u(1));
}

// Where a cell of an array is in `fields`.
fn cell_index(vectors: Array, cell: vec2i) -> i32 {
    return fields_start + vectors.offset + cell.y * vectors.count.x + cell.x;
}

fn is_within(at: vec2i, size: vec2i) -> bool {
    return all(vec2u(at) < vec2u(size));
}

// One of the eight steps to a neighbouring cell, row after row.
fn ray_step(direction: i32) -> vec2i {
    let place = u32(direction + (direction >> 2));
    return vec2i(vec2(place % 3, place / 3)) - 1;
}

// Where `vector` leads from the middle of the part of a block that lies in the plane.
fn target_of(blocks: Array, cell: vec2i, vector: vec2i, plane: vec2i) -> vec2i {
    let clipped = (block_corner(blocks, cell) + plane) >> vec2u(1);
    return min(block_center(blocks, cell), clipped) + whole_pixels(vector);
}

// The vector `tap` cells from the one that holds `position`, scaled to the pass's level.
fn vector_at(vectors: Array, position: vec2i, tap: vec2i) -> vec2i {
    let last = vectors.count - 1;
    let own = clamp((position >> (vectors.shift + vectors.up)) - vectors.first, vec2(0), last);
    let word = fields[cell_index(vectors, clamp(own + tap, vec2(0), last))];
    return unpack_vector(word) << vec2(vectors.up);
}

// The same from a block's own cell, or zero where there is no array.
fn hint_at(vectors: Array, position: vec2i) -> vec2i {
    if vectors.offset < 0 {
        return vec2(0);
    }
    return vector_at(vectors, position, vec2(0));
}

fn apart(a: vec2i, b: vec2i) -> u32 {
    return u32(abs(a.x - b.x) + abs(a.y - b.y));
}

// The length of the signed Exp-Golomb code of `difference`.
fn rate_bits(difference: i32) -> u32 {
    return 2 * firstLeadingBit(2 * u32(abs(difference)) + 1) + 1;
}
