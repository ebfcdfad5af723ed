//! Draws `FOLDER/chart.svg` from each JSON file that `benches/compare` wrote in that folder:
//!
//! `cargo run --manifest-path benches/chart/Cargo.toml --example chart -- FOLDER`

use std::error::Error;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// How the `work` of a panel's figures starts, and its title.
const HOST_PANELS: [(&str, &str); 4] = [
    ("Pyramid, 16x16", "Pyramid search on the host"),
    ("Exhaustive, 16x16, range 16", "Exhaustive search on the host"),
    ("sequential 4:2:0 clip", "JPEG to RGB on one thread"),
    ("IDCT of", "IDCT on one thread"),
];
/// The whole `work` of a panel that compares devices, and its title.
const DEVICE_PANELS: [(&str, &str); 12] = [
    ("command/motion-y4m/whole", "The motion command, from Y4M"),
    ("command/motion-mjpeg/whole", "The motion command, from Motion-JPEG"),
    ("command/interpolate/whole", "The interpolate command"),
    ("command/denoise/whole", "The denoise command"),
    ("default/1080p/resident", "Default search, resident"),
    ("default/1080p/stream", "Default search, host to host"),
    ("exhaustive/1080p/resident", "Exhaustive search, resident"),
    ("exhaustive/1080p/stream", "Exhaustive search, host to host"),
    ("jpeg/1080p/resident", "JPEG to RGB on the device, in batches"),
    ("jpeg/1080p/resident-singly", "JPEG to RGB on the device, singly"),
    ("idct/1080p/resident", "IDCT, resident"),
    ("jpeg-to-fields/1080p/stream", "Motion-JPEG to fields"),
];

const MARGIN: f64 = 16.0;
const PANEL_WIDTH: f64 = 505.0;
const LABEL_WIDTH: f64 = 260.0;
const BAR_WIDTH: f64 = 135.0;
const ROW: f64 = 19.0;
const OURS: &str = "#1f6fb5";
const PEERS: &str = "#d9822b";
const CEILING: &str = "#dde3ea";

struct Bar {
    label: String,
    is_ours: bool,
    rate: f64,
    /// The rate as a part of its ceiling.
    share: Option<f64>,
}

impl Bar {
    fn new(figure: &Value) -> Option<Self> {
        let who = figure["who"].as_str()?;
        let ours = who.strip_prefix("macroblock").map(str::trim);
        Some(Self {
            label: ours.filter(|rest| !rest.is_empty()).unwrap_or(who).to_owned(),
            is_ours: ours.is_some(),
            rate: figure["rate"].as_f64()?,
            share: figure["share"].as_f64(),
        })
    }

    fn ceiling(&self) -> f64 {
        self.share.map_or(0.0, |share| self.rate / share)
    }
}

struct Panel {
    title: String,
    bars: Vec<Bar>,
}

impl Panel {
    fn new(title: &str, figures: &[Value], is_wanted: impl Fn(&str) -> bool) -> Option<Self> {
        let own: Vec<_> = figures
            .iter()
            .filter(|figure| figure["work"].as_str().is_some_and(&is_wanted))
            .collect();
        let title = format!("{title}: {} a second", own.first()?["unit"].as_str()?);
        Some(Self { title, bars: own.into_iter().filter_map(Bar::new).collect() })
    }

    fn height(&self) -> f64 {
        ROW * (self.bars.len() + 2) as f64
    }

