//! The devices, and what they say of themselves.

use std::ffi::{CString, c_char};
use std::sync::{LazyLock, OnceLock};

use lockstep_codegen::gpu::MAX_ARGUMENT_BYTES;
use lockstep_runtime::{ALIGNMENT, Device, DeviceKind};

use crate::error::{Error, Result, Status, or_default, status};
use crate::header;
use crate::selector::{BadTerm, selected};

/// A bit for each `sycl::aspect` of a device.
pub fn aspects(device: Device) -> u64 {
    let (cpu, gpu, fp16_fp64_atomic64, compiler_linker_profiling) = (1, 2, 7 << 6, 7 << 10);
    let (usm, atomic_host_usm, system_usm, esimd) = (0b11011 << 13, 1 << 15, 1 << 18, 1 << 19);
    let own = if device.is_gpu() { gpu } else { cpu | atomic_host_usm | system_usm | esimd };
    own | fp16_fp64_atomic64 | compiler_linker_profiling | usm
}

static SELECTED: LazyLock<std::result::Result<Vec<DeviceKind>, BadTerm>> =
    LazyLock::new(|| selected(&std::env::var("ONEAPI_DEVICE_SELECTOR").unwrap_or_default()));

/// The CPU first. Naming that alone does not load the GPU's driver.
fn all() -> impl Iterator<Item = Device> {
    SELECTED.iter().flatten().copied().filter_map(Device::offered)
}

pub fn numbered(device: u32) -> Result<Device> {
    all().nth(device as usize).ok_or(Error::NoDevice(device))
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_device_count(version: u32, count: &mut u32) -> Status {
    status(|| {
        if version > header::LOCKSTEP_INTERFACE_VERSION {
            return Err(Error::TooNew("C interface", version));
        }
        SELECTED.as_ref().map_err(BadTerm::clone)?;
        *count = all().count() as u32;
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_device_number(device: u32, query: u32) -> u64 {
    or_default(|| {
        let Ok(device) = numbered(device) else { return 0 };
        match query {
            header::LOCKSTEP_DEVICE_ASPECTS => aspects(device),
            header::LOCKSTEP_DEVICE_PREFERENCE => 1 + u64::from(device.is_gpu()),
            header::LOCKSTEP_DEVICE_IS_HOST_MEMORY => (!device.is_gpu()).into(),
            header::LOCKSTEP_DEVICE_COMPUTE_UNITS => device.compute_units() as u64,
            header::LOCKSTEP_DEVICE_MEGAHERTZ => device.hardware().megahertz.into(),
            header::LOCKSTEP_DEVICE_GROUP_SIZE => device.max_group_size(),
            header::LOCKSTEP_DEVICE_GROUP_EXTENT..header::LOCKSTEP_DEVICE_SUB_GROUP_SIZES => {
                device.max_group_extent()[(query - header::LOCKSTEP_DEVICE_GROUP_EXTENT) as usize]
            }
            header::LOCKSTEP_DEVICE_SUB_GROUP_SIZES => device.sub_group_sizes().sum::<u32>().into(),
            header::LOCKSTEP_DEVICE_VECTOR_BYTES => device.vector_bytes().into(),
            header::LOCKSTEP_DEVICE_MEMORY_BYTES => device.hardware().memory_bytes,
            header::LOCKSTEP_DEVICE_ALLOCATION_BYTES => device.max_allocation(),
            header::LOCKSTEP_DEVICE_CACHE_BYTES => device.hardware().cache_bytes,
            header::LOCKSTEP_DEVICE_CACHE_LINE_BYTES => device.hardware().cache_line_bytes.into(),
            header::LOCKSTEP_DEVICE_LOCAL_BYTES => device.local_bytes(),
            header::LOCKSTEP_DEVICE_ARGUMENT_BYTES if device.is_gpu() => MAX_ARGUMENT_BYTES.into(),
            header::LOCKSTEP_DEVICE_ARGUMENT_BYTES => 1 << 16,
            header::LOCKSTEP_DEVICE_BUFFER_ALIGN_BYTES => ALIGNMENT as u64,
            _ => 0,
        }
    })
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_device_text(device: u32, query: u32) -> *const c_char {
    static TEXTS: [OnceLock<[CString; 3]>; 2] = [const { OnceLock::new() }; 2];
    let text = or_default(|| {
        let device = numbered(device).ok()?;
        let texts = TEXTS[usize::from(device.is_gpu())].get_or_init(|| {
            [&device.hardware().name, "Lockstep", env!("CARGO_PKG_VERSION")]
                .map(|text| CString::new(text).unwrap_or_default())
        });
        texts.get(query as usize)
    });
    text.map_or(c"".as_ptr(), |text| text.as_ptr())
}
