//! Seeded numbers that are the same on every machine and in every release.

/// The SplitMix64 generator.
pub(crate) struct Random(u64);

impl Random {
    pub(crate) fn new(seed: u64) -> Self {
        Self(seed)
    }

    pub(crate) fn next(&mut self) -> u32 {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let mut mixed = self.0;
        mixed = (mixed ^ (mixed >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
        (mixed >> 32) as u32
    }

    /// A number from `least` to `most`, both included.
    pub(crate) fn between(&mut self, least: i32, most: i32) -> i32 {
        least + (self.next() % (most - least + 1) as u32) as i32
    }

    pub(crate) fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.next() as usize % items.len()]
    }
}

/// A number that depends only on its arguments.
pub(crate) fn hash(x: i32, y: i32, seed: u32) -> u32 {
    let position = u64::from(x as u32) << 32 | u64::from(y as u32);
    Random::new(position.wrapping_mul(0x2545_F491_4F6C_DD1D) ^ u64::from(seed)).next()
}
