//! Cases for Huffman decoding on a device. The result must be what `scalar` makes of the
//! coefficients that were encoded.

use macroblock_core::frame::Turn;
use macroblock_core::idct::{Idct, QuantTable, Scale};
use macroblock_core::memory::PlaneShape;
use macroblock_core::picture::{CodedComponent, CodedFrame, CodedScan};
use macroblock_core::picture::{
    ColorSpace, Framing, Layout, Picture, Pictures, PixelFormat, Reshape, SampledMcus, Sampling,
};
use macroblock_core::{Backend, ElementType, Plane, PlaneBuf, Result};
use macroblock_gpu::GpuBackend;
use macroblock_gpu::entropy::{Destination, EntropyDecoder, Target, Tuning, Verdict};
use macroblock_scalar::Scalar;

use crate::case::{Case, Tier, unsupported, wrong};
use crate::content::download;
use crate::encoder::{Codes, encode};
use crate::idct::Spectrum;
use crate::random::Random;
use crate::reshape::any_plan;

/// What is done to a frame's first scan.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Damage {
    Cut,
    ExtraByte,
    /// Bits that are no code.
    Ones,
    /// Random bytes in place of most.
    Noise,
}

/// How to make a frame. Each factor has two digits: 21 is two blocks across an MCU and one down.
#[derive(Clone, Copy, Debug)]
struct Recipe {
    size: (usize, usize),
    factors: &'static [usize],
    format: PixelFormat,
    spectrum: Spectrum,
    /// After how many blocks the content repeats.
    period: usize,
    codes: Codes,
    restart_interval: usize,
    /// The components of each scan, or nothing for one scan of all.
    scans: &'static [&'static [usize]],
    damage: Option<Damage>,
    /// Whether it is scaled, cropped and resized in some random way.
    is_reshaped: bool,
}

struct Made {
    picture: Picture,
    reshape: Option<Reshape>,
    coefficients: Vec<i16>,
    scans: Vec<(Vec<CodedComponent>, Vec<u8>)>,
    recipe: Recipe,
}

impl Recipe {
    fn new(width: usize, height: usize) -> Self {
        Self {
            size: (width, height),
            factors: &[22, 11, 11],
            format: PixelFormat::Rgb,
            spectrum: Spectrum::Natural,
            period: usize::MAX,
            codes: Codes::Usual,
            restart_interval: 0,
            scans: &[],
            damage: None,
            is_reshaped: false,
        }
    }

    fn make(self, seed: u64) -> Result<Made> {
        let mut random = Random::new(seed + (self.size.0 * 31 + self.size.1) as u64);
        let sampling = |factor: &usize| Sampling { horizontal: factor / 10, vertical: factor % 10 };
        let sampling: Vec<_> = self.factors.iter().map(sampling).collect();
        let layout = Layout::new(self.size.0, self.size.1, &sampling)?;
        let tables: Vec<QuantTable> =
            sampling.iter().map(|_| self.spectrum.quantisers(&mut random)).collect();
        let color = match sampling.len() {
            1 => ColorSpace::Gray,
            3 => ColorSpace::YCbCr,
            _ => ColorSpace::Ycck,
        };
        let mut coefficients = Vec::with_capacity(64 * layout.blocks());
        for number in 0..layout.blocks() {
            match number.checked_sub(self.period) {
                Some(earlier) => coefficients.extend_from_within(64 * earlier..64 * (earlier + 1)),
                None => {
                    let mut block =
                        self.spectrum.block(number, &mut random).map(|c| c.max(-i16::MAX));
                    block[0] /= 2;
                    coefficients.extend(block);
                }
            }
        }

        let all: Vec<_> = (0..sampling.len()).collect();
        let script = if self.scans.is_empty() { &[&all[..]] } else { self.scans };
        let scan = |indices: &&[usize]| {
            let components: Vec<_> =
                indices.iter().map(|&index| self.codes.component(index)).collect();
            let data = encode(&layout, &coefficients, &components, self.restart_interval);
            (components, data)
        };
        let mut scans: Vec<_> = script.iter().map(scan).collect();
        let data = &mut scans[0].1;
        let middle =
            (data.len() / 2..data.len()).find(|&at| at > 0 && data[at - 1] != 0xFF).unwrap_or(0);
        match self.damage {
            Some(Damage::Cut) => data.truncate(middle),
            Some(Damage::ExtraByte) => data.push(0x55),
            Some(Damage::Ones) => drop(data.splice(middle..middle, [0xFF, 0].repeat(8))),
            Some(Damage::Noise) => data[middle / 4..].fill_with(|| (random.next() % 255) as u8),
            None => {}
        }
        let (mut picture, mut reshape) =
            (Picture::new(&layout, &tables, color, self.format)?, None);
        if self.is_reshaped {
            let (part, plan) = any_plan(&mut random, &picture, 40)?;
            part.gather(&mut coefficients);
            (picture, reshape) = (part, Some(plan));
        }
        Ok(Made { picture, reshape, coefficients, scans, recipe: self })
    }
}

