//! The same bytes, warnings and errors as the host's decoder, and the right path.

use macroblock::jpeg::{
    DecodeOptions, Encoded, Entropy, EntropyPath, FieldOrder, Image, MjpegReader, Output,
};
use macroblock::{Engine, ErrorKind, PlaneBuf, Result};

use crate::files::{Encoder, hash, patches, scan_start, torn};
use crate::{gpus, host};

/// Compares all that a caller sees, and returns the path that `found` took.
fn assert_same(found: &Result<Image>, expected: &Result<Image>, name: &str) -> Option<EntropyPath> {
    match (found, expected) {
        (Ok(found), Ok(expected)) => {
            assert!(found.data() == expected.data(), "{name}: the bytes differ");
            assert_eq!(found.warnings(), expected.warnings(), "{name}");
            assert_eq!(expected.report().entropy, EntropyPath::Host, "{name}");
            Some(found.report().entropy)
        }
        (Err(found), Err(expected)) => {
            assert_eq!(found.to_string(), expected.to_string(), "{name}");
            None
        }
        _ => panic!("{name}: {found:?} is not {expected:?}"),
    }
}

/// Decodes a batch on each GPU, and shows `check` each file's index, path and expected result.
fn compare(
    files: &[Vec<u8>],
    options: &DecodeOptions,
    mut check: impl FnMut(usize, Option<EntropyPath>, &Result<Image>),
) {
    let expected = host().decode_jpeg_batch(files, options);
    for engine in gpus() {
        for (index, found) in engine.decode_jpeg_batch(files, options).iter().enumerate() {
            let name = format!("file {index} to {:?} on {}", options.output(), engine.device());
            check(index, assert_same(found, &expected[index], &name), &expected[index]);
        }
    }
}

fn assert_all_on_device(files: &[Vec<u8>], output: Output) {
    compare(files, &DecodeOptions::new().with_output(output), |index, path, _| {
        assert_eq!(path, Some(EntropyPath::Device), "file {index} to {output:?}");
    });
}

#[test]
fn the_corpus_decodes_as_on_the_host() {
    let Some(folder) = macroblock_testkit::shared("jpeg") else { return };
    let index = std::fs::read_to_string(folder.join("index.tsv")).unwrap();
    let (options, mut files, mut facts) = (DecodeOptions::new(), Vec::new(), Vec::new());
    for row in index.lines().skip(1).map(|line| line.split('\t').collect::<Vec<_>>()) {
        let data = std::fs::read(folder.join(row[0])).unwrap();
        if row[12].starts_with("video") {
            let mut reader = MjpegReader::seekable(std::io::Cursor::new(data), &options).unwrap();
            for _ in 0..4 {
                files.extend(reader.next_frame().unwrap().map(|frame| frame.data().to_vec()));
            }
        } else {
            files.push(data);
        }
        facts.resize(files.len(), (row[0], row[3], row[8]));
    }
    compare(&files, &options, |index, path, expected| {
        let (name, process, verdict) = facts[index];
        let is_clean =
            verdict == "clean" && expected.as_ref().is_ok_and(|one| one.warnings().is_empty());
        if is_clean {
            let is_sequential = matches!(process, "baseline" | "extended");
            assert_eq!(path == Some(EntropyPath::Device), is_sequential, "{name} is {process}");
        }
    });
}

#[test]
fn one_batch_mixes_sizes_tables_and_samplings() {
    let Some(encoder) = Encoder::find() else { return };
    let kinds = [
        "-quality 1",
        "-quality 100",
        "-quality 100 -optimize -sample 1x1",
        "-grayscale",
        "-rgb",
        "-sample 2x1 -restart 1",
        "-sample 1x2 -restart 1B",
        "-sample 4x2 -optimize -restart 7B",
        "-scans apart -optimize",
        "-scans apart -restart 3B",
    ];
    let mut files = Vec::new();
    for (number, flags) in kinds.into_iter().enumerate() {
        let odd = (20 + hash(number, 0) % 200, 9 + hash(number, 1) % 100);
        files.extend([(1, 1), odd].map(|size| encoder.encode(size, patches, flags)));
    }
    for output in [Output::Rgb, Output::Rgba, Output::Bgr, Output::Gray, Output::Planes] {
        assert_all_on_device(&files, output);
    }
}

#[test]
fn pictures_that_resist_synchronising_still_decode_on_the_device() {
    let Some(encoder) = Encoder::find() else { return };
    let size = (1024, 768);
    let letterbox = |x, y| if (300..400).contains(&y) { patches(x, y) } else { [0; 3] };
    let files = [
        encoder.encode(size, |_, _| [90, 120, 200], ""),
        encoder.encode(size, |_, _| [128; 3], "-optimize"),
        encoder.encode(size, |x, _| [(x % 8 * 30) as u8; 3], "-sample 2x1"),
        encoder.encode(size, |x, y| patches(x % 16, y % 16), "-quality 95"),
        encoder.encode(size, letterbox, "-optimize"),
        // No block ends early, so nothing resets a wrong zigzag position.
        encoder.encode((400, 300), |x, y| [hash(x, y) as u8; 3], "-quality 100 -grayscale"),
    ];
    assert_all_on_device(&files, Output::Gray);
}

