// Prediction and residual. A work-item makes four elements, for which every row has room.

typedef struct {
    Image plane, target;
    Array vectors;
    int across, down, residual, padding;
} Parameters;

INLINE int predict(global const uint *reference, global const uint *field, Parameters p, int2 at) {
    int2 halvings = (int2)(p.across, p.down), vector = 0;
    int2 cell = (at << halvings) >> (int2)(p.vectors.shift_x, p.vectors.shift_y);
    cell -= (int2)(p.vectors.first_x, p.vectors.first_y);
    if ((uint)cell.x < (uint)p.vectors.columns && (uint)cell.y < (uint)p.vectors.rows) {
        vector = unpack_vector(field[p.vectors.offset + cell.y * p.vectors.columns + cell.x]);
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

KERNEL compensate(global const uint *currents, global const uint *references, global uint *targets,
                  global const uint *fields, Batch batch, Parameters p) {
    uint lane = get_local_id(0), across = GROUP / GROUP_ROWS;
    int index = get_group_id(0) * across + lane % across;
    int y = get_group_id(1) * GROUP_ROWS + lane / across;
    if (4 * index >= p.target.width || y >= p.target.height) return;

    int4 values = 0;
    for (int x = 4 * index; x < 4 * index + 4; x++) {
        values = (int4)(values.yzw, predict(SLOT(references, 1), SLOT(fields, 3), p, (int2)(x, y)));
    }
    if (p.residual) {
        values = four_samples(SLOT(currents, 0) + y * p.plane.pitch, p.plane, 4 * index) - values;
    }
    global uint *row = SLOT(targets, 2) + y * p.target.pitch;
    if (p.target.depth == 8) {
        row[index] = pack_bytes(values);
    } else if (p.target.depth == 16) {
        vstore2((uint2)(pack_vector(values.xy), pack_vector(values.zw)), index, row);
    } else {
        vstore4(as_uint4(values), index, row);
    }
}
