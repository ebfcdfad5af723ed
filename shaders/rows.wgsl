// Copies rows of bytes between any offsets and pitches, which wgpu's own copies cannot.
// An invocation owns one word of the target, and keeps the bytes of it that are in no row.

fn copy_rows(group: vec2u, lane: u32, item: vec2u) {
    let index = item.x;
    var word = 0u;
    var mask = 0u;
    for (var byte = 0u; byte < 4; byte++) {
        let at = 4 * index + byte - p.target_offset;
        let y = at / p.target_pitch;
        let x = at - y * p.target_pitch;
        if 4 * index + byte >= p.target_offset && x < p.width && y < p.height {
            let place = p.source_offset + y * p.source_pitch + x;
            word |= ((source[u32(source_start) + place / 4] >> (place % 4 * 8)) & 255) << (8 * byte);
            mask |= 255u << (8 * byte);
        }
    }
    if mask != 0 {
        let own = u32(result_start) + index;
        result[own] = (result[own] & ~mask) | word;
    }
}
