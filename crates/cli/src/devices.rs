//! `lockstep devices`

use std::io::Write;

use lockstep_clang::opencl::{Options, compile};
use lockstep_codegen::Settings;
use lockstep_runtime::{Device, DeviceKind};

use crate::driver::driver;
use crate::error::Error;

pub fn devices() -> Result<(), Error> {
    let (driver, target, cpu) = (driver()?, Settings::from_environment()?.target, Device::cpu());
    let languages = match compile(b"", &Options::default(), &[]) {
        Ok(_) => "SPIR-V, OpenCL C".into(),
        Err(cause) => format!("SPIR-V only ({})", cause.to_string().trim_start_matches("error: ")),
    };
    let memory =
        |device: Device| ("memory", format!("{} MiB", device.hardware().memory_bytes >> 20));
    let vectors =
        format!("{}, with {}-bit vectors", target.cpu(), 8 * target.machine().vector_bytes);
    let rows = [("threads", cpu.threads().to_string()), memory(cpu), ("code for", vectors)];
    let mut text = entry(DeviceKind::Cpu, &cpu.hardware().name, &rows);
    text += &match Device::gpu() {
        Ok(gpu) => {
            let chip = gpu.gpu_target().map_or("", |target| target.chip());
            let units = format!("{} multiprocessors", gpu.compute_units());
            let rows = [("units", units), memory(gpu), ("code for", chip.into())];
            entry(DeviceKind::Gpu, &gpu.hardware().name, &rows)
        }
        Err(absence) => format!("gpu: none. {absence}\n"),
    };
    text += &format!("kernels: {languages}\ndriver: {}\n", driver.display());
    write!(std::io::stdout(), "{text}").map_err(|cause| Error::Write { path: "-".into(), cause })
}

fn entry(kind: DeviceKind, name: &str, rows: &[(&str, String)]) -> String {
    let label = if kind == DeviceKind::Cpu { "cpu" } else { "gpu" };
    let note = if kind.is_offered() { "" } else { " (hidden by LOCKSTEP_DEVICE)" };
    let rows: String = rows.iter().map(|(name, value)| format!("  {name:<9} {value}\n")).collect();
    format!("{label}: {name}{note}\n{rows}")
}
