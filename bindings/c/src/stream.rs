//! Motion and flow through a clip.

use std::ffi::c_char;
use std::mem::MaybeUninit;
use std::ptr;

use macroblock::{Direction, FlowStream, FrameFormat, MotionStream, Result, StreamOptions};

use crate::arguments::{create, free, given, invalid, variant};
use crate::engine::mb_engine;
use crate::flow::{flow_options, mb_flow, mb_flow_options};
use crate::jpeg::{encoded, mb_jpeg};
use crate::jpeg_options::{decode_options, mb_decode_options};
use crate::memory::write_name;
use crate::motion::{mb_motion_options, mb_vector, motion_options, vectors};
use crate::motion_field::mb_field;
use crate::options::{self, MB_DEFAULT, Options, number};
use crate::plane::{Samples, mb_plane};
use crate::status::{guard, guard_status, mb_status};

/// Takes the frames of a clip, and gives the motion or the flow of each pair of neighbours in order.
/// Push a frame, then pull; drain at the end. If a device fails, the next takes over and nothing is lost.
pub struct mb_stream(Kind);

enum Kind {
    Motion(MotionStream),
    Flow(FlowStream),
}

/// Evaluates `$call` with `$name` as the stream of either kind.
macro_rules! either {
    ($kind:expr, |$name:ident| $call:expr) => {
        match $kind {
            Kind::Motion($name) => $call,
            Kind::Flow($name) => $call,
        }
    };
}

/// Which of two neighbouring frames gets the vectors.
#[repr(u32)]
pub enum mb_direction {
    /// Backward for motion, and forward for flow.
    Default = 0,
    /// Each frame is matched against the one before it, as an encoder does.
    Backward = 1,
    /// Each frame is matched against the one after it.
    Forward = 2,
}

/// The options of a stream.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct mb_stream_options {
    /// mb_stream_options_init sets it.
    struct_size: usize,
    /// An mb_direction.
    direction: u32,
    /// How many results mb_stream_pull leaves in flight. 0 gives each at once, for live video.
    /// MB_DEFAULT keeps the device busy. The results are the same either way.
    delay: i32,
    /// About how many frames will come, so that a GPU is started at once or not at all; 0 if unknown.
    expected_frames: usize,
}

// SAFETY: It starts with its size.
unsafe impl Options for mb_stream_options {
    const NAME: &str = "mb_stream_options";
    const DEFAULT: Self = Self {
        struct_size: size_of::<Self>(),
        direction: mb_direction::Default as u32,
        delay: MB_DEFAULT,
        expected_frames: 0,
    };
}

/// The result for two neighbouring frames. It is lent until the next call that changes the stream.
#[repr(C)]
pub struct mb_pair {
    /// The frame that has the vectors, counted from 0.
    current: u64,
    /// The frame that they point into.
    reference: u64,
    /// The result of a motion stream, else NULL.
    field: *const mb_field,
    /// The result of a flow stream, else NULL.
    flow: *const mb_flow,
    /// Whether either frame is a JPEG picture of which some pixels are lost or guessed.
    damaged: bool,
}

/// # Safety
/// `options` is null, or is as the header describes it.
unsafe fn stream_options_of(options: *const mb_stream_options) -> Result<StreamOptions> {
    // SAFETY: The caller promises it.
    let own = unsafe { options::read(options) }?;
    let mut options = StreamOptions::new();
    if own.direction != mb_direction::Default as u32 {
        let direction = variant!(own.direction, mb_direction => Direction: Backward, Forward)?;
        options = options.with_direction(direction);
    }
    if let Some(delay) = number(own.delay, "delay")? {
        options = options.with_delay(delay as usize);
    }
    if own.expected_frames > 0 {
        options = options.with_expected_frames(own.expected_frames as u64);
    }
    Ok(options)
}

fn next(
    stream: Option<&mut mb_stream>,
    drains: bool,
    pair: Option<&mut MaybeUninit<mb_pair>>,
) -> Result<mb_status> {
    let (stream, pair) = (&mut given(stream, "stream")?.0, given(pair, "pair")?);
    let found = match stream {
        Kind::Motion(stream) => if drains { stream.drain() } else { stream.pull() }?
            .map(|own| (own.current, own.reference, ptr::from_ref(&own.field).cast(), ptr::null())),
        Kind::Flow(stream) => if drains { stream.drain() } else { stream.pull() }?
            .map(|own| (own.current, own.reference, ptr::null(), ptr::from_ref(&own.flow).cast())),
    };
    let Some((current, reference, field, flow)) = found else { return Ok(mb_status::MB_EMPTY) };
    let reports = [current, reference].map(|at| either!(&*stream, |stream| stream.jpeg_report(at)));
    let damaged = reports.iter().flatten().any(|report| report.warnings.changes_pixels());
    pair.write(mb_pair { current, reference, field, flow, damaged });
    Ok(mb_status::MB_OK)
}

/// Fills `options`, whose size is `size`, with the defaults.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mb_stream_options_init(
    options: *mut mb_stream_options,
    size: usize,
) -> mb_status {
    // SAFETY: The header asks for that much room.
    unsafe { options::init(options, size) }
}

