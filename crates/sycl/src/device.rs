//! The devices, and what they say of themselves.

use std::ffi::{CString, c_char};
use std::sync::LazyLock;

use lockstep_codegen::{MAX_GROUP_SIZE, SUB_GROUP_SIZES, host_vector_bytes};
use lockstep_runtime::{ALIGNMENT, Device, MAX_LOCAL_BYTES};

use crate::error::{Error, Result, Status, or_default, status};

const INTERFACE_VERSION: u32 = 1;

// The values of `lockstep_device_number_query`.
const DEVICE_ASPECTS: u32 = 0;
const DEVICE_PREFERENCE: u32 = 1;
const DEVICE_COMPUTE_UNITS: u32 = 3;
const DEVICE_MEGAHERTZ: u32 = 4;
const DEVICE_GROUP_SIZE: u32 = 5;
const DEVICE_SUB_GROUP_SIZES: u32 = 9;
const DEVICE_VECTOR_BYTES: u32 = 10;
const DEVICE_MEMORY_BYTES: u32 = 11;
const DEVICE_ALLOCATION_BYTES: u32 = 12;
const DEVICE_CACHE_BYTES: u32 = 13;
const DEVICE_CACHE_LINE_BYTES: u32 = 14;
const DEVICE_LOCAL_BYTES: u32 = 15;
const DEVICE_ARGUMENT_BYTES: u32 = 16;
const DEVICE_BUFFER_ALIGN_BYTES: u32 = 17;
const DEVICE_IS_HOST_MEMORY: u32 = 18;

/// The most work-items in a group, and in each of its dimensions.
pub const GROUP_SIZE: u64 = MAX_GROUP_SIZE as u64;

/// A bit for each `sycl::aspect` of the CPU.
pub const ASPECTS: u64 = {
    let (cpu, fp16_fp64_atomic64, compiler_linker_profiling, all_usm, esimd) =
        (1, 7 << 6, 7 << 10, 63 << 13, 1 << 19);
    cpu | fp16_fp64_atomic64 | compiler_linker_profiling | all_usm | esimd
};

pub fn numbered(device: u32) -> Result<Device> {
    if device == 0 { Ok(Device::cpu()) } else { Err(Error::NoDevice(device)) }
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_device_count(version: u32, count: &mut u32) -> Status {
    status(|| {
        if version > INTERFACE_VERSION {
            return Err(Error::TooNew("C interface", version));
        }
        *count = 1;
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_device_number(device: u32, query: u32) -> u64 {
    or_default(|| {
        let Ok(device) = numbered(device) else { return 0 };
        match query {
            DEVICE_ASPECTS => ASPECTS,
            DEVICE_PREFERENCE | DEVICE_IS_HOST_MEMORY => 1,
            DEVICE_COMPUTE_UNITS => device.threads() as u64,
            DEVICE_MEGAHERTZ => device.hardware().megahertz.into(),
            DEVICE_GROUP_SIZE..DEVICE_SUB_GROUP_SIZES => GROUP_SIZE,
            DEVICE_SUB_GROUP_SIZES => SUB_GROUP_SIZES.into_iter().map(u64::from).sum(),
            DEVICE_VECTOR_BYTES => host_vector_bytes() as u64,
            DEVICE_MEMORY_BYTES => device.hardware().memory_bytes,
            DEVICE_ALLOCATION_BYTES => device.max_allocation(),
            DEVICE_CACHE_BYTES => device.hardware().cache_bytes,
            DEVICE_CACHE_LINE_BYTES => device.hardware().cache_line_bytes.into(),
            DEVICE_LOCAL_BYTES => MAX_LOCAL_BYTES,
            DEVICE_ARGUMENT_BYTES => 1 << 16,
            DEVICE_BUFFER_ALIGN_BYTES => ALIGNMENT as u64,
            _ => 0,
        }
    })
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_device_text(device: u32, query: u32) -> *const c_char {
    static TEXTS: LazyLock<[CString; 3]> = LazyLock::new(|| {
        [&Device::cpu().hardware().name, "Lockstep", env!("CARGO_PKG_VERSION")]
            .map(|text| CString::new(text).unwrap_or_default())
    });
    let text = or_default(|| numbered(device).ok().and(TEXTS.get(query as usize)));
    text.map_or(c"".as_ptr(), |text| text.as_ptr())
}
