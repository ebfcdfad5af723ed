//! Scaled, cropped and resized pictures, against `djpeg` and a resizer in floating point.

use macroblock::jpeg::{DecodeOptions, Encoded, FieldOrder, Fit, Header, Image, Output};
use macroblock::{ErrorKind, Region, Scale};
use macroblock_testkit::{filter, flat_jpeg, shared};

use crate::support::{CPU, Random, cjpeg, decode, djpeg, engines, exif, to, warnings, with_prefix};

pub const SCALES: [Scale; 4] = [Scale::Full, Scale::Half, Scale::Quarter, Scale::Eighth];
const SAMPLINGS: [&str; 9] =
    ["1x1", "2x1", "1x2", "2x2", "4x1", "4x2", "3x2", "2x2,2x1,1x2", "1x1,2x2,2x1"];

/// A file of any size, sampling and process.
pub fn any_file(random: &mut Random) -> Option<Vec<u8>> {
    let size = [(); 2].map(|()| {
        let most = random.pick(&[12, 150, 150]);
        1 + random.below(most)
    });
    let scans = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&scans, random.pick(&["2;0;1;", "1 2;0;"])).unwrap();
    let in_scans = ["-scans", scans.path().to_str().unwrap()];
    let processes = [
        &["-optimize"][..],
        &["-baseline"],
        &["-progressive"],
        &["-arithmetic"],
        &["-rgb"],
        &["-grayscale"],
        &in_scans,
    ];
    let arguments = [
        random.pick(&processes),
        &["-sample", random.pick(&SAMPLINGS), "-restart", random.pick(&["0", "0", "1", "2B"])],
    ]
    .concat();
    cjpeg(size.into(), random.0, &arguments)
}

pub fn any_region(random: &mut Random, (width, height): (usize, usize)) -> Region {
    let (x, y) = (random.below(width), random.below(height));
    Region::new(x, y, 1 + random.below(width - x), 1 + random.below(height - y))
}

fn part(image: &Image, Region { x, y, width, height, .. }: Region) -> Vec<u8> {
    let channels = image.plane().width() / image.width();
    image
        .plane()
        .crop(x * channels, y, width * channels, height)
        .unwrap()
        .rows()
        .flatten()
        .copied()
        .collect()
}

#[test]
fn every_scale_equals_djpeg() {
    for seed in 0..60 {
        let Some(file) = any_file(&mut Random(seed)) else { return };
        for scale in &SCALES[1..] {
            let Some(expected) =
                djpeg(&file, &["-rgb", "-scale", &format!("1/{}", scale.divisor())])
            else {
                return;
            };
            for engine in engines() {
                let image =
                    engine.decode_jpeg(&file, &DecodeOptions::new().with_scale(*scale)).unwrap();
                assert!(
                    image.data() == expected,
                    "seed {seed} at {scale:?} on {}",
                    engine.device()
                );
            }
        }
    }
}

#[test]
fn a_rectangle_is_that_part_of_the_upright_picture() {
    for seed in 0..120 {
        let mut random = Random(seed);
        let Some(file) = any_file(&mut random) else { return };
        let file = with_prefix(&file, &exif(1 + random.below(8) as u8));
        let output = random.pick(&[Output::Rgb, Output::Rgba, Output::Bgr, Output::Gray]);
        let options = to(output).with_scale(random.pick(&SCALES)).with_strict(seed % 3 == 0);
        let whole = CPU.decode_jpeg(&file, &options).unwrap();
        let region = any_region(&mut random, (whole.width(), whole.height()));
        for engine in engines() {
            let image = engine.decode_jpeg(&file, &options.clone().with_crop(region)).unwrap();
            assert!(
                image.data() == part(&whole, region),
                "seed {seed}, {region:?} on {}",
                engine.device()
            );
            assert_eq!(
                (image.width(), image.height(), warnings(&image)),
                (region.width, region.height, vec![])
            );
        }
    }
}

