//! Work that is too large for one launch or one binding is split, on every GPU backend.

use macroblock::{
    BackendKind, BlockSize, DeviceType, Engine, FrameFormat, MotionOptions, Pair, PlaneBuf, Search,
};

#[test]
fn more_than_65535_groups_and_more_than_128_mib() {
    // 131,072 blocks a frame, and 140 MiB of frames.
    let (width, height, slots) = (2048, 1024, 70);
    let frames = [0, 1].map(|time| {
        PlaneBuf::from_fn(width, height, |x, y| (((x + time) * x / 9) ^ (y * y / 5)) as u8).unwrap()
    });
    let [reference, current] = [frames[0].as_plane(), frames[1].as_plane()];
    let options = MotionOptions::new()
        .with_search(Search::Exhaustive)
        .with_block(BlockSize::B4X4)
        .with_range(1);
    let scalar = Engine::builder().require(BackendKind::Scalar).build().unwrap();
    let expected = scalar.estimate_motion(&current, &reference, &options).unwrap();

    let mut devices = Engine::builder().build_each();
    devices.retain(|(device, _)| device.device_type != DeviceType::Cpu);
    if devices.is_empty() && cfg!(any(feature = "opencl", feature = "wgpu")) {
        macroblock_testkit::skip("there is no OpenCL or wgpu device");
    }
    for (device, engine) in devices {
        let engine = engine.unwrap();
        let mut planes = engine.device_planes::<u8>(width, height, slots).unwrap();
        planes.upload(0, &reference).unwrap();
        planes.upload(slots - 1, &current).unwrap();
        let format = FrameFormat::new(width, height, 8).unwrap();
        let mut search = engine.motion_search(format, &options, slots, 1).unwrap();
        search.run(&planes, &[Pair::new(slots - 1, 0, 0)]).unwrap();
        assert!(search.field(0).unwrap() == expected, "{device}");
    }
}
