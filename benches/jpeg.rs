//! The IDCT and JPEG decoding on every backend and device of this machine.
//!
//! Names are `WORK/SIZE/MODE/DEVICE`, so `cargo bench --bench jpeg -- idct/1080p` picks some.
//!
//! - `idct`, in blocks a second: `resident` planes, or `host` to host.
//! - `decode` to RGB, in frames a second: one blocking `call` at a time, or a `stream`.

use std::cell::{LazyCell, OnceCell};
use std::path::Path;
use std::time::Duration;

use criterion::{Criterion, SamplingMode, Throughput, criterion_group, criterion_main};
use macroblock::jpeg::{DecodeOptions, JpegStreamOptions, Output, read_coefficients};
use macroblock::{BackendKind, DeviceInfo, DeviceType, Engine, PlaneBuf};
use macroblock_testkit::{benchmark_jpegs, filter};

const SIZES: [(&str, usize, usize); 3] =
    [("480p", 854, 480), ("1080p", 1920, 1080), ("4k", 3840, 2160)];
const ENCODING: &[&str] = &["-quality", "85", "-sample", "2x2"];
/// Resident coefficients fill this much, which no cache holds.
const RESIDENT_BYTES: usize = 256 << 20;
const STREAM_FRAMES: usize = 16;

/// A frame as JPEG, and what `scalar` makes of it.
struct Frame {
    file: Vec<u8>,
    rgb: PlaneBuf,
    luma: PlaneBuf,
}

impl Frame {
    /// Crops or repeats a frame of the benchmark clip.
    fn new(source: &[u8], width: usize, height: usize) -> Self {
        let scalar = Engine::builder().require(BackendKind::Scalar).build().unwrap();
        let decode = |file: &[u8], output| {
            let image =
                scalar.decode_jpeg(file, &DecodeOptions::new().with_output(output)).unwrap();
            let (width, height) = (image.plane().width(), image.height());
            PlaneBuf::from_vec(image.into_vec(), width, height).unwrap()
        };
        let (source, mut ppm) =
            (decode(source, Output::Rgb), format!("P6 {width} {height} 255\n").into_bytes());
        for y in 0..height {
            ppm.extend(source.as_plane().row(y % source.height()).iter().cycle().take(3 * width));
        }
        let file = filter("cjpeg", ENCODING, &ppm).unwrap().stdout;
        Self { rgb: decode(&file, Output::Rgb), luma: decode(&file, Output::Gray), file }
    }
}

/// Does the timed work once. It has been done and checked once before.
type Round<'a> = Box<dyn FnMut() + 'a>;

fn blank_like(plane: &PlaneBuf) -> PlaneBuf {
    PlaneBuf::new(plane.width(), plane.height()).unwrap()
}

fn idct_host<'a>(engine: &'a Engine, frame: &Frame, _: usize) -> Round<'a> {
    let coefficients = read_coefficients(&frame.file, &DecodeOptions::new()).unwrap();
    let run = move |output: &mut PlaneBuf| {
        engine
            .idct(&coefficients.components().next().unwrap(), &mut output.as_plane_mut())
            .unwrap();
    };
    let mut output = blank_like(&frame.luma);
    run(&mut output);
    assert!(output == frame.luma);
    Box::new(move || run(&mut output))
}

fn idct_resident<'a>(engine: &'a Engine, frame: &Frame, slots: usize) -> Round<'a> {
    let coefficients = read_coefficients(&frame.file, &DecodeOptions::new()).unwrap();
    let luma = coefficients.components().next().unwrap();
    let mut input = engine.device_planes(luma.plane().width(), luma.rows(), slots).unwrap();
    (0..slots).for_each(|slot| input.upload(slot, &luma.plane()).unwrap());
    let (quantisers, mut copy) = (*luma.quant_table(), blank_like(&frame.luma));
    let mut output = engine.device_planes::<u8>(copy.width(), copy.height(), slots).unwrap();
    input.idct(&quantisers, &mut output).unwrap();
    output.download(slots - 1, &mut copy.as_plane_mut()).unwrap();
    assert!(copy == frame.luma);
    Box::new(move || input.idct(&quantisers, &mut output).and_then(|()| engine.finish()).unwrap())
}

fn decode_call<'a>(engine: &'a Engine, frame: &'a Frame, _: usize) -> Round<'a> {
    let run = |output: &mut PlaneBuf| {
        engine
            .decode_jpeg_into(&frame.file, &DecodeOptions::new(), &mut output.as_plane_mut())
            .unwrap();
    };
    let mut output = blank_like(&frame.rgb);
    run(&mut output);
    assert!(output == frame.rgb);
    Box::new(move || run(&mut output))
}

/// The stream stays full from round to round.
fn decode_stream<'a>(engine: &'a Engine, frame: &'a Frame, frames: usize) -> Round<'a> {
    let mut stream = engine.jpeg_stream(&DecodeOptions::new(), &JpegStreamOptions::new()).unwrap();
    let mut run = move |frames: usize, check: bool| {
        for _ in 0..frames {
            while stream.has_room() {
                stream.push(&frame.file).unwrap();
            }
            let image = stream.drain().unwrap().unwrap();
            assert!(!check || image.data() == frame.rgb.data());
        }
    };
    run(2, true);
    Box::new(move || run(frames, false))
}

fn is_slow(device: &DeviceInfo) -> bool {
    device.backend == BackendKind::Scalar || device.device_type == DeviceType::Software
}

fn jpeg(criterion: &mut Criterion) {
    let Some(files) = benchmark_jpegs(Path::new(env!("CARGO_TARGET_TMPDIR")), ENCODING) else {
        return;
    };
    let mut engines = Vec::new();
    for (device, engine) in Engine::builder().build_each() {
        match engine {
            Ok(engine) => engines.push((format!("{} {}", engines.len(), device), device, engine)),
            Err(error) => eprintln!("{device} is left out: {error}"),
        }
    }
    for (size, width, height) in SIZES {
        // Nothing is encoded or checked for the benchmarks that a filter leaves out.
        let frame = LazyCell::new(|| Frame::new(&files[files.len() / 2], width, height));
        let blocks = width.div_ceil(8) * height.div_ceil(8);
        type Start = for<'a> fn(&'a Engine, &'a Frame, usize) -> Round<'a>;
        let benchmarks: [(&str, &str, Start, usize, usize); 4] = [
            ("idct", "host", idct_host, 1, blocks),
            ("idct", "resident", idct_resident, RESIDENT_BYTES / (128 * blocks), blocks),
            ("decode", "call", decode_call, 1, 1),
            ("decode", "stream", decode_stream, STREAM_FRAMES, 1),
        ];
        for (work, mode, start, frames, elements) in benchmarks {
            let mut group = criterion.benchmark_group(format!("{work}/{size}/{mode}"));
            group.sampling_mode(SamplingMode::Flat);
            for (name, device, engine) in &engines {
                let (frames, mut round) =
                    (if is_slow(device) { 1 } else { frames }, OnceCell::new());
                group.throughput(Throughput::Elements((frames * elements) as u64));
                group.bench_function(name, |bencher| {
                    round.get_or_init(|| start(engine, &frame, frames));
                    bencher.iter(round.get_mut().unwrap());
                });
            }
            group.finish();
        }
    }
}

criterion_group! {
    name = benches;
    config = Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_millis(200))
        .measurement_time(Duration::from_secs(1));
    targets = jpeg
}
criterion_main!(benches);
