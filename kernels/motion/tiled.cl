// Exhaustive search by 8-bit SAD, shaped so that nearly every instruction takes differences.
//
// A group has a few blocks of one row, and goes through their windows tile by tile. A tile is
// stored column after column, with a word for each pixel: the four samples that start there. So
// no offset needs a shift. A work-item takes DEPTH offsets one below the other, and each word that
// it reads serves them all.

// A key is a score above the rank of its dy, which is all that breaks ties in one column.
#define RANK_BITS 9
// The bias of a row that pads the last tile.
#define OUTSIDE 0x80000000u

typedef struct {
    uint value, reciprocal;
} Divisor;

typedef struct {
    Image plane;
    Window window;
    Divisor blocks, team, across;
    int bands, padded_span, columns, pitch, block_step, padding;
} Parameters;

// The quotient and the remainder.
INLINE int2 divide(uint dividend, Divisor divisor) {
    uint quotient = dividend * divisor.reciprocal >> 20;
    return (int2)(quotient, dividend - quotient * divisor.value);
}

// Stores a block as strips of one word by ROWS rows, left to right and then top to bottom.
INLINE void load_block(local uint4 *block, global const uint *current, Parameters p, int2 corner,
                       int member) {
    int shift = p.window.blocks.shift_x - 2;
    for (uint at = member; at < 1u << (shift + p.window.blocks.shift_y - 2); at += p.team.value) {
        uint strip = at / (ROWS / 4);
        int index = (corner.x >> 2) + (strip & ((1 << shift) - 1));
        int y = corner.y + (strip >> shift) * ROWS + at % (ROWS / 4) * 4;
        block[at] = (uint4)(edge_word(current + row_start(p.plane, y), p.plane, index),
                            edge_word(current + row_start(p.plane, y + 1), p.plane, index),
                            edge_word(current + row_start(p.plane, y + 2), p.plane, index),
                            edge_word(current + row_start(p.plane, y + 3), p.plane, index));
    }
}

// Stores every fourth row, from `row` on, of the four columns that start in word `index`.
INLINE void load_columns(local uint *tile, global const uint *reference, Parameters p, int index,
                         int top, int column, int row, bool inside) {
    for (; row < p.pitch; row += 4) {
        global const uint *line = reference + row_start(p.plane, top + row);
        uint low = inside ? line[index] : edge_word(line, p.plane, index);
        uint high = inside ? line[index + 1] : edge_word(line, p.plane, index + 1);
        #pragma unroll
        for (int k = 0; k < 4; k++) {
            uint word = k == 0 ? low : straddle(low, high, 8 * k);
            if ((uint)(column + k) < (uint)p.columns) tile[(column + k) * p.pitch + row] = word;
        }
    }
}

INLINE void load_tile(local uint *tile, global const uint *reference, Parameters p, int2 corner,
                      int member, int team) {
    int before = corner.x & 3;
    for (int task = member; (task & ~3) - before < p.columns; task += team) {
        int index = (corner.x >> 2) + (task >> 2), column = (task & ~3) - before;
        if (is_inside(p.plane, index, 2)) {
            load_columns(tile, reference, p, index, corner.y, column, task & 3, true);
        } else {
            load_columns(tile, reference, p, index, corner.y, column, task & 3, false);
        }
    }
}

// Adds the differences of one strip of a block at DEPTH offsets.
INLINE void add_strip(uint sums[DEPTH], local const uint4 *strip, local const uint *column) {
    uint current[ROWS];
    #pragma unroll
    for (int k = 0; k < ROWS / 4; k++) {
        uint4 words = strip[k];
        current[4 * k] = words.x, current[4 * k + 1] = words.y;
        current[4 * k + 2] = words.z, current[4 * k + 3] = words.w;
    }
    #pragma unroll
    for (int row = 0; row < ROWS + DEPTH - 1; row++) {
        uint word = column[row];
        #pragma unroll
        for (int k = 0; k < DEPTH; k++) {
            if (row >= k && row - k < ROWS) sums[k] = add_differences(sums[k], current[row - k], word);
        }
    }
}

// Lowers the key of each part, `span` apart, with DEPTH offsets that start at `column`.
INLINE void try_band(local uint *keys, int span, local const uint *biases, local const uint4 *strip,
                     local const uint *column, Parameters p) {
#if PARTS == 1
    uint sums[DEPTH] = {0};
    int2 size = block_size(p.window.blocks);
    int top = 0;
    do {
        int x = 0;
        #pragma unroll 1
        do {
            add_strip(sums, strip, column + x * p.pitch + top);
            strip += ROWS / 4;
        } while ((x += 4) < size.x);
    } while ((top += ROWS) < size.y);
#define COST(part, k) sums[k]
#else
    uint sums[4][DEPTH] = {{0}};
    #pragma unroll 1
    for (int side = 0; side < 2; side++) {
        #pragma unroll
        for (int quarter = 0; quarter < 4; quarter++) {
            int word = quarter % 2 * 2 + side, lower = quarter / 2;
            add_strip(sums[quarter], strip + 2 * (4 * lower + word), column + 4 * word * p.pitch + 8 * lower);
        }
    }
#define COST(part, k) part_cost(part, sums[0][k], sums[1][k], sums[2][k], sums[3][k])
#endif
    uint best[PARTS];
    #pragma unroll
    for (int k = 0; k < DEPTH; k++) {
        #pragma unroll
        for (int part = 0; part < PARTS; part++) {
            uint key = (COST(part, k) << RANK_BITS) + biases[k];
            best[part] = k == 0 ? key : min(best[part], key);
        }
    }
    #pragma unroll
    for (int part = 0; part < PARTS; part++) atomic_min(&keys[part * span], best[part]);
}

