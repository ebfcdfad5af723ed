//! Wrong arguments get an error of the right kind, whose message names the cause.

use std::fmt::Debug;

use macroblock::ErrorKind::{self, InvalidArgument, LimitExceeded};
use macroblock::{
    BackendKind, BlockSize, Coefficients, Engine, FrameFormat, Grid, MotionField, MotionOptions,
    MotionVector, Pair, Plane, PlaneBuf, Region, Result, Search, StreamOptions, Subsampling, y4m,
};

#[track_caller]
fn refused<T: Debug>(result: Result<T>, kind: ErrorKind, cause: &str) {
    let error = result.unwrap_err();
    assert!(error.kind() == kind && error.to_string().contains(cause), "{error:?}");
}

fn engine() -> Engine {
    Engine::builder().require(BackendKind::Cpu).build().unwrap()
}

#[test]
fn planes_and_formats() {
    let bytes = [0_u8; 10];
    refused(Plane::new(&bytes, 0, 1), InvalidArgument, "no samples");
    refused(Plane::new(&bytes, 4, 3), InvalidArgument, "needs 12");
    refused(Plane::with_stride(&bytes, 4, 2, 3), InvalidArgument, "stride 3");
    refused(Plane::with_stride(&bytes, 1, usize::MAX, usize::MAX), InvalidArgument, "has 10");
    refused(Plane::new(&bytes, 5, 2).unwrap().with_bit_depth(10), InvalidArgument, "10-bit");
    refused(
        Plane::new(&bytes, 5, 2).unwrap().crop(usize::MAX, 0, 2, 1),
        InvalidArgument,
        "outside",
    );
    refused(PlaneBuf::<u16>::new(usize::MAX, 2), ErrorKind::OutOfMemory, "allocate");
    refused(FrameFormat::new(65_537, 1, 8), LimitExceeded, "65536");
    refused(FrameFormat::new(20_000, 20_000, 8), LimitExceeded, "20000x20000");
    refused(FrameFormat::new(8, 8, 17), InvalidArgument, "17");
    for text in ["12", "16x4", "128", "x", "-8", ""] {
        refused(text.parse::<BlockSize>(), InvalidArgument, "block size");
    }
}

