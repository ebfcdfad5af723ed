// Warping a plane. An invocation makes four samples, for which every row has room.

fn source_word(index: i32) -> u32 {
    return sources[index];
}

fn apply(across: vec4i, down: vec4i, at: vec2i) -> vec2i {
    return vec2(across.x, down.x) * at.x + vec2(across.y, down.y) * at.y + vec2(across.z, down.z);
}

// Where a sample comes from, in 64ths.
fn source_of(at: vec2i) -> vec2i {
    if p.flow_pitch == 0 {
        return apply(p.high_x, p.high_y, at) + down_by(apply(p.low_x, p.low_y, at), LOW_BITS);
    }
    let luma = at << p.halvings;
    let flow = 2 * unpack(vectors[vectors_start + luma.y * p.flow_pitch + luma.x]);
    return at * 64 + vec2(rounded(flow.x, p.halvings.x), rounded(flow.y, p.halvings.y));
}

fn warp(group: vec2u, lane: u32, item: vec2u) {
    let index = i32(item.x);
    let y = i32(item.y);
    if (4 * index >= p.made.width) | (y >= p.made.height) {
        return;
    }
    var values = vec4(0);
    for (var x = 4 * index; x < 4 * index + 4; x++) {
        let position = source_of(vec2(min(x, p.made.width - 1), y));
        values = vec4(values.yzw, bicubic(sources_start, p.source, position, (1i << p.made.depth) - 1));
    }
    let row = targets_start + y * p.made.pitch;
    if p.made.depth == 8 {
        targets[row + index] = pack(values.xz) | (pack(values.yw) << 8);
    } else {
        targets[row + 2 * index] = pack(values.xy);
        targets[row + 2 * index + 1] = pack(values.zw);
    }
}
