// Lower bounds for the tiled search, so that it can skip the bands that cannot win.
//
// Cut a block into cells of 8 by ROWS / 2 samples. Its SAD is at least the sum of the differences
// between the cells' totals, which takes a fifth of the work.

const CELL_ROWS = ROWS / 2;

// Stores the totals of `count` cells. Two strips side by side make two cells, the upper first.
fn total_cells(lane: i32, count: i32) {
    for (var cell = lane; cell < count; cell += GROUP) {
        let first = (cell & ~1) * ROWS + (cell & 1) * CELL_ROWS;
        var sum = 0u;
        for (var y = 0; y < ROWS / 2; y++) { // unrolled
            sum += block_row(first + y) + block_row(first + y + ROWS);
        }
        tiles[p.cells + cell] = cell_total(sum);
    }
}

// Adds the bounds on the costs of two cells, one below the other, at DEPTH offsets.
fn add_cells(bounds: ptr<function, array<u32, DEPTH>>, cell: i32, column: i32) {
    let own = vec2(tiles[cell], tiles[cell + 1]);
    var above: array<u32, ROWS + DEPTH>;
    above[0] = 0;
    for (var row = 0; row < ROWS + DEPTH - 1; row++) { // unrolled
        above[row + 1] = above[row] + tile_row(column + row) + tile_row(column + 4 * p.pitch + row);
    }
    // A cost exceeds the SAD by 255 for each sample, less the block's total.
    let surplus = 255 * 8 * ROWS - own.x - own.y;
    for (var k = 0; k < DEPTH; k++) { // unrolled
        let upper = cell_total(above[k + CELL_ROWS] - above[k]);
        let lower = cell_total(above[k + ROWS] - above[k + CELL_ROWS]);
        (*bounds)[k] += surplus + u32(abs(i32(upper - own.x)) + abs(i32(lower - own.y)));
    }
}
