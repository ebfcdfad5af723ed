// Planes of coefficients to samples or residuals: a work-item a block.
// Follows transform.cl.

// Reads block (x, y). Products wrap to 16 bits.
static inline void dequantise(int *block, const Parameters *p, global const uint *input,
                              uint x, uint y)
{
    input += y * p->input_pitch / 4;
    global const uint4 *rows = (global const uint4 *)input + 8 * x;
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
    if (8 * y >= p.height)
        return;
    int block[64];
    dequantise(block, &p, SLOT(input), x, y);
    uint pitch = p.output_pitch;
    global uchar *output = (global uchar *)SLOT(output) + 8 * y * pitch;
    store_samples(block, (global uint2 *)output + x, pitch / 8, p.height - 8 * y);
}

KERNEL(idct_reduced)
{
    uint index = ITEM_X, x = index % p.columns, y = index / p.columns;
    if (8 * y >= p.height)
        return;
    int block[64];
    dequantise(block, &p, SLOT(input), x, y);
    global uchar *output = (global uchar *)SLOT(output) + 8 * y * p.output_pitch;
    store_reduced(block, p.side, (global uint2 *)output + x, p.output_pitch / 8);
}

KERNEL(idct_residuals)
{
    uint index = ITEM_X, x = index % p.columns, y = index / p.columns;
    if (8 * y >= p.height)
        return;
    int block[64];
    dequantise(block, &p, SLOT(input), x, y);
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
