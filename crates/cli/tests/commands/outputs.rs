//! What each output format holds.

use std::io::Write;

use macroblock::y4m::Reader;

use crate::npz::Npz;
use crate::support::{BACKWARD, Folder, decode_png, grey_clip, lines, plane, y4m};

#[test]
fn a_second_thread_writes_what_one_thread_writes() {
    let folder = Folder::new();
    folder.write("clip", crate::support::grey_clip(32, 32, 80));
    for format in ["npz", "csv"] {
        let [one, two] = [1, 2].map(|threads| {
            folder
                .run(&format!("motion clip -o - --format {format} --threads {threads}"))
                .succeeds()
        });
        assert!(one.stdout.len() > 4000 && one.stdout == two.stdout, "{format}");
    }
}

#[test]
fn npz_has_the_documented_arrays() {
    let folder = Folder::with_clip();
    let run = folder.run("motion clip.y4m --block 16x8 -o out.npz").succeeds();
    assert!(run.stdout.is_empty() && run.stderr.contains("4 frames in"), "{}", run.stderr);
    assert!(run.stderr.contains("on cpu (") && run.stderr.contains("frames a second"));
    let found = Npz::parse(&folder.read("out.npz"));
    let arrays =
        found.0.iter().map(|(name, array)| format!("{name} {} {:?}", array.dtype, array.shape));
    let expected = "block <i8 [2]; confidence <f4 [3, 8, 6]; cost <u4 [3, 8, 6]; \
        damaged |b1 [3]; frame <i8 [3]; \
        origin <i8 [2]; reference <i8 [3]; size <i8 [2]; texture <u4 [3, 8, 6]; \
        time <f8 [3]; vectors <f4 [3, 8, 6, 2]; zero_cost <u4 [3, 8, 6]";
    assert_eq!(Vec::from_iter(arrays).join("; "), expected);
    assert_eq!(
        (&found["block"].values[..], &found["size"].values[..]),
        (&[16.0, 8.0][..], &[96.0, 64.0][..])
    );
    assert_eq!(found["frame"].values, [1.0, 2.0, 3.0]);
    assert_eq!(found["time"].values, [0.04, 0.08, 0.12]);
    assert_eq!(found.vector(2, 4, 3), BACKWARD);
    assert_eq!(folder.names(), ["clip.y4m", "out.npz"]);
}

#[test]
fn csv_has_ffmpegs_columns() {
    let folder = Folder::with_clip();
    let csv =
        |flags| folder.run(&format!("-q motion clip.y4m {flags} -o - --format csv")).succeeds();
    let (backward, forward) = (csv(""), csv("--direction forward"));
    let rows: Vec<_> = backward.text().lines().collect();
    let columns = "framenum,source,blockw,blockh,srcx,srcy,dstx,dsty,flags,motion_x,motion_y,motion_scale,cost";
    assert_eq!((rows[0], rows.len(), &backward.stderr[..]), (columns, 1 + 3 * 24, ""));
    assert_eq!(rows[1 + 8], "2,-1,16,16,37,23,40,24,0x0,-12,-4,4,0");
    assert_eq!(forward.text().lines().nth(1 + 8), Some("1,1,16,16,43,25,40,24,0x0,12,4,4,0"));
}

#[test]
fn flo_is_forward_flow_for_each_pixel() {
    let folder = Folder::with_clip();
    folder.run("motion clip.y4m --region 16,16,32,32 -o %02d.flo").succeeds();
    assert_eq!(folder.names(), ["00.flo", "01.flo", "02.flo", "clip.y4m"]);
    let file = folder.read("01.flo");
    assert_eq!(file[..12], *b"PIEH\x60\0\0\0\x40\0\0\0");
    let flow: Vec<f32> =
        file[12..].as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect();
    assert_eq!(flow.len(), 96 * 64 * 2);
    for (index, vector) in flow.chunks(2).enumerate() {
        let inside = (16..48).contains(&(index % 96)) && (16..48).contains(&(index / 96));
        assert_eq!(vector, if inside { [3.0, 1.0] } else { [1e10; 2] }, "pixel {index}");
    }
}

