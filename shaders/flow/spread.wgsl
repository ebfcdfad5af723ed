// Each cell tries the matches of others.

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
