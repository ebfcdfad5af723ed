//! Walks through a file's segments, from scan to scan.

use arrayvec::ArrayVec;
use macroblock_core::idct::QuantTable;
use macroblock_core::picture::{ColorSpace, Layout, MAX_COMPONENTS};
use macroblock_core::{ErrorKind, Result};

use crate::frame::{Frame, Scan};
use crate::marker::{self, APP0, APP14, DAC, DHP, DHT, DNL, DQT, DRI, EOI, SOI, SOS};
use crate::options::past_limit;
use crate::tables::{HuffmanSpec, Tables};
use crate::{DecodeOptions, Warning, Warnings, damaged, unsupported};

/// A place between two segments.
#[derive(Clone)]
pub(crate) struct Segments<'a> {
    pub(crate) data: &'a [u8],
    pub(crate) position: usize,
    pub(crate) warnings: Warnings,
}

impl<'a> Segments<'a> {
    pub(crate) fn new(data: &'a [u8]) -> Result<Self> {
        match data {
            [0xFF, SOI, ..] => Ok(Self { data, position: 2, warnings: Warnings::default() }),
            [] => Err(damaged("not a JPEG picture: there are no bytes")),
            _ => Err(damaged("not a JPEG picture: there is no start-of-image marker")),
        }
    }

    /// The next segment's code and payload, or `None` at the end of the picture.
    pub(crate) fn next(&mut self) -> Result<Option<(u8, &'a [u8])>> {
        loop {
            let found = marker::find(self.data, self.position, |code| code >= marker::SOF0);
            let Some(found) = found.filter(|found| found.code != SOI) else {
                self.warnings.add(Warning::MissingEnd);
                return Ok(None);
            };
            if found.bytes.start > self.position {
                self.warnings.add(Warning::StrayBytes);
            }
            self.position = found.bytes.end;
            if found.code == EOI {
                return Ok(None);
            } else if !marker::is_inline(found.code) {
                let start = self.position + 2;
                self.position += marker::read_u16(self.data, self.position).unwrap_or(2).max(2);
                let payload = self.data.get(start..self.position);
                let payload = payload.ok_or_else(|| damaged("the data end inside a segment"))?;
                return Ok(Some((found.code, payload)));
            }
        }
    }

    /// Reads up to the first scan, shows each segment to `visit`, and returns the frame, its colour
    /// space and the scan's header if there is one.
    pub(crate) fn read_headers(
        &mut self,
        mut visit: impl FnMut(u8, &'a [u8]) -> Result<()>,
    ) -> Result<(Frame, ColorSpace, Option<&'a [u8]>)> {
        let (mut frame, mut jfif, mut adobe) = (None, false, None);
        let scan = loop {
            let segment = match self.next() {
                Err(_) if frame.is_some() => None,
                segment => segment?,
            };
            let Some((code, payload)) = segment else { break None };
            match code {
                SOS => break Some(payload),
                DHP => return Err(unsupported("hierarchical JPEG")),
                APP0 => jfif |= payload.len() >= 14 && payload.starts_with(b"JFIF\0"),
                APP14 if payload.starts_with(b"Adobe") => {
                    adobe = payload.get(11).copied().or(adobe)
                }
                _ if !marker::is_frame(code) => visit(code, payload)?,
                _ if frame.is_some() => return Err(damaged("there are two frame headers")),
                _ => frame = Some(Frame::read(code, payload)?),
            }
        };
        let mut frame = frame.ok_or_else(|| damaged("there is no frame header"))?;
        if frame.height == 0 {
            let missing =
                || damaged("the height is 0, and no DNL segment after the first scan gives it");
            frame.height = scan.and_then(|_| self.late_height()).ok_or_else(missing)?;
        }
        Ok((frame, frame.color(jfif, adobe, &mut self.warnings), scan))
    }

    /// The height in the DNL segment that ends the scan whose data start at the position.
    fn late_height(&self) -> Option<usize> {
        let found = marker::find(self.data, self.position, |code| !marker::is_inline(code))?;
        let [len, height] = [0, 2].map(|at| marker::read_u16(self.data, found.bytes.end + at));
        height.filter(|&height| found.code == DNL && len == Some(4) && height > 0)
    }
}

fn define(tables: &mut Tables, code: u8, payload: &[u8]) -> Result<()> {
    match code {
        DQT => tables.read_quantisers(payload),
        DHT => tables.read_huffman(payload),
        DAC => tables.read_conditioning(payload),
        DRI => tables.read_restart_interval(payload),
        _ => Ok(()),
    }
}

/// For each component and zigzag index: the low bits that are still to come, if any scan had it.
pub(crate) type Progress = [[Option<u8>; 64]; MAX_COMPONENTS];

/// A picture that has been read as far as the data of one of its scans.
#[derive(Clone)]
pub(crate) struct Parser<'a> {
    pub(crate) segments: Segments<'a>,
    pub(crate) frame: Frame,
    pub(crate) layout: Layout,
    pub(crate) color: ColorSpace,
    pub(crate) tables: Tables,
    /// The scan whose data start at the position. Every table that it uses is defined and valid.
    pub(crate) scan: Scan,
    pub(crate) progress: Progress,
    quantisers: [QuantTable; MAX_COMPONENTS],
    scans: usize,
    max_scans: usize,
}

