//! Launches and copies, recorded in order and submitted together.

use macroblock_core::Result;

use crate::gpu::{Gpu, failure, lock};
use crate::pipeline::Pipeline;

/// Room for the parameters of one submission. More launches make it two.
const PARAMETER_BYTES: u64 = 64 << 10;

/// Work that [`Gpu::submit`] is recording.
pub(crate) struct Commands<'a> {
    pub(crate) gpu: &'a Gpu,
    encoder: wgpu::CommandEncoder,
    /// Launches that follow each other share a pass.
    pass: Option<wgpu::ComputePass<'static>>,
    uniforms: &'a wgpu::Buffer,
    parameters: Vec<u8>,
}

impl Gpu {
    /// Submits what `record` records, without waiting. Calls must not nest.
    pub(crate) fn submit(
        &self,
        record: impl FnOnce(&mut Commands<'_>) -> Result<()>,
    ) -> Result<wgpu::SubmissionIndex> {
        let mut uniforms = lock(&self.parameters);
        let usage = wgpu::BufferUsages::UNIFORM | wgpu::BufferUsages::COPY_DST;
        let uniforms = match &mut *uniforms {
            Some(buffer) => buffer,
            empty => empty.insert(self.buffer("parameters", PARAMETER_BYTES, usage)?),
        };
        self.guarded("submitting work", || {
            let encoder = self.device.create_command_encoder(&Default::default());
            let mut commands =
                Commands { gpu: self, encoder, pass: None, uniforms, parameters: Vec::new() };
            record(&mut commands)?;
            commands.send()
        })
    }
}

impl Commands<'_> {
    /// Launches `groups` workgroups. `parameters` fill the uniform at binding 0, and `buffers` are
    /// the bindings after it. The launch sees all that earlier ones wrote.
    pub(crate) fn dispatch(
        &mut self,
        pipeline: &Pipeline,
        parameters: &[u32],
        buffers: &[wgpu::BufferBinding<'_>],
        groups: [u32; 3],
    ) -> Result<()> {
        let alignment = self.gpu.limits.min_uniform_buffer_offset_alignment.max(16) as usize;
        let size = size_of_val(parameters).max(1).next_multiple_of(alignment);
        if (self.parameters.len() + size) as u64 > PARAMETER_BYTES {
            let encoder = self.gpu.device.create_command_encoder(&Default::default());
            let fresh = Self { encoder, pass: None, parameters: Vec::new(), ..*self };
            std::mem::replace(self, fresh).send()?;
        }
        let offset = self.parameters.len();
        self.parameters.extend_from_slice(bytemuck::cast_slice(parameters));
        self.parameters.resize(offset + size, 0);

        let uniform = range(self.uniforms, offset as u64, size as u64);
        let entries: Vec<_> = (0..)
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

    fn send(mut self) -> Result<wgpu::SubmissionIndex> {
        self.pass = None;
        if !self.parameters.is_empty() {
            self.gpu.queue.write_buffer(self.uniforms, 0, &self.parameters);
        }
        let submission = self.gpu.queue.submit([self.encoder.finish()]);
        submission.ok_or_else(|| failure("submitting work", "the queue did not take it"))
    }
}

/// `bytes` of `buffer` from `offset` on, which is a multiple of 256, as a binding.
pub(crate) fn range(buffer: &wgpu::Buffer, offset: u64, bytes: u64) -> wgpu::BufferBinding<'_> {
    wgpu::BufferBinding { buffer, offset, size: wgpu::BufferSize::new(bytes) }
}
