//! The picture kernels of the `cpu` backend. A band goes from coefficients to pixels in the cache.

#[cfg(target_arch = "x86_64")]
mod avx2;
mod kernels;
#[cfg(target_arch = "aarch64")]
mod neon;
mod portable;

use macroblock_core::picture::{
    BandRenderer, Component, MAX_COMPONENTS, Picture, Pictures, PixelFormat, Renderer, Transform,
    Upsampling,
};
use macroblock_core::{Plane, PlaneMut, Result};

use self::portable::MARGIN;
use crate::idct::transform_row;
use crate::{Cpu, SimdLevel};

impl Pictures for Cpu {
    fn renderer(&self) -> Result<Box<dyn Renderer>> {
        Ok(Box::new(CpuRenderer { level: self.level(), strips: Default::default() }))
    }
}

/// One band of a component's samples, under the last row of the band before.
#[derive(Default)]
struct Strip {
    samples: Vec<u8>,
    stride: usize,
    /// The component's row that the band starts with.
    top: usize,
    upsampled: Vec<u8>,
}

impl Strip {
    fn resize(&mut self, component: &Component, picture_width: usize) {
        self.stride = ((component.layout.width.div_ceil(MARGIN) + 2) | 1) * MARGIN;
        self.samples.resize(self.stride * (1 + 8 * component.layout.sampling.vertical), 0);
        self.upsampled.resize(picture_width + 2 * MARGIN, 0);
    }

    fn fill(&mut self, level: SimdLevel, component: &Component, band: usize, blocks: &Plane<i16>) {
        let (stride, width) = (self.stride, component.layout.width);
        let rows = 8 * component.layout.sampling.vertical;
        self.top = band * rows;
        self.samples.copy_within(rows * stride.., 0);
        for (blocks, rows) in blocks.rows().zip(self.samples[stride..].chunks_mut(8 * stride)) {
            let size = (width.next_multiple_of(8), stride);
            transform_row(level, blocks, &component.quantisers, &mut rows[MARGIN..], size);
        }
        if component.x_ratio > 1 {
            for row in self.samples.chunks_mut(stride) {
                row[MARGIN - 1] = row[MARGIN];
                row[MARGIN + width] = row[MARGIN + width - 1];
            }
        }
    }

    /// The component's values for row `y` of the picture, and a margin after them.
    fn row(&mut self, level: SimdLevel, component: &Component, y: usize) -> &[u8] {
        let row =
            |index: usize| &self.samples[(index + 1 - self.top) * self.stride..][..self.stride];
        let (index, width) = (y / component.y_ratio, component.layout.width);
        let near = row(index);
        let far = || match y % 2 {
            0 => row(index.saturating_sub(1)),
            _ => row((index + 1).min(component.layout.height - 1)),
        };
        let output = &mut self.upsampled;
        match (component.upsampling, component.x_ratio) {
            (Upsampling::Nearest, 1) => return &near[MARGIN..],
            (Upsampling::Nearest, ratio) => {
                portable::repeat(&near[MARGIN..][..width], ratio, output);
            }
            // With the same row twice, and four times the bias, the 2x2 filter is the 2x1 one.
            (Upsampling::Horizontal, _) => kernels::widen(level, [near; 2], width, [4, 8], output),
            (Upsampling::Both, _) => kernels::widen(level, [near, far()], width, [8, 7], output),
            (Upsampling::Vertical, _) => {
                let rows = [near, far()].map(|row| &row[MARGIN..][..width]);
                portable::blend(rows, 1 + (y % 2) as u16, output);
            }
        }
        output
    }
}

struct CpuRenderer {
    level: SimdLevel,
    strips: [Strip; MAX_COMPONENTS],
}

impl BandRenderer for CpuRenderer {
    fn band(
        &mut self,
        picture: &Picture,
        index: usize,
        blocks: &[Plane<'_, i16>],
        output: &mut PlaneMut<'_, u8>,
    ) -> Result<()> {
        let (level, components) = (self.level, picture.components());
        let band_rows = 8 * picture.layout().mcu().vertical;
        let (top, first) = (index * band_rows, &components[0]);
        if (picture.transform(), picture.format()) == (Transform::Gray, PixelFormat::Gray)
            && (first.x_ratio, first.y_ratio) == (1, 1)
        {
            let (width, stride) = (output.width(), output.stride());
            let targets = output.data_mut()[top * stride..].chunks_mut(8 * stride);
            for (blocks, rows) in blocks[0].rows().zip(targets) {
                transform_row(level, blocks, &first.quantisers, rows, (width, stride));
            }
            return Ok(());
        }

        for ((strip, component), blocks) in self.strips.iter_mut().zip(components).zip(blocks) {
            if index == 0 {
                strip.resize(component, picture.width());
            }
            strip.fill(level, component, index, blocks);
        }
        // A band's last row may need samples from the next band, so it waits for that.
        let last = index + 1 == picture.layout().mcu_rows();
        let end = if last { picture.height() } else { top + band_rows - 1 };
        for y in top.saturating_sub(1)..end {
            let mut rows: [&[u8]; MAX_COMPONENTS] = Default::default();
            for ((row, strip), component) in rows.iter_mut().zip(&mut self.strips).zip(components) {
                *row = strip.row(level, component, y);
            }
            kernels::convert(level, picture.transform(), picture.format(), rows, output.row_mut(y));
        }
        Ok(())
    }
}

impl Renderer for CpuRenderer {
    fn render(
        &mut self,
        picture: &Picture,
        coefficients: &[i16],
        output: &mut PlaneMut<'_, u8>,
    ) -> Result<()> {
        let components = picture.components();
        for index in 0..picture.layout().mcu_rows() {
            let mut blocks = [components[0].layout.band(coefficients, index)?; MAX_COMPONENTS];
            for (blocks, component) in blocks.iter_mut().zip(components) {
                *blocks = component.layout.band(coefficients, index)?;
            }
            self.band(picture, index, &blocks[..components.len()], output)?;
        }
        Ok(())
    }

    fn bands(&mut self) -> Option<&mut dyn BandRenderer> {
        Some(self)
    }
}