impl<'a> Parser<'a> {
    /// Reads up to the data of the first scan, and applies the limits.
    pub(crate) fn new(data: &'a [u8], options: &DecodeOptions) -> Result<Self> {
        options.check_bytes(data.len())?;
        let (mut segments, mut tables) = (Segments::new(data)?, Tables::new());
        let (frame, color, scan) =
            segments.read_headers(|code, payload| define(&mut tables, code, payload))?;
        options.check_size(frame.width, frame.height)?;
        let mut parser = Self {
            segments,
            frame,
            layout: frame.layout()?,
            color,
            tables,
            scan: Scan::default(),
            progress: [[None; 64]; MAX_COMPONENTS],
            quantisers: [[0; 64]; MAX_COMPONENTS],
            scans: 0,
            max_scans: options.max_scans(),
        };
        parser.start_scan(scan.ok_or_else(|| damaged("the data end before the first scan"))?)?;
        Ok(parser)
    }

    /// Each component's quantisers, as they were at its first scan.
    pub(crate) fn quantisers(&self) -> &[QuantTable] {
        &self.quantisers[..self.layout.components().len()]
    }

    /// Whether the first scan holds the whole picture.
    pub(crate) fn is_single_scan(&self) -> bool {
        let whole = self.scan.components().len() == self.layout.components().len();
        whole && self.scans == 1 && !self.frame.progressive
    }

    /// A parser at the start of each scan, if each component has one and they can be read side by
    /// side.
    pub(crate) fn at_each_scan(&self) -> Option<ArrayVec<Self, MAX_COMPONENTS>> {
        let (mut parser, mut scans) = (self.clone(), ArrayVec::new());
        if self.frame.progressive {
            return None;
        } else if self.is_single_scan() {
            scans.push(parser);
            return Some(scans);
        }
        loop {
            scans.try_push(parser.clone()).ok()?;
            parser.skip_scan();
            if !parser.next_scan().ok()? {
                let members: usize =
                    scans.iter().map(|own: &Self| own.scan.components().len()).sum();
                let is_whole = members == self.layout.components().len();
                return (is_whole && parser.segments.warnings.is_empty()).then_some(scans);
            }
        }
    }

    /// Moves past the data of the scan without decoding them, and returns them. Restart markers
    /// and stuffed bytes are still in them.
    pub(crate) fn skip_scan(&mut self) -> &'a [u8] {
        let Segments { data, position: start, .. } = self.segments;
        let end = marker::find(data, start, |code| !marker::is_inline(code));
        self.segments.position = end.map_or(data.len(), |marker| marker.bytes.start);
        &data[start..self.segments.position]
    }

    /// Goes from the end of a scan's data to the start of the next one's, if there is one. Damage
    /// ends the picture with a warning, which keeps the scans so far.
    pub(crate) fn next_scan(&mut self) -> Result<bool> {
        let found = match self.find_scan() {
            Err(error) if error.kind() == ErrorKind::InvalidData => {
                self.segments.warnings.add(Warning::BadSegment);
                false
            }
            found => found?,
        };
        let components = &self.progress[..self.layout.components().len()];
        if !found && components.iter().any(|progress| progress[0].is_none()) {
            self.segments.warnings.add(Warning::MissingData);
        }
        let is_cut = !found && self.segments.warnings.contains(Warning::MissingEnd);
        if is_cut && components.iter().any(|progress| *progress != [Some(0); 64]) {
            self.segments.warnings.note_lost_scans();
        }
        Ok(found)
    }

    fn find_scan(&mut self) -> Result<bool> {
        while let Some((code, payload)) = self.segments.next()? {
            if marker::is_frame(code) || (code == SOS && self.is_single_scan()) {
                return Err(damaged("the picture goes on after its end"));
            } else if code == SOS {
                return self.start_scan(payload).map(|()| true);
            }
            define(&mut self.tables, code, payload)?;
        }
        Ok(false)
    }

    fn start_scan(&mut self, payload: &[u8]) -> Result<()> {
        if self.scans >= self.max_scans {
            return Err(past_limit("the picture", self.max_scans, "scans"));
        }
        let scan = Scan::read(&self.frame, payload, &mut self.segments.warnings)?;
        for component in scan.components() {
            let defined = |class: &[Option<_>; 4], slot: usize, is_dc| matches!(class.get(slot), Some(Some(spec)) if HuffmanSpec::is_valid(spec, is_dc));
            let has_dc =
                scan.first > 0 || scan.refines || defined(&self.tables.dc, component.dc_slot, true);
            let has_ac = scan.last == 0 || defined(&self.tables.ac, component.ac_slot, false);
            if !(self.frame.arithmetic || has_dc && has_ac) {
                return Err(damaged("a scan's Huffman table is missing or impossible"));
            }
            if self.progress[component.index] == [None; 64] {
                let table = self.tables.quantisers[self.frame.quantiser_slots[component.index]];
                self.quantisers[component.index] =
                    table.ok_or_else(|| damaged("a quantisation table is missing"))?;
            }
        }
        (self.scan, self.scans) = (scan, self.scans + 1);
        self.record_progress();
        Ok(())
    }

    fn record_progress(&mut self) {
        let Scan { first, last, refines, shift, .. } = self.scan;
        let expected = if refines { shift as u8 + 1 } else { 0 };
        for component in self.scan.components() {
            let progress = &mut self.progress[component.index];
            if (first > 0 && progress[0].is_none())
                || progress[first..=last].iter().any(|left| left.unwrap_or(0) != expected)
            {
                self.segments.warnings.add(Warning::BadScan);
                self.segments.warnings.note_lost_scans();
            }
            progress[first..=last].fill(Some(shift as u8));
        }
    }
}
