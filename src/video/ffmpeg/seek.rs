//! Starting in the middle of a long file, with the numbers that its frames have from the beginning.

use std::ffi::OsString;
use std::io::{BufRead, BufReader};
use std::ops::Range;
use std::process::Stdio;

use super::log::Listing;
use super::program::{Process, command};

/// Containers with an index, and codecs that have one packet for each frame there.
const CONTAINERS: [&str; 2] = ["mov", "matroska"];
const CODECS: [&str; 7] = ["h264", "hevc", "vp9", "av1", "prores", "dnxhd", "ffv1"];
/// Decoding this many seconds costs no more than starting ffmpeg again.
const LEAST_SKIP: f64 = 10.0;
/// Less than the time between any two frames.
const TOLERANCE: f64 = 1e-4;

/// The second of ffmpeg's to seek to, for frames from `start` on in a video that begins at `origin`.
pub(super) fn target(listing: &Listing, origin: f64, start: f64) -> Option<f64> {
    let codec = &listing.chosen_track()?.codec;
    let is_countable = CONTAINERS.contains(&&*listing.format) && CODECS.contains(&&**codec);
    // The margin is for the frames after a key frame that still need the ones before it.
    (is_countable && start >= LEAST_SKIP).then(|| (origin + start).floor() - 1.0)
}

/// Counts the packets of `track` that are shown during `times`, without decoding them.
pub(super) fn count_frames(input: &[OsString], track: usize, times: Range<f64>) -> Option<u64> {
    let mut command = command("quiet");
    command.args(input).args(["-map", &format!("0:{track}"), "-c", "copy", "-f", "framecrc", "-"]);
    let process = Process::spawn(command.stderr(Stdio::null())).ok()?;
    let packets = BufReader::new(process.pipe(|child| &mut child.stdout).ok()?);
    let (mut tick, mut count) = (None, 0);
    for line in packets.lines() {
        let line = line.ok()?;
        if let Some((above, below)) = line.strip_prefix("#tb 0: ").and_then(|it| it.split_once('/'))
        {
            tick = Some(above.parse::<f64>().ok()? / below.parse::<f64>().ok()?);
        } else if !line.starts_with('#') {
            // The track, the time of decoding and the time of showing come first.
            let time = |column| {
                Some(line.split(',').nth(column)?.trim().parse::<f64>().ok()? * tick? + TOLERANCE)
            };
            if time(1)? >= times.end {
                return Some(count);
            }
            // The flag marks what an edit list leaves out.
            let is_hidden = line.contains("F=0x4") || line.contains("F=0x5");
            count += u64::from(times.contains(&time(2)?) && !is_hidden);
        }
    }
    None
}
