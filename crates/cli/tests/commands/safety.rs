//! Nothing is lost and nothing is left behind, however a run ends.

use std::fs;
use std::io::{Read, Write};
use std::os::unix::fs::{FileTypeExt, PermissionsExt, symlink};
use std::os::unix::process::ExitStatusExt;
use std::process::Child;
use std::thread;
use std::time::{Duration, Instant};

use crate::npz::Npz;
use crate::support::{Folder, PATIENCE, finish, grey_clip, is_heeded, jpeg};

/// Each way to write a file, and the file. `INPUT` is Motion-JPEG.
const WRITERS: [(&str, &str); 15] = [
    ("motion INPUT -o", "out.npz"),
    ("motion INPUT -o", "out.csv"),
    ("motion INPUT -o", "out.flo"),
    ("motion INPUT -o", "out.png"),
    ("motion INPUT -o", "out.y4m"),
    ("motion INPUT --predicted", "out.y4m"),
    ("motion INPUT --predicted", "out.png"),
    ("motion INPUT --residual", "out.npz"),
    ("motion INPUT --residual", "out.y4m"),
    ("motion INPUT --residual", "out.png"),
    ("decode INPUT -o", "out.ppm"),
    ("decode INPUT -o", "out.pgm"),
    ("decode INPUT -o", "out.png"),
    ("decode INPUT -o", "out.raw"),
    ("decode INPUT -o", "out.y4m"),
];

fn mjpeg(frames: usize) -> Vec<u8> {
    (0..frames).flat_map(jpeg).collect()
}

/// A folder with three frames of Motion-JPEG in `clip`.
fn with_mjpeg() -> Folder {
    let folder = Folder::new();
    folder.write("clip", mjpeg(3));
    folder
}

