//! Motion-JPEG streams as cameras and recorders really write them.

use std::io::{self, Cursor, Read};

use macroblock::ErrorKind;
use macroblock::jpeg::{DecodeOptions, MjpegReader, Output, Warning};
use macroblock_testkit::flat_jpeg;

use crate::movies::{avi, chunk, list, mov};
use crate::support::{
    CPU, Random, cjpeg, decode, engines, segment, splice, to, warnings, with_prefix,
};

/// Five frames, of odd and even lengths.
pub fn frames() -> Vec<Vec<u8>> {
    let frame = |n: u8| with_prefix(&flat_jpeg(64, 48, 10 * n), &segment(0xFE, &vec![n; n.into()]));
    (1..=5).map(frame).collect()
}

/// Gives one byte at a time. Reading past the end is an error if `live`: it would wait.
pub struct Trickle<'a> {
    pub rest: &'a [u8],
    pub live: bool,
}

impl Read for Trickle<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.live && self.rest.is_empty() {
            return Err(io::ErrorKind::WouldBlock.into());
        }
        self.rest.read(&mut buffer[..1])
    }
}

fn collect(mut reader: MjpegReader<impl Read>) -> Vec<Vec<u8>> {
    std::iter::from_fn(|| Some(reader.next_frame().unwrap()?.data().to_vec())).collect()
}

/// The frames of `stream`, which must not depend on how its bytes arrive.
pub fn split(stream: &[u8]) -> Vec<Vec<u8>> {
    let options = DecodeOptions::new();
    let whole = collect(MjpegReader::seekable(Cursor::new(stream), &options).unwrap());
    let trickle = Trickle { rest: stream, live: false };
    assert!(collect(MjpegReader::new(trickle, &options).unwrap()) == whole);
    whole
}

pub fn video(frames: &[Vec<u8>]) -> Vec<Vec<u8>> {
    frames.iter().map(|frame| chunk(b"01dc", frame)).collect()
}

pub fn multipart(frames: &[Vec<u8>], before: impl Fn(usize) -> String) -> Vec<u8> {
    frames.iter().flat_map(|frame| [before(frame.len()).as_bytes(), frame].concat()).collect()
}

#[test]
fn a_raw_stream_may_have_padding_thumbnails_and_blank_frames() {
    let thumbnail = segment(0xE1, &[b"Exif\0\0", &flat_jpeg(8, 8, 0)[..]].concat());
    let frames: Vec<_> = frames().iter().map(|frame| with_prefix(frame, &thumbnail)).collect();
    for gap in [&[][..], &[0], &[0xFF; 3], &[0; 5000]] {
        assert!(split(&frames.join(gap)) == frames);
    }
    assert!(split(&[vec![0; 5000], frames.concat()].concat()) == frames);
}

#[test]
fn a_frame_cut_anywhere_costs_no_other_frame() {
    let thumbnail = segment(0xE1, &[b"Exif\0\0", &flat_jpeg(8, 8, 0)[..]].concat());
    for prefix in [&[][..], &thumbnail] {
        let frames: Vec<_> = frames().iter().map(|frame| with_prefix(frame, prefix)).collect();
        for len in 4..frames[1].len() {
            let mut expected = frames.clone();
            expected[1].truncate(len);
            let found = split(&expected.concat());
            // A stump may happen to fit in front of the next frame, as segments of its own.
            if found.len() == 4 && found[1] == expected[1..3].concat() {
                assert_eq!(decode(&found[1]).unwrap(), decode(&frames[2]).unwrap(), "cut to {len}");
            } else {
                assert!(found == expected, "cut to {len} bytes");
            }
        }
    }
}

#[test]
fn a_multipart_capture_may_break_every_rule() {
    let styles: [fn(usize) -> String; 5] = [
        |len| format!("\r\n--b\r\nContent-Type: image/jpeg\r\nContent-Length: {len}\r\n\r\n"),
        |_| "\r\n----b\r\ncontent-type: image/jpeg\r\nX-Time: 1\r\n\r\n".to_owned(),
        |len| format!("\n--b\nCONTENT-LENGTH:{}\n\n", len + 7),
        |_| "--b\r\n\r\n".to_owned(),
        |_| "\r\nb\r\nContent-type: image/jpeg\r\n\r\n".to_owned(),
    ];
    let frames = frames();
    for style in styles {
        let stream = multipart(&frames, style);
        let response = b"HTTP/1.0 200 OK\r\nContent-Type: multipart/x-mixed-replace\r\n\r\n";
        assert!(split(&stream) == frames);
        assert!(split(&[response, &stream[..], b"\r\n--b--\r\n"].concat()) == frames);
        assert!(split(&stream[style(frames[0].len()).len()..]) == frames);
    }
    let unended: Vec<_> = frames.iter().map(|frame| frame[..frame.len() - 2].to_vec()).collect();
    assert!(split(&multipart(&unended, styles[0])) == unended);
}

