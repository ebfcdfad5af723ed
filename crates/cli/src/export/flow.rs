//! Dense flow as numbers, in `.npz` and `.flo`, or as pictures.

use std::io::Write;

use macroblock::draw::Painter;
use macroblock::formats::flo;
use macroblock::formats::numpy::Archive;
use macroblock::frame::FrameLayout;
use macroblock::video::PairedFrame;
use macroblock::{ElementType, Flow, FrameDetails, Result};

use super::painted_frame;
use crate::failure::{About, Failure, Outcome};
use crate::output::Target;

/// The output of `macroblock flow`.
pub struct FlowExport {
    pub target: Target,
    pub painter: Painter,
    /// That of the clip's frames.
    pub layout: FrameLayout,
}

impl FlowExport {
    /// Paints the flow that starts at `current`.
    pub fn write_picture(&mut self, flow: &Flow, current: &PairedFrame<'_>) -> Outcome {
        let picture = match self.layout.format.element() {
            ElementType::U8 => self.painter.paint_flow(flow, &current.luma::<u8>()?),
            _ => self.painter.paint_flow(flow, &current.luma::<u16>()?),
        };
        let place = (current.details.number, current.details.time);
        self.target.write_picture(painted_frame(picture?, &self.layout, place)?)
    }

    /// Writes the numbers of the flow from the first of the `frames` to the second.
    pub fn write_numbers(&mut self, flow: &Flow, frames: [FrameDetails; 2]) -> Outcome {
        match &mut self.target {
            Target::Npz(archive, output) => write_npz(flow, frames, archive).about(output.name()),
            Target::Flo(files) => files.write(frames[0].number, |file| Ok(write_flo(flow, file)?)),
            // The arguments are checked first, so this is a fault in the program.
            _ => Err(Failure::new("this output cannot be written in that format")),
        }
    }
}

fn write_npz(
    flow: &Flow,
    [current, reference]: [FrameDetails; 2],
    archive: &mut Archive,
) -> Result<()> {
    let (width, height) = (flow.width(), flow.height());
    let directions = [("", flow)].into_iter().chain(flow.reverse().map(|flow| ("reverse_", flow)));
    for (prefix, flow) in directions {
        let (name, shape) = (|array: &str| format!("{prefix}{array}"), &[height, width]);
        let components = flow.vectors().as_flattened();
        archive.append_converted(&name("flow"), &[height, width, 2], components, pixels)?;
        let share = |level| f32::from(level) / 255.0;
        archive.append_converted(&name("confidence"), shape, flow.confidence_levels(), share)?;
        if let Some(mask) = flow.occlusion() {
            archive.append_converted(&name("occlusion"), shape, mask, |level| level != 0)?;
        }
    }
    archive.append("time", &[], [current.time])?;
    archive.append("damaged", &[], [current.damaged || reference.damaged])?;
    archive.append("frame", &[], [current.number as i64])?;
    archive.append("reference", &[], [reference.number as i64])
}

fn write_flo(flow: &Flow, file: impl Write) -> Result<()> {
    flo::write(file, flow.width(), flow.height(), |y, row| {
        let components = flow.vectors()[y * flow.width()..].as_flattened();
        row.as_flattened_mut()
            .iter_mut()
            .zip(components)
            .for_each(|(to, &from)| *to = pixels(from));
    })
}

fn pixels(units: i16) -> f32 {
    f32::from(units) / Flow::UNITS as f32
}
