//! Interpolation in a stream. A result is a [`Span`], and is read once for each of its outputs.

use std::collections::VecDeque;
use std::ops::Range;

use macroblock_core::interpolate::{Interpolation, InterpolationPlan, Link, Outer};
use macroblock_threads::Threads;

use super::clock::{Clock, Span};
use crate::filter::outputs::Outputs;
use crate::filter::stage::Made;
use crate::frame::FrameLayout;
use crate::stream::{Batch, Operation, Ring};
use crate::{Backend, DeviceType, Engine, Error, Frame, Result};

/// A GPU draws so many frames before they are asked for, which hides the time of their copies.
const DRAWN_AHEAD: usize = 8;

/// One output of a span.
#[derive(Default)]
pub(super) struct Part {
    /// The span that was read last, and those of its outputs that are left.
    span: Option<u64>,
    pub(super) left: Range<u64>,
    /// A span may have no output.
    pub(super) made: Option<Made>,
    pub(super) frame: Option<Frame>,
}

pub(super) struct Interpolate {
    clock: Clock,
    layout: FrameLayout,
    threads: Threads,
    interpolation: Interpolation,
    /// The number of frames so far, and of spans that have been started.
    frames: u64,
    spans: u64,
    /// The span that has been tracked in each slot, and the one that is selected.
    tracked: Vec<Option<u64>>,
    selected: Option<u64>,
    /// The span and the output to look at next for drawing. Only a read tells where to begin.
    next: Option<(u64, u64)>,
    outputs: Outputs,
    /// The slots of `outputs` that wait to be read, in order, and the others.
    drawn: VecDeque<usize>,
    free: Vec<usize>,
    /// A scratch list, kept so that a batch allocates nothing.
    links: Vec<Link>,
}

impl Interpolate {
    pub(super) fn open(
        (engine, backend): (&Engine, &dyn Backend),
        (plan, layout): (&InterpolationPlan, FrameLayout),
        clock: Clock,
        (slots, delay): (usize, usize),
    ) -> Result<Self> {
        // A GPU is given half of the delay at a time, and the host's threads all of it.
        let threads = engine.shared.threads.clone();
        let (batch, ahead) = match backend.info().device_type {
            DeviceType::Cpu => (threads.count().min(delay + 1), 1),
            _ => (delay / 2 + 1, DRAWN_AHEAD),
        };
        Ok(Self {
            clock,
            layout,
            threads,
            interpolation: Interpolation::new(backend, plan.clone(), slots, batch)?,
            frames: 0,
            spans: 0,
            tracked: vec![None; slots],
            selected: None,
            next: None,
            outputs: Outputs::new(engine, backend, &layout, ahead)?,
            drawn: VecDeque::with_capacity(ahead),
            free: Vec::from_iter(0..ahead),
            links: Vec::with_capacity(slots),
        })
    }

    fn span(&self, ring: &Ring, number: u64) -> Span {
        let (own, next) =
            (ring.place(number), (number + 1 < self.frames).then(|| ring.place(number + 1)));
        // Frames have no times in the trial of a GPU.
        match next {
            Some(next) if next.time <= own.time && next.first_output == 0 => {
                Span::for_trial(number)
            }
            _ => self.clock.span(own, next),
        }
    }

    /// The spans before and after one, if their motion says anything about it.
    fn outers(&self, ring: &Ring, number: u64) -> [Option<(u64, Outer)>; 2] {
        let length = self.span(ring, number).moves_for;
        [number.checked_sub(1), Some(number + 1)].map(|outer| {
            let ratio = length? / self.span(ring, outer?).moves_for?;
            outer.zip(Outer::new(ring.slot(outer?), ratio))
        })
    }

    /// Draws the outputs that come next, for as long as there is room.
    fn draw_ahead(&mut self, ring: &Ring) -> Result<()> {
        while let Some((number, output)) = self.next.filter(|&(number, _)| number < self.spans) {
            let span = self.span(ring, number);
            let output = output.max(span.outputs.start);
            if output >= span.outputs.end || !span.has_new_frames() {
                self.next = Some((number + 1, output));
                continue;
            }
            if let Some(phase) = span.phase(output) {
                let Some(slot) = self.free.pop() else { break };
                if self.selected.replace(number) != Some(number) {
                    let outers = self.outers(ring, number).map(|outer| Some(outer?.1));
                    self.interpolation.select(ring.slot(number), outers)?;
                }
                self.interpolation.draw(phase, ring.sets(), &mut self.outputs.planes, slot)?;
                self.outputs.prefetch(slot)?;
                self.drawn.push_back(slot);
            }
            self.next = Some((number, output + 1));
        }
        Ok(())
    }

    /// An original never leaves the host.
    fn copy_original(&self, ring: &Ring, number: u64, frame: &mut Frame) -> Result<()> {
        ring.sets().iter().zip(frame.bytes_mut()).try_for_each(|(set, mut target)| {
            let plane =
                set.staged(ring.slot(number)).ok_or_else(|| Error::invalid("a frame is gone"))?;
            self.threads.copy_plane(&plane, &mut target)
        })
    }
}

impl Operation<Part> for Interpolate {
    fn start(&mut self, Batch { ring, frames, results }: &Batch<'_>) -> Result<()> {
        (self.frames, self.spans) = (frames.end, results.end);
        self.links.clear();
        for number in results.clone() {
            if !self.span(ring, number).has_new_frames() {
                continue;
            }
            let [before, after] = self.outers(ring, number).map(|outer| Some(outer?.0));
            for pair in [before, Some(number), after].into_iter().flatten() {
                let (frames, slot) = ([pair, pair + 1], ring.slot(pair));
                if self.tracked[slot].replace(pair) != Some(pair) {
                    let [a, b] = frames.map(|frame| ring.place(frame).unused_bits);
                    let bits = self.layout.format.bit_depth() - a.min(b);
                    self.links.push(Link {
                        frames: frames.map(|frame| ring.slot(frame)),
                        slot,
                        bits,
                    });
                }
            }
        }
        self.interpolation.track(ring.planes(0), &self.links)?;
        self.draw_ahead(ring)
    }

    fn read(&mut self, ring: &Ring, number: u64, part: &mut Part) -> Result<()> {
        let span = self.span(ring, number);
        let mut left =
            if part.span == Some(number) { part.left.clone() } else { span.outputs.clone() };
        self.next.get_or_insert((number, left.start));
        self.draw_ahead(ring)?;
        part.made = None;
        if let Some(output) = left.next() {
            let frame = match &mut part.frame {
                Some(frame) => frame,
                none => none.insert(Frame::new(self.layout)?),
            };
            let is_unchanged = span.phase(output).is_none();
            if is_unchanged {
                self.copy_original(ring, number, frame)?;
            } else {
                let slot = self
                    .drawn
                    .pop_front()
                    .ok_or_else(|| Error::invalid("an earlier frame failed"))?;
                self.outputs.collect(slot, frame)?;
                self.free.push(slot);
            }
            part.made = Some(Made { source: number, time: Some(span.time(output)), is_unchanged });
        }
        (part.span, part.left) = (Some(number), left);
        Ok(())
    }
}
