//! The tables that segments define, and that scans use.

use macroblock_core::Result;
use macroblock_core::idct::QuantTable;

use crate::damaged;
use crate::marker::read_u16;

/// The natural position of each zigzag index. Damaged runs reach past 63, and land on the last.
pub(crate) static ZIGZAG: [u8; 256] = {
    let mut order = [63; 256];
    let (mut index, mut diagonal) = (0, 0);
    while diagonal < 15 {
        let mut step = 0;
        while step <= diagonal {
            let row = if diagonal % 2 == 1 { step } else { diagonal - step };
            if row < 8 && diagonal - row < 8 {
                order[index] = 8 * row + diagonal - row;
                index += 1;
            }
            step += 1;
        }
        diagonal += 1;
    }
    order
};

/// A Huffman table as a file stores it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct HuffmanSpec {
    /// How many codes have each length, from 1 to 16 bits.
    pub(crate) counts: [u8; 16],
    /// The symbols in order of their codes, and then zeros.
    pub(crate) symbols: [u8; 256],
}

impl HuffmanSpec {
    /// A table of T.81 annex K.3. After `first` come the other symbols in ascending order.
    const fn standard(counts: [u8; 16], first: &[u8]) -> Self {
        let (mut symbols, mut used, mut len) = ([0; 256], [false; 256], 0);
        while len < first.len() {
            (symbols[len], used[first[len] as usize]) = (first[len], true);
            len += 1;
        }
        let mut symbol = 0;
        while symbol < 256 && counts[15] > 0 {
            if !used[symbol] && matches!(symbol % 16, 1..=10) {
                symbols[len] = symbol as u8;
                len += 1;
            }
            symbol += 1;
        }
        Self { counts, symbols }
    }

    /// Whether the codes fit their lengths, and a DC table has only sizes for symbols.
    pub(crate) fn is_valid(&self, is_dc: bool) -> bool {
        let space = self.counts.iter().fold(0, |space, &count| 2 * space + u32::from(count));
        space <= 1 << 16 && !(is_dc && self.symbols.iter().any(|&size| size > 15))
    }
}

const DC_SIZES: [u8; 12] = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11];
const DC_LUMA: HuffmanSpec =
    HuffmanSpec::standard([0, 1, 5, 1, 1, 1, 1, 1, 1, 0, 0, 0, 0, 0, 0, 0], &DC_SIZES);
const DC_CHROMA: HuffmanSpec =
    HuffmanSpec::standard([0, 3, 1, 1, 1, 1, 1, 1, 1, 1, 1, 0, 0, 0, 0, 0], &DC_SIZES);
const AC_LUMA: HuffmanSpec = HuffmanSpec::standard(
    [0, 2, 1, 3, 3, 2, 4, 3, 5, 5, 4, 4, 0, 0, 1, 125],
    &[
        0x01, 0x02, 0x03, 0x00, 0x04, 0x11, 0x05, 0x12, 0x21, 0x31, 0x41, 0x06, 0x13, 0x51, 0x61,
        0x07, 0x22, 0x71, 0x14, 0x32, 0x81, 0x91, 0xA1, 0x08, 0x23, 0x42, 0xB1, 0xC1, 0x15, 0x52,
        0xD1, 0xF0, 0x24, 0x33, 0x62, 0x72, 0x82,
    ],
);
const AC_CHROMA: HuffmanSpec = HuffmanSpec::standard(
    [0, 2, 1, 2, 4, 4, 3, 4, 7, 5, 4, 4, 0, 1, 2, 119],
    &[
        0x00, 0x01, 0x02, 0x03, 0x11, 0x04, 0x05, 0x21, 0x31, 0x06, 0x12, 0x41, 0x51, 0x07, 0x61,
        0x71, 0x13, 0x22, 0x32, 0x81, 0x08, 0x14, 0x42, 0x91, 0xA1, 0xB1, 0xC1, 0x09, 0x23, 0x33,
        0x52, 0xF0, 0x15, 0x62, 0x72, 0xD1, 0x0A, 0x16, 0x24, 0x34, 0xE1, 0x25, 0xF1,
    ],
);

