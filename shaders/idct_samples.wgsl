// Planes of coefficients to samples. Follows idct.wgsl.

@group(0) @binding(2) var<storage, read_write> output: array<vec2<u32>>;

// Writes those of the four rows from `y` on that the plane has. `at` is the block's place in row 0.
fn store_rows(at: u32, y: u32, columns: Lines) {
    let rows = pack_samples(columns);
    let pitch = arguments.output_pitch / 8;
    if y < arguments.height { output[at + y * pitch] = rows[0]; }
    if y + 1 < arguments.height { output[at + (y + 1) * pitch] = rows[1]; }
    if y + 2 < arguments.height { output[at + (y + 2) * pitch] = rows[2]; }
    if y + 3 < arguments.height { output[at + (y + 3) * pitch] = rows[3]; }
}

@compute @workgroup_size(GROUP_ITEMS)
fn idct_samples(@builtin(global_invocation_id) id: vec3<u32>) {
    let x = id.x % arguments.columns;
    let y = id.x / arguments.columns;
    if 8 * y >= arguments.height {
        return;
    }
    let halves = transform_block(dequantise(x, y, id.y), 128);
    let at = id.y * arguments.output_stride / 8 + x;
    store_rows(at, 8 * y, halves[0]);
    store_rows(at, 8 * y + 4, halves[1]);
}
