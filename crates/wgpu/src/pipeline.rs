//! Compute pipelines, compiled on first use and kept.

#![allow(unsafe_code)]

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use macroblock_core::discovery::Problem;
use macroblock_core::{ErrorKind, Result};

use crate::gpu::{Gpu, lock};
use crate::unroll::unroll;

/// How a shader uses a storage buffer. One launch cannot use a buffer in both ways.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Access {
    /// `var<storage, read>`
    Read,
    /// `var<storage, read_write>`
    Write,
}

/// An entry point and what it binds. In group 0, binding 0 is a uniform with the launch's
/// parameters, and the storage buffers follow.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Shader<'a> {
    /// The entry point, whose name is unique in this crate.
    pub(crate) entry: &'static str,
    /// The WGSL files, which are joined.
    pub(crate) sources: &'a [&'static str],
    /// Bindings 1 and up.
    pub(crate) buffers: &'a [Access],
    /// Whether wgpu's guards are left out, which lets drivers unroll loops. For any contents of its
    /// buffers, such a shader must end, stay inside its arrays, and never divide by zero.
    pub(crate) trusted: bool,
}

/// A compiled [`Shader`].
#[derive(Debug)]
pub(crate) struct Pipeline {
    pub(crate) pipeline: wgpu::ComputePipeline,
    pub(crate) layout: wgpu::BindGroupLayout,
}

/// Pipelines by entry point and prelude.
#[derive(Default)]
pub(crate) struct Pipelines(Mutex<HashMap<&'static str, HashMap<String, Arc<Pipeline>>>>);

impl Gpu {
    /// The pipeline of `shader` with `prelude`, such as constants, added to its sources.
    /// Workgroup memory starts undefined.
    pub(crate) fn pipeline(&self, shader: &Shader<'_>, prelude: &str) -> Result<Arc<Pipeline>> {
        self.cached(shader, prelude, &[])
    }

    /// The same with a prelude that declares `constants`, which may bound [unrolled](unroll) loops.
    pub(crate) fn specialised(
        &self,
        shader: &Shader<'_>,
        constants: &[(&str, i64)],
    ) -> Result<Arc<Pipeline>> {
        let declare = |(name, value): &(&str, i64)| format!("const {name} = {value};\n");
        self.cached(shader, &constants.iter().map(declare).collect::<String>(), constants)
    }

    fn cached(
        &self,
        shader: &Shader<'_>,
        prelude: &str,
        constants: &[(&str, i64)],
    ) -> Result<Arc<Pipeline>> {
        let mut pipelines = lock(&self.pipelines.0);
        let variants = pipelines.entry(shader.entry).or_default();
        if let Some(known) = variants.get(prelude) {
            return Ok(Arc::clone(known));
        }
        let doing = format!("compiling the shader {}", shader.entry);
        // Declarations may come in any order, but a directive must be first.
        let source = unroll(&shader.sources.concat(), constants) + prelude;
        let compiled = self.guarded(&doing, || Ok(self.compile(shader, &source)));
        let pipeline = Arc::new(compiled.map_err(|error| match error.kind() {
            ErrorKind::Device if !self.is_lost() => {
                Problem::build_failed(error.to_string()).into_error(ErrorKind::Device)
            }
            _ => error,
        })?);
        variants.insert(prelude.to_owned(), Arc::clone(&pipeline));
        Ok(pipeline)
    }

    fn compile(&self, shader: &Shader<'_>, source: &str) -> Pipeline {
        let (device, label) = (&self.device, Some(shader.entry));
        let (text, source) = (source, wgpu::ShaderSource::Wgsl(source.into()));
        let checks = wgpu::ShaderRuntimeChecks::all(!shader.trusted);
        // SAFETY: the checks are off only for shaders that keep the promise of `Shader::trusted`.
        let module = unsafe {
            device.create_shader_module_trusted(
                wgpu::ShaderModuleDescriptor { label, source },
                checks,
            )
        };
        let storage =
            |&access| wgpu::BufferBindingType::Storage { read_only: access == Access::Read };
        let types = [wgpu::BufferBindingType::Uniform]
            .into_iter()
            .chain(shader.buffers.iter().map(storage));
        let entries: Vec<_> = (0..)
            .zip(types)
            .map(|(binding, ty)| wgpu::BindGroupLayoutEntry {
                binding,
                visibility: wgpu::ShaderStages::COMPUTE,
                ty: wgpu::BindingType::Buffer {
                    ty,
                    has_dynamic_offset: false,
                    min_binding_size: None,
                },
                count: None,
            })
            .collect();
        let layout = device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
            label,
            entries: &entries,
        });
        let pipeline_layout = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            label,
            bind_group_layouts: &[Some(&layout)],
            immediate_size: 0,
        });
        let descriptor = wgpu::ComputePipelineDescriptor {
            label,
            layout: Some(&pipeline_layout),
            module: &module,
            entry_point: label,
            compilation_options: wgpu::PipelineCompilationOptions {
                zero_initialize_workgroup_memory: false,
                ..Default::default()
            },
            cache: None,
        };
        Pipeline { pipeline: self.create_saved(descriptor, text), layout }
    }

    /// Makes the pipeline of `source` from what the cache holds, and leaves it there.
    fn create_saved(
        &self,
        descriptor: wgpu::ComputePipelineDescriptor<'_>,
        source: &str,
    ) -> wgpu::ComputePipeline {
        let Some(cache) = &self.cache else {
            return self.device.create_compute_pipeline(&descriptor);
        };
        let wgpu::AdapterInfo { name, driver, driver_info, .. } = self.device.adapter_info();
        let key = (name, driver, driver_info, descriptor.entry_point, source);
        let saved = cache.load(&key);
        let data = saved.as_deref();
        // SAFETY: The cache's checksum shows that this is what `get_data` gave, on such a device.
        let own = unsafe {
            let descriptor = wgpu::PipelineCacheDescriptor { label: None, data, fallback: true };
            self.device.create_pipeline_cache(&descriptor)
        };
        let descriptor = wgpu::ComputePipelineDescriptor { cache: Some(&own), ..descriptor };
        let pipeline = self.device.create_compute_pipeline(&descriptor);
        if let Some(new) = own.get_data().filter(|new| data != Some(new)) {
            cache.store(&key, &new);
        }
        pipeline
    }
}
