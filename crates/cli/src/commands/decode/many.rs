//! Separate pictures, to one array or to a file each. One that fails costs no other.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use macroblock::formats::still;
use macroblock::jpeg::{self, ColorSpace, DecodeOptions, DecodeReport, Header, TensorOptions};
use macroblock::video::Source;
use macroblock::{Engine, Error, ErrorKind};

use super::args::{Args, Format};
use crate::console::{self, Progress};
use crate::engine::EngineArgs;
use crate::failure::{About, Failure, Outcome};
use crate::memory;
use crate::output::{self, Array};

/// An array is made about so many bytes at a time. A picture for each thread may be eight times that.
const PART_BYTES: usize = 128 << 20;
const PART_PICTURES: usize = 4096;

struct Job<'a> {
    engine: Engine,
    threads: usize,
    options: DecodeOptions,
    files: &'a [PathBuf],
    progress: Progress,
    failed: AtomicUsize,
    damaged: AtomicUsize,
}

pub fn run(
    args: &Args,
    everywhere: &EngineArgs,
    (format, is_folder): (Format, bool),
    inputs: &[Source; 1],
) -> Outcome {
    let (source, is_gray) = (&inputs[0], args.gray || format == Format::Pgm);
    let mut files = args.input.files(source)?;
    files.truncate(args.frames.map_or(usize::MAX, |most| most.try_into().unwrap_or(usize::MAX)));
    let names = is_folder.then(|| names_in(&args.output, format, &files, source)).transpose()?;
    memory::blame(source);
    let output = if is_gray { jpeg::Output::Gray } else { jpeg::Output::Rgb };
    let job = Job {
        engine: everywhere.open()?,
        threads: everywhere.thread_count(),
        options: args.jpeg_options(everywhere.strict)?.with_output(output),
        files: &files,
        progress: Progress::counting("pictures", Some(files.len() as u64)),
        failed: AtomicUsize::new(0),
        damaged: AtomicUsize::new(0),
    };
    if let Some(names) = names {
        fs::create_dir_all(&args.output).about(args.output.display())?;
        job.write_files(
            &names,
            if format == Format::Png { still::Format::Png } else { still::Format::Pnm },
        )?;
        job.check_any(source)?;
    } else {
        let mut array =
            Array::new(output::create_binary(&args.output, inputs)?, Some(files.len()))?;
        let outcome = job.write_array(&mut array).and_then(|()| job.check_any(source));
        output::finish_all(outcome, [|| array.close(files.len())])?;
    }
    job.progress.finish(job.engine.last_device().unwrap_or_else(|| job.engine.device()));
    match [job.failed.into_inner(), job.damaged.into_inner()] {
        [0, 0] => Ok(()),
        [failed, damaged] => Err(Failure::Damaged(format!(
            "of {} pictures, {failed} failed and {damaged} had damage",
            files.len()
        ))),
    }
}

/// A name in `folder` for each file, with its stem. None may be another's, or an input.
fn names_in(
    folder: &Path,
    format: Format,
    files: &[PathBuf],
    source: &Source,
) -> Outcome<Vec<PathBuf>> {
    let ending = match format {
        Format::Png => ".png",
        Format::Ppm => ".ppm",
        Format::Pgm => ".pgm",
        _ => return Err(Failure::usage("a folder takes png, ppm or pgm pictures")),
    };
    let mut owners = HashMap::new();
    let name = |file| {
        let mut name = Path::file_stem(file).unwrap_or_default().to_owned();
        name.push(ending);
        let path = folder.join(&name);
        // The usual file systems there take both cases for one name.
        if cfg!(any(windows, target_vendor = "apple")) {
            name = name.to_string_lossy().to_lowercase().into();
        }
        if let Some(other) = owners.insert(name, file) {
            let [a, b, both] = [other, file, &path].map(Path::display);
            return Err(Failure::usage(format!("{a} and {b} would both be written to {both}")));
        }
        source.check_output(&path).map_err(Failure::usage).map(|()| path)
    };
    files.iter().map(PathBuf::as_path).map(name).collect()
}

