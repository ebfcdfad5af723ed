//! The Y4M reader and writer. The command line's tests read every layout through them too.

use std::io::{self, Cursor, Read};

use macroblock::frame::{Channels, FrameLayout, Interlacing, Ratio, Siting};
use macroblock::y4m::{Header, Reader, Writer};
use macroblock::{ErrorKind, Frame, FrameFormat, PlaneBuf, PlaneMut, Subsampling};

/// Gives a few bytes at a time, as a pipe may.
struct Trickle<'a>(&'a [u8]);

impl Read for Trickle<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        (&mut self.0).take(7).read(buffer)
    }
}

fn deep_clip(
    width: usize,
    height: usize,
    chroma: Option<Subsampling>,
) -> (Header, Vec<Vec<PlaneBuf<u16>>>) {
    let header = Header::new(FrameFormat::new(width, height, 12).unwrap(), chroma).unwrap();
    let mut frames = vec![header.new_frame::<u16>().unwrap(); 3];
    let samples = frames.iter_mut().flatten().flat_map(PlaneBuf::data_mut);
    samples.zip(0_u32..).for_each(|(sample, index)| *sample = (1000 + index * 7 % 101) as u16);
    (header.with_frame_rate(30_000, 1001).with_full_range(true), frames)
}

fn encode(header: &Header, frames: &[Vec<PlaneBuf<u16>>]) -> Vec<u8> {
    let mut writer = Writer::new(Vec::new(), header).unwrap();
    frames.iter().for_each(|frame| writer.write_frame(frame).unwrap());
    writer.into_inner()
}

fn decode(mut reader: Reader<impl Read>) -> (Vec<Vec<PlaneBuf<u16>>>, bool) {
    let (mut frame, mut frames) = (reader.header().new_frame().unwrap(), Vec::new());
    while reader.read_frame(&mut frame).unwrap() {
        frames.push(frame.clone());
    }
    (frames, reader.is_truncated())
}

#[test]
fn what_is_written_is_read_back() {
    use Subsampling::{Chroma420, Chroma422, Full};
    for chroma in [None, Some(Full), Some(Chroma420), Some(Chroma422)] {
        for (width, height) in [(1, 1), (6, 4), (7, 5)] {
            let (header, frames) = deep_clip(width, height, chroma);
            let file = encode(&header, &frames);
            let reader = Reader::new(Trickle(&file)).unwrap();
            assert_eq!(reader.header(), &header);
            assert_eq!(decode(reader), (frames, false), "{header}");
        }
    }
}

#[test]
fn luma_alone_goes_into_a_padded_plane() {
    for width in [6, 7] {
        let (header, frames) = deep_clip(width, 300, Some(Subsampling::Chroma420));
        let mut reader = Reader::seekable(Cursor::new(encode(&header, &frames))).unwrap();
        let mut memory = vec![9_u16; 10 * 300];
        for frame in &frames {
            let plane = PlaneMut::with_stride(&mut memory, width, 300, 10).unwrap();
            assert!(reader.read_planes([plane]).unwrap());
            for (row, expected) in memory.chunks(10).zip(frame[0].as_plane().rows()) {
                assert_eq!(row, [expected, &[9; 4][..10 - width]].concat());
            }
        }
    }
}

#[test]
fn every_truncation_gives_the_whole_frames_before_it() {
    let (header, frames) = deep_clip(4, 2, Some(Subsampling::Chroma420));
    let (file, start, frame_bytes) =
        (encode(&header, &frames), header.to_string().len() + 1, 6 + 24);
    for length in 0..file.len() {
        let reader = Reader::seekable(Cursor::new(&file[..length]));
        let Some(data) = length.checked_sub(start) else {
            assert_eq!(reader.unwrap_err().kind(), ErrorKind::InvalidData);
            continue;
        };
        assert_eq!(
            decode(reader.unwrap()),
            (frames[..data / frame_bytes].to_vec(), data % frame_bytes != 0)
        );
    }
}

#[test]
fn chroma_rows_that_lack_their_last_byte_are_mended() {
    for (height, count) in [(1, 3), (5, 3), (5, 1)] {
        let (header, mut frames) = deep_clip(7, height, Some(Subsampling::Chroma420));
        frames.truncate(count);
        let mut file = format!("{header}\n").into_bytes();
        for frame in &frames {
            file.extend(b"FRAME\n");
            for (index, plane) in frame.iter().enumerate() {
                for row in plane.as_plane().rows() {
                    file.extend(row.iter().flat_map(|sample| sample.to_le_bytes()));
                    file.truncate(file.len() - index.min(1));
                }
            }
        }
        assert_eq!(decode(Reader::new(Trickle(&file)).unwrap()), (frames, false));
    }
}

