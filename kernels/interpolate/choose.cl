// What each cell of a new frame shows. A work-item has a cell.

#define COURSE(side, layer, cell) courses[word_of(p, (side) * COURSE_LAYERS + (layer), cell)]
#define FIXED(cell) (int)COURSE(0, FIXED_LAYER, cell)

// A side's vector of the cell that lands on `cell`, or else of that which it seems to come from.
INLINE int2 guess(global const uint *courses, Parameters p, int2 cell, int side, bool lands) {
    int phase = side == 0 ? p.phase : WHOLE_PHASE - p.phase, most = INT_MIN;
    int2 vector = unpack(COURSE(side, 0, cell));
    if (!lands) return unpack(COURSE(side, 0, cell - ROUNDED(vector * phase, 18)));
    int2 first = max(cell - LANDING_REACH, (int2)0), last = min(cell + LANDING_REACH, LAST_CELL);
    for (int y = first.y; y <= last.y; y++) {
        global const uint *row = &COURSE(side, 0, (int2)(0, y));
        for (int x = first.x; x <= last.x; x++) {
            int2 from = (int2)(x, y), moved = unpack(row[x]);
            if (!is_same(from + ROUNDED(moved * phase, 18), cell)) continue;
            int priority = (int)COURSE(side, RANK_LAYER, from) >> 16;
            if (priority > most) most = priority, vector = moved;
        }
    }
    return vector;
}

typedef struct {
    // In the earlier frame, and in the later.
    int4 offsets;
    int2 doubts;
    int cost;
} Candidate;

INLINE void consider(global const uint *own, global const uint *other, global const uint *courses,
                     Parameters p, int2 cell, int2 vector, bool moves, Candidate *candidate) {
    int2 first = ROUNDED(vector * -p.phase, 10), centre = 8 * cell, common = 0, apart = 0;
    int4 sources = cell.xyxy + ROUNDED((int4)(first, first + vector), 8);
    int2 a = unpack(COURSE(0, CHANGE_LAYER, sources.xy)), b = unpack(COURSE(1, CHANGE_LAYER, sources.zw));
    if (moves) common = ROUNDED(a + b, 1);
    if (moves && p.has_both_outers) {
        common = ROUNDED(a + b + 2 * median(a, b, (int2)0), 2), apart = ROUNDED(a - b, 1);
    }
    int bend = p.phase * (WHOLE_PHASE - p.phase) >> 11, length = length_of(vector), gain = 0;
    int4 offsets = (int4)(first, first + vector) + ROUNDED((int4)(common + apart, common - apart) * bend, 10);
    int2 start = centre + ROUNDED(first + ROUNDED(common * bend, 10), 5), doubts = 0;
    int cost = cost_of(own, other, p.small, start, ROUNDED(vector, 5));
    for (int side = 0; moves && side < 2; side++) {
        int2 source = side == 0 ? sources.xy : sources.zw;
        if (length_of(unpack(COURSE(side, 0, source)) * (1 - 2 * side) - vector) > SAME_MOTION + (length >> 3)) continue;
        gain += COURSE(side, RANK_LAYER, source) & 0xffff;
        int alone = COURSE(side, ALONE_LAYER, source);
        if (alone < cost) cost = alone, doubts = HIDDEN_DOUBT * (int2)(side, 1 - side);
    }

    int4 places = centre.xyxy + ROUNDED(offsets, 5);
    int2 beyond = min((int2)(outside(p.small, places.xy), outside(p.small, places.zw)), (int2)32);
    int harm = min(length, FULL_HARM), around = 0;
    int2 ghosts = (int2)(FIXED(sources.xy), FIXED(sources.zw)) * harm / (8 * FULL_HARM);
    for (int index = 0; index < 4; index++) around += FIXED(cell + neighbour(index));
    int fixed = max(FIXED(cell), around >> 2);
    int fixed_cost = min(FIXED_COST * fixed + (fixed * fixed >> 2), MOST_FIXED_COST) * harm / FULL_HARM;
    candidate->offsets = offsets;
    candidate->doubts = min(doubts + LEAST_DOUBT + OUTSIDE_DOUBT * beyond * beyond + ghosts, (int2)MOST_DOUBT);
    candidate->cost = over((cost + COST_FLOOR) * HALVING_GAIN, HALVING_GAIN + (gain >> 1)) + fixed_cost;
}

KERNEL(choose_taps) {
    if (!is_within(CELL, LAST_CELL)) return;
    Candidate candidates[CANDIDATES];
    int weights[CANDIDATES], least = INT_MAX, total = 0;
    ROLLED for (int index = 0; index < CANDIDATES; index++) {
        int side = index > 2;
        int2 vector = index == 0 ? (int2)0 : guess(SLOT(courses), p, CELL, side, index & 1) * (1 - 2 * side);
        consider(SLOT(own), SLOT(other), SLOT(courses), p, CELL, vector, index > 0, &candidates[index]);
        least = min(least, candidates[index].cost);
    }
    for (int index = 0; index < CANDIDATES; index++) {
        int same = index, ratio = over(256 * least, candidates[index].cost);
        for (int earlier = index - 1; earlier >= 0; earlier--) {
            int4 apart = candidates[earlier].offsets - candidates[index].offsets;
            if (weights[earlier] > 0 && length_of(apart.xy) + length_of(apart.zw) <= SAME_OFFSETS) same = earlier;
        }
        weights[index] = 0;
        weights[same] += ratio * ratio >> 8;
    }
    for (int index = 0; index < CANDIDATES; index++) total += weights[index] >= LEAST_WEIGHT ? weights[index] : 0;

    global uint *taps = SLOT(taps) + TAP_WORDS * word_of(p, 0, CELL);
    int so_far = 0, given = 0;
    int2 counts = 0;
    ROLLED for (int index = 0; index < CANDIDATES; index++) {
        if (weights[index] < LEAST_WEIGHT) continue;
        so_far += weights[index];
        int weight = over(256 * so_far, total) - given;
        given += weight;
        int2 shares = (int2)(WHOLE_PHASE - p.phase, p.phase) * candidates[index].doubts.yx;
        int earlier = over(weight * shares.x + ((shares.x + shares.y) >> 1), shares.x + shares.y);
        int4 offsets = candidates[index].offsets;
        if (earlier > 0) vstore2((uint2)(pack(offsets.xy), earlier), counts.x, taps), counts.x += 1;
        if (earlier < weight) vstore2((uint2)(pack(offsets.zw), weight - earlier), CANDIDATES + counts.y, taps), counts.y += 1;
    }
    if (counts.x < CANDIDATES) taps[2 * counts.x + 1] = 0;
    if (counts.y < CANDIDATES) taps[2 * (CANDIDATES + counts.y) + 1] = 0;
}
