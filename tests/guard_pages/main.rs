//! SIMD code and drivers stay inside their buffers. Here every buffer, the caller's and the
//! library's own, ends at a guard page, and then every one begins at one, so a stray access crashes.

#![cfg(unix)]

mod fence;

use std::fmt::Debug;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use macroblock::{
    BackendKind, BlockSize, Coefficients, Element, Engine, Metric, MotionField, MotionOptions,
    MotionVector, Plane, PlaneBuf, Preset, Result, Sample, Search, StreamOptions, Subpel,
    Subsampling,
};
use macroblock_cpu::{Cpu, SimdLevel, Threads};
use macroblock_testkit::alone;

use crate::fence::{Fence, GUARD_BEFORE, is_readable};

#[global_allocator]
static ALLOCATOR: Fence = Fence;

/// One below, at and one above the widths of vectors, and the least.
const SIZES: [(usize, usize); 7] = [(1, 1), (7, 9), (16, 16), (17, 3), (31, 33), (64, 8), (65, 17)];

fn noise<T: Element>(
    width: usize,
    height: usize,
    seed: usize,
    sample: fn(u16) -> T,
) -> PlaneBuf<T> {
    let random =
        |x, y| (((x + seed + 131 * y) as u32).pow(2).wrapping_mul(0x9E37_79B1) >> 16) as u16;
    PlaneBuf::from_fn(width, height, |x, y| sample(random(x, y))).unwrap()
}

/// The engine under test, beside `scalar`.
struct Engines([Engine; 2]);

impl Engines {
    #[track_caller]
    fn agree<T: PartialEq + Debug>(&self, call: impl Fn(&Engine) -> Result<T>) -> T {
        let [found, expected] = self.0.each_ref().map(|engine| call(engine).unwrap());
        assert_eq!(found, expected);
        found
    }

