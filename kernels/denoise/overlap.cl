// What all passes share. A launch covers one grid, so no two of its blocks touch the same sample.

// The corner of the work-item's block. Blocks past the end of a row stay in the margin.
#define CORNER ((int2)(min(((int)ITEM_X & ~7) - p.offset.x, p.size.x), 8 * (int)GROUP_Y - p.offset.y))

// The noise of a work-item's coefficients: their whitening, the largest size that is told apart, and
// the reciprocal of the level. Oclgrind cannot run a function that returns a struct.
typedef int16 Scale;

INLINE Scale scale_at(global const uint *noise, int brightness) {
    int between = clamp(brightness - 16, 0, 223), tone = between >> 5, far = between & 31;
    int level = ((int)noise[tone] * (32 - far) + (int)noise[tone + 1] * far) >> 5;
#define WHITENING(k) (int)noise[TONES + band_of(LINE + k)]
    return (Scale)(EACH(WHITENING), (int4)(16 * level), (int4)over(1 << 23, max(level, 1)));
}

INLINE int8 powers_of(Scale scale, int8 coefficients) {
    int limit = scale.s8, reciprocal = scale.sc;
    int8 sizes = (convert_int8(abs(coefficients)) * scale.lo) >> 8;
    int8 deviations = select((int8)1024, (min(sizes, (int8)limit) * reciprocal) >> 17, sizes < limit);
    return deviations * deviations;
}

// Adds a column of weighted samples, and a number for its block, to those of the grids before. The
// last grid makes the result. In the first pass that number is the residue, which is kept in the
// result's high half, and in the others it is the weight.
INLINE void add_column(global uint *work, Parameters p, int2 corner, int8 column, int number) {
    int x = corner.x + LINE, each[8];
    vstore8(column, 0, each);
#pragma unroll
    for (int k = 0; k < 8; k++) {
        int y = corner.y + k, sum = each[k], tally = number;
        if (!is_within((int2)(x, y), XY(p.size) - 1)) continue;
        if (p.grid > 0) {
            sum += (int)work[work_index(p, SUMS, x, y)];
            tally += (int)work[work_index(p, TALLIES, x, y)];
        }
        if (p.grid + 1 < p.grids) {
            work[work_index(p, SUMS, x, y)] = sum;
            work[work_index(p, TALLIES, x, y)] = tally;
        } else {
            int weights = max(p.layer == 0 ? p.grids : tally, 1);
            int value = min(over(max(sum + (weights >> 1), 0), weights), 65535);
            work[work_index(p, p.layer, x, y)] = pack((int2)(value, p.layer == 0 ? over(tally, weights) : 0));
        }
    }
}
