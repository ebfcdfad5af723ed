//! From a JPEG frame's coefficients to its pixels: dequantise, transform, upsample, convert.
//!
//! A [`Picture`] makes every choice, such as each component's upsampling method. A backend's
//! [`Renderer`] only carries them out, with the arithmetic that each variant documents.

mod coded;
mod framing;
mod layout;
mod loss;
mod plan;
mod render;
mod reshape;
mod taps;

pub use coded::{CodedComponent, CodedFrame, CodedScan, HuffmanCode};
pub use framing::{Fit, Framing};
pub use layout::{ComponentLayout, Layout, MAX_COMPONENTS, Sampling};
pub use loss::{LossMeter, SampledMcus};
pub use plan::{ColorSpace, Component, Picture, PixelFormat, Transform, Upsampling};
pub use render::{BandRenderer, Pictures, Renderer};
pub use reshape::{GOLDEN_STEP, PROBES, Reshape, Storage};
pub use taps::{Axis, Taps, WEIGHT_BITS};