#[test]
fn two_fields_are_woven_before_they_are_cropped() {
    let Some((first, second)) = cjpeg((50, 21), 1, &[]).zip(cjpeg((50, 21), 2, &[])) else {
        return;
    };
    let (both, region) = ([&first[..], &second].concat(), Region::new(3, 5, 20, 11));
    let picture = Encoded::interlaced(&both, first.len(), FieldOrder::BottomFirst);
    for options in [Scale::Full, Scale::Half].map(|scale| DecodeOptions::new().with_scale(scale)) {
        let whole = CPU.decode_jpeg(picture, &options).unwrap();
        for engine in engines() {
            assert!(engine.decode_jpeg(picture, &options).unwrap().data() == whole.data());
            assert!(
                engine.decode_jpeg(picture.with_crop(region), &options).unwrap().data()
                    == part(&whole, region)
            );
        }
    }
}

#[test]
fn damage_outside_a_rectangle_counts_only_in_strict_mode() {
    let Some(file) = cjpeg((300, 400), 1, &[]) else { return };
    let (cut, whole) = (&file[..file.len() / 2], decode(&file).unwrap());
    let [top, bottom] =
        [0, 350].map(|y| DecodeOptions::new().with_crop(Region::new(10, y, 50, 50)));
    let image = CPU.decode_jpeg(cut, &top).unwrap();
    assert!(
        image.warnings().is_empty() && image.data() == part(&whole, Region::new(10, 0, 50, 50))
    );
    assert!(CPU.decode_jpeg(cut, &bottom).unwrap().warnings().changes_pixels());
    assert!(CPU.decode_jpeg(cut, &top.with_strict(true)).is_err());
}

/// Pillow's bicubic filter, from the stretch `span` of each row of RGB pixels to a column.
fn resize_rows(pixels: &[u8], width: usize, span: (f64, f64), len: usize) -> Vec<u8> {
    let (step, mut output) = ((span.1 - span.0) / len as f64, Vec::new());
    for centre in (0..len).map(|index| span.0 + (index as f64 + 0.5) * step) {
        let weight = |at: usize| match ((at as f64 + 0.5 - centre) / step.max(1.0)).abs() {
            x if x < 1.0 => Some((at, 1.5 * x.powi(3) - 2.5 * x * x + 1.0)),
            x if x < 2.0 => Some((at, -0.5 * x.powi(3) + 2.5 * x * x - 4.0 * x + 2.0)),
            _ => None,
        };
        let weights = Vec::from_iter((0..width).filter_map(weight));
        let total: f64 = weights.iter().map(|(_, weight)| weight).sum();
        for (row, channel) in
            pixels.chunks(3 * width).flat_map(|row| (0..3).map(move |channel| (row, channel)))
        {
            let sum: f64 =
                weights.iter().map(|(at, weight)| weight * f64::from(row[3 * at + channel])).sum();
            output.push((sum / total).round() as u8);
        }
    }
    output
}

fn resized(
    pixels: &[u8],
    (width, height): (usize, usize),
    margins: (f64, f64),
    size: (usize, usize),
) -> Vec<u8> {
    let columns = resize_rows(pixels, width, (margins.0, width as f64 - margins.0), size.0);
    resize_rows(&columns, height, (margins.1, height as f64 - margins.1), size.1)
}

fn decibels(a: &[u8], b: &[u8]) -> f64 {
    assert_eq!(a.len(), b.len());
    let error: f64 = a.iter().zip(b).map(|(&a, &b)| f64::from(a.abs_diff(b)).powi(2)).sum();
    10.0 * (255.0 * 255.0 * a.len() as f64 / error).log10()
}

/// Checks the quality of a resized rectangle, and says whether it came from a reduced picture.
fn is_reduced(file: &[u8], region: Region, size: (usize, usize)) -> bool {
    let options = DecodeOptions::new().with_crop(region).with_resize(size.0, size.1);
    let expected = resized(
        &part(&decode(file).unwrap(), region),
        (region.width, region.height),
        (0.0, 0.0),
        size,
    );
    let [image, exact] = [options.clone(), options.clone().with_scale(Scale::Full)]
        .map(|options| CPU.decode_jpeg(file, &options).unwrap());
    let found = [&image, &exact].map(|image| decibels(image.data(), &expected));
    assert!(found[0] >= 40.0 && found[1] >= 58.0, "{region:?} to {size:?}: {found:?} dB");
    for engine in engines() {
        assert!(
            engine.decode_jpeg(file, &options).unwrap().data() == image.data(),
            "{}",
            engine.device()
        );
    }
    image.data() != exact.data()
}

