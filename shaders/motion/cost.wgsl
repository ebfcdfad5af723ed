// The error of a match, at whole and fractional positions.
//
// With PACKED it is the SAD of 8-bit samples, STRIP words at a time. Otherwise it is either metric
// at any depth, in 4x4 tiles. With HELD, the block is one strip of at most so many rows, and is
// read from workgroup memory.

// The rows of the blocks of eight teams. Row `y` of this invocation's block is at `held_at + y`.
var<workgroup> held: array<vec4u, 8 * HELD + 1>;
var<private> held_at: i32;

struct Matcher {
    // The frame that blocks of the current one are held against.
    frame: i32,
    satd: bool,
    // Whether vectors can lie between pixels. Invocations agree on it, so none waits for another.
    fractional: bool,
}

// STRIP words of a row, and for each the word after it, of which only the first byte counts.
// The other components are never used, so they cost nothing.
struct Fetched {
    words: vec4u,
    after: vec4u,
}

fn fetch(frame: i32, x: i32, y: i32) -> Fetched {
    let row = row_start(frame, y);
    let index = x >> 2;
    var w = array<u32, 5>();
    if STRIP > 1 && is_inside(index, STRIP + 1) {
        for (var k = 0; k < STRIP + 1; k++) { // unrolled
            w[k] = load(frame, row + index + k);
        }
    } else {
        for (var k = 0; k < STRIP + 1; k++) { // unrolled
            w[k] = edge_word(frame, row, index + k);
        }
    }
    let bits = 8 * u32(x & 3);
    for (var k = 0; k < STRIP; k++) { // unrolled
        w[k] = straddle(w[k], w[k + 1], bits);
    }
    w[STRIP] >>= bits;
    return Fetched(vec4(w[0], w[1], w[2], w[3]), vec4(w[1], w[2], w[3], w[4]));
}

// The words of a row of the block that is being matched.
fn fetch_own(x: i32, y: i32) -> vec4u {
    if HELD > 0 {
        return held[held_at + y];
    }
    return fetch(CURRENT, x, y).words;
}

fn strip_differences(a: vec4u, b: vec4u) -> u32 {
    var sum = 0u;
    for (var k = 0; k < STRIP; k++) { // unrolled
        sum += differences(a[k], b[k]);
    }
    return sum;
}

// The even and the odd samples of each word, in halves of 16 bits.
struct Halves {
    even: vec4u,
    odd: vec4u,
}

// Four times a row at `right` quarters past `x`.
fn blend_words(frame: i32, x: i32, y: i32, right: u32) -> Halves {
    let row = fetch(frame, x, y);
    let even = row.words & vec4(EVEN_BYTES);
    let odd = (row.words >> vec4u(8)) & vec4(EVEN_BYTES);
    let next = (even >> vec4u(16)) | ((row.after & vec4(EVEN_BYTES)) << vec4u(16));
    return Halves(even * (4 - right) + odd * right, odd * (4 - right) + next * right);
}

fn packed_strip_cost(m: Matcher, corner: vec2i, height: i32, vector: vec2i) -> u32 {
    let moved = corner + whole_pixels(vector);
    var sum = 0u;
    if !m.fractional {
        // Narrow strips take four rows a round, so that their loads are in flight together.
        for (var top = 0; top < height; top += 4 / STRIP) {
            for (var y = 0; y < 4 / STRIP; y++) { // unrolled
                let current = fetch_own(corner.x, corner.y + top + y);
                sum += strip_differences(current, fetch(m.frame, moved.x, moved.y + top + y).words);
            }
        }
        return sum >> 6;
    }
    // The weights add up to 256, which leaves each sample in the high byte of its half.
    let right = u32(vector.x & 3);
    let down = 16 * u32(vector.y & 3);
    var above = blend_words(m.frame, moved.x, moved.y, right);
    for (var y = 0; y < height; y++) {
        let below = blend_words(m.frame, moved.x, moved.y + y + 1, right);
        let even = above.even * (64 - down) + 0x00800080u + below.even * down;
        let odd = above.odd * (64 - down) + 0x00800080u + below.odd * down;
        let predicted = ((even >> vec4u(8)) & vec4(EVEN_BYTES)) | (odd & vec4(~EVEN_BYTES));
        sum += strip_differences(fetch_own(corner.x, corner.y + y), predicted);
        above = below;
    }
    return sum >> 6;
}

// Four times four samples of row `y`, at `right` quarters past `x`.
fn blend_samples(m: Matcher, x: i32, y: i32, right: i32) -> vec4i {
    let row = row_start(m.frame, y);
    let left = four_samples(m.frame, row, x);
    if !m.fractional {
        return 4 * left;
    }
    return left * (4 - right) + vec4(left.yzw, sample_at(m.frame, row, x + 4)) * right;
}

// The magnitude of the Hadamard transform of four values, halved. The last stage is left out, as
// |a + b| + |a - b| is twice the greater of |a| and |b|.
fn half_transformed(v: vec4i) -> i32 {
    return max(abs(v.x + v.y), abs(v.z + v.w)) + max(abs(v.x - v.y), abs(v.z - v.w));
}

fn tiled_strip_cost(m: Matcher, corner: vec2i, height: i32, vector: vec2i) -> u32 {
    let moved = corner + whole_pixels(vector);
    let right = vector.x & 3;
    let down = vector.y & 3;
    var above = blend_samples(m, moved.x, moved.y, right);
    var sum = 0;
    for (var top = 0; top < height; top += 4) {
        var d: array<vec4i, 4>;
        for (var y = 0; y < 4; y++) { // unrolled
            let below = blend_samples(m, moved.x, moved.y + top + y + 1, right);
            let predicted = (above * (4 - down) + below * down + 8) >> vec4u(4);
            d[y] =
                four_samples(CURRENT, row_start(CURRENT, corner.y + top + y), corner.x) - predicted;
            above = below;
        }
        if m.satd {
            let sums = array(d[0] + d[1], d[0] - d[1], d[2] + d[3], d[2] - d[3]);
            sum += half_transformed(sums[0] + sums[2]) + half_transformed(sums[0] - sums[2]);
            sum += half_transformed(sums[1] + sums[3]) + half_transformed(sums[1] - sums[3]);
        } else {
            let columns = abs(d[0]) + abs(d[1]) + abs(d[2]) + abs(d[3]);
            sum += columns.x + columns.y + columns.z + columns.w;
        }
    }
    return u32(sum);
}

fn strip_cost(m: Matcher, corner: vec2i, height: i32, vector: vec2i) -> u32 {
    if PACKED == 1 {
        return packed_strip_cost(m, corner, height, vector);
    }
    return tiled_strip_cost(m, corner, height, vector);
}

// The error of the block at `corner` against the reference at `vector` from there.
fn cost(m: Matcher, corner: vec2i, size: vec2i, vector: vec2i) -> u32 {
    var sum = 0u;
    for (var x = 0; x < size.x; x += 4 * STRIP) {
        sum += strip_cost(m, corner + vec2(x, 0), size.y, vector);
    }
    return sum;
}
