// The vectors and the confidence of the frame's pixels. A work-item makes four, for which every row
// has room.

KERNEL(finish) {
    int2 word = PLACE;
    if (4 * word.x >= p.frame.width || word.y >= p.frame.height) return;
    int shift = p.cell_shift, halvings = p.halvings;
    uint4 packed = 0;
    uint bytes = 0;
#pragma unroll
    for (int x = 0; x < 4; x++) {
        int2 at = (int2)(4 * word.x + x, word.y), position = coarse_position(shift, at);
        int2 flow = ROUNDED(enlarged_flow(OWN, p.level.dense, halvings, at), halvings + 5);
        packed = (uint4)(packed.yzw, pack(limited(flow, 32767)));
        int4 verdicts = corners(OWN, SECOND_LAYER(p.related.verdicts), position, shift + 1);
        int confidence = blend(CONFIDENCE_OF(verdicts), position, shift + 1);
        bytes |= (uint)ROUNDED(confidence, 2 * shift + 2) << 8 * x;
    }
    ((global uint4 *)(SLOT(vectors) + word.y * p.pitches.x))[word.x] = packed;
    SLOT(confidences)[word.y * p.pitches.y + word.x] = bytes;
}
