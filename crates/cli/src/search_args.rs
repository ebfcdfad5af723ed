//! The flags that describe a search.

use macroblock::{BlockSize, MotionOptions, Region};

use crate::failure::{Failure, Outcome};
use crate::values::numbers;

/// Declares the command line's names for the variants of one of the library's enums.
macro_rules! choice {
    ($name:ident for $target:ty { $($(#[$attribute:meta])* $variant:ident),* $(,)? }) => {
        #[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
        pub enum $name {
            $($(#[$attribute])* $variant),*
        }

        impl From<$name> for $target {
            fn from(choice: $name) -> Self {
                match choice {
                    $($name::$variant => Self::$variant),*
                }
            }
        }
    };
}

choice!(Search for macroblock::Search { Pyramid, Exhaustive, Hardware });
choice!(Preset for macroblock::Preset { Fast, Balanced, Accurate });
choice!(Metric for macroblock::Metric { Sad, Satd });
choice!(Direction for macroblock::Direction { Backward, Forward });
choice!(Orientation for macroblock::frame::Orientation { Upright, Stored });
choice!(Style for macroblock::draw::Style { Arrows, #[value(alias = "colour")] Color, Cost, Residual });
choice!(Subpel for macroblock::Subpel {
    #[value(name = "1")] Whole,
    #[value(name = "2")] Half,
    #[value(name = "4")] Quarter,
});

#[derive(clap::Args)]
#[command(next_help_heading = "Search")]
pub struct SearchArgs {
    /// How vectors are looked for [default: pyramid]
    #[arg(long, value_name = "NAME")]
    search: Option<Search>,
    /// How much time the pyramid search spends [default: balanced]
    #[arg(long, value_name = "NAME")]
    preset: Option<Preset>,
    /// The size of a block: each side 4, 8, 16, 32 or 64 [default: 16]
    #[arg(long, value_name = "N|WxH")]
    block: Option<BlockSize>,
    /// The longest motion, in pixels each way [default: 4096 for pyramid, else 16]
    #[arg(long, value_name = "N")]
    range: Option<u32>,
    /// Steps in a pixel [default: 4 for pyramid, else 1]
    #[arg(long, value_name = "N")]
    subpel: Option<Subpel>,
    /// How the error of a match is measured [default: sad]
    #[arg(long, value_name = "NAME")]
    metric: Option<Metric>,
    /// Pyramid: smoothness in percent [default: 100]. Exhaustive: the cost of a vector's bit [default: 0]
    #[arg(long, value_name = "N")]
    lambda: Option<u32>,
    /// Search only for the blocks that touch this rectangle
    #[arg(long, value_name = "X,Y,W,H", value_parser = numbers::<usize, 4>)]
    region: Option<[usize; 4]>,
    /// Also search the other way, and lower the confidence where the two disagree
    #[arg(long)]
    consistency: bool,
}

impl SearchArgs {
    /// `partitions` says that all partitions of each macroblock are searched.
    pub fn options(&self, partitions: bool) -> Outcome<MotionOptions> {
        let usual = if partitions { Search::Exhaustive } else { Search::Pyramid };
        let search = self.search.unwrap_or(usual);
        if partitions && (search != usual || self.block.is_some_and(|b| b != BlockSize::B16X16)) {
            return Err(Failure::usage(
                "--partitions is an exhaustive search of 16x16 macroblocks",
            ));
        }
        if self.preset.is_some() && search != Search::Pyramid {
            return Err(Failure::usage("--preset belongs to --search pyramid"));
        }
        let region = self.region.map(|[x, y, width, height]| Region::new(x, y, width, height));
        let options = MotionOptions::new().with_search(search.into());
        let options = options.with_consistency_check(self.consistency);
        let options = set(options, self.preset, MotionOptions::with_preset);
        let options = set(options, self.block, MotionOptions::with_block);
        let options = set(options, self.range, MotionOptions::with_range);
        let options = set(options, self.subpel, MotionOptions::with_subpel);
        let options = set(options, self.metric, MotionOptions::with_metric);
        let options = set(options, self.lambda, MotionOptions::with_lambda);
        let options = set(options, region, MotionOptions::with_region);
        options.validate().map_err(Failure::usage)?;
        Ok(options)
    }
}

/// Applies a setter if its flag was given.
pub fn set<O, V>(options: O, flag: Option<impl Into<V>>, setter: fn(O, V) -> O) -> O {
    match flag {
        Some(value) => setter(options, value.into()),
        None => options,
    }
}
