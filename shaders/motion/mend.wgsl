// Replaces each vector that is not trusted by an affine fit to the nearest ones that are. An
// invocation takes a cell, and fits both components at once.

fn mend(group: vec2u, lane: u32, item: vec2u) {
    let cell = vec2i(item);
    let size = p.vectors.count;
    if !is_within(cell, size) {
        return;
    }
    var result = fields[cell_index(p.vectors, cell)];
    // Sums over the trusted cells: of their offsets, of xx, yy and xy, and of their vectors.
    var count = 0;
    var offsets = vec2(0);
    var squares = vec2(0);
    var xy = 0;
    var sum = vec2(0);
    var by_x = vec2(0);
    var by_y = vec2(0);
    let directions = select(0, 8, fields[cell_index(p.trusted, cell)] == UNTRUSTED);
    for (var direction = 0; direction < directions; direction++) {
        let enough = count + HITS;
        var length = 1;
        // No load waits for another, since none depends on the hits so far.
        for (var k = 0; k < DISTANCES; k++) { // unrolled
            let tap = length * ray_step(direction);
            let word = fields[cell_index(p.trusted, clamp(cell + tap, vec2(0), size - 1))];
            let hit = i32(is_within(cell + tap, size) & (word != UNTRUSTED) & (count < enough));
            let vector = hit * unpack_vector(word);
            let at = hit * tap;
            count += hit;
            offsets += at;
            squares += at * at;
            xy += at.x * at.y;
            sum += vector;
            by_x += at.x * vector;
            by_y += at.y * vector;
            length += length / 3 + 1;
        }
    }
    if count > 0 {
        squares += 1 - offsets * offsets / count;
        xy -= offsets.x * offsets.y / count;
        by_x = 64 * (by_x - offsets.x * sum / count);
        by_y = 64 * (by_y - offsets.y * sum / count);
        var across = vec2(0);
        var down = vec2(0);
        for (var sweep = 0; sweep < SWEEPS; sweep++) {
            across = clamp((by_x - xy * down) / squares.x, vec2(-SLOPE), vec2(SLOPE));
            down = clamp((by_y - xy * across) / squares.y, vec2(-SLOPE), vec2(SLOPE));
        }
        let halves = (64 * sum - across * offsets.x - down * offsets.y) / (32 * count);
        result = pack_vector(clamp((halves + 1) >> vec2u(1), vec2(-p.limit), vec2(p.limit)));
    }
    fields[cell_index(p.output, cell)] = result;
}
