// Four bytes at a time.

// Bytes 0 and 2 of a word.
const EVEN_BYTES = 0x00ff00ffu;
const HIGH_BITS = 0x80808080u;

// Half of each byte, rounded down.
fn halved(word: u32) -> u32 {
    return (word >> 1) & 0x7f7f7f7fu;
}

// 128 less half of each byte, rounded up.
fn negated_half(word: u32) -> u32 {
    return HIGH_BITS - word + halved(word);
}

// 128 times the sum of max(a - b, 0) over four bytes. `order` is `halved(a) + negated_half(b)`.
//
// WGSL has no SAD, but it has a dot product. No byte of `order` overflows. Its high bit is set
// where a is greater than b and clear where a is less, and where they are equal either will do.
fn excess(a: u32, b: u32, order: u32) -> u32 {
    return dot4U8Packed(order & HIGH_BITS, a) - dot4U8Packed(order & HIGH_BITS, b);
}

// 64 times the sum of four bytes.
fn byte_sum(word: u32) -> u32 {
    return dot4U8Packed(word, 0x40404040u);
}

// 64 times the absolute differences of four bytes: |a - b| is 2 max(a - b, 0) + b - a.
fn differences(a: u32, b: u32) -> u32 {
    return excess(a, b, halved(a) + negated_half(b)) + byte_sum(b) - byte_sum(a);
}

// The word that starts `bits`, at most 31, into `low` and goes on in `high`.
fn straddle(low: u32, high: u32, bits: u32) -> u32 {
    return (low >> bits) | ((high << 1) << (31 - bits));
}
