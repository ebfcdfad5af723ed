//! ffmpeg's names for layouts and colours.

use crate::Subsampling::{self, Chroma411, Chroma420, Chroma422, Chroma440, Full};
use crate::frame::{Channels, Matrix, Primaries, Transfer};

/// The planar layouts that FFmpeg 4.4 has, with their depths. Others are converted to the nearest.
/// Those with alpha and JPEG's are listed too, since converting them could change luma's range.
const FAMILIES: [(&str, Channels, &[u32]); 16] = [
    ("gray", Channels::Gray, &[8, 9, 10, 12, 14, 16]),
    ("yuv420p", Channels::YCbCr(Chroma420), &[8, 9, 10, 12, 14, 16]),
    ("yuv422p", Channels::YCbCr(Chroma422), &[8, 9, 10, 12, 14, 16]),
    ("yuv444p", Channels::YCbCr(Full), &[8, 9, 10, 12, 14, 16]),
    ("yuv440p", Channels::YCbCr(Chroma440), &[8, 10, 12]),
    ("yuv411p", Channels::YCbCr(Chroma411), &[8]),
    ("gbrp", Channels::Rgb, &[8, 9, 10, 12, 14, 16]),
    ("yuvj420p", Channels::YCbCr(Chroma420), &[8]),
    ("yuvj422p", Channels::YCbCr(Chroma422), &[8]),
    ("yuvj444p", Channels::YCbCr(Full), &[8]),
    ("yuvj440p", Channels::YCbCr(Chroma440), &[8]),
    ("yuvj411p", Channels::YCbCr(Chroma411), &[8]),
    ("yuva420p", Channels::YCbCr(Chroma420), &[8, 9, 10, 16]),
    ("yuva422p", Channels::YCbCr(Chroma422), &[8, 9, 10, 12, 16]),
    ("yuva444p", Channels::YCbCr(Full), &[8, 9, 10, 12, 16]),
    ("gbrap", Channels::Rgb, &[8, 10, 12, 16]),
];

/// Which of a frame's planes comes first, second and third for ffmpeg.
pub(super) fn plane_order(channels: Channels) -> &'static [usize] {
    match channels {
        Channels::Gray => &[0],
        Channels::Rgb => &[1, 2, 0],
        _ => &[0, 1, 2],
    }
}

/// One of ffmpeg's pixel formats. Deep samples are in the host's byte order.
#[derive(Clone, Copy)]
pub(super) struct PixelFormat {
    family: &'static str,
    pub channels: Channels,
    pub depth: u32,
}

impl PixelFormat {
    fn all() -> impl Iterator<Item = Self> {
        FAMILIES.into_iter().flat_map(|(family, channels, depths)| {
            depths.iter().map(move |&depth| Self { family, channels, depth })
        })
    }

    fn name(self) -> String {
        let order = if cfg!(target_endian = "big") { "be" } else { "le" };
        match self.depth {
            8 => self.family.to_owned(),
            depth => format!("{}{depth}{order}", self.family),
        }
    }

    /// The filter that lets any of them through.
    pub fn filter() -> String {
        format!("format={}", Vec::from_iter(Self::all().map(Self::name)).join("|"))
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::all().find(|format| format.name() == name)
    }

    /// The shallowest with these channels that holds `depth` bits.
    pub fn holding(channels: Channels, depth: u32) -> Option<Self> {
        Self::all().find(|format| format.channels == channels && format.depth >= depth)
    }

    pub fn has_alpha(self) -> bool {
        self.family.starts_with("yuva") || self.family == "gbrap"
    }

    pub fn is_full_range(self) -> bool {
        self.family.starts_with("yuvj") || self.channels == Channels::Rgb
    }

    /// The code by which ffmpeg knows raw frames in a container.
    pub fn fourcc(self) -> [u8; 4] {
        let code = |chroma: Subsampling| match chroma {
            Chroma420 => 11,
            Chroma422 => 10,
            Chroma440 => 1,
            _ => 0,
        };
        let mut fourcc = match (self.channels, self.depth as u8) {
            (Channels::Gray, 8) => return *b"Y800",
            (Channels::YCbCr(Chroma420), 8) => return *b"I420",
            (Channels::YCbCr(Chroma422), 8) => return *b"Y42B",
            (Channels::YCbCr(Chroma411), 8) => return *b"Y41B",
            (Channels::YCbCr(Chroma440), 8) => return *b"440P",
            (Channels::YCbCr(_), 8) => return *b"444P",
            (Channels::YCbCr(chroma), depth) => [b'Y', b'3', code(chroma), depth],
            (Channels::Rgb, 8) => return [b'G', b'3', 0, 8],
            (Channels::Rgb, depth) => [b'G', b'3', 0, depth],
            (_, depth) => [b'Y', b'1', 0, depth],
        };
        if cfg!(target_endian = "big") {
            fourcc.reverse();
        }
        fourcc
    }
}

/// The names of H.273's code points, from 0. A dash stands for one that has no meaning here.
const MATRICES: &str = "- bt709 - - fcc bt470bg smpte170m smpte240m ycgco bt2020nc bt2020c \
    smpte2085 chroma-derived-nc chroma-derived-c ictcp";
const TRANSFERS: &str = "- bt709 - - bt470m bt470bg smpte170m smpte240m linear log100 log316 \
    iec61966-2-4 bt1361e iec61966-2-1 bt2020-10 bt2020-12 smpte2084 smpte428 arib-std-b67";
const PRIMARIES: &str = "- bt709 - - bt470m bt470bg smpte170m smpte240m film bt2020 smpte428 \
    smpte431 smpte432 - - - - - - - - - ebu3213";

/// Another thread's words may follow a name at once, so only the start of `word` counts.
fn code_point(names: &str, word: &str) -> u8 {
    let index = names.split(' ').position(|name| word.starts_with(name));
    index.map_or(Matrix::UNSPECIFIED.0, |index| index as u8)
}

pub(super) fn matrix(word: &str) -> Matrix {
    Matrix(code_point(MATRICES, word))
}

pub(super) fn transfer(word: &str) -> Transfer {
    Transfer(code_point(TRANSFERS, word))
}

pub(super) fn primaries(word: &str) -> Primaries {
    Primaries(code_point(PRIMARIES, word))
}
