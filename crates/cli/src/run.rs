//! `lockstep run`

use std::convert::Infallible;
use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::process::Command;

use lockstep_codegen::Settings;
use lockstep_runtime::Device;

use crate::driver::driver;
use crate::error::Error;

#[derive(clap::Args)]
pub struct Arguments {
    /// The kind of device to offer
    #[arg(long, env = "LOCKSTEP_DEVICE")]
    device: Option<DeviceKind>,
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

/// Becomes the program, so that its streams, signals and exit status are its own.
pub fn run(Arguments { device, program, arguments }: &Arguments) -> Result<Infallible, Error> {
    // The driver could report a mistyped setting only as a launch that fails.
    Settings::from_environment()?;
    if let Some(DeviceKind::Gpu) = device {
        Device::gpu().map_err(Error::NoGpu)?;
    }
    let driver = driver()?;
    let cause = Command::new(program)
        .args(arguments)
        // The `ocl-icd` loader takes this for the only driver. That of Khronos takes it for a folder
        // with no drivers in it, and loads the next variable's.
        .env("OCL_ICD_VENDORS", &driver)
        .env("OCL_ICD_FILENAMES", &driver)
        // DPC++ would admit only Intel's devices, and only those that a selector names.
        .env("SYCL_DEVICE_ALLOWLIST", "BackendName:opencl")
        .env_remove("ONEAPI_DEVICE_SELECTOR")
        .envs(device.map(|kind| ("LOCKSTEP_DEVICE", ["cpu", "gpu"][kind as usize])))
        .exec();
    Err(Error::Start { program: program.clone(), cause })
}
