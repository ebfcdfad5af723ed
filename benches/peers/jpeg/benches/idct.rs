//! The IDCT of the benchmark clip's luma on one thread, beside libjpeg-turbo's AVX2 routine.
//!
//! That routine is not exported from the shared library, so this links `libjpeg.a`.

#[cfg(all(target_arch = "x86_64", target_os = "linux"))]
fn main() {
    use std::path::Path;

    use macroblock::jpeg::{DecodeOptions, read_coefficients};
    use macroblock::{BackendKind, Coefficients, Engine, PlaneBuf};
    use macroblock_peers_jpeg::{Contestant, race, report};
    use macroblock_testkit::{USUAL_JPEG, benchmark_jpegs, skip};

    #[link(name = "jpeg", kind = "static", modifiers = "-bundle")]
    unsafe extern "C" {
        fn jsimd_idct_islow_avx2(
            table: *const u16,
            block: *const i16,
            rows: *const *mut u8,
            x: u32,
        );
    }

    fn theirs(input: &Coefficients<'_>, output: &mut PlaneBuf) {
        let width = output.width();
        assert_eq!((width, output.height()), (8 * input.columns(), 8 * input.rows()));
        for (blocks, band) in input.plane().rows().zip(output.data_mut().chunks_mut(8 * width)) {
            let top = band.as_mut_ptr();
            let rows: [_; 8] = std::array::from_fn(|y| top.wrapping_add(y * width));
            for (x, block) in (0..).step_by(8).zip(blocks.chunks(64)) {
                // SAFETY: the processor has AVX2, and each row has 8 bytes at `x`.
                unsafe {
                    jsimd_idct_islow_avx2(
                        input.quant_table().as_ptr(),
                        block.as_ptr(),
                        rows.as_ptr(),
                        x,
                    );
                }
            }
        }
    }

    if !is_x86_feature_detected!("avx2") {
        return skip("libjpeg-turbo's IDCT: the processor has no AVX2");
    }
    let Some(files) = benchmark_jpegs(Path::new(env!("CARGO_TARGET_TMPDIR")), USUAL_JPEG) else {
        return;
    };
    let read = |file: &Vec<u8>| read_coefficients(file, &DecodeOptions::new()).unwrap();
    let frames: Vec<_> = files.iter().map(read).collect();
    let lumas: Vec<_> = frames.iter().flat_map(|frame| frame.components().next()).collect();
    let engine = Engine::builder().require(BackendKind::Cpu).threads(1).build().unwrap();
    let ours = |input: &Coefficients<'_>, output: &mut PlaneBuf| {
        engine.idct(input, &mut output.as_plane_mut()).unwrap();
    };
    let plane = || PlaneBuf::new(1920, 1080).unwrap();
    let (mut one, mut other) = (plane(), plane());
    for luma in &lumas {
        ours(luma, &mut one);
        theirs(luma, &mut other);
        assert!(one == other, "the results differ");
    }
    // Half a turn apart, so that neither finds its input in the cache where the other left it.
    let opposite = |index: usize| (index + lumas.len() / 2) % lumas.len();
    let mut contestants: [Contestant<'_>; 2] = [
        ("macroblock".into(), Box::new(|index| ours(&lumas[index], &mut one))),
        ("libjpeg-turbo".into(), Box::new(|index| theirs(&lumas[opposite(index)], &mut other))),
    ];
    let seconds = race(&mut contestants, lumas.len(), 100);
    let blocks = lumas[0].columns() * lumas[0].rows();
    report("IDCT of 1080p luma", &contestants, &seconds, (blocks, "blocks"));
}

#[cfg(not(all(target_arch = "x86_64", target_os = "linux")))]
fn main() {
    macroblock_testkit::skip("libjpeg-turbo's AVX2 routine is linked only on x86-64 Linux");
}
