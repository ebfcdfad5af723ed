//! What an undamaged JPEG file decodes to is fixed for good.

use macroblock::jpeg::{DecodeOptions, Entropy, Output};

use super::support::{engines, hash};

macro_rules! golden {
    ($($name:literal => $rgb:literal, $gray:literal;)*) => {
        [$(($name, include_bytes!(concat!("data/", $name)), $rgb, $gray)),*]
    };
}

/// The hashes are those of the pixels of `djpeg -dct int -rgb` and `-grayscale`, from
/// libjpeg-turbo 2.1.5. It has no grey from four components, which is marked 0.
const GOLDEN: [(&str, &[u8], u64, u64); 12] = golden! {
    "420.jpg" => 0xfd31c44642abefe1, 0x92dacf416f8d0d83;
    "422.jpg" => 0x3a86e6b2b08fc89d, 0x92dacf416f8d0d83;
    "440.jpg" => 0xe56148a2dc4b0c89, 0x92dacf416f8d0d83;
    "444.jpg" => 0xbace7a04e5dc9192, 0x86d4bede16fe06d3;
    "411.jpg" => 0x7e9fa9e030ccdaa2, 0x92dacf416f8d0d83;
    "coarse.jpg" => 0x83b5c2e2032cabe0, 0xa7b44afb3e4921aa;
    "gray.jpg" => 0x44c623aa0c595c17, 0x92dacf416f8d0d83;
    "rgb.jpg" => 0x0d8c18187b21f34a, 0x0cf29ca920401d2b;
    "progressive.jpg" => 0xfd31c44642abefe1, 0x92dacf416f8d0d83;
    "arithmetic.jpg" => 0xfd31c44642abefe1, 0x92dacf416f8d0d83;
    "cmyk.jpg" => 0x3d9939771b9edee3, 0;
    "ycck.jpg" => 0x90764cc51e9580b7, 0;
};

#[test]
fn every_backend_gives_the_hashes() -> macroblock::Result<()> {
    for engine in engines() {
        for (name, file, rgb, gray) in GOLDEN {
            for entropy in [Entropy::Auto, Entropy::Host] {
                let options = DecodeOptions::new().with_strict(true).with_entropy(entropy);
                let decode = |output| {
                    let image = engine.decode_jpeg(file, &options.clone().with_output(output));
                    image.map(|image| image.into_vec())
                };
                let (bgr, rgba) = (decode(Output::Bgr)?, decode(Output::Rgba)?);
                let found = [
                    hash(decode(Output::Rgb)?),
                    hash(bgr.chunks(3).flat_map(|pixel| [pixel[2], pixel[1], pixel[0]])),
                    hash(rgba.chunks(4).flat_map(|pixel| [pixel[0], pixel[1], pixel[2]])),
                    if gray == 0 { 0 } else { hash(decode(Output::Gray)?) },
                ];
                assert_eq!(
                    found,
                    [rgb, rgb, rgb, gray],
                    "{name}, {entropy:?}, {}",
                    engine.device()
                );
                assert!(rgba.chunks(4).all(|pixel| pixel[3] == 255));
            }
        }
    }
    Ok(())
}
