//! `lockstep devices`

use std::io::Write;

use lockstep_codegen::Settings;
use lockstep_frontend::opencl::{Options, compile};
use lockstep_runtime::Device;

use crate::driver::driver;
use crate::error::Error;

pub fn devices() -> Result<(), Error> {
    let (driver, target, cpu) = (driver()?, Settings::from_environment()?.target, Device::cpu());
    let languages = match compile(b"", &Options::default(), &[]) {
        Ok(_) => "SPIR-V, OpenCL C".into(),
        Err(cause) => format!("SPIR-V only ({})", cause.to_string().trim_start_matches("error: ")),
    };
    let rows = [
        ("threads", cpu.threads().to_string()),
        ("memory", format!("{} MiB", cpu.hardware().memory_bytes >> 20)),
        (
            "code for",
            format!("{}, with {}-bit vectors", target.cpu(), 8 * target.machine().vector_bytes),
        ),
        ("kernels", languages),
        ("driver", driver.display().to_string()),
    ];
    let rows = rows.map(|(name, value)| format!("  {name:<9} {value}\n")).concat();
    write!(std::io::stdout(), "cpu: {}\n{rows}", cpu.hardware().name)
        .map_err(|cause| Error::Write { path: "-".into(), cause })
}
