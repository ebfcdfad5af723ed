//! Of the pictures in a photo's file, only the photo and its other views are frames.

use macroblock::jpeg::{DecodeOptions, MjpegReader, Warning};
use macroblock_testkit::flat_jpeg;

use crate::containers::{frames, in_each_container, split};
use crate::movies::{atom, words};
use crate::support::{decode, exif, segment, warnings, with_prefix};

/// A segment of the Multi-Picture Format that lists a photo and one more picture.
fn picture_list(kind: usize, len: usize) -> Vec<u8> {
    let directory =
        [&b"MPF\0MM\0*\0\0\0\x08\0\x01\xB0\x02\0\x07"[..], &words(&[32, 26, 0])].concat();
    segment(0xE2, &[directory, words(&[0x03_0000, 0, 0, 0, kind, len, 0, 0])].concat())
}

#[test]
fn what_is_appended_to_a_photo_is_no_frame() {
    let (plain, twin, small) = (flat_jpeg(64, 48, 1), flat_jpeg(64, 48, 2), flat_jpeg(16, 12, 3));
    let with = |segments: &[u8]| with_prefix(&plain, segments);
    let samsung = |picture: &[u8]| {
        [b"\0\0\xB0\x0A\x0A\0\0\0DualShot_1", picture, b"SEFH", &[7; 24], b"SEFT"].concat()
    };
    let xmp =
        |text: &str| segment(0xE1, format!("http://ns.adobe.com/xap/1.0/\0{text}").as_bytes());
    let directory =
        xmp(&format!("<Item Item:Mime=\"image/jpeg\" Item:Length=\"{}\"/>", twin.len()));
    let movie = [atom(b"ftyp", &[b"mp42"]), atom(b"mdat", &[&twin, &twin])].concat();
    for (name, photo, trailer) in [
        ("preview", with(&segment(0xE2, b"MPF\0")), small.clone()),
        ("whole preview", with(&picture_list(0x01_0002, twin.len())), twin.clone()),
        ("gain map", with(&picture_list(0, 0)), with_prefix(&twin, &xmp("hdrgm:Version"))),
        ("Samsung", plain.clone(), samsung(&twin)),
        ("Samsung with Exif", with(&exif(1)), samsung(&with_prefix(&twin, &exif(1)))),
        ("Google", with(&directory), twin.clone()),
        ("motion photo", with(&exif(1)), movie),
        ("maker's own", with(&exif(1)), [b"depth", &twin[..], b"mask", &small].concat()),
    ] {
        let file = [&photo[..], &trailer].concat();
        assert!(split(&file) == [photo.clone()], "{name}");
        assert!(split(&file.repeat(3)) == [(); 3].map(|()| photo.clone()), "{name}, three times");
    }
}

#[test]
fn a_list_of_pictures_that_are_gone_costs_no_frame() {
    let edited = with_prefix(&flat_jpeg(64, 48, 1), &picture_list(0x01_0001, 50_000));
    let files = [edited, with_prefix(&flat_jpeg(16, 12, 2), &exif(1))];
    assert!(split(&files.concat()) == files);
}

#[test]
fn the_second_view_of_a_stereo_photo_is_a_frame_that_says_so() {
    let right = flat_jpeg(64, 48, 2);
    let left = with_prefix(&flat_jpeg(64, 48, 1), &picture_list(0x02_0002, right.len()));
    let file = [left, right].concat().repeat(2);
    let mut reader = MjpegReader::new(&file[..], &DecodeOptions::new()).unwrap();
    let views = std::iter::from_fn(|| Some(reader.next_packet().unwrap()?.is_other_view));
    assert_eq!(Vec::from_iter(views), [false, true, false, true]);
}

#[test]
fn a_thumbnail_in_another_kind_of_file_is_not_its_picture() {
    let starts: [&[u8]; 4] =
        [b"\x89PNG\r\n\x1a\n\0\0\0\0", b"II*\0\x08\0\0\0", b"%PDF-1.4\n", b"ID3\x03\0\0"];
    for start in starts {
        let file = [start, &flat_jpeg(16, 12, 3).repeat(2)].concat();
        let error = MjpegReader::new(&file[..], &DecodeOptions::new()).unwrap_err();
        assert!(error.to_string().starts_with("not JPEG"), "{error}");
    }
}

#[test]
fn stray_bytes_after_the_start_marker_are_skipped() {
    for stray in [&[0][..], b"\r\n", &[0xFF, 0, 9], &[1; 700]] {
        let frames: Vec<_> = frames().iter().map(|frame| with_prefix(frame, stray)).collect();
        assert!(in_each_container(&frames).iter().all(|stream| split(stream) == frames));
        let image = decode(&frames[0]).unwrap();
        assert!(warnings(&image) == [Warning::StrayBytes] && !image.warnings().changes_pixels());
    }
}
