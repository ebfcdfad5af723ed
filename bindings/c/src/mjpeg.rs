//! Taking the pictures out of Motion-JPEG.

use std::ffi::{c_char, c_void};
use std::fs::File;
use std::io::{self, Cursor, Read, Seek, SeekFrom};
use std::mem::MaybeUninit;

use macroblock::jpeg::MjpegReader;
use macroblock::{Error, Result};

use crate::arguments::{create, free, given, path};
use crate::jpeg::mb_jpeg;
use crate::jpeg_options::{decode_options, mb_decode_options};
use crate::memory::array;
use crate::status::{guard_status, mb_status};

/// Gives the frames of raw or multipart Motion-JPEG, of AVI, QuickTime or MP4, or of a JPEG file. Of
/// the options that it is made with, `max_frame_bytes` applies.
pub struct mb_mjpeg_reader {
    reader: MjpegReader<Box<dyn Source>>,
    /// The file's name, which starts each message.
    name: Option<String>,
}

trait Source: Read + Seek {}

impl<T: Read + Seek> Source for T {}

struct Callback {
    read: unsafe extern "C" fn(*mut c_void, *mut u8, usize) -> isize,
    user: *mut c_void,
}

impl Read for Callback {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        // SAFETY: The caller keeps both valid for as long as the reader lives.
        let count = unsafe { (self.read)(self.user, buffer.as_mut_ptr(), buffer.len()) };
        let fitting = usize::try_from(count).ok().filter(|&count| count <= buffer.len());
        fitting.ok_or_else(|| io::Error::other(format!("the read callback gave {count}")))
    }
}

impl Seek for Callback {
    fn seek(&mut self, _: SeekFrom) -> io::Result<u64> {
        Err(io::ErrorKind::NotSeekable.into())
    }
}

/// # Safety
/// `options` is null, or is as the header describes it.
unsafe fn open(
    source: impl Source + 'static,
    name: Option<String>,
    options: *const mb_decode_options,
) -> Result<mb_mjpeg_reader> {
    // SAFETY: The caller promises it.
    let options = unsafe { decode_options(options) }?;
    let reader = MjpegReader::seekable(Box::new(source) as Box<dyn Source>, &options);
    Ok(mb_mjpeg_reader { reader: reader.map_err(|error| named(error, &name))?, name })
}

fn named(error: Error, name: &Option<String>) -> Error {
    name.iter().fold(error, Error::context)
}

/// Opens a file or a named pipe. On Windows its name is UTF-8.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mb_mjpeg_reader_open(
    file: *const c_char,
    options: *const mb_decode_options,
    reader: Option<&mut MaybeUninit<Option<Box<mb_mjpeg_reader>>>>,
) -> mb_status {
    create(reader, "reader", || {
        // SAFETY: The header asks for a string.
        let file = given(unsafe { path(file) }, "file")?;
        let name = Some(file.display().to_string());
        let file = File::open(file).map_err(|error| named(error.into(), &name))?;
        // SAFETY: The header describes the options.
        unsafe { open(file, name, options) }
    })
}

/// Reads `size` bytes at `data`, which must stay as they are until the reader is freed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mb_mjpeg_reader_from_memory(
    data: *const u8,
    size: usize,
    options: *const mb_decode_options,
    reader: Option<&mut MaybeUninit<Option<Box<mb_mjpeg_reader>>>>,
) -> mb_status {
    // SAFETY: The header describes the options, and says how long the bytes are borrowed.
    create(reader, "reader", || unsafe {
        open(Cursor::new(array(data, size, "data")?), None, options)
    })
}

/// Reads through a callback, which puts up to `size` bytes in `buffer` and returns their number: 0
/// at the end, and -1 for an error. It is called only during calls on the reader. It cannot seek, so
/// a QuickTime or MP4 file must have its index first.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mb_mjpeg_reader_new(
    read: Option<unsafe extern "C" fn(user: *mut c_void, buffer: *mut u8, size: usize) -> isize>,
    user: *mut c_void,
    options: *const mb_decode_options,
    reader: Option<&mut MaybeUninit<Option<Box<mb_mjpeg_reader>>>>,
) -> mb_status {
    create(reader, "reader", || {
        let source = Callback { read: given(read, "read")?, user };
        // SAFETY: The header describes the options.
        unsafe { open(source, None, options) }
    })
}

/// Waits for the next frame, or gives MB_EMPTY at the end. Its bytes are lent until the next call on
/// the reader. A lost frame has none, so that decoding it fails and later frames keep their places.
///
/// After MB_ERROR_LIMIT_EXCEEDED the reader goes on with the next frame. After MB_ERROR_IO, or
/// MB_ERROR_INVALID_DATA for a file that is shorter than it says, it is at its end.
#[unsafe(no_mangle)]
pub extern "C" fn mb_mjpeg_reader_next(
    reader: Option<&mut mb_mjpeg_reader>,
    jpeg: Option<&mut MaybeUninit<mb_jpeg>>,
) -> mb_status {
    guard_status(|| {
        let (mb_mjpeg_reader { reader, name }, jpeg) =
            (given(reader, "reader")?, given(jpeg, "jpeg")?);
        let Some(frame) = reader.next_frame().map_err(|error| named(error, name))? else {
            return Ok(mb_status::MB_EMPTY);
        };
        jpeg.write(mb_jpeg::of(frame));
        Ok(mb_status::MB_OK)
    })
}

/// Frees a reader, and closes its file.
#[unsafe(no_mangle)]
pub extern "C" fn mb_mjpeg_reader_free(reader: Option<Box<mb_mjpeg_reader>>) {
    free(reader);
}
