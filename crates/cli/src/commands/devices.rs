//! `macroblock devices`: every device found or missed, with reasons.

use std::io::{self, Write};

use macroblock::{DeviceLimits, DeviceReport, DeviceStatus, DeviceType, Report};
use serde_json::{Value, json};

use crate::engine::EngineArgs;
use crate::failure::{Failure, Outcome};
use crate::output::Output;

const EXAMPLES: &str = "\
Examples:
  macroblock devices                     open and test each device, and say which is chosen
  macroblock devices --backend opencl    the same, choosing among OpenCL's only
  macroblock devices --json";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args, engine: &EngineArgs) -> Outcome {
    // The report holds all that the events would say.
    let report = engine.builder().on_event(|_| ()).report();
    let mut out = Output::stdout();
    match args.json {
        true => writeln!(out, "{:#}", to_json(&report))?,
        false => write_text(&mut out, &report)?,
    }
    out.flush()?;
    match report.chosen() {
        Some(_) => Ok(()),
        None => Err(Failure::new("no device that was asked for can be used")),
    }
}

fn status_name(status: DeviceStatus) -> &'static str {
    match status {
        DeviceStatus::Chosen => "chosen",
        DeviceStatus::Usable => "usable",
        DeviceStatus::Excluded => "excluded",
        _ => "failed",
    }
}

fn write_text(out: &mut impl Write, report: &Report) -> io::Result<()> {
    for device in &report.devices {
        let (info, mark) =
            (&device.info, if device.status == DeviceStatus::Chosen { '*' } else { ' ' });
        writeln!(out, "{mark}{:>2}  {info}", device.index)?;
        if info.device_type != DeviceType::Cpu {
            write_row(out, "type", &info.device_type.to_string())?;
            write_row(out, "platform", &device.platform)?;
            write_row(out, "driver", &info.driver)?;
            write_row(out, "limits", &describe_limits(device.limits))?;
            write_row(out, "Intel VME", if device.hardware_search { "yes" } else { "no" })?;
        }
        write_row(out, status_name(device.status), &device.reason)?;
        write_row(out, "remedy", &device.remedy)?;
    }
    for (backend, problem) in &report.problems {
        writeln!(out, "  -  {backend}")?;
        write_row(out, "missed", &problem.reason)?;
        write_row(out, "remedy", &problem.remedy)?;
    }
    Ok(())
}

/// Writes nothing for empty text, and keeps the lines of a build log under each other.
fn write_row(out: &mut impl Write, label: &str, text: &str) -> io::Result<()> {
    let mut label = format!("{label}:");
    text.lines()
        .try_for_each(|line| writeln!(out, "       {:<11}{line}", std::mem::take(&mut label)))
}

fn describe_limits(limits: DeviceLimits) -> String {
    let parts = [
        (limits.memory_bytes >> 20, "MiB of memory"),
        (limits.buffer_bytes >> 20, "MiB a buffer"),
        (limits.local_bytes >> 10, "KiB local"),
        (limits.group_size, "items a group"),
        (limits.compute_units, "compute units"),
    ];
    let known = parts.iter().filter(|part| part.0 > 0);
    known.map(|(amount, unit)| format!("{amount} {unit}")).collect::<Vec<_>>().join(", ")
}

fn to_json(report: &Report) -> Value {
    let problems = report.problems.iter().map(|(backend, problem)| {
        json!({
            "backend": backend.name(),
            "problem": problem.kind.name(),
            "reason": problem.reason,
            "remedy": problem.remedy,
        })
    });
    json!({
        "chosen": report.chosen().map(|device| device.index),
        "devices": report.devices.iter().map(device_to_json).collect::<Value>(),
        "problems": problems.collect::<Value>(),
    })
}

fn device_to_json(device: &DeviceReport) -> Value {
    let known = |amount: u64| (amount > 0).then_some(amount);
    let (info, limits) = (&device.info, device.limits);
    json!({
        "index": device.index,
        "backend": info.backend.name(),
        "name": info.name,
        "type": info.device_type.to_string(),
        "platform": device.platform,
        "driver": info.driver,
        "limits": {
            "memory_bytes": known(limits.memory_bytes),
            "buffer_bytes": known(limits.buffer_bytes),
            "local_bytes": known(limits.local_bytes),
            "group_size": known(limits.group_size),
            "compute_units": known(limits.compute_units),
        },
        "vme": device.hardware_search,
        "status": status_name(device.status),
        "problem": match device.status {
            DeviceStatus::Failed(kind) => Some(kind.name()),
            _ => None,
        },
        "reason": device.reason,
        "remedy": device.remedy,
    })
}
