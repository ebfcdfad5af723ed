//! A camera application: it reads photos and Motion-JPEG, and watches for motion.

use std::io::Cursor;
use std::path::Path;

use macroblock::jpeg::{
    ColorSpace, Container, DecodeOptions, DecodeReport, Encoded, Entropy, EntropyPath, FieldOrder,
    FrameCoefficients, Header, Image, JpegStream, JpegStreamOptions, MjpegReader, Output, Sampling,
    Warning, Warnings, read_coefficients,
};
use macroblock::{
    BackendKind, Engine, ErrorKind, FrameFormat, MotionOptions, MotionVector, PlaneBuf, PlaneMut,
    Result, Search, StreamOptions,
};

const PHOTO: &[u8] = include_bytes!("data/420.jpg");
const PROGRESSIVE: &[u8] = include_bytes!("data/progressive.jpg");
/// The same three 48x32 frames, whose picture moves 2 pixels left and 1 up each time.
const RAW: &[u8] = include_bytes!("data/camera.mjpeg");
const AVI: &[u8] = include_bytes!("data/camera.avi");
const MOV: &[u8] = include_bytes!("data/camera.mov");

fn to(output: Output) -> DecodeOptions {
    DecodeOptions::new().with_output(output)
}

#[test]
fn it_reads_a_header_and_its_metadata() -> Result<()> {
    let header = Header::read(PHOTO)?;
    assert_eq!(
        (header.width(), header.height(), header.color_space()),
        (51, 37, ColorSpace::YCbCr)
    );
    assert_eq!(header.sampling()[0], Sampling { horizontal: 2, vertical: 2 });
    assert_eq!((header.orientation(), header.icc_profile()), (None, None));
    assert!(!header.is_progressive() && !header.is_arithmetic());
    assert!(Header::read(PROGRESSIVE)?.is_progressive());
    assert!(Header::read(include_bytes!("data/arithmetic.jpg"))?.is_arithmetic());
    for (file, color) in [
        (&include_bytes!("data/gray.jpg")[..], ColorSpace::Gray),
        (include_bytes!("data/rgb.jpg"), ColorSpace::Rgb),
        (include_bytes!("data/cmyk.jpg"), ColorSpace::Cmyk),
        (include_bytes!("data/ycck.jpg"), ColorSpace::Ycck),
    ] {
        assert_eq!(Header::read(file)?.color_space(), color);
    }

    let exif =
        b"\xff\xe1\0\x22Exif\0\0MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0\0\0\0\0";
    let icc = b"\xff\xe2\0\x13ICC_PROFILE\0\x01\x01icc";
    let tagged = [&PHOTO[..2], exif, icc, &PHOTO[2..]].concat();
    let header = Header::read(&tagged)?;
    assert_eq!((header.orientation(), header.icc_profile()), (Some(6_u8), Some(b"icc".to_vec())));
    Ok(())
}

