//! Runs long streams and filters, and then shares the engine among sixteen threads, on each backend.
//! It prints what the process holds along the way, and fails if that grows. Linux only.
//!
//! `cargo bench --bench endurance [-- BACKEND...]`

mod filters;
#[path = "../../tests/resources/workloads.rs"]
mod workloads;

use macroblock::{BackendKind, Engine};
use macroblock_testkit::{Counting, Usage, kilobytes, skip};

use crate::filters::Filters;
use crate::workloads::{Clip, Streams};

#[global_allocator]
static ALLOCATOR: Counting = Counting;

const FRAMES: usize = 100_000;
const FILTERED_FRAMES: usize = 20_000;
const ROUNDS: usize = 1000;
/// What malloc keeps of freed memory varies by about this much.
const ARENA_KILOBYTES: usize = 2048;
/// An engine keeps a decoder for each thread that has been in a call at the same time as the others.
const POOL_BYTES: usize = 256 << 10;

/// Does a tenth of `amount` to get warm, and then the rest. Returns whether that left no more,
/// beyond `pool_bytes` of heap.
fn steady(
    (backend, what): (BackendKind, &str),
    amount: usize,
    pool_bytes: usize,
    mut work: impl FnMut(usize),
) -> bool {
    let mut done = 0;
    let [warm, _, end] = [amount / 10, amount / 2, amount].map(|target| {
        work(target - std::mem::replace(&mut done, target));
        let (Usage { heap, files, threads }, resident) = (Usage::now(), kilobytes("VmRSS"));
        let (name, resident) = (backend.to_string(), resident.unwrap_or(0));
        println!(
            "{name:<7} {target:>7} {what:<21} {resident:>11} {:>8} {files:>6} {threads:>8}",
            heap >> 10
        );
        (resident, heap, files, threads)
    });
    let is_close = |before: usize, after: usize| after <= before + before / 10;
    is_close(warm.0 + ARENA_KILOBYTES, end.0)
        && is_close(warm.1 + pool_bytes, end.1)
        && end.2 <= warm.2
        && end.3 <= warm.3
}

fn main() {
    let wanted = Vec::from_iter(std::env::args().skip(1).filter(|word| !word.starts_with('-')));
    let (clip, mut grown) = (Clip::new(), Vec::new());
    println!("backend   after {:<21} resident KB  heap KB  files  threads", "");
    for backend in [BackendKind::Scalar, BackendKind::Cpu, BackendKind::OpenCl, BackendKind::Wgpu] {
        if !wanted.is_empty() && !wanted.contains(&backend.to_string()) {
            continue;
        }
        let engine = Engine::builder().require(backend).build();
        let Ok(engine) = engine.inspect_err(|error| skip(&error.to_string())) else { continue };
        let mut streams = Streams::open(&engine, &clip);
        let streamed =
            steady((backend, "frames of two streams"), FRAMES, 0, |count| streams.run(count));
        let mut filters = Filters::open(&engine).unwrap();
        let filtered = steady((backend, "of flow and filters"), FILTERED_FRAMES, 0, |count| {
            filters.run(count).unwrap();
        });
        let shared = steady((backend, "rounds of 16 threads"), ROUNDS, POOL_BYTES, |count| {
            clip.share(&engine, count)
        });
        grown.extend((!streamed || !filtered || !shared).then_some(backend));
    }
    assert!(grown.is_empty(), "the process grew on {grown:?}");
}
