//! `macroblock motion`. The stored files come from exhaustive searches, which are fixed for good.

use super::npz::array;
use super::{Desk, png_size, split_y4m, stored};

const SEARCH: &str = "motion clip.y4m --search exhaustive --range 4 --subpel 4";
const ARRAYS: [&str; 9] =
    ["vectors", "cost", "zero_cost", "texture", "frame", "reference", "block", "size", "origin"];

/// Confidence may improve, so only its form is held to.
fn assert_same(found: &[u8], name: &str, more: &[&str]) {
    let expected = stored(name);
    for key in ARRAYS.iter().chain(more) {
        assert_eq!(array(found, key), array(&expected, key), "{key} of {name}");
    }
    let confidence = array(found, "confidence");
    assert_eq!(confidence.shape, array(&expected, "cost").shape);
    assert!(confidence.floats().iter().all(|value| (0.0..=1.0).contains(value)));
}

#[test]
fn fields_are_reproduced_in_each_format() {
    let desk = Desk::new("formats");
    for format in ["npz", "csv", "flo --frames 2"] {
        desk.run(&format!("{SEARCH} -o out.{format}"));
    }
    assert_same(&desk.read("out.npz"), "motion.npz", &[]);
    assert_eq!(desk.read("out.csv"), stored("motion.csv"));
    assert_eq!(desk.read("out.flo"), stored("motion.flo"));

    let piped = SEARCH.replace("clip.y4m", "-");
    assert_same(&desk.run(&format!("{piped} -o - --format npz < clip.y4m")), "motion.npz", &[]);
    for flags in ["--backend auto", "--backend scalar", "--backend cpu --threads 3", "--device 1"] {
        let csv = desk.run(&format!("{SEARCH} {flags} --output - --format csv"));
        assert_eq!(csv, stored("motion.csv"), "{flags}");
    }
    desk.run(&format!("{SEARCH} -o flow%02d.flo"));
    let both = [stored("motion.flo"), desk.read("flow01.flo")].concat();
    assert_eq!(desk.read("flow00.flo"), stored("motion.flo"));
    assert_eq!(desk.run(&format!("{SEARCH} -o - --format flo")), both);
}

#[test]
fn a_named_gpu_backend_gives_the_same_or_fails() {
    let desk = Desk::new("gpus");
    for backend in ["opencl", "wgpu"] {
        let output = desk.attempt(&format!("{SEARCH} --backend {backend} -o - --format csv"));
        match output.status.code() {
            Some(0) => assert_eq!(output.stdout, stored("motion.csv"), "{backend}"),
            status => assert!(status == Some(1) && output.stdout.is_empty(), "{backend}"),
        }
    }
}

#[test]
fn every_option_keeps_its_meaning() {
    let desk = Desk::new("options");
    let options = "--search exhaustive --block 8x16 --range 3 --subpel 2 --metric satd --lambda 6 \
                   --region 10,17,30,12 --direction forward --consistency --frames 2";
    desk.run(&format!("motion clip.y4m {options} -o out.npz"));
    assert_same(&desk.read("out.npz"), "options.npz", &["inconsistency"]);

    desk.run(
        "motion clip.y4m --partitions --range 3 --subpel 1 --metric sad --pair 2,1 -o out.npz",
    );
    let parts = [
        "vectors_16x8",
        "vectors_8x16",
        "vectors_8x8",
        "cost_16x8",
        "texture_8x16",
        "zero_cost_8x8",
    ];
    assert_same(&desk.read("out.npz"), "partitions.npz", &parts);
}

#[test]
fn stored_predictors_are_read() {
    let desk = Desk::new("predictors");
    let vectors = array(&stored("motion.npz"), "vectors");
    let line =
        "motion clip.y4m --search exhaustive --range 0 --subpel 4 -o - --format npz --predictors";
    // A window of one offset finds the vectors of a wider one only if it starts from them.
    let from_archive = desk.run(&format!("{line} motion.npz"));
    assert_same(&from_archive, "predicted.npz", &[]);
    assert_same(&desk.run(&format!("{line} - < motion.npz")), "predicted.npz", &[]);
    let found = array(&from_archive, "vectors").floats();
    assert!(found.iter().zip(vectors.floats()).all(|(found, given)| (found - given).abs() < 1.5));

    // NumPy wrote these, from the same vectors.
    for name in ["numpy.npy", "numpy-compressed.npz"] {
        assert_same(&desk.run(&format!("{line} {name}")), "predicted.npz", &[]);
    }
}

