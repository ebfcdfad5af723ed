//! JPEG at other sizes, and batches as tensors.

use macroblock::frame::{Orientation, Turn};
use macroblock::jpeg::{
    DecodeOptions, Encoded, Fit, Header, MjpegReader, Tensor, TensorInput, TensorOptions,
};
use macroblock::{Coefficients, PlaneBuf, Region, Result, Scale};

use super::support::{PHOTO, engine};

#[test]
fn pictures_are_turned_scaled_cropped_and_resized() -> Result<()> {
    let (engine, plain) = (engine(), DecodeOptions::new());
    for (options, size) in [
        (plain.clone().with_scale(Scale::Half), (26, 19)),
        (plain.clone().with_scale(Scale::Eighth), (7, 5)),
        (plain.clone().with_resize(20, 30).with_fit(Fit::Pad), (20, 30)),
    ] {
        options.validate()?;
        let image = engine.decode_jpeg(PHOTO, &options)?;
        assert_eq!(
            [(image.width(), image.height()), Header::read(PHOTO)?.output_size(&options)?],
            [size; 2]
        );
    }
    let whole = engine.decode_jpeg(PHOTO, &plain)?;
    let part = engine.decode_jpeg(PHOTO, &plain.clone().with_crop(Region::new(5, 7, 9, 3)))?;
    assert!(part.plane().rows().eq(whole.plane().crop(15, 7, 27, 3)?.rows()));

    let on_its_side = Encoded::from(PHOTO).with_turn(Turn::from_exif(6).unwrap()).to_buf();
    assert_eq!(engine.decode_jpeg(&on_its_side, &plain)?.width(), 37);
    assert_eq!(
        engine
            .decode_jpeg(&on_its_side, &plain.clone().with_orientation(Orientation::Stored))?
            .data(),
        whole.data()
    );
    let (frame, report) = engine.decode_frame(PHOTO, &plain)?;
    assert!(frame.plane::<u8>(1)?.data()[0] == whole.data()[1] && report.warnings.is_empty());
    Ok(())
}

#[test]
fn the_idct_scales() -> Result<()> {
    let (mut block, mut samples) = ([0; 64], PlaneBuf::new(4, 4)?);
    block[0] = 10;
    let input = Coefficients::new(&block, 1, 1, &[16; 64])?;
    engine().idct_scaled(&input, Scale::Half, &mut samples.as_plane_mut())?;
    assert_eq!(samples.data(), [148; 16]);
    Ok(())
}

#[test]
fn packets_have_numbers() -> Result<()> {
    let video = PHOTO.repeat(2);
    let mut reader = MjpegReader::new(&video[..], &DecodeOptions::new())?;
    for number in 0..2 {
        let packet = reader.next_packet()?.unwrap();
        assert_eq!((packet.number, packet.picture?.data()), (number, PHOTO));
    }
    Ok(())
}

#[test]
fn every_way_to_a_tensor_gives_the_same_values() -> Result<()> {
    let (engine, decode) = (engine(), DecodeOptions::new().with_resize(8, 6).with_fit(Fit::Crop));
    let (image, options) = (engine.decode_jpeg(PHOTO, &decode)?, TensorOptions::new(decode));
    let tensor: Tensor = engine.decode_tensor([PHOTO, b"text"], &options)?;
    assert_eq!(
        (tensor.shape(), tensor.data()),
        ([2, 6, 8, 3], &[image.data(), &[0; 144]].concat()[..])
    );
    assert!(tensor.reports()[0].is_ok() && tensor.reports()[1].is_err());

    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/compat/v0_1/data/420.jpg");
    assert_eq!(engine.decode_tensor_files::<u8>(&[path], &options)?.into_vec(), image.data());
    let inputs = [TensorInput::file(path.as_ref()), TensorInput::bytes(PHOTO)];
    let mixed = engine.decode_tensor_inputs::<u8>(&inputs, &options, |_| Ok(()))?;
    assert_eq!(mixed.data(), image.data().repeat(2));
    let mut own = [0_u8; 144];
    engine.decode_tensor_into([Encoded::from(PHOTO).with_flip(true)], &options, &mut own)?;
    assert_eq!(own[21..24], image.data()[..3]);
    let mut resident = engine.device_tensor::<u8>(1, &options)?;
    engine.decode_tensor_resident([PHOTO], &mut resident)?;
    assert_eq!(resident.download()?, image.data());

    let options = options.with_channels_first(true).with_normalization(&[0.5], &[0.25]);
    let floats = engine.decode_tensor::<f32>([PHOTO], &options)?;
    assert_eq!(floats.shape(), [1, 3, 6, 8]);
    assert!((floats.data()[48] - (f32::from(image.data()[1]) / 255.0 - 0.5) / 0.25).abs() < 1e-5);
    Ok(())
}
