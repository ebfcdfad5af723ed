// The strips of the tiled search, with two samples in a word as 16-bit floats. Two differences
// take one addition of floats and half an addition of integers.
//
// Floats from 1/2 to 1 are 1/2048 apart, so the bits of 1 - n/2048 are those of 1, less n. With n
// one more than a sample, a tile holds that and a block holds n/2048. Their sum, kept to at most 1,
// is exact, and its bits are those of 1 less the excess of the reference.

enable f16;

// `add_strip` gives costs times 2 to this.
const COST_SHIFT = 0u;
// What a strip's sums lack: the ones that they hold too few of, and 256 for each sample.
const STRIP_BIAS = u32((2 * ROWS * (0x3c00 + 256) * 0x10001) & 0xffffffff);

// The first and the third of four samples, as a tile holds them. The bits of 1 are 0x3c00.
fn tile_word(samples: u32) -> u32 {
    return (samples & EVEN_BYTES) ^ 0x3bff3bffu;
}

// The same, as a block holds them.
fn block_word(samples: u32) -> u32 {
    return bitcast<u32>(1 - bitcast<vec2h>(tile_word(samples)));
}

// The bits of 1 less the excess of each sample of the reference.
fn less_excess(reference: u32, current: u32) -> u32 {
    return bitcast<u32>(saturate(bitcast<vec2h>(reference) + bitcast<vec2h>(current)));
}

// Stores four rows of four samples of a block.
fn store_quad(quad: i32, words: vec4u) {
    for (var side = 0; side < 2; side++) { // unrolled
        let own = words >> vec4(8 * u32(side));
        blocks[2 * quad + side] =
            vec4(block_word(own.x), block_word(own.y), block_word(own.z), block_word(own.w));
    }
}

// Four samples of a tile or of the blocks' strips, in a form that can be added up.
fn tile_row(at: i32) -> u32 {
    return tiles[at] + tiles[at + p.pitch];
}

fn block_row(at: i32) -> u32 {
    let even = bitcast<vec2h>(blocks[2 * (at >> 2)][at & 3]);
    let odd = bitcast<vec2h>(blocks[2 * (at >> 2) + 1][at & 3]);
    return bitcast<u32>(1 - even) + bitcast<u32>(1 - odd);
}

// The total of a cell's samples, from the sum of those forms.
fn cell_total(sum: u32) -> u32 {
    let black = u32((2 * ROWS * 0x3bff3bff) & 0xffffffff);
    return ((black - sum) * 0x10001) >> 16;
}

// The cost of four samples of the blocks' strips against four of a tile.
fn row_cost(own: i32, at: i32) -> u32 {
    let even = less_excess(tiles[at], blocks[2 * (own >> 2)][own & 3]);
    let odd = less_excess(tiles[at + p.pitch], blocks[2 * (own >> 2) + 1][own & 3]);
    return ((2 * (0x3c00u + 256) * 0x10001 + tile_row(at) - 2 * (even + odd)) * 0x10001) >> 16;
}

// Adds the cost of one strip of a block at DEPTH offsets.
fn add_strip(sums: ptr<function, array<u32, DEPTH>>, strip: i32, column: i32) {
    var current: array<vec2u, ROWS>;
    for (var quad = 0; quad < ROWS / 4; quad++) { // unrolled
        let even = blocks[2 * (strip + quad)];
        let odd = blocks[2 * (strip + quad) + 1];
        for (var y = 0; y < 4; y++) { // unrolled
            current[4 * quad + y] = vec2(even[y], odd[y]);
        }
    }
    // The halves of these sums carry into each other, but not the halves of a cost.
    var excesses: array<u32, DEPTH>;
    var before: array<u32, DEPTH>;
    var running = 0u;
    for (var row = 0; row < ROWS + DEPTH - 1; row++) { // unrolled
        if row < DEPTH {
            before[min(row, DEPTH - 1)] = running;
        }
        let words = vec2(tiles[column + row], tiles[column + p.pitch + row]);
        running += words.x + words.y;
        for (var k = 0; k < DEPTH; k++) { // unrolled
            if u32(row - k) < ROWS {
                let own = current[(row - k) & (ROWS - 1)];
                excesses[k] += less_excess(words.x, own.x) + less_excess(words.y, own.y);
            }
        }
        if row >= ROWS - 1 {
            let k = max(row - ROWS + 1, 0);
            let halves = STRIP_BIAS + running - before[k] - 2 * excesses[k];
            (*sums)[k] += (halves * 0x10001) >> 16;
        }
    }
}
