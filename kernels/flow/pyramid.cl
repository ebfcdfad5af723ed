// The levels of a frame, and their contrast.

// The memory of a side starts with so many unions of some of its frame's samples. The number of
// bits that the pair uses follows them.
#define USED_BITS BIT_UNIONS

// A group takes every so many rows of a deep frame.
KERNEL(unite_bits) {
    local uint all;
    if (LANE == 0) all = 255;
    barrier(CLK_LOCAL_MEM_FENCE);
    uint bits = 0;
    for (int y = GROUP_X; y < p.frame.height; y += BIT_UNIONS) {
        for (int x = LANE; x < p.frame.width; x += GROUP) bits |= element_in(SLOT(frames), p.frame, x, y);
    }
    atomic_or(&all, bits);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (LANE == 0) OWN[GROUP_X] = all;
}

KERNEL(count_bits) {
    if (LANE != 0) return;
    uint all = 0;
    for (int index = 0; index < BIT_UNIONS; index++) all |= OWN[index] | OTHER[index];
    OWN[USED_BITS] = 32 - clz(all);
}

INLINE int twelve_bits(int sample, int bits) {
    return sample << 12 >> bits;
}

KERNEL(copy_frame) {
    int2 at = PLACE;
    if (!contains(p.level.samples, at)) return;
    int bits = p.frame.depth > 8 ? OWN[USED_BITS] : 8;
    OWN[index_of(p.level.samples, at)] = twelve_bits(element_in(SLOT(frames), p.frame, at.x, at.y), bits);
}

INLINE int tap(int index) {
    return index == 0 || index == 5 ? 1 : index == 1 || index == 4 ? 5 : 10;
}

// Two samples side by side of the next level, with ten more fraction bits. The first is at `at`.
INLINE int2 halved_pair(global const uint *words, Image plane, int2 at, int bits) {
    int2 sums = 0;
#pragma unroll
    for (int x = 0; x < 8; x++) {
        int column = 0;
#pragma unroll
        for (int y = 0; y < 6; y++) {
            column += tap(y) * twelve_bits(element_at(words, plane, 2 * at.x + x - 2, 2 * at.y + y - 2), bits);
        }
        sums += column * (int2)(x < 6 ? tap(x) : 0, x >= 2 ? tap(x - 2) : 0);
    }
    return sums;
}

// The same away from the sides of an 8-bit frame, with two columns in a word.
INLINE int2 halved_bytes(global const uint *words, Image plane, int2 at) {
    uint4 columns = 0;
#pragma unroll
    for (int y = 0; y < 6; y++) {
        global const uint *row = words + clamp(2 * at.y + y - 2, 0, plane.height - 1) * plane.pitch + at.x / 2;
        uint left = straddle(row[-1], row[0], 16), right = straddle(row[0], row[1], 16);
        columns += (uint)tap(y) * ((uint4)(left, left >> 8, right, right >> 8) & EVEN_BYTES);
    }
    int4 low = as_int4(columns & 0xffff), high = as_int4(columns >> 16);
    return 16 * (int2)(low.x + low.w + 5 * (low.y + low.z) + 10 * (high.x + high.y),
                       high.x + high.w + 5 * (high.y + high.z) + 10 * (low.z + low.w));
}

INLINE void set_pair(global uint *own, Grid samples, int2 at, int2 sums) {
    own[index_of(samples, at)] = ROUNDED(sums.x, 10);
    if (at.x + 1 < samples.size.x) own[index_of(samples, at) + 1] = ROUNDED(sums.y, 10);
}

// In these two, a work-item makes two samples.
KERNEL(halve_frame) {
    int2 at = PLACE * (int2)(2, 1), sums;
    if (!contains(p.level.samples, at)) return;
    if (p.frame.depth == 8 && at.x > 0 && 2 * at.x + 6 <= p.frame.width) {
        sums = halved_bytes(SLOT(frames), p.frame, at);
    } else {
        sums = halved_pair(SLOT(frames), p.frame, at, p.frame.depth > 8 ? OWN[USED_BITS] : 8);
    }
    set_pair(OWN, p.level.samples, at, sums);
}

KERNEL(halve_level) {
    int2 at = PLACE * (int2)(2, 1);
    if (!contains(p.level.samples, at)) return;
    Grid below = p.related.samples;
    Image plane = {below.size.x, below.size.y, below.size.x, 32};
    set_pair(OWN, p.level.samples, at, halved_pair(OWN + below.offset, plane, at, 12));
}

// A group makes a square of contrast, from details 3 further out and from samples 6 further out.
#define SQUARE 32
#define DETAILS (SQUARE + 6)
#define SAMPLES (SQUARE + 12)

INLINE int mean(int sum_of_49) {
    return ROUNDED(1337 * sum_of_49, 16);
}

KERNEL(contrast) {
    // Details take the places of their samples. `columns` has sums of seven rows.
    local int values[SAMPLES * SAMPLES], columns[DETAILS * SAMPLES];
    int2 corner = TILE * SQUARE - BORDER - 6;
    for (uint at = LANE; at < SAMPLES * SAMPLES; at += GROUP) {
        values[at] = value_at(OWN, p.level.samples, corner + (int2)(at % SAMPLES, at / SAMPLES));
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint at = LANE; at < DETAILS * SAMPLES; at += GROUP) {
        int sum = 0;
        for (int k = 0; k < 7; k++) sum += values[at + k * SAMPLES];
        columns[at] = sum;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint at = LANE; at < DETAILS * SAMPLES - 6; at += GROUP) {
        int sum = 0;
        for (int k = 0; k < 7; k++) sum += columns[at + k];
        values[at + 3 * SAMPLES + 3] -= mean(sum);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint at = LANE; at < SQUARE * SAMPLES; at += GROUP) {
        int sum = 0;
        for (int k = 0; k < 7; k++) sum += size_of(values[at + (3 + k) * SAMPLES]);
        columns[at] = sum;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    int2 word = (int2)(LANE % (SQUARE / 4), LANE / (SQUARE / 4));
    int first = word.y * SAMPLES + 4 * word.x + 3, sum = 0;
    uint bytes = 0;
    for (int k = 0; k < 6; k++) sum += columns[first + k];
    for (int x = 0; x < 4; x++) {
        sum += columns[first + x + 6];
        int detail = values[first + x + 6 * SAMPLES + 3];
        bytes |= (uint)clamp(128 + CONTRAST_GAIN * detail / (mean(sum) + CONTRAST_FLOOR), 0, 255) << 8 * x;
        sum -= columns[first + x];
    }
    word += TILE * (int2)(SQUARE / 4, SQUARE);
    if (contains(p.level.contrast, word)) OWN[index_of(p.level.contrast, word)] = bytes;
}
