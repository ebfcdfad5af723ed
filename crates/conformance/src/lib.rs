//! The cases that every macroblock backend must pass.
