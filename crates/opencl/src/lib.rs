//! The OpenCL backend of macroblock.
