// Eight invocations share a block. Each has a column of its samples, or a row of its coefficients.
// All invocations of a group must call what uses the tile.

alias Line = array<i32, 8>;

// One word more than a group keeps a block's rows in different banks.
const TILE_ROW = GROUP + 1;

var<workgroup> tile: array<i32, 8 * TILE_ROW>;
// The first lane of the invocation's block, and which of the eight it is.
var<private> first_lane: i32;
var<private> own_line: i32;

fn locate(lane: u32) {
    first_lane = i32(lane & ~7u);
    own_line = i32(lane & 7);
}

fn share(values: Line) {
    workgroupBarrier();
    for (var k = 0; k < 8; k++) { // unrolled
        tile[k * TILE_ROW + first_lane + own_line] = values[k];
    }
    workgroupBarrier();
}

fn transposed(values: Line) -> Line {
    share(values);
    var line: Line;
    for (var k = 0; k < 8; k++) { // unrolled
        line[k] = tile[own_line * TILE_ROW + first_lane + k];
    }
    return line;
}

fn block_sum(own: i32) -> i32 {
    workgroupBarrier();
    tile[first_lane + own_line] = own;
    workgroupBarrier();
    var sum = 0;
    for (var k = 0; k < 8; k++) { // unrolled
        sum += tile[first_lane + k];
    }
    return sum;
}

// The odd half of the transform, which is its own inverse.
fn odd_half(v: vec4i) -> vec4i {
    return v.x * vec4(502, 426, 284, 100) + v.y * vec4(426, -100, -502, -284)
        + v.z * vec4(284, -502, 100, 426) + v.w * vec4(100, -284, 426, -502);
}

fn forward(line: Line) -> Line {
    let near = vec4(line[0], line[1], line[2], line[3]);
    let far = vec4(line[7], line[6], line[5], line[4]);
    let sums = near + far;
    let plus = sums.xy + sums.wz;
    let minus = sums.xy - sums.wz;
    let flat = 362 * vec2(plus.x + plus.y, plus.x - plus.y);
    let turned = minus.x * vec2(473, 196) + minus.y * vec2(196, -473);
    let even = (vec4(flat, turned).xzyw + 512) >> vec4(10);
    let odd = (odd_half(near - far) + 512) >> vec4(10);
    return Line(even.x, odd.x, even.y, odd.y, even.z, odd.z, even.w, odd.w);
}

fn inverse(line: Line) -> Line {
    let flat = 362 * vec2(line[0] + line[4], line[0] - line[4]) + 512;
    let turned = line[2] * vec2(473, 196) + line[6] * vec2(196, -473);
    let even = vec4(flat + turned, (flat - turned).yx);
    let odd = odd_half(vec4(line[1], line[3], line[5], line[7]));
    let near = (even + odd) >> vec4(10);
    let far = (even - odd) >> vec4(10);
    return Line(near.x, near.y, near.z, near.w, far.w, far.z, far.y, far.x);
}

fn dct(column: Line) -> Line {
    return forward(transposed(forward(column)));
}

fn idct(row: Line) -> Line {
    return inverse(transposed(inverse(row)));
}

// The band of noise of the coefficients on a diagonal.
fn band_of(diagonal: i32) -> i32 {
    return clamp(diagonal - 1, 0, 8) >> 1;
}
