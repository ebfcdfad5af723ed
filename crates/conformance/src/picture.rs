//! Cases for the kernels that turn JPEG coefficients into pixels.

use std::array::from_fn;

use macroblock_core::idct::QuantTable;
use macroblock_core::memory::PlaneShape;
use macroblock_core::picture::{ColorSpace, Layout, Picture, PixelFormat, Renderer, Sampling};
use macroblock_core::{Backend, ElementType, PlaneBuf, Result};

use crate::case::{Case, Tier, unsupported, wrong};
use crate::content::download;
use crate::idct::{Spectrum, guarded};
use crate::random::Random;

const FORMATS: [PixelFormat; 4] =
    [PixelFormat::Rgb, PixelFormat::Rgba, PixelFormat::Bgr, PixelFormat::Gray];

/// A frame. Each factor has two digits: 21 is two blocks across an MCU and one down.
#[derive(Clone, Copy)]
pub(crate) struct Frame {
    size: (usize, usize),
    color: ColorSpace,
    factors: &'static [usize],
    spectrum: Spectrum,
}

impl Frame {
    pub(crate) fn new(size: (usize, usize), color: ColorSpace, factors: &'static [usize]) -> Self {
        Self { size, color, factors, spectrum: Spectrum::Natural }
    }

    fn name(&self) -> String {
        let Self { size: (width, height), color, factors, spectrum } = self;
        format!("{width}x{height} {color:?} {factors:?} {spectrum:?}").to_lowercase()
    }

    fn layout(&self) -> Result<Layout> {
        let sampling = |factor: &usize| Sampling { horizontal: factor / 10, vertical: factor % 10 };
        Layout::new(
            self.size.0,
            self.size.1,
            &self.factors.iter().map(sampling).collect::<Vec<_>>(),
        )
    }

    /// Padding blocks are as random as the others, so reading one shows.
    pub(crate) fn make(&self, format: PixelFormat, seed: u64) -> Result<(Picture, Vec<i16>)> {
        let mut random = Random::new(seed + (self.size.0 * 31 + self.size.1) as u64);
        let tables: Vec<QuantTable> =
            self.factors.iter().map(|_| self.spectrum.quantisers(&mut random)).collect();
        let picture = Picture::new(&self.layout()?, &tables, self.color, format)?;
        let blocks = 0..picture.coefficients() / 64;
        Ok((picture, blocks.flat_map(|block| self.spectrum.block(block, &mut random)).collect()))
    }
}

pub(crate) fn renderer_of(backend: &dyn Backend) -> Result<Box<dyn Renderer>> {
    backend.pictures().ok_or_else(|| unsupported("picture kernels"))?.renderer()
}

/// Renders each frame in each format, all with one renderer.
fn host_case(frames: &[Frame], formats: &[PixelFormat], gap: usize, tier: Tier) -> Case {
    let names: Vec<_> = frames.iter().map(Frame::name).collect();
    let name = format!("picture {} to {formats:?} gap {gap}", names.join(" then ")).to_lowercase();
    let (frames, formats) = (frames.to_vec(), formats.to_vec());
    Case::same_as_scalar(name, tier, move |backend| {
        let (mut renderer, mut bytes) = (renderer_of(backend)?, Vec::new());
        for frame in &frames {
            for &format in &formats {
                let (picture, coefficients) = frame.make(format, 0)?;
                let size = (picture.row_bytes(), picture.height());
                bytes.extend(guarded(size, gap, 0xA5, |output| {
                    renderer.render(&picture, &coefficients, output)
                })?);
            }
        }
        Ok(bytes)
    })
}

fn resident_case(frame: Frame, format: PixelFormat, tier: Tier) -> Case {
    let name = format!("picture resident {} to {format:?}", frame.name()).to_lowercase();
    Case::same_as_scalar(name, tier, move |backend| {
        let mut renderer = renderer_of(backend)?;
        let shape = PlaneShape::new(frame.size.0 * format.bytes(), frame.size.1, ElementType::U8);
        let mut planes = backend.planes(shape, 3)?;
        for slot in [2, 0] {
            let (picture, coefficients) = frame.make(format, slot as u64)?;
            renderer.render_resident(&picture, &coefficients, &mut *planes, slot)?;
        }
        download(&*planes)
    })
}

