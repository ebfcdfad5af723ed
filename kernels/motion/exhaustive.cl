// Exhaustive search at any depth and by either metric. A group takes a block, and goes through its
// window in tiles of SIDE offsets each way. A work-item takes DEPTH offsets one below the other, so
// each row that it reads and transforms serves them all.
//
// Samples are floats, which GPUs add fastest. Every value is a whole number below 2^24, so is exact.

// A larger block is compared in pieces of this size.
#define PIECE 16
#define PITCH (SIDE + PIECE - 1)

// What is compared of a row of four samples.
INLINE float4 transform_row(float4 v) {
    if (!SATD) return v;
    float a = v.x + v.y, b = v.x - v.y, c = v.z + v.w, d = v.z - v.w;
    return (float4)(a + c, a - c, b + d, b - d);
}

// The same of two such rows.
INLINE float4 first_of(float4 upper, float4 lower) {
    return SATD ? upper + lower : upper;
}

INLINE float4 second_of(float4 upper, float4 lower) {
    return SATD ? upper - lower : lower;
}

// The last stage of the transform is left out, as |a + b| + |a - b| is twice the greater of |a| and
// |b|, and SATD is halved.
INLINE float add_errors(float sum, float4 upper, float4 lower) {
    float4 errors = SATD ? fmax(fabs(upper), fabs(lower)) : fabs(upper) + fabs(lower);
    return sum + errors.x + errors.y + errors.z + errors.w;
}

// Adds the errors of a strip four samples wide and ROWS high, at DEPTH offsets.
INLINE void add_strip(uint sums[DEPTH], local const float4 *strip, local const float *column) {
    float errors[DEPTH] = {0};
    float4 rows[4] = {0};
    #pragma unroll
    for (int y = 0; y < ROWS + DEPTH - 1; y++) {
        rows[0] = rows[1], rows[1] = rows[2], rows[2] = rows[3];
        rows[3] = transform_row(vload4(0, column + y * PITCH));
        #pragma unroll
        for (int top = 0; top < ROWS; top += 4) {
            int k = y - 3 - top;
            if (k < 0 || k >= DEPTH) continue;
            errors[k] = add_errors(errors[k], first_of(rows[0], rows[1]) - strip[top],
                                   first_of(rows[2], rows[3]) - strip[top + 2]);
            errors[k] = add_errors(errors[k], second_of(rows[0], rows[1]) - strip[top + 1],
                                   second_of(rows[2], rows[3]) - strip[top + 3]);
        }
    }
    #pragma unroll
    for (int k = 0; k < DEPTH; k++) sums[k] += (uint)errors[k];
}

// Stores a piece of a block as strips, transformed as far as pairs of rows.
INLINE void load_piece(local float4 *strips, global const uint *current, Image plane, int2 corner,
                       int2 size) {
    ROLLED for (uint task = LANE; task < size.x / 4 * (PIECE / 2); task += GROUP) {
        int2 at = corner + (int2)(task / (PIECE / 2) * 4, task % (PIECE / 2) * 2);
        float4 rows[2];
        #pragma unroll
        for (int y = 0; y < 2; y++) {
            int4 samples = four_samples(row_at(current, plane, at.y + y), plane, at.x);
            rows[y] = transform_row(convert_float4(samples));
        }
        strips[2 * task] = first_of(rows[0], rows[1]);
        strips[2 * task + 1] = second_of(rows[0], rows[1]);
    }
}

KERNEL(exhaustive) {
    local float4 strips[PIECE * PIECE / 4];
    local float samples[PITCH * PITCH];
    local uint best_score, best_tie;
    global uint *field = SLOT(fields);
    int2 cell = (int2)(GROUP_X, GROUP_Y), range = XY(p.window.range), tile = XY(p.tile);
    int2 corner = block_corner(p.window.blocks, cell), size = block_size(p.window.blocks);
    int2 piece = min(size, (int2)PIECE);
    int2 predictor = predictor_of(field, p.window, corner), center = window_center(predictor);
    int2 own = (int2)(LANE % tile.x, LANE / tile.x * DEPTH);
    if (LANE == 0) best_score = best_tie = UINT_MAX;

    uint score = UINT_MAX, tie = UINT_MAX;
    // A large window takes several launches. The later ones begin with a tile at the winner so far.
    for (int index = max(p.first - 1, 0); index < p.end; index++) {
        int2 origin = (int2)(index % p.tiles_across, index / p.tiles_across) * tile - range;
        if (index < p.first) {
            origin = (unpack_vector(field[winner_index(p.window, cell, 0)]) >> 2) - center;
        }
        uint sums[DEPTH] = {0};
        for (int2 inset = 0; inset.y < size.y;) {
            load_piece(strips, SLOT(currents), p.plane, corner + inset, piece);
            int2 from = corner + inset + center + origin;
            ROLLED for (uint at = LANE; at < (tile.y + piece.y - 1) * PITCH; at += GROUP) {
                global const uint *row = row_at(SLOT(references), p.plane, from.y + (int)(at / PITCH));
                samples[at] = sample_at(row, p.plane, from.x + (int)(at % PITCH));
            }
            barrier(CLK_LOCAL_MEM_FENCE);
            ROLLED for (int x = 0; own.y < tile.y && x < piece.x; x += 4) {
                ROLLED for (int y = 0; y < piece.y; y += ROWS) {
                    add_strip(sums, strips + x / 4 * PIECE + y,
                              samples + (own.y + y) * PITCH + own.x + x);
                }
            }
            barrier(CLK_LOCAL_MEM_FENCE);
            inset.x += PIECE;
            if (inset.x >= size.x) inset = (int2)(0, inset.y + PIECE);
        }
        #pragma unroll
        for (int k = 0; k < DEPTH; k++) {
            int2 offset = origin + own + (int2)(0, k);
            uint offer = sums[k] + offset_penalty(p.window, offset.x, predictor.x) +
                         offset_penalty(p.window, offset.y, predictor.y);
            bool wins = offer < score || (offer == score && tie_key(offset) < tie);
            if (wins && own.y < tile.y && offset.x <= range.x && offset.y <= range.y) {
                score = offer, tie = tie_key(offset);
            }
        }
    }

    // A score and a tie key are too long for one word, so the least of each is found in turn.
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    atomic_min(&best_score, score);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (score == best_score) atomic_min(&best_tie, tie);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (LANE == 0) {
        field[winner_index(p.window, cell, 0)] = pack_vector(4 * (center + tie_offset(best_tie)));
    }
}
