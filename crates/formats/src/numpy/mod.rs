//! NumPy's `.npy` arrays and `.npz` archives, streamed in constant memory.

mod archive;
mod directory;
mod read;
mod write;
mod zip;

pub use archive::Archive;
pub use read::{ArrayReader, open};
pub use write::{Value, header};

#[cfg(test)]
mod tests {
    use std::io::{Cursor, Read, Seek};

    use super::*;

    fn archive(expected: Option<u64>) -> Archive {
        Archive::new(tempfile::tempfile().unwrap(), std::env::temp_dir(), expected)
    }

    #[test]
    fn arrays_that_grew_side_by_side_are_the_same_whatever_was_expected() {
        let [file, others @ ..] =
            [None, Some(0), Some(2), Some(4), Some(5), Some(9)].map(|items| {
                let mut archive = archive(items);
                for item in 0..5 {
                    archive.append("long", &[2, 20_000], (item..).map(|n: i32| n as f32)).unwrap();
                    archive.append("frame", &[], [i64::from(-item)]).unwrap();
                    archive.constant("size", &[7, 8]).unwrap();
                    let last = Vec::from_iter(item..item + 50_000);
                    archive.append_slice("last", &[50_000], &last).unwrap();
                }
                let (mut file, mut bytes) = (archive.finish().unwrap(), Vec::new());
                file.rewind().and_then(|()| file.read_to_end(&mut bytes)).unwrap();
                bytes
            });
        assert!(others.iter().all(|other| *other == file));
        let mut frames = open(Cursor::new(file.clone()), "frame").unwrap();
        assert_eq!([(); 3].map(|()| frames.next_value().unwrap()), [0.0, -1.0, -2.0]);
        for (name, shape, len) in
            [("long", &[5, 2, 20_000][..], 40_000), ("last", &[5, 50_000], 50_000)]
        {
            let mut array = open(Cursor::new(file.clone()), name).unwrap();
            assert_eq!(array.shape(), shape);
            let expected = (0..5).flat_map(|item| item..item + len);
            assert!(expected.map(f64::from).all(|value| array.next_value().unwrap() == value));
        }
    }

    #[test]
    fn an_item_that_does_not_fit_is_refused() {
        let mut archive = archive(None);
        archive.append("a", &[2], [1_u8, 2]).unwrap();
        assert!(archive.append("a", &[3], [1_u8; 3]).is_err());
        assert!(archive.append("a", &[2], [1_i16; 2]).is_err());
        assert!(archive.append("a", &[2], [1_u8]).is_err());
        assert!(archive.append_slice("a", &[2], &[1_u8]).is_err());
    }
}
