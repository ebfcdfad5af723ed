//! The files that `macroblock motion` and `macroblock flow` write.

mod compensated;
mod fields;
mod flow;

use macroblock::draw::{Painter, Picture};
use macroblock::frame::{FrameLayout, PixelOrder};
use macroblock::{Engine, Frame, Plane, Sample};

pub use self::flow::FlowExport;
use crate::failure::Outcome;
use crate::output::Target;
use crate::pipeline::{Consumer, Step};

/// What goes into a file.
pub enum Content {
    Fields,
    Painted(Box<Painter>),
    Prediction,
    Residual,
}

/// All the outputs of one run.
pub struct Exports {
    engine: Engine,
    /// That of the clip's frames.
    layout: FrameLayout,
    open: Vec<(Content, Target)>,
}

impl Exports {
    pub fn new(engine: &Engine, layout: FrameLayout) -> Self {
        Self { engine: engine.clone(), layout, open: Vec::new() }
    }

    pub fn add(&mut self, content: Content, target: Target) {
        self.open.push((content, target));
    }

    pub fn is_on_terminal(&self) -> bool {
        self.open.iter().any(|(_, target)| target.is_on_terminal())
    }

    /// Ends the run that had this `outcome`.
    pub fn finish<R>(self, outcome: Outcome<R>) -> Outcome<R> {
        Target::finish_all(self.open.into_iter().map(|(_, target)| target).collect(), outcome)
    }
}

impl Consumer for Exports {
    fn accept<T: Sample>(&mut self, step: &Step<'_, T>) -> Outcome {
        for (content, target) in &mut self.open {
            match content {
                Content::Fields => fields::write(step, target),
                Content::Painted(painter) => {
                    let (current, reference) = (step.current.luma()?, step.reference.luma()?);
                    let picture = painter.paint(step.fields[0], &current, &reference)?;
                    let place = (step.current.number, step.current.time);
                    target.write_picture(painted_frame(picture, &self.layout, place)?)
                }
                Content::Prediction => compensated::write_prediction(&self.engine, step, target),
                Content::Residual => compensated::write_residual(&self.engine, step, target),
            }?;
        }
        Ok(())
    }
}

pub fn frame_of(picture: &Picture) -> macroblock::Result<Frame> {
    let pixels =
        Plane::new(picture.pixels().as_flattened(), 3 * picture.width(), picture.height())?;
    Frame::from_pixels(&pixels, PixelOrder::Rgb)
}

/// A picture of a frame of `clip`, with that frame's aspect, number and time.
fn painted_frame(picture: &Picture, clip: &FrameLayout, place: (u64, f64)) -> Outcome<Frame> {
    let mut frame = frame_of(picture)?;
    let mut layout = *frame.layout();
    layout.aspect = clip.aspect.or(layout.aspect);
    frame.set_layout(layout)?;
    (frame.number, frame.time) = place;
    Ok(frame)
}
