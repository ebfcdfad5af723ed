// Averaging along the motion, and shrinking the coefficients of the average.

fn merge(group: vec2u, lane: u32, item: vec2u) {
    locate(lane);
    let corner = corner_of(item);
    let scale = scale_at(brightness_at(corner));
    let own = own_column(corner);
    var sums: Line;
    var flow = vec2(0);
    var weights = 256;
    var squares = 256 * 256;
    for (var other = 0; other < p.reach.x + p.reach.y; other++) {
        let side = i32(other >= p.reach.x);
        let apart = 1 + other - side * p.reach.x;
        flow = followed(corner, side, apart, flow);
        let difference = difference_at(place_of(side, apart), moved_by(corner, flow), own);
        let powers = powers_of(scale, difference);
        var own_powers = 0;
        for (var k = 0; k < 8; k++) { // unrolled
            own_powers += powers[k];
        }
        let error = max(block_sum(own_powers) >> 10, 0);
        let trust = over(65536, 256 + max(error - EXPECTED_ERROR, 0));
        let weight = over(((trust * trust * (256 - FADE * apart)) >> 16) * min(error, REPEAT_ERROR), REPEAT_ERROR);
        for (var k = 0; k < 8; k++) { // unrolled
            let part = min((max(CHANGE_POWER - powers[k], 0) * CHANGE_SLOPE) >> 14, 256);
            sums[k] += difference[k] * ((part * weight) >> 8);
        }
        weights += weight;
        squares += weight * weight;
    }
    let reciprocal = over(1 << 20, weights);
    for (var k = 0; k < 8; k++) { // unrolled
        sums[k] = rounded(rounded(sums[k], 8) * reciprocal, 12);
    }
    let change = idct(sums);
    let residue = over(squares, (weights * weights) >> 8);
    for (var k = 0; k < 8; k++) { // unrolled
        add_sample(corner, k, own[k] + change[k], residue);
    }
}

fn work_at(layer: i32, at: vec2i) -> u32 {
    return work[work_start + work_index(layer, mirrored(at.x, p.size.x), mirrored(at.y, p.size.y))];
}

fn work_column(layer: i32, corner: vec2i) -> Line {
    var column: Line;
    for (var k = 0; k < 8; k++) { // unrolled
        column[k] = i32(work_at(layer, corner + vec2(own_line, k)) & 0xffff);
    }
    return column;
}

fn shrink(lane: u32, corner: vec2i, has_guide: bool) {
    locate(lane);
    let scale = scale_at(brightness_at(corner));
    let residue = clamp(i32(work_at(0, corner + 4) >> 16), 1, 256);
    let own = work_column(0, corner);
    var coefficients = dct(own);
    var judged = coefficients;
    if has_guide {
        judged = dct(work_column(1, corner));
    }
    let powers = powers_of(scale, judged);
    var kept = 0;
    for (var k = 0; k < 8; k++) { // unrolled
        let shrunk = over(256 * WIENER * residue, WIENER * residue + (powers[k] & 0x1fffff));
        let weak = select(0, 256, powers[k] < THRESHOLD * residue);
        let dropped = select(select(weak, shrunk, has_guide), 0, own_line + k == 0);
        coefficients[k] = rounded(coefficients[k] * dropped, 8);
        kept += (256 - dropped) * (256 - dropped);
    }
    let change = idct(coefficients);
    let weight = over(65536, block_sum(kept) >> 8);
    for (var k = 0; k < 8; k++) { // unrolled
        add_sample(corner, k, (own[k] - change[k]) * weight, weight);
    }
}

fn drop_weak(group: vec2u, lane: u32, item: vec2u) {
    shrink(lane, corner_of(item), false);
}

fn shrink_by_guide(group: vec2u, lane: u32, item: vec2u) {
    shrink(lane, corner_of(item), true);
}
