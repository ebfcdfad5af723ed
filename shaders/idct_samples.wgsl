// Planes of coefficients to samples. Follows idct.wgsl.

// Writes those of the four rows from `y` on that the plane has. `at` is the block's place in row 0.
fn store_rows(at: u32, y: u32, columns: Lines) {
    let rows = pack_samples(columns);
    let pitch = p.output_pitch / 8;
    if y < p.height { output[at + y * pitch] = rows[0]; }
    if y + 1 < p.height { output[at + (y + 1) * pitch] = rows[1]; }
    if y + 2 < p.height { output[at + (y + 2) * pitch] = rows[2]; }
    if y + 3 < p.height { output[at + (y + 3) * pitch] = rows[3]; }
}

fn idct_samples(group: vec2u, lane: u32, item: vec2u) {
    let x = item.x % p.columns;
    let y = item.x / p.columns;
    if 8 * y >= p.height {
        return;
    }
    let halves = transform_block(dequantise(x, y), 128);
    let at = u32(output_start) + x;
    store_rows(at, 8 * y, halves[0]);
    store_rows(at, 8 * y + 4, halves[1]);
}

// The samples lie in the top left corner of the place of all 8 x 8.
fn idct_reduced(group: vec2u, lane: u32, item: vec2u) {
    let x = item.x % p.columns;
    let y = item.x / p.columns;
    if 8 * y >= p.height {
        return;
    }
    let rows = reduce_block(dequantise(x, y), p.side);
    let pitch = p.output_pitch / 8;
    let at = u32(output_start) + x + 8 * y * pitch;
    output[at] = vec2(rows.x, 0u);
    output[at + pitch] = vec2(rows.y, 0u);
    output[at + 2 * pitch] = vec2(rows.z, 0u);
    output[at + 3 * pitch] = vec2(rows.w, 0u);
}
