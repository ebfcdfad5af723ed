// Frames and flow into a session's memory, and results out of it.

fn source_word(index: i32) -> u32 {
    return sources[index];
}

fn sixteen_bits(x: i32, y: i32) -> i32 {
    return min(element_at(sources_start, p.frame, x, y), (1i << p.frame.depth) - 1) << (16 - p.frame.depth);
}

// An invocation makes two samples.
fn keep_plane(group: vec2u, lane: u32, item: vec2u) {
    let at = vec2i(item);
    if (at.x >= p.pitch) | (at.y >= p.size.y + 2 * MARGIN) {
        return;
    }
    let x = 2 * at.x - MARGIN;
    let y = mirrored(at.y - MARGIN, p.size.y);
    let both = vec2(sixteen_bits(mirrored(x, p.size.x), y), sixteen_bits(mirrored(x + 1, p.size.x), y));
    targets[targets_start + frame_start(p.place) + at.y * p.pitch + at.x] = pack(both);
}

// One of sixteen points around a cell, at odd multiples of `spacing`.
fn around(cell: vec2i, index: i32, spacing: i32) -> vec2i {
    return 4 * cell + (2 * vec2(index & 3, index >> 2) - 3) * spacing;
}

fn note_brightness(group: vec2u, lane: u32, item: vec2u) {
    let cell = vec2i(item);
    if !is_within(cell, p.cells - 1) {
        return;
    }
    var sum = 0;
    for (var k = 0; k < 16; k++) {
        let at = around(cell, k, 1);
        sum += sixteen_bits(at.x, at.y);
    }
    targets[targets_start + cell_index(p.place, BRIGHTNESS, cell)] = u32(sum >> 12);
}

fn flow_at(at: vec2i) -> vec2i {
    return unpack(u32(element_at(sources_start, p.frame, at.x, at.y)));
}

fn note_motion(group: vec2u, lane: u32, item: vec2u) {
    let cell = vec2i(item);
    if !is_within(cell, p.cells - 1) {
        return;
    }
    let own = flow_at(4 * cell);
    var sum = vec2(0);
    for (var k = 0; k < 16; k++) {
        sum += limited(flow_at(around(cell, k, 2)) - own, FLOW_SPREAD);
    }
    targets[targets_start + cell_index(p.place, p.layer, cell)] = pack(own + rounded_vector(sum, 4));
}

// An invocation makes one word.
fn store_plane(group: vec2u, lane: u32, item: vec2u) {
    let at = vec2i(item);
    let spare = 16 - p.frame.depth;
    let count = select(2, 4, p.frame.depth == 8);
    if (at.x * count >= p.size.x) | (at.y >= p.size.y) {
        return;
    }
    var word = 0u;
    for (var k = 0; k < count; k++) {
        let value = sources[sources_start + work_index(p.layer, min(at.x * count + k, p.size.x - 1), at.y)];
        word |= (min(value + ((1u << spare) >> 1), 65535) >> spare) << u32(k * 32 / count);
    }
    targets[targets_start + at.y * p.frame.pitch + at.x] = word;
}