KERNEL tiled(global const uint *currents, global const uint *references, global uint *fields,
             Batch batch, Parameters p) {
    local uint4 blocks[BLOCK_WORDS / 4];
    local uint tiles[WINDOW_WORDS];
    // For each block and dy: its penalty and its rank, as part of a key.
    local uint biases[BIAS_WORDS];
    // For each block, part and dx: the least key so far, without the penalty on dx.
    local uint keys[KEY_WORDS];
    local uint best_scores[MAX_BLOCKS * PARTS], best_ties[MAX_BLOCKS * PARTS];

    global const uint *reference = SLOT(references, 1);
    global uint *field = SLOT(fields, 2);
    int2 range = (int2)(p.window.range_x, p.window.range_y);
    int lane = get_local_id(0), span = 2 * range.x + 1, team = p.team.value;
    int block_quads = 1 << (p.window.blocks.shift_x + p.window.blocks.shift_y - 4);

    // Outside the search itself, each block has a team of work-items. A few may be left over.
    int2 place = divide(lane, p.team);
    int own = place.x, member = place.y;
    bool in_team = own < p.blocks.value;
    int2 first_cell = (int2)(get_group_id(0) * p.blocks.value, get_group_id(1));
    int2 cell = first_cell + (int2)(own, 0), corner = block_corner(p.window.blocks, cell);
    int2 predictor = predictor_of(field, p.window, corner), center = window_center(predictor);
    int own_keys = own * PARTS * span;
    if (in_team) {
        load_block(blocks + own * block_quads, SLOT(currents, 0), p, corner, member);
        for (int y = member; y < p.padded_span; y += team) {
            int dy = y - range.y;
            uint bias = (offset_penalty(p.window, dy, predictor.y) << RANK_BITS) + 2 * abs(dy) - (dy < 0);
            biases[own * p.padded_span + y] = dy > range.y ? OUTSIDE : bias;
        }
        for (int at = member; at < PARTS * span; at += team) keys[own_keys + at] = UINT_MAX;
        for (int at = member; at < PARTS; at += team) {
            best_scores[own * PARTS + at] = best_ties[own * PARTS + at] = UINT_MAX;
        }
    }

    // Without predictors the windows overlap, and the whole group loads them as one.
    bool together = p.window.predictors.offset < 0;
    int2 origin = (together ? block_corner(p.window.blocks, first_cell) : corner + center) - range;
    int items = p.blocks.value * p.across.value * p.bands;
    for (int2 tile = 0; tile.y < p.padded_span;) {
        if (together || in_team) {
            load_tile(tiles + (together ? 0 : own * p.block_step), reference, p, origin + tile,
                      together ? lane : member, together ? GROUP : team);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int item = lane; item < items; item += GROUP) {
            int2 rest_and_x = divide(item, p.across), band_and_block = divide(rest_and_x.x, p.blocks);
            int x = rest_and_x.y, y = band_and_block.x * DEPTH, block = band_and_block.y;
            if (tile.x + x < span) {
                try_band(keys + block * PARTS * span + tile.x + x, span,
                         biases + block * p.padded_span + tile.y + y, blocks + block * block_quads,
                         tiles + block * p.block_step + x * p.pitch + y, p);
            }
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        tile.x += p.across.value;
        if (tile.x >= span) tile = (int2)(0, tile.y + p.bands * DEPTH);
    }

    // A score and a tie key are too long for one word, so the least of each is found in turn.
    for (int x = member; in_team && x < span; x += team) {
        uint penalty = offset_penalty(p.window, x - range.x, predictor.x);
        for (int part = 0; part < PARTS; part++) {
            uint key = keys[own_keys + part * span + x] += penalty << RANK_BITS;
            atomic_min(&best_scores[own * PARTS + part], key >> RANK_BITS);
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int x = member; in_team && x < span; x += team) {
        for (int part = 0; part < PARTS; part++) {
            uint key = keys[own_keys + part * span + x];
            if (key >> RANK_BITS == best_scores[own * PARTS + part]) {
                int rank = key & ((1 << RANK_BITS) - 1), dy = rank & 1 ? ~(rank >> 1) : rank >> 1;
                atomic_min(&best_ties[own * PARTS + part], tie_key((int2)(x - range.x, dy)));
            }
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int part = member; in_team && cell.x < p.window.blocks.columns && part < PARTS; part += team) {
        int2 vector = 4 * (center + tie_offset(best_ties[own * PARTS + part]));
        field[winner_index(p.window, cell, part)] = pack_vector(vector);
    }
}
