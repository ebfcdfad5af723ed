//! Blocks of an arithmetic-coded scan, sequential or progressive (T.81 annexes F.2.4 and G.2).

use macroblock_core::picture::MAX_COMPONENTS;

use super::Block;
use super::qm::{Context, Registers};
use crate::frame::Scan;
use crate::tables::{Tables, ZIGZAG};

/// Where the contexts for the size of a DC difference start.
const DC_SIZES: usize = 20;
/// Where those for the size of an AC coefficient start, at low and at high frequencies.
const AC_SIZES: [usize; 2] = [189, 217];
/// From the context of a size to that of the value's bits.
const SIZE_TO_BITS: usize = 14;

/// Everything that starts afresh at a restart. Methods return `None` on an impossible code.
pub(super) struct Arithmetic {
    pub(super) registers: Registers,
    dc: [[Context; 64]; 16],
    ac: [[Context; 256]; 16],
    /// For each of the scan's components: its last DC value, and the contexts that follow from it.
    predictions: [(i16, usize); MAX_COMPONENTS],
}

/// Reads the rest of a magnitude, less one, whose top bit is at least `top`.
fn magnitude(
    registers: &mut Registers,
    data: &[u8],
    contexts: &mut [Context],
    mut top: u16,
) -> Option<u16> {
    let mut size = 0;
    while registers.decide(data, &mut contexts[size]) {
        (top, size) = (Some(top << 1).filter(|&top| top < 0x8000)?, size + 1);
    }
    let bits = &mut contexts[size + SIZE_TO_BITS];
    Some((0..top.ilog2()).fold(1, |value, _| value << 1 | u16::from(registers.decide(data, bits))))
}

fn signed(less_one: u16, negative: bool) -> i16 {
    if negative { !less_one as i16 } else { (less_one + 1) as i16 }
}

impl Arithmetic {
    pub(super) fn new(data: &[u8]) -> Self {
        Self {
            registers: Registers::new(data),
            dc: [[0; 64]; 16],
            ac: [[0; 256]; 16],
            predictions: Default::default(),
        }
    }

    /// Decodes what `scan` holds of a block of its component number `member`.
    pub(super) fn block(
        &mut self,
        data: &[u8],
        (scan, tables): (&Scan, &Tables),
        member: usize,
        block: &mut Block,
    ) -> Option<()> {
        let component = scan.components()[member];
        if scan.first == 0 && scan.refines {
            block[0] |= i16::from(self.registers.toss(data)) << scan.shift;
        } else if scan.first == 0 {
            let slot = component.dc_slot;
            block[0] = self.dc(data, slot, tables.dc_bounds[slot], member)? << scan.shift;
        }
        let slot = component.ac_slot;
        match scan.refines {
            _ if scan.last == 0 => Some(()),
            true => self.refine_ac(data, scan, slot, block),
            false => self.first_ac(data, scan, slot, tables.ac_split[slot].into(), block),
        }
    }

    fn dc(&mut self, data: &[u8], slot: usize, bounds: (u8, u8), member: usize) -> Option<i16> {
        let (registers, contexts) = (&mut self.registers, &mut self.dc[slot]);
        let (value, class) = &mut self.predictions[member];
        if !registers.decide(data, &mut contexts[*class]) {
            *class = 0;
            return Some(*value);
        }
        let negative = registers.decide(data, &mut contexts[*class + 1]);
        let less_one =
            match registers.decide(data, &mut contexts[*class + 2 + usize::from(negative)]) {
                true => magnitude(registers, data, &mut contexts[DC_SIZES..], 1)?,
                false => 0,
            };
        let size = less_one.checked_ilog2().map_or(0, |log| log as u8 + 1);
        *class = match size {
            _ if size < bounds.0 => 0,
            _ if size > bounds.1 => 12 + 4 * usize::from(negative),
            _ => 4 + 4 * usize::from(negative),
        };
        *value = value.wrapping_add(signed(less_one, negative));
        Some(*value)
    }

    fn first_ac(
        &mut self,
        data: &[u8],
        scan: &Scan,
        slot: usize,
        split: usize,
        block: &mut Block,
    ) -> Option<()> {
        let (registers, contexts) = (&mut self.registers, &mut self.ac[slot]);
        // Each index has three contexts: end of block, non-zero, and larger than 1 or 2.
        let mut index = scan.first.max(1);
        while index <= scan.last && !registers.decide(data, &mut contexts[3 * index - 3]) {
            while !registers.decide(data, &mut contexts[3 * index - 2]) {
                index = Some(index + 1).filter(|&index| index <= scan.last)?;
            }
            let negative = registers.toss(data);
            let less_one = if !registers.decide(data, &mut contexts[3 * index - 1]) {
                0
            } else if !registers.decide(data, &mut contexts[3 * index - 1]) {
                1
            } else {
                let sizes = AC_SIZES[usize::from(index > split)];
                magnitude(registers, data, &mut contexts[sizes..], 2)?
            };
            block[usize::from(ZIGZAG[index])] = signed(less_one, negative) << scan.shift;
            index += 1;
        }
        Some(())
    }

    fn refine_ac(
        &mut self,
        data: &[u8],
        scan: &Scan,
        slot: usize,
        block: &mut Block,
    ) -> Option<()> {
        let (registers, contexts) = (&mut self.registers, &mut self.ac[slot]);
        let known_end = (1..=scan.last).rfind(|&index| block[usize::from(ZIGZAG[index])] != 0);
        let (step, mut index) = (1_i16 << scan.shift, scan.first);
        while index <= scan.last {
            if Some(index) > known_end && registers.decide(data, &mut contexts[3 * index - 3]) {
                break;
            }
            loop {
                let value = &mut block[usize::from(ZIGZAG[index])];
                if *value != 0 {
                    if registers.decide(data, &mut contexts[3 * index - 1]) {
                        *value = value.wrapping_add(value.signum() * step);
                    }
                    break;
                } else if registers.decide(data, &mut contexts[3 * index - 2]) {
                    *value = if registers.toss(data) { -step } else { step };
                    break;
                }
                index = Some(index + 1).filter(|&index| index <= scan.last)?;
            }
            index += 1;
        }
        Some(())
    }
}
