// The small copy of a frame's luma. A work-item makes four samples, for which every row has room.

KERNEL(shrink) {
    int index = ITEM_X, y = ITEM_Y, side = 1 << p.halvings;
    if (4 * index >= p.small.width || y >= p.small.height) return;
    int4 sums = 0;
    for (int offset = 0; offset < side * side; offset++) {
        int4 x = (4 * index + (int4)(0, 1, 2, 3)) * side + (offset & (side - 1));
        int row = y * side + (offset >> p.halvings);
        sums += (int4)(element_at(SLOT(frames), p.frame, x.x, row), element_at(SLOT(frames), p.frame, x.y, row),
                       element_at(SLOT(frames), p.frame, x.z, row), element_at(SLOT(frames), p.frame, x.w, row));
    }
    SLOT(targets)[y * p.small.pitch + index] = as_uint(convert_uchar4(min(ROUNDED(sums, (int)p.shift), (int4)255)));
}
