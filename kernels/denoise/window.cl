// Following a block through the frames around its own.

// The frame at `apart` frames before (side 0) or after (side 1).
INLINE int place_of(Parameters p, int side, int apart) {
    int place = p.place + (side == 0 ? p.places - apart : apart);
    return place < p.places ? place : place - p.places;
}

INLINE uint cell_at(global const uint *cells, Parameters p, int place, int layer, int2 corner, int2 flow) {
    int2 cell = ((corner + 4) * ((int2)1 << XY(p.shifts)) + (flow >> 5) + 2) >> 2;
    return cells[cell_index(p, place, layer, clamp(cell, (int2)0, XY(p.cells) - 1))];
}

INLINE int brightness_at(global const uint *cells, Parameters p, int2 corner) {
    return cell_at(cells, p, p.place, BRIGHTNESS, corner, (int2)0) & 255;
}

// The flow to the frame that is `apart` frames away. Past the first, it goes on from `flow`.
INLINE int2 followed(global const uint *cells, Parameters p, int2 corner, int side, int apart, int2 flow) {
    if (apart == 1) flow = 0;
    return flow + unpack(cell_at(cells, p, place_of(p, side, apart - 1), side, corner, flow));
}

// Where a flow takes a corner, in 64ths.
INLINE int2 moved_by(Parameters p, int2 corner, int2 flow) {
    return clamp(corner * 64 + ((2 * flow) >> XY(p.shifts)), (int2)-512, XY(p.size) * 64);
}

INLINE global const ushort *column_at(global const uint *frames, Parameters p, int place, int2 corner) {
    global const uint *row = frames + frame_start(p, place) + (corner.y + MARGIN) * p.pitch;
    return (global const ushort *)row + corner.x + LINE + MARGIN;
}

INLINE int8 own_column(global const uint *frames, Parameters p, int2 corner) {
    global const ushort *first = column_at(frames, p, p.place, corner);
#define OWN_SAMPLE(k) (int)first[2 * k * p.pitch]
    return EACH(OWN_SAMPLE);
}

INLINE int4 taps(int fraction) {
    int rest = 64 - fraction, both = 3 * fraction * rest;
    int first = -ROUNDED(both * rest, 13), last = -ROUNDED(both * fraction, 13);
    int third = 2 * fraction + first - 2 * last;
    return (int4)(first, 128 - first - third - last, third, last);
}

INLINE int8 moved_column(global const uint *frames, Parameters p, int place, int2 moved) {
    int4 across = taps(moved.x & 63), down = taps(moved.y & 63);
    int lines[11];
#pragma unroll
    for (int k = 0; k < 11; k++) {
        global const ushort *row = column_at(frames, p, place, (moved >> 6) - 1) + 2 * k * p.pitch;
        lines[k] = across.x * row[0] + across.y * row[1] + across.z * row[2] + across.w * row[3];
    }
#define MOVED_SAMPLE(k) down.x * lines[k] + down.y * lines[k + 1] + down.z * lines[k + 2] + down.w * lines[k + 3]
    return ROUNDED(EACH(MOVED_SAMPLE), 14);
}
