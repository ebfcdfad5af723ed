// Exhaustive search by 8-bit SAD, shaped so that nearly every instruction takes differences.
//
// A workgroup has a few blocks of one row, and goes through their windows tile by tile. A tile is
// stored column after column, with a word for each pixel: some of the samples that start there.
// So no offset needs a shift. An invocation takes DEPTH offsets one below the other, and each word
// that it reads serves them all. A `strip_` file says what is in a word, and takes the differences.
//
// A task is such a band of offsets. With PRUNES, each first gets a lower bound. The offset with a block's
// least bound and the window's centre are then tried alone, and after them only the tasks that
// could still do better. On real video that is about one in ten.
//
// A cost here is twice the excess of the reference over the block, less the reference's sum, plus
// 255 for each sample. That is never negative, and differs from the SAD by the same amount at
// every offset.

// A key is a score above the rank of its dy, which is all that breaks ties in one column.
const RANK_BITS = 9u;
// The bias of a row that pads the last tile.
const OUTSIDE = 0x80000000u;
// A seed is a bound above the number of its task.
const TASK_BITS = 12u;
const TASK_MASK = (1u << TASK_BITS) - 1;

// Each block, as strips of four samples by ROWS rows, left to right and then down.
var<workgroup> blocks: array<vec4u, BLOCK_WORDS / 4>;
// After the tiles come the totals of the cells, each task's bound, and those with a chance.
var<workgroup> tiles: array<u32, WINDOW_WORDS>;
// For each block and dy: its penalty and its rank, as part of a key.
var<workgroup> biases: array<u32, BIAS_WORDS>;
// For each block, part and dx: the least key so far, without the penalty on dx.
var<workgroup> keys: array<atomic<u32>, KEY_WORDS>;
var<workgroup> best_scores: array<atomic<u32>, MAX_BLOCKS * PARTS>;
var<workgroup> best_ties: array<atomic<u32>, MAX_BLOCKS * PARTS>;
// For each block, its most promising task, and the costs there and at the centre.
var<workgroup> seeds: array<atomic<u32>, MAX_BLOCKS>;
var<workgroup> tried: array<atomic<u32>, 2 * MAX_BLOCKS>;
// The number of tasks that have a chance.
var<workgroup> chances: atomic<u32>;

// The quotient and the remainder.
fn divide(dividend: i32, divisor: Divisor) -> vec2i {
    let quotient = i32((u32(dividend) * divisor.reciprocal) >> 20);
    return vec2(quotient, dividend - quotient * divisor.value);
}

fn block_quads() -> i32 {
    return 1i << (p.window.blocks.shift.x + p.window.blocks.shift.y - 4);
}

fn block_cells() -> i32 {
    return 4 * block_quads() / ROWS;
}

fn load_block(block: i32, corner: vec2i, member: i32) {
    let shift = p.window.blocks.shift.x - 2;
    for (var at = member; at < block_quads(); at += p.team.value) {
        let strip = u32(at) / (ROWS / 4);
        let index = (corner.x >> 2) + i32(strip & ((1u << shift) - 1));
        let top = corner.y + i32((strip >> shift) * ROWS + u32(at) % (ROWS / 4) * 4);
        var words: vec4u;
        for (var y = 0; y < 4; y++) { // unrolled
            words[y] = edge_word(CURRENT, row_start(CURRENT, top + y), index);
        }
        store_quad(block * block_quads() + at, words);
    }
}

// Stores the four columns that start `bits` into `words`, for one row.
fn store_columns(at: i32, words: vec3u, bits: u32) {
    let first = straddle(words.x, words.y, bits);
    let second = straddle(words.y, words.z, bits);
    for (var k = 0; k < 4; k++) { // unrolled
        tiles[at + k * p.pitch] = tile_word(straddle(first, second, 8 * u32(k)));
    }
}

