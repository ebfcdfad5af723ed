//! What release 0.2 added to the command line. The program's own package runs these.

#[path = "../scene.rs"]
mod scene;

use std::fs;
use std::io::{Cursor, Read};
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::Value;

/// A folder in which command lines run. Its `clip.y4m` has four grey frames of 96x64, which move 4
/// pixels to the right, and `photos` has two pictures of 51x37.
struct Desk(PathBuf);

impl Desk {
    fn new(name: &str) -> Self {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("compat-0.2").join(name);
        let _ = fs::remove_dir_all(&folder);
        fs::create_dir_all(folder.join("photos")).unwrap();
        let mut clip = b"YUV4MPEG2 W96 H64 F25:1 Cmono\n".to_vec();
        for number in 0..4 {
            clip.extend(b"FRAME\n");
            clip.extend(
                (0..96 * 64).map(|at| scene::landscape(at % 96 + 400 - 4 * number, at / 96)),
            );
        }
        fs::write(folder.join("clip.y4m"), clip).unwrap();
        let data = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/compat/v0_1/data");
        for name in ["420.jpg", "gray.jpg"] {
            fs::write(folder.join("photos").join(name), fs::read(data.join(name)).unwrap())
                .unwrap();
        }
        Self(folder)
    }

    fn attempt(&self, line: &str) -> Output {
        let mut program = Command::new(env!("CARGO_BIN_EXE_macroblock"));
        program.args(line.split_whitespace()).args(["--backend", "cpu"]).current_dir(&self.0);
        program.env("XDG_CACHE_HOME", self.0.join("cache")).output().unwrap()
    }

    /// Runs a line that must succeed, and returns its standard output.
    fn run(&self, line: &str) -> Vec<u8> {
        let Output { status, stdout, stderr } = self.attempt(line);
        assert!(status.success(), "{line}: {}", String::from_utf8_lossy(&stderr));
        stdout
    }

    fn json(&self, line: &str) -> Vec<Value> {
        let text = String::from_utf8(self.run(line)).unwrap();
        text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.0.join(name)).unwrap()
    }

    /// The data of an array of `out.npz`.
    fn array(&self, name: &str, dtype: &str, shape: &str) -> Vec<u8> {
        let (mut archive, mut npy) =
            (zip::ZipArchive::new(Cursor::new(self.read("out.npz"))).unwrap(), Vec::new());
        archive.by_name(&format!("{name}.npy")).expect(name).read_to_end(&mut npy).unwrap();
        data_of(&npy, dtype, shape)
    }
}

/// The data of an `.npy` file, which must have this type and shape.
fn data_of(npy: &[u8], dtype: &str, shape: &str) -> Vec<u8> {
    let (header, data) = npy[10..].split_at(u16::from_le_bytes([npy[8], npy[9]]).into());
    let header = str::from_utf8(header).unwrap().replace(' ', "").replace(",)", ")");
    assert!(header.contains(dtype) && header.contains(&format!("({shape})")), "{header}");
    data.to_vec()
}

/// The rounded vector in the middle of the first 96x64 pixels of flow.
fn middle(flow: &[u8]) -> [f32; 2] {
    [0, 1].map(|axis| f32::from_le_bytes(flow.as_chunks().0[2 * (32 * 96 + 48) + axis]).round())
}

/// The rate of a Y4M file, and the samples of each of its grey 96x64 frames.
fn frames_of(file: &[u8]) -> (&str, Vec<&[u8]>) {
    let end = file.iter().position(|&byte| byte == b'\n').unwrap();
    let rate = str::from_utf8(&file[..end]).unwrap().split(' ').find(|tag| tag.starts_with('F'));
    (rate.unwrap(), file[end + 1..].chunks(6 + 96 * 64).map(|frame| &frame[6..]).collect())
}

#[test]
fn flow_has_its_arrays_and_formats() {
    let desk = Desk::new("flow");
    desk.run("flow clip.y4m --preset accurate --both-directions -o out.npz");
    for (prefix, right) in [("", 4.0), ("reverse_", -4.0)] {
        assert_eq!(middle(&desk.array(&format!("{prefix}flow"), "<f4", "3,64,96,2")), [right, 0.0]);
        desk.array(&format!("{prefix}confidence"), "<f4", "3,64,96");
        desk.array(&format!("{prefix}occlusion"), "b1", "3,64,96");
    }
    assert_eq!(desk.array("frame", "<i8", "3"), [0, 1, 2].map(i64::to_le_bytes).concat());
    assert_eq!(desk.array("reference", "<i8", "3"), [1, 2, 3].map(i64::to_le_bytes).concat());
    assert_eq!(desk.array("time", "<f8", "3"), [0.0, 0.04, 0.08].map(f64::to_le_bytes).concat());
    assert_eq!(desk.array("damaged", "b1", "3"), [0; 3]);

    desk.run("flow clip.y4m --direction backward -o %04d.flo");
    assert_eq!(middle(&desk.read("0003.flo")[12..]), [-4.0, 0.0]);
    assert!(
        desk.run("flow clip.y4m --pair 0,1 --scale 8 -o - --format png").starts_with(b"\x89PNG")
    );
}

