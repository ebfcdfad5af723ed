//! The frames that are worked on, also as JPEG files.

use jpeg_encoder::{ColorType, Encoder, SamplingFactor};
use macroblock::frame::{Channels, FrameLayout};
use macroblock::jpeg::{self, DecodeOptions, FrameCoefficients};
use macroblock::scene::Scene;
use macroblock::video::{Damage, ReadOptions, Reader, Samples, Source};
use macroblock::{BackendKind, Engine, Frame, FrameFormat, Subsampling};

use crate::failure::{About, Failure, Outcome};

const SCENE: Scene = Scene { width: 1920, height: 1080 };
const GENERATED: &str = "a generated scene";
/// The frames that are read or made. Rounds go through them to and fro.
const FRAMES: usize = 5;
/// The size of the part that slow devices get.
const PART: (usize, usize) = (256, 144);
const JPEG_QUALITY: u8 = 85;
/// A batch holds no more pixels than this.
const BATCH_PIXELS: f64 = 140e6;

/// 8-bit Y, Cb and Cr for each pixel, row after row.
type Pixels = Vec<[u8; 3]>;

pub struct Workload {
    /// What the input is called, unless the frames were generated.
    pub input: Option<String>,
    pub format: FrameFormat,
    frames: Vec<Frame>,
    jpegs: Vec<Vec<u8>>,
    /// Those of the first JPEG file.
    pub coefficients: FrameCoefficients,
}

impl Workload {
    /// The frames of `input` or of the scene, and the same cut down to their middle.
    pub fn whole_and_part(input: Option<&Source>, strict: bool) -> Outcome<([Self; 2], Damage)> {
        let mut damage = Damage::default();
        let (size, frames) =
            input.map_or_else(generate, |input| read(input, strict, &mut damage))?;
        let input = input.map(Source::to_string);
        let part = (size.0.min(PART.0), size.1.min(PART.1));
        let middle = |frame: &Pixels| -> Pixels {
            let rows = frame.chunks(size.0).skip((size.1 - part.1) / 2).take(part.1);
            rows.flat_map(|row| &row[(size.0 - part.0) / 2..][..part.0]).copied().collect()
        };
        let parts: Vec<_> = frames.iter().map(middle).collect();
        let whole =
            Self::new(input.clone(), size, &frames).about(input.as_deref().unwrap_or(GENERATED))?;
        Ok(([whole, Self::new(input, part, &parts)?], damage))
    }

    fn new(
        input: Option<String>,
        (width, height): (usize, usize),
        frames: &[Pixels],
    ) -> Outcome<Self> {
        let format = FrameFormat::new(width, height, 8)?;
        let planar = |pixels: &Pixels| {
            let mut frame =
                Frame::new(FrameLayout::new(format, Channels::YCbCr(Subsampling::Chroma420)))?;
            for (index, mut plane) in frame.bytes_mut().enumerate() {
                let step = if index == 0 { 1 } else { 2 };
                for (row, pixels) in plane.rows_mut().zip(pixels.chunks(width).step_by(step)) {
                    row.iter_mut()
                        .zip(pixels.iter().step_by(step))
                        .for_each(|(to, pixel)| *to = pixel[index]);
                }
            }
            Ok(frame)
        };
        let encode = |frame: &Pixels| {
            let side = |length| {
                u16::try_from(length).map_err(|_| Failure::new("it is too large for JPEG"))
            };
            let mut file = Vec::new();
            let mut encoder = Encoder::new(&mut file, JPEG_QUALITY);
            encoder.set_sampling_factor(SamplingFactor::R_4_2_0);
            encoder
                .encode(frame.as_flattened(), side(width)?, side(height)?, ColorType::Ycbcr)
                .map_err(Failure::new)?;
            Ok(file)
        };
        let jpegs = frames.iter().map(encode).collect::<Outcome<Vec<_>>>()?;
        Ok(Self {
            input,
            format,
            frames: frames.iter().map(planar).collect::<Outcome<_>>()?,
            coefficients: jpeg::read_coefficients(&jpegs[0], &DecodeOptions::new())?,
            jpegs,
        })
    }

    pub fn name(&self) -> &str {
        self.input.as_deref().unwrap_or(GENERATED)
    }

    pub fn size(&self) -> (usize, usize) {
        (self.format.width(), self.format.height())
    }

    pub fn area(&self) -> f64 {
        (self.format.width() * self.format.height()) as f64
    }

    /// The most frames that one batch may hold.
    pub fn most_in_memory(&self) -> usize {
        ((BATCH_PIXELS / self.area()) as usize).max(1)
    }

    /// The frame at `time`, which may be any number: neighbours in time are neighbours in the clip.
    pub fn frame(&self, time: usize) -> &Frame {
        let period = 2 * self.frames.len() - 2;
        &self.frames[(time % period).min(period - time % period)]
    }

    pub fn luma(&self, time: usize) -> macroblock::Plane<'_> {
        self.frame(time).bytes().next().expect("every frame has a plane")
    }

    pub fn jpeg(&self, time: usize) -> &[u8] {
        &self.jpegs[time % self.jpegs.len()]
    }

    pub fn jpeg_bytes(&self) -> usize {
        self.jpegs.iter().map(Vec::len).sum::<usize>() / self.jpegs.len()
    }
}

/// The scene, tinted, and with a camera's noise: perfect matches would flatter a search.
fn generate() -> Outcome<((usize, usize), Vec<Pixels>)> {
    let (mut frames, mut state) = (Vec::new(), 1_u32);
    for time in 0..FRAMES as u32 {
        let pixel = |&luma: &u8| {
            state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
            [luma.saturating_add((state >> 30) as u8), 96 + luma / 4, 150 - luma / 6]
        };
        frames.push(SCENE.frame(time)?.data().iter().map(pixel).collect());
    }
    Ok(((SCENE.width, SCENE.height), frames))
}

fn read(
    input: &Source,
    strict: bool,
    damage: &mut Damage,
) -> Outcome<((usize, usize), Vec<Pixels>)> {
    let engine = Engine::builder().require(BackendKind::Cpu).build()?;
    let options = ReadOptions::new().with_samples(Samples::YCbCr).with_frames(FRAMES as u64);
    let mut reader = Reader::new(input, &engine, &options.with_strict(strict))?;
    let (layout, mut frames) = (*reader.layout(), Vec::new());
    let format = FrameFormat::new(layout.format.width(), layout.format.height(), 8)?;
    let mut whole = layout.with_format(format).with_channels(Channels::YCbCr(Subsampling::Full));
    whole.color.range = layout.luma().color.range;
    while let Some(frame) = reader.next_frame()? {
        let frame = frame.converted(whole)?;
        let planes = frame.planes::<u8>()?;
        let pixel = |at: usize| [0, 1, 2].map(|plane| planes[plane].data()[at]);
        frames.push((0..format.width() * format.height()).map(pixel).collect());
    }
    if frames.len() < 2 {
        return Err(Failure::new("a benchmark needs at least two frames").about(input));
    }
    *damage = reader.damage();
    Ok(((format.width(), format.height()), frames))
}
