// What the two exhaustive searches share. A block has PARTS winners: 1, or 9 for the partitions
// of a macroblock, in the order whole, top, bottom, left, right and the four quarters.

INLINE int2 predictor_of(global const uint *field, Window window, int2 corner) {
    int2 center = corner + block_size(window.blocks) / 2;
    return hint_at(field, window.predictors, center) * window.predictor_sign;
}

// The middle of the window, in whole pixels.
INLINE int2 window_center(int2 predictor) {
    return (predictor + 2) >> 2;
}

// The penalty on one component of an offset from the window's centre.
INLINE uint offset_penalty(Window window, int offset, int predictor) {
    return window.lambda * rate_bits(4 * (((predictor + 2) >> 2) + offset) - predictor);
}

// Among equal scores, the offset with the least of these wins.
INLINE uint tie_key(int2 offset) {
    return (abs(offset.x) + abs(offset.y)) << 18 | (offset.y + 256) << 9 | (offset.x + 256);
}

INLINE int2 tie_offset(uint key) {
    return (int2)(key & 511, key >> 9 & 511) - 256;
}

// The cost of a partition, from those of the quarters.
INLINE uint part_cost(int part, uint a, uint b, uint c, uint d) {
    uint costs[9] = {a + b + (c + d), a + b, c + d, a + c, b + d, a, b, c, d};
    return costs[part];
}

// Where the winner of a part of the block in `cell` goes.
INLINE int winner_index(Window window, int2 cell, int part) {
    int columns = window.blocks.count.x;
    if (part == 0) return window.outputs[0] + cell.y * columns + cell.x;
    if (part < 3) return window.outputs[1] + (2 * cell.y + part - 1) * columns + cell.x;
    if (part < 5) return window.outputs[2] + 2 * (cell.y * columns + cell.x) + part - 3;
    int quarter = part - 5;
    return window.outputs[3] + 2 * ((2 * cell.y + quarter / 2) * columns + cell.x) + quarter % 2;
}
