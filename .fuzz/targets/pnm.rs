//! Any bytes as PGM or PPM images, through the command line's parser and its conversion to planes.

#![no_main]
#![allow(dead_code)]

#[path = "../../crates/cli/src/colour.rs"]
mod colour;
#[path = "../../crates/cli/src/source/raster.rs"]
mod raster;
#[path = "../../crates/cli/src/source/pnm/syntax.rs"]
mod syntax;

use macroblock::PlaneBuf;

use crate::raster::Raster;
use crate::syntax::Layout;

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let mut input = data;
    while let Ok(layout @ Layout { format, channels, .. }) = Layout::read(&mut input)
        && format.width() * format.height() <= 1 << 16
    {
        let mut image = Raster::new(format, channels).unwrap();
        if layout.read_samples(&mut input, image.bytes.data_mut()).is_err() {
            return;
        }
        let row_bytes = format.width() * format.element().bytes();
        let mut planes = vec![PlaneBuf::new(row_bytes, format.height()).unwrap(); channels];
        image.convert(&mut Vec::from_iter(planes.iter_mut().map(PlaneBuf::as_plane_mut)));
        syntax::skip_blanks(&mut input).unwrap();
    }
});
