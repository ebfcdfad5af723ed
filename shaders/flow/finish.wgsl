// The vectors and the confidence of the frame's pixels. An invocation makes four, for which every
// row has room.

fn finish(group: vec2u, lane: u32, item: vec2u) {
    let word = locate(group, item);
    if (4 * word.x >= p.frame.width) | (word.y >= p.frame.height) {
        return;
    }
    var packed = vec4u(0);
    var bytes = 0u;
    for (var x = 0; x < 4; x++) { // unrolled
        let at = vec2(4 * word.x + x, word.y);
        let flow = rounded_vector(enlarged_flow(p.level.dense, p.halvings, at), p.halvings + 5);
        packed[x] = pack(limited(flow, 32767));
        let position = coarse_position(p.cell_shift, at);
        let verdicts = corners(own, second_layer(p.related.verdicts), position, p.cell_shift + 1);
        let confidence = blend(verdicts >> vec4(16), position, p.cell_shift + 1);
        bytes |= u32(rounded(confidence, 2 * p.cell_shift + 2)) << u32(8 * x);
    }
    vectors[vectors_start + word.y * (p.pitches.x >> 2) + word.x] = packed;
    confidences[confidences_start + word.y * p.pitches.y + word.x] = bytes;
}
