//! QuickTime and MP4 files are played as a player does: the right track, through its edit list.

use macroblock::ErrorKind;
use macroblock::frame::Ratio;
use macroblock::jpeg::{DecodeOptions, MjpegReader};
use macroblock_testkit::program;

use crate::loss::{frames, open, outline, times};
use crate::movies::{atom, mov_with, track, track_header, words};

const UPRIGHT: [isize; 4] = [1, 0, 0, 1];

#[test]
fn an_edit_list_chooses_the_frames_and_their_times() {
    // A length in thousandths of a second, and a start in ticks, of which a frame has 25.
    let edited = |edits: &[[usize; 2]]| {
        let entries: Vec<_> =
            edits.iter().flat_map(|&[length, start]| [length, start, 1 << 16]).collect();
        let list = atom(b"edts", &[&atom(b"elst", &[&words(&[0, edits.len()]), &words(&entries)])]);
        mov_with(&frames(), (48, [1, 0]), true, [&list, &[]])
    };
    let pause = [500, u32::MAX as usize];
    for (edits, shown, slots) in [
        (&[[125, 50]][..], "234", &[0, 1, 2][..]),
        (&[pause, [0, 125]], "567", &[0, 1, 2]),
        (&[[83, 0], pause, [125, 150]], "0167", &[0, 1, 14, 15]),
        (&[[83, 100], [125, 75]], "45345", &[0, 1, 2, 3, 4]),
    ] {
        let file = edited(edits);
        assert_eq!((&outline(open(&file))[..], &times(&file, 24.0)[..]), (shown, slots));
    }
    let endless = std::io::Cursor::new(edited(&[[1000, 0]; 100]));
    let error = MjpegReader::seekable(endless, &DecodeOptions::new()).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Unsupported);
}

#[test]
fn the_track_is_the_one_that_a_player_shows() {
    let other = |codec: &[u8; 4], side: u8, count: usize, header: &[u8]| {
        let entry = atom(codec, &[&[0; 24], &[0, side, 0, side], &[0; 50]]);
        let description = atom(b"stsd", &[&words(&[0, 1]), &entry]);
        track(b"vide", header, &[description, atom(b"stsz", &[&words(&[0, 9, count])])].concat())
    };
    let own = [track_header(1, true, UPRIGHT), atom(b"tref", &[&atom(b"chap", &[&words(&[3])])])];
    let with = |other: Vec<u8>| mov_with(&frames(), (48, [1, 0]), true, [&own.concat(), &other]);
    let header = |id, is_enabled| track_header(id, is_enabled, UPRIGHT);
    for (name, other) in [
        ("cover", other(b"jpeg", 200, 1, &header(2, true))),
        ("preview", other(b"jpeg", 16, 8, &header(2, true))),
        ("switched off", other(b"avc1", 200, 8, &header(2, false))),
        ("chapters", other(b"jpeg", 200, 8, &header(3, true))),
    ] {
        assert_eq!(outline(open(&with(other))), "01234567", "{name}");
    }
    for (other, word) in
        [(other(b"avc1", 200, 8, &header(2, true)), "avc1"), (atom(b"mvex", &[]), "fragments")]
    {
        let error = MjpegReader::new(&with(other)[..], &DecodeOptions::new()).unwrap_err();
        assert!(
            error.kind() == ErrorKind::Unsupported && error.to_string().contains(word),
            "{error}"
        );
    }
}

#[test]
fn what_ffmpeg_writes_has_its_times_and_aspect() {
    let Some(ffmpeg) = program("ffmpeg") else { return };
    let folder = tempfile::tempdir().unwrap();
    let mut command = std::process::Command::new(ffmpeg);
    let source = "color=black:64x48:r=25:d=0.2,setsar=2,setpts=N*N";
    command.current_dir(&folder).args(["-v", "error", "-f", "lavfi", "-i", source]);
    let names = ["a.avi", "a.mov", "a.mp4"];
    for name in names {
        command.args(["-c:v", "mjpeg", "-enc_time_base", "1/25", "-fps_mode", "passthrough", name]);
    }
    assert!(command.status().unwrap().success());
    for name in names {
        let file = std::fs::read(folder.path().join(name)).unwrap();
        assert_eq!(times(&file, 25.0), [0, 1, 4, 9, 16], "{name}");
        assert_eq!(open(&file).aspect(), Ratio::new(2, 1), "{name}");
        assert!(!outline(open(&file)).contains(['-', '+']), "{name}");
    }
}
