// Which matches to believe. A group grades a square of cells, and judges all but its rim.

const BAD = 0;
const WEAK = 1;
const STRONG = 2;

var<workgroup> vectors: array<u32, GROUP>;
var<workgroup> grades: array<i32, GROUP>;

fn fraction(before: i32, after: i32, cost: i32, is_zero: bool) -> i32 {
    let rise = max(before, after) - cost;
    if (rise <= 0) | (is_zero & (256 * abs(before - after) < SIGNIFICANT_SLOPE * cost)) {
        return 0;
    }
    return clamp(9 * (before - after) / (2 * rise), -4, 4);
}

// A match with its fraction, and its grade.
fn grade(cell: vec2i) -> vec3i {
    let whole = vector_at(own, p.level.matches, cell);
    let moved = centre(cell) + whole;
    if any(moved < vec2(TRUSTED_MARGIN)) | any(moved > p.level.samples.size - TRUSTED_MARGIN) {
        return vec3(whole * 8, BAD);
    }
    take_patch(cell);
    let cost = sad(moved);
    var beside = vec4(0);
    for (var index = 0; index < 4; index++) {
        beside = vec4(beside.yzw, sad(moved + neighbour(index)));
    }
    let is_zero = all(whole == vec2(0));
    let vector = whole * 8
        + vec2(fraction(beside.x, beside.y, cost, is_zero), fraction(beside.z, beside.w, cost, is_zero));
    let miss = whole + vector_at(other, p.level.matches, down_by(moved, 2));
    let bend = beside.xz + beside.yw - 2 * cost;
    let sharper = max(bend.x, bend.y);
    let roundness = 256 * min(bend.x, bend.y) - ROUNDNESS * sharper;
    if any(abs(miss) > vec2(AGREEMENT)) | (roundness <= 0) {
        return vec3(vector, BAD);
    }
    if length_of(whole) > 1 && is_still(cell) && 16 * cost > CLEAR_GAIN * sad(centre(cell)) {
        return vec3(vector, BAD);
    }
    let is_strong = (roundness > STRONG_BLUNTER * cost) & (256 * sharper > STRONG_SHARPER * cost);
    return vec3(vector, select(WEAK, STRONG, is_strong));
}

fn judge(group: vec2u, lane: u32, item: vec2u) {
    _ = locate(group, item);
    let inner = vec2i(GROUP_WIDTH, GROUP_HEIGHT) - 2;
    let cell = tile * inner + lane_xy - 1;
    let mine = grade(nearest(p.level.matches, cell));
    vectors[lane] = pack(mine.xy);
    grades[lane] = mine.z;
    workgroupBarrier();
    if !is_within(lane_xy - 1, inner - 1) | !contains(p.level.matches, cell) {
        return;
    }
    var strong = 0;
    var weak = 0;
    for (var index = 0; index < 8; index++) { // unrolled
        let next = i32(lane) + neighbour(index).y * GROUP_WIDTH + neighbour(index).x;
        let support = select(BAD, grades[next], length_of(unpack(vectors[next]) - mine.xy) <= NEAR);
        strong += i32(support == STRONG);
        weak += i32(support >= WEAK);
    }
    let is_half_trusted = (p.weak != 0) & (mine.z >= WEAK) & (weak >= WEAK_SUPPORT);
    let trust = select(i32(is_half_trusted), 2, (mine.z == STRONG) & (strong >= STRONG_SUPPORT));
    let confidence = select(30 * strong + 15, 0, mine.z == BAD);
    let middle = corners(own, p.level.samples, centre(cell) - 1, 0);
    let brightness = (middle.x + middle.y + middle.z + middle.w) >> 6;
    put(p.level.verdicts, cell, pack(mine.xy));
    put(second_layer(p.level.verdicts), cell, u32(trust | (brightness << 8) | (confidence << 16)));
}