impl Made {
    fn coded(&self) -> CodedFrame<'_> {
        let restart_interval = self.recipe.restart_interval;
        let scans = self.scans.iter().map(|(components, data)| CodedScan {
            components: components.iter().cloned().collect(),
            restart_interval,
            data,
        });
        CodedFrame { picture: self.picture.clone(), reshape: self.reshape, scans: scans.collect() }
    }

    /// What `scalar` makes of the coefficients.
    fn expected(&self, sink: Sink) -> Result<Vec<u8>> {
        let (scalar, picture) = (Scalar::default(), &self.picture);
        if sink == Sink::Components {
            let mut bytes = Vec::new();
            for component in picture.components() {
                let mut plane = PlaneBuf::new(component.layout.width, component.layout.height)?;
                scalar
                    .samples(&component.blocks(&self.coefficients)?, &mut plane.as_plane_mut())?;
                bytes.extend(plane.data());
            }
            return Ok(bytes);
        }
        let (width, height) = self.coded().plane_size();
        let (mut pixels, mut renderer) = (PlaneBuf::new(width, height)?, scalar.renderer()?);
        let output = &mut pixels.as_plane_mut();
        match &self.reshape {
            Some(plan) => {
                renderer.render_reshaped((picture, &self.coefficients), plan, output).map(drop)?
            }
            None => renderer.render(picture, &self.coefficients, output)?,
        }
        Ok(pixels.into_vec())
    }
}

/// Where the frames of a case go.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Sink {
    Pixels,
    Components,
    Planes,
}

/// The verdict on each frame, and the bytes that arrived for it.
fn decode(
    backend: &dyn Backend,
    decoder: &mut EntropyDecoder,
    frames: &[&CodedFrame<'_>],
    sink: Sink,
) -> Result<(Vec<Verdict>, Vec<Vec<u8>>)> {
    let spread = |count, work: &(dyn Fn(usize) + Sync)| (0..count).rev().for_each(work);
    let mut found = vec![Vec::new(); frames.len()];
    let mut keep = |frame: usize, plane: &Plane<'_>| {
        plane.rows().for_each(|row| found[frame].extend_from_slice(row));
        Ok(())
    };
    let verdicts = match sink {
        Sink::Pixels => decoder.decode(frames, Target::Pixels(&mut keep), &spread)?,
        Sink::Components => {
            let mut keep = |frame, _, plane: &Plane<'_>| keep(frame, plane);
            decoder.decode(frames, Target::Components(&mut keep), &spread)?
        }
        Sink::Planes => {
            let (width, height) = (frames[0].picture.row_bytes(), frames[0].picture.height());
            let mut planes =
                backend.planes(PlaneShape::new(width, height, ElementType::U8), frames.len())?;
            // As in a ring that wraps round.
            let place = |frame| Destination { slot: (frame + 1) % frames.len(), field: None };
            let slots: Vec<_> = (0..frames.len()).map(place).collect();
            let verdicts = decoder.decode(frames, Target::Planes(&mut *planes, &slots), &spread)?;
            found = download(&*planes)?.chunks(width * height).map(<[u8]>::to_vec).collect();
            found.rotate_left(1);
            verdicts
        }
    };
    Ok((verdicts.to_vec(), found))
}

