//! A line for each shot.

use std::io;

use macroblock::analysis::Shot;
use macroblock::video::Reader;
use serde_json::json;

use super::edl::Edl;
use super::text::{Format, line, quoted, rounded};
use crate::output::Output;

enum Form {
    Table,
    Json,
    /// With the input's name, as a field.
    Csv(String),
    Edl(Edl),
}

pub struct ShotReport {
    pub output: Output,
    form: Form,
    frame_seconds: f64,
    shots: u64,
}

impl ShotReport {
    pub fn new(output: Output, format: Format, reader: &Reader) -> Self {
        let (name, rate) = (reader.source().to_string(), reader.frame_rate().to_f64());
        let form = match format {
            Format::Table => Form::Table,
            Format::Json => Form::Json,
            Format::Csv => Form::Csv(quoted(&name)),
            Format::Edl => Form::Edl(Edl::new(&name, rate)),
        };
        Self { output, form, frame_seconds: rate.recip(), shots: 0 }
    }

    pub fn add(&mut self, shot: &Shot) -> io::Result<()> {
        self.shots += 1;
        let (number, Shot { first, last, transition, .. }) = (self.shots, *shot);
        // The frames of a video show how long they last, but a lone one does not.
        let end = if shot.end > shot.start { shot.end } else { shot.start + self.frame_seconds };
        let (start, end) = (rounded(shot.start, 6), rounded(end, 6));
        let (heading, text) = match &self.form {
            Form::Table => (
                Some("shot   first    last    start s      end s  transition".to_owned()),
                format!("{number:4} {first:7} {last:7} {start:10.3} {end:10.3}  {transition}"),
            ),
            Form::Json => {
                let transition = transition.to_string();
                (None, json!({"first": first, "last": last, "start": start, "end": end, "transition": transition}).to_string())
            }
            Form::Csv(file) => (
                Some("shot,first,last,start,end,transition,file".to_owned()),
                format!("{number},{first},{last},{start:?},{end:?},{transition},{file}"),
            ),
            Form::Edl(edl) => (Some(edl.heading()), edl.event(number, shot)),
        };
        heading
            .filter(|_| number == 1)
            .into_iter()
            .chain([text])
            .try_for_each(|text| line(&mut self.output, text))
    }
}
