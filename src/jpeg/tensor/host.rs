//! Tensors in the host's memory.

use std::fmt;

use macroblock_core::{Error, ErrorKind, Result};
use macroblock_jpeg::Encoded;

use super::options::{Plan, TensorOptions, TensorValue};
use super::slots::agree_on_size;
use super::values::Values;
use crate::Engine;
use crate::jpeg::DecodeReport;

/// A batch of pictures as one array, and what became of each.
///
/// When it is dropped, its engine keeps the memory for the next tensor of that size.
#[derive(Clone)]
pub struct Tensor<T: TensorValue = u8> {
    pub(super) values: Values<T>,
    shape: [usize; 4],
    pub(super) reports: Vec<Result<DecodeReport>>,
}

impl<T: TensorValue> Tensor<T> {
    pub(super) fn new(
        engine: &Engine,
        plan: &Plan,
        count: usize,
        size: Option<(usize, usize)>,
    ) -> Result<Self> {
        let shape = plan.shape(count, size.unwrap_or_default())?;
        Ok(Self {
            values: Values::new(engine, shape.iter().product())?,
            shape,
            reports: Vec::new(),
        })
    }

    /// `[pictures, height, width, channels]`, or with [channels first](TensorOptions::with_channels_first)
    /// `[pictures, channels, height, width]`. If nothing gave a size, the height and width are 0.
    pub fn shape(&self) -> [usize; 4] {
        self.shape
    }

    /// The values with no gaps, the last axis fastest. Those of a picture that failed are 0.
    pub fn data(&self) -> &[T] {
        &self.values.data
    }

    /// Gives up the values.
    pub fn into_vec(mut self) -> Vec<T> {
        std::mem::take(&mut self.values.data)
    }

    /// How the decoding of each picture went. An error starts with its index or its path.
    pub fn reports(&self) -> &[Result<DecodeReport>] {
        &self.reports
    }
}

impl<T: TensorValue> fmt::Debug for Tensor<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Tensor({:?})", self.shape)
    }
}

pub(super) fn by_index(index: usize) -> String {
    format!("picture {index}")
}

/// Puts each picture's name in front of its error. A device's failure is no picture's fault.
pub(super) fn named(
    reports: impl IntoIterator<Item = Result<DecodeReport>>,
    name: impl Fn(usize) -> String,
) -> Result<Vec<Result<DecodeReport>>> {
    let each = |(index, report): (usize, Result<_>)| match report {
        Err(error) if matches!(error.kind(), ErrorKind::Device | ErrorKind::Unavailable) => {
            Err(error)
        }
        report => Ok(report.map_err(|error| error.context(name(index)))),
    };
    reports.into_iter().enumerate().map(each).collect()
}

impl Engine {
    /// Decodes JPEG, PNG, PGM and PPM pictures of any sizes into one tensor, on all of the engine's
    /// threads or on a GPU. Each may have its own [rectangle](Encoded::with_crop) and
    /// [flip](Encoded::with_flip), and one that fails leaves zeros and [its own error](Tensor::reports).
    ///
    /// ```
    /// use macroblock::Engine;
    /// use macroblock::jpeg::{DecodeOptions, TensorOptions};
    ///
    /// # let bytes = macroblock_testkit::flat_jpeg(24, 16, 255);
    /// let options = TensorOptions::new(DecodeOptions::new().with_resize(8, 6)).with_channels_first(true);
    /// let tensor = Engine::new().decode_tensor::<f32>([&bytes[..], b"text"], &options)?;
    /// assert_eq!(tensor.shape(), [2, 3, 6, 8]);
    /// assert_eq!(tensor.data()[0], 1.0);
    /// assert!(tensor.reports()[1].is_err());
    /// # Ok::<(), macroblock::Error>(())
    /// ```
    ///
    /// # Errors
    /// The options are wrong, pictures that are not resized differ in size, the tensor is past
    /// [`MAX_TENSOR_BYTES`](crate::limits::MAX_TENSOR_BYTES) or memory, or the device fails with no
    /// fallback. All but the last come before any work.
    pub fn decode_tensor<'a, T: TensorValue>(
        &self,
        pictures: impl IntoIterator<Item = impl Into<Encoded<'a>>>,
        options: &TensorOptions,
    ) -> Result<Tensor<T>> {
        let (plan, mut size) = (options.plan::<T>()?, None);
        let pictures = Vec::from_iter(pictures.into_iter().map(Into::into));
        agree_on_size(&pictures, &plan.decode, &mut size, by_index)?;
        let mut tensor = Tensor::new(self, &plan, pictures.len(), size)?;
        let reports = self.fill_slots(
            &pictures,
            (&plan, size),
            bytemuck::cast_slice_mut(&mut tensor.values.data),
        )?;
        Ok(Tensor { reports: named(reports, by_index)?, ..tensor })
    }

    /// Like [`decode_tensor`](Self::decode_tensor), into the caller's memory.
    ///
    /// # Errors
    /// `output` does not have the tensor's length, or as for `decode_tensor`.
    pub fn decode_tensor_into<'a, T: TensorValue>(
        &self,
        pictures: impl IntoIterator<Item = impl Into<Encoded<'a>>>,
        options: &TensorOptions,
        output: &mut [T],
    ) -> Result<Vec<Result<DecodeReport>>> {
        let (plan, mut size) = (options.plan::<T>()?, None);
        let pictures = Vec::from_iter(pictures.into_iter().map(Into::into));
        agree_on_size(&pictures, &plan.decode, &mut size, by_index)?;
        let shape = plan.shape(pictures.len(), size.unwrap_or_default())?;
        if size.is_none() {
            output.fill(T::zeroed());
        } else if output.len() != shape.iter().product() {
            return Err(Error::invalid(format!(
                "a tensor of {shape:?} does not have {} values",
                output.len()
            )));
        }
        named(
            self.fill_slots(&pictures, (&plan, size), bytemuck::cast_slice_mut(output))?,
            by_index,
        )
    }
}
