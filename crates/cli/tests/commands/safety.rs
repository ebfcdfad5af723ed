//! Nothing is lost and nothing is left behind, however a run ends.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::os::unix::fs::{FileTypeExt, PermissionsExt, symlink};
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use crate::npz::Npz;
use crate::support::{Finished, Folder, PATIENCE, finish, grey_clip};

/// Runs a shell script in `folder`, with the program as `$0`.
fn shell(folder: &Folder, script: &str) -> Command {
    let mut command = Command::new("sh");
    command.args(["-c", script, env!("CARGO_BIN_EXE_macroblock")]).current_dir(folder.path(""));
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

fn run_shell(folder: &Folder, script: &str) -> Finished {
    finish(shell(folder, script).spawn().unwrap())
}

#[test]
fn a_full_disk_leaves_the_old_file_whole() {
    for name in ["out.npz", "out.csv", "out.flo", "out.png", "out.y4m"] {
        let folder = Folder::with_clip();
        folder.write(name, "earlier");
        let script = format!("ulimit -f 1; exec \"$0\" --backend cpu motion clip.y4m -o {name}");
        run_shell(&folder, &script).fails(1, &[name, "cannot write"]);
        assert_eq!(folder.read(name), b"earlier");
        assert_eq!(folder.names(), ["clip.y4m", name]);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_standard_output_is_a_failure() {
    let folder = Folder::with_clip();
    for line in ["motion clip.y4m -o - --format npz", "analyze clip.y4m", "completions bash"] {
        let full = File::options().write(true).open("/dev/full").unwrap();
        finish(folder.command(line).stdout(full).spawn().unwrap())
            .fails(1, &["standard output", "No space"]);
    }
}

/// Starts a run that has opened `out.csv` and waits for more frames, and sends it `signal`.
fn signalled(folder: &Folder, prelude: &str, signal: i32) -> std::process::Child {
    folder.write("out.csv", "earlier");
    let script = format!("{prelude} exec \"$0\" --backend cpu motion - -o out.csv");
    let mut child = shell(folder, &script).spawn().unwrap();
    child.stdin.as_mut().unwrap().write_all(&grey_clip(32, 32, 3)).unwrap();
    let started = Instant::now();
    while folder.names().len() < 2 {
        assert!(started.elapsed() < PATIENCE);
        thread::sleep(Duration::from_millis(10));
    }
    run_shell(folder, &format!("kill -{signal} {}", child.id())).succeeds();
    child
}

#[test]
fn an_interrupt_leaves_the_old_file_whole() {
    let folder = Folder::new();
    // Unlike SIGINT, this is not ignored in a background job. Waiting closes the input, as the
    // same signal would by stopping the program before the pipe.
    let output = signalled(&folder, "", libc::SIGTERM).wait_with_output().unwrap();
    assert_eq!(output.status.signal(), Some(libc::SIGTERM));
    assert!(String::from_utf8_lossy(&output.stderr).contains("interrupted"));
    assert_eq!((folder.read("out.csv"), folder.names().len()), (b"earlier".to_vec(), 1));
}

#[test]
fn an_ignored_hangup_stays_ignored() {
    let folder = Folder::new();
    finish(signalled(&folder, "trap '' HUP;", libc::SIGHUP)).succeeds();
    assert!(folder.read("out.csv").starts_with(b"framenum"));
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
    let folder = Folder::with_clip();
    let clip = folder.read("clip.y4m");
    symlink("clip.y4m", folder.path("soft.y4m")).unwrap();
    fs::hard_link(folder.path("clip.y4m"), folder.path("hard.y4m")).unwrap();
    for arguments in [
        "clip.y4m -o ./clip.y4m",
        "clip.y4m -o soft.y4m",
        "clip.y4m --predicted hard.y4m",
        "- -o clip.y4m < clip.y4m",
        "clip.y4m -o - --format y4m >> clip.y4m",
    ] {
        run_shell(&folder, &format!("\"$0\" --backend cpu motion {arguments}"))
            .fails(2, &["also an input"]);
        assert!(folder.read("clip.y4m") == clip, "{arguments}");
    }
}

#[test]
fn links_and_permissions_survive() {
    let folder = Folder::with_clip();
    folder.write("real.csv", "earlier");
    fs::set_permissions(folder.path("real.csv"), fs::Permissions::from_mode(0o640)).unwrap();
    symlink("real.csv", folder.path("link.csv")).unwrap();
    let script = "umask 022; for out in link.csv new.csv; do \"$0\" --backend cpu motion clip.y4m -o $out; done";
    run_shell(&folder, script).succeeds();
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
    run_shell(&folder, "mkfifo pipe.npz").succeeds();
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
