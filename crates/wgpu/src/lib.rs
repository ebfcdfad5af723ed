//! The wgpu backend of macroblock.
