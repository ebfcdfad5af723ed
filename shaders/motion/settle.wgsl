// Sets a vector to zero unless it is proven, or one like it is. An invocation takes a block.

fn settle(group: vec2u, lane: u32, item: vec2u) {
    let cell = vec2i(item);
    let size = p.proven.count;
    if !is_within(cell, size) {
        return;
    }
    let index = cell_index(p.proven, cell) - p.proven.offset;
    let word = fields[p.vectors + index];
    let own = unpack_vector(word);
    let slack = SLACK + apart(own, vec2(0)) / 2;
    // A zero vector equals its entry among the proven too, and has nothing to lose.
    var moves = word == fields[p.proven.offset + index];
    var length = 1;
    for (var k = 0; (k < DISTANCES) & !moves; k++) {
        for (var direction = 0; direction < 8; direction++) { // unrolled
            let at = cell + length * ray_step(direction);
            let other = fields[cell_index(p.proven, clamp(at, vec2(0), size - 1))];
            let is_like = apart(own, unpack_vector(other)) <= slack;
            moves = moves | (is_within(at, size) & (other != 0) & is_like);
        }
        length *= 3;
    }
    fields[p.output_vectors + index] = select(0, word, moves);
    fields[p.output_costs + index] = fields[select(p.zero_costs, p.costs, moves) + index];
}
