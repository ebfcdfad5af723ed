//! Dense flow and warping, on generated scenes whose motion is known.
//!
//! They run on `cpu`, which the conformance cases tie to the other backends.

use macroblock::frame::{Channels, FrameLayout, Siting};
use macroblock::{
    BackendKind, DeviceWarp, Direction, Engine, ErrorKind, Flow, FlowOptions, Frame, FrameFormat,
    Pair, PlaneBuf, Preset, StreamOptions, Subsampling, Warp,
};
use macroblock_testkit::landscape;

const SIZE: (usize, usize) = (320, 200);
const PRESETS: [Preset; 3] = [Preset::Fast, Preset::Balanced, Preset::Accurate];

type Point = (f32, f32);

fn cpu() -> Engine {
    Engine::builder().require(BackendKind::Cpu).build().unwrap()
}

/// The landscape between its quarter pixels.
fn ground((x, y): Point) -> f32 {
    let (left, top) = ((4.0 * x).floor(), (4.0 * y).floor());
    let at = |dx, dy| f32::from(landscape(left as i32 + dx, top as i32 + dy));
    let row = |dy| at(0, dy) + (at(1, dy) - at(0, dy)) * (4.0 * x - left);
    row(0) + (row(1) - row(0)) * (4.0 * y - top)
}

/// Noise with a deviation of one.
fn noise(x: usize, y: usize, seed: u32) -> f32 {
    let mut bits = (x as u32).wrapping_mul(0x9E37_79B1) ^ (y as u32 + 977 * seed) << 13;
    for _ in 0..3 {
        bits = (bits ^ bits >> 15).wrapping_mul(0x2C1B_3C6D);
    }
    (bits.to_le_bytes().map(f32::from).iter().sum::<f32>() - 510.0) / 148.0
}

fn picture(seed: u32, sigma: f32, level: impl Fn(Point) -> f32) -> PlaneBuf {
    let sample = |x, y| (level((x as f32, y as f32)) + sigma * noise(x, y, seed)).round() as u8;
    PlaneBuf::from_fn(SIZE.0, SIZE.1, sample).unwrap()
}

fn points() -> impl Iterator<Item = Point> + Clone {
    (0..SIZE.1).flat_map(|y| (0..SIZE.0).map(move |x| (x as f32, y as f32)))
}

/// A square that moves against a ground that turns, zooms and pans, while the light changes.
struct Scene;

impl Scene {
    const SQUARE_MOVE: Point = (-23.0, 11.5);

    fn is_on_square((x, y): Point) -> bool {
        (130.0..200.0).contains(&x) && (50.0..120.0).contains(&y)
    }

    fn ground_place((x, y): Point) -> Point {
        (1.03 * x - 0.02 * y + 12.3, 0.02 * x + 1.03 * y - 9.6)
    }

    fn place(at: Point) -> Point {
        let on_square = (at.0 + Self::SQUARE_MOVE.0, at.1 + Self::SQUARE_MOVE.1);
        if Self::is_on_square(at) { on_square } else { Self::ground_place(at) }
    }

    /// Where a point of the second frame was in the first, if it is on the square.
    fn square_source((x, y): Point) -> Option<Point> {
        Some((x - Self::SQUARE_MOVE.0, y - Self::SQUARE_MOVE.1))
            .filter(|&at| Self::is_on_square(at))
    }

    fn is_hidden(at: Point) -> bool {
        let (x, y) = Self::place(at);
        let stays = (0.0..SIZE.0 as f32).contains(&x) && (0.0..SIZE.1 as f32).contains(&y);
        !stays || !Self::is_on_square(at) && Self::square_source((x, y)).is_some()
    }

    fn frames() -> [PlaneBuf; 2] {
        let square = |(x, y): Point| ground((x + 5000.0, y));
        let first =
            |at| if Self::is_on_square(at) { square(at) } else { ground(Self::ground_place(at)) };
        let second = |at| 0.9 * Self::square_source(at).map_or(ground(at), square) + 5.0;
        [picture(1, 1.5, first), picture(2, 1.5, second)]
    }

