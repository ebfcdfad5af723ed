// The error of a match, at whole and fractional positions.
//
// With PACKED it is the SAD of 8-bit samples, STRIP words at a time. Otherwise it is either metric
// at any depth, in 4x4 tiles. With HELD, the block is one strip of at most so many rows, and is
// read from local memory.

#if HELD
typedef struct __attribute__((aligned(4 * STRIP))) {
    uint words[STRIP];
} HeldRow;
#endif

typedef struct {
    global const uint *current;
    global const uint *reference;
    Image plane;
    bool satd;
    // Whether vectors can lie between pixels. Work-items agree on it, so none waits for another.
    bool fractional;
#if HELD
    // The block's rows, and the y of the first.
    local const HeldRow *held;
    int top;
#endif
} Matcher;

#if PACKED

// Counts up to `height`, which is a multiple of 4. Narrow strips take several rows a round.
#define ROUND_ROWS (STRIP == 1 ? 4 : 1)
#define FOR_ROWS(y, height)                                               \
    ROLLED for (int top = 0; top < height; top += ROUND_ROWS) \
    _Pragma("unroll") for (int k = 0, y = top; k < ROUND_ROWS; k++, y++)

// The STRIP words of row `y` from byte `x` on, and one more byte.
INLINE void fetch(uint words[STRIP + 1], global const uint *samples, Image plane, int x, int y) {
    global const uint *row = row_at(samples, plane, y);
    int index = x >> 2;
    // A narrow strip has too few loads to hide their latency, unless no branch parts its rows.
    if (STRIP > 1 && is_inside(plane, index, STRIP + 1)) {
        #pragma unroll
        for (int k = 0; k <= STRIP; k++) words[k] = row[index + k];
    } else {
        #pragma unroll
        for (int k = 0; k <= STRIP; k++) words[k] = edge_word(row, plane, index + k);
    }
    uint bits = 8 * (x & 3);
    #pragma unroll
    for (int k = 0; k < STRIP; k++) words[k] = straddle(words[k], words[k + 1], bits);
    words[STRIP] >>= bits;
}

// The same of the block that is being matched, without the byte after it.
INLINE void fetch_own(uint words[STRIP + 1], Matcher m, int x, int y) {
#if HELD
    HeldRow row = m.held[y - m.top];
    #pragma unroll
    for (int k = 0; k < STRIP; k++) words[k] = row.words[k];
#else
    fetch(words, m.current, m.plane, x, y);
#endif
}

INLINE uint whole_strip_cost(Matcher m, int2 corner, int height, int2 from) {
    uint sum = 0;
    FOR_ROWS(y, height) {
        uint current[STRIP + 1], reference[STRIP + 1];
        fetch_own(current, m, corner.x, corner.y + y);
        fetch(reference, m.reference, m.plane, from.x, from.y + y);
        #pragma unroll
        for (int k = 0; k < STRIP; k++) sum = add_differences(sum, current[k], reference[k]);
    }
    return sum;
}

// Four times a row at `right` quarters past `x`: for each word its even and its odd samples, in
// halves of 16 bits.
INLINE void blend_row(uint2 blended[STRIP], Matcher m, int x, int y, uint right) {
    uint words[STRIP + 1];
    fetch(words, m.reference, m.plane, x, y);
    #pragma unroll
    for (int k = 0; k < STRIP; k++) {
        uint even = words[k] & EVEN_BYTES, odd = words[k] >> 8 & EVEN_BYTES;
        uint next = straddle(even, words[k + 1] & EVEN_BYTES, 16);
        blended[k] = (uint2)(even, odd) * (4 - right) + (uint2)(odd, next) * right;
    }
}

INLINE uint strip_cost(Matcher m, int2 corner, int height, int2 vector) {
    int2 from = corner + (vector >> 2);
    if (!m.fractional) return whole_strip_cost(m, corner, height, from);
    // The weights add up to 256, which leaves each sample in the high byte of its half.
    uint right = vector.x & 3, down = 16 * (vector.y & 3), sum = 0;
    uint2 above[STRIP], below[STRIP];
    blend_row(above, m, from.x, from.y, right);
    FOR_ROWS(y, height) {
        uint current[STRIP + 1];
        fetch_own(current, m, corner.x, corner.y + y);
        blend_row(below, m, from.x, from.y + y + 1, right);
        #pragma unroll
        for (int k = 0; k < STRIP; k++) {
            uint2 halves = above[k] * (64 - down) + below[k] * down + 0x00800080u;
            uint predicted = (halves.x >> 8 & EVEN_BYTES) | (halves.y & ~EVEN_BYTES);
            sum = add_differences(sum, current[k], predicted);
            above[k] = below[k];
        }
    }
    return sum;
}

#else

// Four times four samples of row `y`, at `right` quarters past `x`.
INLINE int4 blend_row(Matcher m, int x, int y, int right) {
    global const uint *row = row_at(m.reference, m.plane, y);
    int4 left = four_samples(row, m.plane, x);
    if (!m.fractional) return 4 * left;
    return left * (4 - right) + (int4)(left.yzw, sample_at(row, m.plane, x + 4)) * right;
}

// The magnitude of the Hadamard transform of four values, halved. The last stage is left out, as
// |a + b| + |a - b| is twice the greater of |a| and |b|.
INLINE uint half_transformed(int4 v) {
    return max(abs(v.x + v.y), abs(v.z + v.w)) + max(abs(v.x - v.y), abs(v.z - v.w));
}

INLINE uint strip_cost(Matcher m, int2 corner, int height, int2 vector) {
    int2 from = corner + (vector >> 2);
    int right = vector.x & 3, down = vector.y & 3;
    int4 above = blend_row(m, from.x, from.y, right);
    uint sum = 0;
    ROLLED for (int top = 0; top < height; top += 4) {
        int4 d[4];
        #pragma unroll
        for (int y = 0; y < 4; y++) {
            global const uint *row = row_at(m.current, m.plane, corner.y + top + y);
            int4 below = blend_row(m, from.x, from.y + top + y + 1, right);
            int4 predicted = (above * (4 - down) + below * down + 8) >> 4;
            d[y] = four_samples(row, m.plane, corner.x) - predicted;
            above = below;
        }
        if (m.satd) {
            int4 a = d[0] + d[1], b = d[0] - d[1], c = d[2] + d[3], e = d[2] - d[3];
            sum += half_transformed(a + c) + half_transformed(a - c);
            sum += half_transformed(b + e) + half_transformed(b - e);
        } else {
            uint4 columns = abs(d[0]) + abs(d[1]) + abs(d[2]) + abs(d[3]);
            sum += columns.x + columns.y + columns.z + columns.w;
        }
    }
    return sum;
}

#endif

// The error of the block at `corner` against the reference at `vector` from there.
INLINE uint cost(Matcher m, int2 corner, int2 size, int2 vector) {
    uint sum = 0;
    ROLLED for (int x = 0; x < size.x; x += 4 * STRIP) {
        sum += strip_cost(m, corner + (int2)(x, 0), size.y, vector);
    }
    return sum;
}
