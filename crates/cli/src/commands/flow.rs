//! `macroblock flow`.

use std::path::PathBuf;

use clap::ValueHint;
use macroblock::draw::{PaintOptions, Painter};
use macroblock::video::{FramePair, PairedFrame, Pairs, Samples};
use macroblock::{DeviceInfo, FlowOptions, FrameDetails, PairFlow};

use crate::clip::{Clip, ClipArgs};
use crate::console::Progress;
use crate::engine::EngineArgs;
use crate::export::FlowExport;
use crate::failure::{Failure, Outcome};
use crate::output::{Format, Target, VideoArgs, check_names};
use crate::relay;
use crate::search_args::{Direction, Preset, set};
use crate::values::legend_scale;

const EXAMPLES: &str = "\
Examples:
  macroblock flow first.png second.png -o flow.flo
  macroblock flow clip.mp4 -o flow.npz
  macroblock flow clip.mp4 --preset accurate --both-directions -o flow.npz
  macroblock flow clip.mp4 -o flow/%04d.flo
  macroblock flow clip.mp4 -o - --format y4m | ffplay -";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    clip: ClipArgs,
    /// Flow (.npz .flo) or pictures of it (.png .y4m .mp4 .mkv ...); `%04d` numbers a .flo or .png
    /// for each pair, and `-` is standard output
    #[arg(short, long, value_name = "OUT", value_hint = ValueHint::FilePath)]
    output: PathBuf,
    /// The format of OUT, if its name does not say
    #[arg(long, value_name = "NAME", ignore_case = true)]
    format: Option<Format>,
    /// How much time is spent
    #[arg(long, value_name = "NAME", default_value = "balanced")]
    preset: Preset,
    /// Point from each frame to the one after or before it
    #[arg(long, value_name = "NAME", default_value = "forward")]
    direction: Direction,
    /// Also write the reverse flow, and which pixels are hidden in the other frame (.npz)
    #[arg(long)]
    both_directions: bool,
    /// The rim of a picture's colour wheel, in pixels [default: follows the clip]
    #[arg(long, value_name = "N", value_parser = legend_scale)]
    scale: Option<f32>,
    #[command(flatten)]
    video: VideoArgs,
}

pub fn run(args: &Args, engine: &EngineArgs) -> Outcome {
    let (format, inputs) = (args.output_format()?, [args.clip.source()?]);
    check_names(&[(&args.output, format)])?;
    args.video.check(format == Format::Video)?;

    let video = (format == Format::Video).then_some(&*args.output);
    let mut clip = args.clip.open_for(&inputs[0], engine, Samples::Luma, video)?;
    let painting = PaintOptions::new().with_direction(args.direction.into());
    let mut export = FlowExport {
        target: Target::open(&args.output, format, &inputs, &clip.reader, &args.video)?,
        painter: Painter::new(&clip.engine, &set(painting, args.scale, PaintOptions::with_scale)),
        layout: *clip.reader.layout(),
    };
    let progress = clip.progress(false);
    let outcome = args.measure(&mut clip, (format, engine.thread_count()), &mut export, &progress);
    clip.finish(progress, &Target::finish_all(vec![export.target], outcome)?)
}

impl Args {
    fn output_format(&self) -> Outcome<Format> {
        let format = self.format.or_else(|| Format::of(&self.output));
        let Some(format) = format.filter(|&format| format != Format::Csv) else {
            return Err(Failure::usage(format!(
                "flow cannot be written to `{}`: end the name in .npz, .flo, .png, .y4m or .mp4, \
                 or add --format",
                self.output.display()
            )));
        };
        if self.scale.is_some() && !format.is_picture() {
            return Err(Failure::usage("--scale is for pictures: write .png or .y4m"));
        }
        if self.both_directions && format != Format::Npz {
            return Err(Failure::usage(
                "--both-directions gives two flows and two masks a pair: write .npz",
            ));
        }
        Ok(format)
    }

    /// Exports every pair of `clip`, and returns the device that measured them.
    fn measure(
        &self,
        clip: &mut Clip,
        (output, threads): (Format, usize),
        export: &mut FlowExport,
        progress: &Progress,
    ) -> Outcome<DeviceInfo> {
        let options = FlowOptions::new().with_preset(self.preset.into());
        let options = options.with_both_directions(self.both_directions);
        let writes_behind = threads > 1 && !clip.reader.is_live();
        let mut pairs = clip.reader.pairs(|format, pacing| {
            let pacing = pacing.clone().with_direction(self.direction.into());
            clip.engine.flow_stream(format, &options, &pacing)
        })?;
        progress.advance();
        let count = if output.is_picture() {
            self.paint(&mut pairs, export, progress)?
        } else {
            pairs = pairs.without_luma();
            self.write_numbers(&mut pairs, export, progress, writes_behind)?
        };
        let device = pairs.device().clone();
        drop(pairs);
        clip.check_pairs(count).map(|()| device)
    }

    /// The frame that has the vectors, and the one that they point into.
    fn in_roles<'a>(&self, pair: &FramePair<'a, PairFlow>) -> [PairedFrame<'a>; 2] {
        let mut frames = [pair.earlier, pair.later];
        frames.rotate_left(usize::from(self.direction == Direction::Backward));
        frames
    }

    /// Returns the number of pairs.
    fn paint(
        &self,
        pairs: &mut Pairs<'_, PairFlow>,
        export: &mut FlowExport,
        progress: &Progress,
    ) -> Outcome<u64> {
        let mut count = 0;
        while let Some(pair) = pairs.next_pair()? {
            export.write_picture(&pair.result.flow, &self.in_roles(&pair)[0])?;
            count += 1;
            progress.advance();
        }
        Ok(count)
    }

    /// The same for numbers. They take long to write, so `writes_behind` does that on another thread.
    fn write_numbers(
        &self,
        pairs: &mut Pairs<'_, PairFlow>,
        export: &mut FlowExport,
        progress: &Progress,
        writes_behind: bool,
    ) -> Outcome<u64> {
        type Written = (PairFlow, [FrameDetails; 2]);
        let mut write = |(result, frames): &Written| export.write_numbers(&result.flow, *frames);
        let mut produce = |pass_on: &mut dyn FnMut(Written) -> Outcome<Option<Written>>| {
            let (mut count, mut spare) = (0, PairFlow::default());
            while let Some(pair) = pairs.next_pair()? {
                let frames = self.in_roles(&pair).map(|frame| frame.details);
                spare = pass_on((pairs.take_result(spare), frames))?.unwrap_or_default().0;
                count += 1;
                progress.advance();
            }
            Ok(count)
        };
        match writes_behind {
            true => relay::write_behind(write, produce),
            false => produce(&mut |item| write(&item).map(|()| Some(item))),
        }
    }
}
