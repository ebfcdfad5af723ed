// Picks the best of a few candidates for each block, and improves it by steps. TEAM invocations
// share a block, and each scores one of the vectors of a round. Where a round has few vectors,
// several invocations share a vector, and each takes a band of the block's rows.

var<workgroup> band_costs: array<u32, GROUP>;
// A score and its vector.
var<workgroup> offers: array<vec2u, GROUP>;

fn refine(group: vec2u, lane: u32, item: vec2u) {
    let matcher = Matcher(REFERENCE, p.satd != 0, p.fractional != 0);
    let member = lane % TEAM;
    let cell = vec2i(vec2(item.x / TEAM, item.y));
    let in_grid = cell.x < p.output.count.x;
    let center = block_center(p.output, cell);
    let hint = hint_at(p.hints, center) * p.hint_sign;
    let left = vector_at(p.seeds, center, vec2(-1, 0));
    let right = vector_at(p.seeds, center, vec2(1, 0));
    let above = vector_at(p.seeds, center, vec2(0, -1));
    let below = vector_at(p.seeds, center, vec2(0, 1));

    var best = vec2(MAX_U32, 0);
    let first_step = (p.candidates + TEAM - 1) / TEAM;
    for (var turn = 0; turn < first_step + p.step_count; turn++) {
        // The candidates of this round, or the directions of its step, as bits.
        var size_and_mask = vec2(0, (1i << u32(clamp(p.candidates - turn * TEAM, 0, TEAM))) - 1);
        if turn >= first_step {
            let index = turn - first_step;
            size_and_mask = unpack_vector(p.steps[index >> 2][index & 3]);
        }
        var mask = u32(size_and_mask.y);
        let count = countOneBits(mask);
        // Bands are at least four rows high.
        let shift = min(u32(count <= TEAM / 2) + u32(count <= TEAM / 4), u32(p.support.y >> 3));
        let rank = member >> shift;
        let band = member - (rank << shift);
        for (var earlier = 0u; earlier < rank; earlier++) {
            mask &= mask - 1;
        }

        var vector = vec2(0);
        if turn < first_step {
            let index = turn * TEAM + i32(rank);
            // Where there are no hints, `hint` is the zero that takes their place in the order.
            vector = select(vec2(0), hint, index == p.tap_count);
            if index < p.tap_count {
                vector = vector_at(p.seeds, center, unpack_vector(p.taps[index >> 2][index & 3]));
            }
            vector = (vector + (p.unit >> 1)) & vec2(-p.unit);
        } else if mask != 0 {
            let index = firstTrailingBit(mask);
            let direction = unpack_vector(p.directions[index >> 2][index & 3]);
            vector = unpack_vector(best.y) + direction * size_and_mask.x;
        }
        vector = clamp(vector, vec2(-p.limit), vec2(p.limit));

        let wanted = in_grid & (mask != 0);
        if wanted {
            let size = p.support >> vec2(0, shift);
            let corner = center - (p.support >> vec2u(1)) + vec2(0, i32(band) * size.y);
            band_costs[lane] = cost(matcher, corner, size, vector);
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
