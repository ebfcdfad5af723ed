//! Reading and writing YUV4MPEG2, the uncompressed video format that FFmpeg and players pipe.
//!
//! A frame is a [`Frame`](macroblock_core::frame::Frame), or a list of planes: luma, then Cb and Cr
//! unless the clip is grey.
//!
//! ```
//! # mod macroblock { pub use macroblock_core::{*, motion::Subsampling}; pub use macroblock_formats::y4m; }
//! use macroblock::{FrameFormat, Subsampling, y4m};
//!
//! let header = y4m::Header::new(FrameFormat::new(6, 4, 8)?, Some(Subsampling::Chroma420))?;
//! let mut frame = header.new_frame::<u8>()?;
//! frame[0].data_mut().fill(200);
//! let mut file = Vec::new();
//! y4m::Writer::new(&mut file, &header)?.write_frame(&frame)?;
//!
//! let mut reader = y4m::Reader::new(&file[..])?;
//! let mut copy = reader.header().new_frame::<u8>()?;
//! assert!(reader.read_frame(&mut copy)?);
//! assert_eq!(copy, frame);
//! assert!(!reader.read_frame(&mut copy)?);
//! # Ok::<(), macroblock::Error>(())
//! ```

mod header;
mod odd_chroma;
mod reader;
mod writer;

pub use header::Header;
use macroblock_core::{Error, Result};
pub use reader::Reader;
pub use writer::Writer;

const MARKER: &[u8] = b"FRAME";

/// The longest header line of a clip or a frame, in bytes.
const MAX_HEADER_BYTES: usize = 1 << 20;

fn check_size(found: (usize, usize), expected: (usize, usize)) -> Result<()> {
    let ((width, height), (across, down)) = (found, expected);
    if found != expected {
        let message = format!("a {width}x{height} plane does not match one of {across}x{down}");
        return Err(Error::invalid(message));
    }
    Ok(())
}
