//! The feature `ndarray`.

use macroblock::frame::PixelOrder;
use macroblock::ndarray::{flow, from_field, from_flow, from_plane, luma, plane};
use macroblock::{BlockSize, ErrorKind, FrameFormat, MotionField, MotionVector, Plane, Result};
use ndarray::{Array3, array};

#[test]
fn rows_come_first() -> Result<()> {
    let samples = array![[1_u8, 2, 3], [4, 5, 6]];
    assert_eq!(plane(samples.view())?.row(1), [4, 5, 6]);
    assert_eq!(plane(samples.t()).unwrap_err().kind(), ErrorKind::InvalidArgument);
    assert_eq!(from_plane(&Plane::with_stride(&[1_u8, 2, 3, 0, 4, 5, 6], 3, 2, 4)?), samples);

    let channels_first = array![[[255_u8, 9]], [[0, 9]], [[0, 9]]];
    let pixels = channels_first.view().permuted_axes([1, 2, 0]);
    assert_eq!(luma(pixels, PixelOrder::Rgb)?.data(), [76, 9]);
    assert_eq!(luma(pixels, PixelOrder::Rgba).unwrap_err().kind(), ErrorKind::InvalidArgument);
    Ok(())
}

#[test]
fn vectors_are_x_and_y_in_pixels() -> Result<()> {
    let vectors = array![[[1.5, -2.0], [0.25, 3.0]]];
    let own = flow(vectors.view())?;
    assert_eq!((own.get(1, 0), from_flow(&own)?), (Some((0.25, 3.0)), vectors.clone()));
    assert_eq!(
        flow(Array3::zeros((2, 4, 4)).view()).unwrap_err().kind(),
        ErrorKind::InvalidArgument
    );

    let quarters = vec![MotionVector::new(6, -8), MotionVector::new(1, 12)];
    let field = MotionField::from_vectors(FrameFormat::new(16, 8, 8)?, BlockSize::B8X8, quarters)?;
    assert_eq!(from_field(&field)?, vectors);
    Ok(())
}

#[cfg(feature = "jpeg")]
#[test]
fn a_tensor_is_an_array() -> Result<()> {
    use macroblock::jpeg::TensorOptions;
    use macroblock::ndarray::from_tensor;

    use super::support::{PHOTO, engine};

    let tensor = engine().decode_tensor::<u8>([PHOTO], &TensorOptions::default())?;
    assert_eq!(from_tensor(&tensor)[[0, 2, 5, 1]], tensor.data()[3 * (2 * 51 + 5) + 1]);
    let nothing = engine().decode_tensor::<u8>([b"text"], &TensorOptions::default())?;
    assert_eq!(from_tensor(&nothing).dim(), (1, 0, 0, 3));
    Ok(())
}
