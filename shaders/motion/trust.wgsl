// Copies the vectors that the reverse search and their neighbours bear out. An invocation takes a
// cell.

// Whether the reverse search confirms `vector`, which is that of `cell`.
fn is_confirmed(cell: vec2i, vector: vec2i) -> bool {
    let aim = target_of(p.vectors, cell, vector, p.plane);
    let back = vector_at(p.reverse, aim, vec2(0));
    return is_within(aim, p.plane) & (apart(vector, -back) <= RETURN_SLACK);
}

fn trust(group: vec2u, lane: u32, item: vec2u) {
    let cell = vec2i(item);
    if !is_within(cell, p.vectors.count) {
        return;
    }
    let own = unpack_vector(fields[cell_index(p.vectors, cell)]);
    var near = 0;
    for (var direction = 0; direction < 8; direction++) {
        let other = clamp(cell + ray_step(direction), vec2(0), p.vectors.count - 1);
        let vector = unpack_vector(fields[cell_index(p.vectors, other)]);
        near += i32(is_confirmed(other, vector) & (apart(own, vector) <= SPREAD));
    }
    let is_trusted = (near >= NEIGHBOURS) & is_confirmed(cell, own);
    fields[cell_index(p.output, cell)] = select(UNTRUSTED, pack_vector(own), is_trusted);
}
