//! `lockstep devices`

use std::io::Write;

use lockstep_clang::opencl::{Options, compile};
use lockstep_codegen::Settings;
use lockstep_runtime::{Device, DeviceKind};

use crate::driver::driver;
use crate::error::Error;

pub fn devices() -> Result<(), Error> {
    let (driver, _) = (driver()?, Settings::from_environment()?);
    let languages = match compile(b"", &Options::default(), &[]) {
        Ok(_) => "SPIR-V, OpenCL C".into(),
        Err(cause) => format!("SPIR-V only ({})", cause.to_string().trim_start_matches("error: ")),
    };
    let mut text = entry(Device::cpu());
    match Device::cards() {
        Ok(cards) => text.extend(cards.map(entry)),
        Err(absence) => text += &format!("gpu: none. {absence}\n"),
    }
    text += &format!("kernels: {languages}\ndriver: {}\n", driver.display());
    write!(std::io::stdout(), "{text}").map_err(|cause| Error::Write { path: "-".into(), cause })
}

fn entry(device: Device) -> String {
    let (kind, hardware) = (device.limits().kind, device.hardware());
    let (label, units) =
        if kind == DeviceKind::Cpu { ("cpu", "threads") } else { ("gpu", "units") };
    let rows = [
        (units, device.compute_units().to_string()),
        ("memory", format!("{} MiB", hardware.memory_bytes >> 20)),
        ("code for", device.code_name()),
    ];
    let note = if kind.is_offered() { "" } else { " (hidden by LOCKSTEP_DEVICE)" };
    let rows: String = rows.iter().map(|(name, value)| format!("  {name:<9} {value}\n")).collect();
    format!("{label}: {}{note}\n{rows}", hardware.name)
}
