// What all passes share. A launch covers one grid, so no two of its blocks touch the same sample.

// The corner of the invocation's block. Blocks past the end of a row stay in the margin.
fn corner_of(item: vec2u) -> vec2i {
    return vec2(min(i32(item.x & ~7u) - p.offset.x, p.size.x), 8 * i32(item.y) - p.offset.y);
}

// The noise of an invocation's coefficients.
struct Scale {
    whitening: Line,
    limit: i32,
    reciprocal: i32,
}

fn scale_at(brightness: i32) -> Scale {
    let between = clamp(brightness - 16, 0, 223);
    let tone = noise_start + (between >> 5);
    let level = (i32(noise[tone]) * (32 - (between & 31)) + i32(noise[tone + 1]) * (between & 31)) >> 5;
    var whitening: Line;
    for (var k = 0; k < 8; k++) { // unrolled
        whitening[k] = i32(noise[noise_start + TONES + band_of(own_line + k)]);
    }
    return Scale(whitening, 16 * level, over(1 << 23, max(level, 1)));
}

fn powers_of(scale: Scale, coefficients: Line) -> Line {
    var powers: Line;
    for (var k = 0; k < 8; k++) { // unrolled
        let size = (abs(coefficients[k]) * scale.whitening[k]) >> 8;
        let deviations = select(1024, (size * scale.reciprocal) >> 17, size < scale.limit);
        powers[k] = deviations * deviations;
    }
    return powers;
}

// Adds a weighted sample, and a number for its block, to those of the grids before. The last grid
// makes the result. In the first pass that number is the residue, which is kept in the result's
// high half, and in the others it is the weight.
fn add_sample(corner: vec2i, row: i32, weighted: i32, number: i32) {
    let at = corner + vec2(own_line, row);
    if !is_within(at, p.size - 1) {
        return;
    }
    let sums = work_start + work_index(SUMS, at.x, at.y);
    let tallies = work_start + work_index(TALLIES, at.x, at.y);
    var both = vec2(weighted, number);
    if p.grid > 0 {
        both += vec2(i32(work[sums]), i32(work[tallies]));
    }
    if p.grid + 1 < p.grids {
        work[sums] = u32(both.x);
        work[tallies] = u32(both.y);
    } else {
        let weights = max(select(both.y, p.grids, p.layer == 0), 1);
        let value = min(over(max(both.x + (weights >> 1), 0), weights), 65535);
        let residue = select(0, over(both.y, weights), p.layer == 0);
        work[work_start + work_index(p.layer, at.x, at.y)] = pack(vec2(value, residue));
    }
}