#[test]
fn prediction_and_residual_are_reproduced() {
    let desk = Desk::new("compensation");
    desk.run(&format!("{SEARCH} --predicted out.y4m --residual out.npz"));
    for key in ["y", "cb", "cr", "frame", "reference"] {
        assert_eq!(array(&desk.read("out.npz"), key), array(&stored("residual.npz"), key), "{key}");
    }
    desk.run(&format!("{SEARCH} --predicted out%d.png --residual rest.y4m"));
    assert_eq!(png_size(&desk.read("out1.png")), [52, 36]);
    for (found, expected) in [("out.y4m", "predicted.y4m"), ("rest.y4m", "residual.y4m")] {
        let (found, expected) = (desk.read(found), stored(expected));
        let ((tags, frames), (old_tags, old_frames)) = (split_y4m(&found), split_y4m(&expected));
        assert!(frames == old_frames && old_tags.iter().all(|tag| tags.contains(tag)));
    }
}

#[test]
fn every_kind_of_input_gives_the_same_field() {
    let desk = Desk::new("inputs");
    desk.run("decode camera.mjpeg -o %d.pgm");
    desk.run("decode camera.mjpeg --gray -o %d.png");
    desk.run("decode camera.mjpeg -o all.pgm");
    desk.run("decode camera.mjpeg -o all.y4m");
    let field = |input: &str| {
        desk.run(&format!("motion {input} --search exhaustive --frames 2 -o - --format csv"))
    };
    let expected = field("camera.mjpeg");
    let first = str::from_utf8(&expected).unwrap().lines().nth(1).unwrap();
    assert!(first.starts_with("2,-1,16,16,10,9,8,8,0x0,8,4,4,"), "{first}");
    for input in ["camera.avi", "camera.mov", "all.pgm", "all.y4m", "0.pgm 1.pgm", "0.png 1.png"] {
        assert_eq!(field(input), expected, "{input}");
    }
    let photos = desk.run("motion 420.jpg gray.jpg --search exhaustive -o - --format npz");
    assert!(array(&photos, "vectors").floats().iter().all(|&value| value == 0.0));
}

#[test]
fn the_other_searches_find_the_motion() {
    let desk = Desk::new("searches");
    for flags in [
        "",
        "--search pyramid --preset fast --direction backward",
        "--preset balanced --block 16 --lambda 100",
        "--preset accurate",
        "--search hardware",
    ] {
        let archive = desk.run(&format!("motion camera.avi {flags} -o - --format npz"));
        let vectors = array(&archive, "vectors");
        assert_eq!(vectors.shape, [2, 2, 3, 2]);
        assert_eq!(array(&archive, "frame").integers(), [1, 2]);
        assert_eq!(array(&archive, "block").integers(), [16, 16]);
        let first = vectors.floats();
        assert!((first[0] - 2.0).abs() <= 0.5 && (first[1] - 1.0).abs() <= 0.5, "{flags}");
    }
}

#[test]
fn pictures_have_the_size_of_the_frames() {
    let desk = Desk::new("pictures");
    for style in ["arrows", "color", "cost", "residual"] {
        desk.run(&format!("motion clip.y4m --style {style} --scale 4.5 -o {style}%d.png"));
        assert_eq!(png_size(&desk.read(&format!("{style}2.png"))), [52, 36]);
    }
    let video = desk.run("motion clip.y4m -o - --format y4m");
    let (tags, frames) = split_y4m(&video);
    assert!(["YUV4MPEG2", "W52", "H36", "F25:1", "C444"].iter().all(|tag| tags.contains(tag)));
    assert_eq!(frames.len(), 2 * (6 + 3 * 52 * 36));
}
