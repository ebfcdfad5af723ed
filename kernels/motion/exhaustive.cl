// Exhaustive search at any depth and by either metric: a group a block, a work-item an offset.

KERNEL(exhaustive) {
    local uint best_scores[PARTS], best_ties[PARTS];
    Matcher matcher = {SLOT(currents), SLOT(references), p.plane, p.satd != 0, false};
    global uint *field = SLOT(fields);
    int lane = LANE, span = 2 * p.window.range.x + 1;
    int2 cell = (int2)(GROUP_X, GROUP_Y);
    int2 corner = block_corner(p.window.blocks, cell);
    int2 predictor = predictor_of(field, p.window, corner), center = window_center(predictor);
    if (lane < PARTS) best_scores[lane] = best_ties[lane] = UINT_MAX;
    barrier(CLK_LOCAL_MEM_FENCE);

    uint scores[PARTS], ties[PARTS];
    #pragma unroll
    for (int part = 0; part < PARTS; part++) scores[part] = ties[part] = UINT_MAX;
    // A large window takes several launches, and each tries the winners so far again.
    int earlier = p.first > 0 ? PARTS : 0;
    for (int index = p.first - earlier + lane; index < p.end; index += GROUP) {
        int2 offset = (int2)(index % span - p.window.range.x, index / span - p.window.range.y);
        if (index < p.first) {
            offset = (unpack_vector(field[winner_index(p.window, cell, lane)]) >> 2) - center;
        }
        int2 vector = 4 * (center + offset);
        uint penalty = offset_penalty(p.window, offset.x, predictor.x) +
                       offset_penalty(p.window, offset.y, predictor.y);
        uint4 quarters = 0;
#if PARTS == 1
        quarters.x = cost(matcher, corner, block_size(p.window.blocks), vector);
#else
        for (int quarter = 0; quarter < 4; quarter++) {
            int2 inner = corner + 8 * (int2)(quarter % 2, quarter / 2);
            quarters = (uint4)(quarters.yzw, cost(matcher, inner, (int2)8, vector));
        }
#endif
        uint tie = tie_key(offset);
        #pragma unroll
        for (int part = 0; part < PARTS; part++) {
            uint score = part_cost(part, quarters.x, quarters.y, quarters.z, quarters.w) + penalty;
            if (score < scores[part] || (score == scores[part] && tie < ties[part])) {
                scores[part] = score;
                ties[part] = tie;
            }
        }
    }

    #pragma unroll
    for (int part = 0; part < PARTS; part++) atomic_min(&best_scores[part], scores[part]);
    barrier(CLK_LOCAL_MEM_FENCE);
    #pragma unroll
    for (int part = 0; part < PARTS; part++) {
        if (scores[part] == best_scores[part]) atomic_min(&best_ties[part], ties[part]);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lane < PARTS) {
        int2 vector = 4 * (center + tie_offset(best_ties[lane]));
        field[winner_index(p.window, cell, lane)] = pack_vector(vector);
    }
}
