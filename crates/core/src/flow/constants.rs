//! The numbers of the flow algorithm. Kernels get them under the same names.
//!
//! Samples have 12 bits, so a grey level is 16. A cell is 4x4 pixels of its level, and its patch is
//! the 8x8 pixels around it. A cell's vector is in whole pixels while it is being matched, and in
//! eighths after that. Dense vectors are in 256ths, and their corrections in 1024ths.

use crate::constants::constants;

constants! {
    /// What a sample of average contrast is moved from 128 by.
    CONTRAST_GAIN = 40;
    /// Added to the average contrast, so that faint noise is not raised to the level of texture.
    CONTRAST_FLOOR = 32;

    /// The most pixels around a prediction in which every vector is tried.
    WINDOW = 6;
    /// The cost of a patch whose centre leaves the frame: that of a poor match.
    OUTSIDE_COST = 1000;
    /// The cost of each pixel between a vector and one of its four neighbours.
    SMOOTHNESS = 12;
    /// Distances count up to this many pixels, so that edges of objects are not smoothed away.
    FARTHEST = 24;
    /// A cell counts as still if its parent's vector is no longer than this.
    STILL_PARENT = 3;
    /// On the top level, zero costs three quarters less, up to this much. Little of any noise is left
    /// there, so a patch that matches this well where it is has nothing else to go by.
    FAINT_COST = 900;

    /// How far a trusted patch's centre stays from the frame's edges.
    TRUSTED_MARGIN = 3;
    /// How many pixels the reverse vector may miss by, along each axis.
    AGREEMENT = 2;
    /// In a still place, a match further off than a pixel is trusted only if it costs at most so many
    /// 16ths of the SAD at zero. The best of a window of mere noise costs more.
    CLEAR_GAIN = 9;
    /// How sharp the cost's minimum must be along its blunter axis, in 256ths of the other one's
    /// sharpness. Stripes fail this.
    ROUNDNESS = 24;
    /// What a strong match needs on top of that, in 256ths of its cost.
    STRONG_BLUNTER = 10;
    /// What a strong match needs along its sharper axis, in 256ths of its cost. Noise fails this.
    STRONG_SHARPER = 112;
    /// A zero vector gets a fraction only if the costs beside it differ by this many 256ths of its own.
    SIGNIFICANT_SLOPE = 100;
    /// A neighbour supports a vector if it is at most this far from it.
    NEAR = 20;
    /// A cell is fully trusted if it and this many of its eight neighbours are strong and near.
    STRONG_SUPPORT = 6;
    /// It is half trusted if that holds for this many, with weak matches counted too.
    WEAK_SUPPORT = 5;

    /// The weight at the start of a ray.
    RAY_WEIGHT = 1 << 15;
    /// The 256ths of a ray's weight that are left after each step.
    RAY_FADE = 230;
    /// Each grey level between two steps adds this many 256ths to the divisor of the weight.
    RAY_EDGE = 12;
    /// The 256ths of a sample's weight that its ray loses, so that near cells hide far ones.
    RAY_SHADOW = 48;
    /// Half-trusted cells count only in this many steps of a ray: they average, but never extrapolate.
    WEAK_STEPS = 3;
    /// Added to the variance of a fit's positions, in 16ths of a square cell.
    FIT_DAMPING = 3;
    /// In the second fit, a sample that the first one missed by this much has half its weight.
    FIT_TOLERANCE = 12;
    /// A still cell that matched zero stays there, unless the fit is longer than this.
    STILL_FIT = 32;
    /// The longest component of a filled vector. With it, every vector of a cell fits in 16 bits.
    LONGEST_FIT = 4095;

    /// A match replaces its fit if its error is lower by a quarter, by this, and by the next.
    KEEP_MARGIN = 768;
    /// The margin for each eighth of a pixel between the two.
    KEEP_DISTANCE = 32;
    /// A pixel may take one cell's vector if that is further than this from the blend of four.
    PICK_SPREAD = 512;
    /// It does if the error is lower than five eighths of the blend's by this.
    PICK_MARGIN = 320;

    /// The weight of constant gradients. Each preset has its own weight for constant brightness.
    GRADIENT_WEIGHT = 80;
    /// Added to the strength of a gradient constraint, so that faint ones count less.
    GRADIENT_FLOOR = 96;
    /// The same for brightness.
    BRIGHTNESS_FLOOR = 640;
    /// Below this residual a constraint's penalty is quadratic, and above it linear.
    RESIDUAL_KNEE = 64;
    /// The weight of smooth flow.
    LINK_WEIGHT = 48;
    /// The knee of its penalty, and of the pull towards zero.
    LINK_KNEE = 4;
    /// Flow that is shorter than this is pulled to zero, as hard as the cell is noisy.
    STILL_FLOW = 64;
    /// The most noise that counts there.
    STILL_NOISE = 128;
    /// Over-relaxation, in 512ths.
    RELAXATION = 960;
    /// The passes over half of the pixels in one refinement.
    HALF_SWEEPS = 8;
    /// The longest component of one refinement's correction.
    LONGEST_STEP = 1024;

    /// A pixel is hidden if the two directions disagree by more than this, in 32nds of a pixel,
    /// plus a sixteenth of its vector.
    HIDDEN = 48;
}

/// The eight neighbours of a cell. Of candidates that cost the same, the first wins.
pub const NEIGHBOURS: [(i32, i32); 8] =
    [(-1, 0), (1, 0), (0, -1), (0, 1), (-1, -1), (1, -1), (-1, 1), (1, 1)];

/// How many cells away the steps of a ray are.
pub const RAY_STEPS: [i32; 11] = [1, 2, 3, 4, 6, 8, 11, 16, 22, 32, 45];
