//! The numbers of the denoiser. Kernels get them under the same names.
//!
//! Samples of any depth are scaled to 16 bits, and so is a noise level, which is a standard
//! deviation. Weights and shares are in 256ths. A coefficient's power is its square, in 4096ths of
//! the variance that noise alone would give it. Cells are 4 luma pixels apart.

use crate::constants::constants;

constants! {
    /// Planes are mirrored at their edges, and no block reads further out than this.
    MARGIN = 16;
    /// How far a flow vector counts as differing from its cell's own, in 32nds of a pixel.
    FLOW_SPREAD = 16;

    /// Noise is measured in about this many blocks of a plane, at most.
    MEASURED_BLOCKS = 16_384;
    /// It is measured against the frames up to this far away, since the nearest are often repeats.
    MEASURED_DISTANCE = 2;
    /// The bands of frequency that have their own noise. Codecs smear it out of the finer ones.
    BANDS = 5;
    /// The ranges of brightness that have their own noise.
    TONES = 8;
    /// Blocks are ranked by their noise in so many classes, four to an octave.
    CLASSES = 64;
    /// The share of the blocks that is taken to have true motion.
    QUIET_SHARE = 90;
    /// Blocks up to this many classes above those count too. Noise alone seldom goes further.
    EXTRA_CLASSES = 2;
    /// The share of a band's detail that is taken to leak into its noise through imperfect motion.
    LEAK = 80;
    /// A block's noise counts up to this many times all that the block holds. It is more than once
    /// because a codec smooths some frames, and leaves the noise in their neighbours.
    OWN_RATIO = 3;
    /// Each tone starts with this many blocks that have the noise of the whole plane.
    PRIOR_BLOCKS = 16;
    /// No tone has more than this many times the noise of the whole plane.
    TONE_RATIO = 3;
    /// A block has so many pairs of samples that are two rows apart. A pair is calm if it differs by
    /// less than a quarter of the block's noise, with this much to spare for rounding.
    PAIRS = 48;
    CALM_MARGIN = 128;
    /// What changes is detail if the share of calm pairs, times band 0 over band 2, reaches the first
    /// figure. It is noise if that is lower by the second. White noise gives about 35.
    DETAIL_SIGN = 136;
    DOUBT = 32;
    /// From this share of calm pairs on, there is no white noise under such detail either.
    MOSTLY_CALM = 96;
    /// Noise whose bands add up to no more than this is believed anyway, as removing it does no harm.
    HARMLESS = 6 * 256;
    /// The highest noise level, and the largest coefficient that counts towards one.
    MOST_NOISE = 32_767;
    /// The most by which a band's coefficients are raised to make the noise white.
    MOST_WHITENING = 2047;

    /// What the mean power of a difference of two blocks is from noise alone, in 256ths.
    EXPECTED_ERROR = 512;
    /// Below this error a block repeats the other's noise, so averaging them gains nothing.
    REPEAT_ERROR = 64;
    /// What a neighbour's weight loses with each frame of distance.
    FADE = 14;
    /// A coefficient of a difference with this much power is a real change, and is left out.
    CHANGE_POWER = 30 * 4096;
    /// Its share rises by this many 16,384ths with each unit of power below that.
    CHANGE_SLOPE = 43;

    /// The first shrinking drops coefficients below this many 16ths of the noise's power.
    THRESHOLD = 136;
    /// The second one is a Wiener filter for this many 16ths of it.
    WIENER = 13;
}

/// Interpolation weakens the finer bands of a neighbour's noise. At half a pixel along both axes,
/// the factor from a difference to one frame's noise rises by this many 1024ths.
pub const BLUR_LOSS: [i32; BANDS as usize] = [0, 0, 24, 72, 168];

/// How far left and up each grid of blocks is moved. The first 2, 4 and 8 are spread evenly too.
#[rustfmt::skip]
pub const GRID_OFFSETS: [[i32; 2]; 16] = [
    [0, 0], [4, 4], [2, 6], [6, 2], [1, 3], [5, 7], [3, 1], [7, 5],
    [0, 4], [4, 0], [2, 2], [6, 6], [1, 7], [5, 3], [3, 5], [7, 1],
];
