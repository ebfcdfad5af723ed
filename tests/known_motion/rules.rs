//! Ties, costs, regions and compensation are exactly as specified.

use macroblock::{
    BackendKind, BlockSize, Metric, MotionField, MotionOptions, MotionVector, PlaneBuf, Region,
    Subpel, Subsampling,
};

use crate::support::{engine, exhaustive, search, view};

#[test]
fn ties_go_to_the_shortest_vector_then_up_then_left() {
    let board =
        |phase: usize| PlaneBuf::from_fn(48, 48, |x, y| ((x + y + phase) % 2 * 200) as u8).unwrap();
    let stripes =
        |phase: usize| PlaneBuf::from_fn(48, 48, |x, _| ((x + phase) % 2 * 200) as u8).unwrap();
    let middle = |current, reference| {
        search(BackendKind::Scalar, &current, &reference, &exhaustive().with_range(3)).vectors()[4]
    };
    assert_eq!(middle(board(1), board(0)), MotionVector::new(0, -4));
    assert_eq!(middle(stripes(1), stripes(0)), MotionVector::new(-4, 0));
}

#[test]
fn costs_do_not_overflow_and_edge_blocks_are_scored_whole() {
    let flat = |level: u16| PlaneBuf::from_fn(65, 1, |_, _| level).unwrap();
    let options = exhaustive().with_block(BlockSize::B64X64).with_range(1).with_lambda(16_383);
    for (metric, cost) in [(Metric::Sad, 4096 * 65_535), (Metric::Satd, 2048 * 65_535)] {
        let field = search(
            BackendKind::Scalar,
            &flat(0),
            &flat(65_535),
            &options.clone().with_metric(metric),
        );
        assert_eq!((field.costs(), field.zero_costs()), (&[cost; 2][..], &[cost; 2][..]));
    }
}

#[test]
fn one_bright_sample_has_the_expected_measures() {
    let spike = PlaneBuf::from_fn(8, 8, |x, y| if (x, y) == (2, 5) { 10_u8 } else { 0 }).unwrap();
    let (black, options) = (PlaneBuf::new(8, 8).unwrap(), exhaustive().with_block(BlockSize::B8X8));
    let sad = search(BackendKind::Scalar, &spike, &black, &options);
    assert_eq!((sad.costs(), sad.textures()), (&[10][..], &[40][..]));
    // The spike spreads over all sixteen coefficients of its tile.
    assert_eq!(
        search(BackendKind::Scalar, &spike, &black, &options.with_metric(Metric::Satd)).costs(),
        [80]
    );
}

#[test]
fn lambda_trades_cost_against_the_bits_of_the_vector() {
    // A move of one pixel costs 7 + 1 bits against 1 + 1, and saves a cost of 2 * 30.
    let dot = |at: usize| {
        PlaneBuf::from_fn(16, 16, |x, y| if (x, y) == (at, 8) { 30_u8 } else { 0 }).unwrap()
    };
    let found = |lambda: u32| {
        let field = search(
            BackendKind::Scalar,
            &dot(7),
            &dot(8),
            &exhaustive().with_range(1).with_lambda(lambda),
        );
        (field.vectors()[0], field.costs()[0])
    };
    assert_eq!(found(9), (MotionVector::new(4, 0), 0));
    assert_eq!(found(10), (MotionVector::ZERO, 60));
}

#[test]
fn a_region_gives_its_part_of_the_whole_field() {
    let (current, reference) = (view((100, 80), (9, 14)), view((100, 80), (0, 0)));
    let whole = search(BackendKind::Scalar, &current, &reference, &exhaustive().with_range(4));
    let options = exhaustive().with_range(4).with_region(Region::new(30, 17, 20, 40));
    let part = search(BackendKind::Scalar, &current, &reference, &options);
    assert_eq!(part.grid().region(), Region::new(16, 16, 48, 48));
    for block in part.blocks() {
        // Confidence also depends on the rest of the field.
        let mut expected = whole.get(block.region.x / 16, block.region.y / 16).unwrap();
        expected.confidence = block.confidence;
        assert_eq!(block, expected);
    }
}

#[test]
fn partitions_equal_separate_searches() {
    let (current, reference) = (view((64, 48), (9, 14)), view((64, 48), (0, 0)));
    let options = exhaustive().with_range(5).with_subpel(Subpel::Quarter).with_lambda(2);
    let found = engine(BackendKind::Cpu)
        .estimate_partitions(&current.as_plane(), &reference.as_plane(), &options)
        .unwrap();
    for field in [found.p16x16, found.p16x8, found.p8x16, found.p8x8] {
        let options = options.clone().with_block(field.grid().block);
        assert_eq!(field, search(BackendKind::Scalar, &current, &reference, &options));
    }
}

#[test]
fn the_residual_adds_up_to_the_reported_costs() {
    let (current, reference) = (view((96, 64), (13, -7)), view((96, 64), (0, 0)));
    let field = search(BackendKind::Scalar, &current, &reference, &MotionOptions::new());
    let (mut residual, planes) =
        (PlaneBuf::new(96, 64).unwrap(), (current.as_plane(), reference.as_plane()));
    engine(BackendKind::Scalar)
        .residual(&planes.0, &planes.1, &field, Subsampling::Full, &mut residual.as_plane_mut())
        .unwrap();
    let total: u32 = residual.data().iter().map(|value| u32::from(value.unsigned_abs())).sum();
    assert_eq!(total, field.costs().iter().sum());
}

#[test]
fn chroma_moves_in_eighths() {
    let luma = PlaneBuf::<u8>::new(8, 8).unwrap().as_plane().format().unwrap();
    let field =
        MotionField::from_vectors(luma, BlockSize::B8X8, vec![MotionVector::new(3, 8)]).unwrap();
    let (chroma, mut moved) =
        (PlaneBuf::from_fn(4, 4, |x, y| (16 * x + y) as u8).unwrap(), PlaneBuf::new(4, 4).unwrap());
    engine(BackendKind::Scalar)
        .predict(&chroma.as_plane(), &field, Subsampling::Chroma420, &mut moved.as_plane_mut())
        .unwrap();
    assert_eq!(moved.as_plane().row(0), [7, 23, 39, 49]);
}
