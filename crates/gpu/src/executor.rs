//! Cuts launches into dispatches and submissions that stay within a device's limits.

use arrayvec::ArrayVec;
use macroblock_core::{Error, Result};

use crate::device::{Bound, Device, Dispatch, Limits, MAX_DISPATCHES, check_room};
use crate::kernel::{Binding, Kernel, MAX_BINDINGS, Parameter};
use crate::programs::Program;
use crate::slots::{Slots, View};

/// Every device can launch this many groups along each axis.
const MAX_GROUPS: usize = 65_535;
/// Some drivers count the work-items of a dispatch in 32 bits.
const MAX_ITEMS: u64 = 1 << 30;

/// How much a launch covers. There is no limit on any of it.
#[derive(Clone, Copy, Debug)]
pub struct Extent {
    /// Groups across and down.
    pub groups: [usize; 2],
    /// How many times they run, each time on the next slot of the launch's views.
    pub slots: usize,
    /// Roughly how many simple instructions a work-item takes.
    pub item_work: u64,
}

impl Extent {
    /// So many groups of a light kernel, on one slot.
    pub fn groups(across: usize, down: usize) -> Self {
        Self { groups: [across, down], slots: 1, item_work: 256 }
    }

    /// The same with enough of the groups of `program` to cover so many work-items.
    pub fn items<P>(program: &Program<P>, across: usize, down: usize) -> Self {
        let [width, height] = program.group();
        Self::groups(across.div_ceil(width), down.div_ceil(height))
    }

    /// Sets [`slots`](Self#structfield.slots).
    pub fn slots(self, slots: usize) -> Self {
        Self { slots, ..self }
    }

    /// Sets [`item_work`](Self#structfield.item_work).
    pub fn item_work(self, item_work: u64) -> Self {
        Self { item_work, ..self }
    }
}

crate::parameters! {
    pub(crate) struct Serial {
        number: u32,
    }
}

pub(crate) static SERIAL: Kernel<Serial> =
    Kernel::new("count_submission", &[macroblock_kernels::SERIAL], &[macroblock_shaders::SERIAL])
        .bindings(&[Binding::write("counter")])
        .group(1, 1);

/// Counts on the device the submissions that ran to their end, up to the first that did not.
pub(crate) struct Counter {
    pub(crate) program: Program<Serial>,
    pub(crate) memory: Slots,
}

/// The submission that is being recorded. Its memory is kept for the next.
#[derive(Default)]
pub(crate) struct Submission {
    dispatches: Vec<Dispatch>,
    words: Vec<u32>,
    work: u64,
    /// How many went before it, if there is a [`Counter`].
    pub(crate) serial: u32,
}

/// Launches on their way to a device. Each sees what those before it wrote.
pub struct Launches<'a> {
    pub(crate) device: &'a dyn Device,
    pub(crate) limits: &'a Limits,
    pub(crate) counter: Option<&'a Counter>,
    pub(crate) submission: &'a mut Submission,
}

impl Launches<'_> {
    /// Adds a launch, with a view for each of the kernel's bindings.
    ///
    /// # Errors
    /// A view reaches outside its slots or past the device's limit, or the device fails.
    pub fn launch<P: Parameter>(
        &mut self,
        program: &Program<P>,
        parameters: &P,
        extent: Extent,
        views: &[View<'_>],
    ) -> Result<()> {
        let (Extent { groups: [across, down], slots, item_work }, [width, height]) =
            (extent, program.group());
        if across == 0 || down == 0 {
            return Ok(());
        }
        let group_items = (width * height) as u64;
        let group_work = group_items * item_work.max(1);
        let most = (self.limits.submission_work / group_work).clamp(1, MAX_ITEMS / group_items);
        // A dispatch is whole slots if it can be, else whole rows of groups, else part of a row.
        let columns = across.min(most as usize).min(MAX_GROUPS);
        let rows = (most as usize / columns).min(down).min(MAX_GROUPS);
        let layers = (most as usize / (columns * rows)).min(MAX_GROUPS);
        let mut done = 0;
        while done < slots {
            let views = views.iter().map(|view| view.skip(done));
            let count =
                views.clone().map(View::contiguous).fold(layers.min(slots - done), usize::min);
            let bindings =
                views.map(|view| view.bind(count)).collect::<Result<ArrayVec<_, _>>>()?;
            self.check(program.kernel.bindings, &bindings)
                .map_err(|error| error.context(program.kernel.name))?;
            for y in (0..down).step_by(rows) {
                for x in (0..across).step_by(columns) {
                    let groups = [columns.min(across - x), rows.min(down - y), count];
                    self.make_room(groups.iter().product::<usize>() as u64 * group_work)?;
                    self.push(program, parameters, [x, y], groups, bindings.clone());
                }
            }
            done += count;
        }
        Ok(())
    }

    /// Ends the submission here. This is for launches that are slow for all their few work-items.
    ///
    /// # Errors
    /// The device fails.
    pub fn flush(&mut self) -> Result<()> {
        if self.submission.dispatches.is_empty() {
            return Ok(());
        }
        let mut number = self.submission.serial;
        if let Some(Counter { program, memory }) = self.counter {
            number = number.wrapping_add(1);
            let bindings = ArrayVec::from_iter([memory.only(0).bind(1)?]);
            self.push(program, &Serial { number }, [0; 2], [1; 3], bindings);
        }
        self.device.submit(&self.submission.dispatches, &self.submission.words)?;
        self.submission.serial = number;
        self.clear();
        Ok(())
    }

    fn clear(&mut self) {
        self.submission.dispatches.clear();
        self.submission.words.clear();
        self.submission.work = 0;
    }

    /// Refuses on every runtime what any of them would.
    fn check(&self, declared: &[Binding], bindings: &[Bound]) -> Result<()> {
        if declared.len() != bindings.len() {
            return Err(Error::invalid(format!("the kernel has {} bindings", declared.len())));
        }
        for (Binding { name, writable, element }, bound) in declared.iter().zip(bindings) {
            check_room(bound.bytes.len(), self.limits.binding_bytes as u64)?;
            if !(bound.bytes.start | bound.stride).is_multiple_of(4 * element.layout().1) {
                return Err(Error::invalid(format!("{name} is not aligned for its elements")));
            }
            let is_same = |other: &&Bound| std::sync::Arc::ptr_eq(&other.buffer, &bound.buffer);
            if *writable && bindings.iter().filter(is_same).count() > 1 {
                return Err(Error::invalid(format!("{name} is written, and is bound twice")));
            }
        }
        Ok(())
    }

    fn make_room(&mut self, work: u64) -> Result<()> {
        // The last place is for the serial number.
        let is_full = self.submission.dispatches.len() == MAX_DISPATCHES - 1;
        if is_full || self.submission.work + work > self.limits.submission_work {
            self.flush()?;
        }
        self.submission.work += work;
        Ok(())
    }

    fn push<P: Parameter>(
        &mut self,
        program: &Program<P>,
        parameters: &P,
        first_group: [usize; 2],
        groups: [usize; 3],
        bindings: ArrayVec<Bound, MAX_BINDINGS>,
    ) {
        let Submission { dispatches, words, .. } = self.submission;
        let start = words.len();
        parameters.write(words);
        let (program, parameters) = (program.compiled.clone(), start..words.len());
        dispatches.push(Dispatch { program, groups, bindings, parameters, first_group });
    }
}

impl Drop for Launches<'_> {
    /// What an error left behind must not run later, nor keep its buffers alive.
    fn drop(&mut self) {
        self.clear();
    }
}
