// Eight work-items share a block. Each has a column of its samples, or a row of its coefficients.
// All work-items of a group must call what takes the tile. Scalars that go to `min` or `max` with a
// vector are cast, as Oclgrind gets the mixed forms wrong.

// One word more than a group keeps a block's rows in different banks.
#define TILE_ROW (GROUP + 1)
#define TILE_WORDS (8 * TILE_ROW)
#define EACH(value) ((int8)(value(0), value(1), value(2), value(3), value(4), value(5), value(6), value(7)))
#define LINE ((int)LANE & 7)

INLINE void share(local int *tile, int8 values) {
    barrier(CLK_LOCAL_MEM_FENCE);
    int each[8];
    vstore8(values, 0, each);
#pragma unroll
    for (int k = 0; k < 8; k++) tile[k * TILE_ROW + LANE] = each[k];
    barrier(CLK_LOCAL_MEM_FENCE);
}

// The value with this index from each work-item of the block, once they are shared.
INLINE int8 shared_line(local const int *tile, int index) {
    return vload8(0, tile + index * TILE_ROW + (LANE & ~7));
}

INLINE int8 transposed(local int *tile, int8 values) {
    share(tile, values);
    return shared_line(tile, LINE);
}

INLINE int sum_of(int8 values) {
    int4 halves = values.lo + values.hi;
    return halves.x + halves.y + halves.z + halves.w;
}

INLINE int block_sum(local int *tile, int8 values) {
    barrier(CLK_LOCAL_MEM_FENCE);
    tile[LANE] = sum_of(values);
    barrier(CLK_LOCAL_MEM_FENCE);
    return sum_of(shared_line(tile, 0));
}

// The odd half of the transform, which is its own inverse.
INLINE int4 odd_half(int4 v) {
    return v.x * (int4)(502, 426, 284, 100) + v.y * (int4)(426, -100, -502, -284) +
           v.z * (int4)(284, -502, 100, 426) + v.w * (int4)(100, -284, 426, -502);
}

INLINE int8 forward(int8 line) {
    int4 sums = line.lo + line.s7654;
    int outer = sums.x + sums.w, inner = sums.y + sums.z, wide = sums.x - sums.w, narrow = sums.y - sums.z;
    int4 even = (int4)(362 * (outer + inner), 473 * wide + 196 * narrow, 362 * (outer - inner), 196 * wide - 473 * narrow);
    return ROUNDED(((int8)(even, odd_half(line.lo - line.s7654))).s04152637, 10);
}

INLINE int8 inverse(int8 line) {
    int outer = 362 * (line.s0 + line.s4) + 512, inner = 362 * (line.s0 - line.s4) + 512;
    int wide = 473 * line.s2 + 196 * line.s6, narrow = 196 * line.s2 - 473 * line.s6;
    int4 even = (int4)(outer + wide, inner + narrow, inner - narrow, outer - wide), odd = odd_half(line.odd);
    return (int8)(even + odd, (even - odd).wzyx) >> 10;
}

INLINE int8 dct(local int *tile, int8 column) {
    return forward(transposed(tile, forward(column)));
}

INLINE int8 idct(local int *tile, int8 row) {
    return inverse(transposed(tile, inverse(row)));
}

// The band of noise of the coefficients on a diagonal.
INLINE int band_of(int diagonal) {
    return clamp(diagonal - 1, 0, 8) >> 1;
}
