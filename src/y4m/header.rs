//! The first line of a Y4M stream.

use std::fmt;

use crate::{Error, ErrorKind, FrameFormat, PlaneBuf, Result, Sample, Subsampling};

pub(super) const SIGNATURE: &str = "YUV4MPEG2";

const LAYOUTS: [(&str, Option<Subsampling>); 6] = [
    ("mono", None),
    ("420", Some(Subsampling::Chroma420)),
    ("422", Some(Subsampling::Chroma422)),
    ("444", Some(Subsampling::Full)),
    ("440", Some(Subsampling::Chroma440)),
    ("411", Some(Subsampling::Chroma411)),
];

/// What all frames of a clip share. It prints as the clip's first line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Header {
    format: FrameFormat,
    chroma: Option<Subsampling>,
    /// The value of the `C` tag, which also says where chroma is sited.
    colour_tag: String,
    frame_rate: (u32, u32),
    full_range: Option<bool>,
    /// The `I` and `A` tags, each after a space. They are only passed on.
    display_tags: String,
}

impl Header {
    /// A clip of 25 frames a second. Without `chroma` it is grey.
    ///
    /// # Errors
    /// Y4M has no name for the subsampling.
    pub fn new(format: FrameFormat, chroma: Option<Subsampling>) -> Result<Self> {
        let Some((layout, _)) = LAYOUTS.iter().find(|(_, known)| *known == chroma) else {
            return Err(Error::new(ErrorKind::Unsupported, "Y4M has no such subsampling"));
        };
        let colour_tag = match (*layout, format.bit_depth()) {
            ("420", 8) => "420jpeg".to_owned(),
            (_, 8) => (*layout).to_owned(),
            ("mono", depth) => format!("mono{depth}"),
            (_, depth) => format!("{layout}p{depth}"),
        };
        let display_tags = " Ip A1:1".to_owned();
        Ok(Self { format, chroma, colour_tag, frame_rate: (25, 1), full_range: None, display_tags })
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
    pub fn with_full_range(self, full_range: bool) -> Self {
        Self { full_range: Some(full_range), ..self }
    }

    /// The size and depth of the luma plane.
    pub fn format(&self) -> FrameFormat {
        self.format
    }

    /// How much smaller the chroma planes are; `None` for a grey clip.
    pub fn chroma(&self) -> Option<Subsampling> {
        self.chroma
    }

    /// The rate, as frames and the seconds that they take.
    pub fn frame_rate(&self) -> (u32, u32) {
        self.frame_rate
    }

    /// Whether the clip says that its samples span their whole range.
    pub fn full_range(&self) -> bool {
        self.full_range == Some(true)
    }

    /// The subsampling of each plane of a frame, luma first.
    pub fn planes(&self) -> impl Iterator<Item = Subsampling> + use<> {
        [Some(Subsampling::Full), self.chroma, self.chroma].into_iter().flatten()
    }

    /// The planes of one frame, all zero, with the clip's depth.
    ///
    /// # Errors
    /// `T` is not `u8` for an 8-bit clip or `u16` for a deeper one, or memory ran out.
    pub fn new_frame<T: Sample>(&self) -> Result<Vec<PlaneBuf<T>>> {
        self.format.check_sample::<T>()?;
        let depth = self.format.bit_depth();
        let plane = |(width, height)| PlaneBuf::new(width, height)?.with_bit_depth(depth);
        self.plane_sizes().map(plane).collect()
    }

    pub(super) fn plane_sizes(&self) -> impl Iterator<Item = (usize, usize)> + use<> {
        let format = self.format;
        self.planes().map(move |plane| plane.plane_size(format.width(), format.height()))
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
            return Err(Error::new(ErrorKind::Unsupported, message));
        };
        let format = FrameFormat::new(side("W", "width")?, side("H", "height")?, depth)?;
        let (frames, seconds) = value("F").and_then(parse_ratio).unwrap_or_default();
        let mut header = Self::new(format, chroma)?.with_frame_rate(frames, seconds);
        let alpha = colour_tag == "444alpha";
        if !alpha {
            header.colour_tag = colour_tag.to_owned();
        }
        header.full_range = value("XCOLORRANGE=").map(|range| range == "FULL");
        // Mixed interlacing is described frame by frame, and frames are written without tags.
        let order = value("I").filter(|order| ["t", "b"].contains(order)).unwrap_or("p");
        let (across, down) = value("A").and_then(parse_ratio).unwrap_or_default();
        header.display_tags = format!(" I{order} A{across}:{down}");
        Ok((header, alpha))
    }
}

impl fmt::Display for Header {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { format, colour_tag, frame_rate: (frames, seconds), display_tags, .. } = self;
        let (width, height) = (format.width(), format.height());
        write!(
            f,
            "{SIGNATURE} W{width} H{height} F{frames}:{seconds}{display_tags} C{colour_tag}"
        )?;
        match self.full_range {
            Some(true) => f.write_str(" XCOLORRANGE=FULL"),
            Some(false) => f.write_str(" XCOLORRANGE=LIMITED"),
            None => Ok(()),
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
    super::damaged(format!("the Y4M header {problem}"))
}
