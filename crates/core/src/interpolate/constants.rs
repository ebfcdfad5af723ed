//! The numbers of the interpolation algorithm. Kernels get them under the same names.
//!
//! Motion is studied in a small copy of the luma, with 8 bits. Cells lie at every eighth corner of
//! its pixels, and a cell's patch is the 16x16 pixels around it. A cost is the sum of absolute
//! differences over every other row of a patch, so one grey level is 128. Vectors are in 32nds of a
//! small pixel.

use crate::constants::constants;

constants! {
    /// The phase of a pair's later frame. That of the earlier one is 0.
    WHOLE_PHASE = 1024;
    /// The longest component of a vector that is taken over. With it, all others fit in 16 bits.
    LONGEST = 8191;

    /// A match that costs no more than this, times a pass's distance, is left alone by that pass.
    GOOD_COST = 64;
    /// The cost of each pixel between a cell's vector and one that would replace it.
    PULL = 3;
    /// That distance counts up to this.
    FARTHEST = 512;
    /// Where costs rise by less than this beside a match, the flow's own fraction counts for more.
    FRACTION_DAMPING = 64;

    /// The scene's motion at a cell is a median of nine cells that are this far apart.
    SCENE_REACH = 8;
    /// A cell that is further than this from the scene's motion moves by itself.
    OWN_MOTION = 64;
    /// A sample looks fixed if the scene's motion changes it by this many times what standing still
    /// does, and by the next number.
    FIXED_RATIO = 3;
    /// See [`FIXED_RATIO`].
    FIXED_MARGIN = 16;
    /// The most that one sample adds to the evidence for something fixed.
    FIXED_CAP = 32;
    /// So much evidence comes about by chance.
    FIXED_CHANCE = 64;
    /// None counts if standing still costs more than this many times the match, as on a flat thing
    /// that moves by itself.
    CLEARLY_MOVES = 5;

    /// A cell is hidden in the other frame of its pair if its match there costs this more than one
    /// and a half times its match in the outer frame.
    HIDDEN_MARGIN = 192;
    /// The two matches must also disagree by more than this.
    HIDDEN_CHANGE = 128;
    /// A hidden cell's cost is this, plus twice that of its match in the outer frame.
    HIDDEN_COST = 384;
    /// A change of speed is limited to the speed plus this, so that a repeated frame stays sharp.
    CHANGE_MARGIN = 32;

    /// A cell is followed to a new frame if it moves by at most so many cells along each axis.
    LANDING_REACH = 8;
    /// The motions that a cell of a new frame considers: none, and two from each side.
    CANDIDATES = 5;
    /// A cell bears a candidate out if its vector is within this, plus an eighth of the candidate's.
    SAME_MOTION = 64;
    /// Added to each candidate's cost, so that noise does not decide.
    COST_FLOOR = 256;
    /// A candidate's cost is halved if its cells gain this much by moving by themselves.
    HALVING_GAIN = 1280;
    /// A candidate of this length does all the harm that it can to something fixed.
    FULL_HARM = 128;
    /// The cost of that harm is this times the evidence, plus a quarter of the evidence's square.
    FIXED_COST = 30;
    /// The most that it costs.
    MOST_FIXED_COST = 200_000;
    /// Candidates whose two offsets differ by no more than this in all are drawn as one.
    SAME_OFFSETS = 16;
    /// A candidate is dropped if it weighs less than so many 256ths of the best.
    LEAST_WEIGHT = 8;

    /// A frame's share of a candidate falls with its doubt, which starts at this.
    LEAST_DOUBT = 16;
    /// The doubt of the frame in which the candidate is hidden.
    HIDDEN_DOUBT = 256;
    /// The doubt for each square pixel by which the patch's centre is outside the frame.
    OUTSIDE_DOUBT = 8;
    /// With no more doubt than this, a share can be worked out in 32 bits.
    MOST_DOUBT = 4095;
}
