// Planes of coefficients to signed residuals. Follows idct.wgsl.

@group(0) @binding(2) var<storage, read_write> output: array<vec4<u32>>;

fn pack_pairs(low: vec4<i32>, high: vec4<i32>) -> vec4<u32> {
    return (bitcast<vec4<u32>>(low) & vec4(0xFFFFu)) | (bitcast<vec4<u32>>(high) << vec4(16u));
}

// Writes those of the four rows from `y` on that the plane has. `at` is the block's place in row 0.
fn store_rows(at: u32, y: u32, columns: Lines) {
    let a = pack_pairs(columns[0], columns[1]);
    let b = pack_pairs(columns[2], columns[3]);
    let c = pack_pairs(columns[4], columns[5]);
    let d = pack_pairs(columns[6], columns[7]);
    let pitch = arguments.output_pitch / 16;
    if y < arguments.height { output[at + y * pitch] = vec4(a.x, b.x, c.x, d.x); }
    if y + 1 < arguments.height { output[at + (y + 1) * pitch] = vec4(a.y, b.y, c.y, d.y); }
    if y + 2 < arguments.height { output[at + (y + 2) * pitch] = vec4(a.z, b.z, c.z, d.z); }
    if y + 3 < arguments.height { output[at + (y + 3) * pitch] = vec4(a.w, b.w, c.w, d.w); }
}

@compute @workgroup_size(GROUP_ITEMS)
fn idct_residuals(@builtin(global_invocation_id) id: vec3<u32>) {
    let x = id.x % arguments.columns;
    let y = id.x / arguments.columns;
    if 8 * y >= arguments.height {
        return;
    }
    let halves = transform_block(dequantise(x, y, id.y), 0);
    let at = id.y * arguments.output_stride / 16 + x;
    store_rows(at, 8 * y, halves[0]);
    store_rows(at, 8 * y + 4, halves[1]);
}
