//! Each limit of `docs/limits.md` that a file or a flag can pass, in a process that may have little
//! memory and little processor time.

use macroblock_testkit::{flat_jpeg, program};

use crate::support::{Finished, Folder};

/// Otherwise glibc reserves 64 MiB of the cap for each thread, whenever that first allocates.
const ONE_ARENA: &str = "export MALLOC_ARENA_MAX=1";

/// Runs the program under the caps, with `start` and then endless zeros on its standard input.
/// It may have less memory than the 256 MiB of the largest grey frame.
fn capped(line: &str, start: &[u8]) -> Finished {
    let folder = Folder::with_clip();
    folder.write("start", start);
    let caps = format!("{ONE_ARENA}; ulimit -v 250000; ulimit -t 20");
    let run = folder.run_shell(&format!(
        "cat start /dev/zero | ({caps}; exec \"$0\" --backend cpu --threads 1 {line})"
    ));
    assert_eq!(folder.names(), ["clip.y4m", "start"], "{line}");
    run
}

const MOTION: &str = "motion - -o out.npz";
const DECODE: &str = "decode - -o out.raw --strict";

fn png_chunk(kind: &[u8; 4], data: &[u8]) -> Vec<u8> {
    let (body, mut crc) = ([kind, data].concat(), flate2::Crc::new());
    crc.update(&body);
    [&(data.len() as u32).to_be_bytes(), &body[..], &crc.sum().to_be_bytes()].concat()
}

fn png_start(width: u32, height: u32) -> Vec<u8> {
    let header = [&width.to_be_bytes()[..], &height.to_be_bytes(), &[16, 6, 0, 0, 0]].concat();
    [&b"\x89PNG\r\n\x1a\n"[..], &png_chunk(b"IHDR", &header), &png_chunk(b"gAMA", &[0, 1, 0, 0])]
        .concat()
}

/// A small file that claims this size.
fn jpeg_claiming(width: u16, height: u16) -> Vec<u8> {
    let mut file = flat_jpeg(8, 8, 0);
    let at = file.windows(2).position(|bytes| bytes == [0xFF, 0xC0]).unwrap() + 5;
    file[at..at + 4].copy_from_slice([height, width].map(u16::to_be_bytes).as_flattened());
    file
}

#[test]
fn frames_that_are_too_large() {
    for (width, height) in [(65_537, 1), (16_385, 16_384), (2_000_000_000, 2_000_000_000)] {
        let size = format!("{width}x{height}");
        let y4m = format!("YUV4MPEG2 W{width} H{height} C444p16\nFRAME\n");
        let pnm = format!("P6 {width} {height} 65535\n");
        for start in [y4m.into_bytes(), pnm.into_bytes(), png_start(width, height)] {
            capped(MOTION, &start).fails(1, &["standard input", &size, "past the limit"]);
        }
    }
    for line in ["motion start -o out.npz", "analyze start", DECODE] {
        capped(line, &jpeg_claiming(65_500, 65_500)).fails(1, &["65500x65500", "268435456 pixels"]);
    }
}

#[test]
fn a_frame_that_is_too_large_through_ffmpeg() {
    if program("ffmpeg").is_some() {
        // ffmpeg's libraries alone would not fit under the cap.
        let folder = Folder::new();
        folder.write("wide.pam", [&b"P7\nWIDTH 65537\nHEIGHT 1\nDEPTH 1\nMAXVAL 255\nTUPLTYPE GRAYSCALE\nENDHDR\n"[..], &[0; 65_537]].concat());
        folder
            .run("motion wide.pam -o out.npz")
            .fails(1, &["wide.pam", "65537x1", "past the limit"]);
    }
}

#[test]
fn frames_within_the_limit_that_memory_cannot_hold() {
    let y4m = b"YUV4MPEG2 W16384 H16384 C444p16\nFRAME\n";
    let png = [png_start(16_384, 16_384), png_chunk(b"IDAT", &[])].concat();
    for start in [&y4m[..], b"P6 16384 16384 65535\n", &png, &jpeg_claiming(16_384, 16_384)] {
        capped("motion start -o out.npz", start).fails(1, &["start", "cannot allocate"]);
    }
    capped(DECODE, &jpeg_claiming(16_384, 16_384)).fails(1, &["standard input", "cannot allocate"]);
}

