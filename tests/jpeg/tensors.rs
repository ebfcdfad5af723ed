//! Batches of mixed pictures as tensors, on the host and on a device.

use std::fs;

use macroblock::jpeg::{DecodeOptions, Encoded, EntropyPath, Fit, Header, Output, TensorOptions};
use macroblock::{BackendKind, ErrorKind, Region};
use macroblock_testkit::{filter, flat_jpeg};

use crate::framing::{any_file, any_region};
use crate::support::{CPU, Random, cjpeg, engines, exif, to, with_prefix};

const MEAN: [f32; 3] = [0.485, 0.456, 0.406];
const DEVIATION: [f32; 3] = [0.229, 0.224, 0.225];

#[test]
fn a_mixed_batch_holds_each_picture_in_its_place() {
    let mut random = Random(5);
    let file = |number: u8| Some(with_prefix(&any_file(&mut random)?, &exif(1 + number % 8)));
    let Some(mut files) = (0..40).map(file).collect::<Option<Vec<_>>>() else { return };
    files[7] = b"text".to_vec();
    let mut pictures = Vec::from_iter(files.iter().map(Encoded::from));
    for picture in pictures.iter_mut().step_by(2) {
        let header = Header::read(*picture).unwrap();
        *picture = picture.with_crop(any_region(&mut random, (header.width(), header.height())));
    }
    pictures[11] = pictures[11].with_crop(Region::new(0, 0, 999, 1));
    let (decode, is_flipped) =
        (DecodeOptions::new().with_resize(21, 13).with_fit(Fit::Pad), |index| index % 3 == 0);
    let (mut bytes, mut floats) = (Vec::new(), Vec::new());
    for (index, picture) in pictures.iter_mut().enumerate() {
        let image = CPU.decode_jpeg(*picture, &decode).ok();
        let mut pixels = image
            .as_ref()
            .map_or(vec![[0; 3]; 21 * 13], |image| image.data().as_chunks().0.to_vec());
        if is_flipped(index) {
            pixels.chunks_mut(21).for_each(<[_]>::reverse);
        }
        *picture = picture.with_flip(is_flipped(index));
        bytes.extend(pixels.as_flattened());
        for channel in 0..3 {
            let value = |pixel: &[u8; 3]| {
                (f32::from(pixel[channel]) / 255.0 - MEAN[channel]) / DEVIATION[channel]
            };
            floats.extend(pixels.iter().map(|pixel| image.as_ref().map_or(0.0, |_| value(pixel))));
        }
    }
    let plain = TensorOptions::new(decode);
    let normalised = plain.clone().with_channels_first(true).with_normalization(&MEAN, &DEVIATION);
    for engine in engines() {
        let (pictures, device) = (|| pictures.iter().copied(), engine.device());
        let tensor = engine.decode_tensor::<u8>(pictures(), &plain).unwrap();
        assert!(tensor.shape() == [40, 13, 21, 3] && tensor.data() == bytes, "{device}");
        let errors = Vec::from_iter(
            tensor.reports().iter().filter_map(|report| Some(report.as_ref().err()?.to_string())),
        );
        assert!(
            errors.len() == 2
                && errors[0].starts_with("picture 7: not a JPEG")
                && errors[1].starts_with("picture 11: the 999x1")
        );
        let on_device = tensor
            .reports()
            .iter()
            .flatten()
            .filter(|report| report.entropy == EntropyPath::Device);
        assert_eq!(
            on_device.count() > 10,
            matches!(device.backend, BackendKind::OpenCl | BackendKind::Wgpu)
        );

        let mut found = vec![9.0; floats.len()];
        engine.decode_tensor_into(pictures(), &normalised, &mut found).unwrap();
        assert!(found == floats, "{device}");
        let mut resident = engine.device_tensor::<f32>(40, &normalised).unwrap();
        // What an earlier batch has left must not show.
        engine.decode_tensor_resident([&files[0]; 40], &mut resident).unwrap();
        let reports = engine.decode_tensor_resident(pictures(), &mut resident).unwrap();
        assert_eq!((reports.iter().flatten().count(), resident.shape()), (38, [40, 3, 13, 21]));
        assert!(resident.download().unwrap() == floats, "{device}");
    }
}