fn case(name: &str, recipes: &[Recipe], sink: Sink, tuning: &Tuning, tier: Tier) -> Case {
    let (recipes, tuning) = (recipes.to_vec(), tuning.clone());
    Case::checked(name.to_lowercase(), tier, move |backend| {
        let gpu = GpuBackend::gpu_of(backend).ok_or_else(|| unsupported("Huffman kernels"))?;
        let made = (0..).zip(&recipes).map(|(seed, recipe)| recipe.make(seed));
        let made = made.collect::<Result<Vec<_>>>()?;
        let frames: Vec<_> = made.iter().map(Made::coded).collect();
        let mut decoder = EntropyDecoder::new(gpu, tuning.clone());
        let (verdicts, found) = decode(backend, &mut decoder, &Vec::from_iter(&frames), sink)?;

        for (number, ((made, verdict), found)) in made.iter().zip(verdicts).zip(found).enumerate() {
            let recipe = made.recipe;
            let expected = match recipe.damage {
                Some(_) => Verdict::Damaged,
                None if tuning.serial_bytes == 0 => Verdict::Resistant,
                None => Verdict::Decoded,
            };
            if verdict != expected {
                return Err(wrong(format!("frame {number} is {verdict:?}: {recipe:?}")));
            }
            if verdict == Verdict::Decoded && found != made.expected(sink)? {
                return Err(wrong(format!("frame {number} is not as encoded: {recipe:?}")));
            }
        }
        Ok(())
    })
}

/// Frames whose only detail is in the sampled MCUs are refused, and those that have it in all the
/// others are not.
fn sampled_mcus(backend: &dyn Backend) -> Result<()> {
    let gpu = GpuBackend::gpu_of(backend).ok_or_else(|| unsupported("Huffman kernels"))?;
    let (size, factors) = ((300, 130), [(2, 2), (1, 1), (1, 1)]);
    let sampling = factors.map(|(horizontal, vertical)| Sampling { horizontal, vertical });
    let layout = Layout::new(size.0, size.1, &sampling)?;
    let framing = Framing { size: Some((20, 8)), ..Framing::default() };
    let mut plan = framing.reshape((size, Turn::NONE), Scale::Eighth, 3)?;
    let picture = Picture::new(&layout, &[[2; 64]; 3], ColorSpace::YCbCr, PixelFormat::Rgb)?
        .reduced(Scale::Eighth, Some(&mut plan))?;
    let mcus = SampledMcus::of(&picture, Some(&plan)).unwrap_or_default();
    let mut decoder = EntropyDecoder::new(gpu, Tuning::default());
    for (index, expected) in [(0, Verdict::Rough), (2, Verdict::Rough), (0, Verdict::Decoded)] {
        let (own, mut coefficients) = (layout.components()[index], vec![0; 64 * layout.blocks()]);
        for (x, y) in (0..own.rows).flat_map(|y| (0..own.columns).map(move |x| (x, y))) {
            let mut sampled = mcus.in_band(y / own.sampling.vertical);
            let is_sampled = sampled.any(|column| column == x / own.sampling.horizontal);
            if is_sampled == (expected == Verdict::Rough) {
                coefficients[64 * (own.first_block + y * own.columns + x) + 4] = 400;
            }
        }
        let components = Vec::from_iter((0..3).map(|index| Codes::Usual.component(index)));
        let data = &encode(&layout, &coefficients, &components, 0);
        let scan =
            CodedScan { components: components.into_iter().collect(), restart_interval: 0, data };
        let scans = [scan].into_iter().collect();
        let frame = CodedFrame { picture: picture.clone(), reshape: Some(plan), scans };
        let (verdicts, _) = decode(backend, &mut decoder, &[&frame], Sink::Pixels)?;
        if verdicts != [expected] {
            return Err(wrong(format!("stripes in component {index} gave {verdicts:?}")));
        }
    }
    Ok(())
}

