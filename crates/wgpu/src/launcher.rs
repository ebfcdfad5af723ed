//! The IDCT and JPEG shaders, for the schedules in `macroblock_core::kernels`.

use std::sync::{Arc, LazyLock};

use arrayvec::ArrayVec;
use macroblock_core::Result;
use macroblock_core::kernels::{self, Buffer, Kernel, Launch, Launcher, Memory, Placement};
use macroblock_core::memory::{Planes, zeroed};
use macroblock_shaders::{
    BLOCKS, HUFFMAN, IDCT, IDCT_RESIDUALS, IDCT_SAMPLES, PIXELS, SYNCHRONISE, TRANSFORM,
};

use crate::commands::{MAX_BUFFERS, range};
use crate::gpu::Gpu;
use crate::pipeline::Access::{Read, Write};
use crate::pipeline::Shader;
use crate::planes::GpuPlanes;
use crate::transfer::Download;

static PRELUDE: LazyLock<String> = LazyLock::new(|| {
    kernels::constants().map(|(name, value)| format!("const {name} = {value}u;\n")).collect()
});

fn shader(kernel: Kernel) -> Shader<'static> {
    let (entry, sources): (_, &[_]) = match kernel {
        Kernel::Samples => ("idct_samples", &[TRANSFORM, IDCT, IDCT_SAMPLES]),
        Kernel::Residuals => ("idct_residuals", &[TRANSFORM, IDCT, IDCT_RESIDUALS]),
        Kernel::Pixels => ("jpeg_pixels", &[PIXELS]),
        Kernel::Guess => ("jpeg_guess", &[HUFFMAN, SYNCHRONISE]),
        Kernel::Mend => ("jpeg_mend", &[HUFFMAN, SYNCHRONISE]),
        Kernel::Sum => ("jpeg_sum", &[HUFFMAN, SYNCHRONISE]),
        Kernel::Index => ("jpeg_index", &[TRANSFORM, HUFFMAN, BLOCKS]),
        Kernel::Blocks => ("jpeg_blocks", &[TRANSFORM, HUFFMAN, BLOCKS]),
    };
    let buffers: &[_] =
        if kernel == Kernel::Blocks { &[Read, Write, Write] } else { &[Read, Write] };
    // Shaders whose control flow follows a file's bits keep wgpu's guards besides their own.
    let trusted = matches!(kernel, Kernel::Samples | Kernel::Residuals | Kernel::Pixels);
    Shader { entry, sources, buffers, trusted }
}

pub(crate) struct GpuLauncher(pub(crate) Arc<Gpu>);

impl GpuLauncher {
    fn binding<'a>(&self, memory: &Memory<'a>) -> Result<wgpu::BufferBinding<'a>> {
        Ok(match *memory {
            Memory::Buffer(buffer, offset) => {
                let buffer = &buffer.downcast::<GpuBuffer>()?.buffer;
                range(buffer, offset as u64, buffer.size() - offset as u64)
            }
            Memory::Planes { planes, slot, offset, bytes, .. } => {
                let (buffer, start) = GpuPlanes::on(&self.0, planes)?.slots.locate(slot);
                range(buffer, start + offset as u64, bytes as u64)
            }
        })
    }
}

impl Launcher for GpuLauncher {
    fn reach(&self) -> usize {
        self.0.max_binding_bytes() as usize
    }

    fn buffer(&self, bytes: usize) -> Result<Box<dyn Buffer>> {
        Ok(Box::new(GpuBuffer {
            buffer: self.0.storage("picture data", bytes as u64)?,
            staging: Vec::new(),
            download: None,
            gpu: Arc::clone(&self.0),
        }))
    }

    fn placement(&self, planes: &dyn Planes, slot: usize) -> Result<Placement> {
        let GpuPlanes { pitch, slots, .. } = GpuPlanes::on(&self.0, planes)?;
        let following = slots.contiguous(slot).min(planes.count() - slot);
        Ok(Placement { pitch: *pitch, stride: slots.stride() as usize, slots: following })
    }

    fn launch(&self, launches: &[Launch<'_>]) -> Result<()> {
        let submitted = self.0.submit(|commands| {
            for launch in launches {
                let pipeline = self.0.pipeline(&shader(launch.kernel), &PRELUDE)?;
                let bindings = launch.memory().iter().map(|memory| self.binding(memory));
                let bindings = bindings.collect::<Result<ArrayVec<_, MAX_BUFFERS>>>()?;
                commands.dispatch(&pipeline, &[launch.arguments()], &bindings, launch.groups)?;
            }
            Ok(())
        });
        submitted.map(drop)
    }
}

struct GpuBuffer {
    buffer: wgpu::Buffer,
    /// Ordinary memory, allocated on first use: wgpu lends mapped memory only for copies.
    staging: Vec<u32>,
    download: Option<Download>,
    gpu: Arc<Gpu>,
}

impl Buffer for GpuBuffer {
    fn staging(&mut self) -> Result<&mut [u8]> {
        if self.staging.is_empty() {
            self.staging = zeroed(self.buffer.size() as usize / 4)?;
        }
        Ok(bytemuck::cast_slice_mut(&mut self.staging))
    }

    fn upload(&mut self, bytes: usize) -> Result<()> {
        self.staging()?;
        self.gpu.upload(&self.buffer, 0, bytemuck::cast_slice(&self.staging[..bytes / 4]))
    }

    fn download(&mut self, bytes: usize) -> Result<()> {
        self.download = Some(self.gpu.download(&self.buffer, 0, bytes as u64)?);
        Ok(())
    }

    fn read(&mut self, read: &mut dyn FnMut(&[u8]) -> Result<()>) -> Result<()> {
        match self.download.take() {
            Some(download) => download.read(&self.gpu, read)?,
            None => read(&[]),
        }
    }
}