#[test]
fn a_photograph_is_reduced_as_far_as_its_quality_allows() {
    for (name, orientation) in [("tower", 1), ("tower_progressive", 3)] {
        let Some(path) = shared(&format!("jpeg/jpeg-decoder/benches/{name}.jpg")) else { return };
        let file = with_prefix(&std::fs::read(path).unwrap(), &exif(orientation));
        let (whole, region) = (Region::new(0, 0, 512, 512), Region::new(37, 61, 431, 397));
        assert!(is_reduced(&file, whole, (35, 35)) && is_reduced(&file, region, (100, 90)));
        assert!(!is_reduced(&file, region, (224, 224)));
        let options = DecodeOptions::new().with_resize(35, 35);
        assert_eq!(
            CPU.decode_jpeg(&file, &options).unwrap(),
            CPU.decode_jpeg(&file, &options.with_scale(Scale::Eighth)).unwrap()
        );
    }
}

#[test]
fn fine_print_is_not_reduced() {
    let mut random = Random(1);
    let strokes = Vec::from_iter((0..110 * 110).map(|_| random.pick(&[0, 255, 255])));
    let page = (0..330 * 330).map(|at| strokes[at / 330 / 3 * 110 + at % 330 / 3]);
    let page = Vec::from_iter(b"P5 330 330 255\n".iter().copied().chain(page));
    for process in ["-baseline", "-progressive"] {
        let Some(file) = filter("cjpeg", &[process], &page) else { return };
        assert!(!is_reduced(&file.stdout, Region::new(0, 0, 330, 330), (90, 90)));
        is_reduced(&file.stdout, Region::new(0, 0, 330, 330), (22, 22));
    }
}

/// A file of 288x272 pixels, in which `is_ink` chooses between two colours.
fn two_colours(
    colours: [[u8; 3]; 2],
    arguments: &[&str],
    is_ink: impl Fn(f64, f64) -> bool,
) -> Option<Vec<u8>> {
    let pixel = |at: u32| colours[usize::from(is_ink(f64::from(at % 288), f64::from(at / 288)))];
    let pixels = (0..288 * 272).flat_map(pixel);
    let page = Vec::from_iter(b"P6 288 272 255\n".iter().copied().chain(pixels));
    Some(filter("cjpeg", arguments, &page)?.stdout)
}

#[test]
fn stripes_leave_no_moire() {
    let codings: [&[&str]; 4] = [
        &["-quality", "90"],
        &["-progressive", "-sample", "2x1"],
        &["-restart", "3B", "-sample", "1x1"],
        &["-grayscale"],
    ];
    let greys = [[200; 3], [40; 3]];
    let cases = [
        (8.8, greys, (0.0, 1.0), 19),
        (7.3, greys, (1.0, 0.02), 18),
        (9.6, [[150; 3], [105; 3]], (1.0, 0.0), 19),
        (8.5, greys, (1.0, 0.0), 9),
        (4.15, greys, (0.0, 1.0), 19),
        (4.5, greys, (1.0, 0.0), 38),
        (2.72, greys, (1.0, 0.0), 19),
        (2.3, greys, (0.0, 1.0), 74),
        (7.1, [[200, 90, 60], [40, 140, 220]], (1.0, 0.0), 18),
    ];
    for (number, (period, colours, (across, down), side)) in cases.into_iter().enumerate() {
        let is_ink = |x: f64, y: f64| ((x * across + y * down) / period).fract() < 0.5;
        let Some(file) = two_colours(colours, codings[number % 4], is_ink) else { return };
        let region = [Region::new(0, 0, 288, 272), Region::new(19, 9, 269, 263)][number % 2];
        is_reduced(&with_prefix(&file, &exif(1 + number as u8 % 4)), region, (side, side));
    }
}

