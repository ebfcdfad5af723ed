//! The inverse DCT calls of an [`Engine`].

use macroblock_core::idct::{Coefficients, Idct, QuantTable, Scale, check_resident};
use macroblock_core::{Backend, Element, PlaneMut, Result};

use crate::select::{Work, missing, work};
use crate::{DevicePlanes, Engine};

fn idct_of(backend: &dyn Backend) -> Result<&dyn Idct> {
    backend.idct().ok_or_else(|| missing(backend, "inverse DCT"))
}

impl Engine {
    /// Dequantises and transforms blocks to 8-bit samples, as a JPEG decoder does.
    ///
    /// The output's last column and row of blocks may be partial.
    ///
    /// ```
    /// use macroblock::{Coefficients, Engine, PlaneBuf};
    ///
    /// let mut block = [0; 64];
    /// block[0] = 10;
    /// let mut samples = PlaneBuf::new(8, 8)?;
    /// Engine::new().idct(&Coefficients::new(&block, 1, 1, &[16; 64])?, &mut samples.as_plane_mut())?;
    /// assert_eq!(samples.data(), [128 + 10 * 16 / 8; 64]);
    /// # Ok::<(), macroblock::Error>(())
    /// ```
    ///
    /// # Errors
    /// The blocks do not cover the output exactly, or the device fails with no fallback.
    pub fn idct(&self, input: &Coefficients<'_>, output: &mut PlaneMut<'_, u8>) -> Result<()> {
        self.transform(input, output, |idct, output| idct.samples(input, output))
    }

    /// Like [`idct`](Self::idct), to 4x4, 2x2 or 1x1 samples a block, as `djpeg -scale` does.
    ///
    /// ```
    /// use macroblock::{Coefficients, Engine, PlaneBuf, Scale};
    ///
    /// let (mut block, mut samples) = ([0; 64], PlaneBuf::new(2, 2)?);
    /// block[0] = 10;
    /// let input = Coefficients::new(&block, 1, 1, &[16; 64])?;
    /// Engine::new().idct_scaled(&input, Scale::Quarter, &mut samples.as_plane_mut())?;
    /// assert_eq!(samples.data(), [128 + 10 * 16 / 8; 4]);
    /// # Ok::<(), macroblock::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`idct`](Self::idct).
    pub fn idct_scaled(
        &self,
        input: &Coefficients<'_>,
        scale: Scale,
        output: &mut PlaneMut<'_, u8>,
    ) -> Result<()> {
        input.check_covers_at(scale, output)?;
        let work = Work::new(&work::SCALED_IDCT, 64 * (input.columns() * input.rows()) as u64);
        self.shared.selector.run(work, |backend| idct_of(&**backend)?.scaled(input, scale, output))
    }

    /// Like [`idct`](Self::idct), to signed residuals: no 128 is added and nothing is clamped.
    ///
    /// ```
    /// use macroblock::{Coefficients, Engine, PlaneBuf};
    ///
    /// let (mut block, mut residuals) = ([0; 64], PlaneBuf::new(8, 8)?);
    /// block[0] = -100;
    /// let input = Coefficients::new(&block, 1, 1, &[16; 64])?;
    /// Engine::new().idct_residuals(&input, &mut residuals.as_plane_mut())?;
    /// assert_eq!(residuals.data(), [-100 * 16 / 8; 64]);
    /// # Ok::<(), macroblock::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`idct`](Self::idct).
    pub fn idct_residuals(
        &self,
        input: &Coefficients<'_>,
        output: &mut PlaneMut<'_, i16>,
    ) -> Result<()> {
        self.transform(input, output, |idct, output| idct.residuals(input, output))
    }

    fn transform<T: Element>(
        &self,
        input: &Coefficients<'_>,
        output: &mut PlaneMut<'_, T>,
        call: impl Fn(&dyn Idct, &mut PlaneMut<'_, T>) -> Result<()>,
    ) -> Result<()> {
        input.check_covers(output)?;
        let size = 64 * (input.columns() * input.rows()) as u64;
        let work = Work::new(&work::IDCT, size);
        self.shared.selector.run(work, |backend| call(idct_of(&**backend)?, output))
    }
}

impl DevicePlanes<i16> {
    /// Starts to transform each of these planes into the same slot of `output`: to samples if it
    /// holds `u8`, to residuals if `i16`. Each row here is one row of 64-coefficient blocks.
    ///
    /// ```
    /// use macroblock::{Engine, PlaneBuf};
    ///
    /// let engine = Engine::new();
    /// let blocks = engine.device_planes::<i16>(2 * 64, 1, 1)?;
    /// let mut samples = engine.device_planes::<u8>(16, 8, 1)?;
    /// blocks.idct(&[1; 64], &mut samples)?;
    /// let mut copy = PlaneBuf::new(16, 8)?;
    /// samples.download(0, &mut copy.as_plane_mut())?;
    /// assert_eq!(copy.data(), [128; 128]);
    /// # Ok::<(), macroblock::Error>(())
    /// ```
    ///
    /// # Errors
    /// The sets do not fit each other, or the device fails.
    pub fn idct<T: Element>(
        &self,
        quant_table: &QuantTable,
        output: &mut DevicePlanes<T>,
    ) -> Result<()> {
        check_resident(&*self.planes, &*output.planes)?;
        output.check_backend(&self.backend)?;
        idct_of(&*self.backend)?.resident(&*self.planes, quant_table, &mut *output.planes)
    }
}
