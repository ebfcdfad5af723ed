// A first match for each cell, from a prediction and a window of RADIUS around it.

// Tries a row of the window, whose vectors share their loads. Words past the plane are replaced by
// others, since only vectors that do not stay need them.
fn try_row(predicted: vec2i, down: i32) {
    let first = predicted + vec2(-RADIUS, down);
    let corner = patch_corner(centre(cell) + first);
    let bits = u32(8 * (corner.x & 3));
    var sums: array<u32, 2 * RADIUS + 1>;
    for (var y = 0; y < 8; y++) { // unrolled
        var words: array<u32, RADIUS / 2 + 4>;
        for (var k = 0; k < RADIUS - RADIUS / 2 + 3; k++) { // unrolled
            words[k] = u32(value_at(other, p.level.contrast, vec2((corner.x >> 2) + k, corner.y + y)));
        }
        for (var k = 0; k < RADIUS / 2 + 3; k++) { // unrolled
            words[k] = straddle(words[k], words[k + 1], bits);
        }
        for (var x = 0; x < 2 * RADIUS + 1; x++) { // unrolled
            let left = straddle(words[x >> 2], words[(x >> 2) + 1], u32(8 * (x & 3)));
            let right = straddle(words[(x >> 2) + 1], words[(x >> 2) + 2], u32(8 * (x & 3)));
            sums[x] += sad_term(left, 2 * y) + sad_term(right, 2 * y + 1);
        }
    }
    for (var x = 0; x < 2 * RADIUS + 1; x++) { // unrolled
        let vector = first + vec2(x, 0);
        offer(vector, i32((own_sum + sums[x]) >> 6), p.pull * apart(vector, predicted));
    }
}

// Candidate `index` of a seed, of which 0 is the prediction. One that does not exist is zero, which
// comes last anyway.
fn inherited(index: i32) -> vec2i {
    if p.from_own != 0 {
        if index == 0 {
            return rounded_vector(vector_at(own, p.level.filled, cell), 3);
        }
        return select(vec2(0), vector_at(own, p.level.matches, cell), index == 1);
    }
    if (p.has_parent == 0) | (index == 6) | ((index == 5) & (p.with_match == 0)) {
        return vec2(0);
    }
    if index == 0 {
        let position = coarse_position(1, cell);
        return rounded_vector(blend_vectors(corners(own, p.related.filled, position, 2), position, 2), 6);
    }
    if index == 5 {
        return rounded_vector(vector_at(own, p.related.verdicts, down_by(cell, 1)), 2);
    }
    let towards = (2 * (cell & vec2(1)) - 1) * vec2((index - 1) & 1, (index - 1) >> 1);
    return rounded_vector(vector_at(own, p.related.filled, down_by(cell, 1) + towards), 2);
}

fn seed(group: vec2u, lane: u32, item: vec2u) {
    cell = locate(group, item);
    if !contains(p.level.matches, cell) {
        return;
    }
    start_search();
    let predicted = inherited(0);
    for (var index = 0; index < 7; index++) {
        let vector = inherited(index);
        if (index == 0) | any(vector != best) {
            try_vector(vector, p.pull * apart(vector, predicted));
        }
    }
    for (var down = -RADIUS; down <= RADIUS; down++) {
        try_row(predicted, down);
    }
    let found = best;
    for (var index = 0; index < 8; index++) {
        let vector = found + neighbour(index);
        // What lies in the window has been tried.
        if any(abs(vector - predicted) > vec2(RADIUS)) {
            try_vector(vector, p.pull * apart(vector, predicted));
        }
    }
    put(p.level.spare, cell, pack(best));
}
