// Planes of coefficients to samples or residuals: a work-item a block.
// Follows transform.cl.

// A spare row after each block lets neighbouring work-items read different banks of memory.
#define STAGED_ROWS 9

// Copies a group's blocks, which follow each other, so that its work-items read side by side.
INLINE void stage(local uint4 *staged, global const uint4 *rows, uint group, const Parameters *p)
{
    uint first = 8 * GROUP * group + LANE, last = 8 * p->columns * ((p->height + 7) / 8) - 1;
#pragma unroll
    for (uint k = 0; k < 8; k++)
        staged[(LANE / 8 + k * GROUP / 8) * STAGED_ROWS + LANE % 8] = rows[min(first + k * GROUP, last)];
    barrier(CLK_LOCAL_MEM_FENCE);
}

// Products wrap to 16 bits.
INLINE void dequantise(int *block, const Parameters *p, local const uint4 *rows)
{
#pragma unroll
    for (int row = 0; row < 8; row++) {
        uint4 loaded = rows[row];
        uint pairs[4] = {loaded.x, loaded.y, loaded.z, loaded.w};
#pragma unroll
        for (int i = 0; i < 4; i++) {
            uint quantisers = p->quantisers[4 * row + i];
            block[8 * row + 2 * i] = as_int(pairs[i] * (quantisers << 16)) >> 16;
            block[8 * row + 2 * i + 1] = as_int((pairs[i] >> 16) * (quantisers & 0xFFFF0000)) >> 16;
        }
    }
}

KERNEL(idct_samples)
{
    uint index = ITEM_X, x = index % p.columns, y = index / p.columns;
    local uint4 staged[STAGED_ROWS * GROUP];
    stage(staged, (global const uint4 *)SLOT(input), GROUP_X, &p);
    if (8 * y >= p.height)
        return;
    int block[64];
    dequantise(block, &p, staged + STAGED_ROWS * LANE);
    uint pitch = p.output_pitch;
    global uchar *output = (global uchar *)SLOT(output) + 8 * y * pitch;
    store_samples(block, (global uint2 *)output + x, pitch / 8, p.height - 8 * y);
}

KERNEL(idct_reduced)
{
    uint index = ITEM_X, x = index % p.columns, y = index / p.columns;
    local uint4 staged[STAGED_ROWS * GROUP];
    stage(staged, (global const uint4 *)SLOT(input), GROUP_X, &p);
    if (8 * y >= p.height)
        return;
    int block[64];
    dequantise(block, &p, staged + STAGED_ROWS * LANE);
    global uchar *output = (global uchar *)SLOT(output) + 8 * y * p.output_pitch;
    store_reduced(block, p.side, (global uint2 *)output + x, p.output_pitch / 8);
}

KERNEL(idct_residuals)
{
    uint index = ITEM_X, x = index % p.columns, y = index / p.columns;
    local uint4 staged[STAGED_ROWS * GROUP];
    stage(staged, (global const uint4 *)SLOT(input), GROUP_X, &p);
    if (8 * y >= p.height)
        return;
    int block[64];
    dequantise(block, &p, staged + STAGED_ROWS * LANE);
    transform_block(block, 0);
    uint pitch = p.output_pitch;
    global uchar *output = (global uchar *)SLOT(output) + 8 * y * pitch;
#pragma unroll
    for (uint row = 0; row < 8; row++) {
        const int *v = block + 8 * row;
        uint4 low = as_uint4((int4)(v[0], v[2], v[4], v[6]));
        uint4 high = as_uint4((int4)(v[1], v[3], v[5], v[7]));
        if (8 * y + row < p.height)
            ((global uint4 *)(output + row * pitch))[x] = (low & 0xFFFF) | (high << 16);
    }
}
