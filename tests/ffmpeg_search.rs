//! The exhaustive search of `scalar` against FFmpeg's `mestimate=esa`, on real video.
//!
//! FFmpeg breaks ties otherwise and stops at the frame's edge, so this compares the costs of
//! blocks whose whole window is inside the frame.

use std::fs::File;
use std::path::Path;
use std::process::Command;

use macroblock::{BackendKind, BlockSize, Engine, MotionOptions, PlaneBuf, Search, y4m};
use macroblock_testkit::{program, shared, skip};

const SIZE: (usize, usize) = (192, 128);

fn stdout_of(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn luma_frames(path: &Path) -> Vec<PlaneBuf> {
    let mut reader = y4m::Reader::new(File::open(path).unwrap()).unwrap();
    let next = || {
        let mut luma = [PlaneBuf::new(SIZE.0, SIZE.1).unwrap()];
        reader.read_frame(&mut luma).unwrap().then(|| luma[0].clone())
    };
    std::iter::from_fn(next).collect()
}

#[test]
fn interior_blocks_cost_what_ffmpegs_vectors_cost() {
    let (Some(ffmpeg), Some(cc), Some(clip)) =
        (program("ffmpeg"), program("cc"), shared("clips/dog_720p.mp4"))
    else {
        return;
    };
    let folder = tempfile::tempdir().unwrap();
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/programs/mestimate.c");
    let mut compile = Command::new(cc);
    compile.current_dir(&folder).arg(source).args(["-o", "mestimate", "-lavfilter", "-lavutil"]);
    if !compile.output().unwrap().status.success() {
        return skip("libavfilter's development files are missing");
    }
    let filter =
        format!("trim=start_frame=40:end_frame=44,scale={}:{},format=gray", SIZE.0, SIZE.1);
    let mut convert = Command::new(ffmpeg);
    stdout_of(convert.current_dir(&folder).arg("-i").arg(clip).args([
        "-vf",
        &filter,
        "-fps_mode",
        "passthrough",
        "clip.y4m",
    ]));
    let frames = luma_frames(&folder.path().join("clip.y4m"));
    let engine = Engine::builder().require(BackendKind::Scalar).build().unwrap();

    for (side, range) in [(16, 16), (8, 7), (32, 9)] {
        let graph = format!(
            "movie=clip.y4m,mestimate=esa:mb_size={side}:search_param={range},buffersink@out"
        );
        let listing = stdout_of(
            Command::new(folder.path().join("mestimate")).current_dir(&folder).arg(graph),
        );
        let block = BlockSize::new(side as usize, side as usize).unwrap();
        let options = MotionOptions::new()
            .with_search(Search::Exhaustive)
            .with_block(block)
            .with_range(range as u32);
        let search = |pair: &[PlaneBuf]| {
            engine.estimate_motion(&pair[1].as_plane(), &pair[0].as_plane(), &options).unwrap()
        };
        let fields: Vec<_> = frames[..3].windows(2).map(search).collect();

        let (mut compared, mut moving) = (0, 0);
        for line in listing.lines() {
            let numbers: Vec<i32> = line.split(' ').map(|word| word.parse().unwrap()).collect();
            let [frame, x, y, dx, dy] = numbers[..] else { panic!("{line}") };
            let inside = |at: i32, size: usize| at >= range && at + side + range <= size as i32;
            if !(1..=2).contains(&frame) || !inside(x, SIZE.0) || !inside(y, SIZE.1) {
                continue;
            }
            let [current, reference] =
                [frame, frame - 1].map(|index| frames[index as usize].as_plane());
            let pixels = (y..y + side).flat_map(|y| (x..x + side).map(move |x| (x, y)));
            let difference = |(x, y)| {
                u32::from(current.clamped(x, y).abs_diff(reference.clamped(x + dx, y + dy)))
            };
            let ours =
                fields[frame as usize - 1].get((x / side) as usize, (y / side) as usize).unwrap();
            assert_eq!(ours.cost, pixels.map(difference).sum::<u32>(), "block {side}: {line}");
            compared += 1;
            moving += usize::from((dx, dy) != (0, 0));
        }
        assert!(compared >= 16 && moving > 0, "{compared} blocks were compared, {moving} moving");
    }
}
