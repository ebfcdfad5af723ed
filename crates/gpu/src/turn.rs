//! Brings pictures upright on the device.

use macroblock_core::frame::Turn;
use macroblock_core::memory::Planes;
use macroblock_core::{Error, Result};

use crate::executor::Extent;
use crate::kernel::{Binding, Kernel};
use crate::planes::GpuPlanes;

crate::parameters! {
    struct Turning {
        /// The turned picture: its size, the bytes of a pixel, and the words from row to row.
        row_bytes: usize,
        height: usize,
        channels: usize,
        pitch: usize,
        /// Its pixel (x, y) is at byte `origin + x * x_step + y * y_step` of the stored one.
        origin: i32,
        x_step: i32,
        y_step: i32,
    }
}

/// Groups are nearly square in pixels, so that reading columns uses whole cache lines too.
static TURN: Kernel<Turning> =
    Kernel::new("turn", &[macroblock_kernels::TURN], &[macroblock_shaders::TURN])
        .bindings(&[Binding::read("stored"), Binding::write("turned")])
        .group(8, 16)
        .trusted();

impl GpuPlanes {
    /// Starts to turn some of these planes, whose pixels have `channels` bytes, into `target`.
    /// Each job is a slot here, its turn, and a slot there.
    pub fn turn_into(
        &self,
        target: &Self,
        channels: usize,
        mut jobs: impl Iterator<Item = (usize, Turn, usize)>,
    ) -> Result<()> {
        let (gpu, own, shape) = (self.gpu(), self.shape(), target.shape());
        let (size, program) = ((own.row_bytes() / channels, own.height), gpu.compile(&TURN, &[])?);
        gpu.run(|launches| {
            jobs.try_for_each(|(from, turn, to)| {
                if turn.size(size.0, size.1) != (shape.row_bytes() / channels, shape.height) {
                    return Err(Error::invalid("the planes do not have the turned size"));
                }
                let byte_of = |x, y| {
                    let (x, y) = turn.stored_point((x, y), size);
                    (x * channels as isize + y * self.pitch() as isize) as i32
                };
                let parameters = Turning {
                    row_bytes: shape.row_bytes(),
                    height: shape.height,
                    channels,
                    pitch: target.pitch() / 4,
                    origin: byte_of(0, 0),
                    x_step: byte_of(1, 0) - byte_of(0, 0),
                    y_step: byte_of(0, 1) - byte_of(0, 0),
                };
                let extent = Extent::items(&program, shape.row_bytes().div_ceil(4), shape.height);
                let views = [self.slots().only(from), target.slots().only(to)];
                launches.launch(&program, &parameters, extent, &views)
            })
        })
    }
}
