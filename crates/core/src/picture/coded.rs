//! A sequential Huffman frame whose headers have been read.

use arrayvec::ArrayVec;

use super::layout::MAX_COMPONENTS;
use super::plan::Picture;
use super::reshape::Reshape;

/// A Huffman code, as a DHT segment gives it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct HuffmanCode {
    /// How many codes have each length from 1 to 16.
    pub counts: [u8; 16],
    /// Their symbols, in the order of the codes.
    pub symbols: [u8; 256],
}

/// One component of a scan.
#[derive(Clone, Debug)]
pub struct CodedComponent {
    /// Its place in the frame.
    pub index: usize,
    /// Its DC code and its AC code.
    pub codes: [HuffmanCode; 2],
}

/// One scan.
#[derive(Clone, Debug)]
pub struct CodedScan<'a> {
    /// What it holds, in its own order.
    pub components: ArrayVec<CodedComponent, MAX_COMPONENTS>,
    /// MCUs between restart markers, or 0.
    pub restart_interval: usize,
    /// The bytes between its header and the next marker that is no restart marker.
    pub data: &'a [u8],
}

/// One frame, and the picture to make of it.
#[derive(Clone, Debug)]
pub struct CodedFrame<'a> {
    /// The steps that follow entropy decoding.
    pub picture: Picture,
    /// What is done to the pixels of `picture`, if they are not the output as they are.
    pub reshape: Option<Reshape>,
    /// Its scans, which hold each component once.
    pub scans: ArrayVec<CodedScan<'a>, MAX_COMPONENTS>,
}

impl CodedFrame<'_> {
    /// The width in bytes and the height of the output.
    pub fn plane_size(&self) -> (usize, usize) {
        let own = (self.picture.row_bytes(), self.picture.height());
        self.reshape.as_ref().map_or(own, Reshape::plane_size)
    }
}
