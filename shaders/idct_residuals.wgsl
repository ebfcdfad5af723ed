// Planes of coefficients to signed residuals. Follows idct.wgsl.

fn pack_pairs(low: vec4<i32>, high: vec4<i32>) -> vec4<u32> {
    return (bitcast<vec4<u32>>(low) & vec4(0xFFFFu)) | (bitcast<vec4<u32>>(high) << vec4(16u));
}

// Writes those of the four rows from `y` on that the plane has. `at` is the block's place in row 0.
fn store_rows(at: u32, y: u32, columns: Lines) {
    let a = pack_pairs(columns[0], columns[1]);
    let b = pack_pairs(columns[2], columns[3]);
    let c = pack_pairs(columns[4], columns[5]);
    let d = pack_pairs(columns[6], columns[7]);
    let pitch = p.output_pitch / 16;
    if y < p.height { output[at + y * pitch] = vec4(a.x, b.x, c.x, d.x); }
    if y + 1 < p.height { output[at + (y + 1) * pitch] = vec4(a.y, b.y, c.y, d.y); }
    if y + 2 < p.height { output[at + (y + 2) * pitch] = vec4(a.z, b.z, c.z, d.z); }
    if y + 3 < p.height { output[at + (y + 3) * pitch] = vec4(a.w, b.w, c.w, d.w); }
}

fn idct_residuals(group: vec2u, lane: u32, item: vec2u) {
    let x = item.x % p.columns;
    let y = item.x / p.columns;
    if 8 * y >= p.height {
        return;
    }
    let halves = transform_block(dequantise(x, y), 0);
    let at = u32(output_start) + x;
    store_rows(at, 8 * y, halves[0]);
    store_rows(at, 8 * y + 4, halves[1]);
}
