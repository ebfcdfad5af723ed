//! A Huffman encoder, which makes scans whose coefficients are known.

use macroblock_core::picture::Layout;
use macroblock_core::picture::{CodedComponent, HuffmanCode};

/// How long codes are.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Codes {
    /// From 2 to 16 bits, and different for luma and chroma.
    Usual,
    /// The same for every component, so that bits cannot tell them apart.
    Shared,
    /// All 16 bits.
    Longest,
    /// One bit for a zero difference and for the end of a block.
    Shortest,
    /// Mostly ones, so that many bytes are stuffed.
    Ones,
}

impl Codes {
    pub(crate) fn component(self, index: usize) -> CodedComponent {
        let mut dc: Vec<u8> = (0..16).collect();
        let mut ac: Vec<u8> = (0..=255).filter(|s| s % 16 > 0 || [0, 0xF0].contains(s)).collect();
        ac.sort_by_key(|symbol| symbol / 16 + symbol % 16);
        if index > 0 && !matches!(self, Self::Shared) {
            dc[1..5].rotate_left(1);
            ac[usize::from(matches!(self, Self::Shortest))..7].rotate_left(2);
        }
        let counts = match self {
            Self::Usual | Self::Shared => [
                [0, 1, 3, 2, 2, 1, 1, 1, 1, 1, 1, 1, 0, 0, 0, 1],
                [0, 1, 2, 2, 2, 4, 4, 4, 8, 8, 8, 8, 8, 8, 8, 167],
            ],
            Self::Longest => {
                [16, 242].map(|all| std::array::from_fn(|at| all * u8::from(at == 15)))
            }
            Self::Shortest => [
                [1, 0, 0, 0, 15, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0],
                [1, 0, 0, 0, 0, 0, 0, 0, 241, 0, 0, 0, 0, 0, 0, 0],
            ],
            Self::Ones => {
                dc.reverse();
                ac.reverse();
                [
                    [1, 1, 1, 1, 1, 1, 1, 1, 0, 0, 0, 8, 0, 0, 0, 0],
                    [1, 1, 1, 1, 1, 1, 1, 1, 0, 0, 0, 0, 0, 0, 0, 234],
                ]
            }
        };
        let code = |counts, mut symbols: Vec<u8>| {
            symbols.resize(256, 0);
            HuffmanCode { counts, symbols: std::array::from_fn(|at| symbols[at]) }
        };
        CodedComponent { index, codes: [code(counts[0], dc), code(counts[1], ac)] }
    }
}

/// The bits and the length of each symbol's code.
fn code_words(code: &HuffmanCode) -> [(u32, u32); 256] {
    let (mut words, mut symbols, mut next) = ([(0, 0); 256], code.symbols.iter(), 0);
    for (length, count) in (1..).zip(code.counts) {
        for &symbol in symbols.by_ref().take(count.into()) {
            words[usize::from(symbol)] = (next, length);
            next += 1;
        }
        next *= 2;
    }
    words
}

#[derive(Default)]
struct Writer {
    bytes: Vec<u8>,
    waiting: u64,
    count: u32,
}

impl Writer {
    fn put(&mut self, bits: u32, count: u32) {
        self.waiting = self.waiting << count | u64::from(bits & ((1 << count) - 1));
        self.count += count;
        while self.count >= 8 {
            self.count -= 8;
            let byte = (self.waiting >> self.count) as u8;
            self.bytes.extend(&[byte, 0][..1 + usize::from(byte == 0xFF)]);
        }
    }

    fn symbol(&mut self, words: &[(u32, u32); 256], run: u32, value: i16) {
        let size = 16 - value.unsigned_abs().leading_zeros();
        let (bits, length) = words[(16 * run + size) as usize];
        self.put(bits, length);
        self.put((i32::from(value) - i32::from(value < 0)) as u32, size);
    }

    fn pad(&mut self) {
        self.put(0xFF, (8 - self.count) % 8);
    }
}

/// Codes `components` of a frame as one scan. No coefficient or DC difference is `i16::MIN`.
pub(crate) fn encode(
    layout: &Layout,
    frame: &[i16],
    components: &[CodedComponent],
    restart_interval: usize,
) -> Vec<u8> {
    // Along the antidiagonals, in alternating directions.
    let mut zigzag: Vec<usize> = (0..64).collect();
    zigzag
        .sort_by_key(|at| (at / 8 + at % 8, if (at / 8 + at) % 2 == 1 { at / 8 } else { at % 8 }));
    let words: Vec<_> = components.iter().map(|own| own.codes.each_ref().map(code_words)).collect();
    let (is_lone, first) = (components.len() == 1, layout.components()[components[0].index]);
    let (columns, rows) = match is_lone {
        true => (first.width.div_ceil(8), first.height.div_ceil(8)),
        false => (layout.mcu_columns(), layout.mcu_rows()),
    };

    let (mut writer, mut last_dc) = (Writer::default(), [0; 4]);
    for mcu in 0..columns * rows {
        if mcu > 0 && mcu.is_multiple_of(restart_interval) {
            writer.pad();
            writer.bytes.extend([0xFF, 0xD0 + ((mcu / restart_interval - 1) % 8) as u8]);
            last_dc = [0; 4];
        }
        for ((component, [dc, ac]), last_dc) in components.iter().zip(&words).zip(&mut last_dc) {
            let own = layout.components()[component.index];
            let (across, down) =
                if is_lone { (1, 1) } else { (own.sampling.horizontal, own.sampling.vertical) };
            for number in 0..across * down {
                let x = mcu % columns * across + number % across;
                let y = mcu / columns * down + number / across;
                let block = &frame[64 * (own.first_block + y * own.columns + x)..][..64];
                writer.symbol(dc, 0, block[0].wrapping_sub(std::mem::replace(last_dc, block[0])));
                let mut run = 0;
                for value in zigzag[1..].iter().map(|&at| block[at]) {
                    if value == 0 {
                        run += 1;
                        continue;
                    }
                    (0..run / 16).for_each(|_| writer.symbol(ac, 15, 0));
                    writer.symbol(ac, std::mem::take(&mut run) % 16, value);
                }
                if run > 0 {
                    writer.symbol(ac, 0, 0);
                }
            }
        }
    }
    writer.pad();
    writer.bytes
}
