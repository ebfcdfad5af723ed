//! Compiles compute pipelines.

#![allow(unsafe_code)]

use macroblock_core::discovery::Problem;
use macroblock_core::{Error, ErrorKind, Result};
use macroblock_gpu::device::{Compiled, Source};

use crate::guard::Guard;

pub(crate) struct Pipeline {
    pub(crate) pipeline: wgpu::ComputePipeline,
    pub(crate) layout: wgpu::BindGroupLayout,
}

impl Compiled for Pipeline {}

impl Pipeline {
    pub(crate) fn new(guard: &Guard, source: &Source<'_>) -> Result<Self> {
        let (kernel, allowed) =
            (source.variant.kernel, guard.limits.max_storage_buffers_per_shader_stage);
        if kernel.bindings.len() > allowed as usize {
            let message =
                format!("the device allows {allowed} storage buffers, too few for {}", kernel.name);
            return Err(Error::new(ErrorKind::Unsupported, message));
        }
        let doing = format!("compiling the shader {}", kernel.name);
        let compiled = guard.guarded(&doing, || Ok(Self::compile(&guard.device, source)));
        compiled.map_err(|error| match error.kind() {
            ErrorKind::Device if !guard.is_lost() => {
                Problem::build_failed(error.to_string()).into_error(ErrorKind::Device)
            }
            _ => error,
        })
    }

    fn compile(device: &wgpu::Device, source: &Source<'_>) -> Self {
        let (kernel, label) = (source.variant.kernel, Some(source.variant.kernel.name));
        let checks = wgpu::ShaderRuntimeChecks::all(!kernel.trusted);
        // SAFETY: The checks are off only for kernels that keep the promise of `Kernel::trusted`.
        let module = unsafe {
            let source = wgpu::ShaderSource::Wgsl(source.text.into());
            device.create_shader_module_trusted(
                wgpu::ShaderModuleDescriptor { label, source },
                checks,
            )
        };
        let storage = kernel
            .bindings
            .iter()
            .map(|own| wgpu::BufferBindingType::Storage { read_only: !own.writable });
        let entry = |(binding, ty)| wgpu::BindGroupLayoutEntry {
            binding,
            visibility: wgpu::ShaderStages::COMPUTE,
            ty: wgpu::BindingType::Buffer {
                ty,
                has_dynamic_offset: binding == 0,
                min_binding_size: None,
            },
            count: None,
        };
        let types = [wgpu::BufferBindingType::Uniform].into_iter().chain(storage);
        let entries = &Vec::from_iter((0..).zip(types).map(entry));
        let layout =
            device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label, entries });
        let pipeline_layout = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            label,
            bind_group_layouts: &[Some(&layout)],
            immediate_size: 0,
        });
        let can_save = device.features().contains(wgpu::Features::PIPELINE_CACHE);
        let saved = can_save.then(|| source.saved_binary()).flatten();
        // SAFETY: The cache's checksum shows that this is what `get_data` gave, on such a device.
        let cache = can_save.then(|| unsafe {
            let data = saved.as_deref();
            device.create_pipeline_cache(&wgpu::PipelineCacheDescriptor {
                label,
                data,
                fallback: true,
            })
        });
        let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label,
            layout: Some(&pipeline_layout),
            module: &module,
            entry_point: Some("main"),
            compilation_options: wgpu::PipelineCompilationOptions {
                zero_initialize_workgroup_memory: false,
                ..Default::default()
            },
            cache: cache.as_ref(),
        });
        source.save_binary(|| cache?.get_data().filter(|new| saved.as_ref() != Some(new)));
        Self { pipeline, layout }
    }
}
