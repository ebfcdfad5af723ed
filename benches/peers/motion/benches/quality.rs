//! Prints the quality of the pyramid search beside zoomvtools: compensated PSNR on real clips, and
//! endpoint error on scenes with known motion.

use std::path::{Path, PathBuf};

use macroblock::{
    BackendKind, BlockSize, Engine, MotionField, MotionOptions, MotionVector, PlaneBuf, Preset,
    Subsampling,
};
use macroblock_peers_motion::scenes::{KINDS, Scene};
use macroblock_peers_motion::zoom::Zoom;
use macroblock_peers_motion::{Result, clips};

#[derive(Clone, Copy)]
enum Method {
    Zoom { truemotion: bool },
    Ours(Preset),
}

const METHODS: [(&str, Method); 5] = [
    ("zoomvtools, truemotion off", Method::Zoom { truemotion: false }),
    ("zoomvtools, truemotion on", Method::Zoom { truemotion: true }),
    ("fast", Method::Ours(Preset::Fast)),
    ("balanced", Method::Ours(Preset::Balanced)),
    ("accurate", Method::Ours(Preset::Accurate)),
];

/// Eight pairs from across each clip.
const PAIRS: &str = "select='lt(mod(n+7,16),2)*lt(n,128)'";
/// At a quarter of the size, most of their motion is under a pixel, as in slow handheld footage.
const SLOW: &str = "scale=iw/4:ih/4:flags=lanczos,format=yuv444p";
/// zoomvtools leaves out blocks that are not whole.
const WHOLE: &str = "crop=trunc(iw/16)*16:trunc(ih/16)*16:0:0";

impl Method {
    fn search(
        self,
        engine: &Engine,
        [current, reference]: [&PlaneBuf; 2],
        block: BlockSize,
    ) -> Result<MotionField> {
        match self {
            Self::Zoom { truemotion } => {
                let mut zoom = Zoom::new(current, block.width(), truemotion)?;
                zoom.push(reference)?;
                zoom.push(current)?;
                Ok(MotionField::from_vectors(current.as_plane().format()?, block, zoom.search()?)?)
            }
            Self::Ours(preset) => {
                let options = MotionOptions::new().with_preset(preset).with_block(block);
                Ok(engine.estimate_motion(&current.as_plane(), &reference.as_plane(), &options)?)
            }
        }
    }

    /// The PSNR of the bilinear prediction of the later frame from the earlier.
    fn psnr(self, engine: &Engine, [reference, current]: &[PlaneBuf; 2]) -> Result<f64> {
        let field = self.search(engine, [current, reference], BlockSize::B16X16)?;
        let mut residual = PlaneBuf::new(current.width(), current.height())?;
        let (current, reference) = (current.as_plane(), reference.as_plane());
        engine.residual(
            &current,
            &reference,
            &field,
            Subsampling::Full,
            &mut residual.as_plane_mut(),
        )?;
        let squares = residual.data().iter().map(|&difference| Ok(f64::from(difference).powi(2)));
        Ok(10.0 * (255.0 * 255.0 / mean(squares)?).log10())
    }

    /// The mean distance from the truth over all blocks, hidden and departing ones included.
    fn endpoint_error(self, engine: &Engine, scene: &Scene) -> Result<f64> {
        let field = self.search(engine, [&scene.current, &scene.reference], BlockSize::B8X8)?;
        mean(field.blocks().map(|block| {
            let ((x, y), (dx, dy)) = (block.center(), MotionVector::to_pixels(block.vector));
            let truth = scene.truth((x - 0.5, y - 0.5));
            Ok(f64::from((dx - truth.0).hypot(dy - truth.1)))
        }))
    }
}

fn mean(values: impl ExactSizeIterator<Item = Result<f64>>) -> Result<f64> {
    let count = values.len() as f64;
    Ok(values.sum::<Result<f64>>()? / count)
}

/// Prints a row for each method: its score in each column, and their mean.
fn table(
    title: &str,
    columns: &[&str],
    score: impl Fn(Method, usize) -> Result<f64>,
) -> Result<()> {
    println!(
        "\n| {title} | {} | mean |\n|{}",
        columns.join(" | "),
        "---|".repeat(columns.len() + 2)
    );
    for (name, method) in METHODS {
        let mut scores =
            (0..columns.len()).map(|column| score(method, column)).collect::<Result<Vec<_>>>()?;
        scores.push(mean(scores.iter().map(|&score| Ok(score)))?);
        let cells: Vec<_> = scores.iter().map(|score| format!("{score:.2}")).collect();
        println!("| {name} | {} |", cells.join(" | "));
    }
    Ok(())
}

fn main() -> Result<()> {
    let engine = Engine::builder().require(BackendKind::Cpu).build()?;
    let (paths, scratch) = (clips::paths()?, Path::new(env!("CARGO_TARGET_TMPDIR")));
    let names: Vec<_> = paths.iter().filter_map(|path| path.file_stem()?.to_str()).collect();
    let predict = |title: &str, filters: &[&str]| -> Result<Vec<Vec<PlaneBuf>>> {
        let read = |path: &PathBuf| clips::luma(path, &filters.join(","), scratch);
        let frames = paths.iter().map(read).collect::<Result<Vec<_>>>()?;
        table(title, &names, |method, clip| {
            mean(frames[clip].as_chunks().0.iter().map(|pair| method.psnr(&engine, pair)))
        })?;
        Ok(frames)
    };
    let frames = predict("PSNR in dB, 16x16", &[PAIRS, WHOLE])?;
    predict("The same at a quarter of the size", &[PAIRS, SLOW, WHOLE])?;

    // Two frames of each clip, with layers cut from the next clip.
    let picture =
        |variant: usize| &frames[variant % frames.len()][4 + 8 * (variant / frames.len() % 2)];
    let scenes_of = |kind: &str| -> Result<Vec<Scene>> {
        let variants = 0..2 * frames.len();
        variants
            .map(|n| Scene::new(kind, picture(n), picture(n + 1), n + n / frames.len() * 3))
            .collect()
    };
    let scenes = KINDS.into_iter().map(scenes_of).collect::<Result<Vec<_>>>()?;
    table("Endpoint error in pixels, 8x8", &KINDS, |method, kind| {
        mean(scenes[kind].iter().map(|scene| method.endpoint_error(&engine, scene)))
    })
}
