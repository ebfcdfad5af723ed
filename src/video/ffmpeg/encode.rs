//! Frames to ffmpeg.

use std::ffi::OsStr;
use std::io::Write;
use std::path::Path;
use std::process::{ChildStdin, Command, Stdio};
use std::thread::{self, JoinHandle};

use super::clock::Clock;
use super::codec::Codec;
use super::log::{Complaints, each_line};
use super::matroska;
use super::program::{Process, command, file_url, rate_mode_flag, version};
use super::soundtrack::{Plan, SoundFile, Soundtrack, Timing};
use crate::frame::{FrameLayout, Interlacing, Ratio};
use crate::video::staged::Staged;
use crate::video::{Output, WriteOptions};
use crate::{Error, ErrorKind, Frame, Result};

pub(in crate::video) struct Encoder {
    run: Run,
    /// `None` once it is closed, which ends the video.
    frames: Option<ChildStdin>,
    /// The video, while it waits for a soundtrack that is still being recorded.
    silent: Option<(Staged, SoundFile, Timing)>,
    layout: FrameLayout,
    converted: Option<Frame>,
    clock: Clock,
}

/// An ffmpeg that writes a file.
struct Run {
    process: Process,
    log: Option<JoinHandle<Complaints>>,
    /// It holds files that ffmpeg reads.
    _plan: Plan,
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
        let timing = Timing { start: first.time / options.slowdown, slowdown: options.slowdown };
        let elsewhere = || std::env::temp_dir().join(path.file_name().unwrap_or_default());
        let place = output.temporary().map_or_else(elsewhere, Path::to_owned);
        let (mut plan, mut silent) = (Plan::default(), None);
        match &options.soundtrack {
            Some(Soundtrack::File(sound)) if sound.recording.is_none() => {
                plan = sound.plan(&place, output.name(), timing)?;
            }
            Some(Soundtrack::File(sound)) if output.temporary().is_some() => {
                silent = Some((Staged::create(place)?.1, sound.clone(), timing));
            }
            Some(_) => log::warn!(
                "{}: the audio and subtitles of a pipe or a URL were not recorded for it",
                output.name()
            ),
            None => {}
        }
        // The header says all that there is to know, so ffmpeg need not look at frames first.
        let mut command = Run::command(&plan, "-probesize 32 -f matroska", "pipe:0".as_ref());
        command.args(arguments);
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
        let video = silent.as_ref().map(|(video, ..)| video.temporary.as_path());
        command.stdin(Stdio::piped());
        let run = Run::start(command, plan, video.or(output.temporary()).unwrap_or(path))?;
        let mut frames = run.process.pipe(|child| &mut child.stdin)?;
        // If this fails, so does the first frame.
        let _ = frames.write_all(&matroska::header(&layout, pixels, options));
        let clock = Clock::new(options.rate);
        Ok(Self { run, frames: Some(frames), silent, layout, converted: None, clock })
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
            _ => {
                self.frames = None;
                self.run.wait().and(Err(Error::new(ErrorKind::Io, "ffmpeg has stopped")))
            }
        }
    }

    /// Waits until `output`, which it was started for, is whole.
    pub fn finish(mut self, output: &Output) -> Result<()> {
        self.frames = None;
        self.run.wait()?;
        let Some(((video, sound, timing), target)) = self.silent.as_ref().zip(output.temporary())
        else {
            return Ok(());
        };
        sound.recording.iter().try_for_each(|recording| recording.check())?;
        let plan = sound.plan(&video.target, output.name(), *timing)?;
        let mut command = Run::command(&plan, "", &file_url(&video.temporary));
        command.args(["-c:0", "copy"]);
        Run::start(command, plan, target)?.wait()
    }
}

impl Run {
    /// The start of a command that joins `video`, read with `options`, to the soundtrack of `plan`.
    fn command(plan: &Plan, options: &str, video: &OsStr) -> Command {
        let mut command = command("error");
        command.args(["-itsoffset", &format!("{:.6}", plan.delay)]);
        command.args(options.split_whitespace()).arg("-i").arg(video).args(&plan.input);
        command.args(["-map", "0:0"]).args(&plan.output);
        command
    }

    fn start(mut command: Command, plan: Plan, target: &Path) -> Result<Self> {
        command.arg("-y").arg(file_url(target)).args(&plan.last);
        detach(command.stdout(Stdio::null()));
        let process = Process::spawn(&mut command)?;
        let stderr = process.pipe(|child| &mut child.stderr)?;
        let log = Some(thread::Builder::new().spawn(move || {
            let mut said = Complaints::default();
            each_line(stderr, |line| said.add(line.text));
            said
        })?);
        Ok(Self { process, log, _plan: plan })
    }

    fn wait(&mut self) -> Result<()> {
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
