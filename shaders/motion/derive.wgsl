// Makes a derived plane from the current one. An invocation makes one word in each of ROWS rows.

// Word `index` of row `y`, as if the plane had been narrowed to 8 bits.
fn narrow_word(index: i32, y: i32) -> u32 {
    let row = row_start(CURRENT, y);
    if DEEP == 1 {
        let range = references[references_start];
        let shifted = four_samples(CURRENT, row, 4 * index) >> vec4(range & 15);
        return pack_bytes(clamp(shifted - i32(range >> 8) + 128, vec4(0), vec4(255)));
    }
    return edge_word(CURRENT, row, index);
}

// Two samples of the halved plane, in the low half.
fn halve(index: i32, y: i32) -> u32 {
    let words = vec2(narrow_word(index, y), narrow_word(index, y + 1));
    let sums = (words & vec2(EVEN_BYTES)) + ((words >> vec2u(8)) & vec2(EVEN_BYTES));
    let means = ((sums.x + sums.y + 0x00020002u) >> 2) & EVEN_BYTES;
    return (means | (means >> 8)) & 0xffff;
}

// The sums that reach RADIUS left and right of the even and of the odd samples of a word, in halves
// of 16 bits. The word itself is the third component.
fn row_sums(index: i32, y: i32) -> vec3u {
    let words =
        vec4(narrow_word(index - 1, y), narrow_word(index, y), narrow_word(index + 1, y), 0);
    var sums = vec3(0, 0, words.y);
    for (var k = 0; k < 2 * RADIUS + 2; k++) { // unrolled
        let at = u32(4 - RADIUS + k);
        let pair = straddle(words[at / 4], words[at / 4 + 1], at % 4 * 8) & EVEN_BYTES;
        sums += pair * vec3(u32(k <= 2 * RADIUS), u32(k > 0), 0);
    }
    return sums;
}

fn store(index: i32, y: i32, word: u32) {
    if y < p.made.height {
        targets[targets_start + y * p.made.pitch + index] = word;
    }
}

fn derive(group: vec2u, lane: u32, item: vec2u) {
    let index = i32(item.x);
    let top = i32(item.y) * ROWS;
    if (4 * index >= p.made.width) | (top >= p.made.height) {
        return;
    }
    if p.detail == 0 {
        for (var y = top; y < top + ROWS; y++) {
            store(index, y, halve(2 * index, 2 * y) | (halve(2 * index + 1, 2 * y) << 16));
        }
        return;
    }

    var rows: array<vec3u, 2 * RADIUS + ROWS>;
    for (var y = 0; y < 2 * RADIUS + ROWS; y++) { // unrolled
        rows[y] = row_sums(index, top + y - RADIUS);
    }
    for (var y = 0; y < ROWS; y++) { // unrolled
        var halves = vec2u(0);
        for (var k = 0; k < 2 * RADIUS + 1; k++) { // unrolled
            halves += rows[y + k].xy;
        }
        let sums = vec4i(vec4(halves & vec2u(0xffff), halves >> vec2u(16)));
        let own = vec4i((vec4(rows[y + RADIUS].z) >> vec4u(0, 8, 16, 24)) & vec4u(255));
        let above = (2 * RADIUS + 1) * (2 * RADIUS + 1) * own - sums;
        let faint = clamp(above, vec4(-LIMIT), vec4(LIMIT));
        let strong = clamp(above >> vec4u(SHIFT), vec4(-LIMIT), vec4(LIMIT));
        store(index, top + y, pack_bytes(128 + faint + strong));
    }
}
