//! The feature `image`.

use image::{DynamicImage, GrayImage, ImageBuffer, Luma, Rgb, RgbImage};
use macroblock::image::{frame, from_frame, from_plane, luma, plane};
use macroblock::{ErrorKind, Result};

use super::support::view;

#[test]
fn grey_pictures_are_planes() -> Result<()> {
    let picture: GrayImage = from_plane(view(0))?;
    assert_eq!(picture[(5, 9)].0, [view(0).as_plane().row(9)[5]]);
    assert!(plane(&picture)?.rows().eq(view(0).as_plane().rows()));
    assert_eq!(luma(&picture.into())?, view(0));
    assert_eq!(plane(&ImageBuffer::from_pixel(2, 1, Luma([999_u16])))?.data(), [999; 2]);
    assert_eq!(plane(&GrayImage::new(0, 3)).unwrap_err().kind(), ErrorKind::InvalidArgument);
    Ok(())
}

#[test]
fn every_kind_of_picture_has_luma_and_a_frame() -> Result<()> {
    let rgb =
        DynamicImage::from(RgbImage::from_fn(2, 1, |x, _| Rgb([[255, 0, 0], [9; 3]][x as usize])));
    let deep = DynamicImage::from(rgb.to_rgb16());
    for picture in [&rgb, &deep, &rgb.to_rgba8().into(), &rgb.to_rgb32f().into()] {
        assert_eq!(luma(picture)?.data(), [76, 9]);
    }
    assert_eq!(from_frame(&frame(&rgb.to_rgba8().into())?)?, rgb);
    for picture in [rgb.to_luma8().into(), rgb.to_luma16().into(), deep, rgb] {
        assert_eq!(from_frame(&frame(&picture)?)?, picture);
    }
    Ok(())
}

#[cfg(feature = "jpeg")]
#[test]
fn decoded_pictures_keep_their_bytes() -> Result<()> {
    use macroblock::image::from_jpeg;
    use macroblock::jpeg::{DecodeOptions, Output};

    use super::support::{PHOTO, engine};

    let decode = |output| engine().decode_jpeg(PHOTO, &DecodeOptions::new().with_output(output));
    for (output, channels) in [(Output::Gray, 1), (Output::Rgb, 3), (Output::Rgba, 4)] {
        let picture = from_jpeg(decode(output)?)?;
        assert_eq!((picture.width(), picture.color().channel_count()), (51, channels));
        assert_eq!(picture.as_bytes(), decode(output)?.data());
    }
    assert_eq!(from_jpeg(decode(Output::Bgr)?).unwrap_err().kind(), ErrorKind::InvalidArgument);
    Ok(())
}
