//! The plain types, their defaults, and the traits that programs count on.

use std::fmt::{Debug, Display};
use std::hash::Hash;

use macroblock::analysis::{CameraMotion, CutDetector};
use macroblock::draw::{PaintOptions, Painter, Picture, Style};
use macroblock::*;

macro_rules! implements {
    ([$($bounds:tt)*] $($type:ty),* $(,)?) => {
        const _: () = {
            const fn check<T: Debug + Send + $($bounds)*>() {}
            $(check::<$type>();)*
        };
    };
}

implements!([Sync + Copy + Eq + Hash]
    BackendKind, BlockSize, DeviceLimits, DeviceStatus, DeviceType, Direction, ElementType,
    ErrorKind, FrameFormat, Grid, Metric, MotionVector, Pair, Preset, ProblemKind, Region, Search,
    Style, Subpel, Subsampling, conformance::Tier);
implements!([Sync + Clone + Eq + Hash] DeviceChoice, DeviceInfo, MotionOptions, Problem, StreamOptions);
implements!([Sync + Clone + Eq]
    DeviceReport, Event, MotionField, PairMotion, Partitions, Picture, PlaneBuf, PlaneBuf<u16>,
    Report, conformance::Outcome, y4m::Header);
implements!([Sync + Copy + PartialEq] BlockMotion, CameraMotion);
implements!([Sync + Clone + PartialEq] PaintOptions);
implements!([Sync + Copy] Plane<'_>, Plane<'_, i32>, Coefficients<'_>);
implements!([Sync + Clone] CutDetector, Engine, EngineBuilder, Isolation);
implements!([Sync]
    DevicePlanes, DevicePlanes<i16>, Painter, PlaneMut<'_>, conformance::Case,
    std::sync::Arc<dyn Backend>, y4m::Reader<std::fs::File>, y4m::Writer<std::fs::File>);
implements!(['static] MotionSearch, MotionStream);
implements!([Default]
    BlockSize, CameraMotion, CutDetector, DeviceLimits, Direction, Engine, EngineBuilder, Grid,
    Metric, MotionField, MotionOptions, MotionVector, PaintOptions, PairMotion, Partitions, Picture,
    Preset, Search, StreamOptions, Style, Subsampling);
implements!([Display] BackendKind, BlockSize, DeviceChoice, DeviceInfo, DeviceType, Event, FrameFormat);
implements!([Sync + Clone + std::error::Error + 'static] Error, Problem);

#[cfg(feature = "jpeg")]
mod of_jpeg {
    use macroblock::jpeg::*;

    use super::{Debug, Display, Hash};

    implements!([Sync + Copy + Eq + Hash]
        ColorSpace, Container, Entropy, EntropyPath, FieldOrder, Output, Sampling, Warning, Warnings);
    implements!([Sync + Clone + Eq + Hash + Default] DecodeOptions, JpegStreamOptions);
    implements!([Sync + Copy + Eq] DecodeReport, Encoded<'_>);
    implements!([Sync + Clone + Eq] FrameCoefficients, Image);
    implements!([Sync + Copy] Header<'_>);
    implements!(['static] JpegStream, MjpegReader<std::fs::File>);
    implements!([Default] DecodeReport, Entropy, EntropyPath, Output, Warnings);
    implements!([Display] Warning, Warnings);

    const _: (EntropyPath, [Warning; 9]) = {
        use Warning::*;
        let missing = [MissingEnd, MissingData, MissingField];
        let [a, b, c] = missing;
        (
            EntropyPath::Device,
            [a, b, c, StrayBytes, BadCode, BadRestart, BadScan, BadSegment, UnknownTransform],
        )
    };
}

#[test]
fn defaults_stay() -> Result<()> {
    let usual = MotionOptions::default();
    assert_eq!((usual.search(), usual.preset()), (Search::Pyramid, Preset::Balanced));
    assert_eq!((usual.block(), usual.subpel()), (BlockSize::B16X16, Subpel::Quarter));
    assert_eq!((usual.metric(), usual.lambda(), usual.region()), (Metric::Sad, 100, None));
    assert!(usual.range() >= 4096 && !usual.consistency_check());
    let exhaustive = usual.with_search(Search::Exhaustive);
    assert_eq!(
        (exhaustive.range(), exhaustive.subpel(), exhaustive.lambda()),
        (16, Subpel::Whole, 0)
    );
    assert_eq!((Direction::default(), Style::default()), (Direction::Backward, Style::Arrows));
    exhaustive.with_range(128).with_lambda(16_383).validate()
}

#[test]
fn limits_never_fall() {
    use limits::*;
    let sizes: [(usize, usize); 3] =
        [(MAX_FRAME_SIDE, 65_536), (MAX_FRAME_SAMPLES, 1 << 28), (MAX_SLOTS, 4096)];
    let others: [(u32, u32); 3] =
        [(MAX_EXHAUSTIVE_RANGE, 128), (MAX_MOTION, 4096), (MAX_LAMBDA, 16_383)];
    assert!(
        sizes.iter().all(|(now, then)| now >= then) && others.iter().all(|(now, then)| now >= then)
    );
}

#[test]
fn blocks_vectors_and_formats() -> Result<()> {
    use BlockSize as B;
    let named =
        [B::B4X4, B::B4X8, B::B8X4, B::B8X8, B::B8X16, B::B16X8, B::B16X16, B::B32X32, B::B64X64];
    let texts = ["4x4", "4x8", "8x4", "8x8", "8x16", "16x8", "16x16", "32x32", "64x64"];
    assert_eq!(named.map(|block| block.to_string()), texts);
    assert_eq!(("16".parse::<B>()?, "16x8".parse::<B>()?), (B::B16X16, B::new(16, 8)?));
    assert_eq!((B::B16X8.width(), B::B16X8.height()), (16, 8));

    let MotionVector { x, y } = MotionVector::from_bits(0xfffe_0003);
    assert_eq!((x, y, MotionVector::new(x, y).to_bits()), (3_i16, -2_i16, 0xfffe_0003));
    assert_eq!(size_of::<MotionVector>(), 4);

    let format = FrameFormat::new(5, 3, 12)?;
    assert_eq!((format.width(), format.height(), format.element()), (5, 3, u16::TYPE));
    assert_eq!(
        [u8::TYPE, i16::TYPE, i32::TYPE],
        [ElementType::U8, ElementType::I16, ElementType::I32]
    );
    assert_eq!(ElementType::U16.bytes(), 2);
    assert_eq!(Subsampling::Chroma411.shifts(), (2, 0));
    Ok(())
}

#[test]
fn planes() -> Result<()> {
    let mut owned = PlaneBuf::<u16>::new(2, 2)?;
    owned.data_mut()[3] = 0x0101;
    let mut target: PlaneMut<'_, u16> = owned.as_plane_mut();
    assert_eq!((target.width(), target.height(), target.stride()), (2, 2, 2));
    target.reborrow().row_mut(0).fill(7);
    target.as_bytes_mut().cast::<u16>()?.data_mut()[2] = 9;

    let mut copy = [0_u16; 5];
    PlaneMut::with_stride(&mut copy, 2, 2, 3)?.copy_from(&target.as_plane())?;
    let plane = Plane::with_stride(&copy, 2, 2, 3)?;
    assert_eq!((plane.data(), plane.rows().len()), (&[7, 7, 0, 9, 0x0101][..], 2));
    assert_eq!((plane.clamped(-4, 9), plane.as_bytes().row(1)[3]), (9, 1));
    Ok(())
}

#[test]
fn errors() {
    use ErrorKind::*;
    let cause = std::io::Error::from(std::io::ErrorKind::BrokenPipe);
    let error = Error::from(cause).context("clip.y4m");
    let source = std::error::Error::source(&error).and_then(|source| source.downcast_ref());
    assert_eq!(source.map(std::io::Error::kind), Some(std::io::ErrorKind::BrokenPipe));
    assert!(error.kind() == Io && error.to_string().starts_with("clip.y4m"));
    for kind in
        [InvalidArgument, InvalidData, Unsupported, LimitExceeded, Unavailable, Device, OutOfMemory]
    {
        let error = Error::new(kind, "it broke").with_source(std::fmt::Error);
        assert_eq!((error.kind(), error.to_string()), (kind, "it broke".to_owned()));
    }
}