#[test]
fn it_decodes_to_its_own_memory_in_every_form() -> Result<()> {
    let engine = Engine::new();
    let image: Image = engine.decode_jpeg(PHOTO, &DecodeOptions::default())?;
    assert_eq!((image.width(), image.height(), image.output()), (51, 37, Output::Rgb));
    assert_eq!((image.color_space(), image.plane().width()), (ColorSpace::YCbCr, 3 * 51));

    let mut buffer = vec![0; 160 * 37];
    let mut target = PlaneMut::with_stride(&mut buffer, 3 * 51, 37, 160)?;
    let report: DecodeReport = engine.decode_jpeg_into(PHOTO, &to(Output::Rgb), &mut target)?;
    assert!(report.warnings.is_empty() && target.as_plane().rows().eq(image.plane().rows()));

    let sizes: Vec<_> = Header::read(PHOTO)?.plane_sizes(&to(Output::Planes))?.collect();
    assert_eq!(sizes, [(51, 37), (26, 19), (26, 19)]);
    let mut planes: Vec<PlaneBuf> =
        sizes.iter().map(|&(w, h)| PlaneBuf::new(w, h).unwrap()).collect();
    let mut targets: Vec<_> = planes.iter_mut().map(PlaneBuf::as_plane_mut).collect();
    engine.decode_jpeg_planes_into(PHOTO, &to(Output::Planes), &mut targets)?;
    let planar = engine.decode_jpeg(PHOTO, &to(Output::Planes))?;
    assert!(planar.planes().map(|plane| plane.data()).eq(planes.iter().map(PlaneBuf::data)));
    assert_eq!(engine.decode_jpeg(PHOTO, &to(Output::Gray))?.data(), planes[0].data());

    let frame: FrameCoefficients = read_coefficients(PHOTO, &DecodeOptions::new())?;
    assert!(frame.warnings().is_empty() && frame.components().count() == 3);
    for (blocks, plane) in frame.components().zip(&planes) {
        let mut samples = PlaneBuf::new(plane.width(), plane.height())?;
        engine.idct(&blocks, &mut samples.as_plane_mut())?;
        assert_eq!(&samples, plane);
    }

    let (mut resident, mut copy) =
        (engine.device_planes(3 * 51, 37, 3)?, PlaneBuf::new(3 * 51, 37)?);
    let reports =
        engine.decode_jpeg_resident([PROGRESSIVE, PHOTO], &to(Output::Rgb), &mut resident, 1)?;
    assert!(reports.len() == 2 && reports.iter().all(Result::is_ok));
    resident.download(2, &mut copy.as_plane_mut())?;
    assert_eq!(copy.data(), image.data());
    Ok(())
}

#[test]
fn one_bad_file_does_not_spoil_a_batch() -> Result<()> {
    let (engine, options) = (Engine::new(), DecodeOptions::new());
    let files = vec![PHOTO.to_vec(), b"text".to_vec()];
    let images: Vec<Result<Image>> = engine.decode_jpeg_batch(&files, &options);
    assert_eq!(images[1].as_ref().unwrap_err().kind(), ErrorKind::InvalidData);

    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/compat/v0_1/data");
    let read =
        engine.decode_jpeg_files(&[folder.join("420.jpg"), folder.join("absent.jpg")], &options);
    assert_eq!(read[0].clone()?.data(), images[0].clone()?.data());
    let error = read[1].as_ref().unwrap_err();
    assert!(error.kind() == ErrorKind::Io && error.to_string().contains("absent.jpg"));
    Ok(())
}

#[test]
fn it_chooses_how_much_to_put_up_with() -> Result<()> {
    let engine = Engine::builder().require(BackendKind::Cpu).build()?;
    let (usual, cut) = (DecodeOptions::new(), &PHOTO[..PHOTO.len() - 100]);
    let image = engine.decode_jpeg(cut, &usual.clone().with_entropy(Entropy::Host))?;
    let warnings: Warnings = image.warnings();
    assert!(warnings.contains(Warning::MissingData) && !warnings.to_string().is_empty());
    assert!(warnings.iter().any(|warning| warning == Warning::MissingData));
    assert_eq!((image.report().warnings, image.report().entropy), (warnings, EntropyPath::Host));

    let refusal =
        |file, options: DecodeOptions| engine.decode_jpeg(file, &options).unwrap_err().kind();
    assert_eq!(refusal(cut, usual.clone().with_strict(true)), ErrorKind::InvalidData);
    assert_eq!(refusal(PHOTO, usual.clone().with_entropy(Entropy::Device)), ErrorKind::Unsupported);
    let tight = usual.clone().with_max_pixels(100).with_max_scans(2).with_max_frame_bytes(300);
    assert_eq!((tight.max_pixels(), tight.max_scans(), tight.max_frame_bytes()), (100, 2, 300));
    assert_eq!(refusal(PHOTO, usual.clone().with_max_pixels(100)), ErrorKind::LimitExceeded);
    assert_eq!(refusal(PHOTO, usual.clone().with_max_frame_bytes(300)), ErrorKind::LimitExceeded);
    assert_eq!(refusal(PROGRESSIVE, usual.clone().with_max_scans(2)), ErrorKind::LimitExceeded);
    assert_eq!(
        (usual.output(), usual.entropy(), usual.strict()),
        (Output::Rgb, Entropy::Auto, false)
    );
    assert!(usual.max_pixels() >= 1 << 28 && usual.max_scans() >= 256);
    assert!(usual.max_frame_bytes() >= 512 << 20);
    Ok(())
}

