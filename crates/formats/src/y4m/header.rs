//! The first line of a Y4M stream.

use std::fmt;

use macroblock_core::frame::{Channels, FrameLayout, Interlacing, Matrix, Range, Ratio, Siting};
use macroblock_core::motion::Subsampling;
use macroblock_core::{Error, FrameFormat, PlaneBuf, Result, Sample};

use crate::unsupported;

pub(super) const SIGNATURE: &str = "YUV4MPEG2";

const LAYOUTS: [(&str, Option<Subsampling>); 6] = [
    ("mono", None),
    ("420", Some(Subsampling::Chroma420)),
    ("422", Some(Subsampling::Chroma422)),
    ("444", Some(Subsampling::Full)),
    ("440", Some(Subsampling::Chroma440)),
    ("411", Some(Subsampling::Chroma411)),
];

const SITINGS: [(&str, Siting); 3] =
    [("420jpeg", Siting::Center), ("420mpeg2", Siting::Left), ("420paldv", Siting::TopLeft)];

/// What all frames of a clip share. It prints as the clip's first line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Header {
    layout: FrameLayout,
    frame_rate: (u32, u32),
}

impl Header {
    /// A clip of 25 frames a second. Without `chroma` it is grey.
    ///
    /// # Errors
    /// Y4M has no name for the subsampling.
    pub fn new(format: FrameFormat, chroma: Option<Subsampling>) -> Result<Self> {
        if !LAYOUTS.iter().any(|(_, known)| *known == chroma) {
            return Err(unsupported("Y4M has no such subsampling"));
        }
        let mut layout = FrameLayout::new(format, chroma.map_or(Channels::Gray, Channels::YCbCr));
        // Only 8-bit 4:2:0 has tags that say where its chroma lies. The rest is sited as in video.
        layout.siting = match (chroma, format.bit_depth()) {
            (None | Some(Subsampling::Full), _) | (Some(Subsampling::Chroma420), 8) => {
                Siting::Center
            }
            _ => Siting::Left,
        };
        Ok(Self { layout, frame_rate: (25, 1) })
    }

    /// A clip of 25 frames a second for frames of `layout`. RGB becomes full-range 4:4:4.
    pub fn for_layout(mut layout: FrameLayout) -> Self {
        if layout.channels == Channels::Rgb {
            layout.channels = Channels::YCbCr(Subsampling::Full);
            (layout.color.range, layout.color.matrix) = (Range::Full, Matrix::BT601);
        }
        Self { layout, frame_rate: (25, 1) }
    }

    /// The layout of the clip's frames.
    pub fn layout(&self) -> FrameLayout {
        self.layout
    }

    /// The nearest header that FFmpeg reads rightly, and that loses nothing. It refuses the other
    /// layouts, or takes them for 8-bit ones.
    pub(super) fn portable(&self) -> Result<Self> {
        use Subsampling::{Chroma411, Chroma422, Chroma440, Full};
        let format = self.format();
        let (channels, depths): (_, &[u32]) = match self.layout.channels {
            Channels::Gray => (Channels::Gray, &[8, 9, 10, 12]),
            Channels::YCbCr(Chroma440) => (Channels::YCbCr(Full), &[8, 9, 10, 12, 14]),
            Channels::YCbCr(Chroma411) if format.bit_depth() > 8 => {
                (Channels::YCbCr(Chroma422), &[9, 10, 12, 14])
            }
            same => (same, &[8, 9, 10, 12, 14]),
        };
        let depth = depths.iter().find(|&&depth| depth >= format.bit_depth()).unwrap_or(&16);
        let format = FrameFormat::new(format.width(), format.height(), *depth)?;
        Ok(Self { layout: self.layout.with_format(format).with_channels(channels), ..*self })
    }

    /// Sets the rate to `frames` every `seconds`. A zero leaves it as it is.
    #[must_use]
    pub fn with_frame_rate(self, frames: u32, seconds: u32) -> Self {
        if frames == 0 || seconds == 0 {
            return self;
        }
        Self { frame_rate: (frames, seconds), ..self }
    }

    /// Says whether samples span their whole range, as in JPEG, or video's 16 to 235.
    #[must_use]
    pub fn with_full_range(mut self, full_range: bool) -> Self {
        self.layout.color.range = if full_range { Range::Full } else { Range::Limited };
        self
    }

    /// The size and depth of the luma plane.
    pub fn format(&self) -> FrameFormat {
        self.layout.format
    }

    /// How much smaller the chroma planes are; `None` for a grey clip.
    pub fn chroma(&self) -> Option<Subsampling> {
        if let Channels::YCbCr(chroma) = self.layout.channels { Some(chroma) } else { None }
    }

    /// The rate, as frames and the seconds that they take.
    pub fn frame_rate(&self) -> (u32, u32) {
        self.frame_rate
    }

    /// Whether the clip says that its samples span their whole range.
    pub fn full_range(&self) -> bool {
        self.layout.color.range == Range::Full
    }

    /// The subsampling of each plane of a frame, luma first.
    pub fn planes(&self) -> impl Iterator<Item = Subsampling> + use<> {
        self.layout.channels.planes()
    }

