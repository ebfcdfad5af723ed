//! The caller's own predictors, read pair by pair from a `.npy` or `.npz` file.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek};
use std::path::Path;

use macroblock::formats::numpy::{self, ArrayReader};
use macroblock::video::Source;
use macroblock::{Error, ErrorKind, Grid, MotionStream, MotionVector, Result, limits};

type Array = ArrayReader<Box<dyn Read>>;

pub struct Predictors {
    name: String,
    array: Array,
    /// `None` if one field serves every pair.
    pairs: Option<u64>,
    pairs_read: u64,
    vectors: Vec<MotionVector>,
}

fn refusal(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::InvalidData, message)
}

impl Predictors {
    /// Opens an array of (x, y) in pixels, with one for each block of `grid` in each pair.
    /// `one_pair` says that the frames were chosen, so that a clip's predictors would not line up.
    /// `looks_ahead` says that the reference of each pair is its later frame.
    pub fn open(
        path: &Path,
        source: &Source,
        grid: Grid,
        one_pair: bool,
        looks_ahead: bool,
    ) -> crate::failure::Outcome<Self> {
        let named = |error: Error| error.context(source);
        let array = open_vectors(path, source, looks_ahead).map_err(named)?;
        let (rows, columns) = (grid.rows, grid.columns);
        let field = [rows as u64, columns as u64, 2];
        let pairs = match array.shape() {
            shape if shape == field => None,
            [pairs, shape @ ..] if shape == field => (*pairs != 1).then_some(*pairs),
            shape => Err(named(refusal(format!(
                "its shape is {shape:?}, but this search needs [{rows}, {columns}, 2] or \
                 [pairs, {rows}, {columns}, 2]"
            ))))?,
        };
        if let Some(pairs) = pairs.filter(|_| one_pair) {
            let message = format!("it has predictors for {pairs} pairs, but this search has one");
            return Err(named(refusal(message)).into());
        }
        let vectors = vec![MotionVector::ZERO; rows * columns];
        Ok(Self { name: source.to_string(), array, pairs, pairs_read: 0, vectors })
    }

    pub fn next_pair(&mut self) -> Result<&[MotionVector]> {
        self.read_pair().map_err(|error| error.context(&self.name))?;
        Ok(&self.vectors)
    }

    /// Gives `stream` the predictors of the pair that its next frame completes.
    pub fn set_next(&mut self, stream: &mut MotionStream) -> Result<()> {
        stream.set_predictors(Some(self.next_pair()?)).map_err(|error| error.context(&self.name))
    }

    fn read_pair(&mut self) -> Result<()> {
        if self.pairs == Some(self.pairs_read) {
            let pairs = self.pairs_read;
            return Err(refusal(format!(
                "it has predictors for {pairs} pairs, but the clip has more"
            )));
        }
        if self.pairs.is_some() || self.pairs_read == 0 {
            for vector in &mut self.vectors {
                let mut component = || quarter_pixels(self.array.next_value()?);
                *vector = MotionVector::new(component()?, component()?);
            }
        }
        self.pairs_read += 1;
        Ok(())
    }
}

/// An earlier run's archive says which way it looked, and must agree with `looks_ahead`.
fn open_vectors(path: &Path, source: &Source, looks_ahead: bool) -> Result<Array> {
    let file = (!source.is_standard_input()).then(|| File::open(path)).transpose()?;
    let archive = match file {
        Some(file) if file.metadata()?.is_file() => file,
        pipe => {
            let pipe = pipe.map_or(Box::new(io::stdin()) as Box<dyn Read>, |pipe| Box::new(pipe));
            let mut pipe = BufReader::new(pipe);
            if !pipe.fill_buf()?.starts_with(b"P") {
                return numpy::open(pipe, "vectors");
            }
            // The frames' numbers come after the vectors.
            let mut copy = tempfile::tempfile()?;
            io::copy(&mut pipe, &mut copy)?;
            copy
        }
    };
    let array = |name: &str| {
        (&archive).rewind()?;
        numpy::open(BufReader::new(archive.try_clone()?), name)
    };
    let first = |name: &str| {
        array(name).ok().filter(|numbers| numbers.shape().len() == 1)?.next_value().ok()
    };
    if let Some((frame, reference)) = first("frame").zip(first("reference"))
        && frame != reference
        && (reference > frame) != looks_ahead
    {
        let [own, wanted] =
            [!looks_ahead, looks_ahead].map(|it| if it { "forward" } else { "backward" });
        return Err(refusal(format!(
            "its vectors point {own} in time, but this search looks {wanted}: use the same \
             --direction in both runs"
        )));
    }
    array("vectors")
}

fn quarter_pixels(pixels: f64) -> Result<i16> {
    let limit = f64::from(limits::MAX_MOTION);
    if !(-limit..=limit).contains(&pixels) {
        return Err(refusal(format!("a predictor of {pixels} is not within {limit} pixels")));
    }
    Ok((4.0 * pixels).round() as i16)
}
