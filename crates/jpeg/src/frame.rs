//! Frame and scan headers.

use macroblock_core::Result;
use macroblock_core::picture::{ColorSpace, Layout, MAX_COMPONENTS, Sampling};

use crate::marker::{SOF55, read_u16};
use crate::{Warning, Warnings, damaged, unsupported};

/// What a frame header says.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Frame {
    pub(crate) width: usize,
    pub(crate) height: usize,
    /// Bits in a sample.
    pub(crate) depth: u32,
    pub(crate) progressive: bool,
    pub(crate) arithmetic: bool,
    count: usize,
    ids: [u8; MAX_COMPONENTS],
    sampling: [Sampling; MAX_COMPONENTS],
    pub(crate) quantiser_slots: [usize; MAX_COMPONENTS],
}

impl Frame {
    /// Reads the segment of the frame marker `code`. A height of 0 is left to a DNL segment.
    pub(crate) fn read(code: u8, payload: &[u8]) -> Result<Self> {
        match code {
            SOF55 => return Err(unsupported("JPEG-LS")),
            _ if code & 4 != 0 => return Err(unsupported("hierarchical JPEG")),
            _ if code & 3 == 3 => return Err(unsupported("lossless JPEG")),
            _ => {}
        }
        let bad = || damaged("the frame header is damaged");
        let (&[precision, .., count], rest) = payload.split_first_chunk::<6>().ok_or_else(bad)?;
        let (count, [height, width]) =
            (usize::from(count), [1, 3].map(|at| read_u16(payload, at).unwrap_or(0)));
        if rest.len() != 3 * count || count == 0 || width == 0 {
            return Err(bad());
        } else if !matches!(precision, 8 | 12) {
            return Err(unsupported(&format!("{precision}-bit JPEG")));
        } else if !matches!(count, 1 | 3 | 4) {
            return Err(unsupported(&format!("JPEG with {count} components")));
        }
        let (progressive, arithmetic) = (code & 3 == 2, code & 8 != 0);
        let mut frame = Self {
            width,
            height,
            depth: precision.into(),
            progressive,
            arithmetic,
            count,
            ..Self::default()
        };
        for (index, &[id, factors, slot]) in rest.as_chunks().0.iter().enumerate() {
            let (horizontal, vertical) = (usize::from(factors >> 4), usize::from(factors & 15));
            if !(1..=4).contains(&horizontal) || !(1..=4).contains(&vertical) || slot > 3 {
                return Err(bad());
            }
            frame.ids[index] = id;
            frame.sampling[index] = Sampling { horizontal, vertical };
            frame.quantiser_slots[index] = slot.into();
        }
        Ok(frame)
    }

    /// Each component's factors, as stored.
    pub(crate) fn sampling(&self) -> &[Sampling] {
        &self.sampling[..self.count]
    }

    pub(crate) fn layout(&self) -> Result<Layout> {
        Layout::new(self.width, self.height, self.sampling())
    }

    /// Guesses the colour space, from whether there is a JFIF segment and from Adobe's transform.
    pub(crate) fn color(&self, jfif: bool, adobe: Option<u8>, found: &mut Warnings) -> ColorSpace {
        let mut guess = |color| {
            found.add(Warning::UnknownTransform);
            color
        };
        match (self.count, adobe) {
            (1, _) => ColorSpace::Gray,
            (3, _) if jfif => ColorSpace::YCbCr,
            (3, Some(0)) => ColorSpace::Rgb,
            (3, None) if self.ids.starts_with(b"RGB") => ColorSpace::Rgb,
            (3, None | Some(1)) => ColorSpace::YCbCr,
            (3, _) => guess(ColorSpace::YCbCr),
            (_, None | Some(0)) => ColorSpace::Cmyk,
            (_, Some(2)) => ColorSpace::Ycck,
            _ => guess(ColorSpace::Ycck),
        }
    }
}

/// One component of a scan.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct ScanComponent {
    /// Its place in the frame.
    pub(crate) index: usize,
    pub(crate) dc_slot: usize,
    pub(crate) ac_slot: usize,
}

/// What a scan header says.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Scan {
    components: [ScanComponent; MAX_COMPONENTS],
    count: usize,
    /// The first and the last coefficient, in zigzag order.
    pub(crate) first: usize,
    pub(crate) last: usize,
    /// Whether the scan adds one bit to values that an earlier scan gave.
    pub(crate) refines: bool,
    /// How many low bits are left to later scans.
    pub(crate) shift: u32,
}

impl Scan {
    pub(crate) fn read(frame: &Frame, payload: &[u8], warnings: &mut Warnings) -> Result<Self> {
        let bad = || damaged("a scan header is damaged");
        let &[count, ref selectors @ .., first, last, bits] = payload else { return Err(bad()) };
        if !(1..=4).contains(&count) || selectors.len() != 2 * usize::from(count) {
            return Err(bad());
        }
        let mut scan = Self { last: 63, ..Self::default() };
        for &[id, slots] in selectors.as_chunks().0 {
            // Some cameras give every component the same number.
            let unused = |index| scan.components().iter().all(|used| used.index != index);
            let index = (0..frame.count).find(|&index| frame.ids[index] == id && unused(index));
            let index = index.ok_or_else(|| damaged("a scan names an unknown component"))?;
            let (dc_slot, ac_slot) = (usize::from(slots >> 4), usize::from(slots & 15));
            scan.components[scan.count] = ScanComponent { index, dc_slot, ac_slot };
            scan.count += 1;
        }
        if !frame.progressive {
            if (first, last, bits) != (0, 63, 0) {
                warnings.add(Warning::BadScan);
            }
            return Ok(scan);
        }
        let (earlier_shift, shift) = (bits >> 4, bits & 15);
        let band_fits =
            if first == 0 { last == 0 } else { first <= last && last < 64 && count == 1 };
        if !band_fits || shift > 13 || (earlier_shift != 0 && earlier_shift != shift + 1) {
            return Err(bad());
        }
        let (first, last) = (first.into(), last.into());
        Ok(Self { first, last, refines: earlier_shift != 0, shift: shift.into(), ..scan })
    }

    /// The components, in the order of their blocks in an MCU.
    pub(crate) fn components(&self) -> &[ScanComponent] {
        &self.components[..self.count]
    }
}
