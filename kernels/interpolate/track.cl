// What one pair of frames tells about each cell of one side. A work-item has a cell.

#define MATCH(layer, cell) SLOT(matches)[word_of(p, p.side * MATCH_LAYERS + (layer), cell)]
#define COST(whole) cost_of(SLOT(own), SLOT(other), p.small, 8 * CELL, whole)

KERNEL(take_flow) {
    if (!is_within(CELL, LAST_CELL)) return;
    int2 at = min(8 * CELL, (int2)(p.small.width, p.small.height) - 1);
    MATCH(0, CELL) = pack(limited(unpack(SLOT(flow)[at.y * p.flow_pitch + at.x]), LONGEST));
}

KERNEL(improve) {
    if (!is_within(CELL, LAST_CELL)) return;
    int2 first = unpack(MATCH(p.guesses, CELL)), best = first, start = first;
    int least = COST(ROUNDED(first, 5));
    bool is_open = least > GOOD_COST * p.distance && outside(p.small, 8 * CELL + ROUNDED(first, 5)) == 0;
    // Eight vectors of other cells, and then four steps from the best.
    ROLLED for (int index = 0; is_open && index < 12; index++) {
        if (index == 8) start = best;
        int2 away = neighbour(index & 7) * p.distance;
        int2 vector = index < 8 ? unpack(MATCH(p.guesses, CELL + away)) : start + 32 * away;
        if (is_same(ROUNDED(vector, 5), ROUNDED(best, 5))) continue;
        int cost = COST(ROUNDED(vector, 5)) + (PULL * min(length_of(vector - first), FARTHEST) >> 5);
        if (cost < least) least = cost, best = vector;
    }
    MATCH(1 - p.guesses, CELL) = pack(best);
}

KERNEL(settle) {
    if (!is_within(CELL, LAST_CELL)) return;
    int2 vector = unpack(MATCH(p.guesses, CELL)), whole = ROUNDED(vector, 5);
    int cost = COST(whole);
    if (outside(p.small, 8 * CELL + whole) == 0) {
        int4 beside = 0;
        ROLLED for (int index = 0; index < 4; index++) beside = (int4)(beside.yzw, COST(whole + neighbour(index)));
        int2 rise = max(max(beside.xz, beside.yw) - cost, (int2)0) + FRACTION_DAMPING;
        int2 fractions = (16 * (beside.xz - beside.yw) + FRACTION_DAMPING * (vector - 32 * whole)) / rise;
        vector = 32 * whole + limited(fractions, 16);
    }
    MATCH(VECTOR_LAYER, CELL) = pack(vector);
    MATCH(COST_LAYER, CELL) = cost;
}

INLINE int4 apart(uint a, uint b) {
    return convert_int4(abs_diff(as_uchar4(a), as_uchar4(b)));
}

#define SETTLED(x, y) unpack(MATCH(VECTOR_LAYER, CELL + SCENE_REACH * (int2)(x, y)))
#define ROW_MEDIAN(y) median(SETTLED(-1, y), SETTLED(0, y), SETTLED(1, y))

KERNEL(survey) {
    if (!is_within(CELL, LAST_CELL)) return;
    int2 scene = median(ROW_MEDIAN(-1), ROW_MEDIAN(0), ROW_MEDIAN(1));
    int4 costs = 0, evidence = 0;
    ROLLED for (int y = -7; y < 8; y += 2) {
        int2 first = 8 * CELL + (int2)(-8, y);
        uint4 row = patch_row(SLOT(own), p.small, first), still = patch_row(SLOT(other), p.small, first);
        uint4 moved = patch_row(SLOT(other), p.small, first + ROUNDED(scene, 5));
        for (int word = 0; word < 4; word++) {
            int4 change = apart(row.x, moved.x);
            costs += change;
            evidence += clamp(change - FIXED_RATIO * apart(row.x, still.x) - FIXED_MARGIN, (int4)0, (int4)FIXED_CAP);
            row = row.yzwx, still = still.yzwx, moved = moved.yzwx;
        }
    }
    int gain = costs.x + costs.y + costs.z + costs.w - (int)MATCH(COST_LAYER, CELL);
    if (length_of(SETTLED(0, 0) - scene) <= OWN_MOTION) gain = 0;
    int fixed = evidence.x + evidence.y + evidence.z + evidence.w - FIXED_CHANCE;
    if (COST((int2)0) > CLEARLY_MOVES * (int)MATCH(COST_LAYER, CELL)) fixed = 0;
    MATCH(SURVEY_LAYER, CELL) = pack(max((int2)(gain, fixed), (int2)0));
}
