//! The devices, and what they say of themselves.

use std::cell::Cell;
use std::ffi::{CString, c_char};
use std::sync::{LazyLock, OnceLock};

use lockstep_runtime::{ALIGNMENT, Device, DeviceKind, MAX_DEVICES};

use crate::error::{Error, Result, Status, or_default, status};
use crate::header;
use crate::selector::{BadTerm, selected};

/// The numbers in `sycl/info/aspects.def` of those that some device has.
#[derive(Clone, Copy)]
enum Aspect {
    Cpu = 0,
    Gpu = 1,
    Half = 6,
    Double = 7,
    WideAtomics = 8,
    Images = 9,
    Compiler = 10,
    Linker = 11,
    Profiling = 12,
    DeviceMemory = 13,
    HostMemory = 14,
    AtomicHostMemory = 15,
    SharedMemory = 16,
    AtomicSharedMemory = 17,
    SystemMemory = 18,
    ExplicitSimd = 19,
    Uuid = 20,
    DeviceId = 21,
    FreeMemory = 22,
    Assertions = 23,
    BallotGroups = 24,
    FixedSizeGroups = 25,
    OpportunisticGroups = 26,
    TangleGroups = 27,
    Matrices = 28,
    Graphs = 29,
    LimitedGraphs = 30,
    ProfilingTags = 31,
    OlderImages = 32,
    SrgbImages = 33,
}

/// A bit for each `sycl::aspect` of a device.
pub fn aspects(device: Device) -> u64 {
    use Aspect::*;
    const fn bits(list: &[Aspect]) -> u64 {
        match list {
            [] => 0,
            [first, rest @ ..] => 1 << *first as u64 | bits(rest),
        }
    }
    const COMMON: u64 = bits(&[Half, Double, WideAtomics, Compiler, Linker, Profiling, Uuid])
        | bits(&[DeviceMemory, HostMemory, SharedMemory, AtomicSharedMemory, Assertions])
        | bits(&[BallotGroups, FixedSizeGroups, OpportunisticGroups, TangleGroups])
        | bits(&[Matrices, Graphs, LimitedGraphs, ProfilingTags])
        | bits(&[Images, OlderImages, SrgbImages, FreeMemory]);
    const IN_PROCESS: u64 = bits(&[AtomicHostMemory, SystemMemory, ExplicitSimd, DeviceId]);
    let kind = if device.reported_kind() == DeviceKind::Gpu { Gpu } else { Cpu };
    COMMON | 1 << kind as u64 | if device.limits().is_in_process { IN_PROCESS } else { 0 }
}

thread_local! {
    static CURRENT: Cell<Option<u32>> = const { Cell::new(None) };
}

static SELECTED: LazyLock<std::result::Result<Vec<usize>, BadTerm>> = LazyLock::new(|| {
    let mut indices = selected(&std::env::var("ONEAPI_DEVICE_SELECTOR").unwrap_or_default())?;
    if indices.first() == Some(&1) && Device::cpu().reported_kind() == DeviceKind::Gpu {
        indices.insert(0, 0);
    }
    Ok(indices)
});

/// The CPU first. Naming that alone does not load the cards' driver.
fn all() -> impl Iterator<Item = Device> {
    SELECTED.iter().flatten().copied().filter_map(Device::offered)
}

/// The device that SYCL programs know by a number.
pub fn numbered(device: u32) -> Result<Device> {
    all().nth(device as usize).ok_or(Error::NoDevice(device))
}

/// The number of a device, or of the one that it is a part of, unless it is hidden.
pub fn number_of(device: Device) -> Option<u32> {
    all().position(|other| other.index() == device.index()).map(|index| index as u32)
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_current_device() -> u32 {
    let rank = |(_, device): &(u32, Device)| std::cmp::Reverse(device.preference());
    let default = || (0..).zip(all()).min_by_key(rank).map_or(0, |(number, _)| number);
    or_default(|| CURRENT.get().unwrap_or_else(default))
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_set_current_device(device: u32) {
    CURRENT.set(Some(device));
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
            header::LOCKSTEP_DEVICE_PREFERENCE => device.preference(),
            header::LOCKSTEP_DEVICE_IS_HOST_MEMORY => device.limits().is_in_process.into(),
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
            header::LOCKSTEP_DEVICE_ARGUMENT_BYTES => device.limits().argument_bytes.into(),
            header::LOCKSTEP_DEVICE_BUFFER_ALIGN_BYTES => ALIGNMENT as u64,
            header::LOCKSTEP_DEVICE_MODEL => device.hardware().model.into(),
            header::LOCKSTEP_DEVICE_FREE_BYTES => device.free_bytes().unwrap_or(0),
            header::LOCKSTEP_DEVICE_RESIDENT_GROUPS => device.resident_groups() as u64,
            _ => 0,
        }
    })
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_device_text(device: u32, query: u32) -> *const c_char {
    static TEXTS: [OnceLock<[CString; 3]>; MAX_DEVICES] = [const { OnceLock::new() }; _];
    let text = or_default(|| {
        let device = numbered(device).ok()?;
        let texts = TEXTS[device.index()].get_or_init(|| {
            [&device.hardware().name, "Lockstep", env!("CARGO_PKG_VERSION")]
                .map(|text| CString::new(text).unwrap_or_default())
        });
        texts.get(query as usize)
    });
    text.map_or(c"".as_ptr(), |text| text.as_ptr())
}
