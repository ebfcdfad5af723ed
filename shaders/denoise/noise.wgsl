// Measuring a plane's noise. Its memory has the level of each tone, the whitening of each band,
// and then a tally for each class of each tone: the sum of each band, the number of blocks, and that
// of their calm pairs.

const CALM = BANDS + 1;
const TALLY = BANDS + 2;
const TALLIES_START = TONES + BANDS;

alias Spectrum = array<i32, BANDS>;

fn square_root(value: i32) -> i32 {
    var root = 0;
    for (var bit = 1i << 14; bit > 0; bit >>= 1) {
        root |= select(0, bit, (root | bit) * (root | bit) <= value);
    }
    return root;
}

fn total(levels: Spectrum) -> i32 {
    return levels[0] + levels[1] + levels[2] + levels[3] + levels[4];
}

fn spectrum(coefficients: Line) -> Spectrum {
    var squares: Line;
    for (var k = 0; k < 8; k++) { // unrolled
        let size = min(abs(coefficients[k]), MOST_NOISE);
        squares[k] = select(rounded(size * size, 5), 0, own_line + k == 0);
    }
    share(squares);
    var sums = Spectrum();
    for (var at = 0; at < 64; at++) { // unrolled
        sums[band_of(at / 8 + at % 8)] += tile[at / 8 * TILE_ROW + first_lane + at % 8];
    }
    let counts = Spectrum(5, 9, 13, 15, 21);
    for (var band = 0; band < BANDS; band++) { // unrolled
        let mean = over(sums[band], counts[band]);
        sums[band] = square_root(32 * mean + over(32 * (sums[band] - mean * counts[band]), counts[band]));
    }
    return sums;
}

fn tally_noise(group: vec2u, lane: u32, item: vec2u) {
    locate(lane);
    let corner = vec2(min(i32(item.x & ~7u), p.size.x), i32(group.y) * p.row_step);
    let column = own_column(corner);
    let own = spectrum(dct(column));
    var worst = Spectrum(-1, 0, 0, 0, 0);
    let reach = min(p.reach, vec2(MEASURED_DISTANCE));
    var flow = vec2(0);
    for (var other = 0; other < reach.x + reach.y; other++) {
        let side = i32(other >= reach.x);
        let apart = 1 + other - side * reach.x;
        flow = followed(corner, side, apart, flow);
        let moved = moved_by(corner, flow);
        let blur = dot(moved & vec2(63), 64 - (moved & vec2(63)));
        let loss = Spectrum(LOSS_0, LOSS_1, LOSS_2, LOSS_3, LOSS_4);
        var found = spectrum(difference_at(place_of(side, apart), moved, column));
        for (var band = 0; band < BANDS; band++) { // unrolled
            found[band] = rounded(found[band] * (724 + ((loss[band] * blur) >> 11)), 10);
        }
        if total(found) >= total(worst) {
            worst = found;
        }
    }
    var found: Spectrum;
    var most: Spectrum;
    for (var band = 0; band < BANDS; band++) { // unrolled
        let leaked = worst[band] - ((max(own[band] - worst[band], 0) * LEAK) >> 8);
        let least = min(worst[band], worst[min(band + 1, BANDS - 1)]);
        found[band] = select(max(leaked, least), own[BANDS - 1], worst[0] < 0);
        most[band] = min(OWN_RATIO * own[band], MOST_NOISE);
    }
    if total(most) < total(found) {
        found = most;
    }

    let level = over(total(found), BANDS);
    let halvings = firstLeadingBit(level | 4) - 2;
    let tally = (brightness_at(corner) >> 5) * CLASSES + 4 * halvings + (level >> u32(halvings));
    var calm = 0;
    for (var k = 0; k < 6; k++) { // unrolled
        calm += i32(abs(column[k + 2] - column[k]) < (level >> 2) - CALM_MARGIN);
    }
    let counted = select(1, block_sum(calm), own_line == CALM);
    if (total(own) > 0) & (i32(item.x) < 8 * p.blocks_across) & (own_line < TALLY) {
        let part = select(counted, found[min(own_line, BANDS - 1)], own_line < BANDS);
        atomicAdd(&noise[noise_start + TALLIES_START + tally * TALLY + own_line], u32(part));
    }
}

