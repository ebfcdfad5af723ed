//! A line for each pair of frames, or a table that adds them up from cut to cut.

use std::io;

use macroblock::analysis::{CameraPath, PairAnalysis};
use serde_json::{Value, json};

use super::text::{Format, line, quoted, rounded};
use crate::output::Output;

const COLUMNS: &str = "shot   first    last    start s     dx px     dy px  turn deg    zoom  shake px  confidence  moving %";

pub struct PairReport {
    pub output: Output,
    format: Format,
    /// The rows that have been written.
    rows: u64,
    totals: Option<Totals>,
}

/// The pairs since the last cut.
#[derive(Default)]
struct Totals {
    first: u64,
    last: u64,
    start: f64,
    path: CameraPath,
    /// The sum of the shares that moved, and their number.
    moving: (f64, u64),
}

impl Totals {
    fn starting((first, start): (u64, f64)) -> Self {
        Self { first, last: first, start, ..Self::default() }
    }
}

impl PairReport {
    pub fn new(output: Output, format: Format) -> Self {
        Self { output, format, rows: 0, totals: None }
    }

    /// `first` is the number and the time of the clip's first frame.
    pub fn add(&mut self, pair: &PairAnalysis, first: (u64, f64)) -> io::Result<()> {
        match self.format {
            Format::Table => self.add_to_totals(pair, first),
            Format::Csv => self.write_csv(&record(pair)),
            _ => line(&mut self.output, record(pair)),
        }
    }

    /// Ends the table.
    pub fn close(&mut self) -> io::Result<()> {
        let Some(totals) = self.totals.take() else { return Ok(()) };
        self.write_totals(&totals)?;
        line(
            &mut self.output,
            format!("{} {}", self.rows - 1, if self.rows == 2 { "cut" } else { "cuts" }),
        )
    }

    fn write_csv(&mut self, record: &Value) -> io::Result<()> {
        let fields = || record.as_object().into_iter().flatten();
        self.rows += 1;
        if self.rows == 1 {
            line(
                &mut self.output,
                Vec::from_iter(fields().map(|(key, _)| key.as_str())).join(","),
            )?;
        }
        let text = |value: &Value| {
            if value.is_array() { quoted(&value.to_string()) } else { value.to_string() }
        };
        line(&mut self.output, Vec::from_iter(fields().map(|(_, value)| text(value))).join(","))
    }

    fn add_to_totals(&mut self, pair: &PairAnalysis, first: (u64, f64)) -> io::Result<()> {
        let totals = self.totals.get_or_insert_with(|| Totals::starting(first));
        if pair.cut {
            let ended = std::mem::replace(totals, Totals::starting((pair.frame, pair.time)));
            return self.write_totals(&ended);
        }
        totals.last = pair.frame;
        totals.path.add(&pair.camera);
        totals.moving = (totals.moving.0 + pair.activity.moving, totals.moving.1 + 1);
        Ok(())
    }

    fn write_totals(
        &mut self,
        Totals { first, last, start, path, moving }: &Totals,
    ) -> io::Result<()> {
        self.rows += 1;
        if self.rows == 1 {
            line(&mut self.output, COLUMNS)?;
        }
        let travel = path.travel();
        let text = format!(
            "{:4} {first:7} {last:7} {start:10.2} {:9.1} {:9.1} {:9.2} {:7.3} {:9.2} {:11.2} {:9.1}",
            self.rows,
            rounded(travel.dx, 1),
            rounded(travel.dy, 1),
            rounded(travel.rotation, 2),
            travel.scale,
            path.shake(),
            travel.confidence,
            100.0 * moving.0 / moving.1.max(1) as f64,
        );
        line(&mut self.output, text)
    }
}

fn record(pair @ PairAnalysis { camera, activity, .. }: &PairAnalysis) -> Value {
    let boxes = activity.boxes.iter().map(|found| [found.x, found.y, found.width, found.height]);
    json!({
        "frame": pair.frame,
        "cut": pair.cut,
        "dx": rounded(camera.dx, 3),
        "dy": rounded(camera.dy, 3),
        "rotation": rounded(camera.rotation, 4),
        "scale": rounded(camera.scale, 6),
        "confidence": rounded(camera.confidence, 3),
        "time": rounded(pair.time, 6),
        "damaged": pair.damaged,
        "moving": rounded(activity.moving, 4),
        "boxes": Vec::from_iter(boxes),
    })
}
