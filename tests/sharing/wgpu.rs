use std::sync::{Arc, LazyLock, Mutex};

use macroblock::conformance::{Outcome, Tier, cases};
use macroblock::wgpu_31::FieldArray::{Costs, Inconsistencies, Textures, Vectors, ZeroCosts};
use macroblock::wgpu_31::wgpu::util::DeviceExt;
use macroblock::wgpu_31::wgpu::{BufferUsages, TextureFormat, TextureUsages};
use macroblock::wgpu_31::{Resource, engine, export_field, export_plane, import_plane, wgpu};
use macroblock::{Engine, ErrorKind, Pair, Subsampling};

use crate::{HEIGHT, Scene, UNTOUCHED, WIDTH, assert_refused, spread};

/// So small that a few of the tests' planes or fields need several buffers.
const BINDING_BYTES: u64 = 64 << 10;

/// An application with the lowest limits, and a record of what reaches its handlers.
struct Application {
    device: wgpu::Device,
    queue: wgpu::Queue,
    heard: Arc<Mutex<Vec<&'static str>>>,
    engine: Engine,
}

impl Application {
    fn new() -> Option<Self> {
        let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle());
        let adapter = pollster::block_on(instance.request_adapter(&Default::default())).ok()?;
        let required_limits = wgpu::Limits {
            max_storage_buffer_binding_size: BINDING_BYTES,
            ..wgpu::Limits::downlevel_defaults()
        };
        let descriptor = wgpu::DeviceDescriptor { required_limits, ..Default::default() };
        let (device, queue) = pollster::block_on(adapter.request_device(&descriptor)).unwrap();
        let heard = Arc::new(Mutex::new(Vec::new()));
        let (errors, losses) = (Arc::clone(&heard), Arc::clone(&heard));
        device.on_uncaptured_error(Arc::new(move |_| errors.lock().unwrap().push("error")));
        device.set_device_lost_callback(move |_, _| losses.lock().unwrap().push("loss"));
        Some(Self { engine: engine(&device, &queue).unwrap(), device, queue, heard })
    }

    /// One for all tests that leave the device well, so that shaders are compiled once.
    fn common() -> Option<&'static Self> {
        static COMMON: LazyLock<Option<Application>> = LazyLock::new(Application::new);
        if COMMON.is_none() {
            macroblock_testkit::skip("there is no wgpu adapter");
        }
        COMMON.as_ref()
    }

    fn buffer(&self, contents: &[u8], usage: BufferUsages) -> wgpu::Buffer {
        self.device.create_buffer_init(&wgpu::util::BufferInitDescriptor {
            label: None,
            contents,
            usage,
        })
    }

    fn storage(&self, contents: &[u8]) -> wgpu::Buffer {
        self.buffer(contents, BufferUsages::STORAGE | BufferUsages::COPY_SRC)
    }

    fn texture(&self, width: usize, height: usize, format: TextureFormat) -> wgpu::Texture {
        self.device.create_texture(&wgpu::TextureDescriptor {
            label: None,
            size: wgpu::Extent3d {
                width: width as u32,
                height: height as u32,
                depth_or_array_layers: 1,
            },
            mip_level_count: 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format,
            usage: TextureUsages::COPY_SRC | TextureUsages::COPY_DST,
            view_formats: &[],
            texture_binding_view_dimension: None,
        })
    }

    /// What `copy` puts in a buffer of `bytes`, read with no help from the engine.
    fn read(
        &self,
        bytes: usize,
        copy: impl FnOnce(&mut wgpu::CommandEncoder, &wgpu::Buffer),
    ) -> Vec<u8> {
        let target = self.buffer(&vec![0; bytes], BufferUsages::MAP_READ | BufferUsages::COPY_DST);
        let mut encoder = self.device.create_command_encoder(&Default::default());
        copy(&mut encoder, &target);
        self.queue.submit([encoder.finish()]);
        let (mapped, wait) = std::sync::mpsc::channel();
        target.map_async(wgpu::MapMode::Read, .., move |result| mapped.send(result).unwrap());
        self.device.poll(wgpu::PollType::wait_indefinitely()).unwrap();
        wait.recv().unwrap().unwrap();
        target.get_mapped_range(..).unwrap().to_vec()
    }

    fn read_buffer(&self, buffer: &wgpu::Buffer) -> Vec<u8> {
        self.read(buffer.size() as usize, |encoder, to| {
            encoder.copy_buffer_to_buffer(buffer, 0, to, 0, None)
        })
    }

    fn read_texture(&self, texture: &wgpu::Texture) -> Vec<u8> {
        let padded = self.read(256 * texture.height() as usize, |encoder, buffer| {
            let layout =
                wgpu::TexelCopyBufferLayout { bytes_per_row: Some(256), ..Default::default() };
            let target = wgpu::TexelCopyBufferInfo { buffer, layout };
            encoder.copy_texture_to_buffer(texture.as_image_copy(), target, texture.size());
        });
        let row = (texture.width() * texture.format().block_copy_size(None).unwrap()) as usize;
        padded.chunks(256).flat_map(|padded| &padded[..row]).copied().collect()
    }
}

