// What each cell of a new frame shows. An invocation has a cell.

fn course(side: i32, layer: i32, cell: vec2i) -> u32 {
    return courses[courses_start + word_of(side * COURSE_LAYERS + layer, cell)];
}

fn fixed_at(cell: vec2i) -> i32 {
    return i32(course(0, FIXED_LAYER, cell));
}

// A side's vector of the cell that lands on `cell`, or else of that which it seems to come from.
fn guess(cell: vec2i, side: i32, lands: bool) -> vec2i {
    let phase = select(WHOLE_PHASE - p.phase, p.phase, side == 0);
    var vector = unpack(course(side, 0, cell));
    if !lands {
        return unpack(course(side, 0, cell - rounded_vector(vector * phase, 18)));
    }
    let first = max(cell - LANDING_REACH, vec2(0));
    let last = min(cell + LANDING_REACH, p.cells - 1);
    var most = -INT_MAX;
    for (var y = first.y; y <= last.y; y++) {
        let row = courses_start + word_of(side * COURSE_LAYERS, vec2(0, y));
        for (var x = first.x; x <= last.x; x++) {
            let moved = unpack(courses[row + x]);
            if all(vec2(x, y) + rounded_vector(moved * phase, 18) == cell) {
                let priority = i32(course(side, RANK_LAYER, vec2(x, y))) >> 16;
                vector = select(vector, moved, priority > most);
                most = max(most, priority);
            }
        }
    }
    return vector;
}

struct Candidate {
    // In the earlier frame, and in the later.
    offsets: vec4i,
    doubts: vec2i,
    cost: i32,
}

fn consider(cell: vec2i, vector: vec2i, moves: bool) -> Candidate {
    let first = rounded_vector(vector * -p.phase, 10);
    let sources = vec4(cell + rounded_vector(first, 8), cell + rounded_vector(first + vector, 8));
    let a = unpack(course(0, CHANGE_LAYER, sources.xy));
    let b = unpack(course(1, CHANGE_LAYER, sources.zw));
    var together = select(vec2(0), rounded_vector(a + b, 1), moves);
    var apart = vec2(0);
    if moves & (p.has_both_outers != 0) {
        together = rounded_vector(a + b + 2 * median(a, b, vec2(0)), 2);
        apart = rounded_vector(a - b, 1);
    }
    let bend = (p.phase * (WHOLE_PHASE - p.phase)) >> 11;
    let earlier = first + rounded_vector((together + apart) * bend, 10);
    let later = first + vector + rounded_vector((together - apart) * bend, 10);
    let start = 8 * cell + rounded_vector(first + rounded_vector(together * bend, 10), 5);
    var cost = cost_of(start, rounded_vector(vector, 5));
    var gain = 0;
    var doubts = vec2(0);
    for (var side = 0; moves & (side < 2); side++) {
        let source = select(sources.zw, sources.xy, side == 0);
        let miss = length_of(unpack(course(side, 0, source)) * (1 - 2 * side) - vector);
        if miss <= SAME_MOTION + (length_of(vector) >> 3) {
            let alone = i32(course(side, ALONE_LAYER, source));
            gain += i32(course(side, RANK_LAYER, source) & 0xffff);
            doubts = select(doubts, HIDDEN_DOUBT * vec2(side, 1 - side), alone < cost);
            cost = min(cost, alone);
        }
    }

    let beyond = min(vec2(outside(8 * cell + rounded_vector(earlier, 5)), outside(8 * cell + rounded_vector(later, 5))), vec2(32));
    let harm = min(length_of(vector), FULL_HARM);
    let ghosts = vec2(fixed_at(sources.xy), fixed_at(sources.zw)) * harm / (8 * FULL_HARM);
    var around = 0;
    for (var index = 0; index < 4; index++) {
        around += fixed_at(cell + neighbour(index));
    }
    let fixed = max(fixed_at(cell), around >> 2);
    let fixed_cost = min(FIXED_COST * fixed + ((fixed * fixed) >> 2), MOST_FIXED_COST) * harm / FULL_HARM;
    return Candidate(
        vec4(earlier, later),
        min(doubts + LEAST_DOUBT + OUTSIDE_DOUBT * beyond * beyond + ghosts, vec2(MOST_DOUBT)),
        over((cost + COST_FLOOR) * HALVING_GAIN, HALVING_GAIN + (gain >> 1)) + fixed_cost,
    );
}

// Adds a tap to the list that has reached the word `at`, and returns where the next goes.
fn add_tap(at: i32, offset: vec2i, weight: i32) -> i32 {
    taps[at] = pack(offset);
    taps[at + 1] = u32(weight);
    return select(at, at + 2, weight > 0);
}

fn choose_taps(group: vec2u, lane: u32, item: vec2u) {
    if !is_cell(item) {
        return;
    }
    let cell = vec2i(item);
    var candidates: array<Candidate, CANDIDATES>;
    var weights: array<i32, CANDIDATES>;
    var least = INT_MAX;
    for (var index = 0; index < CANDIDATES; index++) {
        let side = i32(index > 2);
        let vector = select(vec2(0), guess(cell, side, (index & 1) == 1) * (1 - 2 * side), index > 0);
        candidates[index] = consider(cell, vector, index > 0);
        least = min(least, candidates[index].cost);
    }
    for (var index = 0; index < CANDIDATES; index++) {
        var same = index;
        for (var earlier = index - 1; earlier >= 0; earlier--) {
            let apart = dot(abs(candidates[earlier].offsets - candidates[index].offsets), vec4(1));
            same = select(same, earlier, (weights[earlier] > 0) & (apart <= SAME_OFFSETS));
        }
        let ratio = over(256 * least, candidates[index].cost);
        weights[same] += (ratio * ratio) >> 8;
    }
    var total = 0;
    for (var index = 0; index < CANDIDATES; index++) {
        total += select(0, weights[index], weights[index] >= LEAST_WEIGHT);
    }

    let lists = taps_start + TAP_WORDS * word_of(0, cell) + vec2(0, 2 * CANDIDATES);
    var ends = lists;
    var so_far = 0;
    var given = 0;
    for (var index = 0; index < CANDIDATES; index++) {
        if weights[index] >= LEAST_WEIGHT {
            so_far += weights[index];
            let weight = over(256 * so_far, total) - given;
            given += weight;
            let shares = vec2(WHOLE_PHASE - p.phase, p.phase) * candidates[index].doubts.yx;
            let earlier = over(weight * shares.x + ((shares.x + shares.y) >> 1), shares.x + shares.y);
            let offsets = candidates[index].offsets;
            ends = vec2(add_tap(ends.x, offsets.xy, earlier), add_tap(ends.y, offsets.zw, weight - earlier));
        }
    }
    for (var side = 0; side < 2; side++) { // unrolled
        if ends[side] < lists[side] + 2 * CANDIDATES {
            taps[ends[side] + 1] = 0;
        }
    }
}
