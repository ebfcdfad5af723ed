// Picks the best of a few candidates for each block, and improves it by steps. TEAM work-items
// share a block, and each scores one of the vectors of a round. Where a round has few vectors,
// several work-items share a vector, and each takes a band of the block's rows.

KERNEL(refine) {
    local uint band_costs[GROUP];
    // A score and its vector.
    local uint2 offers[GROUP];
    Matcher matcher =
        {SLOT(currents), SLOT(references), p->plane, p->satd != 0, p->fractional != 0};
    global uint *field = SLOT(fields);
    uint lane = LANE, member = lane % TEAM;
    int2 cell = (int2)(ITEM_X / TEAM, GROUP_Y);
    bool in_grid = cell.x < p->output.count.x;
    int2 center = block_corner(p->output, cell) + block_size(p->output) / 2;
    int2 support = XY(p->support);
    int2 hint = hint_at(field, p->hints, center) * p->hint_sign;
    int2 left = vector_at(field, p->seeds, center, (int2)(-1, 0));
    int2 right = vector_at(field, p->seeds, center, (int2)(1, 0));
    int2 above = vector_at(field, p->seeds, center, (int2)(0, -1));
    int2 below = vector_at(field, p->seeds, center, (int2)(0, 1));

    uint2 best = (uint2)(UINT_MAX, 0);
    int first_step = (p->candidates + TEAM - 1) / TEAM;
    for (int turn = 0; turn < first_step + p->step_count; turn++) {
        // The candidates of this round, or the directions of its step, as bits.
        int2 size_and_mask = (int2)(0, (1 << clamp(p->candidates - turn * TEAM, 0, TEAM)) - 1);
        if (turn >= first_step) size_and_mask = unpack_vector(p->steps[turn - first_step]);
        uint mask = size_and_mask.y, count = popcount(mask);
        // Bands are at least four rows high.
        uint shift = min(count > TEAM / 2 ? 0 : count > TEAM / 4 ? 1 : 2, support.y >> 3);
        uint rank = member >> shift, band = member - (rank << shift);
        ROLLED for (uint earlier = 0; earlier < rank; earlier++) mask &= mask - 1;

        int2 vector = 0;
        if (turn < first_step) {
            int index = turn * TEAM + rank;
            // Where there are no hints, `hint` is the zero that takes their place in the order.
            if (index == p->tap_count) vector = hint;
            if (index < p->tap_count) {
                vector = vector_at(field, p->seeds, center, unpack_vector(p->taps[index]));
            }
            vector = (vector + p->unit / 2) & -p->unit;
        } else if (mask != 0) {
            int2 direction = unpack_vector(p->directions[31 - clz(mask & -mask)]);
            vector = unpack_vector(best.y) + direction * size_and_mask.x;
        }
        vector = clamp(vector, (int2)-p->limit, (int2)p->limit);

        bool wanted = in_grid && mask != 0;
        if (wanted) {
            int2 size = (int2)(support.x, support.y >> shift);
            band_costs[lane] =
                cost(matcher, center - support / 2 + (int2)(0, band * size.y), size, vector);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        uint score = UINT_MAX;
        if (wanted && band == 0) {
            score = 0;
            ROLLED for (uint other = 0; other < 1 << shift; other++) {
                score += band_costs[lane + other];
            }
            if (p->smoothness) {
                uint pull = min(apart(vector, left), p->cap) + min(apart(vector, right), p->cap) +
                            min(apart(vector, above), p->cap) + min(apart(vector, below), p->cap);
                score += (p->lambda + (min(score, p->cost_limit) * p->relative >> 8)) * pull >> 4;
            } else {
                score += p->lambda * (rate_bits(vector.x - hint.x) + rate_bits(vector.y - hint.y));
            }
        }
        offers[lane] = (uint2)(max(score, p->least_score), pack_vector(vector));
        barrier(CLK_LOCAL_MEM_FENCE);
        #pragma unroll
        for (int other = 0; other < TEAM; other++) {
            uint2 offer = offers[lane - member + other];
            if (offer.x < best.x) best = offer;
        }
    }
    if (in_grid && member == 0) {
        field[p->output.offset + cell.y * p->output.count.x + cell.x] = best.y;
    }
}
