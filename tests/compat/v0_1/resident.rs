//! A pipeline whose frames and fields stay on the device.

use macroblock::{
    DevicePlanes, Engine, FrameFormat, MotionField, MotionOptions, MotionSearch, MotionVector,
    Pair, Plane, PlaneBuf, Result, Search, Subsampling,
};

use super::support::view;

#[test]
fn it_searches_and_compensates_without_reading_back() -> Result<()> {
    let (engine, pictures) = (Engine::new(), [0, 2, 22].map(|left| view(64, 48, left, 0)));
    let mut frames: DevicePlanes = engine.device_planes(64, 48, 3)?;
    assert_eq!((frames.width(), frames.height(), frames.slots()), (64, 48, 3));
    for (slot, picture) in pictures.iter().enumerate() {
        frames.upload(slot, &picture.as_plane())?;
    }
    let options = MotionOptions::new().with_search(Search::Exhaustive).with_range(3);
    let mut search: MotionSearch =
        engine.motion_search(FrameFormat::new(64, 48, 8)?, &options, 3, 2)?;
    search.set_predictors(1, Some(&vec![MotionVector::new(80, 0); search.grid().len()]))?;
    let pair = Pair::new(2, 1, 1);
    assert_eq!((pair.current, pair.reference, pair.field), (2, 1, 1));
    search.run(&frames, &[Pair::new(1, 0, 0), pair])?;

    let mut predicted = engine.device_planes::<u8>(64, 48, 1)?;
    let mut residuals = engine.device_planes::<i16>(64, 48, 1)?;
    search.predict((&frames, 0), 0, Subsampling::Full, (&mut predicted, 0))?;
    search.residual((&frames, 2), (&frames, 1), 1, Subsampling::Full, (&mut residuals, 0))?;
    engine.finish()?;

    let (mut prediction, mut residual) = (PlaneBuf::new(64, 48)?, PlaneBuf::new(64, 48)?);
    predicted.download(0, &mut prediction.as_plane_mut())?;
    residuals.download(0, &mut residual.as_plane_mut())?;
    assert_eq!(prediction.data()[..48], pictures[1].data()[..48]);
    assert_eq!(residual.data()[..32], [0; 32]);
    let mut second = MotionField::default();
    search.field_into(1, &mut second)?;
    assert_eq!([search.field(0)?.vectors()[0].x, second.vectors()[0].x], [8, 80]);
    Ok(())
}

#[test]
fn it_transforms_on_the_device() -> Result<()> {
    let (engine, mut block) = (Engine::new(), [0_i16; 64]);
    block[0] = -5;
    let mut blocks = engine.device_planes::<i16>(64, 1, 1)?;
    blocks.upload(0, &Plane::new(&block, 64, 1)?)?;
    let (mut samples, mut residuals) =
        (engine.device_planes(8, 8, 1)?, engine.device_planes(8, 8, 1)?);
    blocks.idct::<u8>(&[16; 64], &mut samples)?;
    blocks.idct::<i16>(&[16; 64], &mut residuals)?;

    let (mut bytes, mut signed) = (PlaneBuf::new(8, 8)?, PlaneBuf::new(8, 8)?);
    samples.download(0, &mut bytes.as_plane_mut())?;
    residuals.download(0, &mut signed.as_plane_mut())?;
    assert_eq!((bytes.data(), signed.data()), (&[118; 64][..], &[-10; 64][..]));
    Ok(())
}
