//! Two still images as the input.

use std::io::Write;

use png::{BitDepth, ColorType};

use crate::npz::Npz;
use crate::support::{BACKWARD, Folder, decode_png, lines, luma, plane};

fn png(colour: ColorType, depth: BitDepth, bytes: &[u8]) -> Vec<u8> {
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, 96, 64);
    encoder.set_color(colour);
    encoder.set_depth(depth);
    if colour == ColorType::Indexed {
        encoder.set_palette(Vec::from_iter((0..=255).rev().flat_map(|level| [level; 3])));
    }
    encoder.write_header().unwrap().write_image_data(bytes).unwrap();
    file
}

fn each<const N: usize>(samples: &[u8], bytes: fn(u8) -> [u8; N]) -> Vec<u8> {
    samples.iter().copied().flat_map(bytes).collect()
}

fn pgm(samples: &[u8]) -> Vec<u8> {
    [b"P5\n# a comment\n96 64\n255\n", samples].concat()
}

type Encoder = fn(&[u8]) -> Vec<u8>;

fn search(folder: &Folder, encode: Encoder) -> Npz {
    folder.write("first.jpg", encode(&plane(96, 64, 0)));
    folder.write("second", encode(&plane(96, 64, 1)));
    folder.motion("first.jpg second")
}

#[test]
fn every_kind_of_image_gives_the_field_of_the_clip() {
    let folder = Folder::with_clip();
    let expected = folder.motion("clip.y4m --frames 2");
    let encoders: [Encoder; 8] = [
        pgm,
        |s| [b"P6 96 64 255 ", &each(s, |v| [v; 3])[..], b"\n"].concat(),
        |s| s.iter().fold("P2\r\n96 64\r\n255".to_owned(), |text, v| format!("{text} {v}")).into(),
        |s| png(ColorType::Grayscale, BitDepth::Eight, s),
        |s| png(ColorType::GrayscaleAlpha, BitDepth::Eight, &each(s, |v| [v, 9])),
        |s| png(ColorType::Rgb, BitDepth::Eight, &each(s, |v| [v; 3])),
        |s| png(ColorType::Rgba, BitDepth::Eight, &each(s, |v| [v, v, v, 9])),
        |s| png(ColorType::Indexed, BitDepth::Eight, &each(s, |v| [255 - v])),
    ];
    for (index, encode) in encoders.into_iter().enumerate() {
        assert!(search(&folder, encode) == expected, "encoder {index}");
    }
}

#[test]
fn deep_images_keep_their_depth() {
    let folder = Folder::new();
    let texture = search(&folder, pgm)["texture"].values[7];
    let encoders: [(Encoder, f64); 2] = [
        (
            |s| [b"P5 96 64 1023\n", &each(s, |v| (u16::from(v) * 4).to_be_bytes())[..]].concat(),
            4.0,
        ),
        (|s| png(ColorType::Grayscale, BitDepth::Sixteen, &each(s, |v| [v, 0])), 256.0),
    ];
    for (encode, gain) in encoders {
        let found = search(&folder, encode);
        assert_eq!((found.vector(0, 1, 1), found["texture"].values[7]), (BACKWARD, gain * texture));
    }
}

#[test]
fn images_one_after_another_are_a_clip() {
    let folder = Folder::with_clip();
    folder.write("all.pgm", Vec::from_iter((0..4).flat_map(|time| pgm(&plane(96, 64, time)))));
    assert!(folder.motion("all.pgm") == folder.motion("clip.y4m"));
}

#[test]
fn a_predicted_image_keeps_its_colours() {
    let folder = Folder::new();
    let colours = |time| each(&plane(96, 64, time), |v| [v, 200 - v / 2, 40]);
    folder.write("a.png", png(ColorType::Rgb, BitDepth::Eight, &colours(0)));
    folder.write("b.png", png(ColorType::Rgb, BitDepth::Eight, &colours(1)));
    folder.run("motion a.png b.png --search exhaustive --predicted p.png").succeeds();
    let middle = 3 * (40 * 96 + 20)..3 * (40 * 96 + 80);
    let (predicted, expected) = (decode_png(&folder.read("p.png")).2, colours(1));
    assert!(middle.into_iter().all(|at| predicted[at].abs_diff(expected[at]) <= 2));
}

#[test]
fn images_that_do_not_pair_are_refused() {
    let folder = Folder::with_clip();
    folder.write("a.pgm", pgm(&plane(96, 64, 0)));
    folder.write("b.pgm", b"P5 2 1 255 ab");
    folder.run("motion a.pgm b.pgm -o o.csv").fails(1, &["a.pgm is 96x64", "b.pgm is 2x1"]);
    folder.run("motion a.pgm -o o.csv").fails(1, &["a.pgm", "second image"]);
    folder.run("motion a.pgm clip.y4m -o o.csv").fails(1, &["clip.y4m", "several frames"]);
    folder.run("motion - - -o o.csv").fails(2, &["only one"]);
}

#[test]
fn a_change_of_size_ends_only_an_output_of_one_size() {
    let folder = Folder::new();
    let doubled = (0..192 * 128).map(|at| luma(at % 192 / 2, at / 192 / 2, 2));
    let doubled = b"P5 192 128 255 ".iter().copied().chain(doubled).collect();
    folder.write("all.pgm", [pgm(&plane(96, 64, 0)), pgm(&plane(96, 64, 1)), doubled].concat());
    let found = folder.motion("all.pgm --search exhaustive");
    assert_eq!([0, 1].map(|pair| found.vector(pair, 1, 1)), [BACKWARD; 2]);
    assert!(folder.run("analyze all.pgm").succeeds().stderr.contains("frame 2 is 192x128"));

    folder.write("out.raw", "earlier");
    folder.run("decode all.pgm --gray -o out.raw").fails(1, &["frame 2", "out.partial.raw"]);
    assert_eq!(folder.read("out.raw"), b"earlier");
    assert!(folder.read("out.partial.raw") == [plane(96, 64, 0), plane(96, 64, 1)].concat());

    // Not even the file that is being read is in the way.
    folder.write("out.partial.raw", folder.read("all.pgm"));
    folder.run("decode out.partial.raw -o out.raw").fails(1, &["went to", "out.partial-2.raw"]);
    assert!(folder.read("out.partial.raw") == folder.read("all.pgm"));
}

#[test]
fn pngs_one_after_another_are_a_clip() {
    let folder = Folder::new();
    let image = |time| png(ColorType::Grayscale, BitDepth::Eight, &plane(96, 64, time));
    folder.write("images", (0..3).flat_map(image).collect::<Vec<_>>());
    folder.write("clip", crate::support::grey_clip(96, 64, 3));
    let csv = |input: &str| folder.run(&format!("motion {input} -o - --format csv")).succeeds();
    assert_eq!(csv("images").text(), csv("clip").text());

    folder.write("cut", [&folder.read("images"), &image(3)[..200]].concat());
    let cut = csv("cut");
    assert!(cut.text() == csv("clip").text() && cut.stderr.contains("ends inside a frame"));

    let mut child = folder.command("analyze - --json --threads 4").spawn().unwrap();
    let mut next_line = lines(child.stdout.take().unwrap());
    child.stdin.as_mut().unwrap().write_all(&[image(0), image(1)].concat()).unwrap();
    assert!(next_line().starts_with("{\"frame\":1,"));
    assert!(child.wait().unwrap().success());
}
