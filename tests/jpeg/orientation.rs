//! Pictures come out upright from every call, on every backend.

use macroblock::frame::{Orientation, Turn};
use macroblock::jpeg::{
    DecodeOptions, Encoded, FieldOrder, Header, Image, JpegStreamOptions, MjpegReader, Output,
    read_coefficients,
};
use macroblock::{Engine, FrameFormat, MotionOptions, PlaneBuf, PlaneMut, StreamOptions};

use crate::movies::{mov_with, track_header};
use crate::support::{CPU, cjpeg, engines, exif, to, with_prefix};

/// The planes of `stored` as a viewer shows them, by the words of the Exif standard.
fn shown(stored: &Image, orientation: u8) -> Vec<u8> {
    let channels =
        if stored.output() == Output::Planes { 1 } else { stored.plane().width() / stored.width() };
    let mut bytes = Vec::new();
    for plane in stored.planes() {
        let (right, bottom) = (plane.width() / channels - 1, plane.height() - 1);
        let (last_x, last_y) = if orientation < 5 { (right, bottom) } else { (bottom, right) };
        for (x, y) in (0..=last_y).flat_map(|y| (0..=last_x).map(move |x| (x, y))) {
            let (column, row) = match orientation {
                1 => (x, y),
                2 => (right - x, y),
                3 => (right - x, bottom - y),
                4 => (x, bottom - y),
                5 => (y, x),
                6 => (y, bottom - x),
                7 => (right - y, bottom - x),
                _ => (right - y, x),
            };
            bytes.extend(&plane.row(row)[channels * column..][..channels]);
        }
    }
    bytes
}

fn tagged(file: &[u8]) -> Vec<Vec<u8>> {
    (1..=8).map(|orientation| with_prefix(file, &exif(orientation))).collect()
}

#[test]
fn all_eight_orientations_are_applied() {
    let Some(file) = cjpeg((45, 19), 1, &["-sample", "2x1"]) else { return };
    let files = tagged(&file);
    for output in [Output::Rgb, Output::Rgba, Output::Gray, Output::Planes] {
        let (stored, options) = (CPU.decode_jpeg(&file, &to(output)).unwrap(), to(output));
        for engine in engines() {
            let batch = engine.decode_jpeg_batch(&files, &options);
            for ((orientation, file), of_batch) in (1..).zip(&files).zip(batch) {
                let image = engine.decode_jpeg(file, &options).unwrap();
                assert!(image.data() == shown(&stored, orientation), "{orientation} to {output:?}");
                assert_eq!(image.width(), if orientation < 5 { 45 } else { 19 });
                assert_eq!(of_batch.unwrap(), image);
            }
            let as_stored = options.clone().with_orientation(Orientation::Stored);
            let image = engine.decode_jpeg(&files[5], &as_stored).unwrap();
            assert!(image.data() == stored.data() && image.width() == 45);
        }
    }
    let coefficients = |file| read_coefficients(file, &DecodeOptions::new()).unwrap();
    assert_eq!(coefficients(&files[5]), coefficients(&file));
}

#[test]
fn a_buffer_of_the_headers_size_fits() {
    let Some(file) = cjpeg((45, 19), 2, &["-sample", "2x1"]) else { return };
    for file in tagged(&file) {
        let header = Header::read(&file).unwrap();
        let mut buffer = vec![0; 200 * header.height()];
        let mut plane =
            PlaneMut::with_stride(&mut buffer, 3 * header.width(), header.height(), 200).unwrap();
        CPU.decode_jpeg_into(&file, &to(Output::Rgb), &mut plane).unwrap();
        let image = CPU.decode_jpeg(&file, &to(Output::Rgb)).unwrap();
        assert!(plane.as_plane().rows().eq(image.plane().rows()));

        let luma = header.sampling()[0];
        let chroma =
            (header.width().div_ceil(luma.horizontal), header.height().div_ceil(luma.vertical));
        assert_eq!(header.plane_sizes(&to(Output::Planes)).unwrap().nth(1), Some(chroma));
    }
}

