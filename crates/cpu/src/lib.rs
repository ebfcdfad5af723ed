//! The scalar and SIMD backends of macroblock.
