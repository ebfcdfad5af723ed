//! Denoising, as a backend gets it.
//!
//! A frame depends only on the frames within the radius. Each plane goes through these steps, on
//! grids of 8x8 blocks that overlap:
//!
//! 1. Each block is followed from frame to frame along the dense flow.
//! 2. The noise is measured in what differs between a block and its matches, for eight ranges of
//!    brightness and five bands of frequency. Blocks that differ by much more than is usual have
//!    wrong motion, and are left out, as are black bars. The bands are what finds noise that a
//!    codec has smeared, which has little fine grain left. Change that leaves calm places between
//!    its marks, or is far stronger in the coarse bands, is detail: rain, confetti, text or water.
//! 3. On 4 grids, each block is averaged with its matches. A match counts less as it differs by
//!    more than noise explains. A DCT coefficient that really differs is left out of the average,
//!    so moving things leave no ghosts.
//! 4. On 8 grids, coefficients are dropped that are weaker than three times the noise which is left
//!    in that block.
//! 5. On 8 grids, the average is shrunk once more, by a Wiener filter that takes the result of step
//!    4 for the signal.
//!
//! `fast` has coarser flow, fewer grids and no step 5, and `accurate` twice the grids. In a lone
//! frame the noise is taken to be white, and is measured in the finest band.

pub mod constants;
mod plan;
mod session;

pub use self::plan::{DenoisePlan, Reach};
pub use self::session::{DenoiseSession, Denoiser};