    #[track_caller]
    fn agree_on_plane<T: Element + PartialEq>(
        &self,
        (width, height): (usize, usize),
        call: impl Fn(&Engine, &mut macroblock::PlaneMut<'_, T>) -> Result<()>,
    ) {
        self.agree(|engine| {
            let mut plane = PlaneBuf::new(width, height)?;
            call(engine, &mut plane.as_plane_mut()).map(|()| plane)
        });
    }

    fn motion<T>(
        &self,
        (width, height): (usize, usize),
        options: &MotionOptions,
        sample: fn(u16) -> T,
    ) where
        T: Sample<Residual: PartialEq> + PartialEq,
    {
        let frames = [0, 2].map(|seed| noise(width, height, seed, sample));
        let [current, reference] = frames.each_ref().map(PlaneBuf::as_plane);
        let mut field = self.agree(|engine| {
            let mut stream = engine.motion_stream(
                current.format()?,
                options,
                &StreamOptions::new().with_delay(0),
            )?;
            stream.push(&reference)?;
            stream.push(&current)?;
            Ok(stream.drain()?.unwrap().field.clone())
        });
        // Far outside each corner in turn, and between pixels.
        for turn in 0..4 {
            for (at, vector) in field.vectors_mut().iter_mut().enumerate() {
                let [x, y] =
                    [1, 2].map(|bit| if (at + turn) & bit == 0 { -16_383 } else { 16_383 });
                *vector = MotionVector::new(x, y);
            }
            if turn % 3 == 0 {
                self.agree(|engine| {
                    let (mut found, predictors) = (MotionField::default(), Some(field.vectors()));
                    engine.estimate_motion_into(
                        &current, &reference, options, predictors, &mut found,
                    )?;
                    Ok(found)
                });
            }
            self.compensation(
                &field,
                [Subsampling::Full, Subsampling::Chroma420][turn / 2],
                &current,
            );
        }
    }

    fn compensation<T>(&self, field: &MotionField, subsampling: Subsampling, luma: &Plane<'_, T>)
    where
        T: Sample<Residual: PartialEq> + PartialEq,
    {
        let size @ (width, height) = subsampling.plane_size(luma.width(), luma.height());
        // Strided planes that touch one end of the buffer each.
        let first = luma.crop(0, 0, width, height).unwrap();
        let last = luma.crop(luma.width() - width, luma.height() - height, width, height).unwrap();
        self.agree_on_plane(size, |engine, plane| engine.predict(&last, field, subsampling, plane));
        self.agree_on_plane(size, |engine, plane| {
            engine.residual(&last, &first, field, subsampling, plane)
        });
    }

    fn idct(&self, size: (usize, usize)) {
        let blocks = noise(64 * size.0.div_ceil(8), size.1.div_ceil(8), 0, |bits| bits as i16 >> 9);
        let table = Box::new([3; 64]);
        let blocks = Coefficients::from_plane(blocks.as_plane(), &table).unwrap();
        self.agree_on_plane(size, |engine, plane| engine.idct(&blocks, plane));
        self.agree_on_plane(size, |engine, plane| engine.idct_residuals(&blocks, plane));
    }

    #[cfg(feature = "jpeg")]
    fn jpeg(&self, (width, height): (usize, usize)) {
        use macroblock::jpeg::{DecodeOptions, Output};

        let pixels = noise(3 * width, height, 0, |bits| bits as u8);
        let image = [format!("P6 {width} {height} 255\n").as_bytes(), pixels.data()].concat();
        for flags in [
            "-sample 1x1",
            "-sample 2x1",
            "-sample 1x2",
            "-sample 2x2",
            "-progressive -sample 4x1",
            "-grayscale",
        ] {
            let flags = Vec::from_iter(flags.split(' '));
            let Some(file) = macroblock_testkit::filter("cjpeg", &flags, &image) else { return };
            // A copy has no spare capacity.
            let file = file.stdout.clone();
            for output in [Output::Rgb, Output::Rgba, Output::Bgr, Output::Gray, Output::Planes] {
                let options = DecodeOptions::new().with_output(output);
                self.agree(|engine| Ok(engine.decode_jpeg(&file, &options)?.into_vec()));
            }
        }
    }
}

/// Runs everything with each side guarded. Each side has an engine of its own, as engines keep buffers.
fn run(open: impl Fn() -> Result<Engine>, sizes: &[(usize, usize)], searches: &[MotionOptions]) {
    for before in [false, true] {
        GUARD_BEFORE.store(before, Relaxed);
        let engine = match open() {
            Ok(engine) => engine,
            Err(error) => return macroblock_testkit::skip(&error.to_string()),
        };
        let engines =
            Engines([engine, Engine::builder().require(BackendKind::Scalar).build().unwrap()]);
        for &size in sizes {
            for options in searches {
                engines.motion(size, options, |bits| bits as u8);
                engines.motion(size, options, |bits| bits);
            }
            engines.idct(size);
            #[cfg(feature = "jpeg")]
            engines.jpeg(size);
        }
    }
}

#[test]
fn cpu_at_every_simd_level() {
    let (pyramid, exhaustive) =
        (MotionOptions::new, || MotionOptions::new().with_search(Search::Exhaustive));
    let searches = [
        pyramid(),
        pyramid().with_block(BlockSize::B8X8).with_preset(Preset::Accurate),
        pyramid().with_block(BlockSize::B4X4).with_metric(Metric::Satd).with_preset(Preset::Fast),
        exhaustive().with_range(9),
        exhaustive().with_range(4).with_block(BlockSize::B8X8).with_subpel(Subpel::Quarter),
        exhaustive().with_range(3).with_block(BlockSize::B4X4),
        exhaustive()
            .with_range(2)
            .with_block(BlockSize::new(64, 32).unwrap())
            .with_subpel(Subpel::Half),
    ];
    alone(|| {
        for level in SimdLevel::available() {
            run(
                || Ok(Engine::from_backend(Arc::new(Cpu::new(level, Threads::new(1))))),
                &SIZES,
                &searches,
            );
        }
    });
}

#[cfg(any(feature = "opencl", feature = "wgpu"))]
fn on_device(backend: BackendKind) {
    alone(|| {
        run(
            || Engine::builder().require(backend).build(),
            &[(1, 1), (31, 33)],
            &[MotionOptions::new()],
        )
    });
}

#[cfg(feature = "opencl")]
#[test]
fn opencl() {
    on_device(BackendKind::OpenCl);
}

#[cfg(feature = "wgpu")]
#[test]
fn wgpu() {
    on_device(BackendKind::Wgpu);
}

#[test]
fn planes_touch_their_guards() {
    alone(|| {
        for before in [false, true] {
            GUARD_BEFORE.store(before, Relaxed);
            let plane = noise(7, 9, 0, |bits| bits as u8);
            let range = plane.data().as_ptr_range();
            assert!(is_readable(range.start) && is_readable(range.end.wrapping_sub(1)));
            assert!(!is_readable(if before { range.start.wrapping_sub(1) } else { range.end }));
        }
    });
}
