//! An application's own device, queue, buffers and textures give the bytes that `scalar` does.

#![cfg(any(feature = "opencl", feature = "wgpu-31"))]

#[cfg(feature = "opencl")]
mod opencl;
#[cfg(feature = "wgpu-31")]
mod wgpu;

use macroblock::{
    BackendKind, Engine, ErrorKind, FrameFormat, MotionField, MotionOptions, PlaneBuf, Result,
    Subsampling,
};

/// No multiple of a word or of a block.
const WIDTH: usize = 53;
const HEIGHT: usize = 37;
/// What a resource holds where nothing may be written.
const UNTOUCHED: u8 = 0xa5;

/// Two frames, and what `scalar` makes of them.
struct Scene {
    frames: [PlaneBuf; 2],
    format: FrameFormat,
    options: MotionOptions,
    field: MotionField,
    prediction: PlaneBuf,
}

impl Scene {
    fn new() -> Self {
        let texture = |x: usize, y: usize| ((x * x / 7) ^ (y * y / 5)) as u8;
        let frames =
            [0, 3].map(|by| PlaneBuf::from_fn(WIDTH, HEIGHT, |x, y| texture(x + by, y)).unwrap());
        let [reference, current] = frames.each_ref().map(PlaneBuf::as_plane);
        let scalar = Engine::builder().require(BackendKind::Scalar).build().unwrap();
        let options = MotionOptions::new().with_consistency_check(true);
        let field = scalar.estimate_motion(&current, &reference, &options).unwrap();
        let mut prediction = PlaneBuf::new(WIDTH, HEIGHT).unwrap();
        scalar
            .predict(&reference, &field, Subsampling::Full, &mut prediction.as_plane_mut())
            .unwrap();
        Self { format: current.format().unwrap(), frames, options, field, prediction }
    }

    /// The field's arrays as bytes, in the order of `FieldArray`.
    fn arrays(&self) -> [Vec<u8>; 5] {
        let field = &self.field;
        let words =
            [field.costs(), field.zero_costs(), field.textures(), field.inconsistencies().unwrap()];
        let vectors: Vec<_> = field.vectors().iter().map(|vector| vector.to_bits()).collect();
        let [a, b, c, d] = words;
        [&vectors[..], a, b, c, d].map(|array| bytemuck::cast_slice(array).to_vec())
    }
}

/// Whole words that hold the rows of `bytes` from `offset` on, with no room after the last row.
fn spread(bytes: &[u8], width: usize, offset: usize, pitch: usize) -> Vec<u8> {
    let end = offset + (bytes.len() / width - 1) * pitch + width;
    let mut spread = vec![UNTOUCHED; end.next_multiple_of(4)];
    for (to, from) in spread[offset..].chunks_mut(pitch).zip(bytes.chunks(width)) {
        to[..width].copy_from_slice(from);
    }
    spread
}

#[track_caller]
fn assert_refused<T>(result: Result<T>, because: &str) {
    let error = result.err().expect("the call succeeded");
    assert_eq!(error.kind(), ErrorKind::InvalidArgument, "{error}");
    assert!(error.to_string().contains(because), "{error}");
}
