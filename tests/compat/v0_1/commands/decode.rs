//! `macroblock decode`. The stored PPM and PGM files are those of `djpeg -dct int`.

use super::{Desk, png_size, split_y4m, stored};

#[test]
fn a_photo_is_reproduced_in_each_format() {
    let (desk, colour, grey) = (Desk::new("photo"), stored("420.ppm"), stored("420.pgm"));
    for format in ["ppm", "pgm", "png", "raw"] {
        desk.run(&format!("decode 420.jpg -o out.{format}"));
    }
    assert_eq!((desk.read("out.ppm"), desk.read("out.pgm")), (colour.clone(), grey.clone()));
    assert_eq!(desk.read("out.raw"), colour[colour.len() - 3 * 51 * 37..]);
    assert_eq!(png_size(&desk.read("out.png")), [51, 37]);
    assert_eq!(desk.run("decode - --output - < progressive.jpg"), colour);
    assert_eq!(desk.run("decode 420.jpg --entropy host --strict -o -"), colour);
    let luma = desk.run("decode arithmetic.jpg --entropy auto --gray --format raw -o -");
    assert_eq!(luma, grey[grey.len() - 51 * 37..]);
}

#[test]
fn a_video_is_reproduced_from_each_container() {
    let (desk, expected) = (Desk::new("video"), stored("camera.y4m"));
    for name in ["camera.mjpeg", "camera.avi", "camera.mov"] {
        let video = desk.run(&format!("decode {name} --format y4m -o -"));
        let ((tags, frames), (old_tags, old_frames)) = (split_y4m(&video), split_y4m(&expected));
        assert!(frames == old_frames && old_tags.iter().all(|tag| tags.contains(tag)), "{name}");
    }
    desk.run("decode camera.avi -o frame%04d.ppm");
    let each = ["frame0000.ppm", "frame0001.ppm", "frame0002.ppm"].map(|name| desk.read(name));
    assert_eq!(each.concat(), desk.run("decode camera.mov -o -"));
    assert_eq!(each[..2].concat(), desk.run("decode camera.mov --frames 2 -o -"));
}

#[test]
fn damage_warns_unless_it_is_refused() {
    let (desk, photo) = (Desk::new("damage"), stored("420.jpg"));
    std::fs::write(desk.0.join("cut.jpg"), &photo[..photo.len() - 100]).unwrap();
    let recovered = desk.attempt("decode cut.jpg -q -o -");
    assert!(recovered.status.code() == Some(3) && !recovered.stderr.is_empty());
    assert_eq!(recovered.stdout.len(), stored("420.ppm").len());
    for refused in [
        "cut.jpg --strict",
        "420.jpg --max-pixels 100",
        "420.jpg --max-frame-bytes 100",
        "progressive.jpg --max-scans 2",
        "420.jpg --entropy device --backend cpu",
    ] {
        assert_eq!(desk.attempt(&format!("decode {refused} -o 420.ppm")).status.code(), Some(1));
        assert_eq!(desk.read("420.ppm"), stored("420.ppm"), "{refused}");
    }
}
