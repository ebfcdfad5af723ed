//! `macroblock motion`.

use std::path::{Path, PathBuf};

use clap::ValueHint;
use macroblock::draw::{self, Painter};
use macroblock::video::Samples;
use macroblock::{BlockSize, Engine, FrameFormat, Grid, MotionOptions, Region, Search};

use crate::clip::{ClipArgs, source_of};
use crate::engine::EngineArgs;
use crate::export::{Content, Exports};
use crate::failure::{Failure, Outcome};
use crate::output::{Format, Target, VideoArgs, check_names};
use crate::pipeline::{self, Job, Keep};
use crate::predictors::Predictors;
use crate::search_args::{Direction, SearchArgs, Style, set};
use crate::values::legend_scale;

const EXAMPLES: &str = "\
Examples:
  macroblock motion clip.mp4 -o motion.npz
  macroblock motion first.png second.png --preset accurate --block 8 -o flow.flo
  macroblock motion clip.mp4 --pair 40,41 --style color -o motion.png
  macroblock motion clip.mp4 -o - --format y4m | ffplay -
  macroblock motion clip.y4m --search exhaustive --range 32 --partitions -o motion.csv
  macroblock motion clip.y4m --predicted predicted.y4m --residual residual.npz";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    clip: ClipArgs,
    /// Fields (.npz .csv .flo) or pictures of them (.png .y4m .mp4 .mkv ...); `%04d` numbers a
    /// .flo or .png for each pair, and `-` is standard output
    #[arg(short, long, value_name = "OUT", value_hint = ValueHint::FilePath, required_unless_present_any = ["predicted", "residual"])]
    output: Option<PathBuf>,
    /// The format of OUT, if its name does not say
    #[arg(long, value_name = "NAME", requires = "output", ignore_case = true)]
    format: Option<Format>,
    /// What a picture shows [default: arrows]
    #[arg(long, value_name = "NAME")]
    style: Option<Style>,
    /// The end of a picture's legend, in pixels or 8-bit levels [default: follows the clip]
    #[arg(long, value_name = "N", value_parser = legend_scale)]
    scale: Option<f32>,
    /// Also write each frame as the vectors predict it (.y4m .png .mp4 ...)
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    predicted: Option<PathBuf>,
    /// Also write each frame less its prediction: exact (.npz) or around grey (.y4m .png ...)
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    residual: Option<PathBuf>,
    #[command(flatten)]
    video: VideoArgs,
    #[command(flatten)]
    search: SearchArgs,
    /// Match each frame against the one before or after it [default: backward; forward for .flo]
    #[arg(long, value_name = "NAME")]
    direction: Option<Direction>,
    /// Start from these vectors: .npy, or the `vectors` of an .npz, in pixels
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    predictors: Option<PathBuf>,
    /// Search every 16x16, 16x8, 8x16 and 8x8 partition exhaustively (.npz .csv)
    #[arg(long)]
    partitions: bool,
}

pub fn run(args: &Args, engine: &EngineArgs) -> Outcome {
    let options = args.search.options(args.partitions)?;
    let format = args.output_format()?;
    let direction = args.direction(format)?.into();
    let mut files = args.compensated_files()?;
    let mut inputs = vec![args.clip.source()?];
    if let Some(path) = &args.predictors {
        inputs.push(source_of(std::slice::from_ref(path))?);
        if inputs.iter().all(|input| input.is_standard_input()) {
            return Err(Failure::usage("only one of the inputs can be `-`"));
        }
    }
    let named = args.output.as_deref().zip(format).into_iter();
    let outputs =
        Vec::from_iter(named.chain(files.iter().map(|&(_, path, format)| (path, format))));
    check_names(&outputs)?;
    let video = outputs.iter().find(|(_, format)| *format == Format::Video).map(|(path, _)| *path);
    args.video.check(video.is_some())?;

    let keep = match format {
        _ if !files.is_empty() => Keep::AllPlanes,
        Some(format) if format.is_picture() => Keep::Luma,
        _ => Keep::Nothing,
    };
    let samples = if keep == Keep::AllPlanes { Samples::YCbCr } else { Samples::Luma };
    let mut clip = args.clip.open_for(&inputs[0], engine, samples, video)?;
    let layout = *clip.reader.layout();
    if let Some((path, format)) = args.output.as_deref().zip(format) {
        files.insert(0, (args.content(format, &clip.engine, direction), path, format));
    }
    let predictors = args.predictors.as_deref().map(|path| {
        let is_reversed = args.clip.pair.is_some_and(|[first, second]| first > second);
        let looks_ahead = (direction == macroblock::Direction::Forward) != is_reversed;
        let grid = predictor_grid(layout.format, &options);
        Predictors::open(path, &inputs[1], grid, args.clip.is_one_pair(), looks_ahead)
    });
    let predictors = predictors.transpose()?;
    let mut exports = Exports::new(&clip.engine, layout);
    for (content, path, format) in files {
        exports.add(content, Target::open(path, format, &inputs, &clip.reader, &args.video)?);
    }

    let (partitions, threads) = (args.partitions, engine.thread_count());
    let mut job = Job { options, direction, partitions, predictors, keep, threads };
    let progress = clip.progress(exports.is_on_terminal());
    let outcome = pipeline::run(&mut clip, &mut job, &mut exports, &progress);
    clip.finish(progress, &exports.finish(outcome)?)
}

