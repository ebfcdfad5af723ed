// The small copy of a frame's luma. An invocation makes four samples, for which every row has room.

fn source_word(index: i32) -> u32 {
    return frames[index];
}

fn shrink(group: vec2u, lane: u32, item: vec2u) {
    let index = i32(item.x);
    let y = i32(item.y);
    let side = 1i << p.halvings;
    if (4 * index >= p.small.width) | (y >= p.small.height) {
        return;
    }
    var sums = vec4(0);
    for (var offset = 0; offset < side * side; offset++) {
        let row = y * side + (offset >> p.halvings);
        for (var k = 0; k < 4; k++) { // unrolled
            sums[k] += element_at(frames_start, p.frame, (4 * index + k) * side + (offset & (side - 1)), row);
        }
    }
    let means = min((sums + ((1i << p.shift) >> 1)) >> vec4(p.shift), vec4(255));
    targets[targets_start + y * p.small.pitch + index] = pack(means.xz) | (pack(means.yw) << 8);
}
