//! 12-bit pictures, and heights that come after the first scan.

use std::fs;

use macroblock::jpeg::{DecodeOptions, Header, Output};
use macroblock::{ErrorKind, Frame, Region};
use macroblock_testkit::shared;

use crate::framing::SCALES;
use crate::support::{
    CPU, cjpeg, decode, engines, exif, markers, place, segment, splice, to, with_prefix,
};

/// The FNV-1a hash of the pixels that libjpeg-turbo 3.2's `djpeg -dct int -pnm` writes at the four
/// scales. Debian's version has no 12 bits.
const KNOWN: [(&str, u64); 5] = [
    ("libjpeg-turbo/monkey12", 0xFEF946E6F4519B8C),
    ("jpegsuite/extended_huffman/32x32x12_grayscale", 0x85598A1C32F70E8D),
    ("jpegsuite/extended_arithmetic/32x32x12_ycbcr", 0xE8E75E2158862D7B),
    ("jpegsuite/progressive_huffman/32x32x12_ycbcr_interleaved", 0xE8E75E2158862D7B),
    ("jpegsuite/progressive_arithmetic/8x8x12_grayscale_check", 0xF55DD8A03ACA0841),
];

fn read(name: &str) -> Option<Vec<u8>> {
    Some(fs::read(shared(&format!("jpeg/{name}.jpg"))?).unwrap())
}

fn pixels(frame: &Frame) -> Vec<u16> {
    let planes = frame.planes::<u16>().unwrap();
    (0..planes[0].data().len())
        .flat_map(|at| planes.iter().map(move |plane| plane.data()[at]))
        .collect()
}

#[test]
fn twelve_bits_equal_libjpeg_turbo_at_every_scale() {
    for (name, known) in KNOWN {
        let Some(file) = read(name) else { return };
        let at =
            |scale| CPU.decode_frame(&file, &DecodeOptions::new().with_scale(scale)).unwrap().0;
        let bytes =
            SCALES.into_iter().flat_map(|scale| pixels(&at(scale))).flat_map(u16::to_be_bytes);
        let hash = bytes.fold(0xCBF2_9CE4_8422_2325, |hash: u64, byte| {
            (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01B3)
        });
        assert_eq!((hash, at(SCALES[0]).format().bit_depth()), (known, 12), "{name}");
    }
}

#[test]
fn twelve_bits_are_turned_cropped_and_rounded_like_others() {
    let Some(file) = read(KNOWN[0].0) else { return };
    assert_eq!(Header::read(&file).unwrap().bit_depth(), 12);
    let (file, options) =
        (with_prefix(&file, &exif(6)), DecodeOptions::new().with_crop(Region::new(31, 7, 150, 90)));
    let deep = pixels(&CPU.decode_frame(&file, &options).unwrap().0);
    let rounded =
        Vec::from_iter(deep.iter().map(|&level| (f64::from(level) * 255.0 / 4095.0).round() as u8));
    let resized = CPU.decode_jpeg(&file, &options.clone().with_resize(40, 30)).unwrap();
    for engine in engines() {
        assert!(engine.decode_jpeg(&file, &options).unwrap().data() == rounded);
        assert_eq!(
            engine.decode_jpeg(&file, &options.clone().with_resize(40, 30)).unwrap(),
            resized
        );
    }
    let planes = CPU.decode_jpeg(&file, &to(Output::Planes)).unwrap();
    assert!(planes.plane().data() == CPU.decode_jpeg(&file, &to(Output::Gray)).unwrap().data());
}

#[test]
fn a_dnl_segment_gives_the_height() {
    for arguments in [&["-restart", "1"][..], &["-progressive"], &["-arithmetic"]] {
        let Some(file) = cjpeg((40, 300), 1, arguments) else { return };
        let (frame, scan) = (
            place(
                &file,
                0xC0 + 2 * u8::from(arguments[0] == "-progressive")
                    + 9 * u8::from(arguments[0] == "-arithmetic"),
            ),
            place(&file, 0xDA),
        );
        let is_after = |(code, at): &(u8, std::ops::Range<usize>)| {
            at.start >= scan.end && !(0xD0..=0xD7).contains(code)
        };
        let end = markers(&file).into_iter().find(is_after).unwrap().1.start;
        let no_height = splice(&file, frame.start + 5..frame.start + 7, &[0, 0]);
        let late = splice(&no_height, end..end, &segment(0xDC, &300_u16.to_be_bytes()));
        assert_eq!(Header::read(&late).unwrap().height(), 300);
        for engine in engines() {
            let image = engine.decode_jpeg(&late, &DecodeOptions::new().with_strict(true)).unwrap();
            assert!(image.data() == decode(&file).unwrap().data(), "{arguments:?}");
        }
        let error = decode(&no_height).unwrap_err();
        assert!(
            error.kind() == ErrorKind::InvalidData && error.to_string().contains("DNL"),
            "{error}"
        );
    }
}
