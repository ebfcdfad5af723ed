// From cells to pixels.

// How badly a vector in eighths predicts the odd rows of a cell's patch.
fn patch_error(cell: vec2i, vector: vec2i) -> i32 {
    var error = 0;
    for (var y = -3; y < 4; y += 2) {
        for (var x = 0; x < 8; x++) { // unrolled
            let at = centre(cell) + vec2(x - 4, y);
            let moved = blend(corners(other, p.level.samples, at + down_by(vector, 3), 0), vector, 3);
            error += abs(value_at(own, p.level.samples, at) - rounded(moved, 6));
        }
    }
    return error;
}

// Gives each cell its last vector, and its mean error in a second layer.
fn choose(group: vec2u, lane: u32, item: vec2u) {
    let cell = locate(group, item);
    if !contains(p.level.chosen, cell) {
        return;
    }
    var vector = vector_at(own, p.level.filled, cell);
    var error = patch_error(cell, vector);
    let matched = vector_at(own, p.level.verdicts, cell);
    let margin = KEEP_MARGIN + KEEP_DISTANCE * length_of(vector - matched);
    let both_stay = stays(cell, down_by(vector, 3)) & stays(cell, down_by(matched, 3));
    if (error > margin) & any(vector != matched) & both_stay {
        let matched_error = patch_error(cell, matched);
        if error > matched_error + (matched_error >> 2) + margin {
            vector = matched;
            error = matched_error;
        }
    }
    put(p.level.chosen, cell, pack(vector));
    put(second_layer(p.level.chosen), cell, u32(error >> 5));
}

// How badly a vector in 256ths predicts a pixel and its four corners.
fn pixel_error(at: vec2i, vector: vec2i) -> i32 {
    var error = 0;
    for (var index = 0; index < 5; index++) { // unrolled
        let near = at + select(neighbour(index + 3), vec2(0), index == 0);
        let moved = near + rounded_vector(vector, 8);
        error += abs(value_at(own, p.level.samples, near) - value_at(other, p.level.samples, moved));
    }
    return error;
}

fn densify(group: vec2u, lane: u32, item: vec2u) {
    let at = locate(group, item);
    if !contains(p.level.dense, at) {
        return;
    }
    let position = coarse_position(2, at);
    var words = corners(own, p.level.chosen, position, 3);
    var flow = rounded_vector(blend_vectors(words, position, 3), 1);
    var spread = 0;
    for (var corner = 0; corner < 4; corner++) { // unrolled
        spread = max(spread, length_of(32 * unpack(u32(words[corner])) - flow));
    }
    if spread > PICK_SPREAD {
        var least = ((5 * pixel_error(at, flow)) >> 3) - PICK_MARGIN;
        for (var corner = 0; corner < 4; corner++) {
            let vector = 32 * unpack(u32(words.x));
            let error = pixel_error(at, vector);
            flow = select(flow, vector, error < least);
            least = min(least, error);
            words = words.yzwx;
        }
    }
    set_flow(p.level.dense, at, flow);
}

fn enlarge(group: vec2u, lane: u32, item: vec2u) {
    let at = locate(group, item);
    if contains(p.level.dense, at) {
        set_flow(p.level.dense, at, rounded_vector(enlarged_flow(p.related.dense, 1, at), 3));
    }
}
