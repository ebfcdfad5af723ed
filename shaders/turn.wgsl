// Turns or mirrors a plane of pixels. An invocation makes one word of a row.

fn turn(group: vec2u, lane: u32, item: vec2u) {
    if 4 * item.x >= p.row_bytes || item.y >= p.height {
        return;
    }
    var packed = 0u;
    for (var byte = 0u; byte < 4; byte++) {
        let at = min(4 * item.x + byte, p.row_bytes - 1);
        let pixel = p.origin + i32(at / p.channels) * p.x_step + i32(item.y) * p.y_step;
        let offset = u32(pixel) + at % p.channels;
        let word = stored[u32(stored_start) + offset / 4];
        packed |= ((word >> (8 * (offset % 4))) & 255) << (8 * byte);
    }
    turned[u32(turned_start) + item.y * p.pitch + item.x] = packed;
}
