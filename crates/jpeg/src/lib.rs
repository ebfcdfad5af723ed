//! The JPEG and Motion-JPEG decoder of macroblock.
