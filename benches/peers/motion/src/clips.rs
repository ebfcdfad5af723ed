//! Luma from real clips, through FFmpeg.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use macroblock::{PlaneBuf, y4m};

use crate::Result;

/// The real clips, in the order of their names.
pub fn paths() -> Result<Vec<PathBuf>> {
    let folder = macroblock_testkit::shared("clips").ok_or("the clips are missing")?;
    let entries = fs::read_dir(folder)?.filter_map(|entry| Some(entry.ok()?.path()));
    let mut paths: Vec<_> =
        entries.filter(|path| path.extension() == Some("mp4".as_ref())).collect();
    paths.sort();
    Ok(paths)
}

/// The luma of the frames that FFmpeg's `filter` lets through, as stored. It is kept in `scratch`.
pub fn luma(clip: &Path, filter: &str, scratch: &Path) -> Result<Vec<PlaneBuf>> {
    let key: String = filter.chars().filter(char::is_ascii_alphanumeric).collect();
    let name = clip.file_stem().unwrap_or_default().to_string_lossy();
    let kept = scratch.join(format!("{name}-{key}.y4m"));
    if !kept.exists() {
        let output = Command::new("ffmpeg")
            .args(["-v", "error", "-i"])
            .arg(clip)
            .args(["-vf", &format!("{filter},extractplanes=y"), "-fps_mode", "passthrough"])
            .args(["-f", "yuv4mpegpipe", "-"])
            .output()?;
        if !output.status.success() {
            return Err(String::from_utf8_lossy(&output.stderr).into());
        }
        fs::write(&kept, output.stdout)?;
    }
    y4m_luma(&kept, usize::MAX)
}

/// The luma of the first `most` frames of a Y4M file.
pub fn y4m_luma(clip: &Path, most: usize) -> Result<Vec<PlaneBuf>> {
    let mut reader = y4m::Reader::new(fs::File::open(clip)?)?;
    let (mut planes, mut frames) = (reader.header().new_frame()?, Vec::new());
    while frames.len() < most && reader.read_frame(&mut planes)? {
        frames.push(planes[0].clone());
    }
    Ok(frames)
}
