//! The types whose serialised form is that of the command line, or has to be checked.

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::frame::Ratio;
use crate::motion::{BlockSize, Region, Subpel};

/// Stores a type as a plainer one, from which `$read` makes it again or says why it cannot.
macro_rules! stored_as {
    ($type:ty, $plain:ty, $write:expr, $read:expr) => {
        impl Serialize for $type {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                let write: fn(Self) -> $plain = $write;
                write(*self).serialize(serializer)
            }
        }

        impl<'de> Deserialize<'de> for $type {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                let read: fn($plain) -> crate::Result<Self> = $read;
                read(<$plain>::deserialize(deserializer)?).map_err(D::Error::custom)
            }
        }
    };
}

stored_as!(BlockSize, String, |block| block.to_string(), |text| text.parse());

stored_as!(Ratio, (u32, u32), Self::terms, |(numerator, denominator)| {
    Self::new(numerator, denominator)
        .ok_or_else(|| crate::Error::invalid("a ratio has no term of 0"))
});

stored_as!(Region, [usize; 4], |Self { x, y, width, height }| [x, y, width, height], |[
    x,
    y,
    width,
    height,
]| Ok(
    Self::new(x, y, width, height)
));

stored_as!(Subpel, i32, |subpel| 4 / subpel.step(), |steps| match steps {
    1 => Ok(Self::Whole),
    2 => Ok(Self::Half),
    4 => Ok(Self::Quarter),
    _ => Err(crate::Error::invalid(format!("subpel is 1, 2 or 4, not {steps}"))),
});
