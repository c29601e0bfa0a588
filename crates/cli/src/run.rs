//! `lockstep run`

use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, ExitCode};

use clap::builder::FalseyValueParser;
use lockstep_codegen::Settings;
use lockstep_runtime::Device;

use crate::driver::driver;
use crate::error::Error;

#[derive(clap::Args)]
pub struct Arguments {
    /// The kind of device to offer
    #[arg(long, env = "LOCKSTEP_DEVICE")]
    device: Option<DeviceKind>,
    /// Report data races, divergent barriers, stray accesses and uninitialized values
    #[arg(long, env = "LOCKSTEP_CHECK", value_parser = FalseyValueParser::new())]
    check: bool,
    /// Check, and also write the findings to a file, each as a line of JSON
    #[arg(long, env = "LOCKSTEP_CHECK_JSON", value_name = "FILE")]
    check_json: Option<PathBuf>,
    /// The program to run
    program: OsString,
    /// Its arguments
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    arguments: Vec<OsString>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum DeviceKind {
    Cpu,
    Gpu,
}

/// Unless it checks, it becomes the program, so that its streams, signals and exit status are its own.
pub fn run(arguments: &Arguments) -> Result<ExitCode, Error> {
    let Arguments { device, check, check_json, program, arguments } = arguments;
    let checks = *check || check_json.is_some();
    // The driver could report a mistyped setting only as a launch that fails.
    Settings::from_environment()?;
    if let Some(DeviceKind::Gpu) = device {
        if checks {
            return Err(Error::CheckOnGpu);
        }
        Device::gpu().map_err(Error::NoGpu)?;
    }
    let mut command = Command::new(program);
    crate::loader::offer_alone(&mut command, &driver()?);
    command
        .args(arguments)
        // DPC++ would admit only Intel's devices, and only those that a selector names.
        .env("SYCL_DEVICE_ALLOWLIST", "BackendName:opencl")
        .env_remove("ONEAPI_DEVICE_SELECTOR")
        .envs(device.map(|kind| ("LOCKSTEP_DEVICE", ["cpu", "gpu"][kind as usize])));
    if checks {
        return crate::check::run_checked(command, check_json.as_deref());
    }
    Err(Error::Start { program: program.clone(), cause: command.exec() })
}
