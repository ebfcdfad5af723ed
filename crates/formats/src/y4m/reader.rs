//! Frames from a Y4M stream.

use std::fmt;
use std::io::{self, BufRead, BufReader, IoSliceMut, Read, Seek};

use arrayvec::ArrayVec;
use macroblock_core::frame::{Frame, FrameLayout};
use macroblock_core::{ElementType, Error, PlaneBuf, PlaneMut, Result, Sample};

use super::header::SIGNATURE;
use super::odd_chroma::OddChroma;
use super::{Header, MARKER, MAX_HEADER_BYTES, check_size};
use crate::alpha::read_alpha;
use crate::{damaged, past_limit};

/// Rows that one read fills, so that a padded plane costs few system calls and no copy.
const ROWS_AT_ONCE: usize = 1080;

/// Reads frames, each as soon as it is whole. An alpha plane is dropped.
pub struct Reader<R> {
    input: BufReader<R>,
    /// Passes over bytes, or fails with `UnexpectedEof`.
    skip: fn(&mut BufReader<R>, u64) -> io::Result<()>,
    header: Header,
    frame_bytes: u64,
    /// Whether the latest frame was transparent, if frames have an alpha plane.
    transparent: Option<bool>,
    /// For the clips that FFmpeg may have written wrongly.
    odd_chroma: Option<OddChroma>,
    line: Vec<u8>,
    frames: u64,
    truncated: bool,
}

impl<R: Read + Seek> Reader<R> {
    /// Like [`new`](Self::new), for a file: planes that are not asked for are never read.
    ///
    /// # Errors
    /// As for [`new`](Self::new).
    pub fn seekable(input: R) -> Result<Self> {
        let skip = |input: &mut BufReader<R>, bytes: u64| {
            // Seeking past the end succeeds, so the last byte is read.
            input.seek_relative(bytes as i64 - 1)?;
            input.read_exact(&mut [0])
        };
        Ok(Self { skip, ..Self::new(input)? })
    }
}

impl<R: Read> Reader<R> {
    /// Reads the header. `input` needs no buffer of its own.
    ///
    /// # Errors
    /// The input is not Y4M, its frames are past the [limits](macroblock_core::limits), or reading fails.
    pub fn new(input: R) -> Result<Self> {
        let (mut input, mut line) = (BufReader::new(input), Vec::new());
        input.by_ref().take(SIGNATURE.len() as u64).read_to_end(&mut line)?;
        if line != SIGNATURE.as_bytes() {
            return Err(damaged(format!("not a Y4M stream: it does not start with {SIGNATURE}")));
        }
        if !read_line(&mut input, &mut line)? {
            return Err(damaged("the input ends inside the Y4M header"));
        }
        let (header, alpha) = Header::parse(&String::from_utf8_lossy(&line))?;
        let sizes = header.plane_sizes().chain(header.plane_sizes().take(alpha.into()));
        let samples: u64 = sizes.map(|(width, height)| (width * height) as u64).sum();
        let frame_bytes = samples * header.format().element().bytes() as u64;
        let (odd_chroma, frames, truncated) = (OddChroma::of(&header), 0, false);
        Ok(Self {
            input,
            skip: discard,
            header,
            frame_bytes,
            transparent: alpha.then_some(false),
            odd_chroma,
            line,
            frames,
            truncated,
        })
    }

    /// What all frames share.
    pub fn header(&self) -> &Header {
        &self.header
    }

    /// Whether the input ended inside a frame. The whole frames before it have been delivered.
    pub fn is_truncated(&self) -> bool {
        self.truncated
    }

    /// Makes `frame` the next frame, with its layout, number and time. Returns false at the end.
    ///
    /// # Errors
    /// The frame's marker is missing, reading fails, or memory ran out.
    pub fn read(&mut self, frame: &mut Frame) -> Result<bool> {
        self.read_as(self.header.layout(), frame)
    }

    /// Like [`read`](Self::read), but passes over the chroma.
    ///
    /// # Errors
    /// As for [`read`](Self::read).
    pub fn read_luma(&mut self, frame: &mut Frame) -> Result<bool> {
        self.read_as(self.header.layout().luma(), frame)
    }

    fn read_as(&mut self, layout: FrameLayout, frame: &mut Frame) -> Result<bool> {
        frame.set_layout(layout)?;
        let (frames, seconds) = self.header.frame_rate();
        (frame.number, frame.damaged, frame.icc_profile) = (self.frames, false, None);
        frame.time = self.frames as f64 * f64::from(seconds) / f64::from(frames);
        let is_whole = match layout.format.element() {
            ElementType::U8 => self.read_planes(frame.planes_mut::<u8>()?),
            _ => self.read_planes(frame.planes_mut::<u16>()?),
        };
        frame.transparent = self.transparent == Some(true);
        is_whole
    }

    /// Reads the next frame into planes from [`Header::new_frame`]. Returns false at the end.
    ///
    /// # Errors
    /// As for [`read_planes`](Self::read_planes).
    pub fn read_frame<T: Sample>(&mut self, frame: &mut [PlaneBuf<T>]) -> Result<bool> {
        self.read_planes(frame.iter_mut().map(PlaneBuf::as_plane_mut))
    }

