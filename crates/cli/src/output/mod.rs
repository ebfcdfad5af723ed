//! Outputs that are either whole or not there, and never destroy an input.

mod array;
mod files;
mod names;
mod target;
mod video;

use std::path::Path;

pub use macroblock::video::Output;
use macroblock::video::Source;

pub use self::array::Array;
pub use self::files::Files;
pub use self::names::check_names;
pub use self::target::{Format, Target};
pub use self::video::{VideoArgs, is_video};
use crate::failure::{Failure, Outcome};
use crate::interrupt;

fn refuse_inputs(path: &Path, inputs: &[Source]) -> Outcome {
    inputs.iter().try_for_each(|input| input.check_output(path)).map_err(Failure::usage)
}

/// Opens `path` for text, or standard output for `-`. It must not be one of `inputs`.
pub fn create(path: &Path, inputs: &[Source]) -> Outcome<Output> {
    refuse_inputs(path, inputs)?;
    Ok(Output::create(path)?)
}

/// The same, for bytes that would garble a terminal.
pub fn create_binary(path: &Path, inputs: &[Source]) -> Outcome<Output> {
    let output = create(path, inputs)?;
    if output.is_terminal() {
        return Err(Failure::usage("this is not text for a terminal: pipe it, or name a file"));
    }
    Ok(output)
}

/// Makes the output appear under its name, unless the run is being interrupted.
pub fn finish(mut output: Output) -> Outcome {
    output.settle()?;
    interrupt::yield_if_pending();
    Ok(output.finish()?)
}

/// Ends the run that had this `outcome`. Its outputs, which `closers` complete, appear if it
/// succeeded or only met frames of another size. Otherwise they are discarded.
pub fn finish_all<R>(
    outcome: Outcome<R>,
    closers: impl IntoIterator<Item = impl FnOnce() -> Outcome<Option<Output>>>,
) -> Outcome<R> {
    if !matches!(outcome, Ok(_) | Err(Failure::FormatChanged(_))) {
        return outcome;
    }
    // All are written out before any replaces an earlier file.
    let closed = closers.into_iter().filter_map(|close| close().transpose());
    let mut outputs = closed.collect::<Outcome<Vec<_>>>()?;
    outputs.iter_mut().try_for_each(Output::settle)?;
    interrupt::yield_if_pending();
    let Err(failure) = outcome else {
        // One that cannot replace its earlier file must not cost the others.
        let finished = Vec::from_iter(outputs.into_iter().map(finish));
        return finished.into_iter().collect::<Outcome>().and(outcome);
    };
    let kept = Vec::from_iter(outputs.into_iter().filter_map(|it| it.finish_partial().ok()));
    Err(match kept.is_empty() {
        true => failure,
        false => {
            Failure::new(format!("{failure}; the frames before that went to {}", kept.join(", ")))
        }
    })
}
