//! A picture's scans, located but not decoded, for a device to decode.

use arrayvec::ArrayVec;
use macroblock_core::idct::Scale;
use macroblock_core::picture::Picture;
use macroblock_core::picture::{CodedComponent, CodedFrame, CodedScan, HuffmanCode};
use macroblock_core::{Error, ErrorKind, Result};

use crate::parser::Parser;
use crate::tables::HuffmanSpec;
use crate::{DecodeOptions, Encoded, FieldOrder, Header, Steps, damaged};

/// A frame, or one field of a frame.
#[derive(Clone, Debug)]
pub struct CodedField<'a> {
    /// Its scans and its picture.
    pub frame: CodedFrame<'a>,
    /// If it is one of two fields: its first row, 0 or 1.
    pub first_row: Option<usize>,
}

/// A frame, or its two fields.
pub type CodedFields<'a> = ArrayVec<CodedField<'a>, 2>;

impl<'a> Encoded<'a> {
    /// Checks all that lies before the first scan's data. Later damage is only a warning.
    #[doc(hidden)]
    pub fn check_headers(self, options: &DecodeOptions) -> Result<()> {
        let end = self.fields().map_or(self.data().len(), |(second, _)| second);
        let parser = Parser::new(&self.data()[..end], options)?;
        Steps { reshape: None, ..Header::read(self)?.steps(options, Scale::Full)? }
            .plan(&parser)
            .map(drop)
    }

    /// Finds the scans of a sequential Huffman picture whose segments are in good order. Resizing
    /// starts from no smaller scale than `least`.
    #[doc(hidden)]
    pub fn locate_scans(self, options: &DecodeOptions, least: Scale) -> Result<CodedFields<'a>> {
        let steps = Header::read(self)?.steps(options, least)?;
        let locate = |data, options| locate(data, options, &steps);
        let Some((split, order)) = self.fields() else {
            let whole = CodedField { frame: locate(self.data(), options)?, first_row: None };
            return Ok(ArrayVec::from_iter([whole]));
        };
        if steps.reshape.is_some() {
            return Err(Error::new(
                ErrorKind::Unsupported,
                "the picture's fields have to be woven first",
            ));
        }
        let (earlier, later) = self.data().split_at(split);
        let (one, other) = (locate(earlier, options)?, locate(later, options)?);
        let shape = |picture: &Picture| (*picture.layout(), picture.transform());
        if shape(&one.picture) != shape(&other.picture) {
            return Err(damaged("the two fields differ in format"));
        }
        let first = usize::from(order == FieldOrder::BottomFirst);
        let field = |(frame, row)| CodedField { frame, first_row: Some(row) };
        Ok([(one, first), (other, 1 - first)].map(field).into())
    }
}

fn locate<'a>(data: &'a [u8], options: &DecodeOptions, steps: &Steps) -> Result<CodedFrame<'a>> {
    let mut parser = Parser::new(data, options)?;
    if parser.frame.progressive || parser.frame.arithmetic || parser.frame.depth > 8 {
        let coding = match (parser.frame.progressive, parser.frame.arithmetic) {
            (true, _) => "progressive",
            (_, true) => "arithmetic-coded",
            _ => "12-bit",
        };
        return Err(Error::new(ErrorKind::Unsupported, format!("the picture is {coding}")));
    }
    let mut scans = ArrayVec::new();
    loop {
        let components = parser.scan.components().iter().map(|component| {
            let codes = [
                code(&parser.tables.dc, component.dc_slot)?,
                code(&parser.tables.ac, component.ac_slot)?,
            ];
            Ok(CodedComponent { index: component.index, codes })
        });
        let components = components.collect::<Result<_>>()?;
        let restart_interval = parser.tables.restart_interval;
        let scan = CodedScan { components, restart_interval, data: parser.skip_scan() };
        scans.try_push(scan).map_err(|_| damaged("a component is in more than one scan"))?;
        if !parser.next_scan()? {
            break;
        }
    }
    match parser.segments.warnings {
        found if found.is_empty() => {
            steps.plan(&parser).map(|(picture, reshape)| CodedFrame { picture, reshape, scans })
        }
        found => Err(damaged(format!("the picture is damaged: {found}"))),
    }
}

fn code(class: &[Option<HuffmanSpec>], slot: usize) -> Result<HuffmanCode> {
    let spec = class.get(slot).and_then(Option::as_ref);
    let spec = spec.ok_or_else(|| damaged("a scan's Huffman table is missing"))?;
    Ok(HuffmanCode { counts: spec.counts, symbols: spec.symbols })
}
