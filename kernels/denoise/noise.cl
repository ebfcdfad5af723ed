// Measuring a plane's noise. Its memory has the level of each tone, the whitening of each band,
// and then a tally for each class of each tone: the sum of each band, the number of blocks, and that
// of their calm pairs.

#define CALM (BANDS + 1)
#define TALLY (BANDS + 2)
#define TALLIES_START (TONES + BANDS)

INLINE int square_root(int value) {
    int root = 0;
    for (int bit = 1 << 14; bit > 0; bit >>= 1) root |= (root | bit) * (root | bit) <= value ? bit : 0;
    return root;
}

// A spectrum has zeros after its bands.
INLINE int8 spectrum(local int *tile, int8 column) {
    int8 sizes = min(convert_int8(abs(dct(tile, column))), (int8)MOST_NOISE);
    share(tile, ROUNDED(sizes * sizes, 5));
    int sums[8] = {0}, counts[8] = {0};
#pragma unroll
    for (int at = 1; at < 64; at++) {
        int band = band_of(at / 8 + at % 8);
        sums[band] += tile[at / 8 * TILE_ROW + (LANE & ~7) + at % 8];
        counts[band]++;
    }
#pragma unroll
    for (int band = 0; band < BANDS; band++) {
        int mean = over(sums[band], counts[band]);
        sums[band] = square_root(32 * mean + over(32 * (sums[band] - mean * counts[band]), counts[band]));
    }
    return vload8(0, sums);
}

KERNEL(tally_noise) {
    local int tile[TILE_WORDS];
    int2 corner = (int2)(min((int)ITEM_X & ~7, p.size.x), GROUP_Y * p.row_step);
    int8 column = own_column(SLOT(frames), p, corner), own = spectrum(tile, column), worst = -1;
    int2 reach = min(XY(p.reach), (int2)MEASURED_DISTANCE), flow = 0;
    ROLLED for (int other = 0; other < reach.x + reach.y; other++) {
        int side = other >= reach.x, apart = 1 + other - side * reach.x;
        flow = followed(SLOT(cells), p, corner, side, apart, flow);
        int2 moved = moved_by(p, corner, flow), blur = (moved & 63) * (64 - (moved & 63));
        int8 found = spectrum(tile, moved_column(SLOT(frames), p, place_of(p, side, apart), moved) - column);
        int8 loss = (int8)(LOSS_0, LOSS_1, LOSS_2, LOSS_3, LOSS_4, 0, 0, 0);
        found = ROUNDED(found * (724 + ((loss * (blur.x + blur.y)) >> 11)), 10);
        if (sum_of(found) >= sum_of(worst)) worst = found;
    }
    int8 found = max(worst - ((max(own - worst, (int8)0) * LEAK) >> 8), min(worst, worst.s12344567));
    if (worst.s0 < 0) found = own.s44444567;
    int8 most = min(OWN_RATIO * own, (int8)MOST_NOISE);
    if (sum_of(most) < sum_of(found)) found = most;

    int level = over(sum_of(found), BANDS), halvings = 29 - clz(level | 4);
    int tally = (brightness_at(SLOT(cells), p, corner) >> 5) * CLASSES + 4 * halvings + (level >> halvings);
    int each[8];
    vstore8(found, 0, each);
    each[BANDS] = 1;
    int8 steps = convert_int8(abs(column.s23456767 - column));
    each[CALM] = block_sum(tile, (steps < (int8)((level >> 2) - CALM_MARGIN)) & (int8)(1, 1, 1, 1, 1, 1, 0, 0));
    if (sum_of(own) > 0 && (int)ITEM_X < 8 * p.blocks_across && LINE < TALLY) {
        atomic_add(SLOT(noise) + TALLIES_START + tally * TALLY + LINE, (uint)each[LINE]);
    }
}

// Adds up the classes whose motion seems true.
INLINE void add_quiet(local const int *classes, local int *quiet) {
    int count = 0, below = 0, seen = 0;
    for (int k = 0; k < CLASSES; k++) count += classes[k * TALLY + BANDS];
    for (int k = 0; k < CLASSES; k++) {
        seen += classes[k * TALLY + BANDS];
        below += seen <= (count * QUIET_SHARE) >> 8;
    }
    for (int part = 0; part < TALLY; part++) {
        int sum = 0;
        for (int k = 0; k < min(below + 1 + EXTRA_CLASSES, CLASSES); k++) sum += classes[k * TALLY + part];
        quiet[part] = sum;
    }
}

// One group, with a work-item for each class. It leaves the tallies at zero for the next frame.
KERNEL(sum_up_noise) {
    // After the tones come all of them together.
    local int classes[(TONES + 1) * CLASSES * TALLY], quiet[(TONES + 1) * TALLY];
    global uint *tallies = SLOT(noise) + TALLIES_START;
    int lane = LANE;
    for (int at = lane; at < CLASSES * TALLY; at += GROUP) {
        int sum = 0;
        for (int index = at; index < TONES * CLASSES * TALLY; index += CLASSES * TALLY) {
            sum += classes[index] = tallies[index];
            tallies[index] = 0;
        }
        classes[TONES * CLASSES * TALLY + at] = sum;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lane <= TONES) add_quiet(classes + lane * CLASSES * TALLY, quiet + lane * TALLY);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lane >= TONES) return;
    local const int *plane = quiet + TONES * TALLY, *tone = quiet + lane * TALLY;
    int usual[BANDS], total = 0, own = 0;
    for (int band = 0; band < BANDS; band++) {
        total += usual[band] = over(plane[band], max(plane[BANDS], 1));
        own += over(tone[band] + PRIOR_BLOCKS * usual[band], tone[BANDS] + PRIOR_BLOCKS);
    }
    // Detail that changes at random is taken out of the noise.
    int calm = over(256 * plane[CALM], max(PAIRS * plane[BANDS], 1));
    int believed = clamp(DETAIL_SIGN - over(calm * max(usual[0], usual[2]), max(usual[2], 1)), 0, DOUBT);
    int part = min(believed * (256 / DOUBT) + over(256 * HARMLESS, max(total, 1)), 256);
    int white = max(3 * usual[4] - 2 * usual[3], 0) * clamp(MOSTLY_CALM - calm, 0, DOUBT) / DOUBT;
    int strongest = 1, own_band = 0;
    for (int band = 0; band < BANDS; band++) {
        int found = min(usual[band], white + ((usual[band] * part) >> 8));
        strongest = max(strongest, found);
        own_band = band == lane ? found : own_band;
    }
    int level = ROUNDED(min(own, TONE_RATIO * total) * over(1024 * strongest, max(total, 1)), 10);
    int whitening = min(over(256 * strongest, max(own_band, 1)), MOST_WHITENING);
    SLOT(noise)[lane] = min(((p.level < 0 ? level : p.level) * p.strength) >> 8, MOST_NOISE);
    if (lane < BANDS) SLOT(noise)[TONES + lane] = p.level < 0 ? whitening : 256;
}
