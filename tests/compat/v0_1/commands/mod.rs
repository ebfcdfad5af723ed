//! The command line as of release 0.1. The program's own package runs these.

mod decode;
mod motion;
mod npz;
mod reports;

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

fn stored(name: &str) -> Vec<u8> {
    fs::read(data_folder().join(name)).unwrap()
}

fn data_folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/compat/v0_1/data")
}

/// A folder with a copy of the stored files, in which command lines run.
struct Desk(PathBuf);

impl Desk {
    fn new(name: &str) -> Self {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("compat-0.1").join(name);
        let _ = fs::remove_dir_all(&folder);
        fs::create_dir_all(&folder).unwrap();
        for file in fs::read_dir(data_folder()).unwrap().map(Result::unwrap) {
            fs::write(folder.join(file.file_name()), fs::read(file.path()).unwrap()).unwrap();
        }
        Self(folder)
    }

    /// The words of `line` are the arguments, and it may end in `< FILE`.
    fn attempt(&self, line: &str) -> Output {
        let (words, input) = line.split_once(" < ").unwrap_or((line, ""));
        let mut program = Command::new(env!("CARGO_BIN_EXE_macroblock"));
        program.args(words.split_whitespace()).current_dir(&self.0);
        // Drivers are kept out, since a software one takes long to compile its kernels.
        for variable in ["OCL_ICD_VENDORS", "VK_DRIVER_FILES", "XDG_CACHE_HOME"] {
            program.env(variable, self.0.join("nothing"));
        }
        program.stdin(match input {
            "" => Stdio::null(),
            name => File::open(self.0.join(name)).unwrap().into(),
        });
        program.output().unwrap()
    }

    /// Runs a line that must succeed, and returns its standard output.
    fn run(&self, line: &str) -> Vec<u8> {
        let Output { status, stdout, stderr } = self.attempt(line);
        assert!(status.success(), "{line}: {}", String::from_utf8_lossy(&stderr));
        stdout
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.0.join(name)).unwrap()
    }
}

/// The tags of a Y4M file's header, and its frames with their markers.
fn split_y4m(file: &[u8]) -> (Vec<&str>, &[u8]) {
    let end = file.iter().position(|&byte| byte == b'\n').unwrap();
    (str::from_utf8(&file[..end]).unwrap().split(' ').collect(), &file[end + 1..])
}

fn png_size(file: &[u8]) -> [u32; 2] {
    assert!(file.starts_with(b"\x89PNG\r\n\x1a\n"));
    [16, 20].map(|at| u32::from_be_bytes(file[at..at + 4].try_into().unwrap()))
}

#[test]
fn the_exit_status_says_what_happened() {
    let desk = Desk::new("status");
    for (line, status) in [
        ("--help", 0),
        ("-V", 0),
        ("--version", 0),
        ("motion -h", 0),
        ("help decode", 0),
        ("motion absent.y4m -o out.npz", 1),
        ("motion clip.y4m --device no-such-card -o out.npz", 1),
        ("decode motion.csv -o out.ppm", 1),
        ("motion clip.y4m --no-such-flag -o out.npz", 2),
        ("motion clip.y4m --block 0 -o out.npz", 2),
        ("motion", 2),
    ] {
        let output = desk.attempt(line);
        assert_eq!(output.status.code(), Some(status), "{line}");
        assert_eq!((output.stdout.is_empty(), output.stderr.is_empty()), (status > 0, status == 0));
    }
    for quiet in ["-q", "--quiet"] {
        let output = desk.attempt(&format!("{quiet} motion clip.y4m --backend cpu -o out.npz"));
        assert!(output.status.success() && output.stdout.is_empty() && output.stderr.is_empty());
    }
}
