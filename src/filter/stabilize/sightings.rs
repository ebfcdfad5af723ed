//! The frames that have been shrunk, and whose motion is yet to be fitted.

use std::collections::VecDeque;
use std::sync::Arc;

use macroblock_threads::{Job, Queue, Threads};

use crate::analysis::{Sketch, Texture};
use crate::filter::cuts::ShotCounter;

/// A frame whose texture the pool works out.
struct Shrunk(Sketch, Option<Arc<Texture>>);

impl Job for Shrunk {
    fn run(&mut self) {
        self.1 = Some(Arc::new(Texture::of(&self.0)));
    }
}

pub(super) struct Sightings {
    shots: ShotCounter,
    /// The textures from frame `first` on, which was linked last, and then those that are under way.
    textures: VecDeque<Arc<Texture>>,
    first: u64,
    later: Queue<Shrunk>,
    count: u64,
}

impl Sightings {
    pub(super) fn new(threads: &Threads) -> Self {
        let (shots, later) = (ShotCounter::new(threads), Queue::parallel(threads));
        Self { shots, textures: VecDeque::new(), first: 0, later, count: 0 }
    }

    /// The number of frames so far.
    pub(super) fn count(&self) -> u64 {
        self.count
    }

    pub(super) fn push(&mut self, sketch: Sketch, damaged: bool) {
        self.later.push(Shrunk(sketch.clone(), None));
        self.shots.push(sketch, damaged);
        if self.count == 0 {
            self.shots.pop();
        }
        self.count += 1;
    }

    /// Waits for the texture of a frame that has been pushed and not forgotten.
    pub(super) fn texture(&mut self, frame: u64) -> Arc<Texture> {
        let index = (frame - self.first) as usize;
        for _ in self.textures.len()..=index {
            self.textures.extend(self.later.pop().and_then(|done| done.1));
        }
        Arc::clone(&self.textures[index])
    }

    /// Forgets the first frame, and waits to learn whether the next one starts a shot.
    pub(super) fn pop(&mut self) -> bool {
        self.textures.pop_front();
        self.first += 1;
        self.shots.pop()
    }
}
