//! The figures as a table or as JSON.

use std::time::Duration;

use macroblock::DeviceInfo;
use serde_json::{Value, json};

use super::operation::Operation;
use super::workload::Workload;

/// What was measured on one device.
pub(super) struct Measured {
    pub(super) device: DeviceInfo,
    pub(super) start_up: Result<Duration, Missing>,
    /// For each of [`Operation::ALL`].
    pub(super) results: Vec<Result<Rates, Missing>>,
}

/// Frames of `size` a second, for each [`Mode`](super::operation::Mode) that the operation has.
pub(super) struct Rates {
    pub(super) size: (usize, usize),
    pub(super) frames_a_second: [Option<f64>; 2],
}

pub(super) enum Missing {
    OutOfTime,
    Failed(String),
}

impl Missing {
    fn describe(&self) -> String {
        match self {
            Self::OutOfTime => "not measured: out of time".to_owned(),
            Self::Failed(reason) => format!("failed: {reason}"),
        }
    }
}

pub(super) fn table(workload: &Workload, devices: &[Measured]) -> String {
    let ((width, height), name) = (workload.size(), workload.name());
    let kilobytes = workload.jpeg_bytes().div_ceil(1000);
    let mut lines =
        vec![format!("{name}: {width}x{height}, {kilobytes} kB a frame as JPEG"), String::new()];
    lines.push(format!("{:>10}  device", "start-up"));
    let label = |index: usize| {
        format!("{} {}", char::from(b'A' + (index % 26) as u8), devices[index].device.backend)
    };
    for (index, Measured { device, start_up, .. }) in devices.iter().enumerate() {
        let time = start_up.as_ref().map(|time| format!("{:.2} s", time.as_secs_f64()));
        let note = time.as_ref().err().map(|missing| format!("{:12}{}", "", missing.describe()));
        let start_up = time.as_deref().unwrap_or("-");
        lines.push(format!(
            "{start_up:>10}  {}: {} ({})",
            label(index),
            device.name,
            device.device_type
        ));
        lines.extend(note);
    }
    lines.push(format!("\n{:36}{:>12}{:>14}", "frames a second", "resident", "host to host"));
    let mut part = None;
    for operation in Operation::ALL {
        lines.push(operation.names().1.to_owned());
        for (index, device) in devices.iter().enumerate() {
            let figures = match &device.results[operation as usize] {
                Ok(Rates { size, frames_a_second }) => {
                    let share = (size.0 * size.1) as f64 / workload.area();
                    let mark = if share < 1.0 { "~" } else { "" };
                    part = part.or((share < 1.0).then_some(size));
                    let shown = |rate| mark.to_owned() + &figure(rate * share);
                    let [resident, host] =
                        frames_a_second.map(|rate| rate.map_or("-".to_owned(), shown));
                    format!("{resident:>12}{host:>14}")
                }
                Err(missing) => missing.describe(),
            };
            lines.push(format!("  {:34}{figures}", label(index)));
        }
    }
    lines.extend(part.map(|(width, height)| {
        format!("\n~ measured on a {width}x{height} part, and scaled by area")
    }));
    lines.join("\n") + "\n"
}

/// At least three significant digits.
fn figure(rate: f64) -> String {
    let decimals = (2.0 - rate.log10().floor()).clamp(0.0, 4.0) as usize;
    format!("{rate:.decimals$}")
}

pub(super) fn json(workload: &Workload, devices: &[Measured]) -> String {
    let result = |(operation, result): (Operation, &Result<Rates, Missing>)| {
        let rates = result.as_ref().ok();
        let figures = json!({
            "operation": operation.names().0,
            "width": rates.map(|rates| rates.size.0),
            "height": rates.map(|rates| rates.size.1),
            "resident_fps": rates.and_then(|rates| rates.frames_a_second[0]),
            "host_to_host_fps": rates.and_then(|rates| rates.frames_a_second[1]),
        });
        with_status(figures, result)
    };
    let device = |Measured { device, start_up, results }: &Measured| {
        let seconds = start_up.as_ref().ok().map(Duration::as_secs_f64);
        json!({
            "backend": device.backend.name(),
            "name": device.name,
            "type": device.device_type.to_string(),
            "driver": device.driver,
            "start_up": with_status(json!({ "seconds": seconds }), start_up),
            "results": Operation::ALL.into_iter().zip(results).map(result).collect::<Value>(),
        })
    };
    let report = json!({
        "version": env!("CARGO_PKG_VERSION"),
        "input": workload.input,
        "width": workload.size().0,
        "height": workload.size().1,
        "jpeg_bytes": workload.jpeg_bytes(),
        "devices": devices.iter().map(device).collect::<Value>(),
    });
    format!("{report:#}\n")
}

/// Adds to an object's figures, which are null where they are missing, the reason for that.
fn with_status<T>(mut figures: Value, outcome: &Result<T, Missing>) -> Value {
    let (status, error) = match outcome {
        Ok(_) => ("measured", None),
        Err(Missing::OutOfTime) => ("out-of-time", None),
        Err(Missing::Failed(reason)) => ("failed", Some(reason)),
    };
    figures["status"] = json!(status);
    figures["error"] = json!(error);
    figures
}