#[test]
fn frames_come_from_and_results_go_to_buffers_and_textures() {
    let Some(application @ Application { engine, queue, .. }) = Application::common() else {
        return;
    };
    let scene = Scene::new();
    let mut frames = engine.device_planes::<u8>(WIDTH, HEIGHT, 2).unwrap();
    let texture = application.texture(WIDTH, HEIGHT, TextureFormat::R8Unorm);
    let layout =
        wgpu::TexelCopyBufferLayout { bytes_per_row: Some(WIDTH as u32), ..Default::default() };
    queue.write_texture(texture.as_image_copy(), scene.frames[0].data(), layout, texture.size());
    import_plane(&texture, &mut frames, 0).unwrap();
    let gapped = application.storage(&spread(scene.frames[1].data(), WIDTH, 301, 61));
    import_plane(Resource::rows(&gapped, 301, 61), &mut frames, 1).unwrap();

    let mut search = engine.motion_search(scene.format, &scene.options, 2, 2).unwrap();
    search.run(&frames, &[Pair::new(1, 0, 1)]).unwrap();
    for (array, expected) in
        [Vectors, Costs, ZeroCosts, Textures, Inconsistencies].into_iter().zip(scene.arrays())
    {
        let target = application.storage(&vec![UNTOUCHED; expected.len()]);
        export_field(&search, 1, array, &target).unwrap();
        assert_eq!(application.read_buffer(&target), expected, "{array:?}");
    }
    let vectors =
        application.texture(search.grid().columns, search.grid().rows, TextureFormat::Rg16Sint);
    export_field(&search, 1, Vectors, &vectors).unwrap();
    assert_eq!(application.read_texture(&vectors), scene.arrays()[0]);

    let mut predicted = engine.device_planes::<u8>(WIDTH, HEIGHT, 2).unwrap();
    search.predict((&frames, 0), 1, Subsampling::Full, (&mut predicted, 1)).unwrap();
    export_plane(&predicted, 1, &texture).unwrap();
    assert_eq!(application.read_texture(&texture), scene.prediction.data());
    let expected = spread(scene.prediction.data(), WIDTH, 3, 55);
    let target = application.storage(&vec![UNTOUCHED; expected.len()]);
    export_plane(&predicted, 1, Resource::rows(&target, 3, 55)).unwrap();
    assert_eq!(application.read_buffer(&target), expected);
}

#[test]
fn what_does_not_fit_is_refused_without_reaching_the_handlers() {
    let Some(application) = Application::common() else { return };
    let mut planes = application.engine.device_planes::<u8>(6, 4, 1).unwrap();
    let (large, texture) =
        (application.storage(&[0; 100]), |width, format| application.texture(width, 4, format));
    assert_refused(
        import_plane(&application.storage(&[0; 20]), &mut planes, 0),
        "a buffer of 20 bytes",
    );
    assert_refused(import_plane(Resource::rows(&large, 0, 5), &mut planes, 0), "5 apart");
    assert_refused(export_plane(&planes, 0, Resource::rows(&large, u64::MAX, 6)), "do not fit");
    assert_refused(export_plane(&planes, 1, &large), "no plane 1");
    assert_refused(
        export_plane(&planes, 0, &application.buffer(&[0; 24], BufferUsages::VERTEX)),
        "STORAGE",
    );
    assert_refused(
        export_plane(&planes, 0, &texture(5, TextureFormat::R8Uint)),
        "outside a 5x4 texture",
    );
    assert_refused(
        export_plane(&planes, 0, &texture(9, TextureFormat::Rgba8Unorm)),
        "whole number",
    );
    // Only wgpu itself can find this fault.
    large.destroy();
    assert!(export_plane(&planes, 0, &large).unwrap_err().to_string().contains("destroyed"));
    assert_eq!(*application.heard.lock().unwrap(), [""; 0]);
}

