// The working memory of a pair. `Level` says where each grid lies in the memory of a side.

// A plane of contrast goes on for this many bytes around its level.
const BORDER = 8;

// `locate` sets these: the side, where its memory and the other side's start, the group's place
// among that side's groups, and the invocation's place in the group.
var<private> side: i32;
var<private> own: i32;
var<private> other: i32;
var<private> tile: vec2i;
var<private> lane_xy: vec2i;

// Returns the invocation's place. A launch for both sides gives them alternate rows of groups.
fn locate(group: vec2u, item: vec2u) -> vec2i {
    side = i32(p.first_side + (group.y & p.both_sides));
    own = work_start + side * i32(p.side_words);
    other = work_start + (1 - side) * i32(p.side_words);
    tile = vec2i(vec2(group.x, group.y >> p.both_sides));
    lane_xy = vec2i(item - group * vec2u(GROUP_WIDTH, GROUP_HEIGHT));
    return tile * vec2(GROUP_WIDTH, GROUP_HEIGHT) + lane_xy;
}

fn area(grid: Grid) -> i32 {
    return grid.size.x * grid.size.y;
}

fn contains(grid: Grid, at: vec2i) -> bool {
    return is_within(at, grid.size - 1);
}

// Where a point of a grid's first layer is. Each further layer follows an `area` later.
fn index_of(grid: Grid, at: vec2i) -> i32 {
    return grid.offset + at.y * grid.size.x + at.x;
}

fn nearest(grid: Grid, at: vec2i) -> vec2i {
    return clamp(at, vec2(0), grid.size - 1);
}

// The value at the nearest point.
fn value_at(start: i32, grid: Grid, at: vec2i) -> i32 {
    return i32(work[start + index_of(grid, nearest(grid, at))]);
}

fn vector_at(start: i32, grid: Grid, at: vec2i) -> vec2i {
    return unpack(u32(value_at(start, grid, at)));
}

fn put(grid: Grid, at: vec2i, word: u32) {
    work[own + index_of(grid, at)] = word;
}

fn second_layer(grid: Grid) -> Grid {
    var layer = grid;
    layer.offset += area(grid);
    return layer;
}

// The vector of dense flow, whose components have a layer each, at a point inside it.
fn flow_in(dense: Grid, at: vec2i) -> vec2i {
    let index = own + index_of(dense, at);
    return vec2i(vec2(work[index], work[index + area(dense)]));
}

fn set_flow(dense: Grid, at: vec2i, flow: vec2i) {
    put(dense, at, u32(flow.x));
    put(second_layer(dense), at, u32(flow.y));
}

// The four values around a position.
fn corners(start: i32, grid: Grid, position: vec2i, bits: u32) -> vec4i {
    let first = nearest(grid, down_by(position, bits));
    let last = nearest(grid, down_by(position, bits) + 1);
    let above = start + index_of(grid, vec2(0, first.y));
    let below = start + index_of(grid, vec2(0, last.y));
    return vec4i(vec4(work[above + first.x], work[above + last.x], work[below + first.x], work[below + last.x]));
}

// Their bilinear blend, with twice `bits` more fraction bits than they have.
fn blend(values: vec4i, position: vec2i, bits: u32) -> i32 {
    let far = position & vec2((1i << bits) - 1);
    let near = (1i << bits) - far;
    return (values.x * near.x + values.y * far.x) * near.y + (values.z * near.x + values.w * far.x) * far.y;
}

fn blend_vectors(words: vec4i, position: vec2i, bits: u32) -> vec2i {
    let low = vec4i(vec4u(words) << vec4(16)) >> vec4(16);
    return vec2(blend(low, position, bits), blend(words >> vec4(16), position, bits));
}

// Where a point's centre lies in a grid `1 << shift` times as coarse, with `shift + 1` fraction bits.
fn coarse_position(shift: u32, at: vec2i) -> vec2i {
    return 2 * at + 1 - (1i << shift);
}

// Dense flow at a point of a grid `1 << shift` times as fine, with `2 * shift + 2` more fraction bits.
fn enlarged_flow(dense: Grid, shift: u32, at: vec2i) -> vec2i {
    let position = coarse_position(shift, at);
    return vec2(
        blend(corners(own, dense, position, shift + 1), position, shift + 1),
        blend(corners(own, second_layer(dense), position, shift + 1), position, shift + 1),
    );
}

// The pixel below and to the right of the middle of a cell.
fn centre(cell: vec2i) -> vec2i {
    return 4 * cell + 2;
}

// Whether the moved centre is still among the cells.
fn stays(cell: vec2i, vector: vec2i) -> bool {
    return is_within(centre(cell) + vector, 4 * p.level.matches.size);
}

// Whether the level above saw no motion here.
fn is_still(cell: vec2i) -> bool {
    return p.has_parent == 0 || length_of(vector_at(own, p.related.filled, down_by(cell, 1))) <= STILL_PARENT;
}

// The second layer of verdicts holds the trust, the brightness and the confidence as bytes.
fn trust_of(word: i32) -> i32 {
    return word & 255;
}

fn brightness_of(word: i32) -> i32 {
    return (word >> 8) & 255;
}