// Each task is every fourth row of four columns.
fn load_tile(tile: i32, corner: vec2i, member: i32, team: i32) {
    let rows = p.bands * DEPTH + block_size(p.window.blocks).y - 1;
    for (var task = member; (task & ~3) < p.columns; task += team) {
        let index = (corner.x >> 2) + (task >> 2);
        let columns = tile + (task & ~3) * p.pitch;
        var y = task & 3;
        // The loads of four rows are in flight together.
        for (; is_inside(index, 3) & (y + 12 < rows); y += 16) {
            var words: array<vec3u, 4>;
            for (var k = 0; k < 4; k++) { // unrolled
                let at = row_start(REFERENCE, corner.y + y + 4 * k) + index;
                words[k] = vec3(references[at], references[at + 1], references[at + 2]);
            }
            for (var k = 0; k < 4; k++) { // unrolled
                store_columns(columns + y + 4 * k, words[k], 8 * u32(corner.x & 3));
            }
        }
        for (; y < rows; y += 4) {
            let row = row_start(REFERENCE, corner.y + y);
            var words: vec3u;
            for (var k = 0; k < 3; k++) { // unrolled
                words[k] = edge_word(REFERENCE, row, index + k);
            }
            store_columns(columns + y, words, 8 * u32(corner.x & 3));
        }
    }
}

// Lowers the key of each part, `span` apart, with DEPTH offsets that start at `column`.
fn try_band(key: i32, span: i32, bias: i32, block: i32, column: i32) {
    var quarters: array<vec4u, DEPTH>;
    let size = select(vec2(8), block_size(p.window.blocks), PARTS == 1);
    for (var quarter = 0; quarter < min(PARTS, 4); quarter++) {
        var sums: array<u32, DEPTH>;
        for (var k = 0; k < DEPTH; k++) { // unrolled
            sums[k] = 0;
        }
        var strip = block + 4 * quarter;
        let start = column + 8 * ((quarter & 1) * p.pitch + (quarter >> 1));
        for (var top = 0; top < size.y; top += ROWS) {
            for (var x = 0; x < size.x; x += 4) {
                add_strip(&sums, strip, start + x * p.pitch + top);
                strip += ROWS / 4;
            }
        }
        for (var k = 0; k < DEPTH; k++) { // unrolled
            quarters[k] = vec4(quarters[k].yzw * u32(PARTS > 1), sums[k]);
        }
    }
    for (var part = 0; part < PARTS; part++) { // unrolled
        var best = MAX_U32;
        for (var k = 0; k < DEPTH; k++) { // unrolled
            let cost = part_cost(part, quarters[k]) << (RANK_BITS - COST_SHIFT);
            best = min(best, cost + biases[bias + k]);
        }
        atomicMin(&keys[key + part * span], best);
    }
}

// No key of the DEPTH offsets that start at `column` is less than this.
fn bound_band(bias: i32, block: i32, column: i32) -> u32 {
    var bounds = array<u32, DEPTH>();
    let size = block_size(p.window.blocks);
    var cell = p.cells + block * block_cells();
    for (var top = 0; top < size.y; top += ROWS) {
        for (var x = 0; x < size.x; x += 8) {
            add_cells(&bounds, cell, column + x * p.pitch + top);
            cell += 2;
        }
    }
    var least = MAX_U32;
    for (var k = 0; k < DEPTH; k++) { // unrolled
        least = min(least, (bounds[k] << RANK_BITS) + biases[bias + k]);
    }
    return least;
}

fn task_count() -> i32 {
    return p.blocks.value * p.across.value * p.bands;
}

// The number of a task, and back: its x and y in the tile, and its block.
fn task_at(x: i32, band: i32, block: i32) -> i32 {
    return (band * p.blocks.value + block) * p.across.value + x;
}

fn place_of(task: i32) -> vec3i {
    let rest_and_x = divide(task, p.across);
    let band_and_block = divide(rest_and_x.x, p.blocks);
    return vec3(rest_and_x.y, band_and_block.x * DEPTH, band_and_block.y);
}

// Where the biases and the samples of the task at a place start.
fn bias_of(tile: vec2i, at: vec3i) -> i32 {
    return at.z * p.padded_span + tile.y + at.y;
}

fn column_of(at: vec3i) -> i32 {
    return at.z * p.block_step + at.x * p.pitch + at.y;
}

fn dy_of(key: u32) -> i32 {
    let half = i32(key & ((1u << RANK_BITS) - 1)) >> 1;
    return select(half, ~half, (key & 1) != 0);
}

