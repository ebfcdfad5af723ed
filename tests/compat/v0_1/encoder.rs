//! An encoder: it searches its own padded frames, picks partitions, and reconstructs blocks.

use macroblock::{
    BlockMotion, BlockSize, Coefficients, Engine, ErrorKind, FrameFormat, Grid, Metric,
    MotionField, MotionOptions, MotionVector, Partitions, Plane, PlaneBuf, PlaneMut, QuantTable,
    Region, Result, Sample, Search, StreamOptions, Subpel, Subsampling,
};

use super::support::view;

const STRIDE: usize = 80;
const MOTION: MotionVector = MotionVector::new(12, -8);

/// The current and the reference frame, 64x48 in rows of [`STRIDE`].
fn padded_frames() -> [Vec<u8>; 2] {
    [view(STRIDE, 48, 13, 8).into_vec(), view(STRIDE, 48, 10, 10).into_vec()]
}

fn exhaustive() -> MotionOptions {
    MotionOptions::new().with_search(Search::Exhaustive).with_range(4)
}

fn energy<T: Sample>(residual: &PlaneBuf<T::Residual>, part: Region) -> Result<i32> {
    let part = residual.as_plane().crop(part.x, part.y, part.width, part.height)?;
    Ok(part.rows().flatten().map(|&value| Into::<i32>::into(value).abs()).sum())
}

#[test]
fn it_searches_a_region_and_takes_the_residual() -> Result<()> {
    let (engine, [current, reference]) = (Engine::new(), padded_frames());
    let current: Plane<'_> = Plane::with_stride(&current, 64, 48, STRIDE)?;
    let reference = Plane::with_stride(&reference, 64, 48, STRIDE)?;
    let region = Region::new(20, 17, 20, 8);
    let options = exhaustive().with_region(region).with_consistency_check(true);
    let field = engine.estimate_motion(&current, &reference, &options)?;

    let grid: Grid = field.grid();
    assert_eq!(grid, Grid::covering(region, BlockSize::B16X16));
    assert_eq!((grid.first_column, grid.first_row, grid.columns, grid.rows), (1, 1, 2, 1));
    assert_eq!((grid.len(), grid.is_empty(), grid.block.area()), (2, false, 256));
    assert_eq!((grid.corner(1, 0), grid.cell_at(40, -3)), ((32, 16), (1, 0)));
    assert_eq!((field.columns(), field.rows(), field.format()), (2, 1, Some(current.format()?)));
    assert_eq!((field.vectors(), field.costs()), (&[MOTION; 2][..], &[0_u32; 2][..]));
    assert_eq!(field.inconsistencies(), Some(&[0_u32; 2][..]));

    let block: BlockMotion = field.blocks().last().unwrap();
    assert_eq!((field.blocks().len(), field.get(1, 0), field.get(2, 0)), (2, Some(block), None));
    assert_eq!((block.region, block.center()), (Region::new(32, 16, 16, 16), (40.0_f32, 24.0)));
    assert_eq!((block.zero_cost, block.texture), (field.zero_costs()[1], field.textures()[1]));
    assert_eq!((block.cost, block.inconsistency), (0, Some(0)));
    assert!(block.confidence > 0.0_f32 && block.confidence <= 1.0);

    let mut residual = PlaneBuf::<i16>::new(64, 48)?;
    engine.residual(
        &current,
        &reference,
        &field,
        Subsampling::Full,
        &mut residual.as_plane_mut(),
    )?;
    assert_eq!(energy::<u8>(&residual, grid.region())?, 0);
    let mut still: MotionField = field.clone();
    still.vectors_mut().fill(MotionVector::ZERO);
    engine.residual(
        &current,
        &reference,
        &still,
        Subsampling::Full,
        &mut residual.as_plane_mut(),
    )?;
    assert_eq!(energy::<u8>(&residual, block.region)?, block.zero_cost as i32);
    Ok(())
}

