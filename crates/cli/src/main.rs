//! The macroblock command line.

fn main() {}
