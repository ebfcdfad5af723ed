//! A `.npy` array of pictures, written as they come.

use std::fs::File;
use std::io::{self, BufWriter, Read, Seek, Write};

use macroblock::formats::numpy;
use macroblock::video::Output;

use crate::failure::Outcome;

pub struct Array {
    output: Output,
    /// The number of pictures, if that is known before they come.
    total: Option<usize>,
    /// Otherwise the header is written last. Pictures for a pipe wait here until then.
    waiting: Option<BufWriter<File>>,
    /// The shape of what has been written.
    shape: Option<[usize; 4]>,
}

impl Array {
    pub fn new(output: Output, total: Option<usize>) -> Outcome<Self> {
        let must_wait = total.is_none() && output.folder().is_none();
        let waiting = must_wait.then(tempfile::tempfile).transpose()?.map(BufWriter::new);
        Ok(Self { output, total, waiting, shape: None })
    }

    /// Lets `write` add pictures of this `shape` from number `first` on. Those before them that
    /// have not come are zeros.
    pub fn append(
        &mut self,
        first: usize,
        shape: [usize; 4],
        write: impl FnOnce(&mut dyn Write) -> Outcome,
    ) -> Outcome {
        let [count, height, width, channels] = shape;
        let written =
            self.shape.replace([first + count, height, width, channels]).map(|shape| shape[0]);
        if written.is_none() && self.waiting.is_none() {
            // The header's padding leaves room for any count.
            let shape = [self.total.unwrap_or(0), height, width, channels];
            self.output.write_all(&numpy::header::<u8>(&shape))?;
        }
        let target: &mut dyn Write = match &mut self.waiting {
            Some(file) => file,
            None => &mut self.output,
        };
        let missing = first.saturating_sub(written.unwrap_or(0)) as u64;
        io::copy(&mut io::repeat(0).take(missing * (height * width * channels) as u64), target)?;
        write(target)
    }

    /// The output that is still to be finished. There are `count` pictures at least.
    pub fn close(mut self, count: usize) -> Outcome<Option<Output>> {
        let Some([written, height, width, channels]) = self.shape else { return Ok(None) };
        let count = count.max(written);
        self.append(count, [0, height, width, channels], |_| Ok(()))?;
        let header = numpy::header::<u8>(&[count, height, width, channels]);
        if let Some(waiting) = self.waiting {
            let mut file = waiting.into_inner().map_err(io::IntoInnerError::into_error)?;
            file.rewind()?;
            io::copy(&mut header.chain(file), &mut self.output)?;
        } else if self.total.is_none() {
            self.output.rewind()?;
            self.output.write_all(&header)?;
        }
        Ok(Some(self.output))
    }
}
