//! What HDR video says of the display that it was made on, and of its own brightest light.

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(in crate::video) struct Mastering {
    /// x and y of red, green, blue and white.
    pub primaries: Option<[f64; 8]>,
    /// The least and the greatest, in candelas a square metre.
    pub luminance: Option<[f64; 2]>,
    /// MaxCLL and MaxFALL.
    pub light_levels: Option<[f64; 2]>,
}

/// The first `N` numbers after `key`.
fn numbers<const N: usize>(text: &str, key: &str) -> Option<[f64; N]> {
    let words = text.split_once(key)?.1.split(|c: char| !c.is_ascii_digit() && c != '.');
    Vec::from_iter(words.filter_map(|word| word.parse().ok()).take(N)).try_into().ok()
}

impl Mastering {
    /// Takes what a line of the `showinfo` filter says.
    pub fn read(&mut self, text: &str) {
        if text.contains("has_primaries:1") {
            self.primaries = numbers(text, " r(");
        }
        if text.contains("has_luminance:1") {
            self.luminance = numbers(text, "min_luminance=");
        }
        self.light_levels = numbers(text, "MaxCLL=").or(self.light_levels);
    }
}
