use macroblock_core::frame::{Channels, Frame, FrameLayout, Orientation, Ratio};
use macroblock_core::{ErrorKind, FrameFormat};

use super::{Format, Reader, is_animated};

fn frame(channels: Channels, depth: u32, level: u8) -> Frame {
    let layout = FrameLayout::new(FrameFormat::new(5, 3, 8).unwrap(), channels);
    let mut frame = Frame::new(layout.rgb().with_channels(channels)).unwrap();
    for (index, mut plane) in frame.bytes_mut().enumerate() {
        (0..)
            .zip(plane.data_mut())
            .for_each(|(at, sample)| *sample = level + at * (3 + index as u8));
    }
    frame.converted(frame.layout().with_format(FrameFormat::new(5, 3, depth).unwrap())).unwrap()
}

fn file(format: Format, frame: &Frame) -> Vec<u8> {
    let mut bytes = Vec::new();
    format.write(&mut bytes, frame).unwrap();
    bytes
}

fn read(bytes: &[u8], orientation: Orientation) -> Frame {
    let mut found = frame(Channels::Gray, 8, 0);
    assert!(Reader::new(bytes, orientation).read(&mut found).unwrap());
    found
}

/// The first sample of each image, `-` for a lost one, and `~` if the stream ends inside one.
fn outline(stream: &[u8]) -> String {
    let (mut reader, mut text) = (Reader::new(stream, Orientation::Upright), String::new());
    let mut found = frame(Channels::Gray, 8, 0);
    loop {
        match reader.read(&mut found) {
            Ok(false) => return text + if reader.is_truncated() { "~" } else { "" },
            Ok(true) => {
                assert_eq!(found.number, text.len() as u64);
                text += &found.plane::<u8>(0).unwrap().data()[0].to_string();
            }
            Err(_) => text.push('-'),
        }
    }
}

#[test]
fn what_is_written_is_read_back() {
    for (format, depth) in
        [(Format::Png, 8), (Format::Png, 16), (Format::Pnm, 8), (Format::Pnm, 11)]
    {
        for channels in [Channels::Gray, Channels::Rgb] {
            let frame = frame(channels, depth, 7);
            assert!(
                read(&file(format, &frame), Orientation::Upright) == frame,
                "{format:?} {frame:?}"
            );
        }
    }
}

#[test]
fn a_png_keeps_its_aspect_and_a_profile_for_its_channels() {
    let mut frame = frame(Channels::Rgb, 8, 0);
    let mut layout = *frame.layout();
    layout.aspect = Ratio::new(4, 3);
    frame.set_layout(layout).unwrap();
    for (space, is_kept) in [(b"RGB ", true), (b"CMYK", false), (b"GRAY", false)] {
        frame.icc_profile = Some([&[1; 16][..], space, &[2; 200]].concat().into());
        let copy = read(&file(Format::Png, &frame), Orientation::Upright);
        assert_eq!(copy.layout().aspect, layout.aspect);
        assert_eq!(copy.icc_profile, frame.icc_profile.clone().filter(|_| is_kept));
    }
}

#[test]
fn a_png_follows_its_exif_orientation() {
    let mut bytes = Vec::new();
    let mut writer = png::Encoder::new(&mut bytes, 3, 2).write_header().unwrap();
    let exif = b"II*\0\x08\0\0\0\x01\0\x12\x01\x03\0\x01\0\0\0\x06\0\0\0\0\0\0\0";
    writer.write_chunk(png::chunk::eXIf, exif).unwrap();
    writer.write_image_data(b"abcdef").unwrap();
    writer.finish().unwrap();
    assert_eq!(read(&bytes, Orientation::Upright).plane::<u8>(0).unwrap().data(), b"daebfc");
    assert_eq!(read(&bytes, Orientation::Stored).plane::<u8>(0).unwrap().data(), b"abcdef");
    assert_eq!([&bytes[..40], &bytes].map(is_animated), [None, Some(false)]);
}

#[test]
fn a_bad_image_in_a_stream_costs_only_itself() {
    let image = |format, level| file(format, &frame(Channels::Gray, 8, level));
    let [png, pgm] = [Format::Png, Format::Pnm].map(|format| [0, 1, 2].map(|n| image(format, n)));
    let with_second = |second: &[u8]| outline(&[&png[0], second, &png[2]].concat());
    assert_eq!(outline(&[&png[0][..], &pgm[1], &png[2], b""].join(&b'\n')), "012");
    assert_eq!(outline(&[&png[0][..], b"appended text"].concat()), "0");
    assert_eq!(with_second(b"\xFF\xD8\xFF\xFE\0\x02\xFF\xD9"), "0-2");
    assert_eq!(with_second(&png[1][20..]), "0-2");
    for len in 8..png[1].len() - 16 {
        assert_eq!(with_second(&png[1][..len]), "0-2", "torn at {len}");
        assert_eq!(outline(&[&png[0], &png[1][..len]].concat()), "0~", "cut at {len}");
    }
    for len in 1..pgm[1].len() {
        assert_eq!(outline(&[&pgm[0], &pgm[1][..len]].concat()), "0~", "cut at {len}");
        assert_eq!(outline(&pgm[1][..len]), "-", "alone, cut at {len}");
    }
    let mut found = frame(Channels::Gray, 8, 0);
    let huge = Reader::new(&b"P5 70000 1 255 "[..], Orientation::Upright).read(&mut found);
    assert_eq!(huge.unwrap_err().kind(), ErrorKind::LimitExceeded);
}

#[test]
fn a_mutated_stream_ends() {
    let image = |format| file(format, &frame(Channels::Rgb, 8, 1));
    let (stream, mut state) = ([Format::Png, Format::Pnm, Format::Png].map(image).concat(), 1_u32);
    let mut below = |end: usize| {
        state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        (state >> 8) as usize % end
    };
    for _ in 0..2000 {
        let mut mutant = stream[..stream.len() - below(20)].to_vec();
        for _ in 0..1 + below(4) {
            let at = below(mutant.len());
            mutant[at] = [0, b'1', b'#', 0xFF, below(256) as u8][below(5)];
        }
        let mut reader = Reader::new(&mutant[..], Orientation::Upright);
        let mut found = frame(Channels::Gray, 8, 0);
        assert!((0..10).any(|_| matches!(reader.read(&mut found), Ok(false))), "{mutant:?}");
    }
}
