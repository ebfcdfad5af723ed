//! Reads the bits of one restart interval.

use super::intervals::PADDING;

/// How far an interval has been read.
#[derive(Clone, Copy, Default)]
pub(super) struct Cursor {
    /// The next bits, from the top. Those past `count` are the following bits or zeros.
    word: u64,
    count: u32,
    /// The first byte that `count` does not include.
    next: usize,
}

impl Cursor {
    /// Bits that are left in the padded `data`. Less than 0 means that zeros were made up.
    #[inline]
    pub(super) fn bits_left(&self, data: &[u8]) -> i64 {
        8 * (data.len() as i64 - (PADDING + self.next) as i64) + i64::from(self.count)
    }

    /// Drops the bytes of `data` that have been loaded.
    pub(super) fn discard(&mut self, data: &mut Vec<u8>) {
        data.drain(..std::mem::take(&mut self.next));
    }
}

/// A reader of unstuffed, padded bytes. Past their end it gives zeros.
#[derive(Clone, Copy)]
pub(super) struct Bits<'a> {
    data: &'a [u8],
    pub(super) cursor: Cursor,
}

impl<'a> Bits<'a> {
    #[inline]
    pub(super) fn new(data: &'a [u8], cursor: Cursor) -> Self {
        Self { data, cursor }
    }

    #[inline]
    pub(super) fn overran(&self) -> bool {
        self.cursor.bits_left(self.data) < 0
    }

    /// Makes at least 56 bits ready, with no branch that depends on how many there were.
    #[inline(always)]
    pub(super) fn refill(&mut self) {
        let Cursor { word, count, next } = &mut self.cursor;
        // The mask changes nothing, but spares a check for overflow.
        let start = *next & (usize::MAX >> 1);
        match self.data.get(start..start + 8).and_then(<[u8]>::first_chunk) {
            Some(&bytes) => *word |= u64::from_be_bytes(bytes) >> *count,
            None => super::unlikely(),
        }
        *next += (*count as usize ^ 63) >> 3;
        *count |= 56;
    }

    /// The bits that are ready, from the top.
    #[inline(always)]
    pub(super) fn word(&self) -> u64 {
        self.cursor.word
    }

    #[inline(always)]
    pub(super) fn skip(&mut self, len: u32) {
        self.cursor.word <<= len;
        self.cursor.count -= len;
    }

    /// Takes `len` bits that are ready. `len` may be 0.
    #[inline(always)]
    pub(super) fn take(&mut self, len: u32) -> u64 {
        let value = self.cursor.word >> 1 >> (63 - len);
        self.skip(len);
        value
    }
}
