//! Block motion estimation, the 8x8 IDCT and JPEG decoding.
