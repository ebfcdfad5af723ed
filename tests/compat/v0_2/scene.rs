//! The scene that the programs and the command lines look at.

/// A smooth landscape that never repeats.
pub fn landscape(x: usize, y: usize) -> u8 {
    let noise = |x: usize, y: usize| {
        let mixed = (x as u32).wrapping_mul(0x9e37_79b1) ^ (y as u32).wrapping_mul(0x85eb_ca6b);
        ((mixed ^ mixed >> 15).wrapping_mul(0x2c1b_3c6d) >> 16) as usize
    };
    let layer = |side: usize| {
        let corner = |right, down| noise(x / side + right, y / side + down + 99 * side);
        let (across, down) = (x % side, y % side);
        let row = |row| corner(0, row) * (side - across) + corner(1, row) * across;
        (row(0) * (side - down) + row(1) * down) / (side * side)
    };
    ((layer(4) + layer(16)) >> 9) as u8
}
