//! The OpenCL C sources of macroblock.
