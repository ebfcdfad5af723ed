// What comes before and after Intel's built-in motion estimation.
//
// MARGIN: edge samples that are repeated around both images, so that partial macroblocks and
// windows outside the frame, for which the hardware promises nothing, never occur.

// Mirrors `Geometry` in the host code. Sizes are in pixels, and places in cells of a grid.
typedef struct {
    int width, height, pitch;
    int image_width, image_height;
    int range_x, range_y;
    int macroblock_x, macroblock_y, macroblock_columns, macroblock_rows;
    int block_x, block_y, block_columns, block_rows;
    int block;
    int predictor_sign;
    int nested_order, relative_vectors;
} Geometry;

int sample_at(global const uchar *frame, const Geometry *g, int2 at) {
    at = clamp(at, (int2)(0), (int2)(g->width - 1, g->height - 1));
    return frame[(size_t)at.y * g->pitch + at.x];
}

kernel void vme_pad(global const uchar *frames, ulong frame, Geometry g, global uchar *image) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    if (at.x < g.image_width && at.y < g.image_height) {
        image[(size_t)at.y * g.image_width + at.x] = sample_at(frames + frame, &g, at - MARGIN);
    }
}

// The centre of a macroblock's window, in whole pixels.
int2 wanted_centre(global const uint *predictors, const Geometry *g, int2 macroblock) {
    uint packed = predictors[macroblock.y * g->macroblock_columns + macroblock.x];
    return (g->predictor_sign * convert_int2(as_short2(packed)) + 2) >> 2;
}

// Drivers differ over odd rows, so the hardware gets an even one.
int2 even_centre(int2 centre) {
    return (int2)(centre.x, centre.y & ~1);
}

// A window that has left the frame sees the same samples wherever it is, so it stops in the margin.
int2 given_centre(int2 centre, const Geometry *g, int2 macroblock) {
    int2 corner = 16 * (macroblock + (int2)(g->macroblock_x, g->macroblock_y));
    int2 reach = (int2)(g->range_x, g->range_y) + 4;
    int2 end = (int2)(g->image_width, g->image_height) - 2 * MARGIN;
    return clamp(even_centre(centre), -corner - 16 - reach, end - corner + reach);
}

kernel void vme_predictors(global const uint *fields, ulong predictors, Geometry g,
                           global short2 *given) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    if (at.x < g.macroblock_columns && at.y < g.macroblock_rows) {
        int2 centre = given_centre(wanted_centre(fields + predictors, &g, at), &g, at);
        given[at.y * g.macroblock_columns + at.x] = convert_short2(4 * centre);
    }
}

int block_error(global const uchar *current, global const uchar *reference, const Geometry *g,
                int2 corner, int2 offset) {
    int sum = 0;
    for (int y = 0; y < g->block; y++) {
        for (int x = 0; x < g->block; x++) {
            int2 at = corner + (int2)(x, y);
            sum += abs(sample_at(current, g, at) - sample_at(reference, g, at + offset));
        }
    }
    return sum;
}

// Moves the hardware's vectors, which cover whole macroblocks, into a field.
kernel void vme_gather(global const short2 *found, global const uchar *frames, ulong current,
                       ulong reference, Geometry g, global uint *fields, ulong predictors,
                       ulong output) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    if (at.x >= g.block_columns || at.y >= g.block_rows) {
        return;
    }
    int across = 16 / g.block;
    int2 block = at + (int2)(g.block_x, g.block_y);
    int2 macroblock = block / across - (int2)(g.macroblock_x, g.macroblock_y);
    int2 inner = block % across;
    if (g.nested_order && across == 4) {
        inner = (int2)((inner.x & 1) + 2 * (inner.y & 1), (inner.x >> 1) + (inner.y & 2));
    }
    int2 cell = macroblock * across + inner;
    int2 vector = convert_int2(found[cell.y * g.macroblock_columns * across + cell.x]);

    int2 centre = wanted_centre(fields + predictors, &g, macroblock);
    vector += 4 * even_centre(centre);
    if (!g.relative_vectors) {
        vector -= 4 * given_centre(centre, &g, macroblock);
    }
    // Some hardware gives a flat area the corner of its window.
    if (((vector.x | vector.y) & 3) == 0 &&
        block_error(frames + current, frames + reference, &g, block * g.block, vector >> 2) ==
            block_error(frames + current, frames + reference, &g, block * g.block, centre)) {
        vector = 4 * centre;
    }
    fields[output + at.y * g.block_columns + at.x] = as_uint(convert_short2(vector));
}
