//! Dense optical flow, and warping by it.
//!
//! `plan.rs` has the steps, `constants.rs` the numbers, and `crates/scalar/src/flow` the
//! arithmetic.
//!
//! Both frames are scaled to twelve bits by the range that they really use, and halved down to
//! about 12 pixels. From the smallest level on, in both directions:
//!
//! 1. **Match contrast, not brightness.** A sample less the mean around it, over the usual size of
//!    such differences, does not depend on the light. An 8x8 patch every 4 pixels tries the vectors
//!    of the level above, a window around them, and then the vectors of other patches, by SAD with
//!    a weak smoothness cost.
//! 2. **Trust** a match if the reverse one agrees, its cost has a sharp minimum both across and
//!    down, and its neighbours are near it. Noise and stripes fail this. Confidence is the count of
//!    such neighbours.
//! 3. **Fill** the others by a robust affine fit to the trusted cells along eight rays, which
//!    weaken at edges.
//!
//! On the last level each pixel blends its four cells, or sides with one of them on the edge of an
//! object. A variational refinement then corrects it so that brightness and gradients stay constant
//! along the flow. Where the level above saw no motion, zero is favoured by as much as the noise
//! there explains, and a match is trusted only if it gains clearly over zero.

#[doc(hidden)]
pub mod constants;
mod estimator;
mod field;
mod options;
#[doc(hidden)]
pub mod plan;
mod warp;

#[doc(hidden)]
pub use self::estimator::{FlowEstimator, FlowSession, FlowTargets};
pub use self::field::Flow;
pub use self::options::FlowOptions;
#[doc(hidden)]
pub use self::warp::{FixedMatrix, Mapping, WarpJob};
