//! `macroblock decode` on many files, and at other sizes.

use macroblock_testkit::{filter, flat_jpeg, shared};

use crate::support::{Folder, decode_png};

/// The values of a `.npy` file that has this `shape`.
fn values<'a>(file: &'a [u8], shape: &str) -> &'a [u8] {
    let (header, values) = file.split_at(10 + usize::from(file[8]));
    let header = String::from_utf8_lossy(header);
    assert!(header.contains("'|u1'") && header.contains(&format!("({shape}, )")), "{header}");
    values
}

fn flat(levels: &[u8], len: usize) -> Vec<u8> {
    levels.iter().flat_map(|&level| vec![level; len]).collect()
}

/// Five files of which the second is a PNG image and the third is broken.
fn data_set() -> Folder {
    let folder = Folder::new();
    std::fs::create_dir(folder.path("set")).unwrap();
    folder.write("plain.pgm", [&b"P5 9 7 255\n"[..], &[20; 63]].concat());
    folder.run("decode plain.pgm -o set/2.jpg --format png").succeeds();
    for (name, file) in [
        ("1", flat_jpeg(40, 30, 10)),
        ("3", b"text".to_vec()),
        ("4.x", flat_jpeg(8, 90, 40)),
        ("10", flat_jpeg(40, 30, 50)),
    ] {
        folder.write(&format!("set/{name}.jpg"), file);
    }
    folder
}

#[test]
fn a_bad_file_leaves_zeros_and_shifts_no_other() {
    let folder = data_set();
    let run = folder.run("decode set --resize 6x4 -o a.npy");
    assert!(run.status == Some(3) && run.stderr.contains("3.jpg: not a JPEG"), "{}", run.stderr);
    assert_eq!(values(&folder.read("a.npy"), "5, 4, 6, 3"), flat(&[10, 20, 0, 40, 50], 72));
    let run =
        folder.run("decode absent.jpg set/10.jpg set/1.jpg set/3.jpg --gray --format npy -o -");
    assert_eq!(
        (run.status, values(&run.stdout, "4, 30, 40, 1")),
        (Some(3), &flat(&[0, 50, 10, 0], 1200)[..])
    );

    folder.run("decode set --resize 6x4 --strict -o b.npy").fails(1, &["3.jpg"]);
    folder.run("decode set -o b.npy").fails(1, &["4.x.jpg: it is 8x90", "resize"]);
    folder
        .run("decode set/1.jpg set/10.jpg --crop 35,0,6,6 -o b.npy")
        .fails(1, &["not inside", "none of"]);
    folder.run("decode set --crop 1,1,0,5 -o b.npy").fails(2, &["empty"]);
    folder.run("decode set --resize 70000x1 -o b.npy").fails(2, &["limit"]);
    assert!(!folder.path("b.npy").exists());
}

#[test]
fn a_folder_gets_a_picture_for_each_stem() {
    let folder = data_set();
    assert_eq!(folder.run("decode set --scale 1/2 -o small/").status, Some(3));
    for (stem, size, level) in
        [("1", (20, 15), 10), ("2", (5, 4), 20), ("4.x", (4, 45), 40), ("10", (20, 15), 50)]
    {
        let (width, height, pixels) = decode_png(&folder.read(&format!("small/{stem}.png")));
        assert!((width, height) == size && pixels.iter().all(|&found| found == level), "{stem}");
    }
    assert!(!folder.path("small/3.png").exists());
    folder.run("decode set/1.jpg small/1.png -o other/").fails(2, &["both be written"]);
    folder.run("decode small --scale 1/2 -o small").fails(2, &["also an input"]);
}

#[test]
fn the_frames_of_a_clip_make_an_array() {
    let folder = Folder::with_clip();
    let lost = [&flat_jpeg(32, 16, 0)[..80], &[0xFF, 0xD9]].concat();
    let clip = [flat_jpeg(32, 16, 10), lost, flat_jpeg(32, 16, 30)].concat();
    folder.write("clip.mjpeg", &clip);
    assert_eq!(folder.run("decode clip.mjpeg --crop 3,2,5,4 -o a.npy").status, Some(3));
    assert_eq!(values(&folder.read("a.npy"), "3, 4, 5, 3"), flat(&[10, 0, 30], 60));
    assert_eq!(
        folder.pipe("decode - --crop 3,2,5,4 --format npy -o -", clip).stdout,
        folder.read("a.npy")
    );
    folder.run("decode clip.y4m --frames 2 --resize 10x6 --gray -o b.npy").succeeds();
    assert_eq!(values(&folder.read("b.npy"), "2, 6, 10, 1").len(), 120);
}

#[test]
fn a_scaled_picture_is_the_file_that_djpeg_writes() {
    let Some(path) = shared("jpeg/jpeg-decoder/benches/tower.jpg") else { return };
    let (folder, file) = (Folder::new(), std::fs::read(path).unwrap());
    let Some(expected) = filter("djpeg", &["-pnm", "-scale", "1/4"], &file) else { return };
    assert!(folder.pipe("decode - --scale 1/4 -o -", file).succeeds().stdout == expected.stdout);
}

#[test]
fn twelve_bits_stay_in_a_picture_and_are_rounded_in_an_array() {
    let Some(path) = shared("jpeg/jpegsuite/extended_huffman/8x8x12_grayscale_white.jpg") else {
        return;
    };
    let folder = Folder::new();
    folder.write("a.jpg", std::fs::read(path).unwrap());
    for output in ["a.pgm", "out/ --format pgm", "a.npy"] {
        folder.run(&format!("decode a.jpg -o {output}")).succeeds();
    }
    let expected = [&b"P5\n8 8\n4095\n"[..], &[15, 255].repeat(64)].concat();
    assert!(folder.read("a.pgm") == expected && folder.read("out/a.pgm") == expected);
    assert_eq!(values(&folder.read("a.npy"), "1, 8, 8, 3"), [255; 192]);
}
