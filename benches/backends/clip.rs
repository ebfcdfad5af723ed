//! The frames that are worked on: those of the benchmark clip, or else of a generated scene.

use std::cell::OnceCell;
use std::fs::File;
use std::path::Path;

use jpeg_encoder::{ColorType, Encoder, SamplingFactor};
use macroblock::jpeg::DecodeOptions;
use macroblock::{Engine, FrameFormat, Plane, PlaneBuf, y4m};
use macroblock_testkit::{benchmark_clip, benchmark_mjpeg};

/// A width and a height.
pub type Size = (usize, usize);

const SCRATCH: &str = env!("CARGO_TARGET_TMPDIR");
/// The most frames that are read.
const READ_FRAMES: usize = 33;
/// The frames that are generated, or encoded at another size.
const MADE_FRAMES: usize = 9;

/// The frames as they come, read when first needed.
pub struct Source<'a> {
    decoder: &'a Engine,
    lumas: OnceCell<Vec<PlaneBuf>>,
    jpegs: OnceCell<Vec<Vec<u8>>>,
}

impl<'a> Source<'a> {
    pub fn new(decoder: &'a Engine) -> Self {
        Self { decoder, lumas: OnceCell::new(), jpegs: OnceCell::new() }
    }

    fn lumas(&self) -> &[PlaneBuf] {
        self.lumas.get_or_init(|| benchmark_clip(SCRATCH.as_ref()).map_or_else(generate, read))
    }

    fn jpegs(&self) -> &[Vec<u8>] {
        let tinted = |luma: &PlaneBuf| {
            let pixel = |&luma: &u8| [luma, 64 + luma / 2, 200 - luma / 3];
            let rgb: Vec<_> = luma.data().iter().flat_map(pixel).collect();
            encode(&rgb, (luma.width(), luma.height()))
        };
        let made = || self.lumas().iter().take(MADE_FRAMES).map(tinted).collect();
        self.jpegs.get_or_init(|| benchmark_mjpeg(SCRATCH.as_ref()).unwrap_or_else(made))
    }
}

fn generate() -> Vec<PlaneBuf> {
    eprintln!("The frames are a generated scene, since there is no benchmark clip.");
    let texture = |x: usize, y: usize| ((x * x / 97) ^ (y * y / 61) ^ (x * y / 211)) as u8;
    let frame = |time| PlaneBuf::from_fn(1920, 1080, |x, y| texture(x + 5 * time, y + 2 * time));
    (0..MADE_FRAMES).map(|time| frame(time).unwrap()).collect()
}

fn read(path: impl AsRef<Path>) -> Vec<PlaneBuf> {
    let mut reader = y4m::Reader::new(File::open(path).unwrap()).unwrap();
    let (mut planes, mut frames) = (reader.header().new_frame().unwrap(), Vec::new());
    while frames.len() < READ_FRAMES && reader.read_frame(&mut planes).unwrap() {
        frames.push(planes[0].clone());
    }
    frames
}

/// As the clip's own files are: 4:2:0 at quality 85.
fn encode(rgb: &[u8], (width, height): Size) -> Vec<u8> {
    let mut file = Vec::new();
    let mut encoder = Encoder::new(&mut file, 85);
    encoder.set_sampling_factor(SamplingFactor::R_4_2_0);
    encoder.encode(rgb, width as u16, height as u16, ColorType::Rgb).unwrap();
    file
}

/// Counts up to `count - 1`, back down to 0, and so on.
pub fn to_and_fro(index: usize, count: usize) -> usize {
    let phase = index % (2 * count - 2);
    phase.min(2 * count - 2 - phase)
}

/// Crops or mirrors a picture whose pixels have `N` bytes.
fn resized<const N: usize>(from: Plane<'_>, (width, height): Size) -> Vec<u8> {
    let row = |y| {
        let pixels = from.row(to_and_fro(y, from.height())).as_chunks::<N>().0;
        pixels.iter().chain(pixels.iter().rev()).cycle().take(width)
    };
    (0..height).flat_map(row).copied().collect::<Vec<_>>().into_flattened()
}

/// The frames at one size. They go to and fro, so that any time has one and none is a cut.
pub struct Clip<'a> {
    source: &'a Source<'a>,
    pub size: Size,
    lumas: OnceCell<Vec<PlaneBuf>>,
    jpegs: OnceCell<Vec<Vec<u8>>>,
}

impl<'a> Clip<'a> {
    pub fn new(source: &'a Source<'a>, size: Size) -> Self {
        Self { source, size, lumas: OnceCell::new(), jpegs: OnceCell::new() }
    }

    pub fn format(&self) -> FrameFormat {
        FrameFormat::new(self.size.0, self.size.1, 8).unwrap()
    }

    pub fn luma(&self, time: usize) -> Plane<'_> {
        let (width, height) = self.size;
        let resize = |luma: &PlaneBuf| {
            PlaneBuf::from_vec(resized::<1>(luma.as_plane(), self.size), width, height).unwrap()
        };
        let lumas = self.lumas.get_or_init(|| self.source.lumas().iter().map(resize).collect());
        lumas[to_and_fro(time, lumas.len())].as_plane()
    }

    pub fn jpeg(&self, time: usize) -> &[u8] {
        let jpegs = self.jpegs.get_or_init(|| {
            let files = self.source.jpegs();
            let decode = |file| self.source.decoder.decode_jpeg(file, &DecodeOptions::new());
            let images: Vec<_> =
                files.iter().take(MADE_FRAMES).map(|f| decode(f).unwrap()).collect();
            if (images[0].width(), images[0].height()) == self.size {
                return files.to_vec();
            }
            let resized = images.iter().map(|image| resized::<3>(image.plane(), self.size));
            resized.map(|rgb| encode(&rgb, self.size)).collect()
        });
        &jpegs[to_and_fro(time, jpegs.len())]
    }
}
