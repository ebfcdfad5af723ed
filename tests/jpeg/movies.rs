//! Small AVI and QuickTime files, put together from their parts.

/// An AVI chunk, with its pad byte.
pub fn chunk(name: &[u8; 4], data: &[u8]) -> Vec<u8> {
    [name, &(data.len() as u32).to_le_bytes(), data, &[0][..data.len() % 2]].concat()
}

pub fn list(name: &[u8; 4], kind: &[u8; 4], parts: &[Vec<u8>]) -> Vec<u8> {
    chunk(name, &[kind, &parts.concat()[..]].concat())
}

/// An AVI file with audio as stream 0, and video at 30000/1001 frames a second as stream 1.
pub fn avi(codec: &[u8; 4], height: u32, chunks: &[Vec<u8>]) -> Vec<u8> {
    let stream = |kind: &[u8; 4], format: &[u8]| {
        let rate = [1001_u32, 30_000].map(u32::to_le_bytes).concat();
        let header = [kind, &[0; 16][..], &rate, &[0; 28]].concat();
        list(b"LIST", b"strl", &[chunk(b"strh", &header), chunk(b"strf", format)])
    };
    let picture = [&[0; 8][..], &height.to_le_bytes(), &[0; 4], codec, &[0; 20]].concat();
    let headers = [chunk(b"avih", &[0; 56]), stream(b"auds", &[0; 18]), stream(b"vids", &picture)];
    let parts =
        [list(b"LIST", b"hdrl", &headers), chunk(b"JUNK", &[0; 7]), list(b"LIST", b"movi", chunks)];
    list(b"RIFF", b"AVI ", &parts)
}

pub fn atom(name: &[u8; 4], parts: &[&[u8]]) -> Vec<u8> {
    let data = parts.concat();
    [&(data.len() as u32 + 8).to_be_bytes(), name, &data[..]].concat()
}

pub fn words(values: &[usize]) -> Vec<u8> {
    values.iter().flat_map(|&value| (value as u32).to_be_bytes()).collect()
}

/// A QuickTime file with a sound track first, at 24 frames a second. The first chunk has one frame
/// and the others two; between chunks lie bytes that look like the start of a picture.
pub fn mov(frames: &[Vec<u8>], height: u16, fields: [u8; 2], index_first: bool) -> Vec<u8> {
    mov_with(frames, (height, fields), index_first, [&[], &[]])
}

/// The same, with more boxes in the video's track and before it. An edit's length is in
/// thousandths of a second, and a frame takes 25 ticks.
pub fn mov_with(
    frames: &[Vec<u8>],
    (height, fields): (u16, [u8; 2]),
    index_first: bool,
    [in_track, before]: [&[u8]; 2],
) -> Vec<u8> {
    let index = |start: usize| {
        let (mut data, mut offsets) = (Vec::new(), Vec::new());
        for group in [&frames[..1]].into_iter().chain(frames[1..].chunks(2)) {
            data.extend([0xFF, 0xD8, 0xFF, 0xE0]);
            offsets.extend([0, start + data.len()]);
            data.extend(group.concat());
        }
        let entry =
            [&[0; 24][..], &[0, 64], &height.to_be_bytes(), &[0; 50], &atom(b"fiel", &[&fields])];
        let sizes: Vec<_> = frames.iter().map(Vec::len).collect();
        let tables = [
            atom(b"stsd", &[&words(&[0, 1]), &atom(b"jpeg", &entry)]),
            atom(b"stts", &[&words(&[0, 1, frames.len(), 25])]),
            atom(b"stsc", &[&words(&[0, 2, 1, 1, 1, 2, 2, 1])]),
            atom(b"stsz", &[&words(&[0, 0, frames.len()]), &words(&sizes)]),
            atom(b"co64", &[&words(&[0, offsets.len() / 2]), &words(&offsets)]),
        ];
        let sound = track(b"soun", &[], &atom(b"stsz", &[&words(&[0, 1, 999])]));
        let (header, video) = (
            atom(b"mvhd", &[&words(&[0, 0, 0, 1000])]),
            track(b"vide", in_track, &tables.concat()),
        );
        (atom(b"moov", &[&header, &sound, before, &video]), atom(b"mdat", &[&data]))
    };
    let kind = atom(b"ftyp", &[b"qt  \0\0\0\0"]);
    let (index, data) = index(kind.len() + 8 + if index_first { index(0).0.len() } else { 0 });
    if index_first { [kind, index, data] } else { [kind, data, index] }.concat()
}

/// A QuickTime track with 600 ticks a second.
pub fn track(kind: &[u8; 4], boxes: &[u8], tables: &[u8]) -> Vec<u8> {
    let times = atom(b"mdhd", &[&words(&[0, 0, 0, 600, 0, 0])]);
    let handler = atom(b"hdlr", &[&[0; 8], kind, &[0; 12]]);
    let media = atom(b"minf", &[&atom(b"stbl", &[tables])]);
    atom(b"trak", &[boxes, &atom(b"mdia", &[&times, &handler, &media])])
}

/// A track's header. The matrix has whole numbers.
pub fn track_header(id: usize, is_enabled: bool, [a, b, c, d]: [isize; 4]) -> Vec<u8> {
    let matrix = [a, b, 0, c, d].map(|cell| (cell << 16) as usize);
    atom(b"tkhd", &[&words(&[is_enabled.into(), 0, 0, id]), &[0; 24], &words(&matrix), &[0; 24]])
}

/// Where `part` first stands in `file`.
pub fn find(file: &[u8], part: &[u8]) -> usize {
    file.windows(part.len()).position(|bytes| bytes == part).unwrap()
}
