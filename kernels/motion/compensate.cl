// Prediction and residual. A work-item makes four elements, for which every row has room.

INLINE int predict(global const uint *reference, global const uint *field, Parameters p, int2 at) {
    int2 halvings = XY(p.halvings), vector = 0;
    int2 cell = (at << halvings) >> XY(p.vectors.shift);
    cell -= XY(p.vectors.first);
    if ((uint)cell.x < (uint)p.vectors.count.x && (uint)cell.y < (uint)p.vectors.count.y) {
        vector = unpack_vector(field[p.vectors.offset + cell.y * p.vectors.count.x + cell.x]);
    }
    int2 bits = halvings + 2, one = (int2)1 << bits;
    int2 from = at + (vector >> bits), far = vector & (one - 1), near = one - far;
    global const uint *above = row_at(reference, p.plane, from.y);
    global const uint *below = row_at(reference, p.plane, from.y + 1);
    int upper =
        near.x * sample_at(above, p.plane, from.x) + far.x * sample_at(above, p.plane, from.x + 1);
    int lower =
        near.x * sample_at(below, p.plane, from.x) + far.x * sample_at(below, p.plane, from.x + 1);
    return (near.y * upper + far.y * lower + one.x * one.y / 2) >> (bits.x + bits.y);
}

KERNEL(compensate) {
    int index = ITEM_X, y = ITEM_Y;
    if (4 * index >= p.made.width || y >= p.made.height) return;

    int4 values = 0;
    for (int x = 4 * index; x < 4 * index + 4; x++) {
        values = (int4)(values.yzw, predict(SLOT(references), SLOT(fields), p, (int2)(x, y)));
    }
    if (p.residual) {
        values = four_samples(SLOT(currents) + y * p.plane.pitch, p.plane, 4 * index) - values;
    }
    global uint *row = SLOT(targets) + y * p.made.pitch;
    if (p.made.depth == 8) {
        row[index] = pack_bytes(values);
    } else if (p.made.depth == 16) {
        vstore2((uint2)(pack_vector(values.xy), pack_vector(values.zw)), index, row);
    } else {
        vstore4(as_uint4(values), index, row);
    }
}