#[test]
fn a_strided_plane_gives_what_its_copy_gives() {
    let wide = PlaneBuf::from_fn(61, 40, |x, y| (x * y / 3) as u8).unwrap();
    let parts = [(3, 1), (0, 4)].map(|(x, y)| wide.as_plane().crop(x, y, 50, 35).unwrap());
    let copies = parts.map(|part| PlaneBuf::from_fn(50, 35, |x, y| part.row(y)[x]).unwrap());
    let search =
        |[a, b]: [Plane<'_>; 2]| engine().estimate_motion(&a, &b, &MotionOptions::new()).unwrap();
    assert_eq!(search(parts), search(copies.each_ref().map(PlaneBuf::as_plane)));
}

#[test]
fn searches() {
    let (frame, other) = (PlaneBuf::<u8>::new(32, 16).unwrap(), PlaneBuf::new(32, 17).unwrap());
    let (frame, base) = (frame.as_plane(), MotionOptions::new);
    let search = |options: MotionOptions| engine().estimate_motion(&frame, &frame, &options);
    refused(engine().estimate_motion(&frame, &other.as_plane(), &base()), InvalidArgument, "32x17");
    refused(
        search(base().with_search(Search::Exhaustive).with_range(129)),
        LimitExceeded,
        "range 129",
    );
    refused(search(base().with_range(u32::MAX)), LimitExceeded, "4096");
    refused(search(base().with_lambda(16_384)), LimitExceeded, "lambda");
    refused(
        search(base().with_search(Search::Hardware).with_block(BlockSize::B16X8)),
        InvalidArgument,
        "16x8",
    );
    for region in
        [Region::new(0, 0, 0, 4), Region::new(30, 0, 3, 4), Region::new(1, usize::MAX, 1, 2)]
    {
        refused(search(base().with_region(region)), InvalidArgument, "region");
    }
    let predicted = |predictors: &[MotionVector]| {
        engine().estimate_motion_into(
            &frame,
            &frame,
            &base(),
            Some(predictors),
            &mut MotionField::default(),
        )
    };
    refused(predicted(&[MotionVector::ZERO; 3]), InvalidArgument, "there are 3");
    refused(
        predicted(&[MotionVector::ZERO, MotionVector::new(0, i16::MIN)]),
        LimitExceeded,
        "predictor 1",
    );
    let endless = StreamOptions::new().with_delay(usize::MAX);
    refused(
        engine().motion_stream(frame.format().unwrap(), &base(), &endless),
        LimitExceeded,
        "4096",
    );
}

#[test]
fn compensation_and_the_idct() {
    let (frame, mut output) = (PlaneBuf::<u8>::new(17, 8).unwrap(), PlaneBuf::new(17, 8).unwrap());
    let (frame, mut output) = (frame.as_plane(), output.as_plane_mut());
    let field = engine().estimate_motion(&frame, &frame, &MotionOptions::new()).unwrap();
    refused(
        engine().predict(&frame, &field, Subsampling::Chroma420, &mut output),
        InvalidArgument,
        "9x4",
    );
    refused(
        engine().predict(&frame, &MotionField::default(), Subsampling::Full, &mut output),
        InvalidArgument,
        "empty",
    );
    refused(Coefficients::new(&[0; 127], 2, 1, &[1; 64]), InvalidArgument, "128");
    refused(
        engine().idct(&Coefficients::new(&[0; 128], 2, 1, &[1; 64]).unwrap(), &mut output),
        InvalidArgument,
        "3x1",
    );
}

#[test]
fn resident_slots() {
    let (engine, format) = (engine(), FrameFormat::new(16, 16, 8).unwrap());
    let frames = engine.device_planes::<u8>(16, 16, 3).unwrap();
    let mut search = engine.motion_search(format, &MotionOptions::new(), 2, 2).unwrap();
    refused(search.run(&frames, &[Pair::new(0, 3, 0)]), InvalidArgument, "no plane 3");
    refused(search.run(&frames, &[Pair::new(2, 0, 0)]), InvalidArgument, "no frame 2");
    refused(search.run(&frames, &[Pair::new(0, 1, 2)]), InvalidArgument, "no field 2");
    refused(
        search.run(&frames, &[Pair::new(0, 1, 1), Pair::new(1, 0, 1)]),
        InvalidArgument,
        "same field",
    );
    let foreign = self::engine().device_planes::<u8>(16, 16, 2).unwrap();
    refused(search.run(&foreign, &[Pair::new(0, 1, 0)]), InvalidArgument, "another device");
    refused(engine.device_planes::<u8>(16, 16, 0), InvalidArgument, "slot");
}

#[test]
fn a_plane_of_another_depth_is_no_part_of_a_clip() {
    let format = FrameFormat::new(8, 8, 10).unwrap();
    let mut stream =
        engine().motion_stream(format, &MotionOptions::new(), &StreamOptions::new()).unwrap();
    let mut writer =
        y4m::Writer::new(Vec::new(), &y4m::Header::new(format, None).unwrap()).unwrap();
    let unmarked = Plane::new(&[0_u16; 64], 8, 8).unwrap();
    let deeper = unmarked.with_bit_depth(12).unwrap();
    refused(stream.push(&deeper), InvalidArgument, "12-bit");
    refused(writer.write_planes([deeper]), InvalidArgument, "12-bit");
    for plane in [unmarked, unmarked.with_bit_depth(10).unwrap()] {
        stream.push(&plane).and(writer.write_planes([plane])).unwrap();
    }
}

#[test]
fn a_wrong_plane_costs_a_reader_no_frame() {
    let mut reader = y4m::Reader::new(&b"YUV4MPEG2 W2 H1 Cmono\nFRAME\nab"[..]).unwrap();
    let plane = |width| PlaneBuf::<u8>::new(width, 1).unwrap();
    refused(reader.read_frame(&mut [plane(3)]), InvalidArgument, "3x1");
    refused(reader.read_frame(&mut [plane(2), plane(2)]), InvalidArgument, "fewer planes");
    let mut frame = [plane(2)];
    assert!(reader.read_frame(&mut frame).unwrap() && frame[0].data() == b"ab");
}

#[test]
fn the_largest_frames_have_coefficients() {
    // Untouched zeros take no memory.
    let zeros = vec![0; 64 * 2049 * 2049];
    // These cover 16,383 x 16,385, which is within the limit. One more column covers nothing that is.
    assert_eq!(Coefficients::new(&zeros, 2048, 2049, &[1; 64]).unwrap().rows(), 2049);
    refused(Coefficients::new(&zeros, 2049, 2049, &[1; 64]), LimitExceeded, "16385x16385");
    engine().device_planes::<i16>(64 * 2048, 2049, 1).unwrap();
    refused(engine().device_planes::<u8>(65_537, 8193, 1), LimitExceeded, "65537x8193");
}

#[test]
fn a_grid_of_any_size_can_be_asked_about() {
    let grid = Grid::covering(Region::new(0, 0, usize::MAX, usize::MAX), BlockSize::B4X4);
    assert_eq!((grid.len(), grid.region().width), (usize::MAX, usize::MAX));
    assert_eq!(grid.corner(usize::MAX, 1), (usize::MAX, 4));
}
