//! `macroblock analyze`.

use std::io::{self, Write};
use std::path::Path;

use macroblock::analysis::{CameraMotion, CutDetector};
use macroblock::video::Samples;
use macroblock::{Direction, Sample};
use serde_json::json;

use crate::clip::ClipArgs;
use crate::engine::EngineArgs;
use crate::failure::Outcome;
use crate::output::{self, Output};
use crate::pipeline::{self, Consumer, Job, Keep, Step};
use crate::search_args::SearchArgs;

const EXAMPLES: &str = "\
Examples:
  macroblock analyze clip.mp4
  macroblock analyze clip.mp4 --json | jq 'select(.cut) | .frame'
  ffmpeg -i /dev/video0 -pix_fmt yuv420p -f yuv4mpegpipe - | macroblock analyze - --json";

/// A summary takes a pair with less confidence than this to be still.
const TRUSTED: f64 = 0.15;
const COLUMNS: &str =
    "shot   first    last    start s     dx px     dy px  turn deg    zoom  shake px  confidence";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    clip: ClipArgs,
    /// Print a JSON line for each pair of frames, instead of a line for each shot
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    search: SearchArgs,
}

pub fn run(args: &Args, engine: &EngineArgs) -> Outcome {
    let options = args.search.options(false)?;
    let source = args.clip.source()?;
    let output = output::create(Path::new("-"), std::slice::from_ref(&source))?;
    let mut clip = args.clip.open(&source, engine, Samples::Luma)?;
    let progress = clip.progress(output.is_terminal() && args.json);
    let summary = (!args.json).then_some(Summary { shots: 0, shot: None });
    let mut analysis = Analysis { output, cuts: CutDetector::new(), summary };

    let direction = Direction::Backward;
    let mut job = Job { options, direction, partitions: false, predictors: None, keep: Keep::Luma };
    let outcome = pipeline::run(&mut clip, &mut job, &mut analysis, &progress);
    if let Some(summary) = &mut analysis.summary {
        summary.end_shot(&mut analysis.output)?;
    }
    let device = outcome?;
    if let Some(Summary { shots, .. }) = analysis.summary {
        let line = format!("{} {}\n", shots - 1, if shots == 2 { "cut" } else { "cuts" });
        print(&mut analysis.output, &line)?;
    }
    output::finish(analysis.output)?;
    clip.finish(progress, &device)
}

struct Analysis {
    output: Output,
    cuts: CutDetector,
    /// `None` for JSON.
    summary: Option<Summary>,
}

impl Consumer for Analysis {
    fn accept<T: Sample>(&mut self, step: &Step<'_, T>) -> Outcome {
        let (field, current, previous) =
            (step.fields[0], step.current.luma()?, step.reference.luma()?);
        // What is missing from a torn frame is not another scene.
        let is_whole = !step.current.damaged && !step.reference.damaged;
        let cut = is_whole && self.cuts.detect(field, &current, &previous)?;
        // Nothing moved from one shot to the next, whatever the vectors say.
        let camera = if cut {
            CameraMotion::default()
        } else {
            CameraMotion::measure(field, &current, &previous)?
        };
        let frame = step.current.number;
        if let Some(summary) = &mut self.summary {
            let shot = summary
                .shot
                .get_or_insert_with(|| Shot::at(step.reference.number, step.reference.time));
            if cut {
                summary.end_shot(&mut self.output)?;
                summary.shot = Some(Shot::at(frame, step.current.time));
            } else {
                shot.add(frame, &camera);
            }
            return Ok(());
        }
        let line = json!({
            "frame": frame,
            "cut": cut,
            "dx": rounded(camera.dx, 3),
            "dy": rounded(camera.dy, 3),
            "rotation": rounded(camera.rotation, 4),
            "scale": rounded(camera.scale, 6),
            "confidence": rounded(camera.confidence, 3),
            "time": rounded(step.current.time, 6),
            "damaged": step.current.damaged,
        });
        writeln!(self.output, "{line}")?;
        Ok(self.output.flush()?)
    }
}

fn rounded(value: f64, decimals: i32) -> f64 {
    let unit = 10_f64.powi(decimals);
    // Adding zero turns -0 into 0.
    (value * unit).round() / unit + 0.0
}

fn print(output: &mut Output, text: &str) -> io::Result<()> {
    crate::console::beside_bar(|| output.write_all(text.as_bytes()).and_then(|()| output.flush()))
}

/// A table with a line for each shot, printed when the shot ends.
struct Summary {
    shots: u64,
    shot: Option<Shot>,
}

struct Shot {
    first: u64,
    last: u64,
    start: f64,
    /// All the motion since the first frame.
    travel: CameraMotion,
    previous: Option<CameraMotion>,
    /// Sums over the pairs: of the change of speed, and of the confidence.
    shake: f64,
    confidence: f64,
    pairs: u64,
}

impl Shot {
    fn at(first: u64, start: f64) -> Self {
        let travel = CameraMotion::default();
        Self {
            first,
            last: first,
            start,
            travel,
            previous: None,
            shake: 0.0,
            confidence: 0.0,
            pairs: 0,
        }
    }

    fn add(&mut self, frame: u64, camera: &CameraMotion) {
        (self.last, self.pairs) = (frame, self.pairs + 1);
        self.confidence += camera.confidence;
        let camera = Some(*camera).filter(|camera| camera.confidence >= TRUSTED);
        if let Some((now, before)) = camera.zip(self.previous) {
            self.shake += (now.dx - before.dx).hypot(now.dy - before.dy);
        }
        (self.travel, self.previous) = (self.travel.then(&camera.unwrap_or_default()), camera);
    }
}

impl Summary {
    fn end_shot(&mut self, output: &mut Output) -> io::Result<()> {
        let Some(Shot { first, last, start, travel, shake, confidence, pairs, .. }) =
            self.shot.take()
        else {
            return Ok(());
        };
        if self.shots == 0 {
            print(output, &format!("{COLUMNS}\n"))?;
        }
        self.shots += 1;
        let line = format!(
            "{:4} {first:7} {last:7} {:10.2} {:9.1} {:9.1} {:9.2} {:7.3} {:9.2} {:11.2}\n",
            self.shots,
            start,
            rounded(travel.dx, 1),
            rounded(travel.dy, 1),
            rounded(travel.rotation, 2),
            travel.scale,
            shake / (pairs.max(2) - 1) as f64,
            confidence / pairs.max(1) as f64,
        );
        print(output, &line)
    }
}
