//! The keyword arguments of a call, from which each part takes its own.

use std::fmt::Display;

use macroblock::frame::Ratio;
use macroblock::video::parse_frame_rate;
use macroblock::{Region, Scale};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict, PyString};

pub struct Keywords<'py> {
    pub py: Python<'py>,
    given: Vec<(String, Bound<'py, PyAny>)>,
    known: Vec<&'static str>,
}

/// What an option can be.
pub trait Value: Sized {
    const WANTED: &str;

    fn read(value: &Bound<'_, PyAny>) -> Option<Self>;
}

macro_rules! plain_values {
    ($($type:ty: $wanted:literal),*) => {$(
        impl Value for $type {
            const WANTED: &str = $wanted;

            fn read(value: &Bound<'_, PyAny>) -> Option<Self> {
                value.extract().ok()
            }
        }
    )*};
}

plain_values!(
    bool: "True or False",
    u32: "a whole number from 0",
    u64: "a whole number from 0",
    usize: "a whole number from 0",
    f64: "a number",
    String: "a string",
    [usize; 2]: "(width, height) in whole numbers",
    (u16, u16): "two levels"
);

impl Value for Region {
    const WANTED: &str = "(x, y, width, height) in whole numbers from 0";

    fn read(value: &Bound<'_, PyAny>) -> Option<Self> {
        value.extract().ok().map(|[x, y, width, height]: [usize; 4]| Self::new(x, y, width, height))
    }
}

impl Value for Vec<f32> {
    const WANTED: &str = "a number, or one for each channel";

    fn read(value: &Bound<'_, PyAny>) -> Option<Self> {
        value.extract().ok().or_else(|| Some(vec![value.extract().ok()?]))
    }
}

impl Value for Ratio {
    const WANTED: &str = "frames a second, such as 60, 59.94 or Fraction(60000, 1001)";

    fn read(value: &Bound<'_, PyAny>) -> Option<Self> {
        parse_frame_rate(value.str().ok()?.to_str().ok()?)
    }
}

impl Value for Scale {
    const WANTED: &str = "1, 1/2, 1/4 or 1/8";

    fn read(value: &Bound<'_, PyAny>) -> Option<Self> {
        let text = value.cast::<PyString>().ok().and_then(|text| text.to_str().ok());
        let is_meant = |scale: &Self| match text {
            Some(text) => text == format!("1/{}", scale.divisor()),
            None => f64::read(value) == Some(1.0 / scale.divisor() as f64),
        };
        [Self::Full, Self::Half, Self::Quarter, Self::Eighth].into_iter().find(is_meant)
    }
}

/// The error for an argument that is not what is `wanted`.
pub fn refusal(name: impl Display, wanted: impl Display, value: &Bound<'_, PyAny>) -> PyErr {
    PyValueError::new_err(format!("{name} must be {wanted}, not {value:?}"))
}

impl<'py> Keywords<'py> {
    pub fn new(options: &Bound<'py, PyDict>) -> PyResult<Self> {
        let given = options.iter().map(|(name, value)| Ok((name.extract()?, value)));
        let given = given.collect::<PyResult<_>>()?;
        Ok(Self { py: options.py(), given, known: Vec::with_capacity(32) })
    }

    /// `None` stands for the default.
    pub fn object(&mut self, name: &'static str) -> Option<Bound<'py, PyAny>> {
        self.known.push(name);
        let at = self.given.iter().position(|(given, _)| given == name)?;
        Some(self.given.swap_remove(at).1).filter(|value| !value.is_none())
    }

    pub fn take<T: Value>(&mut self, name: &'static str) -> PyResult<Option<T>> {
        let read = |value| T::read(&value).ok_or_else(|| refusal(name, T::WANTED, &value));
        self.object(name).map(read).transpose()
    }

    pub fn flag(&mut self, name: &'static str) -> PyResult<bool> {
        Ok(self.take(name)?.unwrap_or(false))
    }

    /// Applies a setter if its keyword was given.
    pub fn set<O, T: Value>(
        &mut self,
        options: O,
        name: &'static str,
        setter: impl FnOnce(O, T) -> O,
    ) -> PyResult<O> {
        Ok(match self.take(name)? {
            Some(value) => setter(options, value),
            None => options,
        })
    }

    /// One of some values that have names, in any case.
    pub fn choice<T: Copy>(
        &mut self,
        name: &'static str,
        choices: &[(&str, T)],
    ) -> PyResult<Option<T>> {
        let Some(value) = self.object(name) else { return Ok(None) };
        let text = value.str()?;
        let is_named = |choice: &&(&str, T)| {
            text.to_str().is_ok_and(|text| choice.0.eq_ignore_ascii_case(text))
        };
        let wanted = || Vec::from_iter(choices.iter().map(|choice| choice.0)).join(", ");
        match choices.iter().find(is_named).filter(|_| !value.is_instance_of::<PyBool>()) {
            Some(choice) => Ok(Some(choice.1)),
            None => Err(refusal(name, format_args!("one of {}", wanted()), &value)),
        }
    }

    /// One of some types of NumPy's, by any of its spellings.
    pub fn dtype<T: Copy>(&mut self, choices: &[(&str, T)]) -> PyResult<Option<T>> {
        if let Some((_, value)) = self.given.iter_mut().find(|given| given.0 == "dtype")
            && !value.is_none()
            && let Ok(dtype) = numpy::PyArrayDescr::new(self.py, &*value)
        {
            *value = dtype.into_any();
        }
        self.choice("dtype", choices)
    }

    /// Fails if a keyword was not taken.
    pub fn finish(mut self) -> PyResult<()> {
        let Some((name, _)) = self.given.first() else { return Ok(()) };
        self.known.retain(|name| !name.starts_with('_'));
        self.known.sort_unstable();
        self.known.dedup();
        let known = self.known.join(", ");
        Err(PyTypeError::new_err(format!(
            "unexpected keyword argument '{name}'; with this input, the call takes {known}"
        )))
    }
}
