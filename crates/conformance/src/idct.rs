//! Cases for the inverse DCT.

use std::array::from_fn;

use macroblock_core::idct::{Coefficients, Idct, QuantTable, Scale};
use macroblock_core::memory::PlaneShape;
use macroblock_core::{Backend, Element, ElementType, Plane, PlaneBuf, PlaneMut, Result};

use crate::case::{Case, Tier, unsupported, wrong};
use crate::content::download;
use crate::random::Random;

/// How coefficients are chosen.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Spectrum {
    /// As in a photograph: small, and cut off at a different frequency in each block, so that each
    /// shortcut for sparse blocks runs beside full ones.
    Natural,
    /// Only the DC coefficient, over its whole range.
    DcOnly,
    /// One coefficient a block, at each position in turn.
    Single,
    /// Any 16-bit coefficients and quantisers, so that products wrap and both passes saturate.
    Wild,
    /// Only the least and the greatest value.
    Extreme,
    Zero,
}

impl Spectrum {
    pub(crate) fn quantisers(self, random: &mut Random) -> QuantTable {
        from_fn(|index| match self {
            Self::Wild => random.next() as u16,
            Self::Natural => 2 + (index / 8 + index % 8) as u16 * 2 + random.next() as u16 % 4,
            _ => 1,
        })
    }

    pub(crate) fn block(self, number: usize, random: &mut Random) -> [i16; 64] {
        let (last_row, last_column) =
            (random.between(0, 7) as usize, random.between(0, 7) as usize);
        from_fn(|index| match self {
            Self::Natural if index / 8 <= last_row && index % 8 <= last_column => {
                let most = 300 / (1 + index as i32);
                random.between(-most, most) as i16
            }
            Self::DcOnly if index == 0 => random.next() as i16 >> (number % 8),
            Self::Single if index == number % 64 => random.next() as i16 >> (number / 64 % 6),
            Self::Wild => random.next() as i16,
            Self::Extreme => random.pick(&[i16::MIN, i16::MAX]),
            _ => 0,
        })
    }

    /// Rows of blocks for a `width` x `height` plane, each followed by `gap` stray values.
    fn plane(
        self,
        (width, height): (usize, usize),
        gap: usize,
        seed: u64,
    ) -> Result<PlaneBuf<i16>> {
        let (columns, rows) = (width.div_ceil(8), height.div_ceil(8));
        let (mut random, mut data) = (Random::new(seed), Vec::new());
        for row in 0..rows {
            (0..columns)
                .for_each(|column| data.extend(self.block(row * columns + column, &mut random)));
            data.extend(std::iter::repeat_n(999, gap));
        }
        PlaneBuf::from_vec(data, 64 * columns + gap, rows)
    }
}

fn idct_of(backend: &dyn Backend) -> Result<&dyn Idct> {
    backend.idct().ok_or_else(|| unsupported("inverse DCT"))
}

