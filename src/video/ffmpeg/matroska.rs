//! Raw frames in the least Matroska that ffmpeg reads. Y4M could carry neither their times nor
//! their colours.

use std::io::{self, Write};

use super::mastering::Mastering;
use super::pixels::{PixelFormat, plane_order};
use crate::Frame;
use crate::frame::{Channels, FrameLayout, Range, Siting, Transfer};
use crate::video::WriteOptions;

/// The start of an element with `len` bytes. Every length is written with eight.
fn head(id: u32, len: usize) -> Vec<u8> {
    let id = &id.to_be_bytes()[id.leading_zeros() as usize / 8..];
    [id, &(len as u64 | 1 << 56).to_be_bytes()].concat()
}

fn bytes(id: u32, content: &[u8]) -> Vec<u8> {
    [&head(id, content.len()), content].concat()
}

fn number(id: u32, value: u64) -> Vec<u8> {
    bytes(id, &value.to_be_bytes())
}

fn list(id: u32, elements: &[Vec<u8>]) -> Vec<u8> {
    bytes(id, &elements.concat())
}

/// The elements of a Colour that hold `mastering`.
fn mastering(mastering: &Mastering) -> Vec<u8> {
    let floats = |first: u32, values: &[f64]| -> Vec<u8> {
        (first..).zip(values).flat_map(|(id, value)| bytes(id, &value.to_be_bytes())).collect()
    };
    let mut display = Vec::new();
    // From PrimaryRChromaticityX on, and then LuminanceMax and LuminanceMin.
    display.extend(mastering.primaries.map(|primaries| floats(0x55D1, &primaries)));
    display.extend(mastering.luminance.map(|[least, most]| floats(0x55D9, &[most, least])));
    // MaxCLL and MaxFALL.
    let levels = (0x55BC..).zip(mastering.light_levels.into_iter().flatten());
    let levels = levels.flat_map(|(id, level)| number(id, level as u64));
    levels.chain(display.first().map_or_else(Vec::new, |_| list(0x55D0, &display))).collect()
}

/// All that comes before the frames.
pub(super) fn header(layout: &FrameLayout, pixels: PixelFormat, options: &WriteOptions) -> Vec<u8> {
    let rate = options.rate;
    let matrix = if layout.channels == Channels::Rgb { 0 } else { layout.color.matrix.0 };
    let range = match layout.color.range {
        _ if layout.is_full_range() => 2,
        Range::Limited => 1,
        _ => 0,
    };
    let (across, down) = match layout.siting {
        Siting::Left => (1, 2),
        Siting::TopLeft => (1, 1),
        _ => (2, 2),
    };
    // Pictures that were only drawn from HDR video, such as those of its motion, are not HDR.
    let is_hdr = matches!(layout.color.transfer, Transfer::PQ | Transfer::HLG);
    let color = [
        number(0x55B1, matrix.into()),                   // MatrixCoefficients
        number(0x55B7, across),                          // ChromaSitingHorz
        number(0x55B8, down),                            // ChromaSitingVert
        number(0x55B9, range),                           // Range
        number(0x55BA, layout.color.transfer.0.into()),  // TransferCharacteristics
        number(0x55BB, layout.color.primaries.0.into()), // Primaries
        if is_hdr { mastering(&options.mastering) } else { Vec::new() },
    ];
    let video = [
        number(0xB0, layout.format.width() as u64),  // PixelWidth
        number(0xBA, layout.format.height() as u64), // PixelHeight
        bytes(0x2E_B524, &pixels.fourcc()),          // UncompressedFourCC
        list(0x55B0, &color),
    ];
    let track = [
        number(0xD7, 1),                                         // TrackNumber
        number(0x83, 1),                                         // TrackType: video
        number(0x23_E383, (1e9 / rate.to_f64()).round() as u64), // DefaultDuration
        bytes(0x86, b"V_UNCOMPRESSED"),                          // CodecID
        bytes(0x22_B59C, b"und"), // Language, which is otherwise English
        list(0xE0, &video),
    ];
    [
        list(0x1A45_DFA3, &[bytes(0x4282, b"matroska")]), // EBML, with its DocType
        vec![0x18, 0x53, 0x80, 0x67, 0xFF],               // A Segment of unknown length
        list(0x1549_A966, &[number(0x2A_D7B1, 1000)]),    // Info: times count microseconds
        list(0x1654_AE6B, &[list(0xAE, &track)]),         // Tracks
    ]
    .concat()
}

/// Writes a Cluster with its Timestamp and one SimpleBlock.
pub(super) fn write_frame(
    output: &mut impl Write,
    frame: &Frame,
    microseconds: u64,
) -> io::Result<()> {
    let samples: usize = frame.bytes().map(|plane| plane.data().len()).sum();
    // Track 1, at the cluster's time, a key frame.
    let block = [0x81, 0, 0, 0x80];
    let start =
        [&number(0xE7, microseconds)[..], &head(0xA3, block.len() + samples), &block].concat();
    output.write_all(&[head(0x1F43_B675, start.len() + samples), start].concat())?;
    let planes = plane_order(frame.layout().channels).iter();
    planes
        .filter_map(|&index| frame.bytes().nth(index))
        .try_for_each(|p| output.write_all(p.data()))
}