#[test]
fn misuse_and_endless_headers_are_errors() {
    let endless = b"YUV4MPEG2 W1 H1 X".chain(io::repeat(b'x').take(2 << 20));
    assert_eq!(Reader::new(endless).unwrap_err().kind(), ErrorKind::LimitExceeded);

    let (header, frames) = deep_clip(4, 2, Some(Subsampling::Chroma420));
    assert_eq!(header.new_frame::<u8>().unwrap_err().kind(), ErrorKind::InvalidArgument);
    let mut writer = Writer::new(Vec::new(), &header).unwrap();
    assert!(writer.write_frame(&frames[0][..1]).is_err());
    assert!(writer.write_frame(&vec![frames[0][0].clone(); 3]).is_err());
    assert_eq!(writer.into_inner(), encode(&header, &[]));
}

#[test]
fn planes_carry_the_depth_of_their_clip() {
    let (header, frames) = deep_clip(6, 4, None);
    let (read, _) = decode(Reader::new(&encode(&header, &frames)[..]).unwrap());
    assert_eq!(read[0][0].as_plane().format().unwrap(), FrameFormat::new(6, 4, 12).unwrap());
}

#[test]
fn ffmpeg_reads_every_layout_that_is_written() {
    use Subsampling::{Chroma411, Chroma420, Chroma422, Chroma440, Full};
    let mut tags = std::collections::BTreeMap::new();
    for chroma in
        [Full, Chroma411, Chroma420, Chroma422, Chroma440].map(Some).into_iter().chain([None])
    {
        for depth in 8..=16 {
            let header = Header::new(FrameFormat::new(8, 2, depth).unwrap(), chroma).unwrap();
            let header = header.with_full_range(true);
            let mut frame = Frame::new(header.layout()).unwrap();
            let mut writer = Writer::new(Vec::new(), &header).unwrap();
            if depth == 8 {
                frame.plane_mut::<u8>(0).unwrap().data_mut().fill(255);
                writer.write_frame(frame.planes::<u8>().unwrap()).unwrap();
            } else {
                frame.plane_mut::<u16>(0).unwrap().data_mut().fill(u16::MAX >> (16 - depth));
                writer.write_frame(frame.planes::<u16>().unwrap()).unwrap();
            }
            let (file, mut copy) = (writer.into_inner(), frame.clone());
            let mut reader = Reader::new(&file[..]).unwrap();
            assert!(
                reader.read(&mut copy).unwrap()
                    && copy.converted(header.layout()).unwrap() == frame,
                "{header}"
            );
            tags.insert(reader.header().to_string(), (copy.format().bit_depth(), file));
        }
    }
    let colour = |line: &String| line.split(' ').nth(6).unwrap().to_owned();
    let deep = ["420", "422", "444"]
        .into_iter()
        .flat_map(|name| [9, 10, 12, 14, 16].map(|depth| format!("C{name}p{depth}")));
    let others = ["411", "420jpeg", "422", "444", "mono", "mono9", "mono10", "mono12", "mono16"];
    let mut known: Vec<_> = deep.chain(others.map(|name| format!("C{name}"))).collect();
    known.sort();
    assert_eq!(Vec::from_iter(tags.keys().map(colour)), known);

    // FFmpeg gives the bytes back only if it has understood the header.
    let arguments = ["-v", "error", "-i", "-", "-f", "rawvideo", "-"];
    for (header, (_, file)) in tags.iter().filter(|tag| tag.1.0 >= 14) {
        let Some(output) = macroblock_testkit::filter("ffmpeg", &arguments, file) else { return };
        assert_eq!(output.stdout, file[header.len() + "\nFRAME\n".len()..], "{header}");
    }
}

#[test]
fn frames_keep_their_layout_and_get_their_time() {
    let format = FrameFormat::new(4, 2, 8).unwrap();
    let mut layout = FrameLayout::new(format, Channels::YCbCr(Subsampling::Chroma420));
    (layout.aspect, layout.siting) = (Ratio::new(4, 3), Siting::Left);
    layout.interlacing = Interlacing::BottomFirst;
    let header = Header::for_layout(layout).with_frame_rate(5, 2);
    assert_eq!(header.to_string(), "YUV4MPEG2 W4 H2 F5:2 Ib A4:3 C420mpeg2");
    let mut frame = Frame::new(layout.rgb()).unwrap();
    let mut writer = Writer::new(Vec::new(), &header).unwrap();
    (0..2).for_each(|_| writer.write(&frame).unwrap());

    let file = writer.into_inner();
    let mut reader = Reader::new(&file[..]).unwrap();
    assert!(reader.read(&mut frame).unwrap() && *frame.layout() == layout);
    assert_eq!(Vec::from_iter(frame.bytes().map(|plane| plane.data()[0])), [16, 128, 128]);
    assert!(reader.read_luma(&mut frame).unwrap() && *frame.layout() == layout.luma());
    assert_eq!((frame.number, frame.time), (1, 0.4));
}
