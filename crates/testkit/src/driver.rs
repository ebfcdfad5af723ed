//! A machine made for one test: its OpenCL drivers are copies of the C program in `driver/`.
//!
//! The switches of a driver, as `name=value`:
//!
//! | Switch | Effect |
//! |---|---|
//! | `type=cpu\|integrated`, `units=N`, `version=TEXT`, `driver=TEXT`, `platform=TEXT` | what the device says it is |
//! | `forward=LIBRARY` | the driver that runs kernels, in place of PoCL |
//! | `load=crash\|cut-list\|read-input` | what loading the library does; NVIDIA's loader cuts `OCL_ICD_FILENAMES` short, and on Windows loading waits for standard input |
//! | `buffers=logged` | each new buffer is a line of the log |
//! | `list=crash\|hang\|exit\|error\|empty\|no-platform` | what listing its devices does |
//! | `info=error\|huge` | what asking for the device's name does |
//! | `build=crash\|hang\|exit\|error`, `log=TEXT` | what compiling does, and its log |
//! | `kernel=error`, `binary=error` | kernels cannot be made; binaries are refused |
//! | `answers=wrong` | each read has one wrong bit |
//! | `skip_kernel=NAME` | that kernel's launches succeed, and do nothing |
//! | `launch=slow` | each launch takes 20 ms |
//! | `largest_buffer=N`, `largest_image=N` | more is refused |
//! | `fail_call=N`, `fail_code=N` | that call fails, counted from 1 |
//! | `lose_at_launch=N` | that launch and all later calls fail |
//! | `loss=silent` | that launch and the rest up to the next flush do nothing instead, with no error |
//! | `vme=on\|dropped\|unlisted\|no-kernel\|no-accelerator` | Intel's extension, or what is left of it |
//! | `vme_range=half-open\|short`, `vme_ties=corner`, `vme_order=nested`, `vme_rows=any`, `vme_filter=four-tap`, `vme_vectors=relative\|negated`, `vme_residual_scale=N`, `vme_offset=ignored`, `vme_arguments=slow` | how that hardware behaves |

use std::ffi::OsString;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;
use std::{env, fs};

use tempfile::TempDir;

use crate::{program, skip};

/// Tells a test that it is the copy that [`Machine::run_test`] started, and where its machine is.
const INSIDE: &str = "MACROBLOCK_TEST_MACHINE";

/// A folder with `.icd` files, drivers, device nodes and a cache, and nothing of the real machine.
pub struct Machine {
    folder: TempDir,
    library: &'static Path,
}

impl Machine {
    /// A machine with no driver yet, or a [`skip`]. The compiled driver is kept in `scratch`.
    pub fn new(scratch: &str) -> Option<Self> {
        static LIBRARY: OnceLock<Result<PathBuf, String>> = OnceLock::new();
        let compiler = program("cc")?;
        let built = LIBRARY.get_or_init(|| build(&compiler, scratch.as_ref()));
        let library = built.as_ref().map_err(|reason| skip(reason)).ok()?;
        let machine = Self { folder: TempDir::new().unwrap(), library };
        for folder in ["vendors", "vulkan", "dev/dri"] {
            fs::create_dir_all(machine.path(folder)).unwrap();
        }
        Some(machine)
    }

    /// A file or folder of the machine.
    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Installs and registers a driver. Its platform and its device are called `name`.
    pub fn driver(&self, name: &str, switches: &[&str]) -> &Self {
        let library = self.path(&format!("{name}.so"));
        fs::copy(self.library, &library).unwrap();
        self.set(name, switches).icd(name, &format!("{}\n", library.display()))
    }

    /// Changes how an installed driver behaves, leaving its library as it is.
    pub fn set(&self, name: &str, switches: &[&str]) -> &Self {
        let text = format!("name={name}\n{}\n", switches.join("\n"));
        fs::write(self.path(&format!("{name}.so.conf")), text).unwrap();
        self
    }

    /// Writes `name.icd`.
    pub fn icd(&self, name: &str, contents: &str) -> &Self {
        fs::write(self.path(&format!("vendors/{name}.icd")), contents).unwrap();
        self
    }

    /// How many lines of a driver's log start with `text`: `loaded` (into a process), `context`,
    /// `compiled`, `binary`, `launch`, `failed`, `lost` or `accelerator`.
    pub fn count(&self, name: &str, text: &str) -> usize {
        let log = fs::read_to_string(self.path(&format!("{name}.so.log"))).unwrap_or_default();
        log.lines().filter(|line| line.starts_with(text)).count()
    }

