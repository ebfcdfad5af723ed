//! Frames to a Y4M stream.

use std::io::Write;

use super::Header;
use crate::device_planes::check_size;
use crate::{Error, Plane, PlaneBuf, Result, Sample};

/// Writes frames, and flushes after each so that a player sees it at once.
#[derive(Debug)]
pub struct Writer<W> {
    output: W,
    header: Header,
}

impl<W: Write> Writer<W> {
    /// Writes the header.
    ///
    /// # Errors
    /// Writing fails.
    pub fn new(mut output: W, header: &Header) -> Result<Self> {
        output.write_all(format!("{header}\n").as_bytes())?;
        Ok(Self { output, header: header.clone() })
    }

    /// Writes planes such as [`Header::new_frame`] makes.
    ///
    /// # Errors
    /// As for [`write_planes`](Self::write_planes).
    pub fn write_frame<T: Sample>(&mut self, frame: &[PlaneBuf<T>]) -> Result<()> {
        self.write_planes(frame.iter().map(PlaneBuf::as_plane))
    }

    /// Writes one frame from borrowed planes.
    ///
    /// # Errors
    /// The planes do not fit the header, in which case nothing is written, or writing fails.
    pub fn write_planes<'a, T: Sample>(
        &mut self,
        planes: impl IntoIterator<Item = Plane<'a, T>, IntoIter: Clone>,
    ) -> Result<()> {
        let planes = planes.into_iter();
        self.header.format().check_sample::<T>()?;
        let (given, needed) = (planes.clone().count(), self.header.planes().count());
        if given != needed {
            let message = format!("a frame of this clip has {needed} planes, not {given}");
            return Err(Error::invalid(message));
        }
        for (plane, size) in planes.clone().zip(self.header.plane_sizes()) {
            check_size((plane.width(), plane.height()), size)?;
            self.header.format().check_depth(&plane)?;
        }
        self.output.write_all(b"FRAME\n")?;
        for plane in planes.map(|plane| plane.as_bytes()) {
            if cfg!(target_endian = "big") {
                let samples = plane.rows().flat_map(|row| row.chunks_exact(size_of::<T>()));
                let swapped: Vec<u8> = samples.flat_map(|s| s.iter().rev().copied()).collect();
                self.output.write_all(&swapped)?;
            } else if plane.stride() == plane.width() {
                self.output.write_all(plane.data())?;
            } else {
                plane.rows().try_for_each(|row| self.output.write_all(row))?;
            }
        }
        Ok(self.output.flush()?)
    }

    /// Gives back the output.
    pub fn into_inner(self) -> W {
        self.output
    }
}
