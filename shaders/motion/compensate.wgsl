// Prediction and residual. An invocation makes four elements, for which every row has room.

struct Parameters {
    strides: vec4i,
    plane: Image,
    made: Image,
    vectors: Array,
    halvings: vec2u,
    residual: i32,
}

@group(0) @binding(4) var<storage, read> field: array<u32>;

fn predict(at: vec2i) -> i32 {
    let cell = ((at << p.halvings) >> p.vectors.shift) - p.vectors.first;
    var vector = vec2(0);
    if all(vec2u(cell) < vec2u(p.vectors.count)) {
        vector = unpack_vector(field[cell_index(p.vectors, cell)]);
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

// There is one slot, at the start of each binding.
@compute @workgroup_size(GROUP)
fn compensate(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    const ACROSS = GROUP / GROUP_ROWS;
    let index = i32(group.x * ACROSS + lane % ACROSS);
    let y = i32(group.y * GROUP_ROWS + lane / ACROSS);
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
    let at = y * p.made.pitch + index * i32(p.made.depth / 8);
    if p.made.depth == 8 {
        results[at] = pack_bytes(values);
    } else if p.made.depth == 16 {
        results[at] = pack_vector(values.xy);
        results[at + 1] = pack_vector(values.zw);
    } else {
        for (var k = 0; k < 4; k++) { // unrolled
            results[at + k] = u32(values[k]);
        }
    }
}
