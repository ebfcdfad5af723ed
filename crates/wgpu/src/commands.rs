//! Launches and copies, recorded in order and submitted together.

use arrayvec::ArrayVec;
use macroblock_core::Result;

use crate::gpu::{Gpu, failure, lock};
use crate::pipeline::Pipeline;

/// Room for the parameters of one submission. More launches make it two.
const PARAMETER_BYTES: u64 = 64 << 10;
/// The most storage buffers that a shader has.
pub(crate) const MAX_BUFFERS: usize = 4;

/// Work that [`Gpu::submit`] is recording.
pub(crate) struct Commands<'a> {
    pub(crate) gpu: &'a Gpu,
    encoder: wgpu::CommandEncoder,
    /// Launches that follow each other share a pass.
    pass: Option<wgpu::ComputePass<'static>>,
    uniforms: &'a wgpu::Buffer,
    parameters: &'a mut Vec<u8>,
}

impl Gpu {
    /// Submits what `record` records, without waiting. Calls must not nest.
    pub(crate) fn submit(
        &self,
        record: impl FnOnce(&mut Commands<'_>) -> Result<()>,
    ) -> Result<wgpu::SubmissionIndex> {
        let (uniforms, parameters) = &mut *lock(&self.parameters);
        parameters.clear();
        let usage = wgpu::BufferUsages::UNIFORM | wgpu::BufferUsages::COPY_DST;
        let uniforms = match uniforms {
            Some(buffer) => buffer,
            empty => empty.insert(self.buffer("parameters", PARAMETER_BYTES, usage)?),
        };
        self.guarded("submitting work", || {
            let encoder = self.device.create_command_encoder(&Default::default());
            let mut commands = Commands { gpu: self, encoder, pass: None, uniforms, parameters };
            record(&mut commands)?;
            commands.pass = None;
            self.send(commands.encoder, uniforms, commands.parameters)
        })
    }

    /// Submits `encoder`, with `parameters` in `uniforms`, and empties them.
    fn send(
        &self,
        encoder: wgpu::CommandEncoder,
        uniforms: &wgpu::Buffer,
        parameters: &mut Vec<u8>,
    ) -> Result<wgpu::SubmissionIndex> {
        if !parameters.is_empty() {
            self.queue.write_buffer(uniforms, 0, parameters);
            parameters.clear();
        }
        let submission = self.queue.submit([encoder.finish()]);
        submission.ok_or_else(|| failure("submitting work", "the queue did not take it"))
    }
}

impl Commands<'_> {
    /// Launches `groups` workgroups. `parameters`, joined, fill the uniform at binding 0, and
    /// `buffers` are the bindings after it. The launch sees all that earlier ones wrote.
    pub(crate) fn dispatch(
        &mut self,
        pipeline: &Pipeline,
        parameters: &[&[u32]],
        buffers: &[wgpu::BufferBinding<'_>],
        groups: [u32; 3],
    ) -> Result<()> {
        let alignment = self.gpu.limits.min_uniform_buffer_offset_alignment.max(16) as usize;
        let words: usize = parameters.iter().map(|part| part.len()).sum();
        let size = (4 * words).max(1).next_multiple_of(alignment);
        if (self.parameters.len() + size) as u64 > PARAMETER_BYTES {
            let fresh = self.gpu.device.create_command_encoder(&Default::default());
            let full = std::mem::replace(self.encoder(), fresh);
            self.gpu.send(full, self.uniforms, self.parameters)?;
        }
        let offset = self.parameters.len();
        for part in parameters {
            self.parameters.extend_from_slice(bytemuck::cast_slice(part));
        }
        self.parameters.resize(offset + size, 0);

        let uniform = range(self.uniforms, offset as u64, size as u64);
        let entries: ArrayVec<_, { MAX_BUFFERS + 1 }> = (0..)
            .zip([&uniform].into_iter().chain(buffers))
            .map(|(binding, buffer)| wgpu::BindGroupEntry {
                binding,
                resource: wgpu::BindingResource::Buffer(buffer.clone()),
            })
            .collect();
        let layout = &pipeline.layout;
        let descriptor = wgpu::BindGroupDescriptor { label: None, layout, entries: &entries };
        let bind_group = self.gpu.device.create_bind_group(&descriptor);
        let begin = || self.encoder.begin_compute_pass(&Default::default()).forget_lifetime();
        let pass = self.pass.get_or_insert_with(begin);
        pass.set_pipeline(&pipeline.pipeline);
        pass.set_bind_group(0, &bind_group, &[]);
        pass.dispatch_workgroups(groups[0], groups[1], groups[2]);
        Ok(())
    }

    /// The encoder, for copies and clears.
    pub(crate) fn encoder(&mut self) -> &mut wgpu::CommandEncoder {
        self.pass = None;
        &mut self.encoder
    }
}

/// `bytes` of `buffer` from `offset` on, which is a multiple of 256, as a binding.
pub(crate) fn range(buffer: &wgpu::Buffer, offset: u64, bytes: u64) -> wgpu::BufferBinding<'_> {
    wgpu::BufferBinding { buffer, offset, size: wgpu::BufferSize::new(bytes) }
}
