// The equations of a refinement. A group warps a square and its rim, and then gives each pixel of
// the square three words: three shares as bytes; `follow` in 10, 10 and 12 bits; and `alone`.

#define SQUARE 32
#define PITCH (SQUARE + 2)

typedef struct {
    int xx, xy, yy;
    int2 force;
} Normal;

INLINE void constrain(Normal *sums, int2 normal, int residual, int weight, int least) {
    int strength = length_of(normal) + least, scale = over(1 << 22, strength);
    normal = normal * scale >> 12;
    residual = clamp(residual, -8 * strength, 8 * strength) * scale >> 12;
    int2 weighted = normal * over(1024 * weight, size_of(residual) + RESIDUAL_KNEE) >> 10;
    sums->xx += weighted.x * normal.x;
    sums->xy += weighted.x * normal.y;
    sums->yy += weighted.y * normal.y;
    sums->force -= weighted * residual;
}

// A pixel holds the sum of its warped and its own sample, and their difference.
#define SUM(x, y) (pixel[(y) * PITCH + (x)] & 0xffff)
#define CHANGE(x, y) (pixel[(y) * PITCH + (x)] >> 16)

// `sums` start as zeros.
INLINE void add_data_terms(Normal *sums, local const int *pixel, int brightness, int noise) {
    int2 slope = (int2)(SUM(1, 0) - SUM(-1, 0), SUM(0, 1) - SUM(0, -1));
    int2 bend = 2 * (int2)(SUM(1, 0) + SUM(-1, 0), SUM(0, 1) + SUM(0, -1)) - 4 * SUM(0, 0);
    int twist = (SUM(1, 1) + SUM(-1, -1) - SUM(1, -1) - SUM(-1, 1)) >> 1, least = GRADIENT_FLOOR + noise;
    constrain(sums, slope, 4 * CHANGE(0, 0), brightness, BRIGHTNESS_FLOOR + noise);
    constrain(sums, (int2)(bend.x, twist), 2 * (CHANGE(1, 0) - CHANGE(-1, 0)), GRADIENT_WEIGHT, least);
    constrain(sums, (int2)(twist, bend.y), 2 * (CHANGE(0, 1) - CHANGE(0, -1)), GRADIENT_WEIGHT, least);
    *sums = (Normal){sums->xx >> 10, sums->xy >> 10, sums->yy >> 10, sums->force >> 2};
}

INLINE uint3 equation(local const int *pixel, local const int2 *flows, Parameters p, int2 at, int noise) {
    int2 flow = flows[0];
    Normal sums = {0, 0, 0, (int2)0};
    if (is_within(at * 256 + flow + 128, 256 * XY(p.level.dense.size))) {
        add_data_terms(&sums, pixel, p.brightness, noise);
    }
    if (length_of(flow) < STILL_FLOW) {
        int pull = over(256 * min(noise, STILL_NOISE), length_of(flow) + LINK_KNEE);
        sums.xx += pull;
        sums.yy += pull;
        sums.force -= flow * pull;
    }
    int links[4], held = 0;
#pragma unroll
    for (int index = 0; index < 4; index++) {
        int2 step = neighbour(index), change = flows[step.y * PITCH + step.x] - flow;
        int edge = 128 + (size_of(SUM(step.x, step.y) - CHANGE(step.x, step.y) - SUM(0, 0) + CHANGE(0, 0)) >> 1);
        int link = over(256 * LINK_WEIGHT, (min(length_of(change), 8191) + LINK_KNEE) * edge >> 7) + 1;
        links[index] = contains(p.level.dense, at + step) ? link : 1;
        sums.force += limited(change, 2048) * links[index];
        held += links[index];
    }
    uint shares = over(255 * links[0], held) | over(255 * links[1], held) << 8 | over(255 * links[2], held) << 16;

    int scale = over(1 << 23, held + sums.xx + sums.yy), hold = max(held * scale >> 11, 1);
    int3 matrix = (int3)(sums.xx, sums.xy, sums.yy) * scale >> 11;
    int gain = over(RELAXATION * hold, hold + (max(matrix.x * matrix.z - matrix.y * matrix.y, 0) >> 12));
    int3 follow = ROUNDED(gain * ((int3)(4096, 0, 4096) - matrix), 12);
    int2 push = limited(4 * sums.force / held, 65536);
    int2 alone = limited(ROUNDED(follow.xy * push.x + follow.yz * push.y, 9), 16384);
    return (uint3)(shares, follow.x | follow.z << 10 | (uint)follow.y << 20, pack(alone));
}

KERNEL(pose) {
    local int pixels[PITCH * PITCH];
    local int2 flows[PITCH * PITCH];
    Grid samples = p.level.samples, noise = SECOND_LAYER(p.related.chosen);
    Image plane = {samples.size.x, samples.size.y, samples.size.x, 32};
    ROLLED for (uint index = LANE; index < PITCH * PITCH; index += GROUP) {
        int2 at = nearest(samples, TILE * SQUARE + (int2)(index % PITCH, index / PITCH) - 1);
        int2 flow = flows[index] = flow_in(OWN, p.level.dense, at);
        int warped = bicubic(OTHER + samples.offset, plane, at * 64 + ROUNDED(flow, 2), 4095);
        int own = OWN[index_of(samples, at)];
        pixels[index] = pack((int2)(warped + own, warped - own));
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    ROLLED for (int2 inside = LANE_XY; inside.y < SQUARE; inside.y += GROUP_HEIGHT) {
        int2 at = TILE * SQUARE + inside;
        if (!contains(samples, at)) break;
        int index = (inside.y + 1) * PITCH + inside.x + 1;
        uint3 words = equation(pixels + index, flows + index, p, at, OWN[index_of(noise, at >> (int)p.cell_shift)]);
        global uint *target = SLOT(equations) + 3 * SIDE * area(samples) + at.y * samples.size.x + at.x;
        target[0] = words.x;
        target[area(samples)] = words.y;
        target[2 * area(samples)] = words.z;
    }
}