#[test]
fn files_of_other_formats_are_read_or_named() {
    let Some(file) = cjpeg((45, 30), 1, &[]) else { return };
    let Some(ppm) = filter("djpeg", &["-pnm"], &file) else { return };
    let folder = tempfile::tempdir().unwrap();
    let paths = ["absent", "a", "b", "c"].map(|stem| folder.path().join(format!("{stem}.jpg")));
    for (path, bytes) in paths[1..].iter().zip([&file[..], &ppm.stdout, b"GIF89a"]) {
        fs::write(path, bytes).unwrap();
    }
    let region = Region::new(3, 4, 31, 20);
    for decode in [
        to(Output::Rgb),
        to(Output::Bgr).with_crop(region),
        to(Output::Rgba).with_resize(50, 20).with_fit(Fit::Pad),
    ] {
        let (image, options) =
            (CPU.decode_jpeg(&file, &decode).unwrap(), TensorOptions::new(decode));
        let zeros = vec![0; image.data().len()];
        for engine in engines() {
            let tensor = engine.decode_tensor_files::<u8>(&paths, &options).unwrap();
            assert!(tensor.data() == [&zeros, image.data(), image.data(), &zeros].concat());
            let message = |index: usize| tensor.reports()[index].as_ref().unwrap_err().to_string();
            assert!(
                message(0).contains("absent.jpg: ") && message(3).contains("c.jpg: it is a GIF")
            );
        }
    }
}

#[test]
fn memory_that_is_used_again_shows_nothing_of_the_last_tensor() {
    let options =
        TensorOptions::new(DecodeOptions::new().with_resize(1000, 800).with_fit(Fit::Pad));
    let (wide, narrow) = (flat_jpeg(10, 8, 200), flat_jpeg(8, 8, 90));
    let first = CPU.decode_tensor::<u8>([&wide, &wide], &options).unwrap();
    let address = first.data().as_ptr();
    drop(first);
    let second = CPU.decode_tensor::<u8>([&b"text"[..], &narrow], &options).unwrap();
    let row = [[0; 300].as_slice(), &[90; 2400], &[0; 300]].concat();
    assert_eq!(second.data().as_ptr(), address);
    assert!(second.into_vec() == [vec![0; 2_400_000], row.repeat(800)].concat());
}

#[test]
fn a_wrong_request_is_refused_whole() {
    let files = [flat_jpeg(24, 16, 9), flat_jpeg(16, 24, 9)];
    let sized = |side| TensorOptions::new(DecodeOptions::new().with_resize(side, side));
    let refused = |error: macroblock::Error, kind, words: &str| {
        assert!(error.kind() == kind && error.to_string().contains(words), "{error}");
    };
    let wrong = ErrorKind::InvalidArgument;
    refused(
        CPU.decode_tensor::<u8>(&files, &TensorOptions::default()).unwrap_err(),
        wrong,
        "picture 1: it is 16x24",
    );
    refused(
        CPU.decode_tensor::<u8>([&files[0]; 30], &sized(16_000)).unwrap_err(),
        ErrorKind::LimitExceeded,
        "30 16000x16000",
    );
    refused(
        CPU.decode_tensor::<u8>(&files, &sized(4).with_normalization(&[0.5], &[0.5])).unwrap_err(),
        wrong,
        "f32",
    );
    refused(
        CPU.decode_tensor::<f32>(&files, &sized(4).with_normalization(&[0.5; 2], &[0.5]))
            .unwrap_err(),
        wrong,
        "1 or 3",
    );
    refused(
        CPU.decode_tensor::<f32>(&files, &sized(4).with_normalization(&[0.5], &[0.0])).unwrap_err(),
        wrong,
        "not 0",
    );
    refused(
        CPU.decode_tensor_into(&files, &sized(4), &mut [0_u8; 95]).unwrap_err(),
        wrong,
        "95 values",
    );
    let empty = TensorOptions::new(DecodeOptions::new().with_crop(Region::new(0, 0, 3, 0)));
    refused(CPU.decode_tensor::<u8>(&files, &empty).unwrap_err(), wrong, "empty");
    assert_eq!(CPU.decode_tensor::<f32>(&files[..0], &sized(4)).unwrap().shape(), [0, 4, 4, 3]);
}
