//! Outputs, headers, coefficients, batches and streams.

use macroblock::frame::Orientation;
use macroblock::jpeg::{
    ColorSpace, DecodeOptions, Header, JpegStreamOptions, Output, read_coefficients,
};
use macroblock::{BackendKind, Engine, ErrorKind, PlaneBuf, PlaneMut};
use macroblock_testkit::flat_jpeg;

use crate::support::{CPU, cjpeg, decode, engines, exif, segment, to, with_prefix};

#[test]
fn pixels_go_into_a_strided_buffer_in_each_order() {
    let Some(file) = cjpeg((45, 23), 1, &[]) else { return };
    let rgb = decode(&file).unwrap();
    for engine in engines() {
        for (output, order) in [(Output::Bgr, &[2, 1, 0][..]), (Output::Rgba, &[0, 1, 2, 3])] {
            let (width, stride) = (45 * order.len(), 187);
            let (mut buffer, mut expected) = (vec![0xA5; 23 * stride], Vec::new());
            let mut plane = PlaneMut::with_stride(&mut buffer, width, 23, stride).unwrap();
            engine.decode_jpeg_into(&file, &to(output), &mut plane).unwrap();
            for row in rgb.plane().rows() {
                let pixels = row.chunks(3).map(|rgb| [rgb[0], rgb[1], rgb[2], 255]);
                expected.extend(pixels.flat_map(|pixel| order.iter().map(move |&at| pixel[at])));
                expected.extend(vec![0xA5; stride - width]);
            }
            assert!(buffer == expected, "{output:?} on {}", engine.device());
        }
    }
}

#[test]
fn a_buffer_of_the_wrong_size_is_refused() {
    let mut plane = PlaneBuf::new(16, 8).unwrap();
    let result =
        CPU.decode_jpeg_into(&flat_jpeg(16, 8, 1), &to(Output::Rgb), &mut plane.as_plane_mut());
    assert_eq!(result.unwrap_err().kind(), ErrorKind::InvalidArgument);
    let result = CPU.decode_jpeg_planes_into(&flat_jpeg(16, 8, 1), &to(Output::Rgb), &mut []);
    assert_eq!(result.unwrap_err().kind(), ErrorKind::InvalidArgument);
}

#[test]
fn planes_are_the_transform_of_the_coefficients() {
    for arguments in [["-baseline", "-sample", "2x2"], ["-progressive", "-sample", "4x1"]] {
        let Some(file) = cjpeg((45, 23), 2, &arguments) else { return };
        let options = to(Output::Planes);
        let sizes: Vec<_> = Header::read(&file).unwrap().plane_sizes(&options).unwrap().collect();
        let chroma = if arguments[2] == "2x2" { (23, 12) } else { (12, 23) };
        assert_eq!(sizes, [(45, 23), chroma, chroma]);
        let blank = || Vec::from_iter(sizes.iter().map(|&(w, h)| PlaneBuf::new(w, h).unwrap()));

        let (frame, mut expected) = (read_coefficients(&file, &options).unwrap(), blank());
        for (blocks, plane) in frame.components().zip(&mut expected) {
            CPU.idct(&blocks, &mut plane.as_plane_mut()).unwrap();
        }
        assert!(CPU.decode_jpeg(&file, &to(Output::Gray)).unwrap().data() == expected[0].data());
        for engine in engines() {
            let mut found = blank();
            let mut planes: Vec<_> = found.iter_mut().map(PlaneBuf::as_plane_mut).collect();
            engine.decode_jpeg_planes_into(&file, &options, &mut planes).unwrap();
            assert!(found == expected, "{}", engine.device());
            let image = engine.decode_jpeg(&file, &options).unwrap();
            assert!(
                image.planes().map(|plane| plane.data()).eq(expected.iter().map(PlaneBuf::data))
            );
        }
    }
}

#[test]
fn a_header_gives_the_orientation_in_either_byte_order() {
    let big = b"Exif\0\0MM\0*\0\0\0\x08\0\x02\x01\x0F\0\x02\0\0\0\x01\0\0\0\0\x01\x12\0\x03\0\0\0\x01\0\x06\0\0";
    let little = b"Exif\0\0II*\0\x08\0\0\0\x01\0\x12\x01\x03\0\x01\0\0\0\x08\0\0\0";
    let orientation = |exif: &[u8]| {
        let file = with_prefix(&flat_jpeg(24, 16, 1), &segment(0xE1, exif));
        let header = Header::read(&file).unwrap().with_orientation(Orientation::Stored);
        assert_eq!(
            (header.width(), header.height(), header.color_space()),
            (24, 16, ColorSpace::Gray)
        );
        header.orientation()
    };
    assert_eq!((orientation(big), orientation(little)), (Some(6), Some(8)));
    assert!((0..big.len() - 2).all(|len| orientation(&big[..len]).is_none()));
}

