//! Pictures from files and bytes, one at a time or as a batch.

use std::io::Read;
use std::path::PathBuf;

use macroblock::formats::still;
use macroblock::jpeg::{
    DecodeOptions, DecodeReport, Header, Output, TensorInput, TensorOptions, TensorValue, Warnings,
};
use macroblock::{Error, Region, Result};
use pyo3::exceptions::{PyBaseException, PyValueError};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::{PyBytes, PyDict};

use crate::arrays::Array;
use crate::engine::{Engine, Open};
use crate::errors::exception;
use crate::keywords::{Keywords, Value, refusal};
use crate::pixels::{AnyArray, COLORS, Form, is_deep};
use crate::worker::{LONG, Worker, call, call_here};
use crate::{options, warnings};

/// A guess at the time for one byte of JPEG on one core, and for one file of unknown length.
const BYTE_NANOSECONDS: f64 = 20.0;
const FILE_BYTES: usize = 1 << 20;

/// A picture's bytes, or its path as a string.
pub enum File {
    Bytes(PyBackedBytes),
    Path(PathBuf),
}

impl FromPyObject<'_, '_> for File {
    type Error = PyErr;

    fn extract(given: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        match given.cast::<PyBytes>() {
            Ok(bytes) => Ok(Self::Bytes(bytes.to_owned().into())),
            Err(_) => given.extract().map(Self::Path),
        }
    }
}

/// A [`File`] that is in memory.
pub struct Loaded(File, Vec<u8>);

impl File {
    pub fn load(self, py: Python<'_>, options: &DecodeOptions) -> PyResult<Loaded> {
        let Self::Path(path) = &self else { return Ok(Loaded(self, Vec::new())) };
        // One more byte shows that the file is past the limit.
        let most = (options.max_frame_bytes() as u64).saturating_add(1);
        let read = || {
            let (file, mut data) = (std::fs::File::open(path)?, Vec::new());
            data.try_reserve_exact(file.metadata()?.len().min(most) as usize)?;
            file.take(most).read_to_end(&mut data).map(|_| data)
        };
        let data = call_here(py, || read().map_err(|it| Error::from(it).context(path.display())))?;
        Ok(Loaded(self, data))
    }

    /// `index` is its place in a batch.
    fn name(&self, index: Option<usize>) -> String {
        match (self, index) {
            (Self::Path(path), _) => path.display().to_string(),
            (_, Some(index)) => format!("picture {index}"),
            (_, None) => "the picture".to_owned(),
        }
    }
}

impl Loaded {
    pub fn data(&self) -> &[u8] {
        if let File::Bytes(bytes) = &self.0 { bytes } else { &self.1 }
    }

    pub fn name(&self) -> String {
        self.0.name(None)
    }

    pub fn named(&self, error: Error) -> Error {
        error.context(self.name())
    }
}

pub fn warn_of_damage(name: &str, damage: Warnings) {
    if !damage.is_empty() {
        warnings::damage(format!("{name}: {damage}"));
    }
}

fn decode_options(keywords: &mut Keywords<'_>) -> PyResult<DecodeOptions> {
    let output = keywords.choice("color", &COLORS)?.unwrap_or(Output::Rgb);
    Ok(options::decode(keywords)?.with_output(output))
}

#[pyfunction]
pub fn decode(engine: &Engine, file: File, options: &Bound<'_, PyDict>) -> PyResult<AnyArray> {
    let (py, mut keywords) = (options.py(), Keywords::new(options)?);
    let (options, is_deep) = (decode_options(&mut keywords)?, is_deep(&mut keywords)?);
    keywords.finish()?;
    let (open, file) = (engine.get(py)?, file.load(py, &options)?);
    let pixels = Header::read(file.data()).map_or(0, |header| header.width() * header.height());
    let seconds = open.seconds(pixels, 3.0) + open.seconds(file.data().len(), BYTE_NANOSECONDS);
    call(py, seconds, move || {
        let decoded = decode_one(&open, file.data(), &options, is_deep);
        let (array, report) = decoded.map_err(|error| file.named(error))?;
        if !report.warnings.is_empty() {
            warn_of_damage(&file.name(), report.warnings);
        }
        Ok(array)
    })
}

fn decode_one(
    Open { engine, .. }: &Open,
    data: &[u8],
    options: &DecodeOptions,
    is_deep: bool,
) -> Result<(AnyArray, DecodeReport)> {
    let is_jpeg = still::format_name(data).is_none();
    if is_deep || !is_jpeg {
        let (frame, report) = engine.decode_frame(data, options)?;
        return Ok((Form::of(options.output(), is_deep).array(&frame)?, report));
    }
    let image = engine.decode_jpeg(data, options)?;
    let (report, channels) = (image.report(), image.plane().width() / image.width());
    let mut shape = vec![image.height(), image.width()];
    shape.extend((channels > 1).then_some(channels));
    Ok((Array(image.into_vec(), shape).into(), report))
}

struct Batch {
    open: Open,
    files: Vec<File>,
    crops: Option<Vec<Region>>,
    flips: Option<Vec<bool>>,
    options: TensorOptions,
    is_float: bool,
    is_strict: bool,
}

/// The tensor, the errors by index, and the indices of pictures in which pixels are guesses.
type Decoded<E> = (AnyArray, Vec<(usize, E)>, Vec<usize>);

enum Step {
    Progress(usize),
    Done(Decoded<Error>),
}

