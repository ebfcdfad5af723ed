//! The parameters of kernels: one Rust struct, from which the others are generated.

/// The most bytes of a kernel's parameters and its header. OpenCL promises no more.
pub const MAX_PARAMETER_BYTES: usize = 960;

/// Declares structs whose fields are [`Parameter`]s. No padding is needed.
///
/// | Rust | OpenCL C | WGSL |
/// |---|---|---|
/// | `i32` | `int` | `i32` |
/// | `u32`, `usize`, `bool` | `uint` | `u32` |
/// | Two numbers | a struct of `x` and `y`; `XY(pair)` is an `int2` | `vec2` |
/// | Three or four numbers | an array | `vec4` |
/// | More numbers | an array | an array of `vec4` |
/// | Another such struct, or an array of them | the same | the same |
#[macro_export]
macro_rules! parameters {
    ($(
        $(#[$attribute:meta])*
        $visibility:vis struct $name:ident {
            $($(#[$note:meta])* $field:ident: $type:ty),* $(,)?
        }
    )*) => {$(
        $(#[$attribute])*
        #[derive(Clone, Copy, Debug)]
        $visibility struct $name {
            $($(#[$note])* $visibility $field: $type),*
        }

        impl $crate::kernel::Parameter for $name {
            const TYPE: $crate::kernel::Type = $crate::kernel::Type::Struct(
                stringify!($name),
                &[$((stringify!($field), <$type as $crate::kernel::Parameter>::TYPE)),*],
            );

            fn write(&self, words: &mut Vec<u32>) {
                $crate::kernel::align(words, 4);
                $($crate::kernel::Parameter::write(&self.$field, words);)*
                $crate::kernel::align(words, 4);
            }
        }
    )*};
}

/// The type of a parameter. It is laid out by WGSL's rules for a uniform, in both languages.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    /// A 32-bit integer.
    Signed,
    /// An unsigned one.
    Unsigned,
    /// So many numbers or structs.
    Array(&'static Type, usize),
    /// A name and fields.
    Struct(&'static str, &'static [(&'static str, Type)]),
}

impl Type {
    /// It starts at a multiple of this many words.
    pub(super) const fn alignment(self) -> usize {
        match self {
            Self::Signed | Self::Unsigned => 1,
            Self::Array(Self::Signed | Self::Unsigned, 2) => 2,
            _ => 4,
        }
    }

    /// Its size, with the padding at its end.
    pub const fn words(self) -> usize {
        let words = match self {
            Self::Signed | Self::Unsigned => 1,
            Self::Array(element, count) => element.words() * count,
            Self::Struct(_, mut fields) => {
                let mut words: usize = 0;
                while let [(_, field), rest @ ..] = fields {
                    words = words.next_multiple_of(field.alignment()) + field.words();
                    fields = rest;
                }
                words
            }
        };
        words.next_multiple_of(self.alignment())
    }
}

/// A value that a kernel can be given. Structs come from [`parameters!`].
pub trait Parameter {
    /// What kernels see.
    const TYPE: Type;

    /// Appends the value, with the padding before and after it.
    fn write(&self, words: &mut Vec<u32>);
}

/// Pads `words` to a multiple of `alignment`.
pub fn align(words: &mut Vec<u32>, alignment: usize) {
    words.resize(words.len().next_multiple_of(alignment), 0);
}

macro_rules! numbers {
    ($($number:ty: $type:ident),*) => {$(
        impl Parameter for $number {
            const TYPE: Type = Type::$type;

            fn write(&self, words: &mut Vec<u32>) {
                words.push(*self as u32);
            }
        }
    )*};
}
numbers!(i32: Signed, u32: Unsigned, usize: Unsigned, bool: Unsigned);

impl<T: Parameter, const N: usize> Parameter for [T; N] {
    const TYPE: Type = Type::Array(&T::TYPE, N);

    fn write(&self, words: &mut Vec<u32>) {
        align(words, Self::TYPE.alignment());
        self.iter().for_each(|element| element.write(words));
        align(words, Self::TYPE.alignment());
    }
}
