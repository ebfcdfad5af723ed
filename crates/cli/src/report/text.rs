//! Lines, numbers and fields.

use std::io::{self, Write};

use crate::console;
use crate::output::Output;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    Csv,
    #[value(alias = "jsonl")]
    Json,
    Edl,
    #[value(skip)]
    Table,
}

/// Writes a line, which someone who waits for it gets at once.
pub fn line(output: &mut Output, text: impl std::fmt::Display) -> io::Result<()> {
    let is_terminal = output.is_terminal();
    let mut write = || writeln!(output, "{text}").and_then(|()| output.flush_if_live());
    if is_terminal { console::beside_bar(write) } else { write() }
}

pub fn rounded(value: f64, decimals: i32) -> f64 {
    let unit = 10_f64.powi(decimals);
    // Adding zero turns -0 into 0.
    (value * unit).round() / unit + 0.0
}

/// Text as a field of CSV, which a spreadsheet does not take for a formula.
pub fn quoted(text: &str) -> String {
    let is_formula =
        text.trim_start().starts_with(['=', '+', '-', '@']) || text.starts_with(['\t', '\r']);
    format!("\"{}{}\"", if is_formula { "'" } else { "" }, text.replace('"', "\"\""))
}
