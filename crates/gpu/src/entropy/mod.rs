//! Huffman decoding of sequential JPEG on a device.
//!
//! A Huffman decoder that starts at the wrong bit soon falls into step with the right one. The host
//! copies each scan to staging memory without its stuffed bytes and restart markers, and cuts every
//! restart interval into pieces of 512 to 4,096 bits. Then these kernels run on the whole batch:
//!
//! | Kernel | A work-item takes | Does |
//! |---|---|---|
//! | `jpeg_guess` | a piece | Decodes from about 24 MCUs earlier. Notes its state at both ends of the piece (bit, block of the MCU, zigzag position) and counts the blocks. Its tables, in local memory, pass several symbols at a time. |
//! | `jpeg_mend` | 16 runs of pieces | Where a run does not start as its neighbour ends, decodes on until the two agree. Each launch leaves runs 16 times as long. |
//! | `jpeg_sum` | a share of a scan | Turns the counts into block numbers. |
//! | `jpeg_index` | a piece | Notes each block's first bit and its DC value within the piece. Checks the piece against the next, and looks for damage. |
//! | `jpeg_sum` | a share of a scan | Sums the DC values over the pieces. |
//! | `jpeg_sample` | a block | Gives the host the coefficients by which it judges a reduction. |
//! | `jpeg_blocks` | a block | Decodes it into local memory, dequantises and transforms it. No coefficient reaches device memory, and grey skips the chroma blocks. |
//! | `jpeg_pixels` | 4 x 8 pixels | Upsamples and converts. |
//! | `reshape_across` | a pixel | Crops, and resizes along the rows. These three run only for pictures that need them. |
//! | `reshape_probe` | 16 probes | Measures whether a reduced picture has to run again at a larger scale. |
//! | `reshape_down` | 4 bytes | Resizes down the columns, turns, pads and stores. |
//!
//! The result never depends on synchronising. Flat or periodic data can keep a wrong decoder wrong,
//! and a work-item of `jpeg_mend` gives up after 32,768 symbols. `jpeg_index` then flags the frame,
//! and its batch runs again with each scan mended from start to end, in many short launches. That
//! is no faster than one thread of the GPU, so under `auto` a scan of more than 1 MiB goes to the
//! host instead.
//!
//! Damaged data cannot hang the device or reach outside a buffer. The host writes every offset and
//! count, and only a scan's bits are untrusted. Each symbol takes at least one bit, the tables have
//! an entry for any bits, reads are clamped to the scan, and block numbers are checked before a
//! write.

mod batch;
mod decoder;
mod job;
mod kernels;
mod loss;
mod memory;
mod shape;
mod tables;
mod unstuff;

pub use decoder::EntropyDecoder;
pub use job::{Destination, Spread, Target, Tuning, Verdict};