    /// A command that sees this machine in place of the real one.
    pub fn command(&self, program: impl Into<OsString>) -> Command {
        let mut command = Command::new(program.into());
        command
            .env("OCL_ICD_VENDORS", self.path("vendors"))
            .env("VK_DRIVER_FILES", self.path("vulkan"))
            .env("VK_ICD_FILENAMES", self.path("vulkan"))
            .env("MACROBLOCK_DEVICE_NODES", self.path("dev"))
            .env("XDG_CACHE_HOME", self.path("cache"))
            .env("POCL_CACHE_DIR", pocl_cache().unwrap_or_else(|| self.path("pocl")))
            // PoCL may compile for minutes on a busy machine.
            .env("MACROBLOCK_DRIVER_SECONDS", "120")
            // The tests' clips would be over before a GPU had started.
            .env("MACROBLOCK_WAIT_FOR_GPU", "1")
            .env_remove("OCL_ICD_FILENAMES")
            .env_remove("OPENCL_DYLIB_PATH");
        command
    }

    /// Runs the test called `name` again, in a process on this machine, and asserts that it passes.
    /// A process lists its drivers only once, so each machine needs its own.
    pub fn run_test(&self, name: &str) {
        let mut command = self.command(env::current_exe().unwrap());
        command
            .args(["--include-ignored", "--exact", name, "--nocapture"])
            .env(INSIDE, self.folder.path());
        let output = command.output().unwrap();
        let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        assert!(output.status.success() && text.contains(" 1 passed"), "{}\n{text}", output.status);
    }

    /// The machine's folder, in the process that [`run_test`](Self::run_test) started.
    pub fn around_this_process() -> Option<PathBuf> {
        env::var_os(INSIDE).map(PathBuf::from)
    }
}

impl Drop for Machine {
    /// Fails the test if a driver saw a rule broken or a handle leaked.
    fn drop(&mut self) {
        let files = fs::read_dir(self.folder.path()).unwrap().map(|entry| entry.unwrap().path());
        for log in files.filter(|file| file.extension() == Some("log".as_ref())) {
            let text = fs::read_to_string(&log).unwrap();
            let violations: Vec<_> = text.lines().filter(|l| l.starts_with("violation")).collect();
            if !violations.is_empty() {
                eprintln!("{}: {violations:#?}", log.display());
                assert!(std::thread::panicking(), "the test driver saw its rules broken");
            }
        }
    }
}

/// Where PoCL keeps its kernels on the real machine. Sharing them saves compiling them again.
fn pocl_cache() -> Option<PathBuf> {
    let variable = |name| env::var_os(name).map(PathBuf::from);
    let caches = variable("XDG_CACHE_HOME").or_else(|| Some(env::home_dir()?.join(".cache")));
    variable("POCL_CACHE_DIR").or_else(|| Some(caches?.join("pocl/kcache")))
}

/// Compiles the driver, unless these sources have been compiled before.
fn build(compiler: &Path, scratch: &Path) -> Result<PathBuf, String> {
    let pocl = fs::read_to_string("/etc/OpenCL/vendors/pocl.icd")
        .map_err(|_| "the test driver needs PoCL, on Linux")?;
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("driver");
    let sources = ["control.c", "forward.c", "platform.c", "vme.c"].map(|name| folder.join(name));
    let mut hasher = DefaultHasher::new();
    for file in sources.iter().chain([&folder.join("driver.h")]) {
        (fs::read(file).unwrap(), &pocl).hash(&mut hasher);
    }
    let library = scratch.join(format!("test-driver-{:016x}.so", hasher.finish()));
    if library.exists() {
        return Ok(library);
    }
    let draft = library.with_extension(std::process::id().to_string());
    let output = Command::new(compiler)
        .args(["-O2", "-Wall", "-shared", "-fPIC", "-fvisibility=hidden", "-o"])
        .arg(&draft)
        .arg(format!("-DPOCL_LIBRARY={:?}", pocl.trim()))
        .args(sources)
        .args(["-ldl", "-lpthread"])
        .output()
        .unwrap();
    let errors = String::from_utf8_lossy(&output.stderr);
    if !output.status.success() && errors.contains("cl_icd.h") && errors.contains("fatal error") {
        return Err("the test driver needs the OpenCL headers".to_owned());
    }
    assert!(output.status.success(), "the test driver does not compile:\n{errors}");
    fs::rename(draft, &library).unwrap();
    Ok(library)
}
