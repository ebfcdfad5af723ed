//! Frames that are lost are counted, and those after them keep their numbers and times.

use std::io::{Cursor, Read};

use macroblock::jpeg::{DecodeOptions, MjpegReader};
use macroblock_testkit::flat_jpeg;

use crate::containers::{Trickle, multipart, split, video};
use crate::movies::{avi, chunk, find, mov};
use crate::support::{cjpeg, decode, markers, segment, splice, with_prefix};

/// Eight frames of nearly the same length. Frame n has the level n.
pub fn frames() -> Vec<Vec<u8>> {
    (0..8).map(|n| with_prefix(&flat_jpeg(64, 48, n), &segment(0xFE, &vec![1; n.into()]))).collect()
}

/// A digit for each frame that decodes, `-` for one that is lost, `~` for one that is cut off, and
/// then `+` for each that is missing at the end.
pub fn outline(mut reader: MjpegReader<impl Read>) -> String {
    let mut text = String::new();
    while let Some(packet) = reader.next_packet().unwrap() {
        assert_eq!(packet.number, text.len() as u64);
        text.push(match packet.picture.and_then(|picture| decode(picture.data())) {
            _ if packet.is_cut_off => '~',
            Ok(image) => char::from(b'0' + image.data()[0]),
            Err(_) => '-',
        });
    }
    text + &"+".repeat(reader.missing_frames() as usize)
}

pub fn open(file: &[u8]) -> MjpegReader<Cursor<&[u8]>> {
    MjpegReader::seekable(Cursor::new(file), &DecodeOptions::new()).unwrap()
}

/// The outline, which must be the same from a file and from a pipe.
fn read(file: &[u8]) -> String {
    let piped = MjpegReader::new(Trickle { rest: file, live: false }, &DecodeOptions::new());
    assert_eq!(outline(piped.unwrap()), outline(open(file)));
    outline(open(file))
}

/// The times of the frames, in `units` a second.
pub fn times(file: &[u8], units: f64) -> Vec<u32> {
    let mut reader = open(file);
    let time = || Some((reader.next_packet().unwrap()?.time.unwrap() * units).round() as u32);
    std::iter::from_fn(time).collect()
}

/// An AVI file that states its length, and the positions of its chunks.
fn counted_avi(chunks: &[Vec<u8>]) -> (Vec<u8>, Vec<usize>) {
    let mut file = avi(b"MJPG", 48, chunks);
    let (length, start) = (find(&file, b"vids") + 32, find(&file, b"movi") + 4);
    file[length] = chunks.iter().filter(|chunk| chunk.starts_with(b"01dc")).count() as u8;
    (file, (0..=chunks.len()).map(|count| start + chunks[..count].concat().len()).collect())
}

#[test]
fn destroyed_chunks_of_an_avi_file_keep_their_places() {
    let (file, at) = counted_avi(&video(&frames()));
    for (hole, expected) in [
        (at[4]..at[5], "0123-567"),
        (at[0]..at[1], "-1234567"),
        (at[2]..at[4] + 20, "01---567"),
        (at[3]..at[3] + 4, "012-4567"),
        (at[3] + 8..at[4], "012-4567"),
        (at[6]..at[8], "012345++"),
    ] {
        for byte in [0, 0x55] {
            let spoilt = splice(&file, hole.clone(), &vec![byte; hole.len()]);
            assert_eq!(read(&spoilt), expected);
            let slots = times(&spoilt, 30_000.0 / 1001.0);
            assert!(slots.iter().copied().eq(0..slots.len() as u32), "{slots:?}");
        }
    }
}

#[test]
fn the_index_of_an_avi_file_tells_frames_from_sound_and_empty_slots() {
    let (pictures, sound, empty) =
        (video(&frames()), chunk(b"00wb", &[1; 3000]), chunk(b"01dc", &[]));
    let chunks =
        [&pictures[0], &sound, &pictures[1], &empty, &pictures[2], &pictures[3]].map(Vec::clone);
    let (file, at) = counted_avi(&chunks);
    let entry = |index: usize, base: usize| {
        [&((at[index] - base) as u32).to_le_bytes()[..], &chunks[index][4..8]].concat()
    };
    let old_index = |base: usize| {
        let entries = (0..6).flat_map(|n| [&chunks[n][..4], &[0; 4], &entry(n, base)].concat());
        [file.clone(), chunk(b"idx1", &Vec::from_iter(entries))].concat()
    };
    // The list of OpenDML indexes takes the place of the padding, and of the sound's description.
    let entries = [0, 2, 3, 4, 5].map(|n| entry(n, 0)).concat();
    let part =
        [&[2, 0, 0, 1, 5, 0, 0, 0][..], b"01dc", &(8 + 48_u64).to_le_bytes(), &[0; 4], &entries];
    let position = (file.len() as u64 + 48).to_le_bytes();
    let list = chunk(
        b"indx",
        &[&[4, 0, 0, 0, 1, 0, 0, 0][..], b"01dc", &[0; 12], &position, &[0; 8]].concat(),
    );
    let junk = find(&file, b"JUNK");
    let open_dml = [splice(&file, junk..junk, &list), chunk(b"ix01", &part.concat())].concat();

    for (indexed, shift) in [(old_index(0), 0), (old_index(at[0] - 4), 0), (open_dml, list.len())] {
        for (hole, expected) in [(1..2, "0123"), (1..5, "0--3"), (5..6, "012-")] {
            let mut spoilt = indexed.clone();
            spoilt[shift..][at[hole.start]..at[hole.end]].fill(0);
            assert_eq!(outline(open(&spoilt)), expected);
            assert_eq!(times(&spoilt, 30_000.0 / 1001.0), [0, 1, 3, 4]);
        }
    }
}

