//! The caller's own predictors, read pair by pair from a `.npy` or `.npz` file.

use std::io::{BufReader, Read};
use std::path::Path;

use macroblock::{MotionVector, limits};

use crate::failure::{About, Failure, Outcome};
use crate::input::Input;
use crate::numpy::{self, ArrayReader};

pub struct Predictors {
    name: String,
    array: ArrayReader<Box<dyn Read>>,
    /// `None` if one field serves every pair.
    pairs: Option<u64>,
    pairs_read: u64,
    vectors: Vec<MotionVector>,
}

impl Predictors {
    /// Opens an array of (x, y) in pixels, with `rows` x `columns` of them for each pair.
    /// `one_pair` says that the frames were chosen, so that a clip's predictors would not line up.
    pub fn open(path: &Path, rows: usize, columns: usize, one_pair: bool) -> Outcome<Self> {
        let input = Input::open(path)?;
        let name = input.name().to_owned();
        let array = numpy::open(BufReader::new(input), "vectors").about(&name)?;
        let field = [rows as u64, columns as u64, 2];
        let pairs = match array.shape() {
            shape if shape == field => None,
            [pairs, shape @ ..] if shape == field => (*pairs != 1).then_some(*pairs),
            shape => {
                return Err(Failure::new(format!(
                    "{name}: its shape is {shape:?}, but this search needs [{rows}, {columns}, 2] \
                     or [pairs, {rows}, {columns}, 2]"
                )));
            }
        };
        if let Some(pairs) = pairs.filter(|_| one_pair) {
            let message = format!("it has predictors for {pairs} pairs, but this search has one");
            return Err(Failure::new(message).about(name));
        }
        let vectors = vec![MotionVector::ZERO; rows * columns];
        Ok(Self { name, array, pairs, pairs_read: 0, vectors })
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn next_pair(&mut self) -> Outcome<&[MotionVector]> {
        if self.pairs == Some(self.pairs_read) {
            let message =
                format!("it has predictors for {} pairs, but the clip has more", self.pairs_read);
            return Err(Failure::new(message).about(&self.name));
        }
        if self.pairs.is_some() || self.pairs_read == 0 {
            for vector in &mut self.vectors {
                let mut component = || quarter_pixels(self.array.next_value()?);
                *vector = MotionVector::new(
                    component().about(&self.name)?,
                    component().about(&self.name)?,
                );
            }
        }
        self.pairs_read += 1;
        Ok(&self.vectors)
    }
}

fn quarter_pixels(pixels: f64) -> Outcome<i16> {
    let limit = f64::from(limits::MAX_MOTION);
    if !(-limit..=limit).contains(&pixels) {
        return Err(Failure::new(format!("a predictor of {pixels} is not within {limit} pixels")));
    }
    Ok((4.0 * pixels).round() as i16)
}
