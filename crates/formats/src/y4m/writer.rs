//! Frames to a Y4M stream.

use std::io::Write;

use macroblock_core::frame::{Channels, Frame, FrameLayout, Range};
use macroblock_core::{Error, Plane, PlaneBuf, Result, Sample};

use super::{Header, check_size};

/// Writes frames, and flushes after each so that a player sees it at once.
///
/// The file gets only layouts that FFmpeg reads. Other depths are scaled up to the next one that
/// it knows (14-bit grey to 16 bits), 4:4:0 becomes 4:4:4, and deep 4:1:1 becomes 4:2:2.
#[derive(Debug)]
pub struct Writer<W> {
    output: W,
    header: Header,
    /// The layout in the file.
    stored: FrameLayout,
    /// For frames that have to be converted.
    converted: Option<Frame>,
}

impl<W: Write> Writer<W> {
    /// Writes the header.
    ///
    /// # Errors
    /// Writing fails.
    pub fn new(mut output: W, header: &Header) -> Result<Self> {
        let portable = header.portable()?;
        output.write_all(format!("{portable}\n").as_bytes())?;
        Ok(Self { output, header: header.clone(), stored: portable.layout(), converted: None })
    }

    /// Writes a frame. It is converted if its size, depth, channels or range are not the clip's.
    ///
    /// # Errors
    /// Writing fails, or memory ran out.
    pub fn write(&mut self, frame: &Frame) -> Result<()> {
        let (own, stored) = (frame.layout(), self.stored);
        let is_unlabelled =
            stored.color.range == Range::Unspecified && own.channels == Channels::Gray;
        let has_range = is_unlabelled || own.is_full_range() == stored.is_full_range();
        if own.has_planes_of(&stored) && has_range {
            return put(&mut self.output, &stored, frame.bytes());
        }
        let converted = match &mut self.converted {
            Some(converted) => converted,
            empty => empty.insert(Frame::new(stored)?),
        };
        frame.convert_into(converted)?;
        put(&mut self.output, &stored, converted.bytes())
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
        if self.stored == self.header.layout() {
            return put(&mut self.output, &self.stored, planes.map(|plane| plane.as_bytes()));
        }
        let mut frame = Frame::new(self.header.layout())?;
        frame
            .bytes_mut()
            .zip(planes)
            .try_for_each(|(mut to, from)| to.copy_from(&from.as_bytes()))?;
        self.write(&frame)
    }

    /// Gives back the output.
    pub fn into_inner(self) -> W {
        self.output
    }
}

/// Writes one frame from the bytes of its planes.
fn put<'a>(
    output: &mut impl Write,
    layout: &FrameLayout,
    planes: impl Iterator<Item = Plane<'a, u8>>,
) -> Result<()> {
    output.write_all(b"FRAME\n")?;
    for plane in planes {
        if cfg!(target_endian = "big") {
            let samples = plane.rows().flat_map(|row| row.chunks(layout.format.element().bytes()));
            let swapped: Vec<u8> = samples.flat_map(|s| s.iter().rev().copied()).collect();
            output.write_all(&swapped)?;
        } else if plane.stride() == plane.width() {
            output.write_all(plane.data())?;
        } else {
            plane.rows().try_for_each(|row| output.write_all(row))?;
        }
    }
    Ok(output.flush()?)
}
