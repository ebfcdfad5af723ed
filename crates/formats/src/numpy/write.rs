//! The values and the header of a `.npy` array.

use super::read::MAGIC;

/// The format asks that data start at a multiple of this.
const ALIGNMENT: usize = 64;
/// The most digits in the length of the first axis.
const LENGTH_DIGITS: usize = 20;

/// A number that an array can hold.
pub trait Value: Copy {
    /// NumPy's name for the type.
    const DTYPE: &str;
    /// The bytes of one value.
    type Bytes: AsRef<[u8]>;

    /// The value as a file holds it.
    fn little_endian(self) -> Self::Bytes;
}

macro_rules! values {
    ($($type:ty => $dtype:literal),*) => {$(
        impl Value for $type {
            const DTYPE: &str = $dtype;
            type Bytes = [u8; size_of::<$type>()];

            #[inline]
            fn little_endian(self) -> Self::Bytes {
                self.to_le_bytes()
            }
        }
    )*};
}
values!(u8 => "|u1", u16 => "<u2", u32 => "<u4", i16 => "<i2", i32 => "<i4", i64 => "<i8");
values!(f32 => "<f4", f64 => "<f8");

impl Value for bool {
    const DTYPE: &str = "|b1";
    type Bytes = [u8; 1];

    #[inline]
    fn little_endian(self) -> Self::Bytes {
        [self.into()]
    }
}

/// The start of a `.npy` file. The values follow it, last axis fastest. Its length does not depend
/// on that of the first axis.
pub fn header<V: Value>(shape: &[usize]) -> Vec<u8> {
    header_of(V::DTYPE, shape)
}

pub(super) fn header_of(dtype: &str, shape: &[usize]) -> Vec<u8> {
    let spare = LENGTH_DIGITS - shape.first().map_or(0, |length| length.to_string().len());
    let shape: String = shape.iter().map(|length| format!("{length}, ")).collect();
    let text = format!("{{'descr': '{dtype}', 'fortran_order': False, 'shape': ({shape}), }}");
    let (version, before) = ([1, 0], MAGIC.len() + 4);
    let width = (before + text.len() + spare + 1).next_multiple_of(ALIGNMENT) - before - 1;
    let text = format!("{text:width$}\n");
    [MAGIC, &version, &(text.len() as u16).to_le_bytes(), text.as_bytes()].concat()
}
