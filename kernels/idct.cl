// Planes of coefficients to samples or residuals: a work-item a block, a row of groups a plane.
// Follows transform.cl.

// Pitches and strides count bytes, from row to row and from plane to plane.
typedef struct {
    uint columns, height, input_pitch, input_stride, output_pitch, output_stride, unused[2];
    uint quantisers[32];
} IdctArguments;

// Reads block (x, y). Products wrap to 16 bits.
static inline void dequantise(int *block, const IdctArguments *arguments, global const uchar *input,
                              uint x, uint y)
{
    input += get_global_id(1) * arguments->input_stride + y * arguments->input_pitch;
    global const uint4 *rows = (global const uint4 *)input + 8 * x;
#pragma unroll
    for (int row = 0; row < 8; row++) {
        uint4 loaded = rows[row];
        uint pairs[4] = {loaded.x, loaded.y, loaded.z, loaded.w};
#pragma unroll
        for (int i = 0; i < 4; i++) {
            uint quantisers = arguments->quantisers[4 * row + i];
            block[8 * row + 2 * i] = as_int(pairs[i] * (quantisers << 16)) >> 16;
            block[8 * row + 2 * i + 1] = as_int((pairs[i] >> 16) * (quantisers & 0xFFFF0000)) >> 16;
        }
    }
}

kernel void idct_samples(IdctArguments arguments, global const uchar *input, ulong input_offset,
                         global uchar *output, ulong output_offset)
{
    uint index = get_global_id(0), x = index % arguments.columns, y = index / arguments.columns;
    if (8 * y >= arguments.height)
        return;
    int block[64];
    dequantise(block, &arguments, input + input_offset, x, y);
    uint pitch = arguments.output_pitch;
    output += output_offset + get_global_id(1) * arguments.output_stride + 8 * y * pitch;
    store_samples(block, (global uint2 *)output + x, pitch / 8, arguments.height - 8 * y);
}

kernel void idct_residuals(IdctArguments arguments, global const uchar *input, ulong input_offset,
                           global uchar *output, ulong output_offset)
{
    uint index = get_global_id(0), x = index % arguments.columns, y = index / arguments.columns;
    if (8 * y >= arguments.height)
        return;
    int block[64];
    dequantise(block, &arguments, input + input_offset, x, y);
    transform_block(block, 0);
    uint pitch = arguments.output_pitch;
    output += output_offset + get_global_id(1) * arguments.output_stride + 8 * y * pitch;
#pragma unroll
    for (uint row = 0; row < 8; row++) {
        const int *v = block + 8 * row;
        uint4 low = as_uint4((int4)(v[0], v[2], v[4], v[6]));
        uint4 high = as_uint4((int4)(v[1], v[3], v[5], v[7]));
        if (8 * y + row < arguments.height)
            ((global uint4 *)(output + row * pitch))[x] = (low & 0xFFFF) | (high << 16);
    }
}
