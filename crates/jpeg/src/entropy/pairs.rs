//! Tables that give two AC symbols of a sequential scan in one look-up.

use super::huffman::{END_OF_BLOCK, LOOKUP_BITS, extend, split};
use crate::tables::HuffmanSpec;

/// The most bits in an entry. Those past the look-up are the low bits of its last value.
pub(super) const MAX_BITS: u32 = 14;
const ENTRIES: usize = 1 << LOOKUP_BITS;

/// Two coefficients. A lone symbol is the second, after a zero.
#[derive(Clone, Copy, Default)]
#[repr(C, align(8))]
pub(super) struct Pair {
    /// The bits of both, or 0 if the table cannot tell.
    pub(super) len: u8,
    /// How far each lies after the coefficient before the pair.
    pub(super) advance: u8,
    pub(super) first_advance: u8,
    pub(super) first_value: i8,
    /// The second value is `base` plus the last bits, which `mask` selects.
    pub(super) base: i16,
    pub(super) mask: u8,
    /// The bits of the first, which are `len` for a lone symbol.
    pub(super) first_len: u8,
}

pub(super) struct Pairs {
    entries: [Pair; ENTRIES],
    spec: Option<HuffmanSpec>,
}

/// A code's length, and its symbol's run and size.
type Code = (u8, u8, u8);

/// The lone symbol at the start of `bits`, of which the top `known` are. The others are zeros.
fn lone(codes: &[Code; ENTRIES], bits: usize, known: u32) -> Option<Pair> {
    let (code_len, run, size) = codes[bits % ENTRIES];
    let (len, size) = (u32::from(code_len + size), u32::from(size));
    // The first bit of a value is its sign.
    if u32::from(code_len) + size.min(1) > known || len + LOOKUP_BITS - known > MAX_BITS {
        return None;
    }
    let value = ((bits as u32) << 16 >> (16 + LOOKUP_BITS - len)) & ((1 << size) - 1);
    Some(Pair {
        len: len as u8,
        advance: run + 1,
        first_advance: 1,
        first_value: 0,
        base: extend(value, size),
        mask: (1 << len.saturating_sub(known)) - 1,
        first_len: len as u8,
    })
}

impl Pairs {
    pub(super) fn empty() -> Self {
        Self { entries: [Pair::default(); _], spec: None }
    }

    /// Becomes the table of a valid `spec`.
    pub(super) fn load(&mut self, spec: &HuffmanSpec) {
        if self.spec.replace(*spec) == Some(*spec) {
            return;
        }
        let (mut codes, mut filled, mut symbols) = ([(16, 0, 0); ENTRIES], 0, spec.symbols.iter());
        for (len, count) in (1..=LOOKUP_BITS as u8).zip(spec.counts) {
            for (run, size) in symbols.by_ref().take(count.into()).copied().map(split) {
                codes[filled..][..ENTRIES >> len].fill((len, run, size as u8));
                filled += ENTRIES >> len;
            }
        }
        for (bits, entry) in self.entries.iter_mut().enumerate() {
            let first = lone(&codes, bits, LOOKUP_BITS).unwrap_or_default();
            let has_room =
                (1..LOOKUP_BITS as u8).contains(&first.len) && first.advance <= END_OF_BLOCK;
            let both = i8::try_from(first.base).ok().filter(|_| has_room).and_then(|first_value| {
                let second = lone(&codes, bits << first.len, LOOKUP_BITS - u32::from(first.len))?;
                let (len, advance) = (first.len + second.len, first.advance + second.advance);
                Some(Pair {
                    len,
                    advance,
                    first_advance: first.advance,
                    first_value,
                    first_len: first.len,
                    ..second
                })
            });
            *entry = both.unwrap_or(first);
        }
    }

    /// The entry for the top bits of `word`.
    #[inline(always)]
    pub(super) fn at(&self, word: u64) -> Pair {
        self.entries[(word >> (64 - LOOKUP_BITS)) as usize]
    }
}