#[test]
fn an_avi_file_needs_no_index_and_no_right_sizes() {
    let frames = frames();
    let chunks = video(&frames);
    // The audio holds what looks like a frame.
    let (audio, dropped) = (chunk(b"00wb", &chunks[4]), chunk(b"01dc", &[]));
    let record = list(b"LIST", b"rec ", &[audio.clone(), chunks[1].clone()]);
    let first = avi(b"MJPG", 48, &[audio, chunks[0].clone(), dropped, record, chunks[2].clone()]);
    let movi = list(b"LIST", b"movi", &[chunk(b"ix01", &[0; 24]), chunks[3..].concat()]);
    let file = [
        first,
        chunk(b"idx1", b"01dc\x10\0\0\0\x04\0\0\0\x09\0\0\0"),
        list(b"RIFF", b"AVIX", &[movi]),
    ];
    assert!(split(&file.concat()) == frames);

    let plain = avi(b"mjpg", 48, &chunks);
    let size_of = |name: &[u8], offset: isize| {
        let at =
            plain.windows(4).position(|bytes| bytes == name).unwrap().strict_add_signed(offset);
        at..at + 4
    };
    for field in [size_of(b"RIFF", 4), size_of(b"movi", -4), size_of(b"01dc", 4)] {
        for stale in [0, 900, u32::MAX] {
            assert!(
                split(&splice(&plain, field.clone(), &stale.to_le_bytes())) == frames,
                "{stale}"
            );
        }
    }
    let unpadded =
        chunks.iter().zip(&frames).map(|(chunk, frame)| chunk[..8 + frame.len()].to_vec());
    assert!(split(&avi(b"MJPG", 48, &Vec::from_iter(unpadded))) == frames);
    let cut = split(&plain[..plain.len() - 20]);
    assert!(cut[..4] == frames[..4] && frames[4].starts_with(&cut[4]));

    let options = DecodeOptions::new();
    assert_eq!(MjpegReader::new(&plain[..], &options).unwrap().frame_rate(), Some((30_000, 1001)));
    let error = MjpegReader::new(&avi(b"H264", 48, &chunks)[..], &options).unwrap_err();
    assert!(error.kind() == ErrorKind::Unsupported && error.to_string().contains("H264"));
}

#[test]
fn the_rate_of_an_avi_file_is_that_of_its_pictures() {
    // Longer than one read, so that looking ahead has to seek, and to come back.
    let long = segment(0xFE, &[0; 60_000]).repeat(3);
    let frames = Vec::from_iter(frames().iter().map(|frame| with_prefix(frame, &long)));
    let (empty, audio) = (chunk(b"01dc", &[]), chunk(b"00wb", &[]));
    for (empties, rate) in [
        ([0, 0, 0, 0, 0], (30_000, 1001)),
        ([9, 0, 7, 0, 0], (30_000, 1001)),
        ([0, 1, 1, 1, 1], (15_000, 1001)),
        ([0, 2, 5, 2, 2], (10_000, 1001)),
    ] {
        let slots = |(frame, count): (&Vec<u8>, usize)| {
            list(b"LIST", b"rec ", &[empty.repeat(count), audio.clone(), chunk(b"01dc", frame)])
        };
        let file = avi(b"MJPG", 48, &Vec::from_iter(frames.iter().zip(empties).map(slots)));
        let reader = MjpegReader::seekable(Cursor::new(&file), &DecodeOptions::new()).unwrap();
        assert_eq!(reader.frame_rate(), Some(rate), "{empties:?}");
        assert!(collect(reader) == frames);
    }
}

#[test]
fn a_quicktime_file_needs_to_seek_only_if_its_index_is_last() {
    let (frames, options) = (frames(), DecodeOptions::new());
    assert!(split(&mov(&frames, 48, [1, 0], true)) == frames);
    let file = mov(&frames, 48, [1, 0], false);
    let reader = MjpegReader::seekable(Cursor::new(&file), &options).unwrap();
    assert_eq!(reader.frame_rate(), Some((24, 1)));
    assert!(collect(reader) == frames);
    assert!(MjpegReader::new(&file[..], &options).unwrap_err().to_string().contains("pipe"));
}