// The places in the tile of a block's seed and of the centre. The seed stands in for a centre that
// is elsewhere.
fn first_places(tile: vec2i, block: i32) -> array<vec3i, 2> {
    let task = i32(atomicLoad(&seeds[block]) & TASK_MASK);
    let middle = p.window.range - tile;
    let seed = vec3(place_of(task).x, dy_of(tiles[p.bounds + task]) + middle.y, block);
    let inside = all(vec2u(middle) < vec2u(vec2(p.across.value, p.bands * DEPTH)));
    return array(seed, select(seed, vec3(middle, block), inside));
}

// Adds a team member's share of the costs at two places.
fn try_two(places: array<vec3i, 2>, member: i32) {
    let block = places[0].z;
    let shift = p.window.blocks.shift.x - 2;
    var sums = vec2(0u);
    for (var at = member; at < 4 * block_quads(); at += p.team.value) {
        let strip = u32(at) / ROWS;
        let x = i32(4 * (strip & ((1u << shift) - 1)));
        let inset = x * p.pitch + i32((strip >> shift) * ROWS + u32(at) % ROWS);
        for (var which = 0; which < 2; which++) { // unrolled
            sums[which] += row_cost(4 * block * block_quads() + at, column_of(places[which]) + inset);
        }
    }
    atomicAdd(&tried[2 * block], sums.x);
    atomicAdd(&tried[2 * block + 1], sums.y);
}

// Notes the `cost` at a place. A task has a chance only if twice its bound is less than the result.
// The centre wins every tie.
fn limit_of(tile: vec2i, at: vec3i, cost: u32, member: i32, predictor: i32) -> u32 {
    let key = (cost << RANK_BITS) + biases[bias_of(tile, at)];
    if member == 0 {
        atomicMin(&keys[at.z * (2 * p.window.range.x + 1) + tile.x + at.x], key);
    }
    let offset = tile + at.xy - p.window.range;
    let score = (key >> RANK_BITS) + offset_penalty(offset.x, predictor);
    return 2 * score + u32(any(offset != vec2(0)));
}

// Lists the tasks of a tile that have a chance, and lowers the `limit` of each team's block.
fn list_chances(lane: i32, tile: vec2i, predictor: i32, limit: ptr<function, u32>) {
    let own = divide(lane, p.team).x;
    let member = divide(lane, p.team).y;
    let left = tile.x - p.window.range.x;
    let columns = select(0, min(p.across.value, p.window.range.x + 1 - left), own < p.blocks.value);
    total_cells(lane, p.blocks.value * block_cells());
    if lane < p.blocks.value {
        atomicStore(&seeds[lane], MAX_U32);
        atomicStore(&tried[2 * lane], 0u);
        atomicStore(&tried[2 * lane + 1], 0u);
        atomicStore(&chances, 0u);
    }
    workgroupBarrier();
    for (var task = lane; task < task_count(); task += GROUP) {
        let at = place_of(task);
        let key = bound_band(bias_of(tile, at), at.z, column_of(at));
        tiles[p.bounds + task] = key;
        if left + at.x <= p.window.range.x {
            let bound = min(key >> RANK_BITS, MAX_U32 >> TASK_BITS);
            atomicMin(&seeds[at.z], (bound << TASK_BITS) | u32(task));
        }
    }
    workgroupBarrier();
    var places: array<vec3i, 2>;
    if columns > 0 {
        places = first_places(tile, own);
        try_two(places, member);
    }
    workgroupBarrier();
    if columns > 0 {
        for (var which = 0; which < 2; which++) { // unrolled
            let cost = atomicLoad(&tried[2 * own + which]);
            *limit = min(*limit, limit_of(tile, places[which], cost, member, predictor));
        }
    }
    for (var x = member; x < columns; x += p.team.value) {
        let penalty = offset_penalty(left + x, predictor);
        for (var band = 0; band < p.bands; band++) {
            let task = task_at(x, band, own);
            if 2 * ((tiles[p.bounds + task] >> RANK_BITS) + penalty) < *limit {
                tiles[p.bounds + task_count() + i32(atomicAdd(&chances, 1u))] = u32(task);
            }
        }
    }
    workgroupBarrier();
}

