//! Dense optical flow between two frames.

use std::mem::MaybeUninit;
use std::ptr;

use macroblock::{Flow, FlowOptions, Result};

use crate::arguments::{create, free, given, invalid, variant};
use crate::engine::mb_engine;
use crate::memory::{mb_buffer, write_rows};
use crate::motion::{mb_preset, preset};
use crate::options::{self, Options};
use crate::plane::{mb_plane, with_pair};
use crate::status::{guard, mb_status};

/// For each pixel of one frame, where it lies in another.
// cbindgen does not look inside `cfg_attr`, so the type stays opaque in the header.
#[cfg_attr(all(), repr(transparent))]
pub struct mb_flow(Flow);

/// The options of flow.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct mb_flow_options {
    /// mb_flow_options_init sets it.
    struct_size: usize,
    /// An mb_preset: balanced by default.
    preset: u32,
    /// Whether to find the reverse flow too, and the occlusion of both.
    both_directions: bool,
    /// Not in use.
    reserved: [bool; 3],
}

// SAFETY: It starts with its size.
unsafe impl Options for mb_flow_options {
    const NAME: &str = "mb_flow_options";
    const DEFAULT: Self = Self {
        struct_size: size_of::<Self>(),
        preset: mb_preset::Balanced as u32,
        both_directions: false,
        reserved: [false; 3],
    };
}

/// What flow has for each pixel.
#[repr(u32)]
pub enum mb_flow_array {
    /// Two floats u and v, as in OpenCV: the pixel at (x, y) is found at (x + u, y + v).
    Vectors = 0,
    /// A float: how well the frames support the vector, from 0 to 1.
    Confidence = 1,
    /// A uint8_t: 255 if the other frame does not show the pixel, else 0. It needs `both_directions`.
    Occlusion = 2,
}

/// # Safety
/// `options` is null, or is as the header describes it.
pub(crate) unsafe fn flow_options(options: *const mb_flow_options) -> Result<FlowOptions> {
    // SAFETY: The caller promises it.
    let own = unsafe { options::read(options) }?;
    Ok(FlowOptions::new()
        .with_preset(preset(own.preset)?)
        .with_both_directions(own.both_directions))
}

/// Fills `options`, whose size is `size`, with the defaults.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mb_flow_options_init(
    options: *mut mb_flow_options,
    size: usize,
) -> mb_status {
    // SAFETY: The header asks for that much room.
    unsafe { options::init(options, size) }
}

/// Finds where each pixel of `first` lies in `second`, and puts that in `flow`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mb_engine_flow(
    engine: Option<&mb_engine>,
    first: Option<&mb_plane>,
    second: Option<&mb_plane>,
    options: *const mb_flow_options,
    flow: Option<&mut mb_flow>,
) -> mb_status {
    guard(|| {
        let (engine, flow) = (&given(engine, "engine")?.0, &mut given(flow, "flow")?.0);
        // SAFETY: The header describes the options.
        let options = unsafe { flow_options(options) }?;
        with_pair!(first, second, engine.flow_into(&first, &second, &options, flow))
    })
}

/// Makes an empty flow for mb_engine_flow to fill. Each call reuses its memory.
#[unsafe(no_mangle)]
pub extern "C" fn mb_flow_new(flow: Option<&mut MaybeUninit<Option<Box<mb_flow>>>>) -> mb_status {
    create(flow, "flow", || Ok(mb_flow(Flow::default())))
}

/// Frees a flow.
#[unsafe(no_mangle)]
pub extern "C" fn mb_flow_free(flow: Option<Box<mb_flow>>) {
    free(flow);
}

/// Copies an mb_flow_array to `output`, which has the width and the height of the frames.
#[unsafe(no_mangle)]
pub extern "C" fn mb_flow_read(
    flow: Option<&mb_flow>,
    array: u32,
    output: Option<&mb_buffer>,
) -> mb_status {
    guard(|| {
        let flow = &given(flow, "flow")?.0;
        let shape = (flow.width(), flow.height());
        if flow.vectors().is_empty() {
            return Err(invalid("no call has filled the flow"));
        }
        match variant!(array, mb_flow_array: Vectors, Confidence, Occlusion)? {
            mb_flow_array::Vectors => {
                let pixels = |units| f32::from(units) / Flow::UNITS as f32;
                write_rows(output, shape, flow.vectors(), |vector| vector.map(pixels))
            }
            mb_flow_array::Confidence => {
                write_rows(output, shape, flow.confidence_levels(), |&level| {
                    f32::from(level) / 255.0
                })
            }
            mb_flow_array::Occlusion => {
                let missing = || invalid("occlusion needs `both_directions`");
                write_rows(output, shape, flow.occlusion().ok_or_else(missing)?, |&byte| byte)
            }
        }
    })
}

/// The flow from the other frame to this one, or NULL without `both_directions`. It is lent until
/// `flow` is filled again or freed.
#[unsafe(no_mangle)]
pub extern "C" fn mb_flow_reverse(flow: Option<&mb_flow>) -> *const mb_flow {
    flow.and_then(|flow| flow.0.reverse()).map_or(ptr::null(), ptr::from_ref).cast()
}
