//! A program outside the workspace, for `scripts/packages`. It does the main job with each backend
//! and decoder that its features bring.

use macroblock::{BackendKind, Engine, MotionOptions, MotionVector, PlaneBuf};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let texture = |x: usize, y: usize| ((x * x / 7) ^ (y * y / 5)) as u8;
    let reference = PlaneBuf::from_fn(128, 96, texture)?;
    let current = PlaneBuf::from_fn(128, 96, |x, y| texture(x + 8, y))?;
    for (backend, is_built) in [
        (BackendKind::Cpu, true),
        (BackendKind::OpenCl, cfg!(feature = "opencl")),
        (BackendKind::Wgpu, cfg!(any(feature = "wgpu", feature = "wgpu-31"))),
    ] {
        let engine = Engine::builder().require(backend).build();
        assert_eq!(engine.is_ok(), is_built, "{backend}: {:?}", engine.err());
        let Ok(engine) = engine else { continue };
        let options = MotionOptions::new();
        let field = engine.estimate_motion(&current.as_plane(), &reference.as_plane(), &options)?;
        assert_eq!(field.get(3, 2).map(|block| block.vector), Some(MotionVector::new(32, 0)));
        #[cfg(feature = "jpeg")]
        {
            use macroblock::jpeg::{DecodeOptions, Output};
            let options = DecodeOptions::new().with_output(Output::Gray);
            let image = engine.decode_jpeg(&std::fs::read("../0.jpg")?, &options)?;
            assert!(
                image.data().len() == 128 * 96
                    && std::fs::read("../0.pgm")?.ends_with(image.data())
            );
        }
        println!("  {} works", engine.device());
    }
    Ok(())
}
