//! Streams and resident searches give what blocking calls give, on every backend.

use macroblock::{
    BackendKind, Direction, Engine, ErrorKind, FrameFormat, MotionField, MotionOptions,
    MotionVector, Pair, PairMotion, PlaneBuf, Search, StreamOptions, Subsampling,
};

const SIZE: (usize, usize) = (75, 41);
const FRAMES: usize = 12;

fn format() -> FrameFormat {
    FrameFormat::new(SIZE.0, SIZE.1, 8).unwrap()
}

/// Each pair moves by a different amount, so a field in the wrong place shows.
fn frame(time: usize) -> PlaneBuf {
    let texture = |x: usize, y: usize| ((x * x / 9) ^ (y * y / 5)) as u8;
    PlaneBuf::from_fn(SIZE.0, SIZE.1, |x, y| texture(x + time * time / 3, y + time)).unwrap()
}

fn engine(backend: BackendKind) -> Option<Engine> {
    let engine = Engine::builder().require(backend).threads(3).build();
    engine.inspect_err(|error| macroblock_testkit::skip(&error.to_string())).ok()
}

fn engines() -> impl Iterator<Item = Engine> {
    let backends = [
        (BackendKind::Cpu, true),
        (BackendKind::OpenCl, cfg!(feature = "opencl")),
        (BackendKind::Wgpu, cfg!(feature = "wgpu")),
    ];
    backends.into_iter().filter(|backend| backend.1).filter_map(|backend| engine(backend.0))
}

fn expected(
    current: usize,
    reference: usize,
    options: &MotionOptions,
    predictors: Option<&[MotionVector]>,
) -> MotionField {
    let (frames, mut field) = ([frame(current), frame(reference)], MotionField::default());
    let [current, reference] = frames.each_ref().map(PlaneBuf::as_plane);
    let scalar = engine(BackendKind::Scalar).unwrap();
    scalar.estimate_motion_into(&current, &reference, options, predictors, &mut field).unwrap();
    field
}

#[test]
fn every_delay_and_direction_gives_each_pair_in_order() {
    let options = MotionOptions::new();
    for (direction, later_is_current) in [(Direction::Backward, 1), (Direction::Forward, 0)] {
        let pairs = (0..FRAMES - 1).map(|n| (n + later_is_current, n + 1 - later_is_current));
        let wanted: Vec<_> =
            pairs.map(|(a, b)| (a as u64, b as u64, expected(a, b, &options, None))).collect();
        for (engine, delay) in
            engines().flat_map(|engine| [0, 1, 4, 30].map(|delay| (engine.clone(), delay)))
        {
            let streaming = StreamOptions::new().with_direction(direction).with_delay(delay);
            let mut stream = engine.motion_stream(format(), &options, &streaming).unwrap();
            let (mut found, parts) = (Vec::new(), |pair: &PairMotion| {
                (pair.current, pair.reference, pair.field.clone())
            });
            for time in 0..FRAMES {
                if time % 3 == 0 {
                    stream.input_buffer().unwrap().copy_from(&frame(time).as_plane()).unwrap();
                    stream.submit().unwrap();
                } else {
                    stream.push(&frame(time).as_plane()).unwrap();
                }
                found.extend(stream.pull().unwrap().map(parts));
                assert_eq!(found.len(), time.saturating_sub(delay));
            }
            while let Some(pair) = stream.drain().unwrap() {
                found.push(parts(pair));
            }
            assert!(found == wanted, "{} with delay {delay}, {direction:?}", stream.device());
        }
    }
}

#[test]
fn predictors_belong_to_the_pairs_that_follow_them() {
    let options = MotionOptions::new().with_search(Search::Exhaustive).with_range(2);
    let far = [MotionVector::new(40, -20); 5 * 3];
    let predictors = |time: usize| (time % 4 == 1).then_some(&far[..]);
    for engine in engines() {
        let mut stream =
            engine.motion_stream(format(), &options, &StreamOptions::new().with_delay(1)).unwrap();
        for time in 0..FRAMES {
            stream.set_predictors(predictors(time)).unwrap();
            stream.push(&frame(time).as_plane()).unwrap();
            if let Some(pair) = stream.pull().unwrap() {
                assert_eq!(
                    pair.field,
                    expected(time - 1, time - 2, &options, predictors(time - 1))
                );
            }
        }
    }
}

#[test]
fn a_stream_can_be_drained_or_dropped_at_any_point() {
    let options = MotionOptions::new();
    let wanted: Vec<_> = (1..FRAMES).map(|time| expected(time, time - 1, &options, None)).collect();
    for engine in engines() {
        for every in [2, 3, 5] {
            let streaming = StreamOptions::new().with_delay(5);
            let mut stream = engine.motion_stream(format(), &options, &streaming).unwrap();
            let mut found = Vec::new();
            for time in 0..FRAMES {
                stream.push(&frame(time).as_plane()).unwrap();
                let pair = if time % every == 0 { stream.drain() } else { stream.pull() };
                found.extend(pair.unwrap().map(|pair| pair.field.clone()));
            }
            assert!((6..FRAMES - 1).contains(&found.len()), "pairs are left in flight");
            assert!(found == wanted[..found.len()], "{}, draining every {every}", stream.device());
        }
    }
}

