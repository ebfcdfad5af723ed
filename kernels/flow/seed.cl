// A first match for each cell, from a prediction and a window of RADIUS around it.

#define COLUMNS (2 * RADIUS + 1)
// The words that hold a row of all the patches in a row of the window.
#define WORDS (RADIUS / 2 + 3)

// Tries a row of the window, whose vectors share their loads. Words past the plane are replaced by
// others, since only vectors that do not stay need them.
INLINE void try_row(Search *search, global const uint *other, Parameters p, int2 predicted, int down) {
    int2 first = predicted + (int2)(-RADIUS, down), corner = patch_corner(centre(search->cell) + first);
    uint bits = 8 * (corner.x & 3), sums[COLUMNS] = {0};
#pragma unroll
    for (int y = 0; y < 8; y++) {
        uint words[WORDS + 1] = {0};
#pragma unroll
        for (int k = 0; k < WORDS + RADIUS % 2; k++) {
            words[k] = value_at(other, p.level.contrast, (int2)((corner.x >> 2) + k, corner.y + y));
        }
#pragma unroll
        for (int k = 0; k < WORDS; k++) words[k] = straddle(words[k], words[k + 1], bits);
#pragma unroll
        for (int x = 0; x < COLUMNS; x++) {
            uint left = straddle(words[x / 4], words[x / 4 + 1], 8 * (x & 3));
            uint right = straddle(words[x / 4 + 1], words[x / 4 + 2], 8 * (x & 3));
            sums[x] = add_differences(sums[x], search->patch.rows[y].x, left);
            sums[x] = add_differences(sums[x], search->patch.rows[y].y, right);
        }
    }
#pragma unroll
    for (int x = 0; x < COLUMNS; x++) {
        int2 vector = first + (int2)(x, 0);
        offer(search, p, vector, sums[x], p.pull * apart(vector, predicted));
    }
}

// Candidate `index` of a seed, of which 0 is the prediction. One that does not exist is zero, which
// comes last anyway.
INLINE int2 inherited(global const uint *own, Parameters p, int2 cell, int index) {
    if (p.from_own) {
        if (index == 0) return ROUNDED(vector_at(own, p.level.filled, cell), 3);
        return index == 1 ? vector_at(own, p.level.matches, cell) : (int2)0;
    }
    if (!p.has_parent || index == 6 || (index == 5 && !p.with_match)) return 0;
    if (index == 0) {
        int2 position = coarse_position(1, cell);
        return ROUNDED(blend_vectors(corners(own, p.related.filled, position, 2), position, 2), 6);
    }
    if (index == 5) return ROUNDED(vector_at(own, p.related.verdicts, cell >> 1), 2);
    int2 step = (2 * (cell & 1) - 1) * (int2)((index - 1) & 1, (index - 1) >> 1);
    return ROUNDED(vector_at(own, p.related.filled, (cell >> 1) + step), 2);
}

KERNEL(seed) {
    int2 cell = PLACE;
    if (!contains(p.level.matches, cell)) return;
    Search search;
    start_search(&search, OWN, p, cell);
    int2 predicted = inherited(OWN, p, cell, 0);
    ROLLED for (int index = 0; index < 7; index++) {
        int2 vector = inherited(OWN, p, cell, index);
        if (index == 0 || !is_same(vector, search.vector)) {
            try_vector(&search, OTHER, p, vector, p.pull * apart(vector, predicted));
        }
    }
    ROLLED for (int down = -RADIUS; down <= RADIUS; down++) try_row(&search, OTHER, p, predicted, down);
    int2 found = search.vector;
    ROLLED for (int index = 0; index < 8; index++) {
        int2 vector = found + neighbour(index), offset = vector - predicted;
        // What lies in the window has been tried.
        if (max(size_of(offset.x), size_of(offset.y)) > RADIUS) {
            try_vector(&search, OTHER, p, vector, p.pull * apart(vector, predicted));
        }
    }
    OWN[index_of(p.level.spare, cell)] = pack(search.vector);
}
