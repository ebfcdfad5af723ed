//! `macroblock demo`.

use std::io::Write;
use std::path::PathBuf;

use macroblock::analysis::CameraMotion;
use macroblock::draw::{self, Painter};
use macroblock::formats::still;
use macroblock::scene::Scene;
use macroblock::{MotionOptions, StreamOptions};

use crate::engine::EngineArgs;
use crate::export::frame_of;
use crate::failure::{Failure, Outcome};
use crate::output::{self, Format, Output};

use crate::search_args::Style;

const EXAMPLES: &str = "\
Examples:
  macroblock demo
  macroblock demo --backend wgpu --style color -o wheel.png";

const SCENE: Scene = Scene { width: 640, height: 360 };
/// Blocks with less confidence, such as those of the sky, are not scored.
const CONFIDENT: f32 = 0.5;

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Where the picture goes
    #[arg(short, long, value_name = "OUT.png", default_value = "macroblock-demo.png")]
    output: PathBuf,
    /// What the picture shows
    #[arg(long, value_name = "NAME", default_value = "arrows")]
    style: Style,
}

pub fn run(args: &Args, engine: &EngineArgs) -> Outcome {
    let names_another_format =
        args.output.extension().is_some() && Format::of(&args.output) != Some(Format::Png);
    if args.output.as_os_str() == "-" || names_another_format {
        return Err(Failure::usage("the demo writes a .png file"));
    }
    let engine = engine.open()?;
    let frames = [SCENE.frame(0)?, SCENE.frame(1)?];
    let (reference, current) = (frames[0].as_plane(), frames[1].as_plane());
    // A stream, unlike a single call, tells which device it ran on.
    let one_pair = StreamOptions::new().with_expected_frames(2);
    let mut stream = engine.motion_stream(current.format()?, &MotionOptions::new(), &one_pair)?;
    stream.push(&reference)?;
    stream.push(&current)?;
    let field = stream.drain()?.map(|pair| pair.field.clone()).unwrap_or_default();

    let confident = field.blocks().filter(|block| block.confidence >= CONFIDENT);
    let errors = confident.filter_map(|block| {
        let (found, truth) = (block.vector.to_pixels(), SCENE.backward_motion(block.center(), 1)?);
        Some((found.0 - truth.0).hypot(found.1 - truth.1))
    });
    let mut errors: Vec<f32> = errors.collect();
    errors.sort_by(f32::total_cmp);
    let median = errors.get(errors.len() / 2).copied().unwrap_or(f32::NAN);
    let close = 100.0 * errors.partition_point(|&error| error <= 1.0) as f32 / errors.len() as f32;

    let mut report = Output::stdout();
    let (width, height, block) = (SCENE.width, SCENE.height, field.grid().block);
    writeln!(
        report,
        "scene    {width}x{height}: a camera pan, a spinning wheel and a thrown ball"
    )?;
    writeln!(report, "device   {}", stream.device())?;
    writeln!(
        report,
        "blocks   {} of {block}, {} of them confident",
        field.grid().len(),
        errors.len()
    )?;
    writeln!(
        report,
        "vectors  {close:.1}% within 1 px of the true motion; median error {median:.2} px"
    )?;
    let (camera, pan) = (CameraMotion::measure(&field, &current, &reference)?, SCENE.pan());
    let (found, truth) =
        (format!("({:.2}, {:.2})", camera.dx, camera.dy), format!("({:.2}, {:.2})", pan.0, pan.1));
    writeln!(report, "camera   the picture moved {found} px; the truth is {truth}")?;

    let mut painter =
        Painter::new(&engine, &draw::PaintOptions::new().with_style(args.style.into()));
    let mut picture = Output::create(&args.output)?;
    still::Format::Png
        .write(&mut picture, &frame_of(painter.paint(&field, &current, &reference)?)?)?;
    output::finish(picture)?;
    writeln!(report, "picture  {}", args.output.display())?;
    Ok(report.finish()?)
}