#[test]
fn a_file_that_is_shorter_than_its_header_says_counts_what_is_missing() {
    let frames = frames();
    let ((file, at), movie) = (counted_avi(&video(&frames)), mov(&frames, 48, [1, 0], true));
    assert_eq!(
        [read(&file), read(&file[..at[5]]), read(&file[..at[7]])],
        ["01234567", "01234+++", "0123456+"]
    );
    assert_eq!(read(&file[..at[5] + 30]), "01234-++");
    assert_eq!(read(&movie[..find(&movie, &frames[5])]), "01234+++");

    let mut reader = open(&file[..at[1]]);
    assert!(reader.next_frame().unwrap().is_some());
    assert_eq!(reader.next_frame().unwrap_err().to_string(), "the file ends after 1 of 8 frames");
    assert!(reader.next_frame().unwrap().is_none());

    // What a recorder writes to a pipe states no length.
    assert_eq!(read(&avi(b"MJPG", 48, &video(&frames))[..at[5] + 30]), "01234~");
}

#[test]
fn a_stream_without_padding_shows_its_lost_frames() {
    let frames = frames();
    let spoil = |numbers: &[usize], with: &dyn Fn(&[u8]) -> Vec<u8>| {
        let frame =
            |n: usize| if numbers.contains(&n) { with(&frames[n]) } else { frames[n].clone() };
        Vec::from_iter((0..8).flat_map(frame))
    };
    let (blank, headless) =
        (|frame: &[u8]| vec![0; frame.len()], |frame: &[u8]| frame[90..].to_vec());
    assert_eq!(read(&spoil(&[1, 4, 5], &blank)), "0-23--67");
    assert_eq!(read(&spoil(&[1, 4, 7], &headless)), "0-23-56-");
    assert_eq!(read(&spoil(&[0], &headless)), "~1234567");
    assert_eq!(read(&spoil(&[3, 7], &|frame| frame[..30].to_vec())), "012-456~");
    assert_eq!(read(&frames[0][..30]), "-");
    for padding in [vec![0; 400], b"a camera's own header, with a time".to_vec()] {
        assert_eq!(read(&frames.join(&padding[..])), "01234567");
    }
    assert!(split(&spoil(&[2], &blank))[2].is_empty());
}

#[test]
fn a_picture_of_another_format_is_reported() {
    let chunk = |name: &[u8], data: &[u8]| {
        [&(data.len() as u32).to_be_bytes(), name, data, &[9; 4]].concat()
    };
    let png =
        [b"\x89PNG\r\n\x1a\n", &chunk(b"eXIf", &flat_jpeg(8, 8, 9))[..], &chunk(b"IEND", &[])]
            .concat();
    let pgm = [b"P5\n4 1\n255\n", &b"\xFF\xD8\xFF\xE0"[..]].concat();
    for (other, name) in [(png, "PNG"), (pgm, "PNM")] {
        let mut frames = frames();
        (frames[2], frames[3], frames[7]) = (other.clone(), other.clone(), other);
        let parts = multipart(&frames, |_| "\r\n--b\r\nContent-Type: image/any\r\n\r\n".to_owned());
        for stream in [frames.concat(), frames.join(&b'\n'), parts] {
            assert_eq!(read(&stream), "01--456-");
            let mut reader = open(&stream);
            let cause = std::iter::from_fn(|| Some(reader.next_packet().unwrap()?.picture.err()));
            assert!(cause.flatten().all(|error| error.to_string().contains(name)));
        }
    }
}

#[test]
fn a_part_with_no_picture_is_a_lost_frame_in_any_transfer_coding() {
    let mut frames = frames();
    (frames[2], frames[5]) = (vec![0; 300], frames[5][2..].to_vec());
    let body = multipart(&frames, |_| "\r\n--b\r\ncontent-type:image/jpeg\r\n\r\n".to_owned());
    let header =
        b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\nContent-Type: multipart/x\r\n\r\n";
    assert_eq!(read(&[header, &body[..]].concat()), "01-34-67");
    for size in [37, 1436] {
        let coded =
            |piece: &[u8]| [format!("{:x}\r\n", piece.len()).as_bytes(), piece, b"\r\n"].concat();
        let chunks: Vec<_> = body.chunks(size).flat_map(coded).chain(*b"0\r\n\r\n").collect();
        assert!(
            split(&chunks) == split(&body)
                && split(&[header, &chunks[..]].concat()) == split(&body)
        );
    }
}

#[test]
fn only_damage_that_costs_pixels_says_so() {
    let changes_pixels = |file: &[u8]| decode(file).unwrap().warnings().changes_pixels();
    for flag in ["-optimize", "-progressive"] {
        let Some(file) = cjpeg((40, 24), 1, &[flag]) else { return };
        assert!(
            !changes_pixels(&file[..file.len() - 2]) && changes_pixels(&file[..file.len() - 9])
        );
        let tables = markers(&file).into_iter().rfind(|marker| marker.0 == 0xC4).unwrap().1;
        assert!(flag == "-optimize" || changes_pixels(&file[..tables.start]));
    }
}
