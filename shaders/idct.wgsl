// Reads and dequantises a block of a plane: an invocation a block.
// Follows transform.wgsl.

// Multiplies eight coefficients by their quantisers. Products wrap to 16 bits.
fn scaled(pairs: vec4<u32>, quantisers: vec4<u32>) -> array<vec4<i32>, 2> {
    let sixteen = vec4(16u);
    let even = bitcast<vec4<i32>>((pairs * quantisers) << sixteen) >> sixteen;
    let odd = bitcast<vec4<i32>>((pairs >> sixteen) * (quantisers & vec4(0xFFFF0000u))) >> sixteen;
    return array(vec4(even.x, odd.x, even.y, odd.y), vec4(even.z, odd.z, even.w, odd.w));
}

fn dequantise(x: u32, y: u32) -> Block {
    let at = u32(input_start) + 8 * (y * p.columns + x);
    let q = p.quantisers;
    let r = array(
        scaled(input[at], q[0]), scaled(input[at + 1], q[1]),
        scaled(input[at + 2], q[2]), scaled(input[at + 3], q[3]),
        scaled(input[at + 4], q[4]), scaled(input[at + 5], q[5]),
        scaled(input[at + 6], q[6]), scaled(input[at + 7], q[7]),
    );
    return Block(
        Lines(r[0][0], r[1][0], r[2][0], r[3][0], r[4][0], r[5][0], r[6][0], r[7][0]),
        Lines(r[0][1], r[1][1], r[2][1], r[3][1], r[4][1], r[5][1], r[6][1], r[7][1]),
    );
}
