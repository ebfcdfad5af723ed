//! The ceilings of a wgpu adapter, on a device of their own.

use macroblock_wgpu::sharing::wgpu;
use wgpu::util::DeviceExt;

use super::{COPY_BYTES, SHAPE, best_rate, group_differences};

/// WGSL has no SAD. These are the forms of `shaders/motion/strip_*.wgsl`, and a sum of floats, which
/// a search would have to empty every few steps to stay exact. Each has the feature that it needs,
/// the samples in its word, and the function that adds a pair of words to a sum.
const FORMS: [(wgpu::Features, usize, &str); 3] = [
    (
        wgpu::Features::empty(),
        4,
        "fn add(sum: u32, own: u32, other: u32) -> u32 {
             let greater = (other + own) & 0x80808080u;
             return sum + dot4U8Packed(greater, other) - dot4U8Packed(greater, own);
         }",
    ),
    (
        wgpu::Features::SHADER_F16,
        2,
        "enable f16;
         fn add(sum: u32, own: u32, other: u32) -> u32 {
             return sum + bitcast<u32>(saturate(bitcast<vec2h>(other) + bitcast<vec2h>(own)));
         }",
    ),
    (
        wgpu::Features::SHADER_F16,
        2,
        "enable f16;
         fn add(sum: u32, own: u32, other: u32) -> u32 {
             let apart = abs(bitcast<vec2h>(other) - bitcast<vec2h>(own));
             return bitcast<u32>(bitcast<vec2h>(sum) + apart);
         }",
    ),
];

/// A shader that does nothing but the function `add` of `form`.
fn source(form: &str) -> String {
    let [group, words, turns] = SHAPE.map(|constant| constant.1);
    let own: String = (0..words).map(|k| format!("let own{k} = data[lane + {k}];\n")).collect();
    let add = |k| format!("sums[{0}] = add(sums[{0}], own{k}, other);\n", k / 2 % 4);
    let adds: String = (0..words).map(add).collect();
    format!(
        "{form}
         @group(0) @binding(0) var<storage, read_write> data: array<u32>;
         @compute @workgroup_size({group})
         fn sad(@builtin(local_invocation_index) lane: u32) {{
             {own}
             var sums: vec4u;
             for (var other = 0x38003800u; other < 0x38003800u + {turns}; other++) {{ {adds} }}
             if (sums.x ^ sums.y ^ sums.z ^ sums.w) == 1234567 {{ data[0] = 0; }}
         }}"
    )
}

/// Measures the first adapter that is called `name`.
pub fn measure(name: &str) -> [f64; 2] {
    let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
    descriptor.flags = wgpu::InstanceFlags::empty();
    let instance = wgpu::Instance::new(descriptor.with_env());
    let adapters = pollster::block_on(instance.enumerate_adapters(wgpu::Backends::PRIMARY));
    let adapter = adapters.into_iter().find(|it| it.get_info().name == name).expect(name);
    let descriptor = wgpu::DeviceDescriptor {
        required_features: adapter.features() & wgpu::Features::SHADER_F16,
        required_limits: adapter.limits(),
        ..Default::default()
    };
    let (device, queue) = pollster::block_on(adapter.request_device(&descriptor)).unwrap();
    let run = |record: &dyn Fn(&mut wgpu::CommandEncoder)| {
        let mut encoder = device.create_command_encoder(&Default::default());
        record(&mut encoder);
        queue.submit([encoder.finish()]).expect("the queue takes it");
        device.poll(wgpu::PollType::wait_indefinitely()).unwrap();
    };
    let buffer = |bytes, usage| {
        let contents = &vec![0x21; bytes];
        device.create_buffer_init(&wgpu::util::BufferInitDescriptor {
            label: None,
            contents,
            usage,
        })
    };

    let bytes = COPY_BYTES.min(device.limits().max_storage_buffer_binding_size as usize) & !0xffff;
    let usage = wgpu::BufferUsages::COPY_SRC | wgpu::BufferUsages::COPY_DST;
    let [from, to] = [(); 2].map(|()| buffer(bytes, usage | wgpu::BufferUsages::STORAGE));
    let launcher = |source: String, buffers: &[&wgpu::Buffer]| {
        let (pipeline, bindings) = compile(&device, source, buffers);
        move |groups: usize, times: usize| {
            run(&|encoder| {
                let mut pass = encoder.begin_compute_pass(&Default::default());
                pass.set_pipeline(&pipeline);
                pass.set_bind_group(0, &bindings, &[]);
                let across = groups.min(16) as u32;
                (0..times)
                    .for_each(|_| pass.dispatch_workgroups(across, groups as u32 / across, 1));
            });
        }
    };
    // A driver may give its own copies to a slower engine than a shader's.
    let by_shader = launcher(include_str!("copy.wgsl").to_owned(), &[&from, &to]);
    let copy = best_rate(2 * bytes, |times| by_shader(bytes >> 12, times)).max(best_rate(
        2 * bytes,
        |times| {
            run(&|encoder| {
                (0..times).for_each(|_| encoder.copy_buffer_to_buffer(&from, 0, &to, 0, None))
            });
        },
    ));
    let forms = FORMS.iter().filter(|form| device.features().contains(form.0));
    let rates = forms.map(|&(_, samples, form)| {
        let launch = launcher(source(form), &[&from]);
        best_rate(group_differences(samples), |groups| launch(groups, 1))
    });
    [copy, rates.fold(0.0, f64::max)]
}

fn compile(
    device: &wgpu::Device,
    source: String,
    buffers: &[&wgpu::Buffer],
) -> (wgpu::ComputePipeline, wgpu::BindGroup) {
    let module = wgpu::ShaderModuleDescriptor {
        label: None,
        source: wgpu::ShaderSource::Wgsl(source.into()),
    };
    let unchecked = wgpu::ShaderRuntimeChecks::unchecked();
    // SAFETY: These shaders end, and stay inside their buffers.
    let module = &unsafe { device.create_shader_module_trusted(module, unchecked) };
    let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label: None,
        layout: None,
        module,
        entry_point: None,
        compilation_options: Default::default(),
        cache: None,
    });
    let entries: Vec<_> = (0..)
        .zip(buffers)
        .map(|(binding, buffer)| wgpu::BindGroupEntry {
            binding,
            resource: buffer.as_entire_binding(),
        })
        .collect();
    let layout = &pipeline.get_bind_group_layout(0);
    let bindings = device.create_bind_group(&wgpu::BindGroupDescriptor {
        label: None,
        layout,
        entries: &entries,
    });
    (pipeline, bindings)
}