#[test]
fn any_cap_on_memory_gives_the_result_or_the_documented_error() {
    let folder = Folder::new();
    folder.write("clip", crate::support::y4m("W1024 H1024 Cmono", vec![vec![0; 1 << 20]; 2]));
    let run = |kilobytes: usize, line: &str| {
        folder.run_shell(&format!(
            "{ONE_ARENA} RUST_BACKTRACE=0; ulimit -v {kilobytes}; exec \"$0\" --backend cpu --threads 1 {line}"
        ))
    };
    // The program's own size depends on how it was built.
    let fits = |&kilobytes: &usize| run(kilobytes, "completions bash").status == Some(0);
    let least = (1..).map(|step| step * 4000).find(fits).unwrap();
    let mut refusals = 0;
    for kilobytes in (least..).step_by(1000) {
        let run = run(kilobytes, "motion clip --block 4 --search exhaustive --range 0 -o out.npz");
        if run.status == Some(0) {
            break;
        }
        run.fails(1, &["cannot allocate"]);
        assert_eq!(folder.names(), ["clip"]);
        refusals += 1;
    }
    assert!(refusals > 2);
}

#[test]
fn headers_without_end() {
    capped(MOTION, b"YUV4MPEG2 X").fails(1, &["standard input", "header", "1048576 bytes"]);
    capped(MOTION, b"YUV4MPEG2 W8 H8\nFRAME X").fails(1, &["standard input", "1048576 bytes"]);
    capped(MOTION, &[&png_start(8, 8)[..], b"\x7f\0\0\0eXIf"].concat())
        .fails(1, &["standard input", "past the limit of 67108864 bytes"]);
    capped("motion clip.y4m --predictors - -o out.npz", b"\x93NUMPY\x02\0\xff\xff\xff\xff")
        .fails(1, &["standard input", "past the limit of 65536 bytes"]);
    capped(DECODE, b"").fails(1, &["standard input", "ffmpeg"]);
    capped(DECODE, b"\0\0\0\0moov\0\0\0\0trak\0\0\0\x14hdlr\0\0\0\0\0\0\0\0vide\x7f\0\0\0stsz")
        .fails(1, &["standard input", "past the limit of 134217728 bytes"]);
}

#[test]
fn pictures_past_the_decoders_limits() {
    let file = flat_jpeg(64, 48, 0);
    let unended = &file[..file.len() - 2];
    capped(&format!("{DECODE} --max-frame-bytes 1000000"), unended)
        .fails(1, &["past the limit of 1000000 bytes"]);
    // The default is more than the cap.
    capped(DECODE, unended).fails(1, &["standard input", "cannot allocate"]);
    capped(&format!("{DECODE} --max-pixels 3071"), &file).fails(1, &["64x48", "3071 pixels"]);

    let mut progressive = unended.to_vec();
    let at = |code| file.windows(2).position(|bytes| bytes == [0xFF, code]).unwrap();
    (progressive[at(0xC0) + 1], progressive[at(0xDA) + 8]) = (0xC2, 0);
    let scan = progressive.split_off(at(0xDA));
    capped("decode start -o out.raw", &[progressive, scan.repeat(257)].concat())
        .fails(1, &["start", "past the limit of 256 scans"]);
}

#[test]
fn flags_past_their_limits() {
    for (flags, limit) in [
        ("--range 4097", "4096"),
        ("--search exhaustive --range 129", "128"),
        ("--lambda 16384", "16383"),
        ("--block 128", "64"),
    ] {
        capped(&format!("motion clip.y4m -o out.npz {flags}"), b"").fails(2, &[limit]);
    }
    Folder::new().run("demo --threads 1025").fails(2, &["1024"]);

    let header = "{'descr': '<i2', 'fortran_order': False, 'shape': (4, 6, 2), }";
    let array = [
        b"\x93NUMPY\x01\0",
        &[header.len() as u8, 0][..],
        header.as_bytes(),
        &4097_i16.to_le_bytes(),
    ];
    capped("motion clip.y4m --predictors - -o out.npz", &array.concat())
        .fails(1, &["4097", "4096 pixels"]);
}
