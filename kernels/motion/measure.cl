// The cost, zero cost, texture, inconsistency and proof of each block. A work-item takes a strip
// four samples wide, so neighbours read neighbouring words.

// The zero cost and the texture of a strip.
INLINE uint2 measure_at_rest(Matcher m, int2 corner, int height) {
    uint2 sums = 0;
#if PACKED
    uint here[2], below[2], still[2];
    fetch(here, m.current, m.plane, corner.x, corner.y);
    FOR_ROWS(y, height) {
        fetch(below, m.current, m.plane, corner.x, corner.y + y + 1);
        fetch(still, m.reference, m.plane, corner.x, corner.y + y);
        sums.x = add_differences(sums.x, here[0], still[0]);
        sums.y = add_differences(sums.y, here[0], straddle(here[0], here[1], 8));
        sums.y = add_differences(sums.y, here[0], below[0]);
        here[0] = below[0], here[1] = below[1];
    }
#else
    m.fractional = false;
    sums.x = strip_cost(m, corner, height, (int2)0);
    m.reference = m.current;
    ROLLED for (int axis = 0; axis < 2; axis++) {
        sums.y += strip_cost(m, corner, height, 4 * (int2)(1 - axis, axis));
    }
#endif
    return sums;
}

KERNEL(measure) {
    local uint4 strips[GROUP];
    global uint *field = SLOT(fields);
    int lane = LANE, x = 4 * ITEM_X;
    int2 size = block_size(p.vectors), cell = (int2)(x >> p.vectors.shift.x, GROUP_Y);
    int2 corner = block_corner(p.vectors, cell), vector = 0;
    int index = cell.y * p.vectors.count.x + cell.x, inset = x & (size.x - 1);
    bool in_grid = cell.x < p.vectors.count.x;
    if (in_grid) {
        vector = unpack_vector(field[p.vectors.offset + index]);
        bool fractional = ((vector.x | vector.y) & 3) != 0;
        Matcher m = {SLOT(currents), SLOT(references), p.plane, p.satd != 0, fractional};
        int2 own = (int2)((corner.x + inset) & ~3, corner.y);
        // The costs at the vector and, for a proof, at its opposite.
        uint2 costs = 0;
        int turns = p.proven >= 0 && (vector.x | vector.y) != 0 ? 2 : 1;
        ROLLED for (int turn = 0; turn < turns; turn++) {
            uint cost = strip_cost(m, own, size.y, turn == 0 ? vector : -vector);
            costs = turn == 0 ? (uint2)(cost, 0) : (uint2)(costs.x, cost);
        }
        strips[lane] = (uint4)(costs.x, measure_at_rest(m, own, size.y), costs.y);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (!in_grid || inset != 0) return;

    uint4 sums = 0;
    ROLLED for (int strip = 0; strip < size.x / 4; strip++) sums += strips[lane + strip];
    field[p.costs + index] = sums.x;
    field[p.zero_costs + index] = sums.y;
    field[p.textures + index] = sums.z;
    if (p.proven >= 0) {
        uint bar = sums.x + ((sums.x >> 2) * p.margin >> 4);
        int2 plane = (int2)(p.plane.width, p.plane.height);
        bool stays = is_within(target_of(p.vectors, cell, vector, plane), plane);
        bool is_fair = is_within(target_of(p.vectors, cell, -vector, plane), plane);
        bool is_proven = stays && sums.x < sums.y && ((is_fair && sums.w > bar) || sums.y > 2 * bar);
        field[p.proven + index] = is_proven ? pack_vector(vector) : 0;
    }
    if (p.reverse.offset >= 0) {
        int2 back = vector_at(field, p.reverse, corner + size / 2 + (vector >> 2), (int2)0);
        field[p.inconsistencies + index] = apart(vector, -back);
    }
}
