// What the pairs before and after add to the matches of a pair. A work-item has a cell.

#define MATCH(pair, side, layer) (pair)[word_of(p, (side) * MATCH_LAYERS + (layer), CELL)]
#define COURSE(side, layer) SLOT(courses)[word_of(p, (side) * COURSE_LAYERS + (layer), CELL)]
#define FIXED(pair) (int)(min(MATCH(pair, 0, SURVEY_LAYER) >> 16, MATCH(pair, 1, SURVEY_LAYER) >> 16))

KERNEL(follow) {
    if (!is_within(CELL, LAST_CELL)) return;
    int confirmed = -1;
    for (int side = 0; side < 2; side++) {
        global const uint *outer = side == 0 ? SLOT(before) : SLOT(after);
        int stretch = side == 0 ? p.stretches.x : p.stretches.y, scale = side == 0 ? p.scales.x : p.scales.y;
        int2 vector = unpack(MATCH(SLOT(matches), side, VECTOR_LAYER)), change = 0;
        int cost = MATCH(SLOT(matches), side, COST_LAYER), gain = MATCH(SLOT(matches), side, SURVEY_LAYER) & 0xffff;
        int alone = INT_MAX;
        if (stretch != 0) {
            int2 back = limited(ROUNDED(unpack(MATCH(outer, 1 - side, VECTOR_LAYER)) * stretch, 8), LONGEST);
            int outer_cost = MATCH(outer, 1 - side, COST_LAYER), longest = length_of(vector) + CHANGE_MARGIN;
            if (cost > (3 * outer_cost >> 1) + HIDDEN_MARGIN && length_of(vector + back) > HIDDEN_CHANGE) {
                cost = alone = min(2 * outer_cost + HIDDEN_COST, 32767);
                vector = -back, gain = 0;
            } else {
                change = limited(ROUNDED((vector + back) * scale, 8), longest);
            }
            confirmed = max(confirmed, 2 * FIXED(outer));
        }
        COURSE(side, 0) = pack(vector);
        COURSE(side, CHANGE_LAYER) = pack(change);
        COURSE(side, RANK_LAYER) = pack((int2)(gain, gain - cost));
        COURSE(side, ALONE_LAYER) = alone;
    }
    COURSE(0, FIXED_LAYER) = min(FIXED(SLOT(matches)), confirmed < 0 ? INT_MAX : confirmed);
}