pub(crate) fn add_cases(cases: &mut Vec<Case>) {
    use Sink::{Components, Pixels, Planes};
    let (new, usual) = (Recipe::new, Tuning::default());
    // Nearly every guess is wrong, and nearly every symbol lies at the edge of a piece.
    let blind = Tuning { piece_shifts: (5, 5), run_in_periods: 0, batch_frames: 3, ..usual };
    let long = Tuning { piece_shifts: (13, 13), join_shift: 1, ..usual };
    // Mending gives up at once, which leaves it all to the serial pass.
    let serial = Tuning { piece_shifts: (8, 8), run_in_periods: 0, budget: 256, ..usual };
    let impatient = Tuning { serial_bytes: 0, ..serial };
    let mut add = |name: &str, recipes: &[Recipe], sink, tuning, tier| {
        cases.push(case(&format!("entropy {name}"), recipes, sink, tuning, tier));
    };
    let damaged = |recipe: Recipe| {
        let kinds = [Damage::Cut, Damage::ExtraByte, Damage::Ones, Damage::Noise];
        kinds.map(|damage| Recipe { damage: Some(damage), ..recipe }).into_iter().chain([recipe])
    };

    let restarts = Recipe { restart_interval: 1, codes: Codes::Ones, ..new(17, 9) };
    let gray = Recipe { format: PixelFormat::Gray, scans: &[&[1, 2], &[0]], ..new(19, 9) };
    add("small frames", &[new(1, 1), new(35, 17), restarts], Pixels, &usual, Tier::SelfTest);
    add("small frames from wrong guesses", &[gray, gray], Planes, &blind, Tier::Tiny);
    add(
        "small damaged frames",
        &damaged(new(20, 9)).collect::<Vec<_>>(),
        Pixels,
        &usual,
        Tier::Tiny,
    );

    let samplings: [&[usize]; 8] = [
        &[22],
        &[11; 3],
        &[21, 11, 11],
        &[12, 11, 11],
        &[42, 11, 11],
        &[11, 22, 21],
        &[11; 4],
        &[22, 11, 11, 22],
    ];
    let scripts: [&[&[usize]]; 3] = [&[&[0], &[1], &[2]], &[&[2], &[0, 1]], &[&[1, 0, 2]]];
    let formats = [PixelFormat::Rgba, PixelFormat::Bgr, PixelFormat::Gray];
    let mut mixed = Vec::new();
    mixed.extend(samplings.map(|factors| Recipe { factors, ..new(83, 70) }));
    mixed.extend(scripts.map(|scans| Recipe { scans, restart_interval: 5, ..new(75, 41) }));
    mixed.extend(formats.map(|format| Recipe { format, ..new(50, 30) }));
    for restart_interval in [1, 2, 7, 34, 35, 36] {
        mixed.push(Recipe { restart_interval, ..new(100, 70) });
    }
    for codes in [Codes::Shared, Codes::Longest, Codes::Shortest, Codes::Ones] {
        for spectrum in [Spectrum::Natural, Spectrum::Wild, Spectrum::Single, Spectrum::Zero] {
            mixed.push(Recipe { codes, spectrum, ..new(60, 40) });
        }
    }
    mixed.extend(damaged(new(90, 60)));
    mixed.extend(damaged(Recipe { restart_interval: 20, ..new(90, 60) }));
    mixed.extend([new(1, 1), new(513, 1), new(1, 513)]);
    for (name, tuning) in [("usual", &usual), ("blind", &blind), ("long", &long)] {
        add(&format!("mixed batch in {name} pieces"), &mixed, Pixels, tuning, Tier::Standard);
    }
    let reshaped =
        |(number, &recipe): (usize, &Recipe)| Recipe { is_reshaped: number % 5 != 4, ..recipe };
    let reshaped = Vec::from_iter(mixed.iter().enumerate().map(reshaped));
    add("mixed batch reshaped", &reshaped, Pixels, &usual, Tier::Standard);
    add("mixed batch to components", &mixed, Components, &usual, Tier::Standard);
    let clip: Vec<_> = damaged(new(131, 67)).chain([new(131, 67); 4]).collect();
    add("clip to planes", &clip, Planes, &usual, Tier::Standard);
    add("clip mended serially", &clip, Planes, &serial, Tier::Standard);

    add("clip that needs serial mending", &clip[4..], Planes, &impatient, Tier::Standard);

    let flat = Recipe { spectrum: Spectrum::Zero, ..new(1280, 720) };
    let shortest = Recipe { codes: Codes::Shortest, factors: &[21, 11, 11], ..flat };
    add("flat frames", &[flat, shortest], Components, &usual, Tier::Standard);
    let periodic = [1, 2, 5].map(|period| Recipe { period, ..new(512, 256) });
    add("periodic frames", &periodic, Pixels, &usual, Tier::Standard);
    add("7680x4320", &[Recipe { period: 9973, ..new(7680, 4320) }], Pixels, &usual, Tier::Large);

    // Its name keeps it out of the test that whole pictures wait for.
    let small = [Recipe { is_reshaped: true, ..new(35, 17) }; 4];
    cases.push(case("entropy-reshape small frames", &small, Pixels, &usual, Tier::SelfTest));
    cases.push(Case::checked("entropy-reshape sampled blocks", Tier::SelfTest, sampled_mcus));
}
