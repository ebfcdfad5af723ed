//! A crop or a reduction of a sequential picture needs its output and a few rows.

use macroblock::jpeg::DecodeOptions;
use macroblock::{BackendKind, Engine, Region, Scale};
use macroblock_testkit::{Counting, alone, filter};

#[test]
fn a_part_of_a_tall_picture_takes_little_memory() {
    alone(|| {
        let (width, height) = (320, 8000);
        let noise = (0..3 * width * height).map(|at: u32| (at.wrapping_mul(at) % 251) as u8);
        let ppm = Vec::from_iter(format!("P6 {width} {height} 255\n").bytes().chain(noise));
        let scans = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&scans, "0;1;2;").unwrap();
        for arguments in [&[][..], &["-scans", scans.path().to_str().unwrap()]] {
            let Some(file) = filter("cjpeg", arguments, &ppm) else { return };
            assert!(file.stdout.len() > 1 << 20);
            let new = DecodeOptions::new;
            for options in [
                new().with_crop(Region::new(9, 7000, 99, 99)),
                new().with_scale(Scale::Eighth),
                new().with_resize(100, 200),
            ] {
                let engine =
                    Engine::builder().require(BackendKind::Cpu).threads(1).build().unwrap();
                let (image, peak) =
                    Counting::peak_during(|| engine.decode_jpeg(&file.stdout, &options).unwrap());
                assert!(peak < image.data().len() + 600_000, "{peak} bytes with {options:?}");
            }
        }
    });
}