/// Runs `transform` into a strided plane, and returns it with the guard values around its rows.
pub(crate) fn guarded<T: Element>(
    (width, height): (usize, usize),
    gap: usize,
    guard: T,
    transform: impl FnOnce(&mut PlaneMut<'_, T>) -> Result<()>,
) -> Result<Vec<u8>> {
    let mut data = vec![guard; gap + (width + gap) * height];
    transform(&mut PlaneMut::with_stride(&mut data[gap..], width, height, width + gap)?)?;
    Ok(bytemuck::cast_slice(&data).to_vec())
}

fn host_case(spectrum: Spectrum, size: (usize, usize), gap: usize, tier: Tier) -> Case {
    let name = format!("idct {}x{} {spectrum:?} gap {gap}", size.0, size.1).to_lowercase();
    Case::same_as_scalar(name, tier, move |backend| {
        let idct = idct_of(backend)?;
        let seed = (size.0 * 31 + size.1) as u64;
        let (data, quantisers) =
            (spectrum.plane(size, gap, seed)?, spectrum.quantisers(&mut Random::new(seed)));
        let blocks = data.as_plane().crop(0, 0, data.width() - gap, data.height())?;
        let input = Coefficients::from_plane(blocks, &quantisers)?;
        let mut bytes = guarded(size, gap, 0xA5, |output| idct.samples(&input, output))?;
        bytes.extend(guarded(size, gap, 0x5AA5, |output| idct.residuals(&input, output))?);
        Ok(bytes)
    })
}

/// Each reduced transform, to a plane that lacks the last sample of its blocks each way.
fn scaled_case(spectrum: Spectrum, (columns, rows): (usize, usize), tier: Tier) -> Case {
    // Its name keeps it out of the test that a device passes when it opens.
    let name = format!("idct-scaled {columns}x{rows} blocks {spectrum:?}").to_lowercase();
    Case::same_as_scalar(name, tier, move |backend| {
        let (idct, mut bytes) = (idct_of(backend)?, Vec::new());
        let (data, quantisers) = (
            spectrum.plane((8 * columns, 8 * rows), 0, 5)?,
            spectrum.quantisers(&mut Random::new(5)),
        );
        let input = Coefficients::from_plane(data.as_plane(), &quantisers)?;
        for scale in [Scale::Half, Scale::Quarter, Scale::Eighth] {
            let side =
                |blocks: usize| blocks * scale.block_side() - usize::from(scale != Scale::Eighth);
            bytes.extend(guarded((side(columns), side(rows)), 3, 0xA5, |output| {
                idct.scaled(&input, scale, output)
            })?);
        }
        Ok(bytes)
    })
}

fn resident_case(spectrum: Spectrum, size: (usize, usize), count: usize, tier: Tier) -> Case {
    let name =
        format!("idct resident {count} of {}x{} {spectrum:?}", size.0, size.1).to_lowercase();
    Case::same_as_scalar(name, tier, move |backend| {
        let idct = idct_of(backend)?;
        let shape = PlaneShape::new(64 * size.0.div_ceil(8), size.1.div_ceil(8), ElementType::I16);
        let mut input = backend.planes(shape, count)?;
        for slot in 0..count {
            input.write(slot, &spectrum.plane(size, 0, slot as u64)?.as_plane())?;
        }
        let quantisers = spectrum.quantisers(&mut Random::new(1));
        let mut bytes = Vec::new();
        for element in [ElementType::U8, ElementType::I16] {
            let mut output = backend.planes(PlaneShape::new(size.0, size.1, element), count)?;
            idct.resident(&*input, &quantisers, &mut *output)?;
            bytes.extend(download(&*output)?);
        }
        Ok(bytes)
    })
}

/// A block with only a DC coefficient is flat, at a level that needs no transform to work out.
fn flat_blocks(backend: &dyn Backend) -> Result<()> {
    for (dc, level) in [(0, 128), (3, 128), (4, 129), (-5, 127), (1000, 253), (-2000, 0)] {
        let block: [i16; 64] = from_fn(|index| if index == 0 { dc } else { 0 });
        let input = Coefficients::from_plane(Plane::new(&block, 64, 1)?, &[1; 64])?;
        let mut output = PlaneBuf::new(8, 8)?;
        idct_of(backend)?.samples(&input, &mut output.as_plane_mut())?;
        if output.data() != [level; 64] {
            return Err(wrong(format!("DC {dc} gave {:?}, not all {level}", output.data())));
        }
    }
    Ok(())
}

pub(crate) fn add_cases(cases: &mut Vec<Case>) {
    use Spectrum::{DcOnly, Extreme, Natural, Single, Wild, Zero};
    cases.push(host_case(Natural, (44, 20), 0, Tier::SelfTest));
    cases.push(Case::checked("idct known flat blocks", Tier::Tiny, flat_blocks));
    cases.push(host_case(Wild, (1, 1), 0, Tier::Tiny));
    cases.push(host_case(Wild, (35, 9), 3, Tier::Tiny));
    cases.push(resident_case(Wild, (21, 13), 2, Tier::Tiny));
    cases.push(scaled_case(Natural, (5, 2), Tier::SelfTest));
    cases.push(scaled_case(Wild, (1, 1), Tier::Tiny));
    for spectrum in [Natural, DcOnly, Single, Wild, Extreme, Zero] {
        cases.push(scaled_case(spectrum, (67, 9), Tier::Standard));
        cases.push(host_case(spectrum, (200, 136), 0, Tier::Standard));
    }
    // Around one block, and around the numbers of blocks that a vector or a work-group holds.
    for boundary in [8, 16, 32, 64, 128, 256, 512, 1024, 2048] {
        for (side, gap) in [(boundary - 1, 0), (boundary, 1), (boundary + 1, 5)] {
            cases.push(host_case(Natural, (side, 17), gap, Tier::Standard));
            cases.push(host_case(Wild, (9, side), gap, Tier::Standard));
        }
    }
    cases.push(resident_case(Natural, (331, 67), 5, Tier::Standard));
    cases.push(resident_case(Extreme, (256, 64), 3, Tier::Standard));
    cases.push(host_case(Natural, (7680, 4320), 0, Tier::Large));
}
