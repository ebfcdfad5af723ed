// Layers with a word for each cell.

#define CELL ((int2)((int)ITEM_X, (int)ITEM_Y))
#define LAST_CELL (XY(p.cells) - 1)

// The word of the nearest cell.
INLINE int word_of(Parameters p, int layer, int2 cell) {
    int2 nearest = clamp(cell, (int2)0, LAST_CELL);
    return (layer * p.cells.y + nearest.y) * p.cells.x + nearest.x;
}

INLINE int2 median(int2 a, int2 b, int2 c) {
    return max(min(a, b), min(max(a, b), c));
}
