// Where things lie in a session's memory.

// The place inside `0..size` that a mirror at each end shows `at`.
INLINE int mirrored(int at, int size) {
    return clamp(at < 0 ? ~at : min(at, 2 * size - 1 - at), 0, size - 1);
}

// The word at which a frame's samples start. They have 16 bits, and a margin.
INLINE int frame_start(Parameters p, int place) {
    return place * p.pitch * (p.size.y + 2 * MARGIN);
}

// A frame has three layers of cells: the motion to each side, and the brightness.
#define BRIGHTNESS 2

INLINE int cell_index(Parameters p, int place, int layer, int2 cell) {
    return ((3 * place + layer) * p.cells.y + cell.y) * p.cells.x + cell.x;
}

// The working memory has four layers. A pass leaves its result in the one with its own number.
#define SUMS 2
#define TALLIES 3

INLINE int work_index(Parameters p, int layer, int x, int y) {
    return (layer * p.size.y + y) * p.size.x + x;
}
