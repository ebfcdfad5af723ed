// Picks the best of a few candidates for each block, and improves it by steps. A block has a TEAM
// of work-items, and in each round every one of them scores one vector.

typedef struct {
    Image plane;
    Array output, seeds, hints;
    uint taps[32], directions[8], steps[16];
    int tap_count, candidates, step_count, hint_sign;
    int support_width, support_height, satd, fractional;
    int unit, limit, smoothness;
    uint lambda, relative, cap, cost_limit, least_score;
} Parameters;

KERNEL refine(global const uint *currents, global const uint *references, global uint *fields,
              Batch batch, constant Parameters *p) {
    // A score and its vector. Rounds alternate between the halves, so one barrier serves each.
    local uint2 offers[2][GROUP];
    Matcher matcher = {SLOT(currents, 0), SLOT(references, 1), p->plane, p->satd != 0, p->fractional != 0};
    global uint *field = SLOT(fields, 2);
    uint lane = get_local_id(0), member = lane % TEAM;
    int2 cell = (int2)(get_global_id(0) / TEAM, get_group_id(1));
    bool in_grid = cell.x < p->output.columns;
    int2 center = block_corner(p->output, cell) + block_size(p->output) / 2;
    int2 support = (int2)(p->support_width, p->support_height);
    int2 hint = hint_at(field, p->hints, center) * p->hint_sign;
    int2 left = vector_at(field, p->seeds, center, (int2)(-1, 0));
    int2 right = vector_at(field, p->seeds, center, (int2)(1, 0));
    int2 above = vector_at(field, p->seeds, center, (int2)(0, -1));
    int2 below = vector_at(field, p->seeds, center, (int2)(0, 1));

    uint2 best = (uint2)(UINT_MAX, 0);
    int first_step = (p->candidates + TEAM - 1) / TEAM;
    for (int turn = 0; turn < first_step + p->step_count; turn++) {
        int2 vector = 0;
        bool wanted;
        if (turn < first_step) {
            int index = turn * TEAM + member;
            wanted = index < p->candidates;
            // Where there are no hints, `hint` is the zero that takes their place in the order.
            if (index == p->tap_count) vector = hint;
            if (index < p->tap_count) vector = vector_at(field, p->seeds, center, unpack_vector(p->taps[index]));
            vector = (vector + p->unit / 2) & -p->unit;
        } else {
            int2 size_and_mask = unpack_vector(p->steps[turn - first_step]);
            wanted = (size_and_mask.y >> member & 1) != 0;
            vector = unpack_vector(best.y) + unpack_vector(p->directions[member]) * size_and_mask.x;
        }
        vector = clamp(vector, (int2)-p->limit, (int2)p->limit);

        uint score = UINT_MAX;
        if (wanted && in_grid) {
            score = cost(matcher, center - support / 2, support, vector);
            if (p->smoothness) {
                uint pull = min(apart(vector, left), p->cap) + min(apart(vector, right), p->cap) +
                            min(apart(vector, above), p->cap) + min(apart(vector, below), p->cap);
                score += (p->lambda + (min(score, p->cost_limit) * p->relative >> 8)) * pull >> 4;
            } else {
                score += p->lambda * (rate_bits(vector.x - hint.x) + rate_bits(vector.y - hint.y));
            }
        }
        offers[turn & 1][lane] = (uint2)(max(score, p->least_score), pack_vector(vector));
        barrier(CLK_LOCAL_MEM_FENCE);
        #pragma unroll
        for (int other = 0; other < TEAM; other++) {
            uint2 offer = offers[turn & 1][lane - member + other];
            if (offer.x < best.x) best = offer;
        }
    }
    if (in_grid && member == 0) field[p->output.offset + cell.y * p->output.columns + cell.x] = best.y;
}
