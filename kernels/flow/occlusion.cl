// The pixels that the other frame does not show. A work-item makes four, for which every row has room.

KERNEL(occlude) {
    int2 word = (int2)(ITEM_X, ITEM_Y), last = (int2)(p.flow.width, p.flow.height) - 1;
    if (4 * word.x > last.x || word.y > last.y) return;
    uint bytes = 0;
    for (int x = 0; x < 4; x++) {
        int2 at = (int2)(4 * word.x + x, word.y), vector = unpack(SLOT(vectors)[at.y * p.flow.pitch + at.x]);
        int2 target = at + ROUNDED(vector, 5);
        bool is_seen = is_within(target, last) &&
                       length_of(vector + unpack(SLOT(reverses)[target.y * p.flow.pitch + target.x])) <=
                           HIDDEN + (length_of(vector) >> 4);
        bytes |= is_seen ? 0 : 255u << 8 * x;
    }
    SLOT(masks)[word.y * p.mask_pitch + word.x] = bytes;
}
