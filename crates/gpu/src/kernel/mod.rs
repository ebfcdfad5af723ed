//! Declaring a kernel once, for Rust, OpenCL C and WGSL.
//!
//! ```
//! use macroblock_gpu::{Binding, Kernel, parameters};
//!
//! parameters! {
//!     struct Scale {
//!         count: usize,
//!         factor: u32,
//!     }
//! }
//!
//! const OPENCL: &str = "
//!     KERNEL(scale) {
//!         if (ITEM_X < p.count) SLOT(output)[ITEM_X] = p.factor * SLOT(input)[ITEM_X];
//!     }";
//! const WGSL: &str = "
//!     fn scale(group: vec2u, lane: u32, item: vec2u) {
//!         let x = i32(item.x);
//!         if item.x < p.count { output[output_start + x] = p.factor * input[input_start + x]; }
//!     }";
//!
//! static SCALE: Kernel<Scale> = Kernel::new("scale", &[OPENCL], &[WGSL])
//!     .bindings(&[Binding::read("input"), Binding::write("output")]);
//! ```
//!
//! The body is written by hand, and finds these already declared:
//!
//! | | OpenCL C | WGSL |
//! |---|---|---|
//! | The parameters, of the type `Parameters` | `p` | `p` |
//! | The work-item's slot of the binding `b` | `SLOT(b)`, a pointer to `uint` | `b`, from the `i32` index `b_start` on |
//! | Its group's place in the launch | `GROUP_X`, `GROUP_Y` | `group` |
//! | Its number in the group, row after row | `LANE` | `lane` |
//! | Its own place in the launch | `ITEM_X`, `ITEM_Y` | `item` |
//! | The group's shape, and all other constants | `GROUP_WIDTH`, `GROUP_HEIGHT`, `GROUP` | the same |
//!
//! A body must not use `get_group_id` or `get_global_id`, since a long launch is cut into several.
//! OpenCL C also gets `kernels/prelude.cl`. In WGSL, workgroup memory starts undefined, and a loop
//! of the form `for (var k = 0; k < 2 * N + 1; k++) { // unrolled` is written out.

mod declaration;
mod parameters;
mod source;
mod unroll;

pub use declaration::{Binding, Declaration, Element, Kernel, MAX_BINDINGS};
pub use parameters::{MAX_PARAMETER_BYTES, Parameter, Type, align};
pub use source::{Header, Language, Variant};
