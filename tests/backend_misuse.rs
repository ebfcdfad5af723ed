//! `Engine::backend` lets anyone call a backend without the engine's checks. Wrong sizes and slots
//! must then be refused, since a kernel would write outside its buffers.

use std::sync::Arc;

use macroblock::ErrorKind::{InvalidArgument, LimitExceeded};
use macroblock::{
    Backend, Coefficients, ElementType, Engine, FrameFormat, MotionOptions, Pair, PlaneBuf, Result,
    Search, Subsampling,
};
use macroblock_core::frame::Channels;
use macroblock_core::interpolate::{Interpolation, InterpolationPlan, Link, Outer};
use macroblock_core::memory::{HostPlanes, PlaneShape, Planes};
use macroblock_core::motion::{Compensation, Plan};
use macroblock_core::picture::{ColorSpace, Layout, Picture, PixelFormat, Sampling};
use macroblock_testkit::skip;

fn backends() -> Vec<Arc<dyn Backend>> {
    let each = Engine::builder().build_each().into_iter();
    let backends = Vec::from_iter(each.filter_map(|(_, engine)| Some(engine.ok()?.backend())));
    if backends.len()
        < 2 + usize::from(cfg!(feature = "opencl")) + usize::from(cfg!(feature = "wgpu"))
    {
        skip("a GPU backend has no device");
    }
    backends
}

#[track_caller]
fn refused<T>(result: Result<T>) {
    assert_eq!(result.err().map(|error| error.kind()), Some(InvalidArgument));
}

fn planes(
    backend: &dyn Backend,
    size: (usize, usize),
    element: ElementType,
    count: usize,
) -> Box<dyn Planes> {
    backend.planes(PlaneShape::new(size.0, size.1, element), count).unwrap()
}

#[test]
fn planes_have_limits() {
    let shape = |width, height| PlaneShape::new(width, height, ElementType::I32);
    for backend in backends() {
        refused(backend.planes(shape(0, 1), 1));
        refused(backend.planes(shape(1, 1), 0));
        for (shape, count) in [(shape(usize::MAX / 4 + 2, 1), 1), (shape(1, 1), usize::MAX)] {
            assert_eq!(backend.planes(shape, count).unwrap_err().kind(), LimitExceeded);
        }
    }
    assert_eq!(HostPlanes::new(shape(1, 1), 1, usize::MAX).unwrap_err().kind(), LimitExceeded);
}

#[test]
fn the_idct_refuses_an_output_of_another_size() {
    use ElementType::{I16, I32, U8};
    let (zeros, table) = (vec![0; 64 * 4096], [1; 64]);
    for backend in backends() {
        let (backend, idct) = (&*backend, backend.idct().unwrap());
        for (columns, rows, side) in [(4096, 1, 8), (1, 4096, 8), (1, 1, 64)] {
            let input = Coefficients::new(&zeros, columns, rows, &table).unwrap();
            refused(idct.samples(&input, &mut PlaneBuf::new(side, side).unwrap().as_plane_mut()));
            refused(idct.residuals(&input, &mut PlaneBuf::new(side, side).unwrap().as_plane_mut()));
        }
        let resident = |(width, from, slots), to| {
            let input = planes(backend, (width, 1), from, slots);
            idct.resident(&*input, &table, &mut *planes(backend, (8, 8), to, 1))
        };
        resident((64, I16, 1), U8).unwrap();
        [(6400, I16, 1), (64, U8, 1), (64, I16, 2)]
            .into_iter()
            .for_each(|input| refused(resident(input, U8)));
        refused(resident((64, I16, 1), I32));
    }
}

#[test]
fn a_renderer_refuses_other_slots_and_sizes() {
    let layout = Layout::new(64, 64, &[Sampling { horizontal: 1, vertical: 1 }]).unwrap();
    let picture = Picture::new(&layout, &[[1; 64]], ColorSpace::Gray, PixelFormat::Gray).unwrap();
    let zeros = vec![0; picture.coefficients()];
    for backend in backends() {
        let mut renderer = backend.pictures().unwrap().renderer().unwrap();
        let mut resident = |size, slot| {
            let mut output = planes(&*backend, size, ElementType::U8, 2);
            renderer.render_resident(&picture, &zeros, &mut *output, slot)
        };
        resident((64, 64), 1).unwrap();
        for (size, slot) in [((64, 64), 2), ((64, 64), usize::MAX), ((8, 64), 1), ((64, 8), 1)] {
            refused(resident(size, slot));
        }
    }
}

