//! Frame rates as people write them.

use crate::frame::Ratio;

/// Reads a rate such as `60`, `12.5` or `60000/1001`. `59.94` and its like mean the NTSC rates.
pub fn parse_frame_rate(text: &str) -> Option<Ratio> {
    let decimal = || {
        let rate = text.parse().ok().filter(|rate: &f64| (0.001..=1e6).contains(rate))?;
        let whole = (rate * 1.001).round();
        let is_ntsc = whole >= 24.0 && whole % 6.0 == 0.0 && (rate - whole / 1.001).abs() < 0.005;
        let (rate, below) =
            if is_ntsc && rate.fract() != 0.0 { (whole, 1001) } else { (rate, 1000) };
        Ratio::new((1000.0 * rate).round() as u32, below)
    };
    let fraction =
        |(above, below): (&str, &str)| Ratio::new(above.parse().ok()?, below.parse().ok()?);
    text.split_once(['/', ':']).map_or_else(decimal, fraction)
}
