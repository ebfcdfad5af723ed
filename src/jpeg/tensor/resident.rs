//! Tensors that stay on a device.

use std::marker::PhantomData;

use macroblock_core::limits::check_slot;
use macroblock_core::memory::zeroed;
use macroblock_core::{Error, PlaneBuf, PlaneMut, Result};
use macroblock_jpeg::Encoded;

use super::host::{by_index, named};
use super::options::{Plan, TensorOptions, TensorValue};
use crate::jpeg::DecodeReport;
use crate::jpeg::frames::read_still;
use crate::{DevicePlanes, Engine};

/// A batch of pictures on the engine's [device](Engine::device).
#[derive(Debug)]
pub struct DeviceTensor<T = u8> {
    planes: DevicePlanes,
    plan: Plan,
    shape: [usize; 4],
    value: PhantomData<T>,
}

impl<T: TensorValue> DeviceTensor<T> {
    /// As [`Tensor::shape`](super::Tensor::shape).
    pub fn shape(&self) -> [usize; 4] {
        self.shape
    }

    /// A plane of bytes for each picture, whose rows are those of the tensor. `export_plane` copies
    /// one to an application's buffer on the same device.
    pub fn planes(&self) -> &DevicePlanes {
        &self.planes
    }

    /// Waits for the tensor, and copies it to the host.
    ///
    /// # Errors
    /// Memory ran out, or the device fails.
    pub fn download(&self) -> Result<Vec<T>> {
        let (mut data, width, height) =
            (zeroed(self.shape.iter().product())?, self.planes.width(), self.planes.height());
        for (slot, bytes) in
            bytemuck::cast_slice_mut(&mut data).chunks_mut(width * height).enumerate()
        {
            self.planes.download(slot, &mut PlaneMut::new(bytes, width, height)?)?;
        }
        Ok(data)
    }
}

impl Engine {
    /// Allocates a tensor of zeros on the device, for `count` pictures that are decoded with `options`.
    ///
    /// # Errors
    /// The options are wrong or neither resize nor crop, the tensor is past the
    /// [limits](crate::limits), or the device has no room.
    pub fn device_tensor<T: TensorValue>(
        &self,
        count: usize,
        options: &TensorOptions,
    ) -> Result<DeviceTensor<T>> {
        let plan = options.plan::<T>()?;
        let framing = plan.decode.framing();
        let size = framing.size.or(framing.crop.map(|crop| (crop.width, crop.height)));
        let size =
            size.ok_or_else(|| Error::invalid("a tensor on a device needs a size or a rectangle"))?;
        let shape = plan.shape(count, size)?;
        let (width, height) = plan.plane_size(size);
        Ok(DeviceTensor {
            planes: self.device_planes(width, height, count)?,
            plan,
            shape,
            value: PhantomData,
        })
    }

    /// Like [`decode_tensor`](Self::decode_tensor), into the first places of a tensor on the device.
    /// On a GPU, only the compressed bytes of a sequential JPEG picture cross the bus.
    ///
    /// ```
    /// use macroblock::Engine;
    /// use macroblock::jpeg::{DecodeOptions, TensorOptions};
    ///
    /// # let files = [10, 200].map(|level| macroblock_testkit::flat_jpeg(24, 16, level));
    /// let engine = Engine::new();
    /// let mut tensor = engine.device_tensor::<u8>(2, &TensorOptions::new(DecodeOptions::new().with_resize(1, 1)))?;
    /// for report in engine.decode_tensor_resident(&files, &mut tensor)? {
    ///     report?;
    /// }
    /// assert_eq!(tensor.download()?, [10, 10, 10, 200, 200, 200]);
    /// # Ok::<(), macroblock::Error>(())
    /// ```
    ///
    /// # Errors
    /// There are too many pictures, or the device fails.
    pub fn decode_tensor_resident<'a, T: TensorValue>(
        &self,
        pictures: impl IntoIterator<Item = impl Into<Encoded<'a>>>,
        tensor: &mut DeviceTensor<T>,
    ) -> Result<Vec<Result<DecodeReport>>> {
        let pictures = Vec::from_iter(pictures.into_iter().map(Into::into));
        let (planes, options) = (&mut tensor.planes, &tensor.plan.decode);
        check_slot("picture", pictures.len().saturating_sub(1), planes.slots())?;
        let (slots, mut reports) = (Vec::from_iter(0..pictures.len()), vec![None; pictures.len()]);
        self.decode_to_slots(
            &planes.backend,
            &pictures,
            options,
            (&mut *planes.planes, &slots),
            &mut reports,
        )?;
        let mut reports = Vec::from_iter(reports.into_iter().flatten());
        for (slot, report) in reports.iter_mut().enumerate().filter(|(_, report)| report.is_err()) {
            let (picture, mut plane) =
                (pictures[slot], PlaneBuf::new(planes.width(), planes.height())?);
            if let Some(frame) = read_still(picture, options) {
                let asked = (&picture.framing(options), options.output());
                let stored = frame
                    .and_then(|frame| self.store_frame(&frame, asked, &mut plane.as_plane_mut()));
                *report = stored.map(|()| DecodeReport::default());
            }
            planes.upload(slot, &plane.as_plane())?;
        }
        named(reports, by_index)
    }
}