fn resident(
    engine: &Engine,
    pictures: &[Encoded<'_>],
    output: Output,
    size: (usize, usize),
) -> Vec<Option<Vec<u8>>> {
    let mut planes = engine.device_planes::<u8>(size.0, size.1, 1 + pictures.len()).unwrap();
    let reports =
        engine.decode_jpeg_resident(pictures.iter().copied(), &to(output), &mut planes, 1);
    let download = |slot| {
        let mut copy = PlaneBuf::new(size.0, size.1).unwrap();
        planes.download(slot, &mut copy.as_plane_mut()).unwrap();
        copy.into_vec()
    };
    (1..).zip(reports.unwrap()).map(|(slot, report)| report.ok().map(|_| download(slot))).collect()
}

#[test]
fn planes_on_a_device_are_upright() {
    // The first four orientations of the one and the last four of the others have the same size.
    let sources = [((19, 46), "-optimize"), ((46, 19), "-optimize"), ((46, 19), "-progressive")];
    let sources = sources.map(|(size, flag)| cjpeg(size, 3, &[flag]));
    let Some(files) = sources.into_iter().collect::<Option<Vec<_>>>() else { return };
    let files: Vec<_> = files.iter().flat_map(|file| tagged(file)).collect();
    let Some(field) = cjpeg((46, 10), 4, &[]) else { return };
    let fields = field.repeat(2);
    let woven = Encoded::interlaced(&fields, field.len(), FieldOrder::BottomFirst);
    let woven = [woven.with_turn(Turn::from_exif(8).unwrap())];
    let files: Vec<_> = files.iter().map(Encoded::from).collect();
    for (output, channels) in [(Output::Rgb, 3), (Output::Rgba, 4), (Output::Gray, 1)] {
        for (pictures, width) in [(&files[..], 19), (&woven[..], 20)] {
            let images = CPU.decode_jpeg_batch(pictures.iter().copied(), &to(output));
            let fitting = |image: Image| (image.width() == width).then(|| image.into_vec());
            let expected: Vec<_> =
                images.into_iter().map(|image| fitting(image.unwrap())).collect();
            assert_eq!(expected.iter().flatten().count(), pictures.len().div_ceil(2));
            for engine in engines() {
                let found = resident(engine, pictures, output, (width * channels, 46));
                assert!(found == expected, "{output:?} on {}", engine.device());
            }
        }
    }
}

#[test]
fn the_display_matrix_goes_with_each_frame() {
    let Some(file) = cjpeg((64, 48), 5, &[]) else { return };
    let (options, stored) = (to(Output::Gray), CPU.decode_jpeg(&file, &to(Output::Gray)).unwrap());
    let matrices =
        [(2, [-1, 0, 0, 1]), (3, [-1, 0, 0, -1]), (6, [0, 1, -1, 0]), (8, [0, -1, 1, 0])];
    for (orientation, matrix) in matrices {
        // The matrix counts, and not the frame's own tag as well.
        let (frame, header) = (with_prefix(&file, &exif(6)), track_header(1, true, matrix));
        let movie = mov_with(&[frame], (48, [1, 0]), true, [&header, &[]]);
        let mut reader = MjpegReader::new(&movie[..], &options).unwrap();
        let frame = reader.next_frame().unwrap().unwrap().to_buf();
        let mut stream = CPU.jpeg_stream(&options, &JpegStreamOptions::new()).unwrap();
        stream.push(&frame).unwrap();
        let image = stream.drain().unwrap().unwrap();
        assert!(image.data() == shown(&stored, orientation), "{orientation}");

        let format = FrameFormat::new(image.width(), image.height(), 8).unwrap();
        let mut motion =
            CPU.motion_stream(format, &MotionOptions::new(), &StreamOptions::new()).unwrap();
        motion.push(&image.plane()).unwrap();
        motion.push_jpeg(&frame, &options).unwrap();
        assert!(motion.drain().unwrap().unwrap().field.zero_costs().iter().all(|&cost| cost == 0));
    }
}
