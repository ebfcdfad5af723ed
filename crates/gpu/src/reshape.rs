//! Crops, resizes, turns and stores pictures of any sizes, in two launches for a batch.

use macroblock_core::picture::{Axis, GOLDEN_STEP, PROBES, Reshape, Taps, WEIGHT_BITS};
use macroblock_core::{Error, ErrorKind, Result};

use crate::executor::{Extent, Launches};
use crate::gpu::Gpu;
use crate::kernel::{Binding, Kernel};
use crate::scratch::Scratch;
use crate::slots::View;
use crate::ticket::Ticket;

const RECORD_WORDS: usize = 28;
/// Four results of so many taps stay within the turns that llvmpipe gives a work-item's loops.
const MAX_TAPS: usize = 16_000;

/// The work-items of a group. Each leaves one word of a picture's roughness.
const GROUP: usize = 128;

/// The words of a picture's record, among other constants.
const CONSTANTS: &[(&str, i64)] = &[
    ("WEIGHT_BITS", WEIGHT_BITS as i64),
    ("PROBES", PROBES as i64),
    ("GOLDEN_STEP", GOLDEN_STEP as i64),
    // These two count bytes. Other places and pitches count words.
    ("SOURCE_START", 0),
    ("SOURCE_PITCH", 1),
    ("WINDOW_WIDTH", 2),
    ("WINDOW_HEIGHT", 3),
    ("CHANNELS", 4),
    ("PROBE_COUNT", 5),
    // The picture between the two passes.
    ("MIDDLE_START", 6),
    ("MIDDLE_PITCH", 7),
    ("DOWN_TABLE", 8),
    ("DOWN_COUNT", 9),
    ("ACROSS_TABLE", 10),
    ("ACROSS_COUNT", 11),
    ("FLOATS", 12),
    ("PLACE_X", 13),
    ("PLACE_Y", 14),
    ("PLACE_WIDTH", 15),
    ("PLACE_HEIGHT", 16),
    // Each has three words: the column or row of the passes' results that lies at the place's
    // corner, and how it changes with x and with y.
    ("COLUMN", 17),
    ("ROW", 20),
    // The upright rows of the window, and the bytes from one to the next and along one.
    ("LINES", 23),
    ("LINE_STEP", 24),
    ("TAP_STEP", 25),
];

crate::parameters! {
    /// The output's plane. All the kernels have it, so that OpenCL compiles them together.
    #[derive(Default)]
    struct Output {
        /// Values in a row, and in a word: 4 bytes or 1 float.
        row_values: usize,
        word_values: usize,
        rows: usize,
        /// Words from one row to the next.
        pitch: usize,
        /// Rows of pixels.
        height: usize,
        is_planar: bool,
    }
}

const fn kernel(name: &'static str) -> Kernel<Output> {
    const BINDINGS: &[Binding] = &[
        Binding::read("record"),
        Binding::read("tables"),
        Binding::read("source"),
        Binding::write("output"),
    ];
    Kernel::new(name, &[macroblock_kernels::RESHAPE], &[macroblock_shaders::RESHAPE])
        .bindings(BINDINGS)
        .constants(CONSTANTS)
        .group(32, GROUP / 32)
        .trusted()
}

static DOWN: Kernel<Output> = kernel("reshape_down");
static ACROSS: Kernel<Output> = kernel("reshape_across");
static PROBE: Kernel<Output> = kernel("reshape_probe");

/// A picture that waits on the device, with rows that start at whole words.
#[derive(Clone, Copy)]
pub(crate) struct Source<'a> {
    pub(crate) plan: &'a Reshape,
    /// The byte at which its window starts, and the bytes from one row to the next.
    pub(crate) window_start: usize,
    pub(crate) pitch: usize,
}

/// A bound on the bytes that `plan` needs in each of a [`Reshaper`]'s buffers.
pub(crate) fn demand(plan: &Reshape) -> Result<usize> {
    if plan.across.most_taps().max(plan.down.most_taps()) > MAX_TAPS {
        let message = format!("a GPU makes no pixel from more than {MAX_TAPS} in a line");
        return Err(Error::new(ErrorKind::Unsupported, message));
    }
    let table = |axis: &Axis| 4 * axis.results() * (1 + axis.most_taps());
    let tables = table(&plan.across) + table(&plan.down) + 4 * (RECORD_WORDS + 4 * 256);
    Ok(tables.max(
        plan.turn
            .size(plan.window.width, plan.window.height)
            .1
            .saturating_mul(4 * plan.place.width),
    ))
}

