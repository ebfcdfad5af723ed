//! Frames to ffmpeg.

use std::io::Write;
use std::path::Path;
use std::process::{ChildStdin, Command, Stdio};
use std::thread::{self, JoinHandle};

use super::clock::Clock;
use super::codec::Codec;
use super::log::{Complaints, each_line};
use super::soundtrack::Plan;
use super::{Process, command, file_url, matroska, rate_mode_flag, version};
use crate::frame::{FrameLayout, Interlacing, Ratio};
use crate::video::{Output, WriteOptions};
use crate::{Error, ErrorKind, Frame, Result};

pub(in crate::video) struct Encoder {
    process: Process,
    /// `None` once it is closed, which ends the video.
    frames: Option<ChildStdin>,
    log: Option<JoinHandle<Complaints>>,
    layout: FrameLayout,
    converted: Option<Frame>,
    clock: Clock,
}

/// Ticks in a second: about as many as MPEG's clock has, and a whole number for each frame.
fn ticks_for(rate: Ratio) -> u64 {
    let frames = u64::from(rate.terms().0);
    frames * 90_000_u64.div_ceil(frames)
}

/// Keeps Ctrl-C from ffmpeg, so that the frames before it can still be finished.
fn detach(command: &mut Command) {
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(command, 0);
    #[cfg(windows)]
    std::os::windows::process::CommandExt::creation_flags(command, 0x200);
}

impl Encoder {
    /// Fails if there is no ffmpeg, before any work is done for it.
    pub fn check() -> Result<()> {
        version().map(drop)
    }

    /// Starts to write frames like `first` to `output`, whose name is `path`.
    pub fn start(
        output: &Output,
        path: &Path,
        first: &Frame,
        options: &WriteOptions,
    ) -> Result<Self> {
        let ending = path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
        let Codec { arguments, layout, pixels, keeps_times } =
            Codec::choose(&ending, first.layout(), options)?;
        let (given, held) = (first.format().bit_depth(), layout.format.bit_depth());
        if held < given {
            log::warn!(
                "{}: it holds {held} of the {given} bits; ffv1 in .mkv holds all",
                output.name()
            );
        }
        let plan = match &options.soundtrack {
            Some(soundtrack) => {
                let trial = tempfile::Builder::new().suffix(&format!(".{ending}")).tempfile()?;
                soundtrack.plan(trial.path(), first.time, output.name())?
            }
            None => Plan::default(),
        };
        let mut command = command("error");
        // The header says all that there is to know, so ffmpeg need not look at frames first.
        command.args(["-itsoffset", &format!("{:.6}", plan.delay), "-probesize", "32"]);
        command.args(["-f", "matroska", "-i", "pipe:0"]).args(&plan.input);
        command.args(["-map", "0:0"]).args(&plan.output).args(arguments);
        command.args(["-threads", &options.threads.min(16).to_string()]);
        if layout.is_full_range() {
            // From FFmpeg 7.1, some encoders would get their frames squeezed to limited range.
            command.args(["-color_range", "pc"]);
        }
        let (across, down) = layout.aspect.map_or((0, 1), Ratio::terms);
        let fields = match layout.interlacing {
            Interlacing::TopFirst => "tff",
            Interlacing::BottomFirst => "bff",
            _ => "prog",
        };
        command.arg("-vf").arg(format!("setsar={across}/{down}:max=65535,setfield={fields}"));
        if layout.interlacing != Interlacing::Progressive {
            command.args(["-flags:v", "+ildct+ilme"]);
        }
        let (frames, seconds) = options.rate.terms();
        match keeps_times {
            true => command
                .args([rate_mode_flag()?, "passthrough", "-enc_time_base:v"])
                .arg(format!("1/{}", ticks_for(options.rate))),
            false => command.args([rate_mode_flag()?, "cfr", "-r", &format!("{frames}/{seconds}")]),
        };
        command.arg("-y").arg(file_url(output.temporary().unwrap_or(path))).args(&plan.last);
        detach(command.stdin(Stdio::piped()).stdout(Stdio::null()));

        let process = Process::spawn(&mut command)?;
        let stderr = process.pipe(|child| &mut child.stderr)?;
        let log = Some(thread::Builder::new().spawn(move || {
            let mut said = Complaints::default();
            each_line(stderr, |line| said.add(line.text));
            said
        })?);
        let mut frames = process.pipe(|child| &mut child.stdin)?;
        // If this fails, so does the first frame.
        let _ = frames.write_all(&matroska::header(&layout, pixels, options.rate));
        let clock = Clock::new(options.rate);
        Ok(Self { process, frames: Some(frames), log, layout, converted: None, clock })
    }

    pub fn write(&mut self, frame: &Frame) -> Result<()> {
        let (seconds, _) = self.clock.tick(Some(frame.time).filter(|time| time.is_finite()), false);
        let time = (seconds * 1e6).round() as u64;
        let frame = match &mut self.converted {
            _ if *frame.layout() == self.layout => frame,
            Some(converted) => frame.convert_into(converted).map(|()| &*converted)?,
            none => none.insert(frame.converted(self.layout)?),
        };
        match self.frames.as_mut().map(|pipe| matroska::write_frame(pipe, frame, time)) {
            Some(Ok(())) => Ok(()),
            _ => self.finish().and(Err(Error::new(ErrorKind::Io, "ffmpeg has stopped"))),
        }
    }

    /// Waits until the file is whole.
    pub fn finish(&mut self) -> Result<()> {
        self.frames = None;
        let said = self.log.take().and_then(|log| log.join().ok()).unwrap_or_default();
        let status = self.process.wait()?;
        // Before FFmpeg 6, a disk that fills at the very end leaves the status 0.
        if !status.success()
            || said.mention("Error writing trailer")
            || said.mention("Error closing")
        {
            let message = format!("ffmpeg cannot write it ({status}){said}");
            return Err(Error::new(ErrorKind::Io, message));
        }
        Ok(())
    }
}