    fn draw(&self, svg: &mut Vec<String>, (x, top): (f64, f64)) {
        svg.push(text((x, top), r#"font-weight="bold""#, &self.title));
        let longest = self.bars.iter().map(|bar| bar.rate.max(bar.ceiling())).fold(0.0, f64::max);
        let (left, length) = (x + LABEL_WIDTH, |rate: f64| BAR_WIDTH * rate / longest);
        for (bar, row) in self.bars.iter().zip(1..) {
            let y = top + ROW * f64::from(row);
            svg.push(text((left - 6.0, y), r#"text-anchor="end""#, &bar.label));
            svg.extend(bar.share.map(|_| block((left, y), length(bar.ceiling()), CEILING)));
            svg.push(block((left, y), length(bar.rate), if bar.is_ours { OURS } else { PEERS }));
            let share = bar.share.map_or(String::new(), |it| format!(" ({:.0}%)", 100.0 * it));
            let end = left + length(bar.rate.max(bar.ceiling())) + 5.0;
            svg.push(text((end, y), "", &(rounded(bar.rate) + &share)));
        }
    }
}

/// The panels that one machine's figures fill with a comparison.
fn panels(figures: &[Value]) -> Vec<Panel> {
    let host = HOST_PANELS.iter().filter_map(|(start, title)| {
        let panel = Panel::new(title, figures, |work| work.starts_with(start))?;
        panel.bars.iter().any(|bar| !bar.is_ours).then_some(panel)
    });
    let devices = DEVICE_PANELS.iter().filter_map(|(whole, title)| {
        Panel::new(title, figures, |work| work == *whole).filter(|panel| panel.bars.len() > 1)
    });
    host.chain(devices).collect()
}

/// Three significant digits.
fn rounded(rate: f64) -> String {
    let (value, suffix) = match rate {
        1e6.. => (rate / 1e6, "M"),
        1e3.. => (rate / 1e3, "k"),
        _ => (rate, ""),
    };
    let decimals = (2.0 - value.log10().floor()).clamp(0.0, 3.0) as usize;
    format!("{value:.decimals$}{suffix}")
}

fn text((x, y): (f64, f64), attributes: &str, words: &str) -> String {
    let words = words.replace('&', "&amp;").replace('<', "&lt;");
    format!(r#"<text x="{x:.1}" y="{y:.1}" {attributes}>{words}</text>"#)
}

/// A bar beside text whose baseline is `y`.
fn block((x, y): (f64, f64), width: f64, colour: &str) -> String {
    let (y, width) = (y - 11.0, width.max(1.0));
    format!(r#"<rect x="{x:.1}" y="{y:.1}" width="{width:.1}" height="14" fill="{colour}"/>"#)
}

fn draw(machines: &[Value]) -> String {
    let (mut svg, mut y) = (Vec::new(), MARGIN + ROW);
    let filled: Vec<_> = machines
        .iter()
        .map(|machine| panels(machine["figures"].as_array().map_or(&[], Vec::as_slice)))
        .collect();
    let mut legend = vec![(OURS, "macroblock"), (PEERS, "a peer")];
    let mut hint = "1080p; longer is faster".to_owned();
    if filled.iter().flatten().flat_map(|panel| &panel.bars).any(|bar| bar.share.is_some()) {
        legend.push((CEILING, "the copy or SAD ceiling"));
        hint += ". Pruning lets cpu pass its SAD ceiling";
    }
    for ((colour, name), x) in legend.into_iter().zip([MARGIN, 130.0, 215.0]) {
        svg.extend([block((x, y), 14.0, colour), text((x + 20.0, y), "", name)]);
    }
    svg.push(text((MARGIN + PANEL_WIDTH, y), "", &hint));
    y += 2.0 * ROW;
    for (machine, panels) in machines.iter().zip(&filled) {
        let processor = machine["processor"].as_str().unwrap_or_default();
        let heading = format!("{processor}, {} cores", machine["cores"]);
        svg.push(text((MARGIN, y), r#"font-size="16" font-weight="bold""#, &heading));
        y += 1.5 * ROW;
        for row in panels.chunks(2) {
            for (panel, x) in row.iter().zip([MARGIN, MARGIN + PANEL_WIDTH]) {
                panel.draw(&mut svg, (x, y));
            }
            y += row.iter().map(Panel::height).fold(0.0, f64::max);
        }
        y += ROW / 2.0;
    }
    let (width, height, body) = (2.0 * (MARGIN + PANEL_WIDTH), (y - ROW).round(), svg.join("\n"));
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" \
         viewBox=\"0 0 {width} {height}\" font-family=\"Helvetica, Arial, sans-serif\" \
         font-size=\"12\" fill=\"#222\">\n\
         <rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>\n{body}\n</svg>\n"
    )
}

fn read(path: &Path) -> Result<Value> {
    let parsed = serde_json::from_slice(&fs::read(path)?);
    parsed.map_err(|error| format!("{}: {error}", path.display()).into())
}

fn main() -> Result<()> {
    let folder = PathBuf::from(std::env::args_os().nth(1).ok_or("name the figures' folder")?);
    let mut paths: Vec<_> = fs::read_dir(&folder)?.flatten().map(|entry| entry.path()).collect();
    paths.retain(|path| path.extension() == Some("json".as_ref()));
    paths.sort();
    let mut machines = paths.iter().map(|path| read(path)).collect::<Result<Vec<_>>>()?;
    machines.retain(|machine| machine["figures"].is_array());
    if machines.is_empty() {
        return Err(format!("{} holds no figures", folder.display()).into());
    }
    let chart = folder.join("chart.svg");
    fs::write(&chart, draw(&machines))?;
    println!("drew {}", chart.display());
    Ok(())
}
