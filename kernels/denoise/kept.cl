// Frames and flow into a session's memory, and results out of it.

INLINE int sixteen_bits(global const uint *words, Image plane, int x, int y) {
    return min(element_at(words, plane, x, y), (1 << plane.depth) - 1) << (16 - plane.depth);
}

// A work-item makes two samples.
KERNEL(keep_plane) {
    int index = ITEM_X, row = ITEM_Y;
    if (index >= p.pitch || row >= p.size.y + 2 * MARGIN) return;
    int x = 2 * index - MARGIN, y = mirrored(row - MARGIN, p.size.y);
    int left = sixteen_bits(SLOT(sources), p.frame, mirrored(x, p.size.x), y);
    int right = sixteen_bits(SLOT(sources), p.frame, mirrored(x + 1, p.size.x), y);
    SLOT(targets)[frame_start(p, p.place) + row * p.pitch + index] = pack((int2)(left, right));
}

// One of sixteen points around a cell, at odd multiples of `spacing`.
INLINE int2 around(int2 cell, int index, int spacing) {
    return 4 * cell + (2 * (int2)(index & 3, index >> 2) - 3) * spacing;
}

KERNEL(note_brightness) {
    int2 cell = (int2)(ITEM_X, ITEM_Y);
    if (!is_within(cell, XY(p.cells) - 1)) return;
    int sum = 0;
    for (int k = 0; k < 16; k++) {
        int2 at = around(cell, k, 1);
        sum += sixteen_bits(SLOT(sources), p.frame, at.x, at.y);
    }
    SLOT(targets)[cell_index(p, p.place, BRIGHTNESS, cell)] = sum >> 12;
}

KERNEL(note_motion) {
    int2 cell = (int2)(ITEM_X, ITEM_Y);
    if (!is_within(cell, XY(p.cells) - 1)) return;
    int2 own = unpack(element_in(SLOT(sources), p.frame, 4 * cell.x, 4 * cell.y)), sum = 0;
    for (int k = 0; k < 16; k++) {
        int2 at = around(cell, k, 2);
        sum += limited(unpack(element_at(SLOT(sources), p.frame, at.x, at.y)) - own, FLOW_SPREAD);
    }
    SLOT(targets)[cell_index(p, p.place, p.layer, cell)] = pack(own + ROUNDED(sum, 4));
}

// A work-item makes one word.
KERNEL(store_plane) {
    int index = ITEM_X, y = ITEM_Y, spare = 16 - p.frame.depth, count = p.frame.depth == 8 ? 4 : 2;
    if (index * count >= p.size.x || y >= p.size.y) return;
    uint word = 0;
    for (int k = 0; k < count; k++) {
        int value = SLOT(sources)[work_index(p, p.layer, min(index * count + k, p.size.x - 1), y)];
        word |= (uint)(min(value + (1 << spare >> 1), 65535) >> spare) << (k * 32 / count);
    }
    SLOT(targets)[y * p.frame.pitch + index] = word;
}
