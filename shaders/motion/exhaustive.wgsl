// Exhaustive search at any depth and by either metric: a workgroup a block, an invocation an
// offset.

var<workgroup> best_scores: array<atomic<u32>, PARTS>;
var<workgroup> best_ties: array<atomic<u32>, PARTS>;

fn exhaustive(group: vec2u, local: u32, item: vec2u) {
    let matcher = Matcher(REFERENCE, p.satd != 0, false);
    let lane = i32(local);
    let span = 2 * u32(p.window.range.x) + 1;
    let cell = vec2i(group);
    let corner = block_corner(p.window.blocks, cell);
    let predictor = predictor_of(cell);
    let center = window_center(predictor);
    if lane < PARTS {
        atomicStore(&best_scores[lane], MAX_U32);
        atomicStore(&best_ties[lane], MAX_U32);
    }
    workgroupBarrier();

    // A score and a tie key for each part.
    var best: array<vec2u, PARTS>;
    for (var part = 0; part < PARTS; part++) { // unrolled
        best[part] = vec2(MAX_U32);
    }
    // A large window takes several launches, and each tries the winners so far again.
    let earlier = select(0, PARTS, p.first > 0);
    for (var index = p.first - earlier + lane; index < p.end; index += GROUP) {
        var offset = vec2i(vec2(u32(index) % span, u32(index) / span)) - p.window.range;
        if index < p.first {
            offset = whole_pixels(unpack_vector(fields[winner_index(cell, lane)])) - center;
        }
        let vector = 4 * (center + offset);
        let penalty = offset_penalty(offset.x, predictor.x) + offset_penalty(offset.y, predictor.y);
        var quarters = vec4u(0);
        let size = select(vec2(8), block_size(p.window.blocks), PARTS == 1);
        for (var quarter = 0; quarter < min(PARTS, 4); quarter++) {
            let inner = corner + 8 * vec2(quarter & 1, quarter >> 1);
            quarters = vec4(quarters.yzw, cost(matcher, inner, size, vector));
        }
        for (var part = 0; part < PARTS; part++) { // unrolled
            let offer = vec2(part_cost(part, quarters) + penalty, tie_key(offset));
            let wins =
                (offer.x < best[part].x) | ((offer.x == best[part].x) & (offer.y < best[part].y));
            best[part] = select(best[part], offer, wins);
        }
    }

    for (var part = 0; part < PARTS; part++) { // unrolled
        atomicMin(&best_scores[part], best[part].x);
    }
    workgroupBarrier();
    for (var part = 0; part < PARTS; part++) { // unrolled
        if best[part].x == atomicLoad(&best_scores[part]) {
            atomicMin(&best_ties[part], best[part].y);
        }
    }
    workgroupBarrier();
    if lane < PARTS {
        let offset = tie_offset(atomicLoad(&best_ties[lane]));
        fields[winner_index(cell, lane)] = pack_vector(4 * (center + offset));
    }
}
