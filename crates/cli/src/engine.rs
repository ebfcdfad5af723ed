//! The flags that choose where work runs.

use macroblock::{BackendKind, Engine};

use crate::failure::{Failure, Outcome};

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum BackendChoice {
    Auto,
    Scalar,
    Cpu,
    Opencl,
    Wgpu,
}

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Everywhere")]
pub struct EngineArgs {
    /// Where the work runs; only `auto` falls back
    #[arg(long, global = true, value_name = "NAME", default_value = "auto")]
    pub backend: BackendChoice,
    /// A device's number in `macroblock devices`, or part of its name
    #[arg(long, global = true, value_name = "N|NAME")]
    pub device: Option<String>,
    /// Host threads [default: one for each core]
    #[arg(long, global = true, value_name = "N", value_parser = clap::value_parser!(u16).range(..=1024))]
    pub threads: Option<u16>,
}

impl EngineArgs {
    /// The engine that the flags describe.
    pub fn open(&self) -> Outcome<Engine> {
        if let Some(device) = &self.device {
            return Err(Failure::new(format!("no device matches `{device}`")));
        }
        let builder = Engine::builder().threads(self.threads.unwrap_or(0).into());
        let builder = match self.backend {
            BackendChoice::Auto => builder,
            BackendChoice::Scalar => builder.require(BackendKind::Scalar),
            BackendChoice::Cpu => builder.require(BackendKind::Cpu),
            BackendChoice::Opencl => builder.require(BackendKind::OpenCl),
            BackendChoice::Wgpu => builder.require(BackendKind::Wgpu),
        };
        Ok(builder.build()?)
    }

    /// An engine for each device that the flags allow and that opens.
    pub fn open_each(&self) -> Outcome<Vec<Engine>> {
        if self.backend != BackendChoice::Auto {
            return Ok(vec![self.open()?]);
        }
        let backends = [BackendChoice::Scalar, BackendChoice::Cpu];
        backends.into_iter().map(|backend| Self { backend, ..self.clone() }.open()).collect()
    }
}
