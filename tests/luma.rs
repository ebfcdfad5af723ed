//! An RGB picture is refused wherever luma is wanted, and one call gives its luma.

use std::fmt::Debug;

use macroblock::analysis::{CameraMotion, CutDetector};
use macroblock::frame::PixelOrder;
use macroblock::{
    BackendKind, Engine, ErrorKind, FlowOptions, Frame, MotionOptions, Plane, PlaneBuf, Result,
    StreamOptions,
};

fn engine() -> Engine {
    Engine::builder().require(BackendKind::Cpu).build().unwrap()
}

/// 32x16 RGB pixels.
fn pixels() -> Vec<u8> {
    (0..3 * 32 * 16).map(|at| (at * at / 7) as u8).collect()
}

fn frame() -> Result<Frame> {
    Frame::from_pixels(&Plane::new(&pixels(), 3 * 32, 16)?, PixelOrder::Rgb)
}

#[track_caller]
fn refused<T: Debug>(result: Result<T>) {
    let error = result.unwrap_err();
    let names_remedy = ["RGB", "luma_of"].iter().all(|word| error.to_string().contains(word));
    assert!(error.kind() == ErrorKind::InvalidArgument && names_remedy, "{error:?}");
}

fn refused_everywhere(color: &Plane<'_>) -> Result<()> {
    let (engine, options) = (engine(), MotionOptions::new());
    let gray = PlaneBuf::new(color.width(), color.height())?;
    let gray = &gray.as_plane();
    let field = engine.estimate_motion(gray, gray, &options)?;
    for (first, second) in [(color, gray), (gray, color)] {
        refused(engine.estimate_motion(first, second, &options));
        refused(engine.estimate_partitions(first, second, &options));
        refused(engine.flow(first, second, &FlowOptions::new()));
        refused(CameraMotion::measure(&field, first, second));
        refused(CutDetector::new().detect(&field, first, second));
    }
    refused(CutDetector::new().push(&color.crop(0, 0, 8, 8)?));
    refused(engine.motion_stream(gray.format()?, &options, &StreamOptions::new())?.push(color));
    Ok(())
}

#[test]
fn a_slice_of_pixels_is_no_plane() -> Result<()> {
    refused(Plane::new(&pixels(), 32, 16));
    refused(Plane::new(&[0_u16; 4 * 6], 3, 2));
    refused(PlaneBuf::from_vec(pixels(), 32, 16));
    // The planes of 4:2:0 and 4:2:2 follow each other, and a stride says that the rest is meant.
    for len in [768, 1024] {
        assert_eq!(Plane::new(&pixels()[..len], 32, 16)?.data().len(), 512);
    }
    assert_eq!(Plane::with_stride(&pixels(), 32, 16, 32)?.data().len(), 512);
    Ok(())
}

#[test]
fn the_planes_and_pixels_of_an_rgb_frame_are_refused() -> Result<()> {
    let frame = frame()?;
    refused_everywhere(&frame.plane(0)?)?;
    refused_everywhere(&frame.planes()?[1].as_plane())?;
    refused_everywhere(&frame.to_pixels(PixelOrder::Bgra)?.as_plane())
}

#[cfg(feature = "jpeg")]
#[test]
fn a_decoded_picture_is_refused_unless_it_is_luma() -> Result<()> {
    use macroblock::jpeg::{DecodeOptions, Output};

    let decode =
        |file: &[u8], output| engine().decode_jpeg(file, &DecodeOptions::new().with_output(output));
    let ycbcr = include_bytes!("compat/v0_1/data/420.jpg");
    for output in [Output::Rgb, Output::Bgr, Output::Rgba] {
        let image = decode(ycbcr, output)?;
        refused(Plane::new(image.data(), image.width(), image.height()));
        refused_everywhere(&image.plane())?;
    }
    refused_everywhere(
        &decode(include_bytes!("compat/v0_1/data/rgb.jpg"), Output::Planes)?.plane(),
    )?;
    for output in [Output::Gray, Output::Planes] {
        assert!(!CutDetector::new().push(&decode(ycbcr, output)?.plane())?);
    }
    Ok(())
}

#[test]
fn every_way_to_luma_gives_bt_601() -> Result<()> {
    let (pixels, frame) = (pixels(), frame()?);
    let luma = PlaneBuf::luma_of(&pixels, 32, 16, PixelOrder::Rgb)?;
    for (&level, pixel) in luma.data().iter().zip(pixels.as_chunks::<3>().0) {
        let [red, green, blue] = pixel.map(f64::from);
        assert!((f64::from(level) - (0.299 * red + 0.587 * green + 0.114 * blue)).abs() < 0.51);
    }
    assert_eq!(frame.luma()?, luma);
    let wrong = PlaneBuf::luma_of(&pixels, 24, 16, PixelOrder::Rgb).unwrap_err();
    assert_eq!(wrong.kind(), ErrorKind::InvalidArgument);

    let mut stream =
        engine().motion_stream(frame.format(), &MotionOptions::new(), &StreamOptions::new())?;
    stream.push_frame(&frame)?;
    stream.push(&luma.as_plane())?;
    assert!(stream.drain_window()?.unwrap().plane::<u8>(0, 0)?.rows().eq(luma.as_plane().rows()));
    Ok(())
}