/// Renders flat blocks, with `levels(n)` in block n of the three components.
fn flat_blocks(
    backend: &dyn Backend,
    size: (usize, usize),
    levels: impl Fn(usize) -> [u8; 3],
) -> Result<PlaneBuf> {
    let layout = Frame::new(size, ColorSpace::YCbCr, &[11; 3]).layout()?;
    let picture = Picture::new(&layout, &[[8; 64]; 3], ColorSpace::YCbCr, PixelFormat::Rgb)?;
    let (mut coefficients, each) = (vec![0; picture.coefficients()], layout.blocks() / 3);
    for (number, block) in coefficients.chunks_mut(64).enumerate() {
        block[0] = i16::from(levels(number % each)[number / each]) - 128;
    }
    let mut output = PlaneBuf::new(picture.row_bytes(), picture.height())?;
    renderer_of(backend)?.render(&picture, &coefficients, &mut output.as_plane_mut())?;
    Ok(output)
}

/// Colours whose values follow from the JFIF equations, with no need for `scalar`.
fn known_colors(backend: &dyn Backend) -> Result<()> {
    let known = [([76, 85, 255], [254, 0, 0]), ([100, 150, 90], [47, 120, 139])];
    for (ycbcr, rgb) in known {
        let output = flat_blocks(backend, (8, 8), |_| ycbcr)?;
        if output.data() != from_fn::<u8, 192, _>(|byte| rgb[byte % 3]) {
            return Err(wrong(format!("{ycbcr:?} gave {:?}, not {rgb:?}", &output.data()[..3])));
        }
    }
    Ok(())
}

pub(crate) fn add_cases(cases: &mut Vec<Case>) {
    use ColorSpace::{Cmyk, Gray, Rgb, YCbCr, Ycck};
    let usual = |width, height| Frame::new((width, height), YCbCr, &[22, 11, 11]);
    let rgb = &FORMATS[..1];
    cases.push(Case::checked("picture known colours", Tier::Tiny, known_colors));
    cases.push(host_case(&[usual(21, 19)], rgb, 0, Tier::SelfTest));
    cases.push(host_case(&[usual(1, 1)], &FORMATS, 1, Tier::Tiny));
    cases.push(host_case(&[Frame::new((9, 10), Ycck, &[22, 21, 12, 11])], rgb, 3, Tier::Tiny));
    cases.push(resident_case(usual(19, 9), PixelFormat::Gray, Tier::Tiny));

    let kinds: [(ColorSpace, &[usize]); 15] = [
        (Gray, &[22]),
        (YCbCr, &[11, 11, 11]),
        (YCbCr, &[21, 11, 11]),
        (YCbCr, &[12, 11, 11]),
        (YCbCr, &[22, 11, 11]),
        (YCbCr, &[41, 21, 11]),
        (YCbCr, &[42, 11, 22]),
        (YCbCr, &[13, 11, 11]),
        (YCbCr, &[32, 11, 31]),
        (YCbCr, &[44, 22, 14]),
        (YCbCr, &[11, 22, 21]),
        (Rgb, &[11, 11, 11]),
        (Rgb, &[22, 21, 12]),
        (Cmyk, &[11, 11, 11, 11]),
        (Ycck, &[22, 11, 11, 22]),
    ];
    for (color, factors) in kinds {
        let frame = |width, height| Frame::new((width, height), color, factors);
        cases.push(host_case(&[frame(83, 70)], &FORMATS, 2, Tier::Standard));
        // Interpolation starts where a component is three samples wide.
        cases.push(host_case(&[frame(4, 5), frame(5, 2)], rgb, 0, Tier::Standard));
    }
    // Around a block, an MCU, a vector and a work-group.
    for boundary in [8, 16, 32, 64, 128, 256, 1024] {
        for (side, gap) in [(boundary - 1, 0), (boundary, 1), (boundary + 1, 5)] {
            cases.push(host_case(
                &[usual(side, 18), usual(10, side)],
                &FORMATS,
                gap,
                Tier::Standard,
            ));
        }
    }
    for spectrum in [Spectrum::Wild, Spectrum::Extreme] {
        cases.push(host_case(&[Frame { spectrum, ..usual(70, 40) }], rgb, 0, Tier::Standard));
    }
    for format in FORMATS {
        cases.push(resident_case(usual(131, 67), format, Tier::Standard));
    }
    cases.push(Case::same_as_scalar("picture every chroma pair", Tier::Standard, |backend| {
        let levels = |block: usize| [(block * 37 / 3) as u8, block as u8, (block >> 8) as u8];
        // One row of pixels from each row of blocks is enough.
        let output = flat_blocks(backend, (2048, 2048), levels)?;
        Ok(output.as_plane().rows().step_by(8).flatten().copied().collect())
    }));
    cases.push(host_case(&[usual(7680, 4320)], rgb, 0, Tier::Large));
}
