// Lower bounds for the tiled search, so that it can skip the bands that cannot win.
//
// Cut a block into cells of 8 by ROWS / 2 samples. Its SAD is at least the sum of the differences
// between the cells' totals, which takes a third of the work.

#define CELL_ROWS (ROWS / 2)

// Stores the totals of `count` cells. Two strips side by side make two cells, the upper first.
INLINE void total_cells(local uint *cells, local const uint *strips, int count) {
    ROLLED for (int cell = LANE; cell < count; cell += GROUP) {
        local const uint *words = strips + (cell & ~1) * ROWS + (cell & 1) * CELL_ROWS;
        uint total = 0;
        #pragma unroll
        for (int y = 0; y < CELL_ROWS; y++) {
            total = add_differences(add_differences(total, words[y], 0), words[y + ROWS], 0);
        }
        cells[cell] = total;
    }
}

// Adds the bounds of two cells, one below the other, at DEPTH offsets.
INLINE void add_cells(uint bounds[DEPTH], local const uint *cells, local const uint *column,
                      int pitch) {
    uint above[ROWS + DEPTH], upper = cells[0], lower = cells[1];
    above[0] = 0;
    #pragma unroll
    for (int row = 0; row < ROWS + DEPTH - 1; row++) {
        uint left = add_differences(above[row], column[row], 0);
        above[row + 1] = add_differences(left, column[4 * pitch + row], 0);
    }
    #pragma unroll
    for (int k = 0; k < DEPTH; k++) {
        bounds[k] += abs_diff(above[k + CELL_ROWS] - above[k], upper);
        bounds[k] += abs_diff(above[k + ROWS] - above[k + CELL_ROWS], lower);
    }
}