#[test]
fn a_header_joins_the_parts_of_a_profile() {
    let profile = |parts: &[&[u8]]| {
        let part = |bytes: &&[u8]| segment(0xE2, &[b"ICC_PROFILE\0", *bytes].concat());
        let segments: Vec<_> = parts.iter().flat_map(part).collect();
        Header::read(&with_prefix(&flat_jpeg(8, 8, 1), &segments)).unwrap().icc_profile()
    };
    assert_eq!(profile(&[b"\x02\x02def", b"\x01\x02abc"]).unwrap(), b"abcdef");
    assert_eq!(profile(&[b"\x01\x02abc"]), None);
    assert_eq!(profile(&[]), None);
}

#[test]
fn one_bad_file_in_a_batch_has_its_own_error() {
    let folder = tempfile::tempdir().unwrap();
    let paths: Vec<_> = (0..20).map(|index| folder.path().join(format!("{index}.jpg"))).collect();
    for (level, path) in (0..).zip(&paths).filter(|&(level, _)| level != 3) {
        let file = if level == 7 {
            b"text".to_vec()
        } else {
            flat_jpeg(200 - 9 * u16::from(level), 50, level)
        };
        std::fs::write(path, file).unwrap();
    }
    let images = CPU.decode_jpeg_files(&paths, &DecodeOptions::new());
    assert_eq!(images.len(), 20);
    for (index, image) in images.iter().enumerate() {
        match image {
            Ok(image) => assert!(image.data().iter().all(|&byte| usize::from(byte) == index)),
            Err(error) => assert!(error.to_string().contains(&format!("{index}.jpg: ")), "{error}"),
        }
        assert_eq!(image.is_err(), index == 3 || index == 7);
    }
}

#[test]
fn a_stream_keeps_its_order_through_failures_and_changes_of_size() {
    // Large frames before small ones finish out of order.
    let side = |level: u8| if level.is_multiple_of(5) { 600 } else { 9 + u16::from(level) };
    for threads in [1, 4] {
        let engine = Engine::builder().require(BackendKind::Cpu).threads(threads).build().unwrap();
        let mut stream = engine.jpeg_stream(&to(Output::Gray), &JpegStreamOptions::new()).unwrap();
        let mut seen = Vec::new();
        for level in 0..60 {
            if level < 40 {
                let file = if level == 11 {
                    vec![0; 99]
                } else {
                    flat_jpeg(side(level), side(level), level)
                };
                stream.push(&file).unwrap();
            }
            match if level < 40 { stream.pull() } else { stream.drain() } {
                Ok(image) => {
                    seen.extend(image.map(|image| (image.data()[0], image.width() as u16)))
                }
                Err(error) => {
                    assert!(seen.len() == 11 && error.to_string().starts_with("frame 11: "))
                }
            }
        }
        assert!(seen.into_iter().eq((0..40).filter(|&level| level != 11).map(|l| (l, side(l)))));
    }
}

#[test]
fn pictures_that_a_gpu_takes_in_groups_keep_their_order() {
    let Some(progressive) = cjpeg((45, 23), 1, &["-progressive"]) else { return };
    let file = |number: u8| match number {
        31 => vec![0; 99],
        44 => progressive.clone(),
        58 => with_prefix(&flat_jpeg(30, 20, 7), &exif(6)),
        _ => flat_jpeg(9 + u16::from(number), 20, number),
    };
    let (files, pacing) =
        (Vec::from_iter((0..75).map(file)), JpegStreamOptions::new().with_delay(19));
    for (engine, output) in engines().flat_map(|e| [(e, Output::Rgb), (e, Output::Planes)]) {
        let mut stream = engine.jpeg_stream(&to(output), &pacing).unwrap();
        let mut unpushed = files.iter();
        for file in &files {
            while stream.has_room()
                && let Some(next) = unpushed.next()
            {
                stream.push(next).unwrap();
            }
            let found = stream.drain().ok().map(|image| image.unwrap().data().to_vec());
            let expected = CPU.decode_jpeg(file, &to(output)).ok().map(|image| image.into_vec());
            assert!(found == expected, "{}", engine.device());
        }
        assert_eq!(stream.in_flight(), 0);
    }
}

#[test]
fn a_full_stream_refuses_more_and_can_be_dropped() {
    let open =
        |delay| CPU.jpeg_stream(&DecodeOptions::new(), &JpegStreamOptions::new().with_delay(delay));
    assert_eq!(open(usize::MAX).unwrap_err().kind(), ErrorKind::LimitExceeded);
    let (file, mut stream) = (flat_jpeg(64, 64, 1), open(2).unwrap());
    (0..3).for_each(|_| stream.push(&file).unwrap());
    assert!(!stream.has_room());
    assert_eq!(stream.push(&file).unwrap_err().kind(), ErrorKind::InvalidArgument);
}
