//! Several threads use one driver at once.

use std::sync::{Arc, Barrier};
use std::thread;

use macroblock::{Engine, Search};
use macroblock_opencl::OpenCl;

use crate::alpha::Alpha;
use crate::support::{exhaustive, preferring_opencl, scalar, stream};

#[test]
fn many_threads_may_start_at_once() {
    let test = "threads::many_threads_may_start_at_once";
    let Some(alpha) = Alpha::on_machine(test, &[("Alpha", &[])]) else { return };
    let (start, (shared, _)) = (Barrier::new(8), preferring_opencl());
    let expected = stream(&scalar(), &exhaustive(), 4).unwrap();
    let run = |own: bool| {
        let engine = if own { preferring_opencl().0 } else { shared.clone() };
        start.wait();
        assert_eq!(stream(&engine, &exhaustive(), 4).unwrap(), expected);
        assert_eq!(engine.last_device().unwrap().name, "Alpha");
    };
    thread::scope(|scope| (0..8).for_each(|index| _ = scope.spawn(move || run(index % 2 == 0))));
    assert!(alpha.handles() > 0);
    drop(shared);
    assert_eq!(alpha.handles(), 0);
}

#[test]
fn threads_do_not_swap_the_images_of_the_hardware_search() {
    let test = "threads::threads_do_not_swap_the_images_of_the_hardware_search";
    let switches = ["vme=on", "vme_arguments=slow"];
    let Some(_alpha) = Alpha::on_machine(test, &[("Alpha", &switches)]) else { return };
    let (start, hardware) = (Barrier::new(3), exhaustive().with_search(Search::Hardware));
    let open = || Engine::from_backend(Arc::new(OpenCl::open(0, None).unwrap()));
    let expected = stream(&open(), &hardware, 5).unwrap();
    let run = || {
        let engine = open();
        start.wait();
        assert_eq!(stream(&engine, &hardware, 5).unwrap(), expected);
    };
    thread::scope(|scope| (0..3).for_each(|_| _ = scope.spawn(run)));
}
