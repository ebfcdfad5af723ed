//! Results and errors, as JavaScript gets them.

use js_sys::{Float32Array, Object, Reflect};
use macroblock::{Error, Result};
use macroblock_core::memory::refill;
use wasm_bindgen::JsValue;

pub(crate) type Answer<T> = Result<T, Thrown>;

/// An error that is thrown as its `kind` and `message`.
pub struct Thrown(Error);

impl From<Error> for Thrown {
    fn from(error: Error) -> Self {
        Self(error)
    }
}

impl From<Thrown> for JsValue {
    fn from(Thrown(error): Thrown) -> Self {
        let (kind, message) = (format!("{:?}", error.kind()), error.to_string());
        object([("kind", kind.into()), ("message", message.into())])
    }
}

/// A plain object, without the properties that are undefined.
pub(crate) fn object<const N: usize>(properties: [(&str, JsValue); N]) -> JsValue {
    let object = Object::new();
    for (name, value) in properties.iter().filter(|(_, value)| !value.is_undefined()) {
        Reflect::set(&object, &JsValue::from_str(name), value).expect("a new object is writable");
    }
    object.into()
}

/// A `Float32Array` with `N` numbers for each item.
pub(crate) fn floats<const N: usize>(
    items: impl ExactSizeIterator<Item = [f32; N]>,
) -> Result<JsValue> {
    let mut numbers = Vec::new();
    refill(&mut numbers, items)?;
    Ok(Float32Array::from(numbers.as_flattened()).into())
}
