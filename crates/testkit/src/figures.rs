//! Figures for `benches/compare`, which makes one JSON file of the lines that are written here.

use std::fs::OpenOptions;
use std::io::Write;

/// Names the file that gets a line of JSON for each figure and each skip.
const LINES: &str = "MACROBLOCK_BENCH_LINES";

/// Notes that `who` does `work` at `rate` of `unit`s a second. `share` is that rate as a part of
/// its ceiling, where it has one.
pub fn record(work: &str, who: &str, (rate, unit): (f64, &str), share: Option<f64>) {
    let [work, who, unit] = [work, who, unit].map(quoted);
    let share = share.map_or(String::new(), |share| format!(r#", "share": {share:.3}"#));
    let decimals = (3.0 - rate.log10().floor()).clamp(0.0, 6.0) as usize;
    append(&format!(
        r#"{{"work": {work}, "who": {who}, "rate": {rate:.decimals$}, "unit": {unit}{share}}}"#
    ));
}

pub(crate) fn record_skip(reason: &str) {
    append(&format!(r#"{{"skipped": {}}}"#, quoted(reason)));
}

fn quoted(text: &str) -> String {
    let text = text.replace(char::is_control, " ").replace('\\', r"\\").replace('"', r#"\""#);
    format!(r#""{text}""#)
}

fn append(line: &str) {
    if let Some(path) = std::env::var_os(LINES) {
        let file = OpenOptions::new().create(true).append(true).open(path);
        file.and_then(|mut file| writeln!(file, "{line}")).expect(LINES);
    }
}