#[test]
fn it_weaves_two_fields() -> Result<()> {
    let (engine, other) = (Engine::new(), include_bytes!("data/gray.jpg"));
    let (field, both) = (engine.decode_jpeg(other, &to(Output::Gray))?, other.repeat(2));
    for order in [FieldOrder::TopFirst, FieldOrder::BottomFirst] {
        let picture = Encoded::interlaced(&both, other.len(), order);
        assert_eq!((picture.data(), picture.fields()), (&both[..], Some((other.len(), order))));
        assert_eq!(Encoded::from_parts(&both, picture.fields()), picture);
        let woven = engine.decode_jpeg(picture, &to(Output::Gray))?;
        assert!(woven.plane().rows().eq(field.plane().rows().flat_map(|row| [row, row])));
    }
    assert_eq!(Encoded::from(PHOTO).fields(), None);
    Ok(())
}

#[test]
fn it_plays_every_container() -> Result<()> {
    let (engine, options) = (Engine::new(), to(Output::Rgba));
    let (mut reader, mut expected, mut capture) =
        (MjpegReader::new(RAW, &options)?, vec![], vec![]);
    while let Some(frame) = reader.next_frame()? {
        expected.push(engine.decode_jpeg(frame, &options)?.into_vec());
        capture.extend(
            [b"--frame\r\nContent-Type: image/jpeg\r\n\r\n", frame.data(), b"\r\n"].concat(),
        );
    }
    assert_eq!(expected.len(), 3);

    for (file, container) in [
        (RAW, Container::Raw),
        (&capture[..], Container::Multipart),
        (AVI, Container::Avi),
        (MOV, Container::Mov),
    ] {
        let mut reader = MjpegReader::seekable(Cursor::new(file), &options)?;
        assert_eq!((Container::detect(file), reader.container()), (Some(container), container));
        let rate = reader.frame_rate().map(|(frames, seconds)| frames / seconds);
        assert_eq!(rate, matches!(container, Container::Avi | Container::Mov).then_some(25_u32));

        let delayed = JpegStreamOptions::new().with_delay(1).with_first_number(7);
        let mut stream: JpegStream = engine.jpeg_stream(&options, &delayed)?;
        assert!(stream.delay() == 1 && stream.has_room() && !stream.device().name.is_empty());
        let mut shown = Vec::new();
        while let Some(frame) = reader.next_frame()? {
            stream.push(frame)?;
            shown.extend(stream.pull()?.map(|image| image.data().to_vec()));
        }
        while stream.in_flight() > 0 {
            shown.extend(stream.drain()?.map(|image| image.data().to_vec()));
        }
        assert_eq!(shown, expected);
    }
    Ok(())
}

#[test]
fn it_finds_motion_in_compressed_frames() -> Result<()> {
    let (format, options) = (FrameFormat::new(48, 32, 8)?, DecodeOptions::new());
    let search = MotionOptions::new().with_search(Search::Exhaustive).with_range(4);
    let live = StreamOptions::new().with_delay(0);
    let mut stream = Engine::new().motion_stream(format, &search, &live)?;
    let (mut reader, mut seen) = (MjpegReader::new(AVI, &options)?, Vec::new());
    while let Some(frame) = reader.next_frame()? {
        stream.push_jpeg(frame, &options)?;
        if let Some(pair) = stream.pull()?.cloned() {
            seen.push(pair.field.vectors()[0]);
            assert!(stream.jpeg_report(pair.current).unwrap().warnings.is_empty());
        }
    }
    assert_eq!(seen, [MotionVector::new(8, 4); 2]);
    Ok(())
}
