//! Each flag of a search reaches the library.

use macroblock::{BlockSize, Engine, Metric, MotionOptions, Plane, Preset, Region, Search, Subpel};

use crate::support::{BACKWARD, Folder, grey_clip, plane, y4m};

#[test]
fn flags_give_the_fields_of_the_same_options() {
    let folder = Folder::new();
    // Two motions at once, so that no match is perfect and every option shows.
    let mixed = plane(96, 64, 1).into_iter().zip(plane(96, 64, 2)).map(|(a, b)| a.midpoint(b));
    let frames = [plane(96, 64, 0), mixed.collect()];
    folder.write("clip", y4m("W96 H64 Cmono", frames.clone()));
    let [reference, current] = frames.each_ref().map(|frame| Plane::new(frame, 96, 64).unwrap());
    let (pyramid, exhaustive) =
        (MotionOptions::new, || MotionOptions::new().with_search(Search::Exhaustive));
    for (flags, options) in [
        ("", pyramid()),
        ("--preset fast", pyramid().with_preset(Preset::Fast)),
        (
            "--preset accurate --block 8",
            pyramid().with_preset(Preset::Accurate).with_block(BlockSize::B8X8),
        ),
        ("--block 4x8 --lambda 900", pyramid().with_block(BlockSize::B4X8).with_lambda(900)),
        (
            "--subpel 1 --metric satd",
            pyramid().with_subpel(Subpel::Whole).with_metric(Metric::Satd),
        ),
        ("--region 20,20,30,9", pyramid().with_region(Region::new(20, 20, 30, 9))),
        ("--consistency", pyramid().with_consistency_check(true)),
        ("--search exhaustive --range 2", exhaustive().with_range(2)),
        ("--search exhaustive --subpel 2", exhaustive().with_subpel(Subpel::Half)),
        ("--search hardware --range 4", exhaustive().with_range(4)),
    ] {
        let field = Engine::new().estimate_motion(&current, &reference, &options).unwrap();
        let found = folder.motion(&format!("clip {flags}"));
        let vectors = field.vectors().iter().flat_map(|v| [v.x, v.y]).map(|q| f64::from(q) / 4.0);
        assert_eq!(found["vectors"].values, Vec::from_iter(vectors), "{flags}");
        for (index, name) in ["cost", "zero_cost", "texture"].into_iter().enumerate() {
            assert_eq!(
                found[name].values,
                Vec::from_iter(
                    field.blocks().map(|b| f64::from([b.cost, b.zero_cost, b.texture][index]))
                ),
                "{flags}"
            );
        }
        assert_eq!(
            found["confidence"].values,
            Vec::from_iter(field.blocks().map(|b| f64::from(b.confidence)))
        );
        assert_eq!(found.0.contains_key("inconsistency"), options.consistency_check());
        assert_eq!(
            found["origin"].values,
            [if options.region().is_some() { 16.0 } else { 0.0 }; 2]
        );
    }
}

#[test]
fn backends_and_threads_change_nothing() {
    let folder = Folder::new();
    folder.write("clip", grey_clip(48, 32, 12));
    let expected = folder.motion("clip --backend scalar");
    for flags in ["--threads 1", "--threads 3", "--backend auto"] {
        assert!(folder.motion(&format!("clip {flags}")) == expected, "{flags}");
    }
}

#[test]
fn any_two_frames_can_be_the_pair_in_either_direction() {
    let folder = Folder::with_clip();
    for (flags, frame, reference, steps) in [
        ("--pair 0,3", 3.0, 0.0, 3.0),
        ("--pair 3,1", 1.0, 3.0, -2.0),
        ("--pair 1,3 --direction forward", 1.0, 3.0, -2.0),
        ("--pair 2,2", 2.0, 2.0, 0.0),
        ("--frames 2 --direction forward", 0.0, 1.0, -1.0),
    ] {
        let found = folder.motion(&format!("clip.y4m --search exhaustive {flags}"));
        assert_eq!(
            (&found["frame"].values, &found["reference"].values),
            (&vec![frame], &vec![reference])
        );
        assert_eq!(found.vector(0, 2, 2), BACKWARD.map(|v| v * steps), "{flags}");
    }
    folder.run("motion clip.y4m --pair 0,4 -o o.csv").fails(1, &["clip.y4m", "no frame 4"]);
}

#[test]
fn partitions_give_all_four_sizes() {
    let folder = Folder::with_clip();
    let found = folder.motion("clip.y4m --partitions --range 5");
    for (array, block) in [
        ("vectors", "16"),
        ("vectors_16x8", "16x8"),
        ("vectors_8x16", "8x16"),
        ("vectors_8x8", "8"),
    ] {
        let alone =
            folder.motion(&format!("clip.y4m --search exhaustive --range 5 --block {block}"));
        assert_eq!(found[array], alone["vectors"], "{block}");
    }
    let csv = folder.run("motion clip.y4m --partitions -o - --format csv").succeeds();
    assert_eq!(csv.text().lines().count(), 1 + 3 * 24 * (1 + 2 + 2 + 4));
}

fn npy(header: &str, data: &[u8]) -> Vec<u8> {
    [b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), data]
        .concat()
}

