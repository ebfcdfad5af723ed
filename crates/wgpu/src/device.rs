//! An opened wgpu device.

use std::sync::{Arc, Mutex};

use arrayvec::ArrayVec;
use macroblock_core::{DeviceInfo, DeviceType, Error, ErrorKind, Result};
use macroblock_gpu::device::{
    ALIGNMENT, Bottleneck, Buffer, Compiled, Device, Dispatch, Limits, MAX_DISPATCHES, Readback,
    Source, Staging, downcast,
};
use macroblock_gpu::kernel::{Language, MAX_BINDINGS, MAX_PARAMETER_BYTES, align};
use macroblock_gpu::{Cache, Gpu, GpuBackend, lock};
use macroblock_threads::Threads;
use wgpu::BufferUsages;

use crate::bindings::{BindGroups, ShownPart, Storage};
use crate::discovery::{self, Adapters, describe, shortcoming};
use crate::guard::Guard;
use crate::pipeline::Pipeline;
use crate::transfer::{Download, Upload, Uploader};

/// Room for the header and the parameters of any dispatch.
const UNIFORM_BYTES: usize = MAX_PARAMETER_BYTES.next_multiple_of(ALIGNMENT);

/// The [`Device`] of the `wgpu` backend.
pub struct Wgpu {
    info: DeviceInfo,
    limits: Limits,
    /// The parameters of a submission on the device; and on the host, with those of the last one.
    uniforms: (wgpu::Buffer, Mutex<[Vec<u32>; 2]>),
    uploader: Arc<Uploader>,
    pub(crate) groups: Arc<BindGroups>,
    pub(crate) guard: Arc<Guard>,
}

impl Wgpu {
    /// Opens the adapter at `index` in what [`discover`](crate::discover) found. Compiled shaders
    /// are kept in `cache` between runs where the driver allows, and `threads` copy the uploads.
    ///
    /// # Errors
    /// There is no such adapter, it is unsuitable, or its driver fails.
    pub fn open(index: usize, cache: Option<&Cache>, threads: Threads) -> Result<GpuBackend> {
        let guard = pollster::block_on(discovery::adapters().request(index))?;
        Self::backend(guard, cache, threads, true)
    }

    /// Opens one of `adapters` for a caller that must never block, as in a browser. Uploads then
    /// take more memory rather than wait for a device that lags.
    ///
    /// # Errors
    /// As for [`open`](Self::open).
    pub async fn open_async(adapters: &Adapters, index: usize) -> Result<GpuBackend> {
        Self::backend(adapters.request(index).await?, None, Threads::new(1), false)
    }

    pub(crate) fn backend(
        guard: Guard,
        cache: Option<&Cache>,
        threads: Threads,
        may_wait: bool,
    ) -> Result<GpuBackend> {
        if let Some(reason) = shortcoming(&guard.limits) {
            return Err(Error::new(ErrorKind::Unavailable, reason));
        }
        let (adapter, guard) = (guard.device.adapter_info(), Arc::new(guard));
        let (info, sizes) = (describe(&adapter), discovery::sizes(&guard.limits));
        let is_software = info.device_type == DeviceType::Software;
        let limits = Limits {
            half_floats: guard.device.features().contains(wgpu::Features::SHADER_F16),
            bottleneck: if is_software { Bottleneck::Compiling } else { Bottleneck::Differences },
            // wgpu does not look at the status of Metal's command buffers.
            loses_work_silently: adapter.backend == wgpu::Backend::Metal,
            ..Limits::new(&info, Language::Wgsl, &sizes)
        };
        let usage = BufferUsages::UNIFORM | BufferUsages::COPY_DST;
        let device = Self {
            info,
            limits,
            uniforms: (guard.buffer(MAX_DISPATCHES * UNIFORM_BYTES, usage)?, Mutex::default()),
            uploader: Arc::new(Uploader::new(&guard, threads, may_wait)),
            groups: Arc::default(),
            guard,
        };
        Ok(GpuBackend::new(Gpu::new(device, cache)?, None))
    }

    /// Records a dispatch, and appends its uniform to `uniforms`.
    fn record(
        &self,
        pass: &mut wgpu::ComputePass<'_>,
        dispatch: &Dispatch,
        parameters: &[u32],
        uniforms: &mut Vec<u32>,
    ) -> Result<()> {
        let Pipeline { pipeline, layout } = downcast(&*dispatch.program)?;
        let parts =
            dispatch.bindings.iter().map(|own| ShownPart::around(own, self.limits.binding_bytes));
        let parts = parts.collect::<Result<ArrayVec<_, MAX_BINDINGS>>>()?;
        align(uniforms, ALIGNMENT / 4);
        let offset = 4 * uniforms.len() as u32;
        dispatch.write_header(uniforms, |binding| parts[binding].start);
        uniforms.extend_from_slice(parameters);

        let size = wgpu::BufferSize::new(UNIFORM_BYTES as u64);
        let uniform = wgpu::BufferBinding { buffer: &self.uniforms.0, offset: 0, size };
        let [across, down, slots] = dispatch.groups.map(|count| count as u32);
        pass.set_pipeline(pipeline);
        pass.set_bind_group(
            0,
            &self.groups.get(&self.guard.device, layout, uniform, &parts),
            &[offset],
        );
        pass.dispatch_workgroups(across, down, slots);
        Ok(())
    }
}

impl Device for Wgpu {
    fn info(&self) -> &DeviceInfo {
        &self.info
    }

    fn limits(&self) -> Limits {
        self.limits
    }

    fn buffer(&self, slot_bytes: usize, slots: usize) -> Result<Arc<dyn Buffer>> {
        let usage = BufferUsages::STORAGE | BufferUsages::COPY_SRC | BufferUsages::COPY_DST;
        Ok(Arc::new(Storage::new(self.guard.buffer(slot_bytes * slots, usage)?, &self.groups)))
    }

    fn staging(&self, bytes: usize) -> Result<Box<dyn Staging>> {
        Ok(Box::new(Upload::new(&self.uploader, bytes)?))
    }

    fn readback(&self, bytes: usize) -> Result<Box<dyn Readback>> {
        Ok(Box::new(Download::new(&self.guard, bytes)?))
    }

    fn compile(&self, source: &Source<'_>) -> Result<Arc<dyn Compiled>> {
        Ok(Arc::new(Pipeline::new(&self.guard, source)?))
    }

    fn submit(&self, dispatches: &[Dispatch], words: &[u32]) -> Result<()> {
        // The lock keeps the parameters with their submission.
        let [uniforms, written] = &mut *lock(&self.uniforms.1);
        uniforms.clear();
        let submitted = self.guard.submit(|encoder| {
            let mut pass = encoder.begin_compute_pass(&Default::default());
            for dispatch in dispatches {
                self.record(&mut pass, dispatch, &words[dispatch.parameters.clone()], uniforms)?;
            }
            // A write holds the device up, and a loop of like calls needs none.
            if uniforms != written {
                self.guard.queue.write_buffer(&self.uniforms.0, 0, bytemuck::cast_slice(uniforms));
            }
            Ok(())
        });
        std::mem::swap(uniforms, written);
        if submitted.is_err() {
            written.clear();
        }
        submitted.map(drop).inspect_err(|_| self.groups.clear())
    }

    fn finish(&self) -> Result<()> {
        self.guard.poll(wgpu::PollType::wait_indefinitely())
    }
}
