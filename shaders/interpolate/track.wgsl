// What one pair of frames tells about each cell of one side. An invocation has a cell.

fn match_at(layer: i32, cell: vec2i) -> i32 {
    return matches_start + word_of(p.side * MATCH_LAYERS + layer, cell);
}

fn vector_at(layer: i32, cell: vec2i) -> vec2i {
    return unpack(matches[match_at(layer, cell)]);
}

fn take_flow(group: vec2u, lane: u32, item: vec2u) {
    if is_cell(item) {
        let at = min(8 * vec2i(item), vec2(p.small.width, p.small.height) - 1);
        let vector = unpack(flow[flow_start + at.y * p.flow_pitch + at.x]);
        matches[match_at(0, vec2i(item))] = pack(limited(vector, LONGEST));
    }
}

fn improve(group: vec2u, lane: u32, item: vec2u) {
    if !is_cell(item) {
        return;
    }
    let cell = vec2i(item);
    let first = vector_at(p.guesses, cell);
    var best = first;
    var start = first;
    var least = cost_of(8 * cell, rounded_vector(first, 5));
    let is_open = (least > GOOD_COST * p.distance) & (outside(8 * cell + rounded_vector(first, 5)) == 0);
    // Eight vectors of other cells, and then four steps from the best.
    for (var index = 0; is_open & (index < 12); index++) {
        start = select(start, best, index == 8);
        let away = neighbour(index & 7) * p.distance;
        let vector = select(start + 32 * away, vector_at(p.guesses, cell + away), index < 8);
        let whole = rounded_vector(vector, 5);
        if any(whole != rounded_vector(best, 5)) {
            let cost = cost_of(8 * cell, whole) + ((PULL * min(length_of(vector - first), FARTHEST)) >> 5);
            best = select(best, vector, cost < least);
            least = min(least, cost);
        }
    }
    matches[match_at(1 - p.guesses, cell)] = pack(best);
}

fn settle(group: vec2u, lane: u32, item: vec2u) {
    if !is_cell(item) {
        return;
    }
    let cell = vec2i(item);
    var vector = vector_at(p.guesses, cell);
    let whole = rounded_vector(vector, 5);
    let cost = cost_of(8 * cell, whole);
    if outside(8 * cell + whole) == 0 {
        var beside = vec4(0);
        for (var index = 0; index < 4; index++) {
            beside = vec4(beside.yzw, cost_of(8 * cell, whole + neighbour(index)));
        }
        let rise = max(max(beside.xz, beside.yw) - cost, vec2(0)) + FRACTION_DAMPING;
        let fractions = (16 * (beside.xz - beside.yw) + FRACTION_DAMPING * (vector - 32 * whole)) / rise;
        vector = 32 * whole + limited(fractions, 16);
    }
    matches[match_at(VECTOR_LAYER, cell)] = pack(vector);
    matches[match_at(COST_LAYER, cell)] = u32(cost);
}

fn apart(a: u32, b: u32) -> vec4i {
    let bytes = vec4u(0, 8, 16, 24);
    return abs(vec4i((vec4(a) >> bytes) & vec4(255)) - vec4i((vec4(b) >> bytes) & vec4(255)));
}

fn row_median(cell: vec2i) -> vec2i {
    let away = vec2(SCENE_REACH, 0);
    return median(vector_at(VECTOR_LAYER, cell - away), vector_at(VECTOR_LAYER, cell), vector_at(VECTOR_LAYER, cell + away));
}

fn survey(group: vec2u, lane: u32, item: vec2u) {
    if !is_cell(item) {
        return;
    }
    let cell = vec2i(item);
    let scene = median(row_median(cell - vec2(0, SCENE_REACH)), row_median(cell), row_median(cell + vec2(0, SCENE_REACH)));
    var costs = vec4(0);
    var evidence = vec4(0);
    for (var y = -7; y < 8; y += 2) {
        let first = 8 * cell + vec2(-8, y);
        let row = patch_row(true, first);
        let still = patch_row(false, first);
        let moved = patch_row(false, first + rounded_vector(scene, 5));
        for (var k = 0; k < 4; k++) { // unrolled
            let change = apart(row[k], moved[k]);
            costs += change;
            evidence += clamp(change - FIXED_RATIO * apart(row[k], still[k]) - FIXED_MARGIN, vec4(0), vec4(FIXED_CAP));
        }
    }
    let moves_by_itself = length_of(vector_at(VECTOR_LAYER, cell) - scene) > OWN_MOTION;
    let cost = i32(matches[match_at(COST_LAYER, cell)]);
    let gain = select(0, dot(costs, vec4(1)) - cost, moves_by_itself);
    let fixed = select(dot(evidence, vec4(1)) - FIXED_CHANCE, 0, cost_of(8 * cell, vec2(0)) > CLEARLY_MOVES * cost);
    matches[match_at(SURVEY_LAYER, cell)] = pack(max(vec2(gain, fixed), vec2(0)));
}
