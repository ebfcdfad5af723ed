//! `macroblock flow`.

use crate::npz::Npz;
use crate::support::{Folder, STEP, decode_png, grey_clip, y4m};

const MIDDLE: usize = 32 * 96 + 48;
const FORWARD: [f64; 2] = [STEP.0 as f64, STEP.1 as f64];

fn flow(folder: &Folder, arguments: &str) -> Npz {
    Npz::parse(&folder.run(&format!("flow {arguments} -o - --format npz")).succeeds().stdout)
}

/// The vector in the middle of the first pair, to the nearest pixel.
fn middle(npz: &Npz, name: &str) -> [f64; 2] {
    [0, 1].map(|axis| npz.0[name].values[2 * MIDDLE + axis].round())
}

#[test]
fn an_npz_holds_forward_flow_with_its_frames_and_times() {
    let npz = flow(&Folder::with_clip(), "clip.y4m");
    assert_eq!((&*npz.0["flow"].dtype, &*npz.0["flow"].shape), ("<f4", &[3, 64, 96, 2][..]));
    assert_eq!(middle(&npz, "flow"), FORWARD);
    assert_eq!(npz.0["confidence"].shape, [3, 64, 96]);
    assert!((0.5..=1.0).contains(&npz.0["confidence"].values[MIDDLE]));
    assert_eq!(npz.0["frame"].values, [0.0, 1.0, 2.0]);
    assert_eq!(npz.0["reference"].values, [1.0, 2.0, 3.0]);
    assert_eq!(npz.0["time"].values, [0.0, 0.04, 0.08]);
    assert!(!npz.0.contains_key("occlusion"));
}

#[test]
fn both_directions_agree_with_a_backward_run() {
    let folder = Folder::with_clip();
    let (both, backward) = (
        flow(&folder, "clip.y4m --both-directions"),
        flow(&folder, "clip.y4m --direction backward"),
    );
    assert_eq!(backward.0["frame"].values, [1.0, 2.0, 3.0]);
    assert_eq!(middle(&backward, "flow"), FORWARD.map(|component| -component));
    assert!(both.0["reverse_flow"].values == backward.0["flow"].values);
    // The picture moves right, so its last column leaves and its first is new.
    let row = |name: &str| [0, 48, 95].map(|x| both.0[name].values[32 * 96 + x]);
    assert_eq!((row("occlusion"), row("reverse_occlusion")), ([0.0, 0.0, 1.0], [1.0, 0.0, 0.0]));
}

#[test]
fn a_flo_file_has_the_vectors_of_the_npz() {
    let folder = Folder::with_clip();
    folder.run("flow clip.y4m --preset fast -o %d.flo").succeeds();
    assert_eq!(folder.names(), ["0.flo", "1.flo", "2.flo", "clip.y4m"]);
    let (width, height, vectors) =
        macroblock::formats::flo::read(&folder.read("2.flo")[..]).unwrap();
    let expected = &flow(&folder, "clip.y4m --preset fast --pair 2,3").0["flow"].values;
    assert_eq!((width, height), (96, 64));
    assert!(
        vectors.as_flattened().iter().map(|&value| f64::from(value)).eq(expected.iter().copied())
    );
}

#[test]
fn pictures_show_which_way_things_move_whatever_the_direction() {
    let folder = Folder::with_clip();
    for direction in ["forward", "backward"] {
        folder
            .run(&format!("flow clip.y4m --pair 0,1 --direction {direction} --scale 3 -o a.png"))
            .succeeds();
        let pixel = &decode_png(&folder.read("a.png")).2[3 * MIDDLE..][..3];
        assert!(pixel[0] > 200 && pixel[2] < 60, "right is red, not {pixel:?}");
    }
    let video = folder.run("flow clip.y4m -o - --format y4m").succeeds().stdout;
    assert_eq!(video.windows(6).filter(|bytes| bytes == b"FRAME\n").count(), 3);
}

#[test]
fn a_single_pixel_and_deep_samples_work() {
    let folder = Folder::new();
    folder.write("dot.y4m", y4m("W1 H1 F25:1 Cmono16", [vec![1, 2], vec![3, 4]]));
    assert_eq!(flow(&folder, "dot.y4m --preset accurate").0["flow"].values, [0.0; 2]);
    folder.run("flow dot.y4m -o dot.png").succeeds();
}

#[test]
fn what_cannot_be_written_is_refused_and_leaves_nothing() {
    let folder = Folder::with_clip();
    folder.write("one.y4m", grey_clip(96, 64, 1));
    folder.run("flow clip.y4m -o a.csv").fails(2, &["a.csv", ".npz"]);
    folder.run("flow clip.y4m --both-directions -o %d.flo").fails(2, &["--both-directions"]);
    folder.run("flow clip.y4m --scale 4 -o a.npz").fails(2, &["--scale"]);
    folder.run("flow clip.y4m -o a.flo").fails(2, &["a.flo", "%04d"]);
    folder.run("flow one.y4m -o a.npz").fails(1, &["one.y4m", "only one frame"]);
    assert_eq!(folder.names(), ["clip.y4m", "one.y4m"]);
}
