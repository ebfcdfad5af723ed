//! JPEG files that the tests make with `cjpeg`.

use std::path::PathBuf;
use std::process::Command;

/// Numbers that look random, and depend only on the arguments.
pub fn hash(a: usize, b: usize) -> usize {
    let mixed = (a as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15)
        ^ (b as u64).wrapping_mul(0xC2B2_AE3D_27D4_EB4F);
    ((mixed ^ mixed >> 31).wrapping_mul(0xBF58_476D_1CE4_E5B9) >> 33) as usize
}

/// Coloured patches with a little noise.
pub fn patches(x: usize, y: usize) -> [u8; 3] {
    [0, 1, 2].map(|channel| (hash(x / 11, 3 * (y / 7) + channel) % 230 + hash(x, y) % 24) as u8)
}

pub struct Encoder {
    program: PathBuf,
    folder: tempfile::TempDir,
}

impl Encoder {
    pub fn find() -> Option<Self> {
        let program = macroblock_testkit::program("cjpeg")?;
        Some(Self { program, folder: tempfile::tempdir().unwrap() })
    }

    pub fn encode(
        &self,
        (width, height): (usize, usize),
        pixel: impl Fn(usize, usize) -> [u8; 3],
        flags: &str,
    ) -> Vec<u8> {
        let mut ppm = format!("P6 {width} {height} 255\n").into_bytes();
        (0..width * height).for_each(|at| ppm.extend_from_slice(&pixel(at % width, at / width)));
        std::fs::write(self.folder.path().join("in.ppm"), ppm).unwrap();
        std::fs::write(self.folder.path().join("apart"), "2; 0; 1;").unwrap();
        let mut cjpeg = Command::new(&self.program);
        cjpeg.current_dir(&self.folder).args(flags.split_whitespace()).arg("in.ppm");
        let output = cjpeg.output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        output.stdout
    }
}

/// The file without the second half of its data.
pub fn torn(file: &[u8]) -> Vec<u8> {
    [&file[..(scan_start(file) + file.len()) / 2], &[0xFF, 0xD9]].concat()
}

/// Where the header of the first scan starts.
pub fn scan_start(file: &[u8]) -> usize {
    file.windows(2).position(|pair| pair == [0xFF, 0xDA]).unwrap()
}
