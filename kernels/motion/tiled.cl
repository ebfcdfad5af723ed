// Exhaustive search by 8-bit SAD, shaped so that nearly every instruction takes differences.
//
// A group has a few blocks of one row, and goes through their windows tile by tile. A tile is
// stored column after column, with a word for each pixel: the four samples that start there. So
// no offset needs a shift. A work-item takes DEPTH offsets one below the other, and each word that
// it reads serves them all.
//
// A task is such a band of offsets. With PRUNES, each first gets a lower bound. The offset with a block's
// least bound and the window's centre are then tried alone, and after them only the tasks that
// could still do better. On real video that is about one in ten.

// A key is a score above the rank of its dy, which is all that breaks ties in one column.
#define RANK_BITS 9
// The bias of a row that pads the last tile.
#define OUTSIDE 0x80000000u
// A seed is a bound above the number of its task.
#define TASK_BITS 12
#define TASK_MASK ((1 << TASK_BITS) - 1)

// The quotient and the remainder.
INLINE int2 divide(uint dividend, Divisor divisor) {
    uint quotient = dividend * divisor.reciprocal >> 20;
    return (int2)(quotient, dividend - quotient * divisor.value);
}

// Stores the group's blocks, each as strips of one word by ROWS rows: left to right, then down.
INLINE void load_blocks(local uint4 *blocks, global const uint *current, Parameters p,
                        int2 corner) {
    int shift = p.window.blocks.shift.x - 2, quad_shift = shift + p.window.blocks.shift.y - 2;
    bool inside = is_inside(p.plane, corner.x >> 2, p.blocks.value << shift);
    ROLLED for (uint at = LANE; at < p.blocks.value << quad_shift; at += GROUP) {
        uint block = at >> quad_shift, strip = (at - (block << quad_shift)) / (ROWS / 4);
        int index = (corner.x >> 2) + (block << shift) + (strip & ((1 << shift) - 1));
        int top = corner.y + (strip >> shift) * ROWS + at % (ROWS / 4) * 4;
#define FOUR_ROWS(word) (uint4)(word(0), word(1), word(2), word(3))
#define INNER_WORD(y) row_at(current + index, p.plane, top + y)[0]
#define EDGE_WORD(y) edge_word(row_at(current, p.plane, top + y), p.plane, index)
        blocks[at] = inside ? FOUR_ROWS(INNER_WORD) : FOUR_ROWS(EDGE_WORD);
    }
}

// Stores the four columns that start `bits` into `low`, for one row.
INLINE void store_columns(local uint *at, int pitch, uint low, uint middle, uint high, uint bits) {
    uint first = straddle(low, middle, bits), second = straddle(middle, high, bits);
    at[0] = first;
    #pragma unroll
    for (int k = 1; k < 4; k++) at[k * pitch] = straddle(first, second, 8 * k);
}

// Each task is every fourth row of four columns.
INLINE void load_tile(local uint *tile, global const uint *reference, Parameters p, int2 corner,
                      int member, int team) {
    uint bits = 8 * (corner.x & 3), rows = p.bands * DEPTH + block_size(p.window.blocks).y - 1;
    ROLLED for (int task = member; (task & ~3) < p.columns; task += team) {
        int index = (corner.x >> 2) + (task >> 2), y = task & 3;
        local uint *columns = tile + (task & ~3) * p.pitch;
        // The loads of four rows are in flight together.
        bool inside = is_inside(p.plane, index, 3);
        ROLLED for (; inside && y + 12 < rows; y += 16) {
            #pragma unroll
            for (int k = 0; k < 16; k += 4) {
                global const uint *words = row_at(reference + index, p.plane, corner.y + y + k);
                store_columns(columns + y + k, p.pitch, words[0], words[1], words[2], bits);
            }
        }
        ROLLED for (; y < rows; y += 4) {
            global const uint *row = row_at(reference, p.plane, corner.y + y);
            store_columns(columns + y, p.pitch, edge_word(row, p.plane, index),
                          edge_word(row, p.plane, index + 1), edge_word(row, p.plane, index + 2),
                          bits);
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
            if (row >= k && row - k < ROWS) {
                sums[k] = add_differences(sums[k], current[row - k], word);
            }
        }
    }
}

