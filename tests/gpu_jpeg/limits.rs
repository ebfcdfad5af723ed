//! Work that is larger than a kernel can bind is split, or left to the host.

use macroblock::conformance::{Outcome, cases};
use macroblock::jpeg::{DecodeOptions, Entropy, EntropyPath};
use macroblock::{ErrorKind, PlaneBuf};

use crate::files::{Encoder, patches};
use crate::narrowed;
use crate::{gpus, host};

#[test]
fn planes_and_pictures_go_in_bands() {
    let names = ["idct 200x136", "idct resident 5", "picture 83x70", "picture resident 131x67"];
    for engine in gpus() {
        let (narrow, _) = narrowed(engine, 24 << 10);
        for name in names {
            // Two rows of the largest MCUs need more room.
            let fits = |case: &&macroblock::conformance::Case| {
                case.name().starts_with(name) && !case.name().contains("[44")
            };
            let all = cases();
            assert!(all.iter().any(|case| fits(&case)), "no case is named {name}");
            for case in all.iter().filter(fits) {
                assert_eq!(case.run(&*narrow.backend()), Outcome::Passed, "{}", case.name());
            }
        }
    }
}

#[test]
fn batches_are_split_and_too_large_a_picture_goes_to_the_host() {
    let Some(encoder) = Encoder::find() else { return };
    let small =
        [0, 1, 2, 3, 4].map(|shift| encoder.encode((400, 300), |x, y| patches(x + shift, y), ""));
    let (large, options) = (encoder.encode((800, 600), patches, ""), DecodeOptions::new());
    let expected = |file: &[u8]| host().decode_jpeg(file, &options).unwrap().into_vec();
    for engine in gpus() {
        let (narrow, _) = narrowed(engine, 1 << 20);
        let mut planes = narrow.device_planes(3 * 400, 300, 5).unwrap();
        let reports = narrow.decode_jpeg_resident(&small, &options, &mut planes, 0).unwrap();
        for (slot, report) in reports.into_iter().enumerate() {
            let mut copy = PlaneBuf::new(3 * 400, 300).unwrap();
            planes.download(slot, &mut copy.as_plane_mut()).unwrap();
            assert_eq!(report.unwrap().entropy, EntropyPath::Device);
            assert!(copy.data() == expected(&small[slot]));
        }

        let image = narrow.decode_jpeg(&large, &options).unwrap();
        assert!(image.report().entropy == EntropyPath::Host && image.data() == expected(&large));
        let refusal = narrow.decode_jpeg(&large, &options.clone().with_entropy(Entropy::Device));
        assert_eq!(refusal.unwrap_err().kind(), ErrorKind::LimitExceeded);
    }
}