    fn flow(options: &FlowOptions) -> Flow {
        let [first, second] = Self::frames();
        cpu().flow(&first.as_plane(), &second.as_plane(), options).unwrap()
    }

    fn errors(flow: &Flow) -> Vec<f32> {
        let error = |(at, [u, v]): (Point, [f32; 2])| {
            let place = Self::place(at);
            (at.0 + u - place.0).hypot(at.1 + v - place.1)
        };
        points().zip(flow.pixels()).map(error).collect()
    }
}

fn mean(values: impl IntoIterator<Item = f32>) -> f32 {
    let (sum, count) =
        values.into_iter().fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    sum / count
}

fn share(truths: impl IntoIterator<Item = bool>) -> f32 {
    mean(truths.into_iter().map(f32::from))
}

#[test]
fn every_preset_follows_large_motion_and_its_edges() {
    for (preset, (most_mean, most_median)) in
        PRESETS.into_iter().zip([(2.6, 0.75), (1.9, 0.5), (1.5, 0.15)])
    {
        let mut errors = Scene::errors(&Scene::flow(&FlowOptions::new().with_preset(preset)));
        errors.sort_by(f32::total_cmp);
        let (median, mean) = (errors[errors.len() / 2], mean(errors));
        assert!(mean < most_mean && median < most_median, "{preset:?}: {mean} and {median} px");
    }
}

#[test]
fn confident_vectors_are_right_and_right_ones_are_mostly_confident() {
    let flow = Scene::flow(&FlowOptions::new());
    let judged = Scene::errors(&flow).into_iter().zip(flow.confidence_levels());
    let judged = judged.map(|(error, &confidence)| (error < 3.0, confidence > 127));
    let precision = share(judged.clone().filter(|pixel| pixel.1).map(|pixel| pixel.0));
    let recall = share(judged.filter(|pixel| pixel.0).map(|pixel| pixel.1));
    assert!(precision > 0.95 && recall > 0.6, "{precision} and {recall}");

    let unrelated = [0.0, 7000.0].map(|left| picture(1, 1.5, |(x, y)| ground((x + left, y))));
    let flow = cpu().flow(&unrelated[0].as_plane(), &unrelated[1].as_plane(), &FlowOptions::new());
    let confident =
        share(flow.unwrap().confidence_levels().iter().map(|&confidence| confidence > 127));
    assert!(confident < 0.1, "{confident}");
}

#[test]
fn one_run_gives_both_directions_and_what_is_hidden() {
    let ([first, second], one_way) = (Scene::frames(), FlowOptions::new());
    let both = Scene::flow(&one_way.clone().with_both_directions(true));
    let back = cpu().flow(&second.as_plane(), &first.as_plane(), &one_way).unwrap();
    assert_eq!(both.vectors(), Scene::flow(&one_way).vectors());
    assert_eq!(both.reverse().unwrap().vectors(), back.vectors());
    assert_eq!((back.reverse(), back.occlusion()), (None, None));

    let marked = |hidden: bool| {
        let pixels = points().zip(both.occlusion().unwrap());
        share(
            pixels.filter(|&(at, _)| Scene::is_hidden(at) == hidden).map(|(_, &mask)| mask == 255),
        )
    };
    assert!(marked(true) > 0.85 && marked(false) < 0.07, "{} and {}", marked(true), marked(false));
}

#[test]
fn noise_is_not_motion() {
    for (contrast, sigma) in
        [(1.0, 4.0), (0.2, 6.0), (0.0, 2.0), (0.0, 5.0), (0.0, 10.0), (0.0, 15.0)]
    {
        let [first, second] =
            [1, 2].map(|seed| picture(seed, sigma, |at| 40.0 + contrast * ground(at)));
        let flow = cpu().flow(&first.as_plane(), &second.as_plane(), &FlowOptions::new()).unwrap();
        let length = mean(flow.pixels().map(|[u, v]| u.hypot(v)));
        assert!(length < 0.1, "contrast {contrast}, sigma {sigma}: {length} px");
    }
}

