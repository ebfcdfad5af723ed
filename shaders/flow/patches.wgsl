// The 8x8 patches of contrast around cells.

// The invocation's own patch, as two words a row; what `excess` needs of them; and 64 times its sum.
var<private> own_words: array<u32, 16>;
var<private> own_halves: array<u32, 16>;
var<private> own_sum: u32;

// The first byte of the patch around a pixel, in the plane of contrast.
fn patch_corner(middle: vec2i) -> vec2i {
    return middle + (BORDER - 4);
}

// A row of the patch around `middle`, which is among the cells.
fn patch_row(start: i32, middle: vec2i, y: i32) -> vec2u {
    let corner = patch_corner(middle);
    let at = start + index_of(p.level.contrast, vec2(corner.x >> 2, corner.y + y));
    let bits = u32(8 * (corner.x & 3));
    let inner = work[at + 1];
    return vec2(straddle(work[at], inner, bits), straddle(inner, work[at + 2], bits));
}

fn take_patch(cell: vec2i) {
    own_sum = 0;
    for (var y = 0; y < 8; y++) { // unrolled
        let row = patch_row(own, centre(cell), y);
        for (var k = 0; k < 2; k++) { // unrolled
            own_words[2 * y + k] = row[k];
            own_halves[2 * y + k] = negated_half(row[k]);
            own_sum += byte_sum(row[k]);
        }
    }
}

// What a word of another patch adds to 64 times the SAD, which starts from `own_sum`.
fn sad_term(word: u32, index: i32) -> u32 {
    return excess(word, own_words[index], halved(word) + own_halves[index]) - byte_sum(word);
}

fn sad(middle: vec2i) -> i32 {
    var sum = own_sum;
    for (var y = 0; y < 8; y++) { // unrolled
        let row = patch_row(other, middle, y);
        sum += sad_term(row.x, 2 * y) + sad_term(row.y, 2 * y + 1);
    }
    return i32(sum >> 6);
}
