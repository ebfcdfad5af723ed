//! What decoding gives.

use std::fmt;

use macroblock_core::memory::zeroed;
use macroblock_core::picture::{ColorSpace, MAX_COMPONENTS};
use macroblock_core::{Plane, PlaneMut, Result};
use macroblock_jpeg::{DecodeOptions, Header, Output, Warnings};

/// How the decoding of a picture went.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct DecodeReport {
    /// The damage that the picture was decoded in spite of.
    pub warnings: Warnings,
    /// Where its entropy-coded data were decoded.
    pub entropy: EntropyPath,
}

/// Where a picture's entropy-coded data were decoded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum EntropyPath {
    /// On the host.
    #[default]
    Host,
    /// On the device of a GPU backend.
    Device,
}

/// A decoded picture that owns its bytes.
#[derive(Clone, PartialEq, Eq)]
pub struct Image {
    data: Vec<u8>,
    /// The width in bytes and the height of each plane.
    sizes: Vec<(usize, usize)>,
    width: usize,
    height: usize,
    output: Output,
    color: ColorSpace,
    icc_profile: Option<Vec<u8>>,
    pub(super) report: DecodeReport,
}

impl Image {
    pub(crate) fn empty() -> Self {
        Self {
            data: Vec::new(),
            sizes: Vec::new(),
            width: 0,
            height: 0,
            output: Output::default(),
            color: ColorSpace::Gray,
            icc_profile: None,
            report: DecodeReport::default(),
        }
    }

    /// An image of no planes, which stands for a picture that was decoded to something else.
    #[cfg(feature = "video")]
    pub(crate) fn only_report(report: DecodeReport) -> Self {
        Self { output: Output::Planes, report, ..Self::empty() }
    }

    /// Takes the shape of the picture that `header` describes, and lends its planes to `fill`.
    pub(super) fn refill<T>(
        &mut self,
        header: &Header<'_>,
        options: &DecodeOptions,
        fill: impl FnOnce(&mut [PlaneMut<'_>]) -> Result<T>,
    ) -> Result<T> {
        let header = header.with_orientation(options.orientation());
        let sizes = header.plane_sizes(options)?;
        let len = sizes.clone().map(|(width, height)| width * height).sum();
        if len != self.data.len() {
            self.data = Vec::new();
            self.data = zeroed(len)?;
        }
        self.sizes.clear();
        self.sizes.extend(sizes);
        (self.width, self.height) = header.output_size(options)?;
        (self.output, self.color) = (options.output(), header.color_space());
        self.icc_profile = header.icc_profile();

        // An array, with stand-ins for the planes that are not there, needs no allocation.
        let mut stand_ins = [[0]; MAX_COMPONENTS];
        let [a, b, c, d] = stand_ins.each_mut().map(|byte| PlaneMut::new(byte, 1, 1));
        let (mut planes, mut rest) = ([a?, b?, c?, d?], &mut self.data[..]);
        for (plane, &(width, height)) in planes.iter_mut().zip(&self.sizes) {
            let own;
            (own, rest) = rest.split_at_mut(width * height);
            *plane = PlaneMut::new(own, width, height)?;
        }
        fill(&mut planes[..self.sizes.len()])
    }

    /// Pixels in a row.
    pub fn width(&self) -> usize {
        self.width
    }

    /// Rows of pixels.
    pub fn height(&self) -> usize {
        self.height
    }

    /// What the picture was decoded to.
    pub fn output(&self) -> Output {
        self.output
    }

    /// What the file's components mean. This says what [`Output::Planes`] holds.
    pub fn color_space(&self) -> ColorSpace {
        self.color
    }

    /// The file's ICC profile, which has not been applied.
    pub fn icc_profile(&self) -> Option<&[u8]> {
        self.icc_profile.as_deref()
    }

    /// The rows from the top with no gaps, and one plane after another.
    pub fn data(&self) -> &[u8] {
        &self.data
    }

    /// Gives up the bytes.
    pub fn into_vec(self) -> Vec<u8> {
        self.data
    }

    /// The pixels, or the first of [`Output::Planes`]. The plane's width is in bytes. Calls that
    /// want luma refuse colour pixels: decode to [`Output::Gray`] for them.
    pub fn plane(&self) -> Plane<'_> {
        self.planes().next().expect("a decoded image has a plane")
    }

    /// Every plane: one for each component with [`Output::Planes`], and otherwise one.
    pub fn planes(&self) -> impl Iterator<Item = Plane<'_>> {
        let is_color = match self.output {
            Output::Gray => false,
            Output::Planes => matches!(self.color, ColorSpace::Rgb | ColorSpace::Cmyk),
            _ => true,
        };
        let mut rest = &self.data[..];
        self.sizes.iter().map_while(move |&(width, height)| {
            let plane = Plane::new(rest.split_off(..width * height)?, width, height).ok()?;
            Some(plane.with_is_color(is_color))
        })
    }

    /// The damage that the picture was decoded in spite of.
    pub fn warnings(&self) -> Warnings {
        self.report.warnings
    }

    /// How decoding went.
    pub fn report(&self) -> DecodeReport {
        self.report
    }
}

impl fmt::Debug for Image {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Image({}x{} {:?}, {:?})", self.width, self.height, self.output, self.report)
    }
}
