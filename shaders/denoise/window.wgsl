// Following a block through the frames around its own.

// The frame at `apart` frames before (side 0) or after (side 1).
fn place_of(side: i32, apart: i32) -> i32 {
    let place = p.place + select(apart, p.places - apart, side == 0);
    return select(place - p.places, place, place < p.places);
}

fn cell_at(place: i32, layer: i32, corner: vec2i, flow: vec2i) -> u32 {
    let cell = down_by(((corner + 4) << p.shifts) + down_by(flow, 5) + 2, 2);
    return cells[cells_start + cell_index(place, layer, clamp(cell, vec2(0), p.cells - 1))];
}

fn brightness_at(corner: vec2i) -> i32 {
    return i32(cell_at(p.place, BRIGHTNESS, corner, vec2(0)) & 255);
}

// The flow to the frame that is `apart` frames away. Past the first, it goes on from `last`.
fn followed(corner: vec2i, side: i32, apart: i32, last: vec2i) -> vec2i {
    let flow = select(last, vec2(0), apart == 1);
    return flow + unpack(cell_at(place_of(side, apart - 1), side, corner, flow));
}

// Where a flow takes a corner, in 64ths.
fn moved_by(corner: vec2i, flow: vec2i) -> vec2i {
    return clamp(corner * 64 + ((2 * flow) >> p.shifts), vec2(-512), p.size * 64);
}

// The word with the top of the invocation's column, and the bit at which the sample starts in it.
fn column_at(place: i32, corner: vec2i) -> vec2i {
    let x = corner.x + own_line + MARGIN;
    return vec2(frames_start + frame_start(place) + (corner.y + MARGIN) * p.pitch + (x >> 1), 16 * (x & 1));
}

fn own_column(corner: vec2i) -> Line {
    let top = column_at(p.place, corner);
    var column: Line;
    for (var k = 0; k < 8; k++) { // unrolled
        column[k] = i32((frames[top.x + k * p.pitch] >> u32(top.y)) & 0xffff);
    }
    return column;
}

fn taps(fraction: i32) -> vec4i {
    let both = 3 * fraction * (64 - fraction);
    let first = -rounded(both * (64 - fraction), 13);
    let last = -rounded(both * fraction, 13);
    let third = 2 * fraction + first - 2 * last;
    return vec4(first, 128 - first - third - last, third, last);
}

// The coefficients of the block at `moved` in another frame, less those of `own`.
fn difference_at(place: i32, moved: vec2i, own: Line) -> Line {
    let top = column_at(place, down_by(moved, 6) - 1);
    // The taps move instead of the samples, which then need only be split.
    let across = taps(moved.x & 63);
    let four = select(vec4(0, across.xyz), across, top.y == 0);
    let fifth = select(across.w, 0, top.y == 0);
    var lines: array<i32, 11>;
    for (var k = 0; k < 11; k++) { // unrolled
        let at = top.x + k * p.pitch;
        let words = vec3(frames[at], frames[at + 1], frames[at + 2]);
        let low = vec3i(words & vec3(0xffff));
        let high = vec2i(words.xy >> vec2(16));
        lines[k] = four.x * low.x + four.y * high.x + four.z * low.y + four.w * high.y + fifth * low.z;
    }
    let down = taps(moved.y & 63);
    var column: Line;
    for (var k = 0; k < 8; k++) { // unrolled
        let sum = down.x * lines[k] + down.y * lines[k + 1] + down.z * lines[k + 2] + down.w * lines[k + 3];
        column[k] = rounded(sum, 14) - own[k];
    }
    return dct(column);
}
