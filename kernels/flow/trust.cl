// Which matches to believe. A group grades a square of cells, and judges all but its rim.

#define BAD 0
#define WEAK 1
#define STRONG 2

INLINE int fraction(int before, int after, int cost, bool is_zero) {
    int rise = max(before, after) - cost;
    bool is_noise = is_zero && 256 * size_of(before - after) < SIGNIFICANT_SLOPE * cost;
    return rise <= 0 || is_noise ? 0 : clamp(9 * (before - after) / (2 * rise), -4, 4);
}

// A match with its fraction, and its grade.
INLINE int3 grade(global const uint *own, global const uint *other, Parameters p, int2 cell) {
    int2 whole = vector_at(own, p.level.matches, cell), target = centre(cell) + whole;
    if (any(target < TRUSTED_MARGIN) || any(target > XY(p.level.samples.size) - TRUSTED_MARGIN)) {
        return (int3)(whole * 8, BAD);
    }
    Patch patch;
    load_patch(&patch, own, p.level.contrast, centre(cell));
    int cost = sad(&patch, other, p.level.contrast, target);
    int4 beside = 0;
    ROLLED for (int index = 0; index < 4; index++) {
        beside = (int4)(beside.yzw, sad(&patch, other, p.level.contrast, target + neighbour(index)));
    }
    bool is_zero = is_same(whole, (int2)0);
    int2 vector = whole * 8 + (int2)(fraction(beside.x, beside.y, cost, is_zero),
                                     fraction(beside.z, beside.w, cost, is_zero));
    int2 miss = whole + vector_at(other, p.level.matches, target >> 2);
    int2 bend = beside.xz + beside.yw - 2 * cost;
    int sharper = max(bend.x, bend.y), roundness = 256 * min(bend.x, bend.y) - ROUNDNESS * sharper;
    if (!is_same(miss, limited(miss, AGREEMENT)) || roundness <= 0) return (int3)(vector, BAD);
    if (length_of(whole) > 1 && is_still(own, p, cell) &&
        16 * cost > CLEAR_GAIN * sad(&patch, other, p.level.contrast, centre(cell))) {
        return (int3)(vector, BAD);
    }
    bool is_strong = roundness > STRONG_BLUNTER * cost && 256 * sharper > STRONG_SHARPER * cost;
    return (int3)(vector, is_strong ? STRONG : WEAK);
}

KERNEL(judge) {
    local uint vectors[GROUP];
    local int grades[GROUP];
    int2 inner = (int2)(GROUP_WIDTH, GROUP_HEIGHT) - 2, cell = TILE * inner + LANE_XY - 1;
    int3 own = grade(OWN, OTHER, p, nearest(p.level.matches, cell));
    vectors[LANE] = pack(own.xy);
    grades[LANE] = own.z;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (!is_within(LANE_XY - 1, inner - 1) || !contains(p.level.matches, cell)) return;

    int strong = 0, weak = 0;
#pragma unroll
    for (int index = 0; index < 8; index++) {
        int next = LANE + neighbour(index).y * GROUP_WIDTH + neighbour(index).x;
        int support = length_of(unpack(vectors[next]) - own.xy) <= NEAR ? grades[next] : BAD;
        strong += support == STRONG;
        weak += support >= WEAK;
    }
    int trust = own.z == STRONG && strong >= STRONG_SUPPORT ? 2 : p.weak && own.z >= WEAK && weak >= WEAK_SUPPORT;
    int confidence = own.z == BAD ? 0 : 30 * strong + 15;
    int4 middle = corners(OWN, p.level.samples, centre(cell) - 1, 0);
    int brightness = (middle.x + middle.y + middle.z + middle.w) >> 6;
    OWN[index_of(p.level.verdicts, cell)] = pack(own.xy);
    OWN[index_of(SECOND_LAYER(p.level.verdicts), cell)] = trust | brightness << 8 | confidence << 16;
}