    /// Reads as many planes of the next frame as are given, and passes over the others. So luma
    /// can go straight to `MotionStream::input_buffer`.
    /// Returns false at the end, where the planes may hold part of a frame.
    ///
    /// # Errors
    /// The planes do not fit the header, in which case nothing is read; the frame's marker is
    /// missing; or reading fails.
    pub fn read_planes<'a, T: Sample>(
        &mut self,
        planes: impl IntoIterator<Item = PlaneMut<'a, T>>,
    ) -> Result<bool> {
        self.header.format().check_sample::<T>()?;
        let (mut sizes, mut checked) = (self.header.plane_sizes(), ArrayVec::<_, 3>::new());
        for plane in planes {
            let size = sizes.next().ok_or_else(|| Error::invalid("the clip has fewer planes"))?;
            check_size((plane.width(), plane.height()), size)?;
            checked.push(plane);
        }
        if !self.read_marker()? {
            return Ok(false);
        }
        let mut left = self.frame_bytes;
        for (index, mut plane) in checked.into_iter().enumerate() {
            let read = match &mut self.odd_chroma {
                Some(chroma) if index > 0 => {
                    chroma.read_plane(&mut self.input, index - 1, plane.as_bytes_mut())
                }
                _ => read_rows(&mut self.input, plane.as_bytes_mut()),
            };
            if !self.is_whole(read)? {
                return Ok(false);
            }
            if cfg!(target_endian = "big") {
                for row in plane.as_bytes_mut().rows_mut() {
                    row.chunks_exact_mut(size_of::<T>()).for_each(<[u8]>::reverse);
                }
            }
            left -= (plane.width() * plane.height() * size_of::<T>()) as u64;
        }
        let skipped = match &mut self.odd_chroma {
            Some(chroma) => chroma.pass_over(&mut self.input, left),
            None if self.transparent.is_some() && sizes.next().is_none() => {
                read_alpha(&mut self.input, left as usize, 8).map(|it| self.transparent = Some(it))
            }
            None if left > 0 => (self.skip)(&mut self.input, left),
            None => Ok(()),
        };
        self.frames += 1;
        self.is_whole(skipped)
    }

    /// Reads the line that starts a frame, or returns false at the end.
    fn read_marker(&mut self) -> Result<bool> {
        self.line.clear();
        self.line.extend(self.odd_chroma.iter_mut().flat_map(OddChroma::take_overrun));
        self.input
            .by_ref()
            .take((MARKER.len() - self.line.len()) as u64)
            .read_to_end(&mut self.line)?;
        // Text tools leave a line end after the last frame.
        if self.line.len() < MARKER.len() && self.line.trim_ascii().is_empty() {
            return Ok(false);
        }
        if !MARKER.starts_with(&self.line) {
            return Err(damaged(format!(
                "frame {} does not start with FRAME: the stream is damaged, or its frames are \
                 not {} as its header says",
                self.frames,
                self.header.format()
            )));
        }
        self.truncated = !read_line(&mut self.input, &mut self.line)?;
        Ok(!self.truncated)
    }

    fn is_whole(&mut self, read: io::Result<()>) -> Result<bool> {
        match read {
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => self.truncated = true,
            other => other?,
        }
        Ok(!self.truncated)
    }
}

impl<R> fmt::Debug for Reader<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Reader({})", self.header)
    }
}

/// Returns false if the input ends before the line does.
fn read_line(input: &mut impl BufRead, line: &mut Vec<u8>) -> Result<bool> {
    line.clear();
    input.take(MAX_HEADER_BYTES as u64).read_until(b'\n', line)?;
    let whole = line.ends_with(b"\n");
    if !whole && line.len() == MAX_HEADER_BYTES {
        return Err(past_limit("a Y4M header", MAX_HEADER_BYTES));
    }
    Ok(whole)
}

fn read_rows(input: &mut impl Read, mut plane: PlaneMut<'_, u8>) -> io::Result<()> {
    if plane.stride() == plane.width() {
        return input.read_exact(plane.data_mut());
    }
    let mut rows = plane.rows_mut();
    while rows.len() > 0 {
        let count = rows.len().min(ROWS_AT_ONCE);
        let mut slices: [_; ROWS_AT_ONCE] =
            std::array::from_fn(|_| IoSliceMut::new(rows.next().unwrap_or_default()));
        let mut unfilled = &mut slices[..count];
        while !unfilled.is_empty() {
            match input.read_vectored(unfilled) {
                Ok(0) => return Err(io::ErrorKind::UnexpectedEof.into()),
                Ok(bytes) => IoSliceMut::advance_slices(&mut unfilled, bytes),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
    }
    Ok(())
}

fn discard<R: Read>(input: &mut BufReader<R>, bytes: u64) -> io::Result<()> {
    if io::copy(&mut input.take(bytes), &mut io::sink())? < bytes {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    Ok(())
}