#[test]
fn it_finds_every_partition_of_deep_frames() -> Result<()> {
    let deep =
        padded_frames().map(|frame| frame.iter().map(|&v| u16::from(v) << 2).collect::<Vec<_>>());
    let plane = |index: usize| Plane::new(&deep[index], STRIDE, 48)?.with_bit_depth(10);
    let options =
        exhaustive().with_metric(Metric::Satd).with_subpel(Subpel::Quarter).with_lambda(1);
    let (engine, current, reference) = (Engine::new(), plane(0)?, plane(1)?);
    let Partitions { p16x16, p16x8, p8x16, p8x8, .. } =
        engine.estimate_partitions(&current, &reference, &options)?;
    let sizes = [&p16x16, &p16x8, &p8x16, &p8x8].map(|field| (field.columns(), field.rows()));
    assert_eq!(sizes, [(5, 3), (5, 6), (10, 3), (10, 6)]);
    assert_eq!(p8x8.get(3, 3).unwrap().vector, MOTION);

    let mut residual = PlaneBuf::<i32>::new(STRIDE, 48)?;
    engine.residual(
        &current,
        &reference,
        &p16x16,
        Subsampling::Full,
        &mut residual.as_plane_mut(),
    )?;
    assert_eq!(energy::<u16>(&residual, Region::new(16, 16, 32, 16))?, 0);
    Ok(())
}

#[test]
fn it_carries_its_predictors_through_a_stream() -> Result<()> {
    let (format, options) = (FrameFormat::new(64, 48, 8)?, exhaustive().with_range(1));
    let mut stream = Engine::new().motion_stream(format, &options, &StreamOptions::default())?;
    stream.set_predictors(Some(&[MotionVector { x: 160, y: 0 }; 12]))?;
    stream.push(&view(64, 48, 0, 0).as_plane())?;
    stream.push(&view(64, 48, 41, 0).as_plane())?;
    assert_eq!(stream.drain()?.unwrap().field.vectors()[0].to_pixels(), (41.0, 0.0));
    stream.set_predictors(None)?;
    stream.push(&view(64, 48, 42, 0).as_plane())?;
    assert_eq!(stream.drain()?.unwrap().field.vectors()[0], MotionVector::new(4, 0));
    Ok(())
}

#[test]
fn hardware_search_gives_a_field_on_any_machine() -> Result<()> {
    let (current, reference) = (view(64, 48, 13, 8), view(64, 48, 10, 10));
    let options = MotionOptions::new().with_search(Search::Hardware).with_block(BlockSize::B8X8);
    let field =
        Engine::new().estimate_motion(&current.as_plane(), &reference.as_plane(), &options)?;
    assert_eq!(field.get(3, 3).unwrap().vector, MOTION);
    Ok(())
}

#[test]
fn it_reconstructs_into_a_padded_frame() -> Result<()> {
    let (table, mut blocks): (QuantTable, _) = ([8; 64], [0_i16; 3 * 64]);
    (blocks[0], blocks[128]) = (10, -200);
    let input = Coefficients::from_plane(Plane::with_stride(&blocks, 64, 2, 128)?, &table)?;
    assert_eq!((input.columns(), input.rows(), input.plane().stride()), (1, 2, 128));
    assert_eq!(input.quant_table(), &table);

    let mut frame = [7_u8; 16 * 10];
    Engine::new().idct(&input, &mut PlaneMut::with_stride(&mut frame, 8, 16, 10)?)?;
    assert_eq!((frame[7], frame[8], frame[80]), (138, 7, 0));
    let mut residuals = [0_i16; 128];
    Engine::new().idct_residuals(&input, &mut PlaneMut::new(&mut residuals, 8, 16)?)?;
    assert_eq!((residuals[0], residuals[127]), (10, -200));
    Ok(())
}

#[test]
fn its_mistakes_are_errors_of_known_kinds() {
    let (engine, small, large) = (Engine::new(), view(16, 16, 0, 0), view(32, 16, 0, 0));
    let search = |other: &PlaneBuf, options: &MotionOptions| {
        engine.estimate_motion(&small.as_plane(), &other.as_plane(), options).unwrap_err().kind()
    };
    assert_eq!(search(&large, &exhaustive()), ErrorKind::InvalidArgument);
    assert_eq!(search(&small, &exhaustive().with_range(u32::MAX)), ErrorKind::LimitExceeded);
    assert_eq!(Plane::new(&[0_u8; 3], 2, 2).unwrap_err().kind(), ErrorKind::InvalidArgument);
    assert_eq!(FrameFormat::new(usize::MAX, 2, 8).unwrap_err().kind(), ErrorKind::LimitExceeded);
    assert_eq!(
        macroblock::y4m::Reader::new(&b"text"[..]).unwrap_err().kind(),
        ErrorKind::InvalidData
    );
}
