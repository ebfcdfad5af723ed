// The strips of the tiled search, with four samples in a word. Any device can run these.

// `add_strip` gives costs times 2 to this.
const COST_SHIFT = 6u;

fn tile_word(samples: u32) -> u32 {
    return samples;
}

// Stores four rows of four samples of a block.
fn store_quad(quad: i32, words: vec4u) {
    blocks[quad] = words;
}

// Four samples of a tile or of the blocks' strips, in a form that can be added up.
fn tile_row(at: i32) -> u32 {
    return dot4U8Packed(tiles[at], 0x01010101u);
}

fn block_row(at: i32) -> u32 {
    return dot4U8Packed(blocks[at >> 2][at & 3], 0x01010101u);
}

// The total of a cell's samples, from the sum of those forms.
fn cell_total(sum: u32) -> u32 {
    return sum;
}

// The cost of four samples of the blocks' strips against four of a tile.
fn row_cost(own: i32, at: i32) -> u32 {
    let word = tiles[at];
    let current = blocks[own >> 2][own & 3];
    let order = halved(word) + negated_half(current);
    return 4 * 255 + (excess(word, current, order) >> COST_SHIFT) - tile_row(at);
}

// Adds the cost of one strip of a block at DEPTH offsets.
fn add_strip(sums: ptr<function, array<u32, DEPTH>>, strip: i32, column: i32) {
    var current: array<vec2u, ROWS>;
    for (var quad = 0; quad < ROWS / 4; quad++) { // unrolled
        let words = blocks[strip + quad];
        for (var y = 0; y < 4; y++) { // unrolled
            current[4 * quad + y] = vec2(words[y], negated_half(words[y]));
        }
    }
    // The sum of the reference at an offset is the difference of two running sums.
    var running = 0u;
    for (var row = 0; row < ROWS + DEPTH - 1; row++) { // unrolled
        if row < DEPTH {
            (*sums)[min(row, DEPTH - 1)] += running + 64 * 255 * 4 * ROWS;
        }
        let word = tiles[column + row];
        let half = halved(word);
        running += byte_sum(word);
        for (var k = 0; k < DEPTH; k++) { // unrolled
            if u32(row - k) < ROWS {
                let own = current[(row - k) & (ROWS - 1)];
                (*sums)[k] += excess(word, own.x, half + own.y);
            }
        }
        if row >= ROWS - 1 {
            (*sums)[max(row - ROWS + 1, 0)] -= running;
        }
    }
}