// After the tones come all of them together.
var<workgroup> classes: array<i32, (TONES + 1) * CLASSES * TALLY>;
var<workgroup> quiet: array<i32, (TONES + 1) * TALLY>;

// Adds up the classes whose motion seems true.
fn add_quiet(tone: i32) {
    let first = tone * CLASSES * TALLY;
    var count = 0;
    for (var k = 0; k < CLASSES; k++) {
        count += classes[first + k * TALLY + BANDS];
    }
    var below = 0;
    var seen = 0;
    for (var k = 0; k < CLASSES; k++) {
        seen += classes[first + k * TALLY + BANDS];
        below += i32(seen <= (count * QUIET_SHARE) >> 8);
    }
    for (var part = 0; part < TALLY; part++) {
        var sum = 0;
        for (var k = 0; k < min(below + 1 + EXTRA_CLASSES, CLASSES); k++) {
            sum += classes[first + k * TALLY + part];
        }
        quiet[tone * TALLY + part] = sum;
    }
}

// One group, with an invocation for each class. It leaves the tallies at zero for the next frame.
fn sum_up_noise(group: vec2u, lane: u32, item: vec2u) {
    let tone = i32(lane);
    for (var at = i32(lane); at < CLASSES * TALLY; at += GROUP) {
        var sum = 0;
        for (var index = at; index < TONES * CLASSES * TALLY; index += CLASSES * TALLY) {
            classes[index] = i32(atomicExchange(&noise[noise_start + TALLIES_START + index], 0));
            sum += classes[index];
        }
        classes[TONES * CLASSES * TALLY + at] = sum;
    }
    workgroupBarrier();
    if tone <= TONES {
        add_quiet(tone);
    }
    workgroupBarrier();
    if tone >= TONES {
        return;
    }
    let blocks = quiet[TONES * TALLY + BANDS];
    var usual: Spectrum;
    var own = 0;
    for (var band = 0; band < BANDS; band++) { // unrolled
        usual[band] = over(quiet[TONES * TALLY + band], max(blocks, 1));
        own += over(quiet[tone * TALLY + band] + PRIOR_BLOCKS * usual[band], max(quiet[tone * TALLY + BANDS], 0) + PRIOR_BLOCKS);
    }
    // Detail that changes at random is taken out of the noise.
    let sum = total(usual);
    let calm = over(256 * quiet[TONES * TALLY + CALM], max(PAIRS * blocks, 1));
    let believed = clamp(DETAIL_SIGN - over(calm * max(usual[0], usual[2]), max(usual[2], 1)), 0, DOUBT);
    let part = min(believed * (256 / DOUBT) + over(256 * HARMLESS, max(sum, 1)), 256);
    let white = over(max(3 * usual[4] - 2 * usual[3], 0) * clamp(MOSTLY_CALM - calm, 0, DOUBT), DOUBT);
    var strongest = 1;
    var own_band = 0;
    for (var band = 0; band < BANDS; band++) { // unrolled
        let found = min(usual[band], white + ((usual[band] * part) >> 8));
        strongest = max(strongest, found);
        own_band = select(own_band, found, band == tone);
    }
    let level = rounded(min(own, TONE_RATIO * sum) * over(1024 * strongest, max(sum, 1)), 10);
    let whitening = min(over(256 * strongest, max(own_band, 1)), MOST_WHITENING);
    atomicStore(&noise[noise_start + tone], u32(min((select(p.level, level, p.level < 0) * p.strength) >> 8, MOST_NOISE)));
    if tone < BANDS {
        atomicStore(&noise[noise_start + TONES + tone], u32(select(256, whitening, p.level < 0)));
    }
}
