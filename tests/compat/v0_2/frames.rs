//! Frames, their colours, and their luma.

use macroblock::frame::{
    Channels, Color, FrameLayout, Interlacing, Matrix, PixelOrder, Range, Ratio, Siting,
};
use macroblock::{ErrorKind, Frame, FrameFormat, Plane, PlaneBuf, Result, Subsampling, y4m};

use super::support::clip;

const RED_AND_GRAY: [u8; 6] = [255, 0, 0, 9, 9, 9];

#[test]
fn pixels_give_frames_and_luma() -> Result<()> {
    let frame = Frame::from_pixels(&Plane::new(&RED_AND_GRAY, 6, 1)?, PixelOrder::Rgb)?;
    assert_eq!((frame.layout().channels, frame.number, frame.damaged), (Channels::Rgb, 0, false));
    assert_eq!(frame.to_pixels::<u8>(PixelOrder::Bgra)?.data(), [0, 0, 255, 255, 9, 9, 9, 255]);
    assert_eq!(frame.luma::<u8>()?.data(), [76, 9]);
    assert_eq!(PlaneBuf::luma_of(&RED_AND_GRAY, 2, 1, PixelOrder::Bgr)?.data(), [29, 9]);
    assert_eq!(Plane::new(&RED_AND_GRAY, 2, 1).unwrap_err().kind(), ErrorKind::InvalidArgument);
    Ok(())
}

#[test]
fn a_frame_converts_to_another_layout() -> Result<()> {
    let red = Frame::from_pixels(&Plane::new(&RED_AND_GRAY[..3], 3, 1)?, PixelOrder::Rgb)?;
    let video = FrameLayout::new(FrameFormat::new(1, 1, 8)?, Channels::YCbCr(Subsampling::Full))
        .with_color(Color::new(Range::Limited, Matrix::BT709));
    assert_eq!((video.siting, video.interlacing), (Siting::Center, Interlacing::Progressive));
    assert_eq!((video.aspect, video.color.range), (Some(Ratio::ONE), Range::Limited));
    let converted = red.converted(video)?;
    let levels = converted.planes::<u8>()?.iter().map(|plane| plane.data()[0]);
    assert_eq!(Vec::from_iter(levels), [63, 102, 240]);
    Ok(())
}

#[test]
fn y4m_holds_frames() -> Result<()> {
    let frames = clip(2);
    let mut writer = y4m::Writer::new(Vec::new(), &y4m::Header::for_layout(*frames[0].layout()))?;
    frames.iter().try_for_each(|frame| writer.write(frame))?;
    let file = writer.into_inner();
    let (mut reader, mut frame) = (y4m::Reader::new(&file[..])?, frames[0].clone());
    assert!(reader.read(&mut frame)? && reader.read(&mut frame)?);
    assert_eq!((frame.number, frame.time, frame.luma::<u8>()?), (1, 0.04, frames[1].luma()?));
    Ok(())
}

#[cfg(feature = "formats")]
#[test]
fn still_pictures_and_flo_files_are_read_back() -> Result<()> {
    use macroblock::formats::{flo, still};
    use macroblock::frame::Orientation;

    let (mut frames, mut file) = (clip(2), Vec::new());
    still::Format::Png.write(&mut file, &frames[1])?;
    assert!(still::Reader::new(&file[..], Orientation::Upright).read(&mut frames[0])?);
    assert_eq!(frames[0].luma::<u8>()?, frames[1].luma()?);

    file.clear();
    flo::write(&mut file, 1, 2, |y, row| row.fill([y as f32, 0.5]))?;
    assert_eq!(flo::read(&file[..])?, (1, 2, vec![[0.0, 0.5], [1.0, 0.5]]));
    Ok(())
}
