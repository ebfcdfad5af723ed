// The inverse DCT of one block, held by one work-item in its registers.

// One pass over the eight values that lie `step` apart, as chains of multiply-adds. Partial
// sums may wrap, so they are unsigned; the results fit an int for all 16-bit inputs.
static inline void transform_line(int *line, int step, uint bias, int shift)
{
    uint x0 = line[0], x1 = line[step], x2 = line[2 * step], x3 = line[3 * step];
    uint x4 = line[4 * step], x5 = line[5 * step], x6 = line[6 * step], x7 = line[7 * step];

    uint level = 8192 * x0 + bias, sum = level + 8192 * x4, difference = level - 8192 * x4;
    uint outer = sum + 10703 * x2 + 4433 * x6, inner = difference + 4433 * x2 - 10704 * x6;
    uint even[4] = {outer, inner, 2 * difference - inner, 2 * sum - outer};
    uint first[4] = {even[0] + 11363 * x1 + 9633 * x3 + 6437 * x5 + 2260 * x7,
                     even[1] + 9633 * x1 - 2259 * x3 - 11362 * x5 - 6436 * x7,
                     even[2] + 6437 * x1 - 11362 * x3 + 2261 * x5 + 9633 * x7,
                     even[3] + 2260 * x1 - 6436 * x3 + 9633 * x5 - 11363 * x7};

#pragma unroll
    for (int n = 0; n < 4; n++) {
        line[n * step] = as_int(first[n]) >> shift;
        line[(7 - n) * step] = as_int(2 * even[n] - first[n]) >> shift;
    }
}

// Turns dequantised coefficients into residuals plus `level`.
static inline void transform_block(int *block, uint level)
{
#pragma unroll
    for (int column = 0; column < 8; column++)
        transform_line(block + column, 8, 1 << 10, 11);
#pragma unroll
    for (int i = 0; i < 64; i++)
        block[i] = clamp(block[i], -32768, 32767);
#pragma unroll
    for (int row = 0; row < 8; row++)
        transform_line(block + 8 * row, 1, (1 << 17) + (level << 18), 18);
}

// One pass to `side` outputs, which is 4, 2 or 1. Four values are written. Sums wrap.
static inline void reduce_line(int *line, int step, uint side, int shift)
{
    uint x0 = line[0], x1 = line[step], x2 = line[2 * step], x3 = line[3 * step];
    uint x5 = line[5 * step], x6 = line[6 * step], x7 = line[7 * step], bias = 1u << shift >> 1;
    uint level = 16384 * x0 + bias, bend = 15137 * x2 - 6270 * x6;
    uint outer = 20995 * x1 + 7373 * x3 - 4926 * x5 - 4176 * x7;
    uint inner = 8697 * x1 - 17799 * x3 + 11893 * x5 - 1730 * x7;
    uint sums[4] = {level + bend + outer, level - bend + inner, level - bend - inner,
                    level + bend - outer};
    if (side == 2) {
        uint odd = 29692 * x1 - 10426 * x3 + 6967 * x5 - 5906 * x7;
        sums[0] = 32768 * x0 + bias + odd;
        sums[1] = 32768 * x0 + bias - odd;
    } else if (side == 1) {
        sums[0] = x0 + bias;
    }
#pragma unroll
    for (int n = 0; n < 4; n++)
        line[n * step] = clamp(as_int(sums[n]) >> shift, -32768, 32767);
}

static inline uint pack_samples(const int *four)
{
    // In this order, the two limits are one instruction on recent GPUs.
    uint4 levels = as_uint4(max(min((int4)(four[0], four[1], four[2], four[3]), (int4)255), (int4)0));
    return levels.x + 0x100 * levels.y + 0x10000 * levels.z + 0x1000000 * levels.w;
}

// Transforms a block, and writes its first `rows` rows of samples `pitch` elements apart.
static inline void store_samples(int *block, global uint2 *target, uint pitch, uint rows)
{
    transform_block(block, 128);
#pragma unroll
    for (uint y = 0; y < 8; y++)
        if (y < rows)
            target[y * pitch] =
                (uint2)(pack_samples(block + 8 * y), pack_samples(block + 8 * y + 4));
}

// Reduces a block to `side` x `side` samples, in the top left corner of the place of all 8 x 8.
static inline void store_reduced(int *block, uint side, global uint2 *target, uint pitch)
{
    int shift = side == 4 ? 12 : side == 2 ? 13 : 0;
#pragma unroll
    for (int column = 0; column < 8; column++)
        reduce_line(block + column, 8, side, shift);
#pragma unroll
    for (uint y = 0; y < 4; y++) {
        int *row = block + 8 * y;
        reduce_line(row, 1, side, side == 1 ? 3 : shift + 7);
        int four[4] = {row[0] + 128, row[1] + 128, row[2] + 128, row[3] + 128};
        if (y < side)
            target[y * pitch] = (uint2)(pack_samples(four), 0);
    }
}
