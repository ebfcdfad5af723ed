// Replaces each vector that is not trusted by an affine fit to the nearest ones that are. A
// work-item takes a cell, and fits both components at once.

KERNEL(mend) {
    global uint *field = SLOT(fields);
    int2 cell = (int2)(ITEM_X, ITEM_Y), size = XY(p.vectors.count);
    if (!is_within(cell, size)) return;
    uint result = field[cell_index(p.vectors, cell)];
    // Sums over the trusted cells: of their offsets, of xx, yy and xy, and of their vectors.
    int count = 0, xy = 0;
    int2 offsets = 0, squares = 0, sum = 0, by_x = 0, by_y = 0;
    int directions = field[cell_index(p.trusted, cell)] == UNTRUSTED ? 8 : 0;
    ROLLED for (int direction = 0; direction < directions; direction++) {
        int enough = count + HITS, distance = 1;
        // No load waits for another, since none depends on the hits so far.
        #pragma unroll
        for (int k = 0; k < DISTANCES; k++, distance += distance / 3 + 1) {
            int2 at = distance * ray_step(direction);
            uint word = field[cell_index(p.trusted, clamp(cell + at, (int2)0, size - 1))];
            int hit = is_within(cell + at, size) & (word != UNTRUSTED) & (count < enough);
            int2 vector = hit * unpack_vector(word);
            at *= hit;
            count += hit, offsets += at, squares += at * at, xy += at.x * at.y;
            sum += vector, by_x += at.x * vector, by_y += at.y * vector;
        }
    }
    if (count > 0) {
        squares += 1 - offsets * offsets / count;
        xy -= offsets.x * offsets.y / count;
        by_x = 64 * (by_x - offsets.x * sum / count);
        by_y = 64 * (by_y - offsets.y * sum / count);
        int2 across = 0, down = 0;
        ROLLED for (int sweep = 0; sweep < SWEEPS; sweep++) {
            across = clamp((by_x - xy * down) / squares.x, (int2)-SLOPE, (int2)SLOPE);
            down = clamp((by_y - xy * across) / squares.y, (int2)-SLOPE, (int2)SLOPE);
        }
        int2 halves = (64 * sum - across * offsets.x - down * offsets.y) / (32 * count);
        result = pack_vector(clamp((halves + 1) >> 1, (int2)-p.limit, (int2)p.limit));
    }
    field[cell_index(p.output, cell)] = result;
}
