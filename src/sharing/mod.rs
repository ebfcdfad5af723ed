//! Working on an application's own device.

#[cfg(feature = "opencl")]
pub mod opencl;
#[cfg(feature = "wgpu-31")]
pub mod wgpu_31;

use std::sync::Arc;

use macroblock_core::motion::{Grid, Searcher};
use macroblock_core::{Backend, Error, Result};

use crate::{Engine, MotionSearch, conformance};

/// One of the arrays of a motion field. Each has four bytes for each block, row after row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FieldArray {
    /// Two `i16`: x and y in quarter pixels. As a texture, `Rg16Sint`.
    Vectors,
    /// A `u32`; see [`MotionField::costs`](crate::MotionField::costs).
    Costs,
    /// A `u32`; see [`MotionField::zero_costs`](crate::MotionField::zero_costs).
    ZeroCosts,
    /// A `u32`; see [`MotionField::textures`](crate::MotionField::textures).
    Textures,
    /// A `u32`; see [`MotionField::inconsistencies`](crate::MotionField::inconsistencies).
    Inconsistencies,
}

impl FieldArray {
    /// The searcher that holds `field`, and the array's first word and grid there.
    fn locate(self, search: &MotionSearch, field: usize) -> Result<(&dyn Searcher, (usize, Grid))> {
        let (searcher, output) = search.output(field)?;
        let first = match self {
            Self::Vectors => output.vectors.offset,
            Self::Costs => output.costs,
            Self::ZeroCosts => output.zero_costs,
            Self::Textures => output.textures,
            Self::Inconsistencies => output
                .inconsistencies
                .ok_or_else(|| Error::invalid("the search has no consistency check"))?,
        };
        Ok((searcher, (first, output.vectors.grid)))
    }
}

/// An engine that gives all work to `backend`, once that has answered a few known questions.
fn tested_engine(backend: impl Backend) -> Result<Engine> {
    conformance::self_test(&backend).map_err(|error| error.context(backend.info()))?;
    Ok(Engine::from_backend(Arc::new(backend)))
}