/// Every table as it stands at one point in a file.
#[derive(Clone)]
pub(crate) struct Tables {
    pub(crate) quantisers: [Option<QuantTable>; 4],
    /// Motion-JPEG leaves the standard tables out, so they are there from the start.
    pub(crate) dc: [Option<HuffmanSpec>; 4],
    pub(crate) ac: [Option<HuffmanSpec>; 4],
    /// For arithmetic coding: the exponents between which a DC difference counts as small.
    pub(crate) dc_bounds: [(u8, u8); 16],
    /// For arithmetic coding: the last coefficient that counts as a low frequency.
    pub(crate) ac_split: [u8; 16],
    /// MCUs between restart markers; 0 if there are none.
    pub(crate) restart_interval: usize,
}

impl Tables {
    pub(crate) fn new() -> Self {
        Self {
            quantisers: [None; 4],
            dc: [Some(DC_LUMA), Some(DC_CHROMA), None, None],
            ac: [Some(AC_LUMA), Some(AC_CHROMA), None, None],
            dc_bounds: [(0, 1); 16],
            ac_split: [5; 16],
            restart_interval: 0,
        }
    }

    pub(crate) fn read_quantisers(&mut self, mut payload: &[u8]) -> Result<()> {
        let bad = || damaged("a quantisation table is damaged");
        while let Some((&kind, rest)) = payload.split_first() {
            let width = if kind >> 4 == 0 { 1 } else { 2 };
            let (values, rest) = rest.split_at_checked(64 * width).ok_or_else(bad)?;
            let slot = self.quantisers.get_mut(usize::from(kind & 15)).ok_or_else(bad)?;
            let table = slot.insert([0; 64]);
            for (bytes, position) in values.chunks(width).zip(ZIGZAG) {
                table[usize::from(position)] =
                    bytes.iter().fold(0, |value, &byte| value << 8 | u16::from(byte));
            }
            payload = rest;
        }
        Ok(())
    }

    pub(crate) fn read_huffman(&mut self, mut payload: &[u8]) -> Result<()> {
        let bad = || damaged("a Huffman table is damaged");
        while let Some((&kind, rest)) = payload.split_first() {
            let (&counts, rest) = rest.split_first_chunk::<16>().ok_or_else(bad)?;
            let total = counts.iter().map(|&count| usize::from(count)).sum();
            let (used, rest) = rest.split_at_checked(total).ok_or_else(bad)?;
            let mut symbols = [0; 256];
            symbols.get_mut(..total).ok_or_else(bad)?.copy_from_slice(used);
            let class = if kind & 0x10 == 0 { &mut self.dc } else { &mut self.ac };
            *class.get_mut(usize::from(kind & !0x10)).ok_or_else(bad)? =
                Some(HuffmanSpec { counts, symbols });
            payload = rest;
        }
        Ok(())
    }

    pub(crate) fn read_conditioning(&mut self, payload: &[u8]) -> Result<()> {
        for entry in payload.chunks(2) {
            match *entry {
                [slot @ ..16, value] if value & 15 <= value >> 4 => {
                    self.dc_bounds[usize::from(slot)] = (value & 15, value >> 4);
                }
                [slot @ 16..32, value] => self.ac_split[usize::from(slot - 16)] = value,
                _ => return Err(damaged("an arithmetic conditioning table is damaged")),
            }
        }
        Ok(())
    }

    pub(crate) fn read_restart_interval(&mut self, payload: &[u8]) -> Result<()> {
        let interval = read_u16(payload, 0).filter(|_| payload.len() == 2);
        self.restart_interval = interval.ok_or_else(|| damaged("a restart interval is damaged"))?;
        Ok(())
    }
}