#[test]
fn one_name_for_several_pairs_is_refused() {
    let folder = Folder::with_clip();
    for flags in ["-o all.png", "-o all.flo", "-o all.csv --predicted all.png"] {
        folder.run(&format!("motion clip.y4m {flags}")).fails(2, &["all.", "%04d"]);
        assert_eq!(folder.names(), ["clip.y4m"]);
    }
    folder.run("motion clip.y4m --frames 2 -o two.png").succeeds();
}

#[test]
fn each_style_makes_a_different_picture_and_a_video() {
    let (folder, mut pictures) = (Folder::with_clip(), Vec::new());
    for style in ["arrows", "color", "cost", "residual"] {
        folder.run(&format!("motion clip.y4m --frames 2 --style {style} -o out.png")).succeeds();
        let picture = decode_png(&folder.read("out.png"));
        assert!((picture.0, picture.1) == (96, 64) && !pictures.contains(&picture), "{style}");
        pictures.push(picture);

        let video =
            folder.run(&format!("motion clip.y4m --style {style} -o - --format y4m")).succeeds();
        let mut reader = Reader::new(&video.stdout[..]).unwrap();
        let mut frame = reader.header().new_frame::<u8>().unwrap();
        assert_eq!((0..5).filter(|_| reader.read_frame(&mut frame).unwrap()).count(), 3);
        assert!(!reader.is_truncated());
    }
}

#[test]
fn prediction_plus_residual_is_the_frame_in_every_plane() {
    let folder = Folder::new();
    // Luma moves twice as fast as the half-size chroma, so both move by whole samples.
    let planes =
        |time: usize| [plane(96, 64, 2 * time), plane(48, 32, time), plane(48, 32, time + 90)];
    folder.write("clip", y4m("W96 H64 F30:1 C420mpeg2", (0..2).map(|time| planes(time).concat())));
    folder.run("motion clip --search exhaustive --predicted p.y4m --residual r.npz").succeeds();
    folder.run("motion clip --search exhaustive --residual r.y4m").succeeds();
    let first_frame = |name| {
        let mut reader = Reader::new(std::io::Cursor::new(folder.read(name))).unwrap();
        assert!(reader.header().to_string().contains("F30:1 Ip A0:0 C420mpeg2"));
        let mut frame = reader.header().new_frame::<u8>().unwrap();
        assert!(reader.read_frame(&mut frame).unwrap());
        frame
    };
    let (predicted, shown, exact) =
        (first_frame("p.y4m"), first_frame("r.y4m"), Npz::parse(&folder.read("r.npz")));
    for (index, name) in ["y", "cb", "cr"].into_iter().enumerate() {
        let residual = &exact[name].values;
        let sums =
            predicted[index].data().iter().zip(residual).map(|(&p, r)| (f64::from(p) + r) as u8);
        assert_eq!(Vec::from_iter(sums), planes(1)[index]);
        assert_eq!(Vec::from_iter(residual.iter().map(|r| (r + 128.0) as u8)), shown[index].data());
        let zeros = residual.iter().filter(|&&r| r == 0.0).count();
        assert!((residual.len() * 3 / 4..residual.len()).contains(&zeros), "{name}: {zeros}");
    }
}

#[test]
fn a_live_pipe_gets_each_field_before_the_next_frame() {
    let folder = Folder::new();
    let mut child = folder.command("motion - --threads 4 -o - --format csv").spawn().unwrap();
    let (mut input, mut next_line) =
        (child.stdin.take().unwrap(), lines(child.stdout.take().unwrap()));
    input.write_all(&grey_clip(16, 16, 2)).unwrap();
    assert!(next_line().starts_with("framenum,") && next_line().starts_with("2,"));
    input.write_all(&[b"FRAME\n", &plane(16, 16, 2)[..]].concat()).unwrap();
    assert!(next_line().starts_with("3,"));
    drop(input);
    assert!(child.wait().unwrap().success());
}