#[test]
fn colours_are_clipped_before_they_are_averaged() {
    // Subsampled chroma puts the blue of the paper past white.
    let Some(file) = two_colours([[255; 3], [0, 0, 255]], &[], |x, _| x % 2.0 < 1.0) else {
        return;
    };
    assert!(!is_reduced(&file, Region::new(0, 0, 288, 272), (8, 8)));
}

#[test]
fn faint_stripes_are_still_reduced() {
    let is_ink = |x: f64, _| (x / 8.8).fract() < 0.5;
    let Some(file) = two_colours([[120; 3], [130; 3]], &[], is_ink) else { return };
    assert!(is_reduced(&file, Region::new(0, 0, 288, 272), (18, 18)));
}

#[test]
fn a_picture_is_stretched_cropped_or_padded() {
    let Some(file) = cjpeg((61, 90), 1, &[]) else { return };
    let file = with_prefix(&file, &exif(6));
    let whole = decode(&file).unwrap();
    let fitted = |fit| {
        CPU.decode_jpeg(&file, &DecodeOptions::new().with_resize(50, 50).with_fit(fit)).unwrap()
    };
    let expected = |margin, size| resized(whole.data(), (90, 61), (margin, 0.0), size);
    assert!(decibels(fitted(Fit::Stretch).data(), &expected(0.0, (50, 50))) > 55.0);
    assert!(decibels(fitted(Fit::Crop).data(), &expected(14.5, (50, 50))) > 55.0);
    let padded = fitted(Fit::Pad);
    assert!(decibels(&part(&padded, Region::new(0, 8, 50, 34)), &expected(0.0, (50, 34))) > 55.0);
    assert!([0, 42].into_iter().all(|y| part(&padded, Region::new(0, y, 50, 8)) == [0; 1200]));
}

#[test]
fn a_turned_picture_is_resized_exactly_as_its_upright_pixels() {
    let Some(file) = cjpeg((83, 70), 1, &[]) else { return };
    let options = DecodeOptions::new().with_crop(Region::new(2, 5, 61, 57)).with_resize(70, 37);
    for file in (1..=8).map(|orientation| with_prefix(&file, &exif(orientation))) {
        let whole = decode(&file).unwrap();
        let ppm =
            [format!("P6 {} {} 255\n", whole.width(), whole.height()).as_bytes(), whole.data()]
                .concat();
        let planes =
            |file| CPU.decode_frame(file, &options).unwrap().0.planes::<u8>().unwrap().to_vec();
        assert!(planes(&file) == planes(&ppm));
    }
}

#[test]
fn what_cannot_be_made_is_refused() {
    let widened =
        CPU.decode_jpeg(&flat_jpeg(1, 60_000, 9), &DecodeOptions::new().with_resize(60_000, 1));
    assert_eq!(widened.unwrap_err().kind(), ErrorKind::LimitExceeded);
    let (file, new) = (flat_jpeg(24, 16, 9), DecodeOptions::new);
    for (options, kind, words) in [
        (new().with_crop(Region::new(0, 0, 0, 5)), ErrorKind::InvalidArgument, "empty"),
        (
            new().with_crop(Region::new(20, 0, 5, 5)),
            ErrorKind::InvalidArgument,
            "not inside the 24x16",
        ),
        (
            new().with_crop(Region::new(1, usize::MAX, 2, 2)),
            ErrorKind::InvalidArgument,
            "not inside",
        ),
        (
            new().with_scale(Scale::Half).with_crop(Region::new(0, 0, 13, 1)),
            ErrorKind::InvalidArgument,
            "12x8",
        ),
        (new().with_resize(0, 5), ErrorKind::InvalidArgument, "0x5"),
        (new().with_resize(20_000, 20_000), ErrorKind::LimitExceeded, "limit"),
        (to(Output::Planes).with_scale(Scale::Half), ErrorKind::InvalidArgument, "planes"),
    ] {
        let error = CPU.decode_jpeg(&file, &options).unwrap_err();
        assert!(error.kind() == kind && error.to_string().contains(words), "{error}");
        assert!(Header::read(&file).unwrap().output_size(&options).is_err());
    }
}
