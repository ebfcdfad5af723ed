//! Video from and to files. Y4M needs no ffmpeg.

use std::fs;
use std::path::{Path, PathBuf};

use macroblock::filter::InterpolateOptions;
use macroblock::frame::{Channels, Orientation, Ratio};
use macroblock::video::{Damage, ReadOptions, Reader, Samples, Source, WriteOptions, Writer};
use macroblock::{Error, MotionOptions, Result};

use super::support::{clip, engine, view};

/// A file of four frames, in a new folder.
fn written(name: &str) -> Result<PathBuf> {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("compat-0.2-library").join(name);
    let _ = fs::remove_dir_all(&folder);
    fs::create_dir_all(&folder)?;
    let options = WriteOptions::new().with_frame_rate(Ratio::new(25, 1).unwrap());
    let mut writer = Writer::create(folder.join("clip.y4m"), &options)?;
    clip(4).iter().try_for_each(|frame| writer.write(frame))?;
    writer.finish().map(|()| folder.join("clip.y4m"))
}

#[test]
fn a_part_keeps_its_numbers_and_times() -> Result<()> {
    let input = written("trim")?;
    let output = input.with_file_name("part.y4m");
    let options = ReadOptions::new()
        .with_start(0.03)
        .with_end(0.11)
        .with_frames(9)
        .with_samples(Samples::Stored)
        .with_orientation(Orientation::Upright)
        .with_strict(true)
        .with_repeats(true)
        .with_stop(Default::default())
        .for_output(&output);
    let mut reader = Reader::new(&Source::new(&input)?, &engine(), &options)?;
    assert_eq!((reader.layout().channels, reader.frame_rate().terms()), (Channels::Gray, (25, 1)));
    let mut writer = Writer::create(&output, &WriteOptions::like(&reader).without_soundtrack())?;
    let mut places = Vec::new();
    while let Some(frame) = reader.next_frame()? {
        places.push((frame.number, frame.time));
        writer.write(frame)?;
    }
    writer.finish()?;
    assert_eq!((places, reader.damage()), (vec![(1, 0.04), (2, 0.08)], Damage::default()));
    let copies: Result<Vec<_>> = Reader::open(output)?.map(|frame| frame?.luma()).collect();
    assert_eq!(copies?, [view(1), view(2)]);
    Ok(())
}

#[test]
fn a_reader_feeds_a_stream() -> Result<()> {
    let (engine, mut reader) = (engine(), Reader::open(written("pairs")?)?);
    let mut pairs = reader
        .pairs(|format, options| engine.motion_stream(format, &MotionOptions::new(), options))?;
    for number in 1..4 {
        let pair = pairs.next_pair()?.unwrap();
        assert_eq!((pair.earlier.details.number, pair.later.details.number), (number - 1, number));
        assert_eq!(pair.later.luma::<u8>()?.row(0), view(number as usize).as_plane().row(0));
        assert_eq!(pair.result.field.get(3, 2).unwrap().vector.to_pixels().0.round(), -4.0);
    }
    assert!(pairs.next_pair()?.is_none());
    Ok(())
}

#[test]
fn a_filter_goes_from_file_to_file() -> Result<()> {
    let (engine, input) = (engine(), written("filter")?);
    let [short_way, long_way] = ["short.y4m", "long.y4m"].map(|name| input.with_file_name(name));
    assert!(engine.filter_file(&input, &short_way, InterpolateOptions::new())?.is_empty());
    assert_eq!(Reader::open(&short_way)?.count(), 8);

    let mut reader = Reader::open(&input)?;
    let mut filter = engine.filter_for(&reader, InterpolateOptions::new())?;
    let mut writer = Writer::create(&long_way, &filter.write_options(&reader))?;
    filter.run(&mut reader, &mut writer, || Ok::<_, Error>(()))?;
    writer.finish()?;
    assert!(fs::read(short_way)? == fs::read(long_way)?);
    Ok(())
}