#[test]
fn predictors_come_from_an_earlier_run_or_from_numpy() {
    let folder = Folder::new();
    folder.write("clip", y4m("W96 H64 Cmono", [0, 1, 3].map(|time| plane(96, 64, time))));
    folder.run("motion clip --search exhaustive -o earlier.npz").succeeds();
    let only = |file| format!("clip --search exhaustive --range 0 --predictors {file}");
    let found = folder.motion(&only("earlier.npz"));
    assert_eq!([0, 1].map(|pair| found.vector(pair, 2, 2)), [BACKWARD, BACKWARD.map(|v| 2.0 * v)]);

    let header = "{'descr': '>i2', 'fortran_order': False, 'shape': (4, 6, 2), }";
    folder.write("all.npy", npy(header, &[0, 7, 255, 254].repeat(24)));
    assert_eq!(folder.motion(&only("all.npy"))["vectors"].values, [7.0, -2.0].repeat(48));
    assert_eq!(
        folder.motion(&(only("all.npy") + " --partitions"))["vectors"].values,
        [7.0, -2.0].repeat(48)
    );

    for (file, cause) in [
        (npy(header, &[0; 95]), "cut short"),
        (npy(header, &[127; 96]), "not within 4096"),
        (npy(&header.replace(">i2", "<f4"), &[255; 192]), "NaN"),
        (npy(&header.replace("4, 6", "6, 4"), &[0; 96]), "needs [4, 6, 2]"),
        (npy(&header.replace("False", "True"), &[0; 96]), "Fortran"),
        (npy(&header.replace(">i2", "|O"), &[0; 96]), "holds"),
        (b"1,2\n3,4\n5,6\n".to_vec(), "not a NumPy"),
    ] {
        folder.write("bad.npy", file);
        folder.run(&format!("motion {} -o o.csv", only("bad.npy"))).fails(1, &["bad.npy", cause]);
    }
    folder.write("clip", grey_clip(96, 64, 4));
    folder.run(&format!("motion {} -o o.csv", only("earlier.npz"))).fails(1, &["2 pairs"]);
    let one_pair = format!("motion {} --pair 1,2 -o o.csv", only("earlier.npz"));
    folder.run(&one_pair).fails(1, &["2 pairs", "this search has one"]);
}

#[test]
fn wrong_usage_exits_with_2_before_any_work() {
    let folder = Folder::new();
    for (flags, word) in [
        ("", "--output"),
        ("-o -", "--format"),
        ("-o out.txt", ".npz"),
        ("-o o.npz --block 12", "block size"),
        ("-o o.npz --subpel 3", "1, 2, 4"),
        ("-o o.npz --search exhaustive --range 129", "128"),
        ("-o o.npz --search exhaustive --preset fast", "--preset"),
        ("-o o.npz --region 1,2,3", "4 whole numbers"),
        ("-o o.npz --frames 1", "--frames"),
        ("-o o.npz --style color", "pictures"),
        ("-o o.png --scale 0", "--scale"),
        ("-o o.png --partitions", ".npz or .csv"),
        ("-o o.npz --partitions --block 8", "16x16"),
        ("-o o.flo --direction backward", "forward"),
        ("-o o.y4m --predicted ./o.y4m", "two outputs"),
        ("-o %d.png --predicted 7.png", "two outputs"),
        ("-o %d.png --residual ./%04d.png", "two outputs"),
        ("-o o.npz --region 8,8,0,8", "empty"),
        ("-o o.npz --device=", "--device"),
        ("- -o o.npz --predictors -", "only one"),
        ("--predicted p.npz", ".y4m or .png"),
    ] {
        folder.run(&format!("motion absent.y4m {flags}")).fails(2, &[word]);
    }
    folder.run("decode absent.jpg -o o.ppm --max-pixels 268435457").fails(2, &["268435456"]);
    folder.run("demo -o demo.jpg").fails(2, &[".png"]);
    assert!(folder.names().is_empty());
}

#[test]
fn a_number_in_the_name_of_a_whole_clip_stands_for_itself() {
    let folder = Folder::with_clip();
    assert!(folder.run("motion clip.y4m -o %d.npz").succeeds().stderr.contains("this very name"));
    assert_eq!(folder.names(), ["%d.npz", "clip.y4m"]);
}

#[cfg(target_os = "linux")]
#[test]
fn two_outputs_cannot_meet_in_a_link_or_in_standard_output() {
    let folder = Folder::with_clip();
    std::os::unix::fs::symlink("new.y4m", folder.path("link.y4m")).unwrap();
    for outputs in [
        "link.y4m --predicted new.y4m",
        "- --format y4m --predicted /dev/stdout",
        "- --format csv --predicted out.y4m >out.y4m",
    ] {
        folder
            .run_shell(&format!("\"$0\" motion clip.y4m -o {outputs}"))
            .fails(2, &["two outputs"]);
    }
    folder.run("motion clip.y4m -o /dev/null --format csv --predicted /dev/null").succeeds();
    folder
        .run("motion clip.y4m -o %02d.png --predicted 1.png --residual r%d.png --frames 2")
        .succeeds();
}
