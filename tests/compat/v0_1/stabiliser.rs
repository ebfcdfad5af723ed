//! A video tool: it reads Y4M, follows the camera, finds cuts, steadies the clip and draws it.

use std::io::Cursor;

use macroblock::analysis::{CameraMotion, CutDetector};
use macroblock::draw::{PaintOptions, Painter, Picture, Style};
use macroblock::{
    BlockSize, Direction, Engine, FrameFormat, MotionOptions, MotionStream, PairMotion, PlaneBuf,
    Preset, Result, StreamOptions, Subsampling, y4m,
};

use super::support::view;

const WIDTH: usize = 192;
const HEIGHT: usize = 128;
/// Where the camera looks in each frame. The last starts another shot.
const PATH: [(usize, usize); 5] = [(20, 20), (24, 18), (18, 21), (21, 21), (5000, 7000)];

fn clip() -> Result<Vec<u8>> {
    let header =
        y4m::Header::new(FrameFormat::new(WIDTH, HEIGHT, 8)?, Some(Subsampling::Chroma420))?;
    let header = header.with_frame_rate(30_000, 1001).with_full_range(true);
    let (mut writer, mut frame) = (y4m::Writer::new(Vec::new(), &header)?, header.new_frame()?);
    for (left, top) in PATH {
        frame[0] = view(WIDTH, HEIGHT, left, top);
        writer.write_frame(&frame)?;
    }
    Ok(writer.into_inner())
}

#[test]
fn it_steadies_a_shot_and_finds_the_cut() -> Result<()> {
    let mut reader = y4m::Reader::new(Cursor::new(clip()?))?;
    let header: y4m::Header = reader.header().clone();
    assert_eq!((header.frame_rate(), header.full_range()), ((30_000, 1001), true));
    assert_eq!(header.chroma(), Some(Subsampling::Chroma420));
    assert!(header.to_string().starts_with("YUV4MPEG2 W192 H128 "));

    let (engine, mut cuts) = (Engine::default(), CutDetector::new());
    let (mut frame, mut steady) = (header.new_frame::<u8>()?, header.new_frame::<u8>()?);
    let (mut correction, mut found_cuts) = (CameraMotion::default(), Vec::new());
    assert!(reader.read_frame(&mut frame)?);
    let (first, mut last) = (frame[0].clone(), frame[0].clone());
    while reader.read_frame(&mut frame)? {
        let (current, previous) = (frame[0].as_plane(), last.as_plane());
        let field = engine.estimate_motion(&current, &previous, &MotionOptions::new())?;
        found_cuts.push(cuts.detect(&field, &current, &previous)?);
        if found_cuts.last() == Some(&false) {
            let camera = CameraMotion::measure(&field, &current, &previous)?;
            assert!(camera.confidence > 0.3 && camera.rotation.abs() < 0.5);
            assert!((camera.scale - 1.0).abs() < 0.01);
            assert!((CameraMotion::from_field(&field).dx - camera.dx).abs() < 0.5);
            correction = camera.inverse().then(&correction);
            let warp = correction.to_field(header.format(), BlockSize::B4X4)?;
            for ((source, target), subsampling) in
                frame.iter().zip(&mut steady).zip(header.planes())
            {
                engine.predict(
                    &source.as_plane(),
                    &warp,
                    subsampling,
                    &mut target.as_plane_mut(),
                )?;
            }
            let (now, then) = (steady[0].as_plane().row(64), first.as_plane().row(64));
            assert!((16..176).all(|x| now[x].abs_diff(then[x]) < 16));
        }
        last = frame[0].clone();
    }
    assert_eq!(found_cuts, [false, false, false, true]);
    assert!(!reader.is_truncated());
    assert!((correction.dx - 1.0).abs() < 0.5 && (correction.dy - 1.0).abs() < 0.5);
    assert_eq!(CameraMotion::new(4.0, -2.0, 0.0, 1.0).times(0.5).dy, -1.0);
    Ok(())
}

#[test]
fn it_streams_luma_in_either_direction() -> Result<()> {
    for (direction, preset, delay) in [
        (Direction::Backward, Preset::Fast, 0),
        (Direction::Forward, Preset::Balanced, 2),
        (Direction::Backward, Preset::Accurate, 9),
    ] {
        let mut reader = y4m::Reader::seekable(Cursor::new(clip()?))?;
        let (format, search) = (reader.header().format(), MotionOptions::new().with_preset(preset));
        let options = StreamOptions::new().with_direction(direction).with_delay(delay);
        let mut stream: MotionStream =
            Engine::new().motion_stream(format, &search, &options.with_expected_frames(5))?;
        assert_eq!(stream.delay(), delay);
        assert!(!stream.device().name.is_empty());

        let mut pairs: Vec<PairMotion> = Vec::new();
        while reader.read_planes([stream.input_buffer::<u8>()?])? {
            stream.submit()?;
            pairs.extend(stream.pull()?.cloned());
        }
        while let Some(pair) = stream.drain()? {
            pairs.push(pair.clone());
        }
        assert_eq!(pairs.len(), 4);
        let PairMotion { current, reference, field, .. } = &pairs[0];
        let (order, sign) =
            if direction == Direction::Forward { ((0, 1), -1.0) } else { ((1, 0), 1.0) };
        assert_eq!((*current, *reference), order);
        let (x, y) = field.get(6, 4).unwrap().vector.to_pixels();
        assert!((x - 4.0 * sign).abs() <= 0.5 && (y + 2.0 * sign).abs() <= 0.5);
    }
    Ok(())
}

#[test]
fn it_copies_a_deep_grey_clip() -> Result<()> {
    let header = y4m::Header::new(FrameFormat::new(3, 2, 10)?, None)?;
    let luma =
        PlaneBuf::from_vec(vec![0_u16, 1, 255, 256, 1000, 1023], 3, 2)?.with_bit_depth(10)?;
    let mut file = Vec::new();
    y4m::Writer::new(&mut file, &header)?.write_planes([luma.as_plane()])?;
    assert!(file.ends_with(b"FRAME\n\0\0\x01\0\xff\0\0\x01\xe8\x03\xff\x03"));

    let (mut reader, mut frame) = (y4m::Reader::new(&file[..])?, header.new_frame::<u16>()?);
    assert!(reader.read_frame(&mut frame)?);
    assert_eq!(frame, [luma]);
    assert_eq!(frame[0].as_plane().format()?.bit_depth(), 10);
    Ok(())
}

#[test]
fn it_draws_each_style() -> Result<()> {
    let (after, before) = (view(WIDTH, HEIGHT, 24, 20), view(WIDTH, HEIGHT, 20, 20));
    let (engine, current, reference) = (Engine::new(), after.as_plane(), before.as_plane());
    let field = engine.estimate_motion(&current, &reference, &MotionOptions::new())?;
    let mut pictures: Vec<Picture> = Vec::new();
    for style in [Style::Arrows, Style::Color, Style::Cost, Style::Residual] {
        let options = PaintOptions::new().with_style(style).with_direction(Direction::Backward);
        let mut painter = Painter::new(&engine, &options.with_scale(8.0));
        let picture = painter.paint(&field, &current, &reference)?;
        let pixels: &[[u8; 3]] = picture.pixels();
        assert_eq!(
            (picture.width(), picture.height(), pixels.len()),
            (WIDTH, HEIGHT, WIDTH * HEIGHT)
        );
        assert!(!pictures.contains(picture));
        pictures.push(picture.clone());
    }
    Ok(())
}