#[test]
fn the_bits_in_use_count_and_not_those_of_the_file() {
    let (frames, options) = (Scene::frames(), FlowOptions::new());
    for (shift, depth) in [(2, 10), (2, 16), (8, 16)] {
        let deep = frames.each_ref().map(|frame| {
            let samples = frame.data().iter().map(|&sample| u16::from(sample) << shift).collect();
            PlaneBuf::from_vec(samples, SIZE.0, SIZE.1).unwrap()
        });
        let [first, second] =
            deep.each_ref().map(|frame| frame.as_plane().with_bit_depth(depth).unwrap());
        assert!(
            cpu().flow(&first, &second, &options).unwrap() == Scene::flow(&options),
            "{shift} {depth}"
        );
    }
}

#[test]
fn streams_and_resident_searches_agree_with_the_blocking_call_on_every_device() {
    let (width, height, options) = (70, 51, FlowOptions::new().with_both_directions(true));
    let frame = |time| {
        PlaneBuf::from_fn(width, height, |x, y| landscape(4 * x as i32 + time * time, 4 * y as i32))
    };
    let frames = Vec::from_iter((0..6).map(|time| frame(time).unwrap()));
    let plane = |number: u64| frames[number as usize].as_plane();
    let expected = |from, to| cpu().flow(&plane(from), &plane(to), &options).unwrap();
    let format = plane(0).format().unwrap();
    for (device, engine) in Engine::builder().exclude(BackendKind::Scalar).build_each() {
        let Ok(engine) = engine else { continue };
        let backward = StreamOptions::new().with_direction(Direction::Backward).with_delay(3);
        for (pacing, first) in [(StreamOptions::new(), (0, 1)), (backward, (1, 0))] {
            let (mut stream, mut pairs) =
                (engine.flow_stream(format, &options, &pacing).unwrap(), Vec::new());
            for frame in &frames {
                stream.push(&frame.as_plane()).unwrap();
                pairs.extend(stream.pull().unwrap().cloned());
            }
            pairs.extend(std::iter::from_fn(|| stream.drain().unwrap().cloned()));
            assert_eq!(pairs.len(), 5);
            for (pair, number) in pairs.iter().zip(0..) {
                assert_eq!((pair.current, pair.reference), (first.0 + number, first.1 + number));
                assert!(pair.flow == expected(pair.current, pair.reference), "{device} {number}");
            }
        }

        let mut planes = engine.device_planes::<u8>(width, height, 2).unwrap();
        (0..2).for_each(|slot| planes.upload(slot, &plane(4 + slot as u64)).unwrap());
        let mut search = engine.flow_search(format, &options, 2).unwrap();
        search.run(&planes, &[Pair::new(0, 1, 1)]).unwrap();
        let flow = search.flow(1).unwrap();
        assert!(flow == expected(4, 5), "{device}");
        let mut warped = engine.device_planes(width, height, 1).unwrap();
        let back = DeviceWarp::Flow((search.vectors(), 3), Subsampling::Full);
        engine.warp_resident((&planes, 0), 8, back, (&mut warped, 0)).unwrap();
        let [mut found, mut wanted] = [(); 2].map(|()| PlaneBuf::new(width, height).unwrap());
        warped.download(0, &mut found.as_plane_mut()).unwrap();
        cpu()
            .warp(&plane(4), Warp::Flow(flow.reverse().unwrap()), &mut wanted.as_plane_mut())
            .unwrap();
        assert!(found == wanted, "{device}");
    }
}