/// Keeps its memory from one batch to the next.
#[derive(Default)]
pub(crate) struct Reshaper {
    tables: Scratch,
    middle: Scratch,
    roughness: Scratch,
    /// The records and then the tables.
    words: Vec<u32>,
    taps: [Taps; 2],
}

/// A batch whose tables are on their way to the device.
pub(crate) struct Prepared<'a> {
    gpu: &'a Gpu,
    tables: View<'a>,
    middle: View<'a>,
    /// Where the pictures' roughness goes, if any has a limit.
    roughness: Option<View<'a>>,
    count: usize,
    /// The most words in a row between the passes, the most rows, and the most taps for one.
    most: [usize; 3],
}

impl Reshaper {
    /// Uploads what the kernels need to know, unless there are no pictures.
    pub(crate) fn prepare<'a, 'b>(
        &'a mut self,
        gpu: &'a Gpu,
        sources: impl Iterator<Item = Source<'b>> + Clone,
    ) -> Result<Option<Prepared<'a>>> {
        let count = sources.clone().count();
        if count == 0 {
            return Ok(None);
        }
        self.words.clear();
        self.words.resize(RECORD_WORDS * count, 0);
        let (mut middle_words, mut most, mut tables) = (0, [0; 3], [0; 3]);
        let is_probed = sources.clone().any(|source| source.plan.roughness_limit.is_some());
        let mut previous: Option<&Reshape> = None;
        for (number, Source { plan, window_start, pitch }) in sources.enumerate() {
            self.add_tables(plan, previous.replace(plan), &mut tables);
            let (row_words, window, place) = (plan.place.width, plan.window, plan.place);
            let (_, lines) = plan.turn.size(window.width, window.height);
            let (tap_step, line_step) = plan.turn.size(plan.channels, pitch);
            let point = |x, y| {
                let (column, row) =
                    plan.turn.stored_point((x, y), (plan.across.results(), plan.down.results()));
                plan.turn.size(column, row)
            };
            let (corner, right, below) = (point(0, 0), point(1, 0), point(0, 1));
            let probes = plan.roughness_limit.map_or(0, |_| PROBES);
            let source = [
                window_start,
                pitch,
                window.width,
                window.height,
                plan.channels,
                probes,
                middle_words,
                row_words,
            ];
            let filters = [tables[0], self.taps[0].count, tables[1], self.taps[1].count, tables[2]];
            let columns = [corner.0, right.0 - corner.0, below.0 - corner.0];
            let steps =
                columns.into_iter().chain([corner.1, right.1 - corner.1, below.1 - corner.1]);
            let sizes = source.into_iter().chain(filters).chain([
                place.x,
                place.y,
                place.width,
                place.height,
            ]);
            let fields = sizes.map(|size| size as u32).chain(steps.map(|step| step as u32));
            let fields = fields.chain([lines, line_step, tap_step].map(|size| size as u32));
            self.words[RECORD_WORDS * number..]
                .iter_mut()
                .zip(fields)
                .for_each(|(to, field)| *to = field);
            middle_words += row_words * lines;
            most = [most[0].max(row_words), most[1].max(lines), most[2].max(self.taps[1].count)];
        }
        let bytes: &[u8] = bytemuck::cast_slice(&self.words);
        let tables = self.tables.upload(gpu, bytes.len(), |staging| {
            staging.copy_from_slice(bytes);
            Ok(())
        })?;
        let roughness =
            is_probed.then(|| self.roughness.fit(gpu, 4 * GROUP * count)).transpose()?;
        Ok(Some(Prepared {
            gpu,
            tables,
            roughness,
            middle: self.middle.fit(gpu, 4 * middle_words)?,
            count,
            most,
        }))
    }

    /// Appends those tables of `plan` that the picture before it lacks, and notes their `places`:
    /// down, across, and the floats.
    fn add_tables(&mut self, plan: &Reshape, previous: Option<&Reshape>, places: &mut [usize; 3]) {
        let axes = |plan: &Reshape| [1, 0].map(|pass| *plan.passes()[pass]);
        for (side, (axis, taps)) in axes(plan).iter().zip(&mut self.taps).enumerate() {
            if previous.is_none_or(|previous| axes(previous)[side] != *axis) {
                taps.load(axis);
                places[side] = self.words.len();
                for (index, &first) in taps.firsts.iter().enumerate() {
                    self.words.push(first);
                    self.words
                        .extend(taps.of(index).iter().map(|&weight| i32::from(weight) as u32));
                }
            }
        }
        if previous.is_none_or(|previous| previous.storage != plan.storage) {
            places[2] = self.words.len();
            let floats = (0..4).filter_map(|channel| plan.storage.floats(channel)).flatten();
            self.words.extend(floats.map(f32::to_bits));
        }
    }
}

