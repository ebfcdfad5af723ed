//! Engines, libjpeg-turbo's programs, and ways to take a file apart.

use std::ops::Range;
use std::sync::LazyLock;

use macroblock::jpeg::{ColorSpace, DecodeOptions, Header, Image, Output, Warning};
use macroblock::{BackendKind, Engine, Result};
use macroblock_testkit::{filter, skip};

pub static CPU: LazyLock<Engine> =
    LazyLock::new(|| Engine::builder().require(BackendKind::Cpu).threads(3).build().unwrap());

/// An engine for each backend of this build that opens.
pub fn engines() -> impl Iterator<Item = &'static Engine> {
    static OPENED: LazyLock<Vec<Result<Engine>>> = LazyLock::new(|| {
        let built = [
            (BackendKind::Scalar, true),
            (BackendKind::Cpu, true),
            (BackendKind::OpenCl, cfg!(feature = "opencl")),
            (BackendKind::Wgpu, cfg!(feature = "wgpu")),
        ];
        let built = built.into_iter().filter(|&(_, built)| built);
        built.map(|(backend, _)| Engine::builder().require(backend).build()).collect()
    });
    OPENED.iter().flat_map(|engine| engine.as_ref().inspect_err(|error| skip(&error.to_string())))
}

pub fn to(output: Output) -> DecodeOptions {
    DecodeOptions::new().with_output(output)
}

pub fn decode(file: &[u8]) -> Result<Image> {
    CPU.decode_jpeg(file, &DecodeOptions::new())
}

pub fn warnings(image: &Image) -> Vec<Warning> {
    image.warnings().iter().collect()
}

/// A seeded generator (SplitMix64).
pub struct Random(pub u64);

impl Random {
    pub fn below(&mut self, end: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
        ((mixed ^ mixed >> 31) % end as u64) as usize
    }

    pub fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())]
    }
}

/// Encodes a picture with ramps, flat parts, hard edges and noise.
pub fn cjpeg((width, height): (usize, usize), seed: u64, arguments: &[&str]) -> Option<Vec<u8>> {
    let (mut random, mut ppm) = (Random(seed), format!("P6 {width} {height} 255\n").into_bytes());
    let offset = random.below(1000);
    for (x, y) in (0..height).flat_map(|y| (offset..offset + width).map(move |x| (x, y))) {
        ppm.extend([1, 2, 3].map(|channel| match (x / 19 + y / 13) % 4 {
            0 => (x * channel + 3 * y) as u8,
            1 => (70 * channel) as u8,
            2 => 255 * ((x / channel + y / 3) % 2) as u8,
            _ => random.below(256) as u8,
        }));
    }
    let output = filter("cjpeg", arguments, &ppm)?;
    assert!(output.status.success(), "{arguments:?}: {}", output.stderr.escape_ascii());
    Some(output.stdout)
}

/// The pixels of `djpeg -dct int -pnm`, without the three lines before them.
pub fn djpeg(file: &[u8], arguments: &[&str]) -> Option<Vec<u8>> {
    let output = filter("djpeg", &[&["-dct", "int", "-pnm"], arguments].concat(), file)?;
    assert_ne!(output.status.code(), Some(1), "{}", output.stderr.escape_ascii());
    Some(output.stdout.splitn(4, |&byte| byte == b'\n').last().unwrap().to_vec())
}

/// The output that `djpeg` chooses for `file`.
pub fn like_djpeg(file: &[u8]) -> DecodeOptions {
    let gray = Header::read(file).unwrap().color_space() == ColorSpace::Gray;
    to(if gray { Output::Gray } else { Output::Rgb })
}

/// Checks that every backend gives the bytes of `djpeg`, and returns the warnings.
pub fn assert_equals_djpeg(file: &[u8], name: &str) -> Option<Vec<Warning>> {
    let (expected, mut found) = (djpeg(file, &[])?, None);
    for engine in engines() {
        let image = engine.decode_jpeg(file, &like_djpeg(file));
        let image = image.unwrap_or_else(|error| panic!("{name}: {error}"));
        assert!(image.data() == expected, "{name} differs on {}", engine.device());
        assert_eq!(*found.get_or_insert(warnings(&image)), warnings(&image), "{name}");
    }
    found
}

pub fn segment(code: u8, payload: &[u8]) -> Vec<u8> {
    [&[0xFF, code], &(payload.len() as u16 + 2).to_be_bytes(), payload].concat()
}

/// The code and place of each marker in a clean file, with its segment if it has one.
pub fn markers(file: &[u8]) -> Vec<(u8, Range<usize>)> {
    let (mut found, mut at) = (Vec::new(), 0);
    while at + 1 < file.len() {
        let len = match file[at..] {
            [0xFF, 0xD0..=0xD9, ..] => 2,
            [0xFF, 0xC0..=0xFE, high, low, ..] => 2 + usize::from(u16::from_be_bytes([high, low])),
            _ => 0,
        };
        found.extend((len > 0).then(|| (file[at + 1], at..at + len)));
        at += len.max(1);
    }
    found
}

/// The place of the first marker with this code.
pub fn place(file: &[u8], code: u8) -> Range<usize> {
    markers(file).into_iter().find(|(found, _)| *found == code).unwrap().1
}

pub fn splice(file: &[u8], old: Range<usize>, new: &[u8]) -> Vec<u8> {
    [&file[..old.start], new, &file[old.end..]].concat()
}

/// `file` with `bytes` after its start marker.
pub fn with_prefix(file: &[u8], bytes: &[u8]) -> Vec<u8> {
    splice(file, 2..2, bytes)
}

/// An Exif segment with this orientation.
pub fn exif(orientation: u8) -> Vec<u8> {
    let start = b"Exif\0\0MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0";
    segment(0xE1, &[&start[..], &[orientation], &[0; 6]].concat())
}
