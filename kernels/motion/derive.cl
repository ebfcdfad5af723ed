// Makes a derived plane. A work-item makes one word in each of ROWS rows.

typedef struct {
    global const uint *samples;
    // The part of their range that deep samples use.
    int shift, middle;
} Source;

// Word `index` of row `y`, as if the plane had been narrowed to 8 bits.
INLINE uint narrow_word(Source source, Image plane, int index, int y) {
    global const uint *row = row_at(source.samples, plane, y);
    if (DEEP) {
        int4 shifted = four_samples(row, plane, 4 * index) >> source.shift;
        return pack_bytes(clamp(shifted - source.middle + 128, (int4)0, (int4)255));
    }
    return edge_word(row, plane, index);
}

// Two samples of the halved plane, in the low half.
INLINE uint halve(Source source, Image plane, int index, int y) {
    uint a = narrow_word(source, plane, index, y), b = narrow_word(source, plane, index, y + 1);
    uint sums = (a & EVEN_BYTES) + (a >> 8 & EVEN_BYTES) + (b & EVEN_BYTES) + (b >> 8 & EVEN_BYTES);
    uint means = (sums + 0x00020002u) >> 2 & EVEN_BYTES;
    return (means | means >> 8) & 0xffff;
}

// The sums that reach RADIUS left and right of the even and of the odd samples of a word, in halves
// of 16 bits. The word itself is the third component.
INLINE uint3 row_sums(Source source, Image plane, int index, int y) {
    uint words[4] = {0};
    #pragma unroll
    for (int k = 0; k < 3; k++) words[k] = narrow_word(source, plane, index + k - 1, y);
    uint3 sums = (uint3)(0, 0, words[1]);
    #pragma unroll
    for (int at = 4 - RADIUS; at <= 5 + RADIUS; at++) {
        uint pair = straddle(words[at / 4], words[at / 4 + 1], at % 4 * 8) & EVEN_BYTES;
        if (at <= 4 + RADIUS) sums.x += pair;
        if (at > 4 - RADIUS) sums.y += pair;
    }
    return sums;
}

KERNEL(derive) {
    uint range = DEEP ? SLOT(references)[0] : 0;
    Source source = {SLOT(currents), range & 15, range >> 8};
    int index = ITEM_X, top = ITEM_Y * ROWS;
    if (4 * index >= p.made.width || top >= p.made.height) return;

    uint words[ROWS];
    if (p.detail) {
        uint3 rows[ROWS + 2 * RADIUS];
        #pragma unroll
        for (int y = 0; y < ROWS + 2 * RADIUS; y++) {
            rows[y] = row_sums(source, p.plane, index, top + y - RADIUS);
        }
        #pragma unroll
        for (int y = 0; y < ROWS; y++) {
            uint2 halves = 0;
            #pragma unroll
            for (int k = 0; k <= 2 * RADIUS; k++) halves += rows[y + k].xy;
            int4 sums = convert_int4((uint4)(halves & 0xffff, halves >> 16));
            int4 own = convert_int4(as_uchar4(rows[y + RADIUS].z));
            int4 excess = (2 * RADIUS + 1) * (2 * RADIUS + 1) * own - sums;
            words[y] = pack_bytes(128 + clamp(excess, (int4)-LIMIT, (int4)LIMIT) +
                                  clamp(excess >> SHIFT, (int4)-LIMIT, (int4)LIMIT));
        }
    } else {
        #pragma unroll
        for (int y = 0; y < ROWS; y++) {
            words[y] = halve(source, p.plane, 2 * index, 2 * (top + y)) |
                       halve(source, p.plane, 2 * index + 1, 2 * (top + y)) << 16;
        }
    }
    global uint *target = SLOT(targets) + top * p.made.pitch + index;
    #pragma unroll
    for (int y = 0; y < ROWS; y++) {
        if (top + y < p.made.height) target[y * p.made.pitch] = words[y];
    }
}
