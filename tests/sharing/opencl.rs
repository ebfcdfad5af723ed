#![allow(unsafe_code)]

use std::ffi::c_void;
use std::ptr::{null, null_mut};

use cl3::{command_queue, context, device, event, memory, platform};
use macroblock::opencl::FieldArray::{Costs, Inconsistencies, Textures, Vectors, ZeroCosts};
use macroblock::opencl::{
    SharedBuffer, SharedQueue, engine, export_field, export_plane, import_plane,
};
use macroblock::{BackendKind, Engine, Pair, Subsampling};

use crate::{HEIGHT, Scene, UNTOUCHED, WIDTH, assert_refused, spread};

/// An application's context and queue. Its objects are never released.
struct Application {
    context: *mut c_void,
    queue: *mut c_void,
}

impl Application {
    fn new(properties: u64) -> Option<Self> {
        // This also makes the first calls of the process one at a time.
        if macroblock_opencl::discover(&[]).devices.is_empty() {
            macroblock_testkit::skip("there is no OpenCL device");
            return None;
        }
        let devices =
            |id| device::get_device_ids(id, device::CL_DEVICE_TYPE_ALL).unwrap_or_default();
        let device =
            platform::get_platform_ids().unwrap().into_iter().flat_map(devices).last().unwrap();
        let context = context::create_context(&[device], null(), None, null_mut()).unwrap();
        // SAFETY: The device is the context's.
        let queue =
            unsafe { command_queue::create_command_queue(context, device, properties) }.unwrap();
        Some(Self { context, queue })
    }

    fn share(&self) -> macroblock::Result<SharedQueue> {
        // SAFETY: The queue is live.
        unsafe { SharedQueue::from_raw(self.queue) }
    }

    fn buffer(&self, bytes: &[u8]) -> (*mut c_void, SharedBuffer) {
        let (flags, data) = (memory::CL_MEM_COPY_HOST_PTR, bytes.as_ptr().cast_mut().cast());
        // SAFETY: The driver copies the bytes before it returns, and the buffer is live.
        unsafe {
            let raw = memory::create_buffer(self.context, flags, bytes.len(), data).unwrap();
            (raw, SharedBuffer::from_raw(raw).unwrap())
        }
    }

    /// Reads on the application's queue, with no other wait.
    fn read(&self, buffer: *mut c_void, bytes: usize) -> Vec<u8> {
        let mut data = vec![0; bytes];
        let into = data.as_mut_ptr().cast();
        // SAFETY: The read blocks, and fills `data`.
        unsafe {
            let read = command_queue::enqueue_read_buffer(
                self.queue,
                buffer,
                1,
                0,
                bytes,
                into,
                0,
                null(),
            );
            event::release_event(read.unwrap()).unwrap();
        }
        data
    }
}

#[test]
fn frames_come_from_buffers_and_results_go_to_buffers() {
    let Some(application) = Application::new(0) else { return };
    let (scene, engine) = (Scene::new(), engine(application.share().unwrap()).unwrap());
    let mut frames = engine.device_planes::<u8>(WIDTH, HEIGHT, 2).unwrap();
    import_plane(&application.buffer(scene.frames[0].data()).1, &mut frames, 0).unwrap();
    let (_, gapped) = application.buffer(&spread(scene.frames[1].data(), WIDTH, 119, 61));
    import_plane(&gapped.with_rows(119, 61), &mut frames, 1).unwrap();

    let mut search = engine.motion_search(scene.format, &scene.options, 2, 2).unwrap();
    search.run(&frames, &[Pair::new(1, 0, 1)]).unwrap();
    for (array, expected) in
        [Vectors, Costs, ZeroCosts, Textures, Inconsistencies].into_iter().zip(scene.arrays())
    {
        let (raw, target) = application.buffer(&vec![UNTOUCHED; expected.len()]);
        export_field(&search, 1, array, &target).unwrap();
        assert_eq!(application.read(raw, expected.len()), expected, "{array:?}");
    }

    let mut predicted = engine.device_planes::<u8>(WIDTH, HEIGHT, 2).unwrap();
    search.predict((&frames, 0), 1, Subsampling::Full, (&mut predicted, 1)).unwrap();
    let expected = spread(scene.prediction.data(), WIDTH, 3, 55);
    let (raw, target) = application.buffer(&vec![UNTOUCHED; expected.len()]);
    export_plane(&predicted, 1, &target.with_rows(3, 55)).unwrap();
    assert_eq!(application.read(raw, expected.len()), expected);
}

#[test]
fn what_does_not_fit_is_refused() {
    let Some(application) = Application::new(0) else { return };
    let engine = engine(application.share().unwrap()).unwrap();
    let mut planes = engine.device_planes::<u8>(8, 4, 1).unwrap();
    let buffer = |bytes| application.buffer(&vec![0; bytes]).1;
    assert_refused(import_plane(&buffer(31), &mut planes, 0), "a buffer of 31 bytes");
    assert_refused(import_plane(&buffer(99).with_rows(0, 7), &mut planes, 0), "7 apart");
    assert_refused(export_plane(&planes, 0, &buffer(99).with_rows(usize::MAX, 8)), "do not fit");
    assert_refused(export_plane(&planes, 1, &buffer(32)), "no plane 1");

    let cpu = Engine::builder().require(BackendKind::Cpu).build().unwrap();
    assert_refused(
        export_plane(&cpu.device_planes::<u8>(8, 4, 1).unwrap(), 0, &buffer(32)),
        "another backend",
    );
    let other = Application::new(command_queue::CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE).unwrap();
    assert_refused(export_plane(&planes, 0, &other.buffer(&[0; 32]).1), "another context");
    assert_refused(other.share(), "out of order");
    // SAFETY: Null is allowed.
    assert_refused(unsafe { SharedBuffer::from_raw(null_mut()) }, "null");
}