    /// The planes of one frame, all zero, with the clip's depth.
    ///
    /// # Errors
    /// `T` is not `u8` for an 8-bit clip or `u16` for a deeper one, or memory ran out.
    pub fn new_frame<T: Sample>(&self) -> Result<Vec<PlaneBuf<T>>> {
        self.format().check_sample::<T>()?;
        let depth = self.format().bit_depth();
        let plane = |(width, height)| PlaneBuf::new(width, height)?.with_bit_depth(depth);
        self.plane_sizes().map(plane).collect()
    }

    pub(super) fn plane_sizes(&self) -> impl Iterator<Item = (usize, usize)> + use<> {
        self.layout.plane_sizes()
    }

    /// Reads the tags after the signature. Also says whether frames end in an alpha plane.
    pub(super) fn parse(tags: &str) -> Result<(Self, bool)> {
        let value =
            |name: &str| tags.split_ascii_whitespace().rev().find_map(|t| t.strip_prefix(name));
        let side = |tag: &str, name: &str| {
            let text = value(tag).ok_or_else(|| damaged(format!("gives no {name}")))?;
            let side = text.parse().ok().filter(|&side: &usize| side > 0);
            side.ok_or_else(|| damaged(format!("has a {name} of {}", quoted(text))))
        };
        // Old writers name the layout only in this extension.
        let legacy = value("XYSCSS=").map(str::to_ascii_lowercase);
        let legacy = legacy.as_deref().filter(|tag| parse_colour(tag).is_some());
        let colour_tag = value("C").or(legacy).unwrap_or("420jpeg");
        let Some((chroma, depth)) = parse_colour(colour_tag) else {
            let message = format!("the Y4M colour space {} is not supported", quoted(colour_tag));
            return Err(unsupported(message));
        };
        let format = FrameFormat::new(side("W", "width")?, side("H", "height")?, depth)?;
        let (frames, seconds) = value("F").and_then(parse_ratio).unwrap_or_default();
        let mut header = Self::new(format, chroma)?.with_frame_rate(frames, seconds);
        let layout = &mut header.layout;
        layout.siting =
            SITINGS.iter().find(|tag| tag.0 == colour_tag).map_or(layout.siting, |tag| tag.1);
        layout.color.range = match value("XCOLORRANGE=") {
            Some("FULL") => Range::Full,
            Some(_) => Range::Limited,
            None => Range::Unspecified,
        };
        // Mixed interlacing is described frame by frame, and frames are written without tags.
        layout.interlacing = match value("I") {
            Some("t") => Interlacing::TopFirst,
            Some("b") => Interlacing::BottomFirst,
            _ => Interlacing::Progressive,
        };
        layout.aspect = value("A").and_then(parse_ratio).and_then(|(x, y)| Ratio::new(x, y));
        Ok((header, colour_tag == "444alpha"))
    }
}

impl fmt::Display for Header {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { layout, frame_rate: (frames, seconds) } = self;
        let (width, height) = (layout.format.width(), layout.format.height());
        let order = match layout.interlacing {
            Interlacing::TopFirst => 't',
            Interlacing::BottomFirst => 'b',
            _ => 'p',
        };
        let (across, down) = layout.aspect.map_or((0, 0), Ratio::terms);
        write!(
            f,
            "{SIGNATURE} W{width} H{height} F{frames}:{seconds} I{order} A{across}:{down} C"
        )?;
        let name =
            LAYOUTS.iter().find(|known| known.1 == self.chroma()).map_or("", |known| known.0);
        let sited = SITINGS.iter().find(|tag| tag.1 == layout.siting).map_or(name, |tag| tag.0);
        match (name, layout.format.bit_depth()) {
            ("420", 8) => f.write_str(sited),
            (_, 8) => f.write_str(name),
            ("mono", depth) => write!(f, "mono{depth}"),
            (_, depth) => write!(f, "{name}p{depth}"),
        }?;
        match layout.color.range {
            Range::Full => f.write_str(" XCOLORRANGE=FULL"),
            Range::Limited => f.write_str(" XCOLORRANGE=LIMITED"),
            _ => Ok(()),
        }
    }
}

fn parse_colour(tag: &str) -> Option<(Option<Subsampling>, u32)> {
    let (layout, chroma) = LAYOUTS.into_iter().find(|(layout, _)| tag.starts_with(layout))?;
    let depth = match (layout, &tag[layout.len()..]) {
        (_, "") | ("420", "jpeg" | "mpeg2" | "paldv") | ("444", "alpha") => 8,
        ("mono", depth) => depth.parse().ok()?,
        (_, depth) => depth.strip_prefix('p')?.parse().ok()?,
    };
    (8..=16).contains(&depth).then_some((chroma, depth))
}

fn parse_ratio(text: &str) -> Option<(u32, u32)> {
    let (numerator, denominator) = text.split_once(':')?;
    Some((numerator.parse().ok()?, denominator.parse().ok()?))
}

/// The start of untrusted text, safe to print.
fn quoted(text: &str) -> String {
    format!("{:?}", text.chars().take(24).collect::<String>())
}

fn damaged(problem: String) -> Error {
    crate::damaged(format!("the Y4M header {problem}"))
}
