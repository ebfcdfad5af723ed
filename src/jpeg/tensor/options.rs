//! What a tensor holds, and how.

use macroblock_core::limits::MAX_TENSOR_BYTES;
use macroblock_core::picture::Storage;
use macroblock_core::{Error, ErrorKind, Result};
use macroblock_jpeg::DecodeOptions;

mod sealed {
    /// Its supertrait is for macroblock's own code, and is no part of the API.
    #[allow(unnameable_types, reason = "that is what seals it")]
    pub trait Sealed: bytemuck::Pod {}

    impl Sealed for u8 {}
    impl Sealed for f32 {}
}

/// What a tensor can hold: `u8` or `f32`. No other crate can implement this.
pub trait TensorValue: sealed::Sealed + Send + Sync {}

impl TensorValue for u8 {}
impl TensorValue for f32 {}

/// How pictures become a tensor.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct TensorOptions {
    decode: DecodeOptions,
    channels_first: bool,
    normalization: Option<(Vec<f32>, Vec<f32>)>,
}

impl TensorOptions {
    /// Pictures are decoded as `decode` says, which mostly [resizes](DecodeOptions::with_resize)
    /// them. Channels come last.
    pub fn new(decode: DecodeOptions) -> Self {
        Self { decode, ..Self::default() }
    }

    /// Chooses `[pictures, channels, height, width]`, and not `[pictures, height, width, channels]`.
    #[must_use]
    pub fn with_channels_first(self, channels_first: bool) -> Self {
        Self { channels_first, ..self }
    }

    /// Makes each `f32` value `(level / 255 - mean) / std`, where it would be `level / 255`.
    /// Each list has a number for each channel of the output, or one for all.
    #[must_use]
    pub fn with_normalization(self, mean: &[f32], std: &[f32]) -> Self {
        Self { normalization: Some((mean.to_vec(), std.to_vec())), ..self }
    }

    /// Checks the options for values of type `T`.
    pub(super) fn plan<T: TensorValue>(&self) -> Result<Plan> {
        self.decode.validate()?;
        let format = self.decode.output().pixel_format();
        let channels =
            format.ok_or_else(|| Error::invalid("a tensor holds pixels, not raw planes"))?.bytes();
        let mut bits = [[0.0_f32, 1.0].map(f32::to_bits); 4];
        if let Some((mean, deviation)) = &self.normalization {
            if size_of::<T>() == 1 {
                return Err(Error::invalid("a mean and a deviation need a tensor of f32"));
            } else if ![mean, deviation].iter().all(|list| [1, channels].contains(&list.len())) {
                return Err(Error::invalid(format!(
                    "a mean and a deviation have 1 or {channels} numbers each"
                )));
            } else if !mean.iter().all(|x| x.is_finite())
                || !deviation.iter().all(|x| x.is_normal())
            {
                return Err(Error::invalid(
                    "a mean and a deviation are finite, and the deviation is not 0",
                ));
            }
            bits = std::array::from_fn(|channel| {
                [mean, deviation].map(|list| list[channel % list.len()].to_bits())
            });
        }
        let normalization = (size_of::<T>() > 1).then_some(bits);
        let storage = Storage { is_planar: self.channels_first, normalization };
        Ok(Plan { decode: self.decode.clone().with_storage(storage), channels })
    }
}

/// Options that have been checked.
#[derive(Clone, Debug)]
pub(super) struct Plan {
    /// With the tensor's storage.
    pub(super) decode: DecodeOptions,
    channels: usize,
}

impl Plan {
    /// The width in bytes and the height of the plane that holds a picture of this `size`.
    pub(super) fn plane_size(&self, size: (usize, usize)) -> (usize, usize) {
        self.decode.framing().storage.plane_size(size, self.channels)
    }

    /// The shape of `count` such pictures, unless that is past the limit.
    pub(super) fn shape(
        &self,
        count: usize,
        (width, height): (usize, usize),
    ) -> Result<[usize; 4]> {
        let storage = self.decode.framing().storage;
        let factors = [count, width, height, self.channels, storage.value_bytes()];
        let bytes =
            factors.iter().fold(1_u64, |bytes, &factor| bytes.saturating_mul(factor as u64));
        let most = MAX_TENSOR_BYTES.min(isize::MAX as u64);
        if bytes > most {
            let message = format!(
                "a tensor of {count} {width}x{height} pictures is past the limit of {most} bytes"
            );
            return Err(Error::new(ErrorKind::LimitExceeded, message));
        }
        Ok(match storage.is_planar {
            true => [count, self.channels, height, width],
            false => [count, height, width, self.channels],
        })
    }
}