#[test]
fn two_fields_are_woven_into_one_frame() {
    let fields = [1, 2].map(|seed| cjpeg((40, 19), seed, &[]));
    let [Some(first), Some(second)] = fields else { return };
    let both = [&first[..], &[0; 3], &second].concat();
    let lower_first = with_prefix(&both, &segment(0xE0, b"AVI1\x02\0"));
    let upper_first = with_prefix(&both, &segment(0xE0, b"AVI1\x01\0"));
    let movies = [
        // Where nothing says, FFmpeg goes by the codec's name.
        (avi(b"MJPG", 38, &[chunk(b"01dc", &both), chunk(b"01dc", &first)]), [&second, &first]),
        (avi(b"dmb1", 38, &[chunk(b"01dc", &both), chunk(b"01dc", &first)]), [&first, &second]),
        (
            avi(b"MJPG", 38, &[chunk(b"01dc", &upper_first), chunk(b"01dc", &first)]),
            [&first, &second],
        ),
        (
            avi(b"dmb1", 38, &[chunk(b"01dc", &lower_first), chunk(b"01dc", &first)]),
            [&second, &first],
        ),
        (mov(&[both.clone(), first.clone()], 38, [2, 6], true), [&second, &first]),
    ];
    for (movie, rows_from) in &movies {
        let mut reader = MjpegReader::new(&movie[..], &DecodeOptions::new()).unwrap();
        let frame = reader.next_frame().unwrap().unwrap();
        for (engine, output) in engines().flat_map(|e| [(e, Output::Rgb), (e, Output::Planes)]) {
            let image = engine.decode_jpeg(frame, &to(output)).unwrap();
            assert_eq!((image.height(), warnings(&image)), (38, vec![]));
            for (parity, field) in rows_from.iter().enumerate() {
                let field = CPU.decode_jpeg(field, &to(output)).unwrap();
                for (woven, own) in image.planes().zip(field.planes()) {
                    assert!(woven.rows().skip(parity).step_by(2).eq(own.rows()));
                }
            }
        }
        let lone =
            CPU.decode_jpeg(reader.next_frame().unwrap().unwrap(), &to(Output::Rgb)).unwrap();
        assert_eq!((lone.height(), warnings(&lone)), (38, vec![Warning::MissingField]));
    }
}

/// `frames` in each container, with nothing after the last.
pub fn in_each_container(frames: &[Vec<u8>]) -> [Vec<u8>; 4] {
    [
        frames.concat(),
        multipart(frames, |_| "\r\n--b\r\n\r\n".to_owned()),
        avi(b"MJPG", 48, &video(frames)),
        mov(frames, 48, [1, 0], true),
    ]
}

#[test]
fn a_frame_is_given_out_as_soon_as_it_is_whole() {
    let frames = frames();
    for stream in (1..4).flat_map(|count| in_each_container(&frames[..count]).map(|s| (count, s))) {
        let live = Trickle { rest: &stream.1, live: true };
        let mut reader = MjpegReader::new(live, &DecodeOptions::new()).unwrap();
        for frame in &frames[..stream.0] {
            assert!(reader.next_frame().unwrap().unwrap().data() == frame);
        }
    }
}

#[test]
fn damage_is_read_alike_however_the_bytes_arrive() {
    let frames = frames();
    // A second frame header, after fill bytes.
    let header = segment(0xC0, &[8, 0, 8, 0, 8, 1, 1, 0x11, 0]);
    let torn = [&frames[0][..frames[0].len() - 2], &[0, 0, 0xFF, 0xFF]].concat();
    assert!(split(&[&torn[..], &header].concat()) == [torn]);

    // A chunk's size reaches into the next chunk's name.
    for excess in 1..=6 {
        let mut chunks = video(&frames);
        chunks[1][4..8].copy_from_slice(&(frames[1].len() as u32 + excess).to_le_bytes());
        let found = split(&avi(b"MJPG", 48, &chunks));
        assert!(found[1].starts_with(&frames[1]) && found[2..] == frames[2..], "{excess}");
    }

    // The video's description is too short to name the codec that follows it.
    let mut file = avi(b"MJPG", 48, &video(&frames));
    let name = file.windows(4).rposition(|bytes| bytes == b"strf").unwrap();
    file[name + 4] = 8;
    let refusal =
        |input: &mut dyn Read| MjpegReader::new(input, &DecodeOptions::new()).unwrap_err().kind();
    assert_eq!(refusal(&mut &file[..]), refusal(&mut Trickle { rest: &file, live: false }));
}

#[test]
fn a_frame_past_the_limit_is_passed_over() {
    let mut frames = frames();
    frames[1] = flat_jpeg(800, 600, 0);
    for stream in in_each_container(&frames) {
        let options = DecodeOptions::new().with_max_frame_bytes(frames[4].len());
        let mut reader = MjpegReader::new(&stream[..], &options).unwrap();
        assert!(reader.next_frame().unwrap().unwrap().data() == frames[0]);
        assert_eq!(reader.next_frame().unwrap_err().kind(), ErrorKind::LimitExceeded);
        assert!(collect(reader) == frames[2..]);
    }
}

#[test]
fn a_mutated_stream_ends_and_gives_out_no_more_than_it_holds() {
    let mut random = Random(7);
    for stream in in_each_container(&frames()) {
        for _ in 0..3000 {
            let mut mutant = stream.clone();
            for _ in 0..1 + random.below(6) {
                let (at, any) = (random.below(stream.len()), random.below(256) as u8);
                mutant[at] = random.pick(&[0, 1, 0xFF, 0xD8, any]);
            }
            let options = DecodeOptions::new().with_max_frame_bytes(random.pick(&[3, 200, 9999]));
            let Ok(mut reader) = MjpegReader::seekable(Cursor::new(&mutant), &options) else {
                continue;
            };
            let lengths = std::iter::from_fn(|| {
                reader.next_frame().map_or(Some(1), |frame| Some(frame?.data().len().max(1)))
            });
            assert!(lengths.take(stream.len() + 1).sum::<usize>() <= stream.len());
        }
    }
}
