//! `lockstep run`

use std::env;
use std::ffi::OsString;
use std::fs::File;
use std::path::{self, PathBuf};
use std::process::Command;

use clap::builder::FalseyValueParser;
use lockstep_check::Suppressions;
use lockstep_check::outlets::{JSON_VARIABLE, MARK_VARIABLE, path_in, set_mark};
use lockstep_codegen::Settings;
use lockstep_runtime::Device;
use tempfile::NamedTempFile;

use crate::driver::driver;
use crate::error::Error;
use crate::supervise::{end_like, supervise};

const TRY_CHECKING: &str = "if a kernel is at fault, `lockstep run --check` shows its line";
const TRY_DEBUGGING: &str = "to see where, run it in gdb under `lockstep run --debug`";

#[derive(clap::Args)]
pub struct Arguments {
    /// The kind of device to offer
    #[arg(long, env = "LOCKSTEP_DEVICE")]
    device: Option<DeviceKind>,
    /// Report data races, divergent barriers, stray accesses, uninitialized values and host memory
    #[arg(long, env = "LOCKSTEP_CHECK", value_parser = FalseyValueParser::new())]
    check: bool,
    /// Check, and also write the findings to a file, each as a line of JSON
    #[arg(long, value_name = "FILE")]
    check_json: Option<PathBuf>,
    /// Leave out the findings that this file lists
    #[arg(long, env = "LOCKSTEP_SUPPRESSIONS", value_name = "FILE")]
    suppressions: Option<PathBuf>,
    /// Do not report kernels that use the host's memory, nor a host that uses the device's
    #[arg(long, env = "LOCKSTEP_ALLOW_HOST_MEMORY", value_parser = FalseyValueParser::new())]
    allow_host_memory: bool,
    /// Run work-items one at a time and unoptimized, for a debugger
    #[arg(long, env = "LOCKSTEP_DEBUG", value_parser = FalseyValueParser::new())]
    debug: bool,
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

/// The program's streams, signals and exit status are the command's.
pub fn run(arguments: &Arguments) -> Result<u8, Error> {
    let Arguments {
        device,
        check,
        check_json,
        suppressions,
        allow_host_memory,
        debug,
        program,
        arguments,
    } = arguments;
    let shared_json = path_in(JSON_VARIABLE);
    let checks = *check || check_json.is_some() || shared_json.is_some();
    // The driver could report a mistyped setting only as a launch that fails.
    Settings::from_environment()?;
    if checks && *debug {
        return Err(lockstep_codegen::Error::CheckAndDebug.into());
    }
    if let Some(DeviceKind::Gpu) = device {
        if checks || *debug {
            return Err(Error::OnlyOnCpu(if checks { "--check" } else { "--debug" }));
        }
        drop(Device::cards().map_err(Error::NoGpu)?);
    }
    let mut command = Command::new(program);
    crate::loader::offer_alone(&mut command, &driver()?);
    command
        .args(arguments)
        // DPC++ would admit only Intel's devices, and only those that a selector names.
        .env("SYCL_DEVICE_ALLOWLIST", "BackendName:opencl")
        .env_remove("ONEAPI_DEVICE_SELECTOR")
        .envs(device.map(|kind| ("LOCKSTEP_DEVICE", ["cpu", "gpu"][kind as usize])))
        .envs(allow_host_memory.then_some(("LOCKSTEP_ALLOW_HOST_MEMORY", "1")))
        .envs(debug.then_some(("LOCKSTEP_DEBUG", "1")));
    if let Some(path) = suppressions.as_deref().filter(|_| checks) {
        Suppressions::read(path)?;
        let whole =
            path::absolute(path).map_err(|cause| Error::Read { path: path.into(), cause })?;
        command.env("LOCKSTEP_SUPPRESSIONS", whole);
    }
    if let Some(path) = check_json.as_ref().or(shared_json.as_ref()) {
        // Other runs may be adding to the variable's file, so only the flag's is emptied.
        let empties = check_json.is_some();
        let opened = File::options().create(true).write(true).truncate(empties).open(path);
        let whole = opened.and_then(|_| path::absolute(path));
        command.env(JSON_VARIABLE, whole.map_err(Error::writing(path))?);
    }
    match checks {
        true => run_checked(command),
        false => Ok(end_like(supervise(command)?, TRY_CHECKING)),
    }
}

/// A finding in any of the program's processes fails this run, and a checked run around it.
fn run_checked(mut program: Command) -> Result<u8, Error> {
    let mark = NamedTempFile::new().map_err(Error::writing(&env::temp_dir()))?;
    program.env("LOCKSTEP_CHECK", "1").env(MARK_VARIABLE, mark.path());
    let status = supervise(program)?;
    let has_findings = mark.as_file().metadata().is_ok_and(|facts| facts.len() > 0);
    drop(mark);
    if has_findings && let Some(outer) = path_in(MARK_VARIABLE) {
        set_mark(&outer).map_err(Error::writing(&outer))?;
    }
    Ok(if status.success() && has_findings { 1 } else { end_like(status, TRY_DEBUGGING) })
}
