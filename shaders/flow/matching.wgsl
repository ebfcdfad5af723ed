// A vector in whole pixels for each cell. An invocation has one cell.

var<private> cell: vec2i;
var<private> cell_is_still: bool;
var<private> best: vec2i;
var<private> best_cost: i32;

fn start_search() {
    cell_is_still = is_still(cell);
    best_cost = 0x7fffffff;
    take_patch(cell);
}

fn apart(a: vec2i, b: vec2i) -> i32 {
    return min(length_of(a - b), FARTHEST);
}

// Takes `vector` if it is cheaper than all before it. `sum` is its SAD, if it stays.
fn offer(vector: vec2i, sum: i32, penalty: i32) {
    let plain = select(OUTSIDE_COST, sum, stays(cell, vector));
    let cost = plain - select(0, plain >> 2, cell_is_still & all(vector == vec2(0))) + penalty;
    best = select(best, vector, cost < best_cost);
    best_cost = min(cost, best_cost);
}

fn try_vector(vector: vec2i, penalty: i32) {
    offer(vector, sad(clamp(centre(cell) + vector, vec2(0), 4 * p.level.matches.size)), penalty);
}

// Tries a row of the window, whose vectors share their loads. Words past the plane are replaced by
// others, since only vectors that do not stay need them.
fn try_row(predicted: vec2i, down: i32) {
    let first = predicted + vec2(-WINDOW, down);
    let corner = patch_corner(centre(cell) + first);
    let bits = u32(8 * (corner.x & 3));
    var sums: array<u32, 2 * WINDOW + 1>;
    for (var y = 0; y < 8; y++) { // unrolled
        var words: array<u32, WINDOW / 2 + 3>;
        for (var k = 0; k < WINDOW / 2 + 3; k++) { // unrolled
            words[k] = u32(value_at(other, p.level.contrast, vec2((corner.x >> 2) + k, corner.y + y)));
        }
        for (var k = 0; k < WINDOW / 2 + 2; k++) { // unrolled
            words[k] = straddle(words[k], words[k + 1], bits);
        }
        for (var x = 0; x < 2 * WINDOW + 1; x++) { // unrolled
            let left = straddle(words[x >> 2], words[(x >> 2) + 1], u32(8 * (x & 3)));
            let right = straddle(words[(x >> 2) + 1], words[(x >> 2) + 2], u32(8 * (x & 3)));
            sums[x] += sad_term(left, 2 * y) + sad_term(right, 2 * y + 1);
        }
    }
    for (var x = 0; x < 2 * WINDOW + 1; x++) { // unrolled
        let vector = first + vec2(x, 0);
        if abs(x - WINDOW) <= p.radius {
            offer(vector, i32((own_sum + sums[x]) >> 6), p.pull * apart(vector, predicted));
        }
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
    if p.radius > 0 {
        for (var down = -p.radius; down <= p.radius; down++) {
            try_row(predicted, down);
        }
    }
    let found = best;
    for (var index = 0; index < 8; index++) {
        let vector = found + neighbour(index);
        // What lies in the window has been tried.
        if any(abs(vector - predicted) > vec2(p.radius)) {
            try_vector(vector, p.pull * apart(vector, predicted));
        }
    }
    put(p.level.spare, cell, pack(best));
}

var<private> beside: array<vec2i, 4>;

fn try_smoothly(vector: vec2i) {
    let roughness = apart(vector, beside[0]) + apart(vector, beside[1])
        + apart(vector, beside[2]) + apart(vector, beside[3]);
    try_vector(vector, SMOOTHNESS * roughness);
}

fn spread(group: vec2u, lane: u32, item: vec2u) {
    cell = locate(group, item);
    if !contains(p.level.matches, cell) {
        return;
    }
    let mine = vector_at(own, p.level.matches, cell);
    // A bit for each candidate that differs from all before it.
    var fresh = 0u;
    var words: array<u32, 8>;
    for (var index = 0; index < 8; index++) { // unrolled
        words[index] = u32(value_at(own, p.level.matches, cell + neighbour(index) * p.distance));
        var is_new = words[index] != pack(mine);
        for (var earlier = 0; earlier < 7; earlier++) { // unrolled
            is_new &= (earlier >= index) | (words[index] != words[earlier]);
        }
        fresh |= u32(is_new) << u32(index);
    }
    best = mine;
    if fresh != 0 {
        for (var index = 0; index < 4; index++) { // unrolled
            beside[index] = vector_at(own, p.level.matches, cell + neighbour(index));
        }
        start_search();
        try_smoothly(mine);
        for (; fresh != 0; fresh &= fresh - 1) {
            try_smoothly(vector_at(own, p.level.matches, cell + neighbour(i32(firstTrailingBit(fresh))) * p.distance));
        }
    }
    let found = best;
    if any(found != mine) {
        for (var index = 0; index < 8; index++) {
            try_smoothly(found + neighbour(index));
        }
    }
    put(p.level.spare, cell, pack(best));
}
