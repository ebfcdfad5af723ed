// Copies the vectors that the reverse search and their neighbours bear out. A work-item takes a
// cell.

// Whether the reverse search confirms `vector`, which is that of `cell`.
INLINE bool is_confirmed(global const uint *field, Parameters p, int2 cell, int2 vector) {
    int2 target = target_of(p.vectors, cell, vector, XY(p.plane));
    int2 back = vector_at(field, p.reverse, target, (int2)0);
    return is_within(target, XY(p.plane)) & (apart(vector, -back) <= RETURN_SLACK);
}

KERNEL(trust) {
    global uint *field = SLOT(fields);
    int2 cell = (int2)(ITEM_X, ITEM_Y), count = XY(p.vectors.count);
    if (!is_within(cell, count)) return;
    int2 own = unpack_vector(field[cell_index(p.vectors, cell)]);
    int near = 0;
    #pragma unroll
    for (int direction = 0; direction < 8; direction++) {
        int2 other = clamp(cell + ray_step(direction), (int2)0, count - 1);
        int2 vector = unpack_vector(field[cell_index(p.vectors, other)]);
        near += is_confirmed(field, p, other, vector) & (apart(own, vector) <= SPREAD);
    }
    bool is_trusted = near >= NEIGHBOURS && is_confirmed(field, p, cell, own);
    field[cell_index(p.output, cell)] = is_trusted ? pack_vector(own) : UNTRUSTED;
}
