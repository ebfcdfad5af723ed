//! Which colours samples stand for, in the code points of ITU-T H.273 that video files share.

/// Which samples are black and white.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Range {
    /// The file does not say. YCbCr is then limited, and grey and RGB are full.
    #[default]
    Unspecified,
    /// Luma from 16 to 235 and chroma from 16 to 240, at 8 bits: most video.
    Limited,
    /// All values, as in JPEG.
    Full,
}

macro_rules! code_points {
    ($(#[$doc:meta])* $name:ident { $($(#[$what:meta])* $constant:ident = $code:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub struct $name(pub u8);

        impl $name {
            /// The file does not say.
            pub const UNSPECIFIED: Self = Self(2);
            $($(#[$what])* pub const $constant: Self = Self($code);)*
        }

        impl Default for $name {
            fn default() -> Self {
                Self::UNSPECIFIED
            }
        }
    };
}

code_points! {
    /// How YCbCr was made from RGB. An unspecified matrix is taken for BT.601, as FFmpeg takes it.
    Matrix {
        /// High-definition video.
        BT709 = 1,
        /// JPEG, and standard-definition video with 625 lines.
        BT601 = 5,
        /// The same weights, as video with 525 lines names them.
        SMPTE170M = 6,
        /// Luma, green and orange.
        YCGCO = 8,
        /// Ultra-high-definition video.
        BT2020 = 9,
    }
}

code_points! {
    /// How light became samples. It is passed on, and never applied.
    Transfer {
        /// Video of standard dynamic range.
        BT709 = 1,
        /// Photos and screens.
        SRGB = 13,
        /// HDR10's perceptual quantiser.
        PQ = 16,
        /// Hybrid log-gamma.
        HLG = 18,
    }
}

code_points! {
    /// Which red, green and blue are meant. They are passed on, and never applied.
    Primaries {
        /// High-definition video and sRGB.
        BT709 = 1,
        /// Ultra-high-definition video.
        BT2020 = 9,
        /// Display P3.
        P3 = 12,
    }
}

/// A frame's colour description.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Color {
    /// Which samples are black and white.
    pub range: Range,
    /// How YCbCr was made from RGB.
    pub matrix: Matrix,
    /// How light became samples.
    pub transfer: Transfer,
    /// Which red, green and blue are meant.
    pub primaries: Primaries,
}

impl Color {
    /// What JPEG's YCbCr means.
    pub const JPEG: Self = Self::new(Range::Full, Matrix::BT601);

    /// A description with unspecified transfer and primaries.
    pub const fn new(range: Range, matrix: Matrix) -> Self {
        Self { range, matrix, transfer: Transfer::UNSPECIFIED, primaries: Primaries::UNSPECIFIED }
    }
}