#[test]
fn a_full_disk_leaves_the_old_file_whole() {
    let numbered = [("motion INPUT -o %d.flo #", "0.flo"), ("decode INPUT -o %d.png #", "0.png")];
    for (line, name) in WRITERS.into_iter().chain(numbered).chain([("demo -o", "out.png")]) {
        let (folder, line) = (with_mjpeg(), line.replace("INPUT", "clip"));
        folder.write(name, "earlier");
        let before = folder.names();
        let frames = if line.starts_with("motion") { "--frames 2" } else { "--frames 1" };
        let frames = if line.starts_with("demo") { "" } else { frames };
        let script = format!("ulimit -f 1; exec \"$0\" --backend cpu {line} {name} {frames}");
        folder.run_shell(&script).fails(1, &[name, "cannot write"]);
        assert_eq!((folder.read(name), folder.names()), (b"earlier".to_vec(), before), "{line}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn one_output_that_fails_keeps_the_others_from_replacing_files() {
    let folder = with_mjpeg();
    folder.write("out.csv", "earlier");
    folder.run("motion clip -o out.csv --predicted /dev/full").fails(1, &["/dev/full", "No space"]);
    assert_eq!((folder.read("out.csv"), folder.names().len()), (b"earlier".to_vec(), 2));
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_standard_output_is_a_failure() {
    let folder = with_mjpeg();
    let piped = |command, format| format!("{command} clip -o - --format {format}");
    let motion = ["npz", "csv", "flo", "png", "y4m"].map(|format| piped("motion", format));
    let decode = ["ppm", "pgm", "png", "raw", "y4m"].map(|format| piped("decode", format));
    let others = [
        "analyze clip",
        "analyze clip --json",
        "completions bash",
        "demo",
        "devices",
        "devices --json",
        "verify --quick --only idct",
        "--help",
    ];
    for line in motion.iter().chain(&decode).map(String::as_str).chain(others) {
        let full = fs::File::options().write(true).open("/dev/full").unwrap();
        finish(folder.command(line).stdout(full).spawn().unwrap())
            .fails(1, &["standard output", "No space"]);
    }
}

fn wait_until(mut happened: impl FnMut() -> bool) {
    let started = Instant::now();
    while !happened() {
        assert!(started.elapsed() < PATIENCE);
        thread::sleep(Duration::from_millis(10));
    }
}

/// Starts a run that has opened `name` and waits for a second frame, and sends it `signal`.
fn signalled(folder: &Folder, prelude: &str, (line, name): (&str, &str), signal: i32) -> Child {
    folder.write(name, "earlier");
    let line = line.replace("INPUT", "-");
    let mut command = folder.shell(&format!("{prelude} exec \"$0\" --backend cpu {line} {name}"));
    let mut child = command.spawn().unwrap();
    child.stdin.as_mut().unwrap().write_all(&mjpeg(1)).unwrap();
    wait_until(|| folder.names().len() > 1);
    folder.run_shell(&format!("kill -{signal} {}", child.id())).succeeds();
    child
}

#[test]
fn an_interrupt_leaves_the_old_file_whole() {
    let signals = [libc::SIGTERM, libc::SIGHUP];
    let signals = Vec::from_iter(signals.into_iter().filter(|&signal| is_heeded(signal)));
    assert!(signals.contains(&libc::SIGTERM));
    for (writer, &signal) in WRITERS.into_iter().zip(signals.iter().cycle()) {
        let folder = Folder::new();
        // Waiting closes the input, as the same signal would by stopping the program before the pipe.
        let output = signalled(&folder, "", writer, signal).wait_with_output().unwrap();
        assert_eq!(output.status.signal(), Some(signal), "{writer:?}");
        assert!(String::from_utf8_lossy(&output.stderr).contains("interrupted"));
        assert_eq!((folder.read(writer.1), folder.names().len()), (b"earlier".to_vec(), 1));
    }
}

#[cfg(target_os = "linux")]
#[test]
fn an_interrupt_stops_a_run_whose_messages_nobody_reads() {
    let folder = with_mjpeg();
    let script = "exec \"$0\" --backend cpu motion clip -o - --format flo 2>&1";
    let (mut reader, mut writer) = std::io::pipe().unwrap();
    let mut child = folder.shell(script).stdout(writer.try_clone().unwrap()).spawn().unwrap();
    reader.read_exact(&mut [0]).unwrap();
    // This fills what room the program has left, and ends when the pipe is closed.
    thread::spawn(move || while writer.write_all(&[0]).is_ok() {});
    thread::sleep(Duration::from_millis(100));
    folder.run_shell(&format!("kill {}", child.id())).succeeds();
    wait_until(|| child.try_wait().unwrap().is_some());
    assert_eq!(child.wait().unwrap().signal(), Some(libc::SIGTERM));
}

#[test]
fn an_ignored_hangup_stays_ignored() {
    let folder = Folder::new();
    let writer = ("decode INPUT -o", "out.pgm");
    finish(signalled(&folder, "trap '' HUP;", writer, libc::SIGHUP)).succeeds();
    assert!(folder.read("out.pgm").starts_with(b"P5"));
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let folder = Folder::new();
    folder.write("clip", grey_clip(128, 128, 12));
    for format in ["csv", "npz", "flo", "png", "y4m"] {
        let mut child = folder
            .command(&format!("motion clip --block 4 -o - --format {format}"))
            .spawn()
            .unwrap();
        child.stdout.take().unwrap().read_exact(&mut [0]).unwrap();
        assert_eq!(finish(child).succeeds().stderr, "", "{format}");
    }
}

#[test]
fn the_output_is_never_the_input() {
    let refused = |folder: &Folder, line: &str| {
        let before = (folder.read("clip"), folder.names());
        folder.run_shell(&format!("\"$0\" --backend cpu {line}")).fails(2, &["also an input"]);
        assert!((folder.read("clip"), folder.names()) == before, "{line}");
    };
    for (line, name) in WRITERS {
        let folder = with_mjpeg();
        let soft = format!("soft-{name}");
        symlink("clip", folder.path(&soft)).unwrap();
        fs::hard_link(folder.path("clip"), folder.path(name)).unwrap();
        refused(&folder, &format!("{} {soft}", line.replace("INPUT", "clip")));
        refused(&folder, &format!("{} {name}", line.replace("INPUT", &soft)));
        refused(&folder, &format!("{} {name} < clip", line.replace("INPUT", "-")));
    }
    let folder = with_mjpeg();
    folder.write("other", mjpeg(1));
    folder.write("second", mjpeg(1));
    folder.run("motion other other -o vectors.npz").succeeds();
    fs::hard_link(folder.path("clip"), folder.path("0")).unwrap();
    for line in [
        "motion clip -o ./clip --format csv",
        "motion other second -o second --format csv",
        "motion clip --predictors vectors.npz -o vectors.npz",
        "motion clip -o %d --format flo",
        "decode clip -o %d --format png",
        "motion clip -o - --format y4m >> clip",
        "decode clip -o /dev/stdout --format raw >> clip",
        "analyze clip >> clip",
        "bench clip >> clip",
    ] {
        refused(&folder, line);
    }
}

#[test]
fn links_and_permissions_survive() {
    let folder = Folder::with_clip();
    folder.write("real.csv", "earlier");
    fs::set_permissions(folder.path("real.csv"), fs::Permissions::from_mode(0o640)).unwrap();
    symlink("real.csv", folder.path("link.csv")).unwrap();
    let script = "umask 022; for out in link.csv new.csv; do \"$0\" --backend cpu motion clip.y4m -o $out; done";
    folder.run_shell(script).succeeds();
    assert!(
        folder.path("link.csv").is_symlink() && folder.read("real.csv") == folder.read("new.csv")
    );
    let mode = |name| fs::metadata(folder.path(name)).unwrap().permissions().mode() & 0o777;
    assert_eq!([mode("real.csv"), mode("new.csv")], [0o640, 0o644]);
    folder.run("motion clip.y4m -o absent/out.csv").fails(1, &["absent/out.csv", "cannot create"]);
}

#[test]
fn a_named_pipe_is_written_in_place() {
    let folder = Folder::with_clip();
    folder.run_shell("mkfifo pipe.npz").succeeds();
    let child = folder.command("motion clip.y4m -o pipe.npz").spawn().unwrap();
    assert!(Npz::parse(&folder.read("pipe.npz")) == folder.motion("clip.y4m"));
    finish(child).succeeds();
    assert!(fs::metadata(folder.path("pipe.npz")).unwrap().file_type().is_fifo());
}

#[test]
fn a_closed_pipe_that_cuts_another_output_short_is_a_failure() {
    let folder = Folder::new();
    folder.write("clip", grey_clip(128, 128, 12));
    folder.write("kept.npz", "old");
    let mut child = folder.command("motion clip -o kept.npz --predicted -").spawn().unwrap();
    child.stdout.take().unwrap().read_exact(&mut [0]).unwrap();
    finish(child).fails(1, &["pipe", "not finished"]);
    assert_eq!(folder.read("kept.npz"), b"old");
}
