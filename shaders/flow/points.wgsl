// Rounding, and vectors in words.

// `value` over 2 to the `bits`, with halves rounded up.
fn rounded(value: i32, bits: u32) -> i32 {
    return (value + ((1i << bits) >> 1)) >> bits;
}

fn down_by(vector: vec2i, bits: u32) -> vec2i {
    return vector >> vec2(bits);
}

fn rounded_vector(vector: vec2i, bits: u32) -> vec2i {
    return down_by(vector + ((1i << bits) >> 1), bits);
}

fn limited(vector: vec2i, limit: i32) -> vec2i {
    return clamp(vector, vec2(-limit), vec2(limit));
}

// The sum of the components' sizes.
fn length_of(vector: vec2i) -> i32 {
    return abs(vector.x) + abs(vector.y);
}

// Whether a point lies from (0, 0) to `last`, which is not negative.
fn is_within(at: vec2i, last: vec2i) -> bool {
    return all(vec2u(at) <= vec2u(last));
}

// The quotient of two numbers that are not negative, which is quicker than a signed one.
fn over(dividend: i32, divisor: i32) -> i32 {
    return i32(u32(dividend) / u32(divisor));
}

fn pack(vector: vec2i) -> u32 {
    return (u32(vector.x) & 0xffff) | (u32(vector.y) << 16);
}

fn unpack(word: u32) -> vec2i {
    return vec2(i32(word << 16) >> 16, i32(word) >> 16);
}

// The eight neighbours: left, right, up, down, and then the corners row after row. Each has two
// bits in these numbers.
fn neighbour(index: i32) -> vec2i {
    return (down_by(vec2(0x8858, 0xa085), u32(2 * index)) & vec2(3)) - 1;
}
