// Reading a plane at or between its samples. A depth of 32 means that each has a word. The shader
// has a function `source_word` that reads the plane's buffer.

fn element_in(start: i32, plane: Image, x: i32, y: i32) -> i32 {
    let row = start + y * plane.pitch;
    if plane.depth == 32 {
        return i32(source_word(row + x));
    }
    let deep = u32(plane.depth > 8);
    let byte = u32(x) << deep;
    return i32((source_word(row + i32(byte >> 2)) >> (8 * (byte & 3))) & (255 + deep * 0xff00));
}

// The sample nearest to a point.
fn element_at(start: i32, plane: Image, x: i32, y: i32) -> i32 {
    return element_in(start, plane, clamp(x, 0, plane.width - 1), clamp(y, 0, plane.height - 1));
}

// Catmull-Rom weights in 128ths, for a fraction in 64ths.
fn cubic_weights(fraction: i32) -> vec4i {
    let both = fraction * (64 - fraction);
    let first = -rounded(both * (64 - fraction), 12);
    let last = -rounded(both * fraction, 12);
    let third = 2 * fraction + first - 2 * last;
    return vec4(first, 128 - first - third - last, third, last);
}

// The sample at `wanted`, which is in 64ths of a pixel, limited to `greatest`.
fn bicubic(start: i32, plane: Image, wanted: vec2i, greatest: i32) -> i32 {
    let last = vec2(plane.width, plane.height) - 1;
    let position = clamp(wanted, vec2(0), last * 64);
    let across = cubic_weights(position.x & 63);
    let down = cubic_weights(position.y & 63);
    let x = clamp((position.x >> 6) + vec4(-1, 0, 1, 2), vec4(0), vec4(last.x));
    let y = clamp((position.y >> 6) + vec4(-1, 0, 1, 2), vec4(0), vec4(last.y));
    var sum = 0;
    for (var row = 0; row < 4; row++) { // unrolled
        var line = 0;
        for (var k = 0; k < 4; k++) { // unrolled
            line += across[k] * element_in(start, plane, x[k], y[row]);
        }
        sum += down[row] * line;
    }
    return clamp(rounded(sum, 14), 0, greatest);
}
