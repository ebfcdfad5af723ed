// From the taps of the cells to the samples of a plane. A work-item makes 4x4, which share their
// taps' 7x7 samples. Every row has room for four.

// Cubic weights that add up to `total`, for a position in 32nds.
INLINE int4 weights_of(int position, int total) {
    int fraction = position & 31, both = 3 * total * fraction * (32 - fraction);
    int first = ROUNDED(both * (32 - fraction), 17), last = ROUNDED(both * fraction, 17);
    int rise = ROUNDED(total * fraction * fraction * (96 - 2 * fraction), 15);
    return (int4)(-first, total - rise + last, rise + first, -last);
}

INLINE int4 four_samples(global const uint *row, int4 x) {
#if DEEP
    global const ushort *samples = (global const ushort *)row;
#else
    global const uchar *samples = (global const uchar *)row;
#endif
    return (int4)(samples[x.x], samples[x.y], samples[x.z], samples[x.w]);
}

// Four columns of a row, filtered from the seven samples that start at `first`.
INLINE int4 filter_row(global const uint *frame, Image plane, int2 first, int4 weights) {
    global const uint *row = frame + clamp(first.y, 0, plane.height - 1) * plane.pitch;
    int4 low, high;
    if (!DEEP && first.x >= 0 && first.x + 8 < plane.width) {
        global const uint *at = row + (first.x >> 2);
        uint bits = 8 * (first.x & 3), middle = at[1];
        low = convert_int4(as_uchar4(straddle(at[0], middle, bits)));
        high = convert_int4(as_uchar4(straddle(middle, at[2], bits)));
    } else {
        low = four_samples(row, clamp(first.x + (int4)(0, 1, 2, 3), (int4)0, (int4)(plane.width - 1)));
        high = four_samples(row, clamp(first.x + (int4)(4, 5, 6, 6), (int4)0, (int4)(plane.width - 1)));
    }
    return weights.x * low + weights.y * (int4)(low.yzw, high.x) + weights.z * (int4)(low.zw, high.xy) +
           weights.w * (int4)(low.w, high.xyz);
}

// The weights of a cell at four places along an axis on which cells are `1 << bits` apart.
INLINE int4 tent(int first, int cell, int bits) {
    int4 at = first + (int4)(0, 1, 2, 3), rising = (((at & ((1 << bits) - 1)) << 5) + 16) >> bits;
    return ((at >> bits == cell) & (32 - rising)) | ((at >> bits == cell - 1) & rising);
}

KERNEL(blend) {
    int2 corner = 4 * (int2)((int)ITEM_X, (int)ITEM_Y), shifts = XY(p.shifts), bits = 3 + (int)p.halvings - shifts;
    if (corner.x >= p.plane.width || corner.y >= p.plane.height) return;
    int2 first = corner >> bits, last = min(((corner + 3) >> bits) + 1, XY(p.cells) - 1);
    int4 sums[4] = {(int4)0, (int4)0, (int4)0, (int4)0};
    ROLLED for (int cell_y = first.y; cell_y <= last.y; cell_y++) {
        ROLLED for (int cell_x = first.x; cell_x <= last.x; cell_x++) {
            global const uint *taps = SLOT(taps) + TAP_WORDS * (cell_y * p.cells.x + cell_x);
            int4 shown[4] = {(int4)0, (int4)0, (int4)0, (int4)0};
            ROLLED for (int side = 0; side < 2; side++) {
                global const uint *frame = side == 0 ? SLOT(earlier) : SLOT(later);
                ROLLED for (int index = side * CANDIDATES; index < (side + 1) * CANDIDATES; index++) {
                    int weight = taps[2 * index + 1];
                    if (weight == 0) break;
                    int2 offset = unpack(taps[2 * index]) * (1 << p.halvings);
                    offset = (int2)(ROUNDED(offset.x, shifts.x), ROUNDED(offset.y, shifts.y));
                    int4 across = weights_of(offset.x, 64), down = weights_of(offset.y, weight), a = 0, b = 0, c = 0;
#pragma unroll
                    for (int y = 0; y < 7; y++) {
                        int4 d = filter_row(frame, p.plane, corner + (offset >> 5) + (int2)(-1, y - 1), across);
                        if (y >= 3) shown[y - 3] += down.x * a + down.y * b + down.z * c + down.w * d;
                        a = b, b = c, c = d;
                    }
                }
            }
            int4 widths = tent(corner.x, cell_x, bits.x), heights = tent(corner.y, cell_y, bits.y);
#pragma unroll
            for (int y = 0; y < 4; y++) {
                sums[y] += ROUNDED(shown[y], 10) * widths * heights.x;
                heights = heights.yzwx;
            }
        }
    }
#pragma unroll
    for (int y = 0; y < 4; y++) {
        if (corner.y + y >= p.plane.height) break;
        int4 values = clamp(ROUNDED(sums[y], 14), (int4)0, (int4)((1 << p.plane.depth) - 1));
        global uint *row = SLOT(targets) + (corner.y + y) * p.plane.pitch;
#if DEEP
        vstore2((uint2)(pack(values.xy), pack(values.zw)), ITEM_X, row);
#else
        row[ITEM_X] = as_uint(convert_uchar4(values));
#endif
    }
}
