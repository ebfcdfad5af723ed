// The cost, zero cost, texture, inconsistency and proof of each block. An invocation takes a strip
// four samples wide, so neighbours read neighbouring words.

var<workgroup> strips: array<vec4u, GROUP>;

// The zero cost and the texture of a strip.
fn measure_at_rest(corner: vec2i, height: i32) -> vec2u {
    var sums = vec2u(0);
    if PACKED == 1 {
        var here = fetch(CURRENT, corner.x, corner.y);
        for (var top = corner.y; top < corner.y + height; top += 4) {
            for (var y = 0; y < 4; y++) { // unrolled
                let below = fetch(CURRENT, corner.x, top + y + 1);
                let word = here.words.x;
                sums.x += differences(word, fetch(REFERENCE, corner.x, top + y).words.x);
                sums.y += differences(word, straddle(word, here.after.x, 8));
                sums.y += differences(word, below.words.x);
                here = below;
            }
        }
        return sums >> vec2u(6);
    }
    sums.x = strip_cost(Matcher(REFERENCE, p.satd != 0, false), corner, height, vec2(0));
    for (var axis = 0; axis < 2; axis++) {
        let matcher = Matcher(CURRENT, p.satd != 0, false);
        sums.y += strip_cost(matcher, corner, height, 4 * vec2(1 - axis, axis));
    }
    return sums;
}

fn measure(group: vec2u, lane: u32, item: vec2u) {
    let size = block_size(p.vectors);
    let cell = vec2i(vec2((4 * item.x) >> p.vectors.shift.x, item.y));
    let inset = i32(4 * item.x) & (size.x - 1);
    let in_grid = cell.x < p.vectors.count.x;
    var vector = vec2(0);
    if in_grid {
        vector = unpack_vector(fields[cell_index(p.vectors, cell)]);
        let matcher = Matcher(REFERENCE, p.satd != 0, ((vector.x | vector.y) & 3) != 0);
        let own = (block_corner(p.vectors, cell) + vec2(inset, 0)) & vec2(~3);
        // The costs at the vector and, for a proof, at its opposite.
        var costs = vec2u(0);
        let turns = select(1, 2, (p.proven >= 0) & any(vector != vec2(0)));
        for (var turn = 0; turn < turns; turn++) {
            let found = strip_cost(matcher, own, size.y, select(-vector, vector, turn == 0));
            costs = select(vec2(costs.x, found), vec2(found, 0), turn == 0);
        }
        strips[lane] = vec4(costs.x, measure_at_rest(own, size.y), costs.y);
    }
    workgroupBarrier();
    if !in_grid | (inset != 0) {
        return;
    }

    var sums = vec4u(0);
    for (var strip = 0u; 4 * strip < u32(size.x); strip++) {
        sums += strips[lane + strip];
    }
    let index = cell_index(p.vectors, cell) - p.vectors.offset;
    fields[p.costs + index] = sums.x;
    fields[p.zero_costs + index] = sums.y;
    fields[p.textures + index] = sums.z;
    if p.proven >= 0 {
        let bar = sums.x + (((sums.x >> 2) * p.margin) >> 4);
        let plane = vec2(p.plane.width, p.plane.height);
        let stays = is_within(target_of(p.vectors, cell, vector, plane), plane);
        let is_fair = is_within(target_of(p.vectors, cell, -vector, plane), plane);
        let is_proven = stays & (sums.x < sums.y) & ((is_fair & (sums.w > bar)) | (sums.y > 2 * bar));
        fields[p.proven + index] = select(0, pack_vector(vector), is_proven);
    }
    if p.reverse.offset >= 0 {
        let back =
            vector_at(p.reverse, block_center(p.vectors, cell) + whole_pixels(vector), vec2(0));
        fields[p.inconsistencies + index] = apart(vector, -back);
    }
}
