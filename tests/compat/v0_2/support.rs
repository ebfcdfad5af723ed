//! Input for these programs.

use macroblock::frame::{Channels, FrameLayout};
use macroblock::{BackendKind, Engine, Frame, FrameFormat, PlaneBuf};

use super::scene::landscape;

pub fn engine() -> Engine {
    Engine::builder().require(BackendKind::Cpu).build().unwrap()
}

/// 96x64 pixels of a scene that moves 4 pixels to the right in each frame.
pub fn view(number: usize) -> PlaneBuf {
    PlaneBuf::from_fn(96, 64, |x, y| landscape(x + 400 - 4 * number, y)).unwrap()
}

/// The same as grey frames, at 25 a second.
pub fn clip(len: usize) -> Vec<Frame> {
    let layout = FrameLayout::new(FrameFormat::new(96, 64, 8).unwrap(), Channels::Gray);
    let frame = |number| {
        let mut frame = Frame::new(layout).unwrap();
        frame.plane_mut(0).unwrap().copy_from(&view(number).as_plane()).unwrap();
        (frame.number, frame.time) = (number as u64, number as f64 / 25.0);
        frame
    };
    (0..len).map(frame).collect()
}

/// A colour picture of 51x37 pixels.
#[cfg(feature = "jpeg")]
pub const PHOTO: &[u8] = include_bytes!("../v0_1/data/420.jpg");
