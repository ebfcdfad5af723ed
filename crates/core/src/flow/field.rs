//! Flow on the host.

use std::fmt;

use crate::limits::check_frame_size;
use crate::memory::{reserve, zeroed};
use crate::{Error, Plane, PlaneMut, Result};

/// For each pixel of one frame, where it lies in another.
///
/// The pixel at (x, y) is found at (x + u, y + v), as in OpenCV. All lists are row after row.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Flow {
    width: usize,
    height: usize,
    vectors: Vec<i32>,
    confidence: Vec<u8>,
    /// It is empty unless both directions were measured.
    occlusion: Vec<u8>,
    reverse: Option<Box<Flow>>,
}

impl Flow {
    /// The units of [`vectors`](Self::vectors) in a pixel. So a component is within 1,024 pixels.
    pub const UNITS: i32 = 32;

    /// Flow from elsewhere, for warping. `vector` gives pixels, which are rounded to
    /// [`UNITS`](Self::UNITS). The confidence is 0.
    ///
    /// # Errors
    /// The size is zero or past the [limits](crate::limits), or a component is not a number within
    /// 1,024 pixels.
    pub fn from_fn(
        width: usize,
        height: usize,
        mut vector: impl FnMut(usize, usize) -> (f32, f32),
    ) -> Result<Self> {
        let mut flow = Self::default();
        flow.resize(width, height, false)?;
        let vectors: &mut [[i16; 2]] = bytemuck::cast_slice_mut(&mut flow.vectors);
        for (index, units) in vectors.iter_mut().enumerate() {
            let (x, y) = (index % width, index / width);
            let pixels: [f32; 2] = vector(x, y).into();
            if !pixels.iter().all(|component| component.abs() <= 1024.0) {
                let message = format!("the vector {pixels:?} at {x},{y} is not within 1024 pixels");
                return Err(Error::invalid(message));
            }
            *units = pixels.map(|component| (component * Self::UNITS as f32).round() as i16);
        }
        Ok(flow)
    }

    /// Pixels in a row.
    pub fn width(&self) -> usize {
        self.width
    }

    /// The number of rows.
    pub fn height(&self) -> usize {
        self.height
    }

    /// The vector (u, v) of a pixel, in pixels.
    pub fn get(&self, x: usize, y: usize) -> Option<(f32, f32)> {
        (x < self.width && y < self.height)
            .then(|| in_pixels(self.vectors()[y * self.width + x]).into())
    }

    /// Every vector as `[u, v]`, in pixels.
    pub fn pixels(&self) -> impl ExactSizeIterator<Item = [f32; 2]> + Clone {
        self.vectors().iter().map(|&vector| in_pixels(vector))
    }

    /// Every vector as `[u, v]`, in [`UNITS`](Self::UNITS).
    pub fn vectors(&self) -> &[[i16; 2]] {
        bytemuck::cast_slice(&self.vectors)
    }

    /// How well the frames support each vector, from 0 to 1. It is low where a pixel is hidden,
    /// leaves the frame or has no texture near it: the vector there is inferred from others.
    pub fn confidences(&self) -> impl ExactSizeIterator<Item = f32> + Clone {
        self.confidence.iter().map(|&level| f32::from(level) / 255.0)
    }

    /// The [confidences](Self::confidences) as they are stored, in which 255 stands for 1.
    pub fn confidence_levels(&self) -> &[u8] {
        &self.confidence
    }

    /// 255 for each pixel that the other frame does not show, and 0 for the rest. It needs
    /// [both directions](super::FlowOptions::with_both_directions).
    pub fn occlusion(&self) -> Option<&[u8]> {
        (!self.occlusion.is_empty()).then_some(&self.occlusion)
    }

    /// The flow from the other frame to this one. It needs
    /// [both directions](super::FlowOptions::with_both_directions).
    pub fn reverse(&self) -> Option<&Self> {
        self.reverse.as_deref()
    }

    /// The vectors as a device holds them: u in the low half of each element, and v in the high.
    ///
    /// # Errors
    /// The flow is empty, as the default one is.
    pub fn packed(&self) -> Result<Plane<'_, i32>> {
        Plane::new(&self.vectors, self.width, self.height)
    }

    /// Overwrites the flow, keeping its memory. `read` fills the bytes of one direction's vectors
    /// (0), confidence (1) or occlusion (2), and is told the direction and then that number.
    #[doc(hidden)]
    pub fn fill(
        &mut self,
        (width, height): (usize, usize),
        both_directions: bool,
        mut read: impl FnMut(usize, usize, &mut PlaneMut<'_, u8>) -> Result<()>,
    ) -> Result<()> {
        let mut reverse = both_directions.then(|| self.reverse.take().unwrap_or_default());
        for (direction, flow) in [&mut *self].into_iter().chain(reverse.as_deref_mut()).enumerate()
        {
            flow.resize(width, height, both_directions)?;
            let vectors = bytemuck::cast_slice_mut(&mut flow.vectors);
            let planes = [vectors, &mut flow.confidence, &mut flow.occlusion];
            for (index, bytes) in planes.into_iter().enumerate().filter(|(_, b)| !b.is_empty()) {
                let row_bytes = bytes.len() / height;
                read(direction, index, &mut PlaneMut::new(bytes, row_bytes, height)?)?;
            }
        }
        self.reverse = reverse;
        Ok(())
    }

    fn resize(&mut self, width: usize, height: usize, has_occlusion: bool) -> Result<()> {
        check_frame_size(width, height)?;
        let area = width * height;
        if self.vectors.len() != area {
            (self.vectors, self.confidence) = (zeroed(area)?, zeroed(area)?);
        }
        (self.width, self.height) = (width, height);
        let masked = if has_occlusion { area } else { 0 };
        reserve(&mut self.occlusion, masked)?;
        self.occlusion.resize(masked, 0);
        Ok(())
    }
}

#[inline]
fn in_pixels(vector: [i16; 2]) -> [f32; 2] {
    vector.map(|units| f32::from(units) / Flow::UNITS as f32)
}

impl fmt::Debug for Flow {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Flow({}x{})", self.width, self.height)
    }
}
