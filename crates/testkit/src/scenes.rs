//! Generated pictures whose motion is known.

/// An endless picture with detail at every scale, at a position in quarter pixels.
pub fn landscape(x: i32, y: i32) -> u8 {
    let octave = |bits: u32| {
        let knot = |dx: i32, dy: i32| {
            let seed = ((x >> bits) + dx).wrapping_mul(73_856_093)
                ^ ((y >> bits) + dy).wrapping_mul(19_349_663);
            let mixed = (seed as u32 ^ bits).wrapping_mul(0x9E37_79B1);
            ((mixed ^ mixed >> 15).wrapping_mul(0x85EB_CA6B) >> 24) as i32
        };
        let mix = |a: i32, b: i32, at: i32| a + (((b - a) * (at & ((1 << bits) - 1))) >> bits);
        mix(mix(knot(0, 0), knot(1, 0), x), mix(knot(0, 1), knot(1, 1), x), y)
    };
    ((octave(4) + octave(6) + octave(8)) / 3) as u8
}
