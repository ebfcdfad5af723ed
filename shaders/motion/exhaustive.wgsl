// Exhaustive search at any depth and by either metric. A workgroup takes a block, and goes through
// its window in tiles of SIDE offsets each way. An invocation takes DEPTH offsets one below the
// other, so each row that it reads and transforms serves them all.
//
// Samples are floats, which GPUs add fastest. Every value is a whole number below 2^24, so is exact.

// A larger block is compared in pieces of this size.
const PIECE = 16;
const PITCH = SIDE + PIECE - 1;

var<workgroup> strips: array<vec4f, PIECE * PIECE / 4>;
var<workgroup> samples: array<f32, PITCH * PITCH>;
var<workgroup> best_score: atomic<u32>;
var<workgroup> best_tie: atomic<u32>;

// What is compared of a row of four samples.
fn transform_row(v: vec4f) -> vec4f {
    let sums = v.xz + v.yw;
    let gaps = v.xz - v.yw;
    return select(v, vec4(sums.x + sums.y, sums.x - sums.y, gaps.x + gaps.y, gaps.x - gaps.y), SATD == 1);
}

// The same of two such rows.
fn first_of(upper: vec4f, lower: vec4f) -> vec4f {
    return select(upper, upper + lower, SATD == 1);
}

fn second_of(upper: vec4f, lower: vec4f) -> vec4f {
    return select(lower, upper - lower, SATD == 1);
}

// The last stage of the transform is left out, as |a + b| + |a - b| is twice the greater of |a| and
// |b|, and SATD is halved.
fn add_errors(sum: f32, upper: vec4f, lower: vec4f) -> f32 {
    let errors = select(abs(upper) + abs(lower), max(abs(upper), abs(lower)), SATD == 1);
    return sum + errors.x + errors.y + errors.z + errors.w;
}

// Adds the errors of a strip four samples wide and ROWS high, at DEPTH offsets.
fn add_strip(sums: ptr<function, array<u32, DEPTH>>, strip: i32, column: i32) {
    var errors = array<f32, DEPTH>();
    var rows = array<vec4f, 4>();
    for (var y = 0; y < ROWS + DEPTH - 1; y++) { // unrolled
        let at = column + y * PITCH;
        let row = vec4(samples[at], samples[at + 1], samples[at + 2], samples[at + 3]);
        rows = array(rows[1], rows[2], rows[3], transform_row(row));
        for (var cell = 0; cell < ROWS / 4; cell++) { // unrolled
            let k = y - 3 - 4 * cell;
            let top = strip + 4 * cell;
            if (k >= 0) & (k < DEPTH) {
                let half = add_errors(errors[k], first_of(rows[0], rows[1]) - strips[top],
                    first_of(rows[2], rows[3]) - strips[top + 2]);
                errors[k] = add_errors(half, second_of(rows[0], rows[1]) - strips[top + 1],
                    second_of(rows[2], rows[3]) - strips[top + 3]);
            }
        }
    }
    for (var k = 0; k < DEPTH; k++) { // unrolled
        (*sums)[k] += u32(errors[k]);
    }
}

// Stores a piece of a block as strips, transformed as far as pairs of rows.
fn load_piece(lane: u32, corner: vec2i, size: vec2i) {
    for (var task = lane; task < u32(size.x >> 2) * (PIECE / 2); task += GROUP) {
        let at = corner + vec2i(vec2(task / (PIECE / 2) * 4, task % (PIECE / 2) * 2));
        let upper = transform_row(vec4f(four_samples(CURRENT, row_start(CURRENT, at.y), at.x)));
        let lower = transform_row(vec4f(four_samples(CURRENT, row_start(CURRENT, at.y + 1), at.x)));
        strips[2 * task] = first_of(upper, lower);
        strips[2 * task + 1] = second_of(upper, lower);
    }
}

fn exhaustive(group: vec2u, lane: u32, item: vec2u) {
    let cell = vec2i(group);
    let corner = block_corner(p.window.blocks, cell);
    let size = block_size(p.window.blocks);
    let piece = min(size, vec2(PIECE));
    let predictor = predictor_of(cell);
    let center = window_center(predictor);
    let own = vec2(i32(lane) % p.tile.x, i32(lane) / p.tile.x * DEPTH);
    let in_tile = own.y < p.tile.y;
    if lane == 0 {
        atomicStore(&best_score, MAX_U32);
        atomicStore(&best_tie, MAX_U32);
    }

    // A score and a tie key.
    var best = vec2(MAX_U32);
    // A large window takes several launches. The later ones begin with a tile at the winner so far.
    for (var index = max(p.first - 1, 0); index < p.end; index++) {
        var origin = vec2(index % p.tiles_across, index / p.tiles_across) * p.tile - p.window.range;
        if index < p.first {
            origin = whole_pixels(unpack_vector(fields[winner_index(cell, 0)])) - center;
        }
        var sums = array<u32, DEPTH>();
        for (var inset = vec2(0); inset.y < size.y;) {
            load_piece(lane, corner + inset, piece);
            let start = corner + inset + center + origin;
            for (var at = lane; at < u32(p.tile.y + piece.y - 1) * PITCH; at += GROUP) {
                let place = start + vec2i(vec2(at % PITCH, at / PITCH));
                samples[at] = f32(sample_at(REFERENCE, row_start(REFERENCE, place.y), place.x));
            }
            workgroupBarrier();
            for (var x = 0; in_tile & (x < piece.x); x += 4) {
                for (var y = 0; y < piece.y; y += ROWS) {
                    add_strip(&sums, x * (PIECE / 4) + y, (own.y + y) * PITCH + own.x + x);
                }
            }
            workgroupBarrier();
            inset = select(inset + vec2(PIECE, 0), vec2(0, inset.y + PIECE), inset.x + PIECE >= size.x);
        }
        for (var k = 0; k < DEPTH; k++) { // unrolled
            let offset = origin + own + vec2(0, k);
            let penalty = offset_penalty(offset.x, predictor.x) + offset_penalty(offset.y, predictor.y);
            let offer = vec2(sums[k] + penalty, tie_key(offset));
            let wins = (offer.x < best.x) | ((offer.x == best.x) & (offer.y < best.y));
            best = select(best, offer, wins & in_tile & all(offset <= p.window.range));
        }
    }

    // A score and a tie key are too long for one word, so the least of each is found in turn.
    storageBarrier();
    atomicMin(&best_score, best.x);
    workgroupBarrier();
    if best.x == atomicLoad(&best_score) {
        atomicMin(&best_tie, best.y);
    }
    workgroupBarrier();
    if lane == 0 {
        fields[winner_index(cell, 0)] = pack_vector(4 * (center + tie_offset(atomicLoad(&best_tie))));
    }
}
