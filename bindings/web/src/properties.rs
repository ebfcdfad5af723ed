//! Reads the objects that callers pass, whose types nothing has checked yet.

use js_sys::{JsString, Object, Reflect};
use macroblock::{Error, Preset, Region, Result};
use wasm_bindgen::{JsCast, JsValue};

pub(crate) const PRESETS: &[(&str, Preset)] =
    &[("fast", Preset::Fast), ("balanced", Preset::Balanced), ("accurate", Preset::Accurate)];

pub(crate) struct Properties(Object);

impl Properties {
    /// Takes an object that has no other names than `known`, so that a misspelt one is not ignored.
    pub(crate) fn of(value: &JsValue, what: &str, known: &[&str]) -> Result<Self> {
        if !value.is_object() {
            return Err(Error::invalid(format!("{what} must be an object")));
        }
        let object: Object = value.clone().unchecked_into();
        let mut names = Object::keys(&object).into_iter().filter_map(|name| name.as_string());
        match names.find(|name| !known.contains(&name.as_str())) {
            Some(name) => Err(Error::invalid(format!(
                "{what} cannot have `{name}`, only {}",
                known.join(", ")
            ))),
            None => Ok(Self(object)),
        }
    }

    pub(crate) fn get(&self, name: &str) -> Option<JsValue> {
        Reflect::get(&self.0, &JsValue::from_str(name)).ok().filter(|value| !value.is_undefined())
    }

    fn read<T>(
        &self,
        name: &str,
        expected: &str,
        convert: impl Fn(&JsValue) -> Option<T>,
    ) -> Result<Option<T>> {
        let wrong = || Error::invalid(format!("`{name}` must be {expected}"));
        self.get(name).map(|value| convert(&value).ok_or_else(wrong)).transpose()
    }

    pub(crate) fn flag(&self, name: &str) -> Result<bool> {
        Ok(self.read(name, "true or false", JsValue::as_bool)?.unwrap_or(false))
    }

    pub(crate) fn whole(&self, name: &str) -> Result<Option<u32>> {
        self.read(name, "a whole number from 0 to 4294967295", |value| {
            value.as_f64().filter(|&number| number == f64::from(number as u32)).map(|n| n as u32)
        })
    }

    /// A whole number that must be there.
    pub(crate) fn size(&self, name: &str) -> Result<usize> {
        let missing = || Error::invalid(format!("`{name}` is missing"));
        Ok(self.whole(name)?.ok_or_else(missing)? as usize)
    }

    pub(crate) fn text(&self, name: &str) -> Result<Option<String>> {
        self.read(name, "a string or a number", text_of)
    }

    pub(crate) fn choice<T: Copy>(&self, name: &str, choices: &[(&str, T)]) -> Result<Option<T>> {
        let names = Vec::from_iter(choices.iter().map(|choice| choice.0)).join(", ");
        self.read(name, &format!("one of {names}"), |value| {
            let text = text_of(value)?;
            choices.iter().find(|choice| choice.0 == text).map(|choice| choice.1)
        })
    }

    pub(crate) fn nested(&self, name: &str, known: &[&str]) -> Result<Option<Self>> {
        self.get(name).map(|value| Self::of(&value, &format!("`{name}`"), known)).transpose()
    }

    pub(crate) fn region(&self, name: &str) -> Result<Option<Region>> {
        let Some(own) = self.nested(name, &["x", "y", "width", "height"])? else { return Ok(None) };
        Ok(Some(Region::new(
            own.size("x")?,
            own.size("y")?,
            own.size("width")?,
            own.size("height")?,
        )))
    }
}

fn text_of(value: &JsValue) -> Option<String> {
    match value.as_f64() {
        Some(_) => JsString::from("").concat(value).as_string(),
        None => value.as_string(),
    }
}

/// Applies a setter if its property was given.
pub(crate) fn set<O, V>(options: O, value: Option<V>, setter: fn(O, V) -> O) -> O {
    match value {
        Some(value) => setter(options, value),
        None => options,
    }
}
