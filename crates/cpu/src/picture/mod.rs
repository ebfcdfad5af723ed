//! The picture kernels of the `cpu` backend. A band goes from coefficients to pixels in the cache.

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
mod kernels;
#[cfg(target_arch = "aarch64")]
mod neon;
mod portable;
#[cfg(target_feature = "simd128")]
mod simd128;

use macroblock_core::picture::{
    BandRenderer, Component, MAX_COMPONENTS, Picture, Pictures, PixelFormat, Renderer, Reshape,
    Transform, Upsampling,
};
use macroblock_core::{Plane, PlaneMut, Result};

use self::portable::MARGIN;
use crate::idct::transform_row_at;
use crate::reshape::Reshaper;
use crate::{Cpu, SimdLevel};

impl Pictures for Cpu {
    fn renderer(&self) -> Result<Box<dyn Renderer>> {
        let (strips, reshaper) = Default::default();
        Ok(Box::new(CpuRenderer { level: self.level(), strips, reshaper }))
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
        self.stride = ((component.width.div_ceil(MARGIN) + 2) | 1) * MARGIN;
        self.samples.resize(
            self.stride * (1 + component.scale.block_side() * component.layout.sampling.vertical),
            0,
        );
        self.upsampled.resize(picture_width + 2 * MARGIN, 0);
    }

    fn fill(&mut self, level: SimdLevel, component: &Component, band: usize, blocks: &Plane<i16>) {
        let (stride, width) = (self.stride, component.width);
        let side = component.scale.block_side();
        let rows = side * component.layout.sampling.vertical;
        self.top = band * rows;
        self.samples.copy_within(rows * stride.., 0);
        for (blocks, rows) in blocks.rows().zip(self.samples[stride..].chunks_mut(side * stride)) {
            let size = (width.next_multiple_of(side), stride);
            transform_row_at(
                level,
                (blocks, &component.quantisers, component.scale),
                &mut rows[MARGIN..],
                size,
            );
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
        let (index, width) = (y / component.y_ratio, component.width);
        let near = row(index);
        let far = || match y % 2 {
            0 => row(index.saturating_sub(1)),
            _ => row((index + 1).min(component.height - 1)),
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
    reshaper: Reshaper,
}

impl BandRenderer for CpuRenderer {
    fn band(
        &mut self,
        picture: &Picture,
        reshape: Option<&Reshape>,
        index: usize,
        blocks: &[Plane<'_, i16>],
        output: &mut PlaneMut<'_, u8>,
    ) -> Result<bool> {
        let (level, components) = (self.level, picture.components());
        let band_rows = picture.band_rows();
        let (top, first) = (index * band_rows, &components[0]);
        if (picture.transform(), picture.format()) == (Transform::Gray, PixelFormat::Gray)
            && (first.x_ratio, first.y_ratio) == (1, 1)
            && reshape.is_none()
        {
            let (width, stride) = (output.width(), output.stride());
            let targets =
                output.data_mut()[top * stride..].chunks_mut(first.scale.block_side() * stride);
            for (blocks, rows) in blocks[0].rows().zip(targets) {
                transform_row_at(
                    level,
                    (blocks, &first.quantisers, first.scale),
                    rows,
                    (width, stride),
                );
            }
            return Ok(true);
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
        let mut wanted = top.saturating_sub(1)..end;
        if let Some(plan @ Reshape { window, .. }) = reshape {
            if index == 0 {
                self.reshaper.start(level, plan, output)?;
            }
            wanted = wanted.start.max(window.y)..wanted.end.min(window.y + window.height);
        }
        for y in wanted {
            let mut rows: [&[u8]; MAX_COMPONENTS] = Default::default();
            for ((row, strip), component) in rows.iter_mut().zip(&mut self.strips).zip(components) {
                *row = &strip.row(level, component, y)[reshape.map_or(0, |plan| plan.window.x)..];
            }
            let convert = |target: &mut [u8]| {
                kernels::convert(level, picture.transform(), picture.format(), rows, target);
            };
            match reshape {
                Some(plan) => self.reshaper.push(level, plan, output, convert)?,
                None => convert(output.row_mut(y)),
            }
        }
        Ok(reshape.is_none_or(|plan| self.reshaper.is_smooth(plan)))
    }
}

impl CpuRenderer {
    fn render_bands(
        &mut self,
        (picture, coefficients): (&Picture, &[i16]),
        reshape: Option<&Reshape>,
        output: &mut PlaneMut<'_>,
    ) -> Result<bool> {
        let components = picture.components();
        for index in 0..picture.layout().mcu_rows() {
            let mut blocks = [components[0].layout.band(coefficients, index)?; MAX_COMPONENTS];
            for (blocks, component) in blocks.iter_mut().zip(components) {
                *blocks = component.layout.band(coefficients, index)?;
            }
            if !self.band(picture, reshape, index, &blocks[..components.len()], output)? {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

impl Renderer for CpuRenderer {
    fn render(
        &mut self,
        picture: &Picture,
        coefficients: &[i16],
        output: &mut PlaneMut<'_, u8>,
    ) -> Result<()> {
        self.render_bands((picture, coefficients), None, output).map(drop)
    }

    fn reshape(
        &mut self,
        pixels: &Plane<'_>,
        plan: &Reshape,
        output: &mut PlaneMut<'_>,
    ) -> Result<bool> {
        self.reshaper.start(self.level, plan, output)?;
        for row in plan.window_of(pixels)?.rows() {
            self.reshaper.push(self.level, plan, output, |target| target.copy_from_slice(row))?;
        }
        Ok(self.reshaper.is_smooth(plan))
    }

    fn render_reshaped(
        &mut self,
        frame: (&Picture, &[i16]),
        plan: &Reshape,
        output: &mut PlaneMut<'_>,
    ) -> Result<bool> {
        self.render_bands(frame, Some(plan), output)
    }

    fn bands(&mut self) -> Option<&mut dyn BandRenderer> {
        Some(self)
    }
}
