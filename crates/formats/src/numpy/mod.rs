//! NumPy's `.npy` arrays and `.npz` archives, streamed in constant memory.

mod read;
mod write;
mod zip;

pub use read::{ArrayReader, open};
pub use write::{Archive, Value, header};

#[cfg(test)]
mod tests {
    use std::io::Cursor;

    use super::*;

    #[test]
    fn arrays_that_grew_side_by_side_are_read_back_from_a_pipe() {
        let (mut archive, mut file) = (Archive::new(std::env::temp_dir()), Vec::new());
        for item in 0..3 {
            archive.append("long", &[2, 20_000], (item..).map(|value: i32| value as f32)).unwrap();
            archive.append("frame", &[], [i64::from(-item)]).unwrap();
        }
        archive.finish_unseekable(&mut file).unwrap();
        let mut frames = open(Cursor::new(file.clone()), "frame").unwrap();
        assert_eq!([(); 3].map(|()| frames.next_value().unwrap()), [0.0, -1.0, -2.0]);
        let mut long = open(Cursor::new(file), "long").unwrap();
        assert_eq!(long.shape(), [3, 2, 20_000]);
        let expected = (0..3).flat_map(|item| item..item + 40_000);
        assert!(expected.map(f64::from).all(|value| long.next_value().unwrap() == value));
    }

    #[test]
    fn an_item_that_does_not_fit_is_refused() {
        let mut archive = Archive::new(std::env::temp_dir());
        archive.append("a", &[2], [1_u8, 2]).unwrap();
        assert!(archive.append("a", &[3], [1_u8; 3]).is_err());
        assert!(archive.append("a", &[2], [1_i16; 2]).is_err());
        assert!(archive.append("a", &[2], [1_u8]).is_err());
    }
}
