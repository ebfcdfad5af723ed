// Turns or mirrors a plane of pixels. A work-item makes one word of a row.

KERNEL(turn)
{
    uint word = ITEM_X, y = ITEM_Y, packed = 0;
    if (4 * word >= p.row_bytes || y >= p.height)
        return;
    global const uchar *stored = (global const uchar *)SLOT(stored);
    for (uint lane = 0; lane < 4; lane++) {
        uint at = min(4 * word + lane, p.row_bytes - 1), x = at / p.channels;
        int offset = p.origin + (int)x * p.x_step + (int)y * p.y_step + (int)(at % p.channels);
        packed |= (uint)stored[offset] << (8 * lane);
    }
    SLOT(turned)[y * p.pitch + word] = packed;
}