#[test]
fn a_searcher_refuses_other_slots_and_shapes() {
    use ElementType::{I16, U8, U16};
    let options = MotionOptions::new().with_search(Search::Exhaustive).with_range(2);
    let plan = Arc::new(Plan::new(FrameFormat::new(32, 32, 8).unwrap(), &options, false).unwrap());
    for backend in backends() {
        let (backend, motion) = (&*backend, backend.motion().unwrap());
        refused(motion.searcher(Arc::clone(&plan), 0, 1));
        let mut searcher = motion.searcher(Arc::clone(&plan), 2, 1).unwrap();
        let frames = planes(backend, (32, 32), U8, 3);
        searcher.prepare(&*frames, &[0, 1]).unwrap();
        searcher.search(&*frames, &[Pair::new(1, 0, 0)]).unwrap();

        refused(searcher.prepare(&*frames, &[2]));
        for pair in [Pair::new(2, 0, 0), Pair::new(0, 2, 0), Pair::new(1, 0, 1)] {
            refused(searcher.search(&*frames, &[pair]));
        }
        for (size, element, count) in [((32, 8), U8, 2), ((32, 32), U16, 2), ((32, 32), U8, 1)] {
            let others = planes(backend, size, element, count);
            refused(searcher.prepare(&*others, &[0, 1]));
            refused(searcher.search(&*others, &[Pair::new(1, 0, 0)]));
        }
        for (field, offset) in [(1, 0), (0, plan.field_words()), (0, usize::MAX)] {
            refused(searcher.write(field, offset, &[1]));
        }
        refused(searcher.prefetch(&[1]));
        refused(searcher.read(1));

        let (mut samples, mut residual) =
            (planes(backend, (32, 32), U8, 1), planes(backend, (32, 32), I16, 1));
        let job = |field, subsampling, slot, current: Option<usize>| {
            Compensation::new(
                field,
                subsampling,
                (&*frames, slot),
                current.map(|slot| (&*frames, slot)),
            )
        };
        let (full, half) = (Subsampling::Full, Subsampling::Chroma420);
        searcher.compensate(&job(0, full, 0, Some(1)), &mut *residual, 0).unwrap();
        refused(searcher.compensate(&job(0, full, 0, Some(3)), &mut *residual, 0));
        refused(searcher.compensate(&job(0, full, 0, None), &mut *samples, 1));
        for job in [
            job(1, full, 0, None),
            job(0, half, 0, None),
            job(0, full, 3, None),
            job(0, full, 0, Some(1)),
        ] {
            refused(searcher.compensate(&job, &mut *samples, 0));
        }
    }
}

#[test]
fn a_gpu_refuses_the_planes_of_another_engine() {
    let plan = Arc::new(
        Plan::new(
            FrameFormat::new(8, 8, 8).unwrap(),
            &MotionOptions::new().with_search(Search::Exhaustive),
            false,
        )
        .unwrap(),
    );
    for (own, other) in backends().into_iter().zip(backends()).skip(2) {
        let mut foreign = planes(&*other, (8, 8), ElementType::U8, 1);
        let mut searcher = own.motion().unwrap().searcher(Arc::clone(&plan), 1, 1).unwrap();
        refused(searcher.search(&*foreign, &[Pair::new(0, 0, 0)]));
        let blocks = planes(&*own, (64, 1), ElementType::I16, 1);
        refused(own.idct().unwrap().resident(&*blocks, &[1; 64], &mut *foreign));
    }
}

#[test]
fn interpolation_checks_its_planes_and_slots() -> Result<()> {
    // The checks are made in core for all backends.
    let backend = Engine::builder().require(macroblock::BackendKind::Cpu).build()?.backend();
    let plan =
        InterpolationPlan::new(FrameFormat::new(16, 8, 8)?, Channels::Gray, Default::default())?;
    let mut interpolation = Interpolation::new(&*backend, plan, 2, 1)?;
    let set = |size| [planes(&*backend, size, ElementType::U8, 2)];
    let (frames, mut targets, mut narrow) = (set((16, 8)), set((16, 8)), set((15, 8)));
    let link = Link { frames: [0, 1], slot: 0, bits: 8 };
    refused(interpolation.track(&*narrow[0], &[link]));
    refused(interpolation.track(&*frames[0], &[link, link]));
    for link in
        [Link { frames: [0, 2], ..link }, Link { slot: 2, ..link }, Link { bits: 9, ..link }]
    {
        refused(interpolation.track(&*frames[0], &[link]));
    }
    interpolation.track(&*frames[0], &[link])?;
    refused(interpolation.select(1, [None; 2]));
    refused(interpolation.select(0, [Outer::new(1, 1.0), None]));
    refused(interpolation.draw(512, &frames, &mut targets, 0));
    interpolation.select(0, [None; 2])?;
    refused(interpolation.draw(1024, &frames, &mut targets, 0));
    refused(interpolation.draw(512, &frames, &mut targets, 2));
    refused(interpolation.draw(512, &frames, &mut narrow, 0));
    refused(interpolation.draw(512, &narrow, &mut targets, 0));
    refused(interpolation.draw(512, &[], &mut targets, 0));
    interpolation.draw(512, &frames, &mut targets, 1)
}
