//! Declaring the numbers of an algorithm once, for the host and for kernels.

macro_rules! constants {
    ($($(#[$comment:meta])* $name:ident = $value:expr;)*) => {
        $($(#[$comment])* pub const $name: i32 = $value;)*
        /// Each constant with its name.
        pub const ALL: &[(&str, i64)] = &[$((stringify!($name), $name as i64)),*];
    };
}
pub(crate) use constants;
