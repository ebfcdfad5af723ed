// Finds the part of its range that a deep frame uses. One workgroup takes all the probes.

var<workgroup> extremes: array<vec2i, GROUP>;

fn measure_range(group: vec2u, lane: u32, item: vec2u) {
    let size = vec2(p.plane.width, p.plane.height);
    var own = vec2i(0xffff, 0);
    for (var probe = i32(lane); probe < PROBES * PROBES; probe += GROUP) {
        let at = (2 * vec2(probe % PROBES, probe / PROBES) + 1) * size / (2 * PROBES);
        let near = four_samples(CURRENT, row_start(CURRENT, at.y), at.x - 1);
        let median = clamp(near.y, min(near.x, near.z), max(near.x, near.z));
        own = vec2(min(own.x, median), max(own.y, median));
    }
    extremes[lane] = own;
    workgroupBarrier();
    if lane != 0 {
        return;
    }
    for (var other = 1; other < GROUP; other++) {
        own = vec2(min(own.x, extremes[other].x), max(own.y, extremes[other].y));
    }
    let shift = firstLeadingBit(u32(own.y - own.x) | 255) - 7;
    targets[targets_start] = shift | ((u32(own.x + own.y) >> (shift + 1)) << 8);
}
