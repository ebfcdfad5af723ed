//! Which encoder writes a container, at what quality, and in which layout.

use super::pixels::PixelFormat;
use super::program::{cannot_start, command};
use crate::Subsampling::{Chroma411, Chroma420, Chroma422, Chroma440, Full};
use crate::frame::{Channels, FrameLayout, Matrix, Range, Siting};
use crate::video::WriteOptions;
use crate::{Error, ErrorKind, FrameFormat, Result};

/// An encoder that is known to be visually lossless with these settings.
struct Known {
    name: &'static str,
    /// The constant rate factor, or `None` for a lossless one.
    quality: Option<f32>,
    depths: &'static [u32],
    options: &'static [&'static str],
}

const KNOWN: [Known; 6] = [
    Known { name: "libx264", quality: Some(16.0), depths: &[8, 10], options: &[] },
    Known {
        name: "libx265",
        quality: Some(16.0),
        depths: &[8, 10, 12],
        options: &["-x265-params", "log-level=error"],
    },
    Known {
        name: "libvpx-vp9",
        quality: Some(15.0),
        depths: &[8, 10, 12],
        options: &["-b:v", "0", "-row-mt", "1", "-cpu-used", "3"],
    },
    Known {
        name: "libaom-av1",
        quality: Some(15.0),
        depths: &[8, 10, 12],
        options: &["-b:v", "0", "-cpu-used", "5"],
    },
    Known { name: "libsvtav1", quality: Some(15.0), depths: &[8, 10], options: &[] },
    Known { name: "ffv1", quality: None, depths: &[8, 9, 10, 12, 14, 16], options: &[] },
];
/// Encoders that keep RGB as it is.
const RGB_CODECS: [&str; 6] = ["ffv1", "png", "libx264rgb", "utvideo", "qtrle", "ffvhuff"];
/// Files that can hold full range with any encoder.
const RANGE_ENDINGS: [&str; 5] = ["mkv", "webm", "mjpeg", "jpeg", "jpg"];

pub(super) struct Codec {
    pub arguments: Vec<String>,
    /// What the frames are converted to, so that ffmpeg has no need to.
    pub layout: FrameLayout,
    pub pixels: PixelFormat,
    /// Whether both it and the container take any time for a frame.
    pub keeps_times: bool,
}

/// The encoders for a file with this ending, the best first. With none, ffmpeg chooses.
fn candidates(ending: &str) -> &'static [&'static str] {
    match ending {
        "mp4" | "m4v" | "mov" => &["libx264", "libx265"],
        "ts" | "m2ts" | "mts" => &["libx264", "libx265"],
        "mkv" | "nut" => &["libx264", "ffv1"],
        "avi" => &["ffv1"],
        "flv" => &["libx264"],
        "webm" => &["libvpx-vp9", "libaom-av1"],
        _ => &[],
    }
}

fn known(name: &str) -> Option<&'static Known> {
    KNOWN.iter().find(|known| known.name == name)
}

/// The first of the candidates that this ffmpeg has and that holds `depth` bits, or else the deepest.
fn default_codec(ending: &str, depth: u32) -> Result<Option<&'static str>> {
    let listed = command("error").arg("-encoders").output().map_err(cannot_start)?.stdout;
    let listed = String::from_utf8_lossy(&listed);
    let is_there = |known: &&Known| listed.split_whitespace().any(|word| word == known.name);
    let present = candidates(ending).iter().rev().filter_map(|name| known(name)).filter(is_there);
    let best = present.max_by_key(|known| known.depths.last().map(|&most| most.min(depth)));
    Ok(best.map(|known| known.name))
}

impl Codec {
    /// `ending` is that of the file's name, in lower case.
    pub fn choose(ending: &str, frames: &FrameLayout, options: &WriteOptions) -> Result<Self> {
        let depth = frames.format.bit_depth();
        let name = match options.codec.as_deref() {
            None => default_codec(ending, depth)?,
            named => named,
        };
        let known = name.and_then(known);
        let mut arguments =
            Vec::from_iter(name.into_iter().flat_map(|name| ["-c:v", name]).map(String::from));
        arguments.extend(known.iter().flat_map(|known| known.options).map(|&word| word.into()));
        let has_factor =
            known.is_some_and(|known| known.quality.is_some()) || name == Some("libx264rgb");
        let usual =
            known.and_then(|known| known.quality).unwrap_or(if has_factor { 16.0 } else { 2.0 });
        let quality = options.quality.unwrap_or(usual).to_string();
        arguments.extend([if has_factor { "-crf" } else { "-q:v" }.to_owned(), quality]);

        let mut layout = *frames;
        if layout.channels == Channels::Rgb && !name.is_some_and(|name| RGB_CODECS.contains(&name))
        {
            layout.channels = Channels::YCbCr(Full);
            (layout.color.range, layout.color.matrix) = (Range::Limited, Matrix::BT709);
        }
        if has_factor {
            layout = with_common_chroma(layout);
        }
        // Where nothing can mark full range, players would cut off the shadows and highlights.
        let marks_range = has_factor || name == Some("mjpeg") || RANGE_ENDINGS.contains(&ending);
        if !marks_range && matches!(layout.channels, Channels::YCbCr(_)) && layout.is_full_range() {
            layout.color.range = Range::Limited;
        }
        let depths = known.map_or(&[][..], |known| known.depths);
        let held = depths.iter().find(|&&held| held >= depth).or(depths.last()).unwrap_or(&depth);
        let pixels = PixelFormat::holding(layout.channels, *held)
            .or_else(|| PixelFormat::holding(Channels::YCbCr(Full), *held))
            .ok_or_else(|| Error::new(ErrorKind::Unsupported, format!("ffmpeg has no {layout}")))?;
        layout.channels = pixels.channels;
        layout.format =
            FrameFormat::new(layout.format.width(), layout.format.height(), pixels.depth)?;
        let has_coarse_clock = name.is_none_or(|name| name.starts_with("mpeg"));
        let keeps_times = !has_coarse_clock && !candidates(ending).is_empty() && ending != "avi";
        Ok(Self { arguments, layout, pixels, keeps_times })
    }
}

/// The codecs that players know take 4:2:0, 4:2:2 and 4:4:4, and only whole chroma samples.
fn with_common_chroma(layout: FrameLayout) -> FrameLayout {
    let (width, height) = (layout.format.width(), layout.format.height());
    let wanted = match layout.channels {
        Channels::Gray => Chroma420,
        Channels::YCbCr(Chroma411) => Chroma422,
        Channels::YCbCr(Chroma440) => Full,
        Channels::YCbCr(chroma) => chroma,
        _ => return layout,
    };
    let (across, down) = wanted.shifts();
    let is_whole = width.is_multiple_of(1 << across) && height.is_multiple_of(1 << down);
    let mut common = layout.with_channels(Channels::YCbCr(if is_whole { wanted } else { Full }));
    if layout.channels == Channels::Gray {
        (common.color.range, common.siting) = (layout.luma().color.range, Siting::Left);
    }
    common
}