/// Makes a stream that searches frames of this size and depth.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mb_engine_motion_stream(
    engine: Option<&mb_engine>,
    width: u32,
    height: u32,
    bit_depth: u32,
    options: *const mb_motion_options,
    stream_options: *const mb_stream_options,
    stream: Option<&mut MaybeUninit<Option<Box<mb_stream>>>>,
) -> mb_status {
    create(stream, "stream", || {
        let format = FrameFormat::new(width as usize, height as usize, bit_depth)?;
        // SAFETY: The header describes both.
        let (options, own) =
            unsafe { (motion_options(options)?, stream_options_of(stream_options)?) };
        Ok(mb_stream(Kind::Motion(
            given(engine, "engine")?.0.motion_stream(format, &options, &own)?,
        )))
    })
}

/// Makes a stream that finds the flow of frames of this size and depth.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mb_engine_flow_stream(
    engine: Option<&mb_engine>,
    width: u32,
    height: u32,
    bit_depth: u32,
    options: *const mb_flow_options,
    stream_options: *const mb_stream_options,
    stream: Option<&mut MaybeUninit<Option<Box<mb_stream>>>>,
) -> mb_status {
    create(stream, "stream", || {
        let format = FrameFormat::new(width as usize, height as usize, bit_depth)?;
        // SAFETY: The header describes both.
        let (options, own) =
            unsafe { (flow_options(options)?, stream_options_of(stream_options)?) };
        Ok(mb_stream(Kind::Flow(given(engine, "engine")?.0.flow_stream(format, &options, &own)?)))
    })
}

/// Copies the next frame in. Pull after each one: a stream whose results wait is full.
#[unsafe(no_mangle)]
pub extern "C" fn mb_stream_push(
    stream: Option<&mut mb_stream>,
    frame: Option<&mb_plane>,
) -> mb_status {
    guard(|| {
        either!(&mut given(stream, "stream")?.0, |stream| match Samples::of(frame, "frame")? {
            Samples::Narrow(frame) => stream.push(&frame.plane()),
            Samples::Wide(frame) => stream.push(&frame.plane()),
        })
    })
}

/// Adds the luma of a JPEG picture to an 8-bit stream, whatever output `options` name. On a GPU only
/// the compressed bytes cross the bus. If its headers are bad, no frame is added and the stream can
/// go on. A frame that fails later, as damage does with `strict`, fails the pull of each of its pairs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mb_stream_push_jpeg(
    stream: Option<&mut mb_stream>,
    jpeg: Option<&mb_jpeg>,
    options: *const mb_decode_options,
) -> mb_status {
    guard(|| {
        // SAFETY: The header describes the options.
        let (picture, options) = (encoded(jpeg)?, unsafe { decode_options(options) }?);
        either!(&mut given(stream, "stream")?.0, |stream| stream.push_jpeg(picture, &options))
    })
}

/// Sets the predictors of the pairs that later frames complete, as mb_engine_estimate_motion takes
/// them. A flow stream has none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mb_stream_set_predictors(
    stream: Option<&mut mb_stream>,
    predictors: *const mb_vector,
    predictor_count: usize,
) -> mb_status {
    guard(|| match &mut given(stream, "stream")?.0 {
        Kind::Motion(stream) => {
            // SAFETY: The header asks for that many.
            stream.set_predictors(unsafe { vectors(predictors, predictor_count) }?)
        }
        Kind::Flow(_) => Err(invalid("a flow stream has no predictors")),
    })
}

/// Waits for the oldest result if more than the delay are in flight, or gives MB_EMPTY.
#[unsafe(no_mangle)]
pub extern "C" fn mb_stream_pull(
    stream: Option<&mut mb_stream>,
    pair: Option<&mut MaybeUninit<mb_pair>>,
) -> mb_status {
    guard_status(|| next(stream, false, pair))
}

/// Waits for the oldest result if any is in flight, or gives MB_EMPTY. More frames may follow.
#[unsafe(no_mangle)]
pub extern "C" fn mb_stream_drain(
    stream: Option<&mut mb_stream>,
    pair: Option<&mut MaybeUninit<mb_pair>>,
) -> mb_status {
    guard_status(|| next(stream, true, pair))
}

/// Names the device that is doing the work, as mb_engine_last_device does. It changes if the stream
/// falls back, or if a GPU takes over.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mb_stream_device(
    stream: Option<&mb_stream>,
    name: *mut c_char,
    size: usize,
) -> mb_status {
    guard(|| {
        let device = either!(&given(stream, "stream")?.0, |stream| stream.device());
        // SAFETY: The header asks for that much room.
        unsafe { write_name(device, name, size) }
    })
}

/// Frees a stream, and drops the results that are in flight.
#[unsafe(no_mangle)]
pub extern "C" fn mb_stream_free(stream: Option<Box<mb_stream>>) {
    free(stream);
}

// The header promises that these may move between threads, and that an engine may be shared.
const _: () = {
    const fn is_send<T: Send>() {}
    is_send::<(mb_stream, mb_field, mb_flow, &mb_engine)>();
};