impl Job<'_> {
    /// Counts a picture, and warns of its damage. An error names the file already.
    fn judge(&self, file: &Path, report: Result<DecodeReport, Error>) -> Outcome {
        self.progress.advance();
        let is_required = self.options.strict()
            || self.options.entropy() == jpeg::Entropy::Device
            || self.files.len() == 1;
        match report {
            Ok(report) if report.warnings.is_empty() => {}
            Ok(DecodeReport { warnings, .. }) => {
                console::warn(format_args!("{}: {warnings}", file.display()));
                self.damaged.fetch_add(warnings.changes_pixels().into(), Relaxed);
            }
            Err(error)
                if is_required
                    || matches!(error.kind(), ErrorKind::Device | ErrorKind::Unavailable) =>
            {
                return Err(error.into());
            }
            Err(error) => {
                console::warn(error);
                self.failed.fetch_add(1, Relaxed);
            }
        }
        Ok(())
    }

    fn check_any(&self, source: &Source) -> Outcome {
        if self.failed.load(Relaxed) == self.files.len() {
            return Err(Failure::new("none of the pictures can be decoded").about(source));
        }
        Ok(())
    }

    fn write_array(&self, array: &mut Array) -> Outcome {
        let options = TensorOptions::new(self.options.clone());
        let (mut first, mut usual) = (0, None);
        while first < self.files.len() {
            // The first picture shows how large they are.
            let count = usual.map_or(1, |shape: [usize; 3]| {
                let fitting = |bytes: usize| bytes / shape.iter().product::<usize>();
                fitting(PART_BYTES)
                    .max(fitting(8 * PART_BYTES).min(self.threads))
                    .clamp(1, PART_PICTURES)
            });
            let files = &self.files[first..self.files.len().min(first + count)];
            let tensor = self.engine.decode_tensor_files::<u8>(files, &options)?;
            files
                .iter()
                .zip(tensor.reports())
                .try_for_each(|(file, report)| self.judge(file, report.clone()))?;
            if let Some(good) = tensor.reports().iter().position(Result::is_ok) {
                let [_, shape @ ..] = tensor.shape();
                let [height, width, _] = *usual.get_or_insert(shape);
                if usual != Some(shape) {
                    let message = format!(
                        "it is {}x{}, but another is {width}x{height}: resize them",
                        shape[1], shape[0]
                    );
                    return Err(Failure::new(message).about(files[good].display()));
                }
                array.append(first, tensor.shape(), |file| Ok(file.write_all(tensor.data())?))?;
            }
            first += files.len();
        }
        Ok(())
    }

    /// Each thread compresses what it has decoded, which takes as long.
    fn write_files(&self, names: &[PathBuf], format: still::Format) -> Outcome {
        let failure = OnceLock::new();
        self.engine.for_each(names.len(), |index| {
            if failure.get().is_none()
                && let Err(cause) = self.write_file(&self.files[index], &names[index], format)
            {
                drop(failure.set(cause));
            }
        });
        failure.into_inner().map_or(Ok(()), Err)
    }

    fn write_file(&self, file: &Path, name: &Path, format: still::Format) -> Outcome {
        let failed = |error: Error| self.judge(file, Err(error.context(file.display())));
        let (mut data, most) =
            (Vec::new(), (self.options.max_frame_bytes() as u64).saturating_add(1));
        if let Err(error) = File::open(file).and_then(|file| file.take(most).read_to_end(&mut data))
        {
            return failed(error.into());
        }
        let write = |report, write: &dyn Fn(&mut output::Output) -> macroblock::Result<()>| {
            let mut output = output::create(name, &[])?;
            write(&mut output)?;
            output::finish(output).and_then(|()| self.judge(file, Ok(report)))
        };
        // Most pictures need not be split into the planes of a frame.
        let Some(header) = Header::read(&data).ok().filter(|header| header.bit_depth() == 8) else {
            return match self.engine.decode_frame(&data, &self.options) {
                Ok((frame, report)) => write(report, &|output| format.write(output, &frame)),
                Err(error) => failed(error),
            };
        };
        let output = if header.color_space() == ColorSpace::Gray {
            jpeg::Output::Gray
        } else {
            self.options.output()
        };
        match self.engine.decode_jpeg(&data, &self.options.clone().with_output(output)) {
            Ok(image) => write(image.report(), &|output| {
                format.write_pixels(
                    output,
                    &image.plane(),
                    image.plane().width() / image.width(),
                    image.icc_profile(),
                )
            }),
            Err(error) => failed(error),
        }
    }
}