// Tries the tasks of a tile, or those of them that have a chance.
fn try_tasks(lane: i32, tile: vec2i) {
    let span = 2 * p.window.range.x + 1;
    var count = task_count();
    // In their own order, tasks read memory faster.
    if PRUNES == 1 && 4 * i32(atomicLoad(&chances)) < 3 * count {
        count = i32(atomicLoad(&chances));
    }
    for (var turn = lane; turn < count; turn += GROUP) {
        var task = turn;
        if count < task_count() {
            task = i32(tiles[p.bounds + task_count() + turn]);
        }
        let at = place_of(task);
        if tile.x + at.x < span {
            let key = at.z * PARTS * span + tile.x + at.x;
            try_band(key, span, bias_of(tile, at), at.z * block_quads(), column_of(at));
        }
    }
}

fn tiled(group: vec2u, local: u32, item: vec2u) {
    let range = p.window.range;
    let lane = i32(local);
    let span = 2 * range.x + 1;
    let team = p.team.value;

    // Outside the search itself, each block has a team of invocations. A few may be left over.
    let own = divide(lane, p.team).x;
    let member = divide(lane, p.team).y;
    let in_team = own < p.blocks.value;
    let first_cell = vec2(i32(group.x) * p.blocks.value, i32(group.y));
    let cell = first_cell + vec2(own, 0);
    let predictor = predictor_of(cell);
    let center = window_center(predictor);
    let own_keys = own * PARTS * span;
    if in_team {
        load_block(own, block_corner(p.window.blocks, cell), member);
        for (var y = member; y < p.padded_span; y += team) {
            let dy = y - range.y;
            let rank = u32(2 * abs(dy)) - u32(dy < 0);
            let bias = (offset_penalty(dy, predictor.y) << RANK_BITS) + rank;
            biases[own * p.padded_span + y] = select(bias, OUTSIDE, dy > range.y);
        }
        for (var at = member; at < PARTS * span; at += team) {
            atomicStore(&keys[own_keys + at], MAX_U32);
        }
        for (var part = member; part < PARTS; part += team) {
            atomicStore(&best_scores[own * PARTS + part], MAX_U32);
            atomicStore(&best_ties[own * PARTS + part], MAX_U32);
        }
    }

    // Without predictors the windows overlap, and the whole workgroup loads them as one.
    let together = p.window.predictors.offset < 0;
    let origin = block_corner(p.window.blocks, select(cell, first_cell, together)) + center - range;
    let loader = select(vec3(own * p.block_step, member, team), vec3(0, lane, GROUP), together);
    var limit = MAX_U32;
    for (var tile = vec2(0); tile.y < p.padded_span;) {
        if together | in_team {
            load_tile(loader.x, origin + tile, loader.y, loader.z);
        }
        workgroupBarrier();
        if PRUNES == 1 {
            list_chances(lane, tile, predictor.x, &limit);
        }
        try_tasks(lane, tile);
        workgroupBarrier();
        tile.x += p.across.value;
        tile = select(tile, vec2(0, tile.y + p.bands * DEPTH), tile.x >= span);
    }

    // A score and a tie key are too long for one word, so the least of each is found in turn.
    let first_x = select(span, member, in_team);
    for (var x = first_x; x < span; x += team) {
        let penalty = offset_penalty(x - range.x, predictor.x);
        for (var part = 0; part < PARTS; part++) {
            let key = atomicLoad(&keys[own_keys + part * span + x]);
            atomicMin(&best_scores[own * PARTS + part], (key >> RANK_BITS) + penalty);
        }
    }
    workgroupBarrier();
    for (var x = first_x; x < span; x += team) {
        let penalty = offset_penalty(x - range.x, predictor.x);
        for (var part = 0; part < PARTS; part++) {
            let key = atomicLoad(&keys[own_keys + part * span + x]);
            if (key >> RANK_BITS) + penalty == atomicLoad(&best_scores[own * PARTS + part]) {
                atomicMin(&best_ties[own * PARTS + part], tie_key(vec2(x - range.x, dy_of(key))));
            }
        }
    }
    workgroupBarrier();
    if in_team & (cell.x < p.window.blocks.count.x) {
        for (var part = member; part < PARTS; part += team) {
            let offset = tie_offset(atomicLoad(&best_ties[own * PARTS + part]));
            fields[winner_index(cell, part)] = pack_vector(4 * (center + offset));
        }
    }
}
