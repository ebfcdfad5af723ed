// The inverse DCT of one block, held by one invocation in its registers. Nothing here loops or
// indexes by a variable, since either would move the block to memory on some drivers.

// Eight inputs or outputs of a pass, for four rows or columns at once.
alias Lines = array<vec4<i32>, 8>;

// The left and right four columns of eight rows.
struct Block {
    left: Lines,
    right: Lines,
}

// One pass in 12 multiplications. Partial sums may wrap; the results fit for all 16-bit inputs.
fn transform_lines(x: Lines, bias: i32, bits: u32) -> Lines {
    let p = 4433 * (x[2] + x[6]);
    let a = p + 6270 * x[2];
    let b = p - 15137 * x[6];
    let sum = 8192 * (x[0] + x[4]) + bias;
    let difference = 8192 * (x[0] - x[4]) + bias;
    let even = array(sum + a, difference + b, difference - b, sum - a);

    let t = 9633 * (x[1] + x[3] + x[5] + x[7]);
    let c = t - 16069 * (x[3] + x[7]);
    let d = t - 3196 * (x[1] + x[5]);
    let e = 7373 * (x[1] + x[7]);
    let f = 20995 * (x[3] + x[5]);
    let odd = array(
        12299 * x[1] - e + d, 25172 * x[3] - f + c, 16819 * x[5] - f + d, 2446 * x[7] - e + c,
    );

    let shift = vec4(bits);
    return Lines(
        (even[0] + odd[0]) >> shift, (even[1] + odd[1]) >> shift,
        (even[2] + odd[2]) >> shift, (even[3] + odd[3]) >> shift,
        (even[3] - odd[3]) >> shift, (even[2] - odd[2]) >> shift,
        (even[1] - odd[1]) >> shift, (even[0] - odd[0]) >> shift,
    );
}

// One column of four rows, saturated to 16 bits.
fn narrowed(a: i32, b: i32, c: i32, d: i32) -> vec4<i32> {
    return max(min(vec4(a, b, c, d), vec4(32767)), vec4(-32768));
}

// The columns of four rows, each given as its left and right half.
fn by_column(l: array<vec4<i32>, 4>, r: array<vec4<i32>, 4>) -> Lines {
    return Lines(
        narrowed(l[0].x, l[1].x, l[2].x, l[3].x), narrowed(l[0].y, l[1].y, l[2].y, l[3].y),
        narrowed(l[0].z, l[1].z, l[2].z, l[3].z), narrowed(l[0].w, l[1].w, l[2].w, l[3].w),
        narrowed(r[0].x, r[1].x, r[2].x, r[3].x), narrowed(r[0].y, r[1].y, r[2].y, r[3].y),
        narrowed(r[0].z, r[1].z, r[2].z, r[3].z), narrowed(r[0].w, r[1].w, r[2].w, r[3].w),
    );
}

// The second pass on four such rows. The result is by column.
fn transform_rows(l: array<vec4<i32>, 4>, r: array<vec4<i32>, 4>, level: i32) -> Lines {
    return transform_lines(by_column(l, r), (1 << 17) + (level << 18), 18u);
}

// Turns dequantised coefficients into residuals plus `level`: the eight columns of the top four
// rows, and those of the bottom four.
fn transform_block(block: Block, level: i32) -> array<Lines, 2> {
    let l = transform_lines(block.left, 1 << 10, 11u);
    let r = transform_lines(block.right, 1 << 10, 11u);
    return array(
        transform_rows(array(l[0], l[1], l[2], l[3]), array(r[0], r[1], r[2], r[3]), level),
        transform_rows(array(l[4], l[5], l[6], l[7]), array(r[4], r[5], r[6], r[7]), level),
    );
}

// Four signed 16-bit values from two words.
fn unpack_pairs(pairs: vec2<u32>) -> vec4<i32> {
    return bitcast<vec4<i32>>(pairs.xxyy << vec4(16u, 0u, 16u, 0u)) >> vec4(16u);
}

// A block from its rows of signed 16-bit values.
fn unpack_block(rows: array<vec4<u32>, 8>) -> Block {
    return Block(
        Lines(
            unpack_pairs(rows[0].xy), unpack_pairs(rows[1].xy),
            unpack_pairs(rows[2].xy), unpack_pairs(rows[3].xy),
            unpack_pairs(rows[4].xy), unpack_pairs(rows[5].xy),
            unpack_pairs(rows[6].xy), unpack_pairs(rows[7].xy),
        ),
        Lines(
            unpack_pairs(rows[0].zw), unpack_pairs(rows[1].zw),
            unpack_pairs(rows[2].zw), unpack_pairs(rows[3].zw),
            unpack_pairs(rows[4].zw), unpack_pairs(rows[5].zw),
            unpack_pairs(rows[6].zw), unpack_pairs(rows[7].zw),
        ),
    );
}

fn to_samples(values: vec4<i32>) -> vec4<u32> {
    // In this order, the two limits are one instruction on recent GPUs.
    return bitcast<vec4<u32>>(max(min(values, vec4(255)), vec4(0)));
}

// Four rows of eight samples, from their columns.
fn pack_samples(c: Lines) -> array<vec2<u32>, 4> {
    let left = to_samples(c[0]) + 0x100 * to_samples(c[1]) + 0x10000 * to_samples(c[2])
        + 0x1000000 * to_samples(c[3]);
    let right = to_samples(c[4]) + 0x100 * to_samples(c[5]) + 0x10000 * to_samples(c[6])
        + 0x1000000 * to_samples(c[7]);
    return array(vec2(left.x, right.x), vec2(left.y, right.y), vec2(left.z, right.z),
        vec2(left.w, right.w));
}

// One pass to `side` outputs, which is 4, 2 or 1, for four rows or columns at once. Sums wrap.
fn reduce_lines(x: Lines, side: u32, bits: u32) -> array<vec4<i32>, 4> {
    let bias = i32((1u << bits) >> 1);
    let level = 16384 * x[0] + bias;
    let bend = 15137 * x[2] - 6270 * x[6];
    let outer = 20995 * x[1] + 7373 * x[3] - 4926 * x[5] - 4176 * x[7];
    let inner = 8697 * x[1] - 17799 * x[3] + 11893 * x[5] - 1730 * x[7];
    var first = level + bend + outer;
    var second = level - bend + inner;
    if side == 2 {
        let odd = 29692 * x[1] - 10426 * x[3] + 6967 * x[5] - 5906 * x[7];
        first = 32768 * x[0] + bias + odd;
        second = 32768 * x[0] + bias - odd;
    } else if side == 1 {
        first = x[0] + bias;
    }
    let shift = vec4(bits);
    return array(first >> shift, second >> shift, (level - bend - inner) >> shift,
        (level + bend - outer) >> shift);
}

// Reduces a block to `side` x `side` samples. Each word of the result is a row of four.
fn reduce_block(block: Block, side: u32) -> vec4<u32> {
    let bits = select(select(0u, 13u, side == 2), 12u, side == 4);
    let l = reduce_lines(block.left, side, bits);
    let r = reduce_lines(block.right, side, bits);
    let c = reduce_lines(by_column(l, r), side, select(bits + 7, 3u, side == 1));
    return to_samples(c[0] + 128) + 0x100 * to_samples(c[1] + 128)
        + 0x10000 * to_samples(c[2] + 128) + 0x1000000 * to_samples(c[3] + 128);
}
