// The 8x8 patches of contrast around cells.

typedef struct {
    uint2 rows[8];
} Patch;

// The first byte of the patch around a pixel, in the plane of contrast.
INLINE int2 patch_corner(int2 middle) {
    return middle + (BORDER - 4);
}

// `middle` is among the cells.
INLINE void load_patch(Patch *patch, global const uint *side, Grid contrast, int2 middle) {
    int2 corner = patch_corner(middle);
    global const uint *words = side + index_of(contrast, (int2)(corner.x >> 2, corner.y));
    uint bits = 8 * (corner.x & 3);
#pragma unroll
    for (int y = 0; y < 8; y++) {
        global const uint *row = words + y * contrast.size.x;
        patch->rows[y] = (uint2)(straddle(row[0], row[1], bits), straddle(row[1], row[2], bits));
    }
}

INLINE int sad(const Patch *own, global const uint *other, Grid contrast, int2 middle) {
    Patch moved;
    load_patch(&moved, other, contrast, middle);
    uint2 sums = 0;
#pragma unroll
    for (int y = 0; y < 8; y++) {
        sums.x = add_differences(sums.x, own->rows[y].x, moved.rows[y].x);
        sums.y = add_differences(sums.y, own->rows[y].y, moved.rows[y].y);
    }
    return sums.x + sums.y;
}
