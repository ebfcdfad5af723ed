// Picks the best of a few candidates for each block, and improves it by steps. TEAM invocations
// share a block, and each scores one of the vectors of a round. Where a round has few different
// vectors, several invocations share a vector, and each takes a band of the block's rows.

var<workgroup> band_costs: array<u32, GROUP>;
// A score and its vector.
var<workgroup> offers: array<vec2u, GROUP>;
// Two candidates for each invocation, and for each team a bit for those that repeat none before.
var<workgroup> candidates: array<u32, 2 * GROUP>;
var<workgroup> fresh: array<atomic<u32>, GROUP / TEAM>;

// Candidate number `index` of the block around `center`.
fn candidate(center: vec2i, hint: vec2i, index: i32) -> vec2i {
    // Where there are no hints, `hint` is the zero that takes their place in the order.
    var vector = select(vec2(0), hint, index == p.tap_count);
    if index < p.tap_count {
        vector = vector_at(p.seeds, center, unpack_vector(p.taps[index >> 2][index & 3]));
    }
    return clamp((vector + (p.unit >> 1)) & vec2(-p.unit), vec2(-p.limit), vec2(p.limit));
}

fn refine(group: vec2u, lane: u32, item: vec2u) {
    var matcher = Matcher(REFERENCE, p.satd != 0, p.unit < 4);
    let member = lane % TEAM;
    let team = i32(lane / TEAM);
    let cell = vec2i(vec2(item.x / TEAM, item.y));
    let in_grid = cell.x < p.output.count.x;
    let center = block_center(p.output, cell);
    let corner = center - (p.support >> vec2u(1));
    let hint = hint_at(p.hints, center) * p.hint_sign;
    let left = vector_at(p.seeds, center, vec2(-1, 0));
    let right = vector_at(p.seeds, center, vec2(1, 0));
    let above = vector_at(p.seeds, center, vec2(0, -1));
    let below = vector_at(p.seeds, center, vec2(0, 1));

    if HELD > 0 {
        held_at = team * HELD - corner.y;
        for (var y = corner.y + i32(member); y < corner.y + p.support.y; y += TEAM) {
            held[held_at + y] = fetch(CURRENT, corner.x, y).words;
        }
    }
    let own_candidates = 2 * TEAM * team;
    if member == 0 {
        atomicStore(&fresh[team], 0u);
    }
    for (var index = i32(member); index < p.candidates; index += TEAM) {
        candidates[own_candidates + index] = pack_vector(candidate(center, hint, index));
    }
    workgroupBarrier();
    for (var index = i32(member); index < p.candidates; index += TEAM) {
        var first = 0;
        while candidates[own_candidates + first] != candidates[own_candidates + index] {
            first++;
        }
        if first == index {
            atomicOr(&fresh[team], 1u << u32(index));
        }
    }
    workgroupBarrier();

    var best = vec2(MAX_U32, 0);
    let first_step = (p.candidates + TEAM - 1) / TEAM;
    var waiting = atomicLoad(&fresh[team]);
    for (var turn = 0; turn < first_step + p.step_count; turn++) {
        // The candidates that are left, or the directions of this round's step, as bits.
        var size_and_mask = vec2(0, i32(waiting));
        if turn >= first_step {
            let index = turn - first_step;
            size_and_mask = unpack_vector(p.steps[index >> 2][index & 3]);
        }
        matcher.fractional |= (size_and_mask.x & 3) != 0;
        var mask = u32(size_and_mask.y);
        let count = countOneBits(mask);
        // Bands are at least four rows high.
        let shift = min(u32(count <= TEAM / 2) + u32(count <= TEAM / 4), u32(p.support.y >> 3));
        let rank = member >> shift;
        let band = member - (rank << shift);
        let wanted = in_grid & (rank < count);
        for (var earlier = 0u; wanted & (earlier < rank); earlier++) {
            mask &= mask - 1;
        }
        if turn + 1 < first_step {
            for (var taken = 0; taken < TEAM; taken++) { // unrolled
                waiting &= waiting - 1;
            }
        }

        var vector = vec2(0);
        if wanted {
            let index = i32(firstTrailingBit(mask));
            if turn < first_step {
                vector = unpack_vector(candidates[own_candidates + index]);
            } else {
                let direction = unpack_vector(p.directions[index >> 2][index & 3]);
                vector = unpack_vector(best.y) + direction * size_and_mask.x;
                vector = clamp(vector, vec2(-p.limit), vec2(p.limit));
            }
            let size = p.support >> vec2(0, shift);
            band_costs[lane] = cost(matcher, corner + vec2(0, i32(band) * size.y), size, vector);
        }
        workgroupBarrier();
        var score = MAX_U32;
        if wanted & (band == 0) {
            score = 0;
            for (var other = 0u; other < (1u << shift); other++) {
                score += band_costs[lane + other];
            }
            if p.smoothness != 0 {
                let each = vec4(apart(vector, left), apart(vector, right), apart(vector, above),
                    apart(vector, below));
                let pulls = min(each, vec4(p.cap));
                let weight = p.lambda + ((min(score, p.cost_limit) * p.relative) >> 8);
                score += (weight * (pulls.x + pulls.y + pulls.z + pulls.w)) >> 4;
            } else {
                score += p.lambda * (rate_bits(vector.x - hint.x) + rate_bits(vector.y - hint.y));
            }
            let plane = vec2(p.plane.width, p.plane.height);
            let is_first = turn + i32(member) == 0;
            if is_first && !is_within(target_of(p.output, cell, vector, plane), plane) {
                score >>= p.leaving_shift;
            }
        }
        offers[lane] = vec2(max(score, p.least_score), pack_vector(vector));
        workgroupBarrier();
        for (var other = 0; other < TEAM; other++) { // unrolled
            let offer = offers[lane - member + u32(other)];
            best = select(best, offer, offer.x < best.x);
        }
    }
    if in_grid & (member == 0) {
        fields[cell_index(p.output, cell)] = best.y;
    }
}
