// The levels of a frame, and their contrast.

// The memory of a side starts with so many unions of some of its frame's samples. The number of
// bits that the pair uses follows them.
const USED_BITS = BIT_UNIONS;

var<private> reads_level: bool;

fn source_word(index: i32) -> u32 {
    if reads_level {
        return work[index];
    }
    return frames[index];
}

var<workgroup> united: atomic<u32>;

// A group takes every so many rows of a deep frame.
fn unite_bits(group: vec2u, lane: u32, item: vec2u) {
    _ = locate(group, item);
    if lane == 0 {
        atomicStore(&united, 255);
    }
    workgroupBarrier();
    var bits = 0;
    for (var y = tile.x; y < p.frame.height; y += BIT_UNIONS) {
        for (var x = i32(lane); x < p.frame.width; x += GROUP) {
            bits |= element_in(frames_start, p.frame, x, y);
        }
    }
    atomicOr(&united, u32(bits));
    workgroupBarrier();
    if lane == 0 {
        work[own + tile.x] = atomicLoad(&united);
    }
}

fn count_bits(group: vec2u, lane: u32, item: vec2u) {
    _ = locate(group, item);
    if lane != 0 {
        return;
    }
    var bits = 0u;
    for (var index = 0; index < BIT_UNIONS; index++) {
        bits |= work[own + index] | work[other + index];
    }
    work[own + USED_BITS] = firstLeadingBit(bits) + 1;
}

fn used_bits() -> u32 {
    return select(8, work[own + USED_BITS], p.frame.depth > 8);
}

fn twelve_bits(sample: i32, bits: u32) -> i32 {
    return (sample << 12) >> bits;
}

fn copy_frame(group: vec2u, lane: u32, item: vec2u) {
    let at = locate(group, item);
    if contains(p.level.samples, at) {
        put(p.level.samples, at, u32(twelve_bits(element_in(frames_start, p.frame, at.x, at.y), used_bits())));
    }
}

fn tap(index: i32) -> i32 {
    let inward = min(index, 5 - index);
    return select(select(5 * inward, 1, inward == 0), 0, inward < 0);
}

// Two samples side by side of the next level, with ten more fraction bits. The first is at `at`.
fn halved_pair(start: i32, plane: Image, at: vec2i, bits: u32) -> vec2i {
    var sums = vec2(0);
    for (var x = 0; x < 8; x++) { // unrolled
        var column = 0;
        for (var y = 0; y < 6; y++) { // unrolled
            column += tap(y) * twelve_bits(element_at(start, plane, 2 * at.x + x - 2, 2 * at.y + y - 2), bits);
        }
        sums += column * vec2(tap(x), tap(x - 2));
    }
    return sums;
}

// The same away from the sides of an 8-bit frame, with two columns in a word.
fn halved_bytes(at: vec2i) -> vec2i {
    var sums = vec4u(0);
    for (var y = 0; y < 6; y++) { // unrolled
        let row = frames_start + clamp(2 * at.y + y - 2, 0, p.frame.height - 1) * p.frame.pitch + (at.x >> 1);
        let left = straddle(frames[row - 1], frames[row], 16);
        let right = straddle(frames[row], frames[row + 1], 16);
        sums += u32(tap(y)) * (vec4(left, left >> 8, right, right >> 8) & vec4(EVEN_BYTES));
    }
    let low = vec4i(sums & vec4(0xffff));
    let high = vec4i(sums >> vec4(16));
    return 16 * vec2(
        low.x + low.w + 5 * (low.y + low.z) + 10 * (high.x + high.y),
        high.x + high.w + 5 * (high.y + high.z) + 10 * (low.z + low.w),
    );
}

fn set_pair(at: vec2i, sums: vec2i) {
    put(p.level.samples, at, u32(rounded(sums.x, 10)));
    if at.x + 1 < p.level.samples.size.x {
        put(p.level.samples, at + vec2(1, 0), u32(rounded(sums.y, 10)));
    }
}

// In these two, an invocation makes two samples.
fn halve_frame(group: vec2u, lane: u32, item: vec2u) {
    let at = locate(group, item) * vec2(2, 1);
    if !contains(p.level.samples, at) {
        return;
    }
    if (p.frame.depth == 8) & (at.x > 0) & (2 * at.x + 6 <= p.frame.width) {
        set_pair(at, halved_bytes(at));
    } else {
        set_pair(at, halved_pair(frames_start, p.frame, at, used_bits()));
    }
}

fn halve_level(group: vec2u, lane: u32, item: vec2u) {
    let at = locate(group, item) * vec2(2, 1);
    let below = p.related.samples;
    reads_level = true;
    if contains(p.level.samples, at) {
        set_pair(at, halved_pair(own + below.offset, Image(below.size.x, below.size.y, below.size.x, 32), at, 12));
    }
}

// A group makes a square of contrast, from details 3 further out and from samples 6 further out.
const SQUARE = 32;
const DETAILS = SQUARE + 6;
const SAMPLES = SQUARE + 12;

// Details take the places of their samples. `columns` has sums of seven rows.
var<workgroup> values: array<i32, SAMPLES * SAMPLES>;
var<workgroup> columns: array<i32, DETAILS * SAMPLES>;

fn mean(sum_of_49: i32) -> i32 {
    return rounded(1337 * sum_of_49, 16);
}

fn contrast(group: vec2u, lane: u32, item: vec2u) {
    _ = locate(group, item);
    let corner = tile * SQUARE - BORDER - 6;
    for (var at = lane; at < SAMPLES * SAMPLES; at += GROUP) {
        values[at] = value_at(own, p.level.samples, corner + vec2i(vec2(at % SAMPLES, at / SAMPLES)));
    }
    workgroupBarrier();
    for (var at = i32(lane); at < DETAILS * SAMPLES; at += GROUP) {
        var sum = 0;
        for (var k = 0; k < 7; k++) { // unrolled
            sum += values[at + k * SAMPLES];
        }
        columns[at] = sum;
    }
    workgroupBarrier();
    for (var at = i32(lane); at < DETAILS * SAMPLES - 6; at += GROUP) {
        var sum = 0;
        for (var k = 0; k < 7; k++) { // unrolled
            sum += columns[at + k];
        }
        values[at + 3 * SAMPLES + 3] -= mean(sum);
    }
    workgroupBarrier();
    for (var at = i32(lane); at < SQUARE * SAMPLES; at += GROUP) {
        var sum = 0;
        for (var k = 0; k < 7; k++) { // unrolled
            sum += abs(values[at + (3 + k) * SAMPLES]);
        }
        columns[at] = sum;
    }
    workgroupBarrier();
    let inside = vec2i(vec2(lane % (SQUARE / 4), lane / (SQUARE / 4)));
    let first = inside.y * SAMPLES + 4 * inside.x + 3;
    var sum = 0;
    var bytes = 0u;
    for (var k = 0; k < 6; k++) { // unrolled
        sum += columns[first + k];
    }
    for (var x = 0; x < 4; x++) { // unrolled
        sum += columns[first + x + 6];
        let detail = values[first + x + 6 * SAMPLES + 3];
        bytes |= u32(clamp(128 + CONTRAST_GAIN * detail / (mean(sum) + CONTRAST_FLOOR), 0, 255)) << u32(8 * x);
        sum -= columns[first + x];
    }
    let word = inside + tile * vec2(SQUARE / 4, SQUARE);
    if contains(p.level.contrast, word) {
        put(p.level.contrast, word, bytes);
    }
}
