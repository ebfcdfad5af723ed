//! An engine starts no more threads than it was given, whatever it does.

#![cfg(target_os = "linux")]

use macroblock::{BackendKind, Engine, PlaneBuf};
use macroblock_testkit::{Usage, alone};

use crate::workloads::{Clip, Streams};

/// The threads that an engine has while streams are open and a large plane has been copied.
fn started_by(threads: usize) -> usize {
    let before = Usage::now().threads;
    let clip = Clip::new();
    let engine = Engine::builder().require(BackendKind::Cpu).threads(threads).build().unwrap();
    let mut streams = [(); 2].map(|()| Streams::open(&engine, &clip));
    streams.iter_mut().for_each(|streams| streams.run(20));
    let large = PlaneBuf::<u8>::new(2048, 1024).unwrap();
    engine.device_planes(2048, 1024, 1).unwrap().upload(0, &large.as_plane()).unwrap();
    Usage::now().threads - before
}

#[test]
fn with_one_thread_the_caller_does_everything() {
    alone(|| assert_eq!(started_by(1), 0));
}

#[test]
fn all_work_shares_one_pool() {
    alone(|| assert_eq!(started_by(3), 3));
}
