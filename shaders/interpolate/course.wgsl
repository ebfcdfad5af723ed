// What the pairs before and after add to the matches of a pair. An invocation has a cell.

// A word of the pair before (0), of that after (1), or of the pair itself (2).
fn match_word(pair: i32, side: i32, layer: i32, cell: vec2i) -> u32 {
    let at = word_of(side * MATCH_LAYERS + layer, cell);
    if pair == 0 {
        return before[before_start + at];
    } else if pair == 1 {
        return after[after_start + at];
    }
    return matches[matches_start + at];
}

fn fixed_in(pair: i32, cell: vec2i) -> i32 {
    return i32(min(match_word(pair, 0, SURVEY_LAYER, cell) >> 16, match_word(pair, 1, SURVEY_LAYER, cell) >> 16));
}

fn put(side: i32, layer: i32, cell: vec2i, word: u32) {
    courses[courses_start + word_of(side * COURSE_LAYERS + layer, cell)] = word;
}

fn follow(group: vec2u, lane: u32, item: vec2u) {
    if !is_cell(item) {
        return;
    }
    let cell = vec2i(item);
    var confirmed = -1;
    for (var side = 0; side < 2; side++) { // unrolled
        var vector = unpack(match_word(2, side, VECTOR_LAYER, cell));
        var cost = i32(match_word(2, side, COST_LAYER, cell));
        var gain = i32(match_word(2, side, SURVEY_LAYER, cell) & 0xffff);
        var change = vec2(0);
        var alone = INT_MAX;
        if p.stretches[side] != 0 {
            let outer = unpack(match_word(side, 1 - side, VECTOR_LAYER, cell));
            let back = limited(rounded_vector(outer * p.stretches[side], 8), LONGEST);
            let outer_cost = i32(match_word(side, 1 - side, COST_LAYER, cell));
            if (cost > ((3 * outer_cost) >> 1) + HIDDEN_MARGIN) & (length_of(vector + back) > HIDDEN_CHANGE) {
                alone = min(2 * outer_cost + HIDDEN_COST, 32767);
                cost = alone;
                vector = -back;
                gain = 0;
            } else {
                change = limited(rounded_vector((vector + back) * p.scales[side], 8), length_of(vector) + CHANGE_MARGIN);
            }
            confirmed = max(confirmed, 2 * fixed_in(side, cell));
        }
        put(side, 0, cell, pack(vector));
        put(side, CHANGE_LAYER, cell, pack(change));
        put(side, RANK_LAYER, cell, pack(vec2(gain, gain - cost)));
        put(side, ALONE_LAYER, cell, u32(alone));
    }
    put(0, FIXED_LAYER, cell, u32(min(fixed_in(2, cell), select(confirmed, INT_MAX, confirmed < 0))));
}
