// Comparing patches of the small copies.

fn small_word(is_own: bool, index: i32) -> u32 {
    if is_own {
        return own[own_start + index];
    }
    return other[other_start + index];
}

// The 16 samples of a row from `first` on, which repeat the frame's edges.
fn patch_row(is_own: bool, first: vec2i) -> vec4u {
    let row = clamp(first.y, 0, p.small.height - 1) * p.small.pitch;
    var words = vec4u(0);
    if (first.x >= 0) & (first.x + 16 < p.small.width) {
        let at = row + (first.x >> 2);
        var low = small_word(is_own, at);
        for (var k = 0; k < 4; k++) { // unrolled
            let high = small_word(is_own, at + k + 1);
            words[k] = straddle(low, high, u32(8 * (first.x & 3)));
            low = high;
        }
        return words;
    }
    for (var x = first.x; x < first.x + 16; x++) {
        let at = clamp(x, 0, p.small.width - 1);
        let byte = small_word(is_own, row + (at >> 2)) >> u32(8 * (at & 3));
        words = (words >> vec4(8)) | (vec4(words.yzw, byte) << vec4(24));
    }
    return words;
}

// The cost of moving the patch around `centre` by whole pixels.
fn cost_of(centre: vec2i, whole: vec2i) -> i32 {
    var sum = 0u;
    for (var y = -7; y < 8; y += 2) {
        let a = patch_row(true, centre + vec2(-8, y));
        let b = patch_row(false, centre + vec2(-8, y) + whole);
        sum += differences(a.x, b.x) + differences(a.y, b.y) + differences(a.z, b.z) + differences(a.w, b.w);
    }
    return i32(sum >> 6);
}

// How many pixels a corner lies outside the frame.
fn outside(corner: vec2i) -> i32 {
    return length_of(corner - clamp(corner, vec2(0), vec2(p.small.width, p.small.height)));
}
