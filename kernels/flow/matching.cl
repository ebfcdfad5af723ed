// Choosing among vectors in whole pixels. A work-item has one cell.

typedef struct {
    int2 cell, vector;
    int cost;
    bool is_still;
    Patch patch;
} Search;

INLINE void start_search(Search *search, global const uint *own, Parameters p, int2 cell) {
    search->cell = cell;
    search->vector = 0;
    search->cost = INT_MAX;
    search->is_still = is_still(own, p, cell);
    load_patch(&search->patch, own, p.level.contrast, centre(cell));
}

INLINE int apart(int2 a, int2 b) {
    return min(length_of(a - b), FARTHEST);
}

// Takes `vector` if it is cheaper than all before it. `sum` is its SAD, if it stays.
INLINE void offer(Search *search, Parameters p, int2 vector, int sum, int penalty) {
    int cost = stays(p, search->cell, vector) ? sum : OUTSIDE_COST;
    if (search->is_still && is_same(vector, (int2)0)) {
        cost -= max(cost >> 2, p.has_parent ? 0 : min(3 * cost >> 2, FAINT_COST));
    }
    if (cost + penalty < search->cost) {
        search->cost = cost + penalty;
        search->vector = vector;
    }
}

INLINE void try_vector(Search *search, global const uint *other, Parameters p, int2 vector, int penalty) {
    int2 middle = clamp(centre(search->cell) + vector, (int2)0, 4 * XY(p.level.matches.size));
    offer(search, p, vector, sad(&search->patch, other, p.level.contrast, middle), penalty);
}
