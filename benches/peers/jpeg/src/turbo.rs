//! libjpeg-turbo's decoder, loaded at run time so that several versions can be compared.

use std::ffi::{OsStr, c_int, c_ulong, c_void};

use libloading::Library;

const PIXEL_FORMAT_RGB: c_int = 0;
const ACCURATE_DCT: c_int = 4096;

type Init = unsafe extern "C" fn() -> *mut c_void;
type Destroy = unsafe extern "C" fn(*mut c_void) -> c_int;
type Decompress = unsafe extern "C" fn(
    *mut c_void,
    *const u8,
    c_ulong,
    *mut u8,
    c_int,
    c_int,
    c_int,
    c_int,
    c_int,
) -> c_int;

/// A TurboJPEG decompressor.
pub struct Turbo {
    pub name: String,
    handle: *mut c_void,
    decompress: Decompress,
    destroy: Destroy,
    _library: Library,
}

impl Turbo {
    /// The system's library, and those that `MACROBLOCK_TURBOJPEG` lists as `PATH` would.
    pub fn all() -> Vec<Self> {
        let listed = std::env::var_os("MACROBLOCK_TURBOJPEG");
        let mut paths = vec!["libturbojpeg.so.0".into()];
        paths.extend(listed.iter().flat_map(std::env::split_paths));
        let load = |path: &std::path::PathBuf| {
            let turbo = Self::load(path.as_os_str());
            turbo
                .inspect_err(|error| macroblock_testkit::skip(&format!("libjpeg-turbo: {error}")))
                .ok()
        };
        paths.iter().filter_map(load).collect()
    }

    fn load(path: &OsStr) -> Result<Self, libloading::Error> {
        let file = std::path::Path::new(path).file_name().unwrap_or(path);
        // SAFETY: the types are those of turbojpeg.h, and the library outlives the pointers.
        unsafe {
            let library = Library::new(path)?;
            Ok(Self {
                name: format!("libjpeg-turbo ({})", file.display()),
                decompress: *library.get(b"tjDecompress2")?,
                destroy: *library.get(b"tjDestroy")?,
                handle: library.get::<Init>(b"tjInitDecompress")?(),
                _library: library,
            })
        }
    }

    /// Decodes to RGB, as `djpeg -dct int` does.
    pub fn decode(&self, file: &[u8], width: usize, rgb: &mut [u8]) {
        let (len, height) = (file.len() as c_ulong, (rgb.len() / 3 / width) as c_int);
        let (file, rgb, width) = (file.as_ptr(), rgb.as_mut_ptr(), width as c_int);
        // SAFETY: the library writes at most `width` x `height` pixels, which `rgb` has room for.
        let status = unsafe {
            let format = PIXEL_FORMAT_RGB;
            (self.decompress)(self.handle, file, len, rgb, width, 0, height, format, ACCURATE_DCT)
        };
        assert_eq!(status, 0, "{} failed", self.name);
    }
}

impl Drop for Turbo {
    fn drop(&mut self) {
        // SAFETY: the handle came from this library, and is not used again.
        unsafe { (self.destroy)(self.handle) };
    }
}