#[test]
fn mutated_files_decode_as_on_the_host() {
    let Some(encoder) = Encoder::find() else { return };
    let originals =
        ["", "-restart 2B", "-optimize -quality 98", "-scans apart", "-grayscale -quality 5"]
            .map(|flags| encoder.encode((61, 43), patches, flags));
    let mutant = |seed: usize| {
        let mut file = originals[seed % originals.len()].clone();
        // One in four may hit the headers.
        let first = if hash(seed, 0).is_multiple_of(4) { 2 } else { scan_start(&file) };
        let (at, byte) = (first + hash(seed, 1) % (file.len() - first), hash(seed, 2) as u8);
        match hash(seed, 3) % 8 {
            0 => drop(file.remove(at)),
            1 => file.insert(at, byte),
            2 => drop(file.splice(at..at, [0xFF, [0, 0xFF, 0xD0 + byte % 8][seed % 3]])),
            3 => file[at] = byte,
            _ => file[at] ^= 1 << (byte % 8),
        }
        file
    };
    let files: Vec<_> = (0..1200).map(mutant).collect();
    let mut counts = [0; 2];
    compare(&files, &DecodeOptions::new().with_max_pixels(1 << 16), |_, path, _| {
        counts[usize::from(path == Some(EntropyPath::Device))] += 1;
    });
    assert!(
        counts[0] <= 4 * counts[1] && counts[1] <= 4 * counts[0],
        "one path is rare: {counts:?}"
    );
}

#[test]
fn a_path_that_is_asked_for_runs_or_fails() {
    let Some(encoder) = Encoder::find() else { return };
    let [plain, progressive, arithmetic] =
        ["", "-progressive", "-arithmetic"].map(|flags| encoder.encode((70, 50), patches, flags));
    let decode = |engine: &Engine, file: &[u8], entropy| {
        let image = engine.decode_jpeg(file, &DecodeOptions::new().with_entropy(entropy));
        image.map(|image| image.report().entropy)
    };
    for engine in gpus() {
        assert_eq!(decode(engine, &plain, Entropy::Device).unwrap(), EntropyPath::Device);
        let fresh = Engine::from_backend(engine.backend());
        decode(&fresh, &plain, Entropy::Device).unwrap();
        assert_eq!(fresh.last_device(), Some(engine.device()));
        assert_eq!(decode(engine, &plain, Entropy::Host).unwrap(), EntropyPath::Host);
        for (file, kind, cause) in [
            (&progressive, ErrorKind::Unsupported, "progressive"),
            (&arithmetic, ErrorKind::Unsupported, "arithmetic"),
            (&torn(&plain), ErrorKind::InvalidData, "damaged"),
        ] {
            assert_eq!(decode(engine, file, Entropy::Auto).unwrap(), EntropyPath::Host);
            let error = decode(engine, file, Entropy::Device).unwrap_err();
            assert!(error.kind() == kind && error.to_string().contains(cause), "{error}");
        }
    }
    assert_eq!(
        decode(&host(), &plain, Entropy::Device).unwrap_err().kind(),
        ErrorKind::Unsupported
    );
    let (host, options) = (host(), DecodeOptions::new().with_entropy(Entropy::Device));
    let mut planes = host.device_planes(3 * 70, 50, 1).unwrap();
    let reports = host.decode_jpeg_resident([&plain], &options, &mut planes, 0).unwrap();
    assert_eq!(reports[0].as_ref().unwrap_err().kind(), ErrorKind::Unsupported);
}

#[test]
fn every_kind_of_picture_reaches_its_slot() {
    use EntropyPath::{Device, Host};
    let Some(encoder) = Encoder::find() else { return };
    let frame = |shift: usize, height, flags| {
        encoder.encode((45, height), |x, y| patches(x + shift, y), flags)
    };
    let (plain, gray, progressive) =
        (frame(0, 38, ""), frame(1, 38, "-grayscale"), frame(2, 38, "-progressive"));
    let (damaged, small, field) = (torn(&plain), frame(0, 37, ""), frame(3, 19, ""));
    let [woven, half_torn] =
        [frame(4, 19, ""), torn(&field)].map(|second| [&field[..], &second].concat());
    let pictures: [(Encoded<'_>, _); 9] = [
        ((&plain).into(), Some(Device)),
        ((&gray).into(), Some(Device)),
        ((&progressive).into(), Some(Host)),
        ((&damaged).into(), Some(Host)),
        ((&small).into(), None),
        (b"text".into(), None),
        (Encoded::interlaced(&woven, field.len(), FieldOrder::TopFirst), Some(Device)),
        (Encoded::interlaced(&woven, field.len(), FieldOrder::BottomFirst), Some(Device)),
        (Encoded::interlaced(&half_torn, field.len(), FieldOrder::TopFirst), Some(Host)),
    ];
    let (host, options) = (host(), DecodeOptions::new());
    for (engine, is_gpu) in gpus().map(|engine| (engine, true)).chain([(&host, false)]) {
        let mut planes = engine.device_planes(3 * 45, 38, 10).unwrap();
        let all = pictures.map(|(picture, _)| picture);
        assert!(engine.decode_jpeg_resident(all, &options, &mut planes, 2).is_err());
        let reports = engine.decode_jpeg_resident(all, &options, &mut planes, 1).unwrap();
        for (index, (&(picture, path), report)) in pictures.iter().zip(reports).enumerate() {
            let path = path.map(|path| if is_gpu { path } else { Host });
            assert_eq!(
                report.as_ref().ok().map(|report| report.entropy),
                path,
                "{index}: {report:?}"
            );
            if path.is_some() {
                let (expected, mut copy) =
                    (host.decode_jpeg(picture, &options), PlaneBuf::new(3 * 45, 38).unwrap());
                assert_eq!(
                    assert_same(&engine.decode_jpeg(picture, &options), &expected, "one picture"),
                    path
                );
                planes.download(1 + index, &mut copy.as_plane_mut()).unwrap();
                assert!(
                    copy.data() == expected.unwrap().data(),
                    "picture {index} on {}",
                    engine.device()
                );
            }
        }
    }
}
