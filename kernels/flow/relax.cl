// Red-black over-relaxation, all sweeps in one launch. A group works on a tile whose rim takes up
// the error that comes in from its sides, one pixel with each half sweep.
//
// The two colours lie apart. A work-item has a pixel of each in every eighth row.

#define ROWS (RELAXED_HEIGHT / GROUP_HEIGHT)
// A colour's steps, with a row of zeros above and below.
#define COLOUR (GROUP * ROWS + 2 * GROUP_WIDTH)

INLINE int2 pixel_of(int2 lane, int row, int colour) {
    return (int2)(2 * lane.x + ((lane.y + colour) & 1), lane.y + row * GROUP_HEIGHT);
}

// `others` is the same place among the other colour, and `is_odd` says which column the pixel has.
INLINE uint relaxed(uint3 words, uint own, local const uint *others, int is_odd) {
    int3 shares = as_int3(((uint3)words.x >> (uint3)(0, 8, 16)) & 255);
    int2 mean = unpack(others[is_odd - 1]) * shares.x + unpack(others[is_odd]) * shares.y +
                unpack(others[-GROUP_WIDTH]) * shares.z +
                unpack(others[GROUP_WIDTH]) * (256 - shares.x - shares.y - shares.z);
    mean = ROUNDED(mean, 8);
    int3 follow = (int3)((int)(words.y & 1023), (int)words.y >> 20, (int)(words.y >> 10 & 1023));
    int2 rest = follow.xy * mean.x + follow.yz * mean.y - unpack(own) * (RELAXATION - 512);
    return pack(limited(unpack(words.z) + ROUNDED(rest, 9), LONGEST_STEP));
}

KERNEL(relax) {
    local uint steps[2 * COLOUR];
    for (uint index = LANE; index < 2 * COLOUR; index += GROUP) steps[index] = 0;
    Grid dense = p.level.dense;
    int2 inner = (int2)(2 * GROUP_WIDTH, RELAXED_HEIGHT) - 2 * HALF_SWEEPS, corner = TILE * inner - HALF_SWEEPS;
    // Outside the level, an equation of zeros keeps its step at zero.
    uint3 held[2 * ROWS];
#pragma unroll
    for (int k = 0; k < 2 * ROWS; k++) {
        int2 at = corner + pixel_of(LANE_XY, k / 2, k & 1);
        held[k] = 0;
        if (contains(dense, at)) {
            global const uint *words = SLOT(equations) + 3 * SIDE * area(dense) + at.y * dense.size.x + at.x;
            held[k] = (uint3)(words[0], words[area(dense)], words[2 * area(dense)]);
        }
    }
    local uint *first = steps + GROUP_WIDTH + LANE;
    ROLLED for (int sweep = 0; sweep < HALF_SWEEPS / 2; sweep++) {
#pragma unroll
        for (int colour = 0; colour < 2; colour++) {
            barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
            for (int row = 0; row < ROWS; row++) {
                local uint *own = first + colour * COLOUR + row * GROUP;
                *own = relaxed(held[2 * row + colour], *own, first + (1 - colour) * COLOUR + row * GROUP,
                               (LANE_Y + colour) & 1);
            }
        }
    }
#pragma unroll
    for (int k = 0; k < 2 * ROWS; k++) {
        int2 inside = pixel_of(LANE_XY, k / 2, k & 1), at = corner + inside;
        if (is_within(inside - HALF_SWEEPS, inner - 1) && contains(dense, at)) {
            int2 step = unpack(first[(k & 1) * COLOUR + k / 2 * GROUP]);
            set_flow(OWN, dense, at, flow_in(OWN, dense, at) + ROUNDED(step, 2));
        }
    }
}