impl Args {
    fn output_format(&self) -> Outcome<Option<Format>> {
        let format = self.format.or_else(|| Format::of(self.output.as_deref()?));
        if let (Some(path), None) = (&self.output, format) {
            return Err(Failure::usage(format!(
                "the name `{}` does not say what to write: end it in .npz, .csv, .flo, .png, \
                 .y4m or .mp4, or add --format",
                path.display()
            )));
        }
        if (self.style.is_some() || self.scale.is_some()) && !format.is_some_and(Format::is_picture)
        {
            return Err(Failure::usage("--style and --scale are for pictures: write .png or .y4m"));
        }
        if self.partitions && !matches!(format, Some(Format::Npz | Format::Csv)) {
            return Err(Failure::usage(
                "--partitions gives four fields a pair: write .npz or .csv",
            ));
        }
        Ok(format)
    }

    fn direction(&self, format: Option<Format>) -> Outcome<Direction> {
        match (format, self.direction) {
            (Some(Format::Flo), Some(Direction::Backward)) => Err(Failure::usage(
                ".flo files hold forward flow: leave out --direction, and swap the frames to reverse it",
            )),
            (Some(Format::Flo), _) => Ok(Direction::Forward),
            (_, direction) => Ok(direction.unwrap_or(Direction::Backward)),
        }
    }

    fn content(
        &self,
        format: Format,
        engine: &Engine,
        direction: macroblock::Direction,
    ) -> Content {
        if !format.is_picture() {
            return Content::Fields;
        }
        let options = set(draw::PaintOptions::new(), self.style, draw::PaintOptions::with_style);
        let options =
            set(options, self.scale, draw::PaintOptions::with_scale).with_direction(direction);
        Content::Painted(Box::new(Painter::new(engine, &options)))
    }

    /// The files of `--predicted` and `--residual`. A pipe or a name with no extension gets Y4M.
    fn compensated_files(&self) -> Outcome<Vec<(Content, &Path, Format)>> {
        let mut files = Vec::new();
        for (content, path, takes_npz) in [
            (Content::Prediction, &self.predicted, false),
            (Content::Residual, &self.residual, true),
        ] {
            let Some(path) = path.as_deref() else { continue };
            let format =
                if path.extension().is_some() { Format::of(path) } else { Some(Format::Y4m) };
            let is_possible =
                |format: &Format| format.is_picture() || takes_npz && *format == Format::Npz;
            let Some(format) = format.filter(is_possible) else {
                let npz = if takes_npz { " or .npz" } else { "" };
                let message = format!("the name must end in .y4m or .png{npz}, or be a video's");
                return Err(Failure::usage(message).about(path.display()));
            };
            files.push((content, path, format));
        }
        Ok(files)
    }
}

/// The blocks that each take a predictor.
fn predictor_grid(format: FrameFormat, options: &MotionOptions) -> Grid {
    let region = options.region().unwrap_or(Region::new(0, 0, format.width(), format.height()));
    let hardware = options.search() == Search::Hardware;
    Grid::covering(region, if hardware { BlockSize::B16X16 } else { options.block() })
}
