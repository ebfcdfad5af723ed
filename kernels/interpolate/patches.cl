// Comparing patches of the small copies.

// The 16 samples of a row from `first` on, which repeat the frame's edges.
INLINE uint4 patch_row(global const uint *frame, Image small, int2 first) {
    global const uint *row = frame + clamp(first.y, 0, small.height - 1) * small.pitch;
    if (first.x >= 0 && first.x + 16 < small.width) {
        global const uint *at = row + (first.x >> 2);
        uint bits = 8 * (first.x & 3), a = at[0], b = at[1], c = at[2], d = at[3];
        return (uint4)(straddle(a, b, bits), straddle(b, c, bits), straddle(c, d, bits), straddle(d, at[4], bits));
    }
    uint4 words = 0;
    ROLLED for (int x = first.x; x < first.x + 16; x += 4) {
        int4 at = clamp(x + (int4)(0, 1, 2, 3), (int4)0, (int4)(small.width - 1));
        global const uchar *bytes = (global const uchar *)row;
        words = (uint4)(words.yzw, as_uint((uchar4)(bytes[at.x], bytes[at.y], bytes[at.z], bytes[at.w])));
    }
    return words;
}

// The cost of moving the patch around `centre` by whole pixels.
INLINE int cost_of(global const uint *own, global const uint *other, Image small, int2 centre, int2 whole) {
    uint sum = 0;
    ROLLED for (int y = -7; y < 8; y += 2) {
        int2 first = centre + (int2)(-8, y);
        uint4 a = patch_row(own, small, first), b = patch_row(other, small, first + whole);
        sum = add_differences(add_differences(sum, a.x, b.x), a.y, b.y);
        sum = add_differences(add_differences(sum, a.z, b.z), a.w, b.w);
    }
    return sum;
}

// How many pixels a corner lies outside the frame.
INLINE int outside(Image small, int2 corner) {
    return length_of(corner - clamp(corner, (int2)0, (int2)(small.width, small.height)));
}
