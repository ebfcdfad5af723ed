// Choosing among vectors in whole pixels. An invocation has one cell.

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
    let faint = select(0, min((3 * plain) >> 2, FAINT_COST), p.has_parent == 0);
    let cost = plain - select(0, max(plain >> 2, faint), cell_is_still & all(vector == vec2(0))) + penalty;
    best = select(best, vector, cost < best_cost);
    best_cost = min(cost, best_cost);
}

fn try_vector(vector: vec2i, penalty: i32) {
    offer(vector, sad(clamp(centre(cell) + vector, vec2(0), 4 * p.level.matches.size)), penalty);
}