#[test]
fn warping_by_a_matrix_or_by_its_flow_gives_the_moved_picture() {
    let matrix = [[0.9, 0.1, 3.3], [-0.05, 0.8, 20.7]];
    let place = |(x, y): Point| matrix.map(|[a, b, c]| a as f32 * x + b as f32 * y + c as f32);
    let waves = |(x, y): Point| 128.0 + 60.0 * (x / 2.5).sin() + 60.0 * (y / 3.0).cos();
    let vector = |x, y| {
        let [u, v] = place((x as f32, y as f32));
        (u - x as f32, v - y as f32)
    };
    let (flow, source) = (Flow::from_fn(SIZE.0, SIZE.1, vector).unwrap(), picture(0, 0.0, waves));
    let expected = picture(0, 0.0, |at| waves(place(at).into()));
    for warp in [Warp::Matrix(matrix), Warp::Flow(&flow)] {
        let mut warped = PlaneBuf::new(SIZE.0, SIZE.1).unwrap();
        cpu().warp(&source.as_plane(), warp, &mut warped.as_plane_mut()).unwrap();
        let errors =
            warped.data().iter().zip(expected.data()).map(|(a, b)| f32::from(a.abs_diff(*b)));
        // Bilinear interpolation would be wrong by 0.6.
        assert!(mean(errors.clone()) < 0.4 && errors.clone().all(|error| error <= 2.0), "{warp:?}");
    }
}

#[test]
fn chroma_is_warped_where_it_lies() {
    let format = FrameFormat::new(32, 16, 10).unwrap();
    // A mirror about the picture's middle maps centred chroma onto itself, and moves left chroma.
    for (siting, third) in [(Siting::Center, 13 * 40), (Siting::Left, 13 * 40 + 20)] {
        let mut layout = FrameLayout::new(format, Channels::YCbCr(Subsampling::Chroma420));
        layout.siting = siting;
        let [mut frame, mut mirrored] = [layout; 2].map(|layout| Frame::new(layout).unwrap());
        let ramp = PlaneBuf::from_fn(16, 8, |x, _| 40 * x as u16).unwrap();
        frame.plane_mut(2).unwrap().copy_from(&ramp.as_plane()).unwrap();
        frame.time = 1.5;
        let mirror = Warp::Matrix([[-1.0, 0.0, 31.0], [0.0, 1.0, 0.0]]);
        cpu().warp_frame(&frame, mirror, &mut mirrored).unwrap();
        assert_eq!(mirrored.plane::<u16>(2).unwrap().row(3)[2], third, "{siting:?}");
        assert_eq!(mirrored.time, 1.5);
    }
}

#[test]
fn wrong_arguments_are_refused() {
    let (engine, options) = (cpu(), FlowOptions::new());
    let [small, mut large] = [8, 9].map(|side| PlaneBuf::<u8>::new(side, side).unwrap());
    let flow = engine.flow(&small.as_plane(), &small.as_plane(), &options).unwrap();
    let mut search = engine.flow_search(small.as_plane().format().unwrap(), &options, 1).unwrap();
    let [fitting, wide] = [8, 9].map(|width| engine.device_planes::<u8>(width, 8, 2).unwrap());
    let outcomes = [
        engine.flow(&small.as_plane(), &large.as_plane(), &options).map(drop),
        engine.warp(&small.as_plane(), Warp::Flow(&flow), &mut large.as_plane_mut()),
        engine.warp(&small.as_plane(), Warp::Flow(&Flow::default()), &mut large.as_plane_mut()),
        engine.warp(&small.as_plane(), Warp::Matrix([[f64::NAN; 3]; 2]), &mut large.as_plane_mut()),
        Flow::from_fn(2, 2, |_, _| (0.0, 2000.0)).map(drop),
        search.run(&wide, &[Pair::new(0, 1, 0)]),
        search.run(&fitting, &[Pair::new(0, 2, 0)]),
        search.run(&fitting, &[Pair::new(0, 1, 1)]),
        search.run(&fitting, &[Pair::new(0, 1, 0), Pair::new(1, 0, 0)]),
        search.flow(1).map(drop),
    ];
    for (index, outcome) in outcomes.into_iter().enumerate() {
        assert_eq!(
            outcome.map_err(|error| error.kind()),
            Err(ErrorKind::InvalidArgument),
            "{index}"
        );
    }
}