#[test]
fn a_run_of_pairs_is_split_between_bindings() {
    let Some(Application { engine, .. }) = Application::common() else { return };
    let (scene, count) = (Scene::new(), 4 * BINDING_BYTES as usize / (WIDTH * HEIGHT));
    let mut frames = engine.device_planes::<u8>(WIDTH, HEIGHT, count + 1).unwrap();
    (0..=count).for_each(|slot| frames.upload(slot, &scene.frames[slot % 2].as_plane()).unwrap());
    let mut search = engine.motion_search(scene.format, &scene.options, count + 1, count).unwrap();
    let pairs: Vec<_> = (0..count).map(|slot| Pair::new(slot + 1, slot, slot)).collect();
    search.run(&frames, &pairs).unwrap();
    let [current, reference] = scene.frames.each_ref().map(|frame| frame.as_plane());
    let backward = Engine::new().estimate_motion(&current, &reference, &scene.options).unwrap();
    for field in 0..count {
        assert_eq!(&search.field(field).unwrap(), [&scene.field, &backward][field % 2], "{field}");
    }
}

#[test]
fn motion_conforms_within_the_lowest_limits() {
    let Some(Application { engine, .. }) = Application::common() else { return };
    let is_motion =
        |name: &str| ["exhaustive", "partitions"].iter().any(|kind| name.starts_with(kind));
    let mut chosen = cases();
    chosen.retain(|case| case.tier() == Tier::Tiny && is_motion(case.name()));
    assert!(chosen.iter().any(|case| case.name().starts_with("exhaustive")));
    assert!(chosen.iter().any(|case| case.name().starts_with("partitions")));
    for case in chosen {
        assert_eq!(case.run(&*engine.backend()), Outcome::Passed, "{}", case.name());
    }
}

/// Only a GPU is asked for 16-bit floats, so on a software device nothing else tries them.
#[test]
fn exhaustive_search_conforms_with_16_bit_floats() {
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle());
    let adapter = pollster::block_on(instance.request_adapter(&Default::default())).ok();
    let required_features = wgpu::Features::SHADER_F16;
    let Some(adapter) = adapter.filter(|it| it.features().contains(required_features)) else {
        return macroblock_testkit::skip("no wgpu adapter has 16-bit floats");
    };
    let required_limits = adapter.limits();
    let descriptor =
        wgpu::DeviceDescriptor { required_features, required_limits, ..Default::default() };
    let (device, queue) = pollster::block_on(adapter.request_device(&descriptor)).unwrap();
    let backend = engine(&device, &queue).unwrap().backend();
    // These share one shader, which a software device is slow to compile.
    let is_usual = |name: &str| name.starts_with("exhaustive 16x16") && name.contains("range 16 ");
    let usual: Vec<_> = cases().into_iter().filter(|case| is_usual(case.name())).collect();
    assert!(usual.iter().any(|case| case.name().contains("flash")));
    for case in usual {
        assert_eq!(case.run(&*backend), Outcome::Passed, "{}", case.name());
    }
}

#[test]
fn a_lost_device_is_an_error_and_the_handlers_stay_the_applications() {
    let Some(common) = Application::common() else { return };
    let Application { device, engine: own, heard, .. } = Application::new().unwrap();
    assert_refused(engine(&device, &common.queue), "another device");
    let _ = device.create_buffer(&wgpu::BufferDescriptor {
        label: None,
        size: 4,
        usage: BufferUsages::empty(),
        mapped_at_creation: false,
    });
    let scene = Scene::new();
    let [reference, current] = scene.frames.each_ref().map(|frame| frame.as_plane());
    assert_eq!(own.estimate_motion(&current, &reference, &scene.options).unwrap(), scene.field);
    device.destroy();
    let error = own.estimate_motion(&current, &reference, &scene.options).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Device, "{error}");
    let _ = device.poll(wgpu::PollType::Poll);
    assert_eq!(*heard.lock().unwrap(), ["error", "loss"]);
}
