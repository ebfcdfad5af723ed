// From cells to pixels.

// How badly a vector in eighths predicts the odd rows of a cell's patch.
INLINE int patch_error(global const uint *own, global const uint *other, Grid samples, int2 cell, int2 vector) {
    int error = 0;
    ROLLED for (int y = -3; y < 4; y += 2) {
#pragma unroll
        for (int x = -4; x < 4; x++) {
            int2 at = centre(cell) + (int2)(x, y);
            int moved = blend(corners(other, samples, at + (vector >> 3), 0), vector, 3);
            error += size_of(value_at(own, samples, at) - ROUNDED(moved, 6));
        }
    }
    return error;
}

// Gives each cell its last vector, and its mean error in a second layer.
KERNEL(choose) {
    int2 cell = PLACE;
    if (!contains(p.level.chosen, cell)) return;
    int2 vector = vector_at(OWN, p.level.filled, cell), matched = vector_at(OWN, p.level.verdicts, cell);
    int error = patch_error(OWN, OTHER, p.level.samples, cell, vector);
    int margin = KEEP_MARGIN + KEEP_DISTANCE * length_of(vector - matched);
    if (error > margin && !is_same(vector, matched) && stays(p, cell, vector >> 3) && stays(p, cell, matched >> 3)) {
        int matched_error = patch_error(OWN, OTHER, p.level.samples, cell, matched);
        if (error > matched_error + (matched_error >> 2) + margin) {
            vector = matched;
            error = matched_error;
        }
    }
    OWN[index_of(p.level.chosen, cell)] = pack(vector);
    OWN[index_of(SECOND_LAYER(p.level.chosen), cell)] = error >> 5;
}

// How badly a vector in 256ths predicts a pixel and its four corners.
INLINE int pixel_error(global const uint *own, global const uint *other, Grid samples, int2 at, int2 vector) {
    int error = 0;
#pragma unroll
    for (int index = 3; index < 8; index++) {
        int2 near = index == 3 ? at : at + neighbour(index);
        error += size_of(value_at(own, samples, near) - value_at(other, samples, near + ROUNDED(vector, 8)));
    }
    return error;
}

KERNEL(densify) {
    int2 at = PLACE, position = coarse_position(2, at);
    if (!contains(p.level.dense, at)) return;
    int4 words = corners(OWN, p.level.chosen, position, 3);
    int2 flow = ROUNDED(blend_vectors(words, position, 3), 1);
    int spread = max(max(length_of(32 * unpack(words.x) - flow), length_of(32 * unpack(words.y) - flow)),
                     max(length_of(32 * unpack(words.z) - flow), length_of(32 * unpack(words.w) - flow)));
    if (spread > PICK_SPREAD) {
        int least = (5 * pixel_error(OWN, OTHER, p.level.samples, at, flow) >> 3) - PICK_MARGIN;
        ROLLED for (int corner = 0; corner < 4; corner++, words = words.yzwx) {
            int error = pixel_error(OWN, OTHER, p.level.samples, at, 32 * unpack(words.x));
            if (error < least) {
                least = error;
                flow = 32 * unpack(words.x);
            }
        }
    }
    set_flow(OWN, p.level.dense, at, flow);
}

KERNEL(enlarge) {
    int2 at = PLACE;
    if (!contains(p.level.dense, at)) return;
    set_flow(OWN, p.level.dense, at, ROUNDED(enlarged_flow(OWN, p.related.dense, 1, at), 3));
}
