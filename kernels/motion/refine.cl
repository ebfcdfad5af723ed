// Picks the best of a few candidates for each block, and improves it by steps. TEAM work-items
// share a block, and each scores one of the vectors of a round. Where a round has few different
// vectors, several work-items share a vector, and each takes a band of the block's rows.

// Candidate number `index` of the block around `center`.
INLINE int2 candidate(global const uint *field, constant Parameters *p, int2 center, int2 hint,
                      int index) {
    // Where there are no hints, `hint` is the zero that takes their place in the order.
    int2 vector = index == p->tap_count ? hint : (int2)0;
    if (index < p->tap_count) {
        vector = vector_at(field, p->seeds, center, unpack_vector(p->taps[index]));
    }
    return clamp((vector + p->unit / 2) & -p->unit, (int2)-p->limit, (int2)p->limit);
}

// The work-item's two candidates. After a plain loop from `member`, Rusticl 22 computes wrong vectors.
#define FOR_OWN_CANDIDATES(index)                                                \
    _Pragma("unroll") for (int k = 0, index = member; k < 2; k++, index += TEAM) \
    if (index < p->candidates)

KERNEL(refine) {
    local uint band_costs[GROUP];
    // A score and its vector.
    local uint2 offers[GROUP];
    // Two candidates for each work-item, and for each team a bit for those that repeat none before.
    local uint candidates[2 * GROUP], fresh[GROUP / TEAM];
    Matcher matcher = {SLOT(currents), SLOT(references), p->plane, p->satd != 0, p->unit < 4};
    global uint *field = SLOT(fields);
    uint lane = LANE, member = lane % TEAM, team = lane / TEAM;
    int2 cell = (int2)(ITEM_X / TEAM, GROUP_Y);
    bool in_grid = cell.x < p->output.count.x;
    int2 center = block_corner(p->output, cell) + block_size(p->output) / 2;
    int2 support = XY(p->support), corner = center - support / 2;
    int2 hint = hint_at(field, p->hints, center) * p->hint_sign;
    int2 left = vector_at(field, p->seeds, center, (int2)(-1, 0));
    int2 right = vector_at(field, p->seeds, center, (int2)(1, 0));
    int2 above = vector_at(field, p->seeds, center, (int2)(0, -1));
    int2 below = vector_at(field, p->seeds, center, (int2)(0, 1));

#if HELD
    local HeldRow held[GROUP / TEAM * HELD];
    matcher.held = held + team * HELD, matcher.top = corner.y;
    ROLLED for (int y = member; y < support.y; y += TEAM) {
        uint words[STRIP + 1];
        fetch(words, matcher.current, p->plane, corner.x, corner.y + y);
        #pragma unroll
        for (int k = 0; k < STRIP; k++) held[team * HELD + y].words[k] = words[k];
    }
#endif
    local uint *own_candidates = candidates + 2 * TEAM * team;
    if (member == 0) fresh[team] = 0;
    FOR_OWN_CANDIDATES(index) {
        own_candidates[index] = pack_vector(candidate(field, p, center, hint, index));
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    FOR_OWN_CANDIDATES(index) {
        int first = 0;
        ROLLED while (own_candidates[first] != own_candidates[index]) first++;
        if (first == index) atomic_or(fresh + team, 1u << index);
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    uint2 best = (uint2)(UINT_MAX, 0);
    int first_step = (p->candidates + TEAM - 1) / TEAM;
    uint waiting = fresh[team];
    for (int turn = 0; turn < first_step + p->step_count; turn++) {
        // The candidates that are left, or the directions of this round's step, as bits.
        int2 size_and_mask = (int2)(0, waiting);
        if (turn >= first_step) size_and_mask = unpack_vector(p->steps[turn - first_step]);
        matcher.fractional |= (size_and_mask.x & 3) != 0;
        uint mask = size_and_mask.y, count = popcount(mask);
        // Bands are at least four rows high.
        uint shift = min(count > TEAM / 2 ? 0 : count > TEAM / 4 ? 1 : 2, support.y >> 3);
        uint rank = member >> shift, band = member - (rank << shift);
        bool wanted = in_grid && rank < count;
        ROLLED for (uint earlier = 0; wanted && earlier < rank; earlier++) mask &= mask - 1;
        if (turn + 1 < first_step) {
            ROLLED for (int taken = 0; taken < TEAM; taken++) waiting &= waiting - 1;
        }

        int2 vector = 0;
        if (wanted) {
            int index = 31 - clz(mask & -mask);
            if (turn < first_step) {
                vector = unpack_vector(own_candidates[index]);
            } else {
                int2 direction = unpack_vector(p->directions[index]);
                vector = unpack_vector(best.y) + direction * size_and_mask.x;
                vector = clamp(vector, (int2)-p->limit, (int2)p->limit);
            }
            int2 size = (int2)(support.x, support.y >> shift);
            band_costs[lane] = cost(matcher, corner + (int2)(0, band * size.y), size, vector);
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
            int2 plane = (int2)(p->plane.width, p->plane.height);
            bool is_first = turn + member == 0;
            if (is_first && !is_within(target_of(p->output, cell, vector, plane), plane)) {
                score >>= p->leaving_shift;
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
    if (in_grid && member == 0) field[cell_index(p->output, cell)] = best.y;
}
