//! The `.icd` files that register drivers with the loader, which skips a bad one in silence.

use std::ffi::OsStr;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::{env, fmt, fs};

use macroblock_core::discovery::{Problem, ProblemKind};

use crate::cl::{Driver, Platform};

/// Windows keeps its drivers in the registry, and macOS has one.
const HAS_ICD_FILES: bool = cfg!(all(unix, not(target_vendor = "apple")));

pub(crate) const INSTALL_DRIVER: &str = "install the GPU's OpenCL driver (on Debian and Ubuntu: \
    nvidia-opencl-icd, intel-opencl-icd or mesa-opencl-icd), or give the container the GPU";

/// One driver that the loader is told to load. It displays as its file and its library.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Registration {
    /// The `.icd` file, unless the environment names the library itself.
    file: Option<PathBuf>,
    /// What the file holds, less one line feed; or why it cannot be read.
    library: Result<String, String>,
}

/// Where the loader looks: a folder, one `.icd` file or one library.
fn vendors() -> PathBuf {
    let set = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let folder = set("OPENCL_VENDOR_PATH").unwrap_or_else(|| "/etc/OpenCL/vendors".into());
    match set("OCL_ICD_VENDORS") {
        Some(path) if is_icd(&path) && folder.join(&path).exists() => folder.join(path),
        Some(path) => path,
        None => folder,
    }
}

fn is_icd(path: &Path) -> bool {
    path.extension() == Some("icd".as_ref())
}

/// The registered drivers, in a fixed order. This loads none of them.
pub fn registrations() -> Vec<Registration> {
    let vendors = vendors();
    match fs::read_dir(&vendors) {
        _ if !HAS_ICD_FILES => Vec::new(),
        Ok(entries) => {
            let paths = entries.flatten().map(|entry| entry.path());
            let mut files: Vec<_> = paths.filter(|path| is_icd(path)).collect();
            files.sort();
            files.into_iter().map(Registration::read).collect()
        }
        Err(_) if is_icd(&vendors) => vec![Registration::read(vendors)],
        Err(_) if vendors.to_string_lossy().contains(".so") => {
            vec![Registration { file: None, library: Ok(vendors.to_string_lossy().into_owned()) }]
        }
        Err(_) => Vec::new(),
    }
}

/// The problem of a machine that has a loader and nothing for it to load.
pub(crate) fn no_driver() -> Problem {
    let mut reason =
        "clGetPlatformIDs finds no platform (CL_PLATFORM_NOT_FOUND_KHR, -1001)".to_owned();
    if HAS_ICD_FILES {
        reason += &format!(": there is no .icd file in {}", vendors().display());
    }
    Problem::new(ProblemKind::NoDriver, reason, INSTALL_DRIVER)
}

impl Registration {
    fn read(file: PathBuf) -> Self {
        let mut text = String::new();
        let read = fs::File::open(&file).and_then(|file| file.take(4096).read_to_string(&mut text));
        let line = |_| text.strip_suffix('\n').unwrap_or(&text).to_owned();
        Self { library: read.map(line).map_err(|error| error.to_string()), file: Some(file) }
    }

    /// Loads the driver, or says why the loader cannot have. `trim` is for loaders that forgive
    /// white space.
    pub(crate) fn platforms(&self, trim: bool) -> Result<Vec<Platform>, Problem> {
        let source = self.file.as_deref().unwrap_or("OCL_ICD_VENDORS".as_ref()).display();
        let broken = |fault: &str, remedy: &str| {
            Problem::new(ProblemKind::BrokenRegistration, format!("{source} {fault}"), remedy)
        };
        let reinstall = "install that driver again, or remove the file if the driver is gone";
        let text = self.library.as_ref().map_err(|cause| {
            broken(
                &format!("cannot be read: {cause}"),
                "make it a text file that all users can read",
            )
        })?;
        let library = text.trim();
        if library.is_empty() {
            return Err(broken("is empty", reinstall));
        }
        if !trim && library != text {
            let fault = match text.contains('\r') {
                true => "has a Windows (CRLF) line ending",
                false => "has white space around the library's name",
            };
            return Err(broken(fault, "leave only the name and one line feed in it"));
        }
        let driver = Driver::load(OsStr::new(library))
            .map_err(|cause| broken(&format!("names {library}, {cause}"), reinstall))?;
        let platforms = driver.platforms().map_err(|error| Problem::of(&error.context(self)))?;
        if platforms.is_empty() {
            let reason = format!("the driver {self} finds no GPU of its own");
            let remedy = "if there is one, check that its kernel module is loaded";
            return Err(Problem::new(ProblemKind::NoGpu, reason, remedy));
        }
        Ok(platforms)
    }
}

impl fmt::Display for Registration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let library = self.library.as_deref().map_or("unreadable", str::trim);
        match &self.file {
            Some(file) => write!(f, "{} ({library})", file.display()),
            None => f.write_str(library),
        }
    }
}