#[test]
fn every_input_has_numbers_and_times() {
    let desk = Desk::new("inputs");
    fs::create_dir(desk.0.join("frames")).unwrap();
    desk.run("decode clip.y4m -o frames/%d.png");
    for input in [
        "clip.y4m",
        "frames",
        "frames/%d.png",
        "frames/0.png frames/1.png frames/2.png frames/3.png",
    ] {
        desk.run(&format!(
            "motion {input} --start 0.03 --end 0.11 --orientation stored --strict -o out.npz"
        ));
        assert_eq!(desk.array("frame", "<i8", "1"), 2_i64.to_le_bytes(), "{input}");
        assert_eq!(desk.array("time", "<f8", "1"), 0.08_f64.to_le_bytes(), "{input}");
        assert_eq!(desk.array("damaged", "b1", "1"), [0]);
    }
}

#[test]
fn analyze_and_shots_have_their_keys_and_formats() {
    let desk = Desk::new("reports");
    let pairs = desk.json("analyze clip.y4m --json --heatmap heat.png");
    let first = &pairs[0];
    assert!(
        pairs.len() == 3
            && first["frame"] == 1
            && first["time"] == 0.04
            && first["damaged"] == false
    );
    assert!(first["moving"].as_f64().unwrap() < 0.1 && first["boxes"].is_array());
    assert!(desk.read("heat.png").starts_with(b"\x89PNG"));
    desk.run("analyze clip.y4m -o pairs.csv");
    assert!(
        desk.read("pairs.csv")
            .starts_with(b"frame,cut,dx,dy,rotation,scale,confidence,time,damaged,moving,boxes")
    );

    let shot = &desk.json("shots clip.y4m --json --min-length 1 --region 0,0,80,64")[0];
    assert!(shot["first"] == 0 && shot["last"] == 3 && shot["transition"] == "none");
    assert!(shot["start"] == 0.0 && shot["end"] == 0.16);
    assert!(
        desk.run("shots clip.y4m -o - --format csv")
            .starts_with(b"shot,first,last,start,end,transition,file")
    );
    desk.run("shots clip.y4m -o shots.edl");
    assert!(String::from_utf8(desk.read("shots.edl")).unwrap().contains("00:00:00:00 00:00:00:04"));
}

#[test]
fn filters_take_their_flags() {
    let desk = Desk::new("filters");
    let clip = desk.read("clip.y4m");
    // Where a frame of the output must be the input's second, its number is given.
    for (line, rate, count, kept) in [
        ("interpolate --preset fast", "F50:1", 8, Some(2)),
        ("interpolate --factor 3", "F75:1", 12, Some(3)),
        ("interpolate --fps 50", "F50:1", 8, Some(2)),
        ("interpolate --slow 2", "F25:1", 8, Some(2)),
        ("denoise --strength 0", "F25:1", 4, Some(1)),
        ("denoise --sigma 5 --radius 1 --preset fast --frames 2", "F25:1", 2, None),
        ("stabilize --smooth 0.5 --max-zoom 1.1", "F25:1", 4, None),
        ("stabilize --tripod", "F25:1", 4, None),
    ] {
        let made = desk.run(&format!("{line} clip.y4m -o -"));
        let (made_rate, frames) = frames_of(&made);
        assert_eq!((made_rate, frames.len()), (rate, count), "{line}");
        assert!(kept.is_none_or(|kept| frames[kept] == frames_of(&clip).1[1]), "{line}");
    }
}

#[test]
fn decode_makes_thumbnails_and_batches() {
    let desk = Desk::new("decode");
    for (flags, size) in
        [("--scale 1/2", "26 19"), ("--scale 1/8", "7 5"), ("--crop 5,7,9,3", "9 3")]
    {
        let picture = desk.run(&format!("decode photos/420.jpg {flags} -o -"));
        assert!(picture.starts_with(format!("P6\n{size}\n").as_bytes()), "{flags}");
    }
    for fit in ["stretch", "crop", "pad"] {
        desk.run(&format!("decode photos --resize 8x6 --fit {fit} -o out.npy"));
        let first =
            desk.run(&format!("decode photos/420.jpg --resize 8x6 --fit {fit} -o - --format raw"));
        assert_eq!(data_of(&desk.read("out.npy"), "u1", "2,6,8,3")[..144], first);
    }
    desk.run("decode photos --scale 1/4 -o small/");
    assert!(desk.read("small/gray.png").starts_with(b"\x89PNG"));
}

#[test]
fn damage_has_its_own_exit_status() {
    let desk = Desk::new("damage");
    fs::write(desk.0.join("photos/text.jpg"), "text").unwrap();
    assert_eq!(desk.attempt("decode photos --strict -o out.npy").status.code(), Some(1));
    assert_eq!(desk.attempt("decode photos -o out.npy").status.code(), Some(3));
    assert!(data_of(&desk.read("out.npy"), "u1", "3,37,51,3").ends_with(&[0; 3 * 51 * 37]));
}
