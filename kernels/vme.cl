// What comes before and after Intel's built-in motion estimation.
//
// MARGIN: edge samples that are repeated around both images, so that partial macroblocks and
// windows outside the frame, for which the hardware promises nothing, never occur.

int sample_at(global const uint *frame, const Parameters *p, int2 at) {
    at = clamp(at, (int2)(0), XY(p->size) - 1);
    return ((global const uchar *)frame)[(size_t)at.y * p->pitch + at.x];
}

KERNEL(vme_pad) {
    int2 at = (int2)(ITEM_X, ITEM_Y);
    if (at.x < p.image.x && at.y < p.image.y) {
        global uchar *own = (global uchar *)SLOT(images) + (size_t)at.y * p.image.x + at.x;
        own[0] = sample_at(SLOT(current), &p, at - MARGIN);
        own[(size_t)p.image.x * p.image.y] = sample_at(SLOT(reference), &p, at - MARGIN);
    }
}

// The centre of a macroblock's window, in whole pixels.
int2 wanted_centre(global const uint *field, const Parameters *p, int2 macroblock) {
    uint packed = field[p->macroblocks.offset + macroblock.y * p->macroblocks.count.x + macroblock.x];
    return (p->predictor_sign * convert_int2(as_short2(packed)) + 2) >> 2;
}

// Drivers differ over odd rows, so the hardware gets an even one.
int2 even_centre(int2 centre) {
    return (int2)(centre.x, centre.y & ~1);
}

// A window that has left the frame sees the same samples wherever it is, so it stops in the margin.
int2 given_centre(int2 centre, const Parameters *p, int2 macroblock) {
    int2 corner = 16 * (macroblock + XY(p->macroblocks.first));
    int2 spread = XY(p->range) + 4;
    int2 end = XY(p->image) - 2 * MARGIN;
    return clamp(even_centre(centre), -corner - 16 - spread, end - corner + spread);
}

// The hardware counts macroblocks from the corner of the image.
int2 searched_cell(const Parameters *p, int2 macroblock) {
    return macroblock + XY(p->macroblocks.first) + MARGIN / 16;
}

KERNEL(vme_predictors) {
    int2 at = (int2)(ITEM_X, ITEM_Y), cell = searched_cell(&p, at);
    if (at.x < p.macroblocks.count.x && at.y < p.macroblocks.count.y) {
        int2 centre = given_centre(wanted_centre(SLOT(field), &p, at), &p, at);
        SLOT(given)[cell.y * p.searched.x + cell.x] = as_uint(convert_short2(4 * centre));
    }
}

int block_error(global const uint *current, global const uint *reference, const Parameters *p,
                int2 corner, int2 offset) {
    int sum = 0;
    for (int y = 0; y < p->block; y++) {
        for (int x = 0; x < p->block; x++) {
            int2 at = corner + (int2)(x, y);
            sum += abs(sample_at(current, p, at) - sample_at(reference, p, at + offset));
        }
    }
    return sum;
}

// Moves the hardware's vectors, which cover whole macroblocks, into a field.
KERNEL(vme_gather) {
    int2 at = (int2)(ITEM_X, ITEM_Y);
    if (at.x >= p.blocks.count.x || at.y >= p.blocks.count.y) {
        return;
    }
    int across = 16 / p.block;
    int2 block = at + XY(p.blocks.first);
    int2 macroblock = block / across - XY(p.macroblocks.first);
    int2 inner = block % across;
    if (p.nested_order && across == 4) {
        inner = (int2)((inner.x & 1) + 2 * (inner.y & 1), (inner.x >> 1) + (inner.y & 2));
    }
    int2 cell = searched_cell(&p, macroblock) * across + inner;
    int2 vector = convert_int2(as_short2(SLOT(found)[cell.y * p.searched.x * across + cell.x]));

    int2 centre = wanted_centre(SLOT(field), &p, macroblock);
    vector += 4 * even_centre(centre);
    if (!p.relative_vectors) {
        vector -= 4 * given_centre(centre, &p, macroblock);
    }
    // Some hardware gives a flat area the corner of its window.
    if (((vector.x | vector.y) & 3) == 0 &&
        block_error(SLOT(current), SLOT(reference), &p, block * p.block, vector >> 2) ==
            block_error(SLOT(current), SLOT(reference), &p, block * p.block, centre)) {
        vector = 4 * centre;
    }
    SLOT(field)[p.blocks.offset + at.y * p.blocks.count.x + at.x] =
        as_uint(convert_short2(vector));
}
