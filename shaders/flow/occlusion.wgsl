// The pixels that the other frame does not show. An invocation makes four, for which every row has
// room.

fn occlude(group: vec2u, lane: u32, item: vec2u) {
    let word = vec2i(item);
    let last = vec2(p.flow.width, p.flow.height) - 1;
    if (4 * word.x > last.x) | (word.y > last.y) {
        return;
    }
    var bytes = 0u;
    for (var x = 0; x < 4; x++) { // unrolled
        let at = vec2(4 * word.x + x, word.y);
        let vector = unpack(vectors[vectors_start + at.y * p.flow.pitch + at.x]);
        let moved = at + rounded_vector(vector, 5);
        let inside = clamp(moved, vec2(0), last);
        let miss = length_of(vector + unpack(reverses[reverses_start + inside.y * p.flow.pitch + inside.x]));
        let is_seen = all(moved == inside) & (miss <= HIDDEN + (length_of(vector) >> 4));
        bytes |= select(255u, 0, is_seen) << u32(8 * x);
    }
    masks[masks_start + word.y * p.mask_pitch + word.x] = bytes;
}
