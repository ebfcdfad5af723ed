//! Pictures of dense flow.

use super::canvas::mix;
use super::{MOVING, Painter, Picture, TRUSTED, legend, palette};
use crate::device_planes::check_size;
use crate::{Direction, Flow, Plane, Result, Sample};

/// The scale follows every so many pixels. A prime follows no pattern in the picture.
const SAMPLED: usize = 31;

impl Painter {
    /// Paints flow in the colours of the wheel, whatever the style, over its `current` frame. The
    /// options must give the flow's [direction](super::PaintOptions::with_direction).
    ///
    /// # Errors
    /// The frame has another size than the flow, a fixed scale is not positive, or memory ran out.
    pub fn paint_flow<T: Sample>(
        &mut self,
        flow: &Flow,
        current: &Plane<'_, T>,
    ) -> Result<&Picture> {
        let size = (flow.width(), flow.height());
        check_size((current.width(), current.height()), size)?;
        self.check_scale()?;
        current.check_luma()?;
        let shift = current.format()?.bit_depth() - 8;
        let sampled = flow.pixels().zip(flow.confidence_levels()).step_by(SAMPLED);
        let trusted = sampled.filter(|&(_, &confidence)| f32::from(confidence) >= 255.0 * TRUSTED);
        let speeds = trusted.map(|([x, y], _)| x.hypot(y)).filter(|&speed| speed >= MOVING);
        let scale = self.scale(speeds, 2.0, 1.0);

        let factor = if self.options.direction == Direction::Backward { -1.0 } else { 1.0 } / scale;
        let pixels = current.rows().flatten().zip(flow.pixels()).map(|(&sample, [x, y])| {
            let grey = (sample.into() >> shift).min(255) as u8;
            mix([grey; 3], palette::wheel(factor * x, factor * y), 0.88)
        });
        self.picture.fill(size, pixels)?;
        legend::wheel(&mut self.picture, scale);
        Ok(&self.picture)
    }
}
