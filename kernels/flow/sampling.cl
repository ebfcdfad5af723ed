// Reading a plane at or between its samples. A depth of 32 means that each has a word.

INLINE int element_in(global const uint *words, Image plane, int x, int y) {
    global const uint *row = words + y * plane.pitch;
    if (plane.depth == 32) return row[x];
    return plane.depth > 8 ? ((global const ushort *)row)[x] : ((global const uchar *)row)[x];
}

// The sample nearest to a point.
INLINE int element_at(global const uint *words, Image plane, int x, int y) {
    return element_in(words, plane, clamp(x, 0, plane.width - 1), clamp(y, 0, plane.height - 1));
}

// Catmull-Rom weights in 128ths, for a fraction in 64ths.
INLINE int4 cubic_weights(int fraction) {
    int rest = 64 - fraction, both = fraction * rest;
    int first = -ROUNDED(both * rest, 12), last = -ROUNDED(both * fraction, 12);
    int third = 2 * fraction + first - 2 * last;
    return (int4)(first, 128 - first - third - last, third, last);
}

INLINE int cubic_row(global const uint *words, Image plane, int4 x, int y, int4 weights) {
    return weights.x * element_in(words, plane, x.x, y) + weights.y * element_in(words, plane, x.y, y) +
           weights.z * element_in(words, plane, x.z, y) + weights.w * element_in(words, plane, x.w, y);
}

// The sample at `position`, which is in 64ths of a pixel, limited to `greatest`.
INLINE int bicubic(global const uint *words, Image plane, int2 position, int greatest) {
    int2 last = (int2)(plane.width, plane.height) - 1;
    position = clamp(position, (int2)0, last * 64);
    int4 across = cubic_weights(position.x & 63), down = cubic_weights(position.y & 63);
    int4 taps = (int4)(-1, 0, 1, 2);
    int4 x = clamp((position.x >> 6) + taps, (int4)0, (int4)last.x);
    int4 y = clamp((position.y >> 6) + taps, (int4)0, (int4)last.y);
    int sum = down.x * cubic_row(words, plane, x, y.x, across) + down.y * cubic_row(words, plane, x, y.y, across) +
              down.z * cubic_row(words, plane, x, y.z, across) + down.w * cubic_row(words, plane, x, y.w, across);
    return clamp(ROUNDED(sum, 14), 0, greatest);
}
