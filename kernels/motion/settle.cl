// Sets a vector to zero unless it is proven, or one like it is. A work-item takes a block.

KERNEL(settle) {
    global uint *field = SLOT(fields);
    int2 cell = (int2)(ITEM_X, ITEM_Y), size = XY(p.proven.count);
    if (!is_within(cell, size)) return;
    int index = cell.y * size.x + cell.x;
    uint word = field[p.vectors + index];
    int2 own = unpack_vector(word);
    uint slack = SLACK + apart(own, (int2)0) / 2;
    // A zero vector equals its entry among the proven too, and has nothing to lose.
    bool moves = word == field[p.proven.offset + index];
    ROLLED for (int k = 0, distance = 1; k < DISTANCES && !moves; k++, distance *= 3) {
        #pragma unroll
        for (int direction = 0; direction < 8; direction++) {
            int2 at = cell + distance * ray_step(direction);
            uint other = field[cell_index(p.proven, clamp(at, (int2)0, size - 1))];
            bool is_like = apart(own, unpack_vector(other)) <= slack;
            moves |= is_within(at, size) & (other != 0) & is_like;
        }
    }
    field[p.output_vectors + index] = moves ? word : 0;
    field[p.output_costs + index] = field[(moves ? p.costs : p.zero_costs) + index];
}