/// A list with a value for each of `count` pictures.
fn each<T: Value>(
    keywords: &mut Keywords<'_>,
    name: &'static str,
    count: usize,
) -> PyResult<Option<Vec<T>>> {
    let Some(list) = keywords.object(name) else { return Ok(None) };
    let read = |value: PyResult<Bound<'_, PyAny>>| {
        let value = value?;
        T::read(&value).ok_or_else(|| refusal(format_args!("each of {name}"), T::WANTED, &value))
    };
    let values = list.try_iter()?.take(count + 1).map(read).collect::<PyResult<Vec<_>>>()?;
    if values.len() != count {
        let message = format!("{name} must have one item for each of the {count} pictures");
        return Err(PyValueError::new_err(message));
    }
    Ok(Some(values))
}

impl Batch {
    fn new(engine: &Engine, files: Vec<File>, options: &Bound<'_, PyDict>) -> PyResult<Self> {
        let (py, mut keywords) = (options.py(), Keywords::new(options)?);
        let decode = decode_options(&mut keywords)?;
        let is_strict = decode.strict();
        let mut options = TensorOptions::new(decode);
        options = keywords.set(options, "channels_first", TensorOptions::with_channels_first)?;
        let (mean, deviation) =
            (keywords.take::<Vec<f32>>("mean")?, keywords.take::<Vec<f32>>("std")?);
        let is_normalised = mean.is_some() || deviation.is_some();
        let is_float =
            keywords.dtype(&[("uint8", false), ("float32", true)])?.unwrap_or(is_normalised);
        if is_normalised {
            let (mean, deviation) = (mean.unwrap_or(vec![0.0]), deviation.unwrap_or(vec![1.0]));
            options = options.with_normalization(&mean, &deviation);
        }
        let crops = each(&mut keywords, "crops", files.len())?;
        let flips = each(&mut keywords, "flips", files.len())?;
        keywords.finish()?;
        Ok(Self { open: engine.get(py)?, files, crops, flips, options, is_float, is_strict })
    }

    fn seconds(&self) -> f64 {
        let bytes =
            |file: &File| if let File::Bytes(bytes) = file { bytes.len() } else { FILE_BYTES };
        self.open.seconds(self.files.iter().map(bytes).sum(), BYTE_NANOSECONDS)
    }

    fn input(&self, index: usize) -> TensorInput<'_> {
        let input = match &self.files[index] {
            File::Bytes(bytes) => TensorInput::bytes(bytes),
            File::Path(path) => TensorInput::file(path),
        };
        let input = self.crops.iter().fold(input, |input, crops| input.with_crop(crops[index]));
        input.with_flip(self.flips.as_ref().is_some_and(|flips| flips[index]))
    }

    fn run(&self, progress: &mut dyn FnMut(usize) -> Result<()>) -> Result<Decoded<Error>> {
        if self.is_float { self.run_as::<f32>(progress) } else { self.run_as::<u8>(progress) }
    }

    fn run_as<T: TensorValue>(
        &self,
        progress: &mut dyn FnMut(usize) -> Result<()>,
    ) -> Result<Decoded<Error>>
    where
        Array<T>: Into<AnyArray>,
    {
        let inputs = Vec::from_iter((0..self.files.len()).map(|index| self.input(index)));
        let tensor =
            self.open.engine.decode_tensor_inputs::<T>(&inputs, &self.options, progress)?;
        let (mut errors, mut damaged) = (Vec::new(), Vec::new());
        for (index, report) in tensor.reports().iter().enumerate() {
            match report {
                Ok(report) if report.warnings.is_empty() => {}
                Ok(report) => {
                    warn_of_damage(&self.files[index].name(Some(index)), report.warnings);
                    damaged.extend(report.warnings.changes_pixels().then_some(index));
                }
                Err(error) if self.is_strict => return Err(error.clone()),
                Err(error) => {
                    warnings::damage(format!("{error}; it is left black"));
                    errors.push((index, error.clone()));
                }
            }
        }
        let shape = tensor.shape().to_vec();
        Ok((Array(tensor.into_vec(), shape).into(), errors, damaged))
    }
}

#[pyfunction]
pub fn decode_batch(
    engine: &Engine,
    files: Vec<File>,
    progress: Option<&Bound<'_, PyAny>>,
    options: &Bound<'_, PyDict>,
) -> PyResult<Decoded<Py<PyBaseException>>> {
    let (py, batch) = (options.py(), Batch::new(engine, files, options)?);
    let (images, errors, damaged) = if progress.is_none() && batch.seconds() < LONG {
        call_here(py, || batch.run(&mut |_| Ok(())))?
    } else {
        let wants_progress = progress.is_some();
        let worker = Worker::start(move |sender| {
            let mut report = |count| match wants_progress {
                true => sender.send(Step::Progress(count)),
                false => sender.check(),
            };
            sender.send(Step::Done(batch.run(&mut report)?))
        })?;
        loop {
            match (worker.next(py)?, progress) {
                (Some(Step::Progress(count)), Some(progress)) => drop(progress.call1((count,))?),
                (Some(Step::Done(decoded)), _) => break decoded,
                _ => unreachable!("the work ends with its result or an error"),
            }
        }
    };
    let raised = |(index, error)| (index, exception(py, &error).into_value(py));
    Ok((images, errors.into_iter().map(raised).collect(), damaged))
}
