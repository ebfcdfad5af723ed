//! Work on small frames that can go on for any time, and checks its results. `benches/endurance`
//! runs it too.

use std::thread;

use macroblock::jpeg::{DecodeOptions, JpegStream, JpegStreamOptions};
use macroblock::{
    BackendKind, Coefficients, Engine, MotionField, MotionOptions, MotionStream, PlaneBuf,
    StreamOptions, Subsampling,
};
use macroblock_testkit::flat_jpeg;

pub const THREADS: usize = 16;
/// The frames repeat after so many, which divides no ring's length.
const PERIOD: usize = 7;
const SIZE: (usize, usize) = (32, 16);

pub struct Clip {
    frames: Vec<PlaneBuf>,
    /// What `scalar` finds between each frame and the one before it.
    fields: Vec<MotionField>,
    /// Every pixel of a picture is its index.
    pictures: Vec<Vec<u8>>,
}

impl Clip {
    pub fn new() -> Self {
        let frame =
            |time| PlaneBuf::from_fn(SIZE.0, SIZE.1, |x, y| ((x + time * time) * (y + 3)) as u8);
        let frames = Vec::from_iter((0..PERIOD).map(|time| frame(time).unwrap()));
        let scalar = Engine::builder().require(BackendKind::Scalar).build().unwrap();
        let fields = (0..PERIOD).map(|time| search(&scalar, &frames, time)).collect();
        let pictures = (0..PERIOD as u8).map(|level| flat_jpeg(32, 16, level)).collect();
        Self { frames, fields, pictures }
    }

    /// Makes every kind of blocking call `rounds` times, and runs two new streams.
    pub fn visit(&self, engine: &Engine, start: usize, rounds: usize) {
        (start..start + rounds).for_each(|time| self.call(engine, time % PERIOD));
        Streams::open(engine, self).run(3);
    }

    /// [`THREADS`] threads visit at once.
    pub fn share(&self, engine: &Engine, rounds: usize) {
        thread::scope(|scope| {
            let spawn = |start| scope.spawn(move || self.visit(engine, start, rounds));
            let threads = Vec::from_iter((0..THREADS).map(spawn));
            // Unlike the scope's end, this waits until the system has let go of them.
            threads.into_iter().for_each(|thread| thread.join().unwrap());
        });
    }

    fn call(&self, engine: &Engine, time: usize) {
        assert_eq!(search(engine, &self.frames, time), self.fields[time]);

        let (frame, mut output) = (self.frames[time].as_plane(), self.frames[0].clone());
        let still = engine.estimate_motion(&frame, &frame, &MotionOptions::new()).unwrap();
        engine.predict(&frame, &still, Subsampling::Full, &mut output.as_plane_mut()).unwrap();
        assert_eq!(output, self.frames[time]);

        let blocks = [0; 64 * SIZE.0 / 8 * SIZE.1 / 8];
        let blocks = Coefficients::new(&blocks, SIZE.0 / 8, SIZE.1 / 8, &[1; 64]).unwrap();
        engine.idct(&blocks, &mut output.as_plane_mut()).unwrap();
        assert_eq!(output.data(), [128; SIZE.0 * SIZE.1]);

        let image = engine.decode_jpeg(&self.pictures[time], &DecodeOptions::new()).unwrap();
        assert_eq!(image.data(), [time as u8; 3 * SIZE.0 * SIZE.1]);
    }
}

fn search(engine: &Engine, frames: &[PlaneBuf], time: usize) -> MotionField {
    let [current, reference] = [time, time + PERIOD - 1].map(|at| frames[at % PERIOD].as_plane());
    engine.estimate_motion(&current, &reference, &MotionOptions::new()).unwrap()
}

/// A motion stream and a JPEG stream that stay open.
pub struct Streams<'a> {
    clip: &'a Clip,
    motion: MotionStream,
    jpeg: JpegStream,
    frames: usize,
}

impl<'a> Streams<'a> {
    pub fn open(engine: &Engine, clip: &'a Clip) -> Self {
        let format = clip.frames[0].as_plane().format().unwrap();
        let motion = engine.motion_stream(format, &MotionOptions::new(), &StreamOptions::new());
        let jpeg = engine.jpeg_stream(&DecodeOptions::new(), &JpegStreamOptions::new());
        Self { clip, motion: motion.unwrap(), jpeg: jpeg.unwrap(), frames: 0 }
    }

    /// Sends `count` more frames through each, and drains them.
    pub fn run(&mut self, count: usize) {
        let (clip, times) = (self.clip, self.frames..self.frames + count);
        let (mut searched, mut decoded) = (times.start.max(1), times.start);
        let mut pushing = times.clone();
        while searched.min(decoded) < times.end {
            let (pair, image) = match pushing.next() {
                Some(time) => {
                    self.motion.push(&clip.frames[time % PERIOD].as_plane()).unwrap();
                    self.jpeg.push(&clip.pictures[time % PERIOD]).unwrap();
                    (self.motion.pull().unwrap(), self.jpeg.pull().unwrap())
                }
                None => {
                    let drained = (self.motion.drain().unwrap(), self.jpeg.drain().unwrap());
                    assert!(drained.0.is_some() || drained.1.is_some(), "a frame was lost");
                    drained
                }
            };
            if let Some(pair) = pair {
                assert_eq!(
                    (pair.current, &pair.field),
                    (searched as u64, &clip.fields[searched % PERIOD])
                );
                searched += 1;
            }
            if let Some(image) = image {
                assert_eq!(usize::from(image.data()[0]), decoded % PERIOD);
                decoded += 1;
            }
        }
        self.frames = times.end;
    }
}