impl Prepared<'_> {
    fn records(&self, first: usize) -> View<'_> {
        self.tables.pieces(4 * RECORD_WORDS * first, 4 * RECORD_WORDS)
    }

    /// The first pass, on all pictures.
    pub(crate) fn launch_first(&self, launches: &mut Launches<'_>, source: View<'_>) -> Result<()> {
        let (program, [words, rows, taps]) = (self.gpu.compile(&ACROSS, &[])?, self.most);
        let extent =
            Extent::items(&program, words, rows).slots(self.count).item_work(64 + 16 * taps as u64);
        let views = [self.records(0), self.tables, source, self.middle];
        launches.launch(&program, &Output::default(), extent, &views)?;
        let Some(roughness) = self.roughness else { return Ok(()) };
        let views = [self.records(0), self.tables, source, roughness.pieces(0, 4 * GROUP)];
        let extent = Extent::groups(1, 1).slots(self.count).item_work(2048);
        launches.launch(&self.gpu.compile(&PROBE, &[])?, &Output::default(), extent, &views)
    }

    /// Starts to download what the first pass has measured.
    pub(crate) fn roughness(&self) -> Result<Roughness> {
        self.roughness.map(|view| self.gpu.download([view])).transpose().map(Roughness)
    }

    /// The rest, for `count` pictures from the `first` on, whose outputs are all like that of
    /// `plan`. `target` has a slot for each, with rows that are `pitch` bytes apart.
    pub(crate) fn launch_second(
        &self,
        launches: &mut Launches<'_>,
        (first, count, plan): (usize, usize, &Reshape),
        (target, pitch): (View<'_>, usize),
    ) -> Result<()> {
        let ((row_bytes, rows), value_bytes) = (plan.plane_size(), plan.storage.value_bytes());
        let output = Output {
            row_values: row_bytes / value_bytes,
            word_values: 4 / value_bytes,
            rows,
            pitch: pitch / 4,
            height: plan.size.1,
            is_planar: plan.storage.is_planar,
        };
        let (program, work) =
            (self.gpu.compile(&DOWN, &[])?, 256 + 64 * plan.passes()[1].most_taps());
        let extent = Extent::items(&program, row_bytes.div_ceil(4), rows)
            .slots(count)
            .item_work(work as u64);
        launches.launch(
            &program,
            &output,
            extent,
            &[self.records(first), self.tables, self.middle, target],
        )
    }
}

/// The roughness of a batch's pictures, on its way to the host.
#[derive(Default)]
pub(crate) struct Roughness(Option<Ticket>);

impl Roughness {
    /// Whether picture `number` is within the limit of its `plan`.
    pub(crate) fn is_smooth(&mut self, number: usize, plan: &Reshape) -> Result<bool> {
        let Some((ticket, limit)) = self.0.as_mut().zip(plan.roughness_limit) else {
            return Ok(true);
        };
        let shares: &[u32] = &bytemuck::cast_slice(ticket.bytes()?)[GROUP * number..][..GROUP];
        Ok(shares.iter().map(|&share| u64::from(share)).sum::<u64>() <= limit.into())
    }
}