// Lowers the key of each part, `span` apart, with DEPTH offsets that start at `column`.
INLINE void try_band(local uint *keys, int span, local const uint *biases, local const uint4 *strip,
                     local const uint *column, Parameters p) {
#if PARTS == 1
    uint sums[DEPTH] = {0};
#if SQUARE
    #pragma unroll
    for (int x = 0; x < ROWS; x += 4) {
        add_strip(sums, strip + x / 4 * (ROWS / 4), column + x * p.pitch);
    }
#else
    int2 size = block_size(p.window.blocks);
    ROLLED for (int top = 0; top < size.y; top += ROWS) {
        ROLLED for (int x = 0; x < size.x; x += 4, strip += ROWS / 4) {
            add_strip(sums, strip, column + x * p.pitch + top);
        }
    }
#endif
#define COST(part, k) sums[k]
#else
    uint sums[4][DEPTH] = {{0}};
    ROLLED for (int side = 0; side < 2; side++) {
        #pragma unroll
        for (int quarter = 0; quarter < 4; quarter++) {
            int word = quarter % 2 * 2 + side, lower = quarter / 2;
            add_strip(sums[quarter], strip + 2 * (4 * lower + word),
                      column + 4 * word * p.pitch + 8 * lower);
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

// No key of the DEPTH offsets that start at `column` is less than this.
INLINE uint bound_band(local const uint *biases, local const uint *cells, local const uint *column,
                       Parameters p) {
    uint bounds[DEPTH] = {0}, least = UINT_MAX;
    int2 size = SQUARE ? (int2)ROWS : block_size(p.window.blocks);
    ROLLED for (int top = 0; top < size.y; top += ROWS) {
        ROLLED for (int x = 0; x < size.x; x += 8, cells += 2) {
            add_cells(bounds, cells, column + x * p.pitch + top, p.pitch);
        }
    }
    #pragma unroll
    for (int k = 0; k < DEPTH; k++) least = min(least, (bounds[k] << RANK_BITS) + biases[k]);
    return least;
}

// The number of a task, and back: its x and y in the tile, and its block.
INLINE int task_at(int x, int band, int block, Parameters p) {
    return (band * p.blocks.value + block) * p.across.value + x;
}

INLINE int3 place_of(int task, Parameters p) {
    int2 rest_and_x = divide(task, p.across), band_and_block = divide(rest_and_x.x, p.blocks);
    return (int3)(rest_and_x.y, band_and_block.x * DEPTH, band_and_block.y);
}

INLINE int dy_of(uint key) {
    int rank = key & ((1 << RANK_BITS) - 1);
    return rank & 1 ? ~(rank >> 1) : rank >> 1;
}

// A team member's share of a block's SAD at the two offsets that start at `columns` of the tiles.
INLINE uint2 try_two(local const uint *strips, local const uint *tiles, int2 columns, int member,
                     Parameters p) {
    int shift = p.window.blocks.shift.x - 2;
    uint2 sums = 0;
    ROLLED for (uint at = member; at < 1 << (shift + p.window.blocks.shift.y); at += p.team.value) {
        uint strip = at / ROWS, x = 4 * (strip & ((1 << shift) - 1));
        local const uint *words = tiles + x * p.pitch + (strip >> shift) * ROWS + at % ROWS;
        sums.x = add_differences(sums.x, strips[at], words[columns.x]);
        sums.y = add_differences(sums.y, strips[at], words[columns.y]);
    }
    return sums;
}

// A task has a chance only if twice its bound is less than this, given the `key` of column `dx`.
// The centre wins every tie.
INLINE uint limit_of(uint key, int dx, int predictor, Parameters p) {
    uint score = (key >> RANK_BITS) + offset_penalty(p.window, dx, predictor);
    return 2 * score + (dx != 0 || key % (1 << RANK_BITS) != 0);
}

KERNEL(tiled) {
    local uint4 blocks[BLOCK_WORDS / 4];
    local uint tiles[WINDOW_WORDS];
    // For each block and dy: its penalty and its rank, as part of a key.
    local uint biases[BIAS_WORDS];
    // For each block, part and dx: the least key so far, without the penalty on dx.
    local uint keys[KEY_WORDS];
    local uint best_scores[MAX_BLOCKS * PARTS], best_ties[MAX_BLOCKS * PARTS];
    // For each block, its most promising task, and the SADs there and at the centre.
    local uint seeds[MAX_BLOCKS], tried[2 * MAX_BLOCKS];
    // The number of tasks that have a chance.
    local uint chances;

    global const uint *reference = SLOT(references);
    global uint *field = SLOT(fields);
    int2 range = XY(p.window.range);
    int lane = LANE, span = 2 * range.x + 1, team = p.team.value;
    int block_quads = 1 << (p.window.blocks.shift.x + p.window.blocks.shift.y - 4);

    // Outside the search itself, each block has a team of work-items. A few may be left over.
    int2 place = divide(lane, p.team);
    int own = place.x, member = place.y;
    bool in_team = own < p.blocks.value;
    int2 first_cell = (int2)(GROUP_X * p.blocks.value, GROUP_Y);
    int2 cell = first_cell + (int2)(own, 0), corner = block_corner(p.window.blocks, cell);
    int2 predictor = predictor_of(field, p.window, corner), center = window_center(predictor);
    int own_keys = own * PARTS * span;
    int2 first_corner = block_corner(p.window.blocks, first_cell);
    load_blocks(blocks, SLOT(currents), p, first_corner);
    ROLLED for (int at = lane; at < p.blocks.value * PARTS * span; at += GROUP) keys[at] = OUTSIDE;
    ROLLED for (int at = lane; at < p.blocks.value * PARTS; at += GROUP) {
        best_scores[at] = best_ties[at] = UINT_MAX;
    }

    // Without predictors the blocks have the same biases and their windows overlap, so the whole
    // group loads those as one team.
    bool together = p.window.predictors.offset < 0, loads = together || in_team;
    int loader = together ? lane : member, loaders = together ? GROUP : team;
    int bias_step = together ? 0 : p.padded_span;
    ROLLED for (int y = loader; loads && y < p.padded_span; y += loaders) {
        int dy = y - range.y;
        uint bias =
            (offset_penalty(p.window, dy, predictor.y) << RANK_BITS) + 2 * abs(dy) - (dy < 0);
        biases[own * bias_step + y] = dy > range.y ? OUTSIDE : bias;
    }

    int2 origin = (together ? first_corner : corner + center) - range;
    int tasks = p.blocks.value * p.across.value * p.bands, block_cells = 4 * block_quads / ROWS;
    // After the tiles come the totals of the cells, each task's bound, and those with a chance.
    local uint *cells = tiles + p.cells, *bounds = tiles + p.bounds, *listed = bounds + tasks;
    uint limit = UINT_MAX;
    for (int2 tile = 0; tile.y < p.padded_span;) {
        if (loads) {
            load_tile(tiles + (together ? 0 : own * p.block_step), reference, p, origin + tile,
                      loader, loaders);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        int count = tasks;
        if (PRUNES) {
            int columns = in_team ? min(p.across.value, span - tile.x) : 0;
            total_cells(cells, (local const uint *)blocks, p.blocks.value * block_cells);
            if (lane < p.blocks.value) seeds[lane] = UINT_MAX, tried[2 * lane] = tried[2 * lane + 1] = 0;
            if (lane == 0) chances = 0;
            barrier(CLK_LOCAL_MEM_FENCE);
            ROLLED for (int task = lane; task < tasks; task += GROUP) {
                int3 at = place_of(task, p);
                bounds[task] =
                    bound_band(biases + at.z * bias_step + tile.y + at.y, cells + at.z * block_cells,
                               tiles + at.z * p.block_step + at.x * p.pitch + at.y, p);
                uint bound = min(bounds[task] >> RANK_BITS, UINT_MAX >> TASK_BITS);
                if (tile.x + at.x < span) atomic_min(&seeds[at.z], bound << TASK_BITS | task);
            }
            barrier(CLK_LOCAL_MEM_FENCE);

            // These count from the tile's corner. The seed stands in for a centre that is elsewhere.
            int2 seed = 0, middle = range - tile;
            if (in_team) {
                int task = seeds[own] & TASK_MASK;
                seed = (int2)(place_of(task, p).x, dy_of(bounds[task]) + middle.y);
                bool inside = (uint)middle.x < columns && (uint)middle.y < p.bands * DEPTH;
                middle = inside ? middle : seed;
                int2 starts = (int2)(seed.x * p.pitch + seed.y, middle.x * p.pitch + middle.y);
                uint2 sums = try_two((local const uint *)(blocks + own * block_quads),
                                     tiles + own * p.block_step, starts, member, p);
                atomic_add(&tried[2 * own], sums.x);
                atomic_add(&tried[2 * own + 1], sums.y);
            }
            barrier(CLK_LOCAL_MEM_FENCE);
            for (int which = 0; in_team && which < 2; which++) {
                int2 at = tile + (which ? middle : seed);
                uint key = (tried[2 * own + which] << RANK_BITS) + biases[own * bias_step + at.y];
                limit = min(limit, limit_of(key, at.x - range.x, predictor.x, p));
                if (member == 0) keys[own_keys + at.x] = min(keys[own_keys + at.x], key);
            }
            ROLLED for (int x = member; x < columns; x += team) {
                uint penalty = offset_penalty(p.window, tile.x + x - range.x, predictor.x);
                ROLLED for (int band = 0; band < p.bands; band++) {
                    int task = task_at(x, band, own, p);
                    if (2 * ((bounds[task] >> RANK_BITS) + penalty) < limit) {
                        listed[atomic_inc(&chances)] = task;
                    }
                }
            }
            barrier(CLK_LOCAL_MEM_FENCE);
            // In their own order, tasks read memory faster.
            if (4 * chances < 3 * tasks) count = chances;
        }
        ROLLED for (int turn = lane; turn < count; turn += GROUP) {
            int3 at = place_of(count == tasks ? turn : listed[turn], p);
            if (tile.x + at.x < span) {
                try_band(keys + at.z * PARTS * span + tile.x + at.x, span,
                         biases + at.z * bias_step + tile.y + at.y, blocks + at.z * block_quads,
                         tiles + at.z * p.block_step + at.x * p.pitch + at.y, p);
            }
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        tile.x += p.across.value;
        if (tile.x >= span) tile = (int2)(0, tile.y + p.bands * DEPTH);
    }

    // A score and a tie key are too long for one word, so the least of each is found in turn.
    ROLLED for (int x = member; in_team && x < span; x += team) {
        uint penalty = offset_penalty(p.window, x - range.x, predictor.x);
        for (int part = 0; part < PARTS; part++) {
            uint key = keys[own_keys + part * span + x] += penalty << RANK_BITS;
            atomic_min(&best_scores[own * PARTS + part], key >> RANK_BITS);
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    ROLLED for (int x = member; in_team && x < span; x += team) {
        for (int part = 0; part < PARTS; part++) {
            uint key = keys[own_keys + part * span + x];
            if (key >> RANK_BITS == best_scores[own * PARTS + part]) {
                atomic_min(&best_ties[own * PARTS + part], tie_key((int2)(x - range.x, dy_of(key))));
            }
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    ROLLED for (int part = member; in_team && cell.x < p.window.blocks.count.x && part < PARTS;
                part += team) {
        int2 vector = 4 * (center + tie_offset(best_ties[own * PARTS + part]));
        field[winner_index(p.window, cell, part)] = pack_vector(vector);
    }
}
