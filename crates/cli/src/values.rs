//! Values of flags that need more than a plain parse.

use macroblock::frame::Ratio;
use macroblock::video::parse_frame_rate;

/// Reads `N` numbers with commas between them.
pub fn numbers<T: std::str::FromStr, const N: usize>(text: &str) -> Result<[T; N], String> {
    let numbers: Option<Vec<T>> = text.split(',').map(|part| part.trim().parse().ok()).collect();
    let numbers = numbers.and_then(|numbers| numbers.try_into().ok());
    numbers.ok_or_else(|| format!("expected {N} whole numbers with commas between them"))
}

/// Reads a size such as `224x224`.
pub fn size(text: &str) -> Result<(usize, usize), &'static str> {
    let sides = text.split_once(['x', 'X']).and_then(|(a, b)| a.parse().ok().zip(b.parse().ok()));
    sides.ok_or("expected a width and a height, such as 224x224")
}

/// Reads a time such as `90`, `1.5s`, `1:30` or `0:01:30.5`.
pub fn seconds(text: &str) -> Result<f64, &'static str> {
    let parts = Vec::from_iter(text.strip_suffix('s').unwrap_or(text).split(':'));
    let add = |sum: f64, (index, part): (usize, &&str)| {
        let is_plain =
            part.bytes().all(|b| b.is_ascii_digit() || b == b'.' && index + 1 == parts.len());
        let value =
            part.parse().ok().filter(|&value: &f64| is_plain && (index == 0 || value < 60.0));
        Some(60.0 * sum + value?).filter(|sum| sum.is_finite() && index < 3)
    };
    parts
        .iter()
        .enumerate()
        .try_fold(0.0, add)
        .ok_or("expected seconds, such as 1.5, or [HH:]MM:SS")
}

/// Reads a rate such as `60`, `12.5` or `60000/1001`.
pub fn frame_rate(text: &str) -> Result<Ratio, &'static str> {
    parse_frame_rate(text).ok_or("expected frames a second, such as 60, 59.94 or 60000/1001")
}

/// Reads the value at the end of a picture's legend.
pub fn legend_scale(text: &str) -> Result<f32, &'static str> {
    let scale = text.parse().ok().filter(|scale| (0.01..=65_536.0).contains(scale));
    scale.ok_or("expected a number from 0.01 to 65536")
}

#[cfg(test)]
mod tests {
    use super::{frame_rate, seconds};

    #[test]
    fn rates_are_exact() {
        let good =
            ["60", "12.5", "23.976", "23.98", "59.94", "119.88", "60000/1001", "50:2", "1001"];
        let terms = good.map(|text| frame_rate(text).unwrap().terms());
        let ntsc = |rate: u32| (1000 * rate, 1001);
        let expected = [
            (60, 1),
            (25, 2),
            ntsc(24),
            ntsc(24),
            ntsc(60),
            ntsc(120),
            ntsc(60),
            (25, 1),
            (1001, 1),
        ];
        assert_eq!(terms, expected);
        for bad in ["", "0", "-1", "nan", "inf", "60/0", "59,94", "1/2/3", "60fps"] {
            assert!(frame_rate(bad).is_err(), "{bad}");
        }
    }

    #[test]
    fn times_are_seconds_or_read_like_a_clock() {
        let good =
            ["90", "1.5s", "1:30", "01:00:02.25", "90:00"].map(|text| seconds(text).unwrap());
        assert_eq!(good, [90.0, 1.5, 90.0, 3602.25, 5400.0]);
        for bad in ["", "-1", "1,5", "nan", "1:60", "1.5:00", "0:00:01:12", "5ms"] {
            assert!(seconds(bad).is_err(), "{bad}");
        }
    }
}
