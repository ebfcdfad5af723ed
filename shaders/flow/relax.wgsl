// Red-black over-relaxation, all sweeps in one launch. A group works on a tile whose rim takes up
// the error that comes in from its sides, one pixel with each half sweep.
//
// The two colours lie apart. An invocation has a pixel of each in every eighth row.

const ROWS = RELAXED_HEIGHT / GROUP_HEIGHT;
// A colour's steps, with a row of zeros above and below.
const COLOUR = GROUP * ROWS + 2 * GROUP_WIDTH;

var<workgroup> steps: array<u32, 2 * COLOUR>;

fn pixel_of(row: i32, colour: i32) -> vec2i {
    return vec2(2 * lane_xy.x + ((lane_xy.y + colour) & 1), lane_xy.y + row * GROUP_HEIGHT);
}

// `others` is the same place among the other colour, and `is_odd` says which column the pixel has.
fn relaxed(words: vec3u, last: u32, others: i32, is_odd: i32) -> u32 {
    let shares = vec3i((vec3(words.x) >> vec3(0, 8, 16)) & vec3(255));
    let sum = unpack(steps[others + is_odd - 1]) * shares.x + unpack(steps[others + is_odd]) * shares.y
        + unpack(steps[others - GROUP_WIDTH]) * shares.z
        + unpack(steps[others + GROUP_WIDTH]) * (256 - shares.x - shares.y - shares.z);
    let mean = rounded_vector(sum, 8);
    let follow = vec3(i32(words.y & 1023), i32(words.y) >> 20, i32((words.y >> 10) & 1023));
    let rest = follow.xy * mean.x + follow.yz * mean.y - unpack(last) * (RELAXATION - 512);
    return pack(limited(unpack(words.z) + rounded_vector(rest, 9), LONGEST_STEP));
}

fn relax(group: vec2u, lane: u32, item: vec2u) {
    _ = locate(group, item);
    for (var index = lane; index < 2 * COLOUR; index += GROUP) {
        steps[index] = 0;
    }
    let dense = p.level.dense;
    let inner = vec2i(2 * GROUP_WIDTH, RELAXED_HEIGHT) - 2 * HALF_SWEEPS;
    let corner = tile * inner - HALF_SWEEPS;
    // Outside the level, an equation of zeros keeps its step at zero.
    var held: array<vec3u, 2 * ROWS>;
    for (var k = 0; k < 2 * RELAXED_HEIGHT / GROUP_HEIGHT; k++) { // unrolled
        let at = corner + pixel_of(k >> 1, k & 1);
        if contains(dense, at) {
            let words = equations_start + 3 * side * area(dense) + at.y * dense.size.x + at.x;
            held[k] = vec3(equations[words], equations[words + area(dense)], equations[words + 2 * area(dense)]);
        }
    }
    let first = GROUP_WIDTH + i32(lane);
    for (var sweep = 0; sweep < HALF_SWEEPS / 2; sweep++) {
        for (var colour = 0; colour < 2; colour++) { // unrolled
            workgroupBarrier();
            for (var row = 0; row < RELAXED_HEIGHT / GROUP_HEIGHT; row++) { // unrolled
                let at = first + colour * COLOUR + row * GROUP;
                let others = first + (1 - colour) * COLOUR + row * GROUP;
                steps[at] = relaxed(held[2 * row + colour], steps[at], others, (lane_xy.y + colour) & 1);
            }
        }
    }
    for (var k = 0; k < 2 * RELAXED_HEIGHT / GROUP_HEIGHT; k++) { // unrolled
        let inside = pixel_of(k >> 1, k & 1);
        let at = corner + inside;
        if is_within(inside - HALF_SWEEPS, inner - 1) & contains(dense, at) {
            let correction = unpack(steps[first + (k & 1) * COLOUR + (k >> 1) * GROUP]);
            set_flow(dense, at, flow_in(dense, at) + rounded_vector(correction, 2));
        }
    }
}
