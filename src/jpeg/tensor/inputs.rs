//! Tensors of pictures that may still have to be read, a few at a time.

use std::path::Path;

use macroblock_core::Result;
use macroblock_core::motion::Region;
use macroblock_jpeg::Encoded;

use super::host::{Tensor, by_index, named};
use super::options::{TensorOptions, TensorValue};
use super::slots::agree_on_size;
use crate::Engine;
use crate::jpeg::calls::read_file;

/// Pictures are read and decoded about so many bytes at a time, or else one for each thread.
const WAVE_BYTES: u64 = 64 << 20;
/// Smaller ones count as this large, so that a wave of them ends soon too.
const LEAST_BYTES: u64 = 32 << 10;

/// One picture of a batch: a file, or the bytes of one.
#[derive(Clone, Copy, Debug)]
pub struct TensorInput<'a> {
    file: Option<&'a Path>,
    picture: Encoded<'a>,
    crop: Option<Region>,
    is_flipped: bool,
}

impl<'a> TensorInput<'a> {
    /// The picture in a file.
    pub fn file(path: &'a Path) -> Self {
        Self { file: Some(path), ..Self::bytes(&[]) }
    }

    /// A picture in memory.
    pub fn bytes(data: &'a [u8]) -> Self {
        Self { file: None, picture: data.into(), crop: None, is_flipped: false }
    }

    /// As [`Encoded::with_crop`].
    #[must_use]
    pub fn with_crop(self, crop: Region) -> Self {
        Self { crop: Some(crop), ..self }
    }

    /// As [`Encoded::with_flip`].
    #[must_use]
    pub fn with_flip(self, is_flipped: bool) -> Self {
        Self { is_flipped, ..self }
    }

    fn byte_count(&self) -> u64 {
        match self.file {
            Some(path) => std::fs::metadata(path).map_or(0, |facts| facts.len()),
            None => self.picture.data().len() as u64,
        }
    }

    /// The picture, where `contents` are those of its file.
    fn encoded(&self, contents: &'a [u8]) -> Encoded<'a> {
        let picture = if self.file.is_some() { contents.into() } else { self.picture };
        self.crop.into_iter().fold(picture, Encoded::with_crop).with_flip(self.is_flipped)
    }
}

impl Engine {
    /// Like [`decode_tensor`](Self::decode_tensor), reading the files too, a few at a time.
    ///
    /// # Errors
    /// As for `decode_tensor`.
    pub fn decode_tensor_files<T: TensorValue>(
        &self,
        paths: &[impl AsRef<Path> + Sync],
        options: &TensorOptions,
    ) -> Result<Tensor<T>> {
        let inputs = Vec::from_iter(paths.iter().map(|path| TensorInput::file(path.as_ref())));
        self.decode_tensor_inputs(&inputs, options, |_| Ok(()))
    }

    /// The same for a mix of files and bytes, each with its own rectangle and flip. From time to
    /// time `progress` is told how many more are done, and can stop the work with an error.
    ///
    /// # Errors
    /// `progress` fails, or as for [`decode_tensor`](Self::decode_tensor).
    pub fn decode_tensor_inputs<T: TensorValue>(
        &self,
        inputs: &[TensorInput<'_>],
        options: &TensorOptions,
        mut progress: impl FnMut(usize) -> Result<()>,
    ) -> Result<Tensor<T>> {
        let (plan, threads) = (options.plan::<T>()?, &self.shared.threads);
        let (mut size, mut reports) = (plan.decode.framing().size, Vec::new());
        let mut tensor = Tensor::<T>::new(self, &plan, inputs.len(), size)?;
        let name = |index: usize| match inputs[index].file {
            Some(path) => path.display().to_string(),
            None => by_index(index),
        };
        while reports.len() < inputs.len() {
            let (first, mut bytes) = (reports.len(), 0);
            let fits = |(index, input): &(usize, &TensorInput<'_>)| {
                bytes += input.byte_count().clamp(LEAST_BYTES, WAVE_BYTES);
                bytes <= WAVE_BYTES || *index < threads.count()
            };
            let count = inputs[first..].iter().enumerate().take_while(fits).count();
            let (wave, mut files) = (&inputs[first..][..count], vec![Ok(Vec::new()); count]);
            if wave.iter().any(|input| input.file.is_some()) {
                threads.for_each_chunk(&mut files, 1, |index, file| {
                    if let Some(path) = wave[index].file {
                        file[0] = read_file(path, &plan.decode);
                    }
                });
            }
            let contents = files.iter().map(|file| file.as_deref().unwrap_or_default());
            let pictures =
                Vec::from_iter(wave.iter().zip(contents).map(|(input, data)| input.encoded(data)));
            agree_on_size(&pictures, &plan.decode, &mut size, |index| name(first + index))?;
            if tensor.data().is_empty() {
                tensor = Tensor::new(self, &plan, inputs.len(), size)?;
                // No input so far could be read.
                let unread = first * (tensor.data().len() / inputs.len());
                tensor.values.data[..unread].fill(T::zeroed());
            }
            let start = first * (tensor.data().len() / inputs.len());
            let slots = bytemuck::cast_slice_mut(&mut tensor.values.data[start..]);
            let found = self.fill_slots(&pictures, (&plan, size), slots)?;
            reports.extend(files.into_iter().zip(found).map(|(file, report)| file.and(report)));
            progress(count)?;
        }
        tensor.reports = named(reports, name)?;
        Ok(tensor)
    }
}
