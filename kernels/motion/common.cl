// What all motion kernels share: reading past a plane's edges.

// The row nearest to `y`. Counted in unsigned bytes, its address is one multiply-add.
INLINE global const uint *row_at(global const uint *samples, Image plane, int y) {
    size_t row = (uint)clamp(y, 0, plane.height - 1);
    return (global const uint *)((global const uchar *)samples + row * (uint)(4 * plane.pitch));
}

// Whether `count` words from `index` on lie wholly inside a row of bytes.
INLINE bool is_inside(Image plane, int index, int count) {
    return index >= 0 && index + count <= plane.width >> 2;
}

// Word `index` of a row of bytes that repeats its ends.
INLINE uint edge_word(global const uint *row, Image plane, int index) {
    int last = plane.width - 1;
    uint word = row[clamp(index, 0, last >> 2)];
    int kept = index < 0 ? 0 : clamp(plane.width - 4 * index, 0, 4);
    uint mask = kept == 4 ? ~0u : (1u << 8 * kept) - 1;
    uint edge = (word >> (index < 0 ? 0 : 8 * (last & 3))) & 255;
    return (word & mask) | (edge * 0x01010101u & ~mask);
}

// The sample nearest to `x` in a row of any depth.
INLINE int sample_at(global const uint *row, Image plane, int x) {
    x = clamp(x, 0, plane.width - 1);
    return plane.depth > 8 ? ((global const ushort *)row)[x] : ((global const uchar *)row)[x];
}

INLINE int4 four_samples(global const uint *row, Image plane, int x) {
    return (int4)(sample_at(row, plane, x), sample_at(row, plane, x + 1),
                  sample_at(row, plane, x + 2), sample_at(row, plane, x + 3));
}

INLINE uint pack_bytes(int4 values) {
    return as_uint(convert_uchar4(values));
}
