// Prediction and residual. An invocation makes four elements, for which every row has room.

fn predict(at: vec2i) -> i32 {
    let cell = ((at << p.halvings) >> p.vectors.shift) - p.vectors.first;
    var vector = vec2(0);
    if all(vec2u(cell) < vec2u(p.vectors.count)) {
        vector = unpack_vector(fields[cell_index(p.vectors, cell)]);
    }
    let bits = p.halvings + 2;
    let one = vec2i(1) << bits;
    let moved = at + (vector >> bits);
    let far = vector & (one - 1);
    let near = one - far;
    let above = row_start(REFERENCE, moved.y);
    let below = row_start(REFERENCE, moved.y + 1);
    let upper = near.x * sample_at(REFERENCE, above, moved.x)
        + far.x * sample_at(REFERENCE, above, moved.x + 1);
    let lower = near.x * sample_at(REFERENCE, below, moved.x)
        + far.x * sample_at(REFERENCE, below, moved.x + 1);
    return (near.y * upper + far.y * lower + ((one.x * one.y) >> 1)) >> (bits.x + bits.y);
}

fn compensate(group: vec2u, lane: u32, item: vec2u) {
    let index = i32(item.x);
    let y = i32(item.y);
    if (4 * index >= p.made.width) | (y >= p.made.height) {
        return;
    }
    var values = vec4(0);
    for (var x = 4 * index; x < 4 * index + 4; x++) {
        values = vec4(values.yzw, predict(vec2(x, y)));
    }
    if p.residual != 0 {
        values = four_samples(CURRENT, row_start(CURRENT, y), 4 * index) - values;
    }
    let at = targets_start + y * p.made.pitch + index * i32(p.made.depth / 8);
    if p.made.depth == 8 {
        targets[at] = pack_bytes(values);
    } else if p.made.depth == 16 {
        targets[at] = pack_vector(values.xy);
        targets[at + 1] = pack_vector(values.zw);
    } else {
        for (var k = 0; k < 4; k++) { // unrolled
            targets[at + k] = u32(values[k]);
        }
    }
}
