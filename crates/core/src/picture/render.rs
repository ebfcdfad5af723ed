//! What a backend implements to make pictures.

use std::any::Any;

use super::{Picture, Reshape};
use crate::memory::{HostPlanes, Planes};
use crate::{Plane, PlaneBuf, PlaneMut, Result};

/// A backend's picture kernels.
pub trait Pictures: Send + Sync {
    /// A renderer with no memory yet. Each thread that decodes has its own.
    fn renderer(&self) -> Result<Box<dyn Renderer>>;
}

/// Renders one picture after another, of any size, and keeps its working memory between them.
///
/// `coefficients` is laid out as [`Layout`](super::Layout) says and has at least
/// [`Picture::coefficients`] values. An output of another size than the picture's is refused.
pub trait Renderer: Any + Send {
    /// Renders a whole frame to the host.
    fn render(
        &mut self,
        picture: &Picture,
        coefficients: &[i16],
        output: &mut PlaneMut<'_, u8>,
    ) -> Result<()>;

    /// Starts to render a whole frame into `slot` of the backend's `u8` planes. `coefficients`
    /// may change once this returns. The default serves backends that use [`HostPlanes`].
    fn render_resident(
        &mut self,
        picture: &Picture,
        coefficients: &[i16],
        output: &mut dyn Planes,
        slot: usize,
    ) -> Result<()> {
        picture.check_slot(output, slot)?;
        let plane = output.downcast_mut::<HostPlanes>()?.slot_mut(slot);
        self.render(picture, coefficients, &mut plane.plane_mut()?)?;
        plane.extend_edges();
        Ok(())
    }

    /// Makes `output` of `pixels`, whose width is in bytes. Returns false if they are
    /// [too rough](Reshape::roughness_limit).
    fn reshape(
        &mut self,
        pixels: &Plane<'_>,
        plan: &Reshape,
        output: &mut PlaneMut<'_>,
    ) -> Result<bool>;

    /// Renders a frame, and reshapes it.
    fn render_reshaped(
        &mut self,
        (picture, coefficients): (&Picture, &[i16]),
        plan: &Reshape,
        output: &mut PlaneMut<'_>,
    ) -> Result<bool> {
        let mut pixels = PlaneBuf::new(picture.row_bytes(), picture.height())?;
        self.render(picture, coefficients, &mut pixels.as_plane_mut())?;
        self.reshape(&pixels.as_plane(), plan, output)
    }

    /// The same renderer, if it gains from getting each band while that is in the cache.
    fn bands(&mut self) -> Option<&mut dyn BandRenderer> {
        None
    }
}

/// Renders a picture one row of MCUs at a time, so that no frame of coefficients need exist.
pub trait BandRenderer {
    /// Takes band `index`; a picture's bands come in order, from 0. `blocks` has a plane for each
    /// of [`Picture::components`], with `sampling.vertical` rows of `columns` blocks. `output` is
    /// the whole picture, or what `reshape` makes of it, and is complete after the last band.
    /// Returns false once the pixels have proved [too rough](Reshape::roughness_limit).
    fn band(
        &mut self,
        picture: &Picture,
        reshape: Option<&Reshape>,
        index: usize,
        blocks: &[Plane<'_, i16>],
        output: &mut PlaneMut<'_, u8>,
    ) -> Result<bool>;
}
