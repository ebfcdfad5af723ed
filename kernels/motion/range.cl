// Finds the part of its range that a deep frame uses. One group takes all the probes.

KERNEL(measure_range) {
    local int2 extremes[GROUP];
    int2 own = (int2)(INT_MAX, 0), size = (int2)(p.plane.width, p.plane.height);
    ROLLED for (int probe = LANE; probe < PROBES * PROBES; probe += GROUP) {
        int2 at = (2 * (int2)(probe % PROBES, probe / PROBES) + 1) * size / (2 * PROBES);
        int4 near = four_samples(row_at(SLOT(currents), p.plane, at.y), p.plane, at.x - 1);
        int median = clamp(near.y, min(near.x, near.z), max(near.x, near.z));
        own = (int2)(min(own.x, median), max(own.y, median));
    }
    extremes[LANE] = own;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (LANE != 0) return;
    ROLLED for (int other = 1; other < GROUP; other++) {
        own = (int2)(min(own.x, extremes[other].x), max(own.y, extremes[other].y));
    }
    int shift = 24 - clz((own.y - own.x) | 255);
    SLOT(targets)[0] = shift | (own.x + own.y) >> (shift + 1) << 8;
}
