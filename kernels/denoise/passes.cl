// Averaging along the motion, and shrinking the coefficients of the average.

KERNEL(merge) {
    local int tile[TILE_WORDS];
    int2 corner = CORNER, flow = 0;
    Scale scale = scale_at(SLOT(noise), brightness_at(SLOT(cells), p, corner));
    int8 own = own_column(SLOT(frames), p, corner), sums = 0;
    int weights = 256, squares = 256 * 256;
    ROLLED for (int other = 0; other < p.reach.x + p.reach.y; other++) {
        int side = other >= p.reach.x, apart = 1 + other - side * p.reach.x;
        flow = followed(SLOT(cells), p, corner, side, apart, flow);
        int8 moved = moved_column(SLOT(frames), p, place_of(p, side, apart), moved_by(p, corner, flow));
        int8 difference = dct(tile, moved - own), powers = powers_of(scale, difference);
        int error = block_sum(tile, powers) >> 10, trust = over(65536, 256 + max(error - EXPECTED_ERROR, 0));
        int weight = over(((trust * trust * (256 - FADE * apart)) >> 16) * min(error, REPEAT_ERROR), REPEAT_ERROR);
        int8 shares = min((max(CHANGE_POWER - powers, (int8)0) * CHANGE_SLOPE) >> 14, (int8)256);
        sums += difference * ((shares * weight) >> 8);
        weights += weight;
        squares += weight * weight;
    }
    int8 change = idct(tile, ROUNDED(ROUNDED(sums, 8) * over(1 << 20, weights), 12));
    add_column(SLOT(work), p, corner, own + change, over(squares, (weights * weights) >> 8));
}

INLINE uint work_at(global const uint *work, Parameters p, int layer, int2 at) {
    return work[work_index(p, layer, mirrored(at.x, p.size.x), mirrored(at.y, p.size.y))];
}

INLINE int8 work_column(global const uint *work, Parameters p, int layer, int2 corner) {
#define WORK_SAMPLE(k) (int)work_at(work, p, layer, corner + (int2)(LINE, k))
    return EACH(WORK_SAMPLE) & 0xffff;
}

INLINE void shrink(global const uint *cells, global const uint *noise, global uint *work, local int *tile,
                   Parameters p, int2 corner, bool has_guide) {
    Scale scale = scale_at(noise, brightness_at(cells, p, corner));
    int residue = clamp((int)(work_at(work, p, 0, corner + 4) >> 16), 1, 256);
    int8 own = work_column(work, p, 0, corner), coefficients = dct(tile, own), dropped;
    if (has_guide) {
        int8 powers = powers_of(scale, dct(tile, work_column(work, p, 1, corner)));
        dropped = as_int8((uint8)(256 * WIENER * residue) / as_uint8(WIENER * residue + powers));
    } else {
        dropped = (powers_of(scale, coefficients) < THRESHOLD * residue) & 256;
    }
    if (LINE == 0) dropped.s0 = 0;
    int8 change = idct(tile, ROUNDED(coefficients * dropped, 8));
    int weight = over(65536, block_sum(tile, (256 - dropped) * (256 - dropped)) >> 8);
    add_column(work, p, corner, (own - change) * weight, weight);
}

KERNEL(drop_weak) {
    local int tile[TILE_WORDS];
    shrink(SLOT(cells), SLOT(noise), SLOT(work), tile, p, CORNER, false);
}

KERNEL(shrink_by_guide) {
    local int tile[TILE_WORDS];
    shrink(SLOT(cells), SLOT(noise), SLOT(work), tile, p, CORNER, true);
}
