//! Long work takes no more than short work.

#![cfg(feature = "jpeg")]

mod allocations;
mod growth;
mod rows;
mod threads;
mod workloads;

#[global_allocator]
static ALLOCATOR: macroblock_testkit::Counting = macroblock_testkit::Counting;