#[test]
fn a_window_has_the_frames_of_its_pair() -> macroblock::Result<()> {
    let deep = |time| PlaneBuf::from_fn(SIZE.0, SIZE.1, |x, y| (x * y + 100 * time) as u16);
    let (format, options) = (FrameFormat::new(SIZE.0, SIZE.1, 12)?, MotionOptions::new());
    for engine in engines() {
        let streaming = StreamOptions::new().with_delay(2);
        let (mut stream, mut pairs) = (engine.motion_stream(format, &options, &streaming)?, 0);
        for time in 0..FRAMES + 2 {
            let window = match time < FRAMES {
                true => stream.push(&deep(time)?.as_plane()).and_then(|()| stream.pull_window())?,
                false => stream.drain_window()?,
            };
            let Some(window) = window else { continue };
            for number in [window.result.reference, window.result.current] {
                let (found, wanted) = (window.plane::<u16>(number, 0)?, deep(number as usize)?);
                assert!(found.format()? == format && found.rows().eq(wanted.as_plane().rows()));
            }
            pairs += 1;
        }
        assert_eq!(pairs, FRAMES - 1);
    }
    Ok(())
}

#[test]
fn a_refused_frame_leaves_the_stream_usable() {
    let (options, streaming) = (MotionOptions::new(), StreamOptions::new().with_delay(0));
    let mut stream =
        engine(BackendKind::Cpu).unwrap().motion_stream(format(), &options, &streaming).unwrap();
    stream.push(&frame(0).as_plane()).unwrap();
    let wrong_size = stream.push(&PlaneBuf::<u8>::new(8, 8).unwrap().as_plane());
    let wrong_depth = stream.push(&PlaneBuf::<u16>::new(SIZE.0, SIZE.1).unwrap().as_plane());
    stream.push(&frame(1).as_plane()).unwrap();
    let full = stream.push(&frame(2).as_plane());
    for refusal in [wrong_size, wrong_depth, full] {
        assert_eq!(refusal.unwrap_err().kind(), ErrorKind::InvalidArgument);
    }
    assert_eq!(stream.pull().unwrap().unwrap().field, expected(1, 0, &options, None));
}

#[test]
fn a_resident_batch_chains_into_compensation() {
    let (options, pairs) =
        (MotionOptions::new(), [Pair::new(1, 0, 0), Pair::new(2, 1, 1), Pair::new(0, 3, 2)]);
    for engine in engines() {
        let mut frames = engine.device_planes(SIZE.0, SIZE.1, 4).unwrap();
        (0..4).for_each(|time| frames.upload(time, &frame(time).as_plane()).unwrap());
        let mut search = engine.motion_search(format(), &options, 4, 3).unwrap();
        search.run(&frames, &pairs).unwrap();
        let mut residuals = engine.device_planes(SIZE.0, SIZE.1, 1).unwrap();
        search
            .residual((&frames, 0), (&frames, 3), 2, Subsampling::Full, (&mut residuals, 0))
            .unwrap();
        for pair in pairs {
            assert_eq!(
                search.field(pair.field).unwrap(),
                expected(pair.current, pair.reference, &options, None)
            );
        }
        let [mut found, mut wanted] = [(); 2].map(|()| PlaneBuf::new(SIZE.0, SIZE.1).unwrap());
        residuals.download(0, &mut found.as_plane_mut()).unwrap();
        let (field, planes) = (search.field(2).unwrap(), [frame(0), frame(3)]);
        let [current, reference] = planes.each_ref().map(PlaneBuf::as_plane);
        engine
            .residual(&current, &reference, &field, Subsampling::Full, &mut wanted.as_plane_mut())
            .unwrap();
        assert!(found == wanted && found.data().iter().any(|&value| value != 0));
    }
}

#[test]
fn sixteen_threads_share_one_engine() {
    let options = MotionOptions::new();
    let wanted: Vec<_> = (0..16).map(|time| expected(time + 1, time, &options, None)).collect();
    for engine in engines() {
        std::thread::scope(|scope| {
            for (time, wanted) in wanted.iter().enumerate() {
                let (engine, options, planes) = (&engine, &options, [frame(time + 1), frame(time)]);
                scope.spawn(move || {
                    for _ in 0..3 {
                        let found = engine.estimate_motion(
                            &planes[0].as_plane(),
                            &planes[1].as_plane(),
                            options,
                        );
                        assert_eq!(&found.unwrap(), wanted);
                    }
                });
            }
        });
    }
}
