//! The files that `macroblock motion` and `macroblock flow` write.

mod compensated;
mod fields;
mod flow;

use macroblock::draw::{Painter, Picture};
use macroblock::frame::{FrameLayout, PixelOrder};
use macroblock::{Engine, Frame, Plane, PlaneBuf, Sample};

pub use self::flow::FlowExport;
use crate::failure::{About, Outcome};
use crate::output::Target;
use crate::step::Step;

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

/// The work for one output that needs no earlier pair, so that any thread can do it.
#[derive(Clone, Copy)]
enum Task {
    Nothing,
    Arrays,
    Prediction,
    ResidualPicture,
    ExactResidual,
}

/// What a [`Task`] makes.
pub enum Part<T: Sample> {
    Nothing,
    Arrays(Vec<fields::Arrays>),
    Picture(Frame),
    Residual(Vec<PlaneBuf<T::Residual>>),
}

/// The tasks of all outputs.
pub struct Preparer {
    engine: Engine,
    tasks: Vec<Task>,
}

impl Preparer {
    pub fn prepare<T: Sample>(&self, step: &Step<'_, T>) -> Outcome<Vec<Part<T>>> {
        let run = |task: &Task| {
            Ok(match task {
                Task::Nothing => Part::Nothing,
                Task::Arrays => Part::Arrays(fields::Arrays::of_all(step)),
                Task::Prediction => Part::Picture(compensated::prediction(&self.engine, step)?),
                Task::ExactResidual => Part::Residual(compensated::residual(&self.engine, step)?),
                Task::ResidualPicture => {
                    Part::Picture(compensated::residual_picture(&self.engine, step)?)
                }
            })
        };
        self.tasks.iter().map(run).collect()
    }
}

impl Exports {
    /// Prepares a pair and writes it, all on this thread.
    pub fn accept<T: Sample>(&mut self, step: &Step<'_, T>) -> Outcome {
        self.write(step, self.preparer().prepare(step)?)
    }

    pub fn preparer(&self) -> Preparer {
        let task = |output: &(Content, Target)| match output {
            (Content::Fields, Target::Npz(..)) => Task::Arrays,
            (Content::Fields | Content::Painted(_), _) => Task::Nothing,
            (Content::Prediction, _) => Task::Prediction,
            (Content::Residual, Target::Npz(..)) => Task::ExactResidual,
            (Content::Residual, _) => Task::ResidualPicture,
        };
        Preparer { engine: self.engine.clone(), tasks: self.open.iter().map(task).collect() }
    }

    /// Writes a pair, with the `parts` that the [`preparer`](Self::preparer) has made of it.
    pub fn write<T: Sample>(&mut self, step: &Step<'_, T>, parts: Vec<Part<T>>) -> Outcome {
        for ((content, target), part) in self.open.iter_mut().zip(parts) {
            match (content, part, target) {
                (_, Part::Picture(frame), target) => target.write_picture(frame),
                (_, Part::Arrays(arrays), Target::Npz(archive, output)) => {
                    fields::write_npz(step, &arrays, archive).about(output.name())
                }
                (_, Part::Residual(planes), Target::Npz(archive, output)) => {
                    compensated::write_residual(step, &planes, archive).about(output.name())
                }
                (Content::Painted(painter), _, target) => {
                    let (current, reference) = (step.current.luma()?, step.reference.luma()?);
                    let picture = painter.paint(step.fields[0], &current, &reference)?;
                    let place = (step.current.number, step.current.time);
                    target.write_picture(painted_frame(picture, &self.layout, place)?)
                }
                (_, _, target) => fields::write(step, target),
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
