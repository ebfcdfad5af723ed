//! The stream under a filter of seven colour frames.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use macroblock_core::frame::{Channels, Frame, FrameLayout};
use macroblock_core::motion::Subsampling;
use macroblock_core::{BackendKind, ErrorKind, FrameFormat, PlaneBuf, Result};

use super::{Batch, Description, Operation, Ring, Stream, StreamOptions};
use crate::Engine;
use crate::select::{Work, work};

const RADIUS: u64 = 3;
const CHANNELS: Channels = Channels::YCbCr(Subsampling::Chroma420);

/// Gives the first sample of each plane of each frame in the window.
struct Gather {
    /// What was read from each slot when its frame was new.
    samples: Vec<[u8; 3]>,
    results: Vec<Vec<[u8; 3]>>,
}

impl Operation<Vec<[u8; 3]>> for Gather {
    fn work_in_background(&mut self) -> bool {
        true
    }

    fn start(&mut self, Batch { ring, frames, results }: &Batch<'_>) -> Result<()> {
        for slot in ring.slots(frames.clone()) {
            for (index, sample) in self.samples[slot].iter_mut().enumerate() {
                let shape = ring.planes(index).shape();
                let mut plane = PlaneBuf::new(shape.width, shape.height)?;
                ring.planes(index).download(slot, &mut plane.as_plane_mut())?;
                *sample = plane.data()[0];
            }
        }
        for number in results.clone() {
            let slots = ring.slots(window(number, frames.end));
            self.results[ring.slot(number)] = slots.map(|slot| self.samples[slot]).collect();
        }
        Ok(())
    }

    fn read(&mut self, ring: &Ring, number: u64, result: &mut Vec<[u8; 3]>) -> Result<()> {
        result.clone_from(&self.results[ring.slot(number)]);
        Ok(())
    }
}

fn window(number: u64, frames: u64) -> Range<u64> {
    number.saturating_sub(RADIUS)..frames.min(number + RADIUS + 1)
}

fn samples(number: u64) -> [u8; 3] {
    [1, 101, 201].map(|first| first + number as u8)
}

fn frame(number: u64) -> Result<Frame> {
    let mut frame = Frame::new(FrameLayout::new(FrameFormat::new(5, 3, 8)?, CHANNELS))?;
    frame.bytes_mut().zip(samples(number)).for_each(|(mut to, level)| to.data_mut().fill(level));
    frame.number = 10 * number;
    Ok(frame)
}

fn open(delay: usize, opened: Arc<AtomicUsize>) -> Result<Stream<Vec<[u8; 3]>>> {
    let pairs = Description::pairs(FrameFormat::new(5, 3, 8)?, Work::new(&work::IDCT, 15));
    let (before, after) = (RADIUS as usize, RADIUS as usize);
    let description = Description { channels: CHANNELS, before, after, every_frame: true, ..pairs };
    let engine = Engine::builder().require(BackendKind::Cpu).build()?;
    engine.stream(description, &StreamOptions::new().with_delay(delay), move |_, _, slots| {
        opened.fetch_add(1, Ordering::Relaxed);
        Ok(Box::new(Gather { samples: vec![[0; 3]; slots], results: vec![Vec::new(); slots] }))
    })
}

/// Runs a clip through the filter, and moves to another backend before step `moves_at`.
fn check(frames: u64, delay: usize, moves_at: u64) -> Result<()> {
    let opened = Arc::default();
    let (mut stream, mut pulled) = (open(delay, Arc::clone(&opened))?, 0);
    let other = Engine::builder().require(BackendKind::Scalar).build()?.backend();
    for step in 0..2 * frames {
        if step == moves_at {
            stream.move_to(&other)?;
        }
        let found = match step < frames {
            true => stream.push_frame(&frame(step)?).and_then(|()| stream.pull_window())?,
            false => stream.drain_window()?,
        };
        assert!(step >= frames || found.is_some() == (step >= RADIUS + delay as u64));
        let Some(found) = found else { continue };
        assert_eq!(found.frames(), window(pulled, frames));
        assert_eq!(*found.result, Vec::from_iter(found.frames().map(samples)));
        for number in found.frames() {
            assert_eq!(found.plane::<u8>(number, 2)?.row(1), [samples(number)[2]; 3]);
            assert_eq!(found.details(number).unwrap().number, 10 * number);
        }
        assert!(found.plane::<u8>(found.frames().end, 0).is_err());
        pulled += 1;
    }
    assert_eq!((pulled, opened.load(Ordering::Relaxed)), (frames, 2));
    assert_eq!(stream.push_frame(&frame(0)?).unwrap_err().kind(), ErrorKind::InvalidArgument);
    Ok(())
}

#[test]
fn every_frame_gets_its_window_wherever_the_stream_moves() -> Result<()> {
    for (frames, delay) in [1, 2, 7, 20].into_iter().flat_map(|n| [0, 1, 5].map(|d| (n, d))) {
        (0..2 * frames).try_for_each(|moves_at| check(frames, delay, moves_at))?;
    }
    Ok(())
}

#[test]
fn a_filter_refuses_frames_that_lack_its_planes() -> Result<()> {
    let (mut stream, colour) = (open(0, Arc::default())?, frame(0)?);
    let grey = Frame::new(colour.layout().with_channels(Channels::Gray))?;
    for refusal in [stream.push_frame(&grey), stream.push(&colour.plane::<u8>(0)?)] {
        assert_eq!(refusal.unwrap_err().kind(), ErrorKind::InvalidArgument);
    }
    stream.push_frame(&colour)
}

#[test]
fn only_a_long_queue_is_shortened_for_another_on_the_same_threads() -> Result<()> {
    let format = FrameFormat::new(1920, 1080, 8)?;
    for (threads, expected) in [(1, [0, 0]), (8, [15, 15]), (16, [23, 19])] {
        let engine = Engine::builder().require(BackendKind::Cpu).threads(threads).build()?;
        for (shares_threads, delay) in [false, true].into_iter().zip(expected) {
            let options = StreamOptions { shares_threads, ..StreamOptions::new() };
            assert_eq!(engine.motion_stream(format, &Default::default(), &options)?.delay(), delay);
        }
    }
    Ok(())
}
