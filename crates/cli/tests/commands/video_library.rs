//! `macroblock::video`, called as a program of the user's would call it.

use macroblock::frame::{Channels, FrameLayout};
use macroblock::video::{ReadOptions, Reader, Samples, Source, WriteOptions, Writer};
use macroblock::{BackendKind, Engine, ErrorKind, Frame, FrameFormat, MotionOptions};

use crate::support::{BACKWARD, Folder, jpeg, plane, with_colour_clip};

fn open(folder: &Folder, name: &str, options: &ReadOptions) -> (Engine, Reader) {
    let engine = Engine::builder().require(BackendKind::Cpu).build().unwrap();
    let reader = Reader::new(&Source::new(folder.path(name)).unwrap(), &engine, options).unwrap();
    (engine, reader)
}

fn frames(folder: &Folder, name: &str) -> Vec<Frame> {
    open(folder, name, &ReadOptions::new()).1.map(Result::unwrap).collect()
}

#[test]
fn frames_are_copied_to_a_file_that_is_whole_or_not_there() {
    let folder = with_colour_clip(3);
    let copy = |name: &str| {
        let (_, reader) = open(&folder, "clip.y4m", &ReadOptions::new());
        let mut writer = Writer::create(folder.path(name), &WriteOptions::like(&reader))?;
        reader.into_iter().try_for_each(|frame| writer.write(&frame?)).map(|()| writer)
    };
    drop(copy("dropped.y4m").unwrap());
    for refused in ["clip.y4m", "one.png", "%d.jpg"] {
        assert_eq!(copy(refused).unwrap_err().kind(), ErrorKind::InvalidArgument, "{refused}");
    }
    assert_eq!(folder.names(), ["clip.y4m"]);
    for name in ["copy.y4m", "%02d.png", "all.ppm"] {
        copy(name).and_then(Writer::finish).unwrap();
    }
    let original = frames(&folder, "clip.y4m");
    assert!(original.len() == 3 && frames(&folder, "copy.y4m") == original);
    for name in ["%02d.png", "all.ppm"] {
        let (last, rgb) = (&frames(&folder, name)[2], original[2].layout().rgb());
        assert!(
            last.planes::<u8>().unwrap() == original[2].converted(rgb).unwrap().planes().unwrap()
        );
    }
}

#[test]
fn frames_with_no_times_follow_at_the_usual_rate() {
    if macroblock_testkit::program("ffmpeg").is_none() {
        return;
    }
    let (folder, format) = (Folder::new(), FrameFormat::new(32, 16, 8).unwrap());
    let frame = Frame::new(FrameLayout::new(format, Channels::Rgb)).unwrap();
    let options =
        WriteOptions::new().with_frame_rate(macroblock::frame::Ratio::new(10, 1).unwrap());
    let mut writer = Writer::create(folder.path("v.mp4"), &options).unwrap();
    (0..3).try_for_each(|_| writer.write(&frame)).and_then(|()| writer.finish()).unwrap();
    let times = Vec::from_iter(frames(&folder, "v.mp4").iter().map(|frame| frame.time));
    assert_eq!(times, [0.0, 0.1, 0.2]);
}

#[test]
fn lost_frames_leave_a_gap_or_are_repeated() {
    let folder = Folder::new();
    folder.write("clip", [jpeg(0), jpeg(1)[..30].to_vec(), jpeg(2)].concat());
    for (repeats, expected) in
        [(false, &[(0, false), (2, false)][..]), (true, &[(0, false), (1, true), (2, false)])]
    {
        let (_, mut reader) = open(&folder, "clip", &ReadOptions::new().with_repeats(repeats));
        let seen = reader.by_ref().map(Result::unwrap).map(|frame| (frame.number, frame.damaged));
        assert_eq!((&Vec::from_iter(seen)[..], reader.damage().lost), (expected, 1));
    }
}

#[test]
fn pairs_come_with_their_frames() {
    let folder = Folder::new();
    let rgb = |time| plane(96, 64, time).into_iter().flat_map(|level| [level; 3]);
    let ppm = |time| b"P6 96 64 255 ".iter().copied().chain(rgb(time));
    folder.write("clip", Vec::from_iter((0..4).flat_map(ppm)));
    for samples in [Samples::Luma, Samples::Stored] {
        let (engine, mut reader) = open(&folder, "clip", &ReadOptions::new().with_samples(samples));
        let search = MotionOptions::new();
        let mut pairs =
            reader.pairs(|format, options| engine.motion_stream(format, &search, options)).unwrap();
        for time in 1..4 {
            let pair = pairs.next_pair().unwrap().unwrap();
            let (x, y) = pair.result.field.get(2, 1).unwrap().vector.to_pixels();
            assert_eq!(([x, y].map(f64::from), pair.later.details.number), (BACKWARD, time as u64));
            assert!(pair.earlier.luma::<u8>().unwrap().rows().flatten().eq(&plane(
                96,
                64,
                time - 1
            )));
            assert_eq!(pair.later.frame.is_some(), samples == Samples::Stored);
        }
        assert!(pairs.next_pair().unwrap().is_none());
    }
}
