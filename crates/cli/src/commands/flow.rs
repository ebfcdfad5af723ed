//! `macroblock flow`.

use std::path::PathBuf;

use clap::ValueHint;
use macroblock::draw::{PaintOptions, Painter};
use macroblock::video::Samples;
use macroblock::{DeviceInfo, FlowOptions};

use crate::clip::{Clip, ClipArgs};
use crate::console::Progress;
use crate::engine::EngineArgs;
use crate::export::FlowExport;
use crate::failure::{Failure, Outcome};
use crate::output::{Format, Target, VideoArgs, check_names};
use crate::search_args::{Direction, Preset, set};
use crate::values::legend_scale;

const EXAMPLES: &str = "\
Examples:
  macroblock flow first.png second.png -o flow.flo
  macroblock flow clip.mp4 -o flow.npz
  macroblock flow clip.mp4 --preset accurate --both -o flow.npz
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
    both: bool,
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
    let outcome = args.measure(&mut clip, format, &mut export, &progress);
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
        if self.both && format != Format::Npz {
            return Err(Failure::usage("--both gives two flows and two masks a pair: write .npz"));
        }
        Ok(format)
    }

    /// Exports every pair of `clip`, and returns the device that measured them.
    fn measure(
        &self,
        clip: &mut Clip,
        output: Format,
        export: &mut FlowExport,
        progress: &Progress,
    ) -> Outcome<DeviceInfo> {
        let options = FlowOptions::new().with_preset(self.preset.into());
        let options = options.with_both_directions(self.both);
        let mut pairs = clip.reader.pairs(|format, pacing| {
            let pacing = pacing.clone().with_direction(self.direction.into());
            clip.engine.flow_stream(format, &options, &pacing)
        })?;
        if !output.is_picture() {
            pairs = pairs.without_luma();
        }
        let mut count = 0;
        progress.advance();
        while let Some(pair) = pairs.next_pair()? {
            let mut frames = [pair.earlier, pair.later];
            frames.rotate_left(usize::from(self.direction == Direction::Backward));
            export.write(&pair.result.flow, frames)?;
            count += 1;
            progress.advance();
        }
        let device = pairs.device().clone();
        drop(pairs);
        clip.check_pairs(count).map(|()| device)
    }
}
