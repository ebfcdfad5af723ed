// Warping a plane. A work-item makes four samples, for which every row has room.

#define APPLY(row, at) (row[0] * at.x + row[1] * at.y + row[2])

// Where a sample comes from, in 64ths.
INLINE int2 source_of(global const uint *vectors, Parameters p, int2 at) {
    if (p.flow_pitch == 0) {
        int2 rest = (int2)(APPLY(p.low_x, at), APPLY(p.low_y, at)) >> LOW_BITS;
        return (int2)(APPLY(p.high_x, at), APPLY(p.high_y, at)) + rest;
    }
    int2 halvings = XY(p.halvings), luma = at << halvings;
    int2 flow = 2 * unpack(vectors[luma.y * p.flow_pitch + luma.x]);
    return at * 64 + (int2)(ROUNDED(flow.x, halvings.x), ROUNDED(flow.y, halvings.y));
}

KERNEL(warp) {
    int index = ITEM_X, y = ITEM_Y;
    if (4 * index >= p.made.width || y >= p.made.height) return;
    int4 values = 0;
    ROLLED for (int x = 4 * index; x < 4 * index + 4; x++) {
        int2 position = source_of(SLOT(vectors), p, (int2)(min(x, p.made.width - 1), y));
        values = (int4)(values.yzw, bicubic(SLOT(sources), p.source, position, (1 << p.made.depth) - 1));
    }
    global uint *row = SLOT(targets) + y * p.made.pitch;
    if (p.made.depth == 8) {
        row[index] = as_uint(convert_uchar4(values));
    } else {
        vstore2((uint2)(pack(values.xy), pack(values.zw)), index, row);
    }
}
