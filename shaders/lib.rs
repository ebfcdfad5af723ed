//! The WGSL sources of macroblock.
