// From the taps of the cells to the samples of a plane. An invocation makes 4x4, which share their
// taps' 7x7 samples. Every row has room for four.

// Cubic weights that add up to `total`, for a position in 32nds.
fn weights_of(position: i32, total: i32) -> vec4i {
    let fraction = position & 31;
    let both = 3 * total * fraction * (32 - fraction);
    let first = rounded(both * (32 - fraction), 17);
    let last = rounded(both * fraction, 17);
    let rise = rounded(total * fraction * fraction * (96 - 2 * fraction), 15);
    return vec4(-first, total - rise + last, rise + first, -last);
}

fn frame_word(side: i32, index: i32) -> u32 {
    if side == 0 {
        return earlier[earlier_start + index];
    }
    return later[later_start + index];
}

fn bytes_of(word: u32) -> vec4i {
    return vec4i((vec4(word) >> vec4u(0, 8, 16, 24)) & vec4(255));
}

// Four columns of a row, filtered from the seven samples that start at `first`.
fn filter_row(side: i32, first: vec2i, weights: vec4i) -> vec4i {
    let row = clamp(first.y, 0, p.plane.height - 1) * p.plane.pitch;
    var low = vec4(0);
    var high = vec4(0);
    if (first.x >= 0) & (first.x + 8 < p.plane.width) {
        let byte = first.x << DEEP;
        var words: array<u32, 4>;
        var word = frame_word(side, row + (byte >> 2));
        for (var k = 0; k < 2 * DEEP + 2; k++) { // unrolled
            let next = frame_word(side, row + (byte >> 2) + k + 1);
            words[k] = straddle(word, next, u32(8 * (byte & 3)));
            word = next;
        }
        low = bytes_of(words[0]);
        high = bytes_of(words[1]);
        if DEEP != 0 {
            low = vec4(unpack(words[0]), unpack(words[1])) & vec4(0xffff);
            high = vec4(unpack(words[2]), unpack(words[3])) & vec4(0xffff);
        }
    } else {
        for (var x = first.x; x < first.x + 8; x++) {
            let byte = clamp(x, 0, p.plane.width - 1) << DEEP;
            let word = frame_word(side, row + (byte >> 2)) >> u32(8 * (byte & 3));
            low = vec4(low.yzw, high.x);
            high = vec4(high.yzw, i32(word) & (255 + DEEP * 0xff00));
        }
    }
    return weights.x * low + weights.y * vec4(low.yzw, high.x) + weights.z * vec4(low.zw, high.xy) +
        weights.w * vec4(low.w, high.xyz);
}

// The weights of a cell at four places along an axis on which cells are `1 << bits` apart.
fn tent(first: i32, cell: i32, bits: u32) -> vec4i {
    let at = first + vec4(0, 1, 2, 3);
    let rising = ((at & vec4((1i << bits) - 1)) * 32 + 16) >> vec4(bits);
    let before = at >> vec4(bits);
    return select(select(vec4(0), rising, before == vec4(cell - 1)), 32 - rising, before == vec4(cell));
}

// Adds what the taps of one side, from the word `list` on, show in the block at `corner`.
fn add_taps(side: i32, list: i32, corner: vec2i, shown: ptr<function, array<vec4i, 4>>) {
    for (var at = list; at < list + 2 * CANDIDATES; at += 2) {
        let weight = i32(taps[at + 1]);
        if weight == 0 {
            break;
        }
        let scaled = unpack(taps[at]) * (1i << p.halvings);
        let offset = vec2(rounded(scaled.x, p.shifts.x), rounded(scaled.y, p.shifts.y));
        let across = weights_of(offset.x, 64);
        let down = weights_of(offset.y, weight);
        var lines: array<vec4i, 7>;
        for (var y = 0; y < 7; y++) { // unrolled
            lines[y] = filter_row(side, corner + down_by(offset, 5) + vec2(-1, y - 1), across);
        }
        for (var y = 0; y < 4; y++) { // unrolled
            (*shown)[y] += down.x * lines[y] + down.y * lines[y + 1] + down.z * lines[y + 2] + down.w * lines[y + 3];
        }
    }
}

fn blend(group: vec2u, lane: u32, item: vec2u) {
    let corner = 4 * vec2i(item);
    if (corner.x >= p.plane.width) | (corner.y >= p.plane.height) {
        return;
    }
    let bits = 3 + p.halvings - p.shifts;
    let first = corner >> bits;
    let last = min(((corner + 3) >> bits) + 1, p.cells - 1);
    var sums: array<vec4i, 4>;
    for (var cell_y = first.y; cell_y <= last.y; cell_y++) {
        for (var cell_x = first.x; cell_x <= last.x; cell_x++) {
            let lists = taps_start + TAP_WORDS * (cell_y * p.cells.x + cell_x);
            var shown = array<vec4i, 4>();
            add_taps(0, lists, corner, &shown);
            add_taps(1, lists + 2 * CANDIDATES, corner, &shown);
            let widths = tent(corner.x, cell_x, bits.x);
            let heights = tent(corner.y, cell_y, bits.y);
            for (var y = 0; y < 4; y++) { // unrolled
                sums[y] += ((shown[y] + 512) >> vec4(10)) * widths * heights[y];
            }
        }
    }
    for (var y = 0; y < 4; y++) { // unrolled
        if corner.y + y < p.plane.height {
            let values = clamp((sums[y] + 8192) >> vec4(14), vec4(0), vec4((1i << p.plane.depth) - 1));
            let at = targets_start + (corner.y + y) * p.plane.pitch + (i32(item.x) << DEEP);
            if DEEP != 0 {
                targets[at] = pack(values.xy);
                targets[at + 1] = pack(values.zw);
            } else {
                targets[at] = pack(values.xz) | (pack(values.yw) << 8);
            }
        }
    }
}
