//! From a caller's pixels to luma on a device.

use js_sys::{Uint8Array, Uint16Array};
use macroblock::frame::{PixelOrder, Turn};
use macroblock::{DevicePlanes, Engine, Error, FrameFormat, Plane, PlaneBuf, Result, Sample};
use macroblock_core::memory::zeroed;
use wasm_bindgen::{JsCast, JsValue};

use crate::properties::Properties;

const COLORS: &[(&str, Option<PixelOrder>)] = &[
    ("gray", None),
    ("rgb", Some(PixelOrder::Rgb)),
    ("bgr", Some(PixelOrder::Bgr)),
    ("rgba", Some(PixelOrder::Rgba)),
    ("bgra", Some(PixelOrder::Bgra)),
];

/// A frame that is still in JavaScript's memory.
struct Source {
    data: JsValue,
    /// Before the turn.
    stored: FrameFormat,
    stride: Option<usize>,
    order: Option<PixelOrder>,
    turn: Turn,
}

impl Source {
    fn read(frame: &JsValue) -> Result<Self> {
        let known = ["data", "width", "height", "stride", "color", "bitDepth", "orientation"];
        let frame = Properties::of(frame, "a frame", &known)?;
        let data = frame.get("data").unwrap_or_default();
        let is_deep = data.has_type::<Uint16Array>();
        let depth = frame.whole("bitDepth")?.unwrap_or(if is_deep { 16 } else { 8 });
        let stored = FrameFormat::new(frame.size("width")?, frame.size("height")?, depth)?;
        if is_deep != (depth > 8) {
            let array = if is_deep { "Uint8Array" } else { "Uint16Array" };
            return Err(Error::invalid(format!("samples of {depth} bits belong in a {array}")));
        }
        let exif = frame.whole("orientation")?.unwrap_or(1);
        Ok(Self {
            data,
            stored,
            stride: frame.whole("stride")?.map(|stride| stride as usize),
            order: frame.choice("color", COLORS)?.flatten(),
            turn: Turn::from_exif(exif as u16).unwrap_or_default(),
        })
    }

    fn format(&self) -> Result<FrameFormat> {
        let (width, height) = self.turn.size(self.stored.width(), self.stored.height());
        FrameFormat::new(width, height, self.stored.bit_depth())
    }

    fn upload<T: Sample>(
        &self,
        planes: &mut DevicePlanes<T>,
        slot: usize,
        data: &[T],
    ) -> Result<()> {
        let (width, height) = (self.stored.width(), self.stored.height());
        let row = width * self.order.map_or(1, PixelOrder::samples);
        let mut plane = Plane::with_stride(data, row, height, self.stride.unwrap_or(row))?;
        let (mut luma, mut upright);
        if let Some(order) = self.order {
            luma = PlaneBuf::new(width, height)?;
            order.luma_into(&plane, &mut luma.as_plane_mut())?;
            plane = luma.as_plane();
        }
        if self.turn != Turn::NONE {
            upright = PlaneBuf::new(planes.width(), planes.height())?;
            self.turn.apply(&plane, 1, &mut upright.as_plane_mut())?;
            plane = upright.as_plane();
        }
        planes.upload(slot, &plane)
    }
}

/// Two frames of one format, on their way to a device.
pub(crate) struct Sources {
    frames: [Source; 2],
    pub(crate) format: FrameFormat,
}

impl Sources {
    pub(crate) fn read(first: &JsValue, second: &JsValue) -> Result<Self> {
        let frames = [Source::read(first)?, Source::read(second)?];
        let (format, other) = (frames[0].format()?, frames[1].format()?);
        if format != other {
            let message = format!("the first frame is {format}, but the second is {other}");
            return Err(Error::invalid(message));
        }
        Ok(Self { frames, format })
    }
}

/// The luma of two frames on a device, in slots 0 and 1, and the memory that they come through.
pub(crate) enum Frames {
    Bytes(DevicePlanes<u8>, Vec<u8>),
    Deep(DevicePlanes<u16>, Vec<u16>),
}

impl Frames {
    pub(crate) fn new(engine: &Engine, format: FrameFormat) -> Result<Self> {
        let (width, height) = (format.width(), format.height());
        Ok(match format.bit_depth() {
            8 => Self::Bytes(engine.device_planes(width, height, 2)?, Vec::new()),
            _ => Self::Deep(engine.device_planes(width, height, 2)?, Vec::new()),
        })
    }

    pub(crate) fn upload(&mut self, sources: &Sources) -> Result<()> {
        sources.frames.iter().enumerate().try_for_each(|(slot, source)| match self {
            Self::Bytes(planes, samples) => {
                let array: &Uint8Array = source.data.unchecked_ref();
                array.copy_to(resized(samples, array.length())?);
                source.upload(planes, slot, samples)
            }
            Self::Deep(planes, samples) => {
                let array: &Uint16Array = source.data.unchecked_ref();
                array.copy_to(resized(samples, array.length())?);
                source.upload(planes, slot, samples)
            }
        })
    }
}

fn resized<T: Sample>(samples: &mut Vec<T>, len: u32) -> Result<&mut [T]> {
    if samples.len() != len as usize {
        *samples = zeroed(len as usize)?;
    }
    Ok(samples)
}
