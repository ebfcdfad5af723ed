// The working memory of a pair. `Level` says where each grid lies in the memory of a side.

// A launch for both sides gives them alternate rows of groups.
#define SIDE (p.first_side + (GROUP_Y & p.both_sides))
#define TILE ((int2)((int)GROUP_X, (int)(GROUP_Y >> p.both_sides)))
#define LANE_XY ((int2)((int)get_local_id(0), (int)LANE_Y))
#define PLACE (TILE * (int2)(GROUP_WIDTH, GROUP_HEIGHT) + LANE_XY)
#define OWN (SLOT(work) + SIDE * p.side_words)
#define OTHER (SLOT(work) + (1 - SIDE) * p.side_words)

// A plane of contrast goes on for this many bytes around its level.
#define BORDER 8

INLINE int area(Grid grid) {
    return grid.size.x * grid.size.y;
}

INLINE bool contains(Grid grid, int2 at) {
    return is_within(at, XY(grid.size) - 1);
}

// Where a point of a grid's first layer is. Each further layer follows an `area` later.
INLINE int index_of(Grid grid, int2 at) {
    return grid.offset + at.y * grid.size.x + at.x;
}

INLINE int2 nearest(Grid grid, int2 at) {
    return clamp(at, (int2)0, XY(grid.size) - 1);
}

// The value at the nearest point.
INLINE int value_at(global const uint *side, Grid grid, int2 at) {
    return side[index_of(grid, nearest(grid, at))];
}

INLINE int2 vector_at(global const uint *side, Grid grid, int2 at) {
    return unpack(value_at(side, grid, at));
}

// The vector of dense flow, whose components have a layer each, at a point inside it.
INLINE int2 flow_in(global const uint *side, Grid dense, int2 at) {
    int index = index_of(dense, at);
    return (int2)((int)side[index], (int)side[index + area(dense)]);
}

INLINE void set_flow(global uint *side, Grid dense, int2 at, int2 flow) {
    int index = index_of(dense, at);
    side[index] = flow.x;
    side[index + area(dense)] = flow.y;
}

// The four values around a position.
INLINE int4 corners(global const uint *side, Grid grid, int2 position, int bits) {
    int2 first = nearest(grid, position >> bits), last = nearest(grid, (position >> bits) + 1);
    global const uint *above = side + index_of(grid, (int2)(0, first.y));
    global const uint *below = side + index_of(grid, (int2)(0, last.y));
    return as_int4((uint4)(above[first.x], above[last.x], below[first.x], below[last.x]));
}

// Their bilinear blend, with twice `bits` more fraction bits than they have.
INLINE int blend(int4 values, int2 position, int bits) {
    int2 far = position & ((1 << bits) - 1), near = (1 << bits) - far;
    return (values.x * near.x + values.y * far.x) * near.y + (values.z * near.x + values.w * far.x) * far.y;
}

INLINE int2 blend_vectors(int4 words, int2 position, int bits) {
    return (int2)(blend(as_int4(as_uint4(words) << 16) >> 16, position, bits), blend(words >> 16, position, bits));
}

// Where a point's centre lies in a grid `1 << shift` times as coarse, with `shift + 1` fraction bits.
INLINE int2 coarse_position(int shift, int2 at) {
    return 2 * at + 1 - (1 << shift);
}

// A macro, since Oclgrind cannot run a function that returns a struct.
#define SECOND_LAYER(grid) ((Grid){{(grid).size.x, (grid).size.y}, (grid).offset + area(grid)})

// Dense flow at a point of a grid `1 << shift` times as fine, with `2 * shift + 2` more fraction bits.
INLINE int2 enlarged_flow(global const uint *side, Grid dense, int shift, int2 at) {
    int2 position = coarse_position(shift, at);
    return (int2)(blend(corners(side, dense, position, shift + 1), position, shift + 1),
                  blend(corners(side, SECOND_LAYER(dense), position, shift + 1), position, shift + 1));
}

// The pixel below and to the right of the middle of a cell.
INLINE int2 centre(int2 cell) {
    return 4 * cell + 2;
}

// Whether the moved centre is still among the cells.
INLINE bool stays(Parameters p, int2 cell, int2 vector) {
    return is_within(centre(cell) + vector, 4 * XY(p.level.matches.size));
}

// Whether the level above saw no motion here.
INLINE bool is_still(global const uint *own, Parameters p, int2 cell) {
    return !p.has_parent || length_of(vector_at(own, p.related.filled, cell >> 1)) <= STILL_PARENT;
}

// The second layer of verdicts holds the trust, the brightness and the confidence as bytes.
#define TRUST_OF(word) ((word) & 255)
#define BRIGHTNESS_OF(word) ((word) >> 8 & 255)
#define CONFIDENCE_OF(word) ((word) >> 16)
