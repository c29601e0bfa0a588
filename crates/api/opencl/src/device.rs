//! Devices and sub-devices. A sub-device limits how many threads work on each of its commands.

use lockstep_runtime::{DeviceKind, MAX_DEVICES};
use opencl_sys as cl;

use crate::boundary::{self, Array, ArrayOut, Handle, Object, ObjectKind, Out, Properties, Ref};
use crate::error::{Error, Result};
use crate::platform::{self, Platform, platform};

pub struct Device {
    pub runtime: lockstep_runtime::Device,
    pub parent: Option<Ref<Device>>,
    /// The properties that made this sub-device.
    pub partition: Vec<u64>,
}

impl ObjectKind for Device {
    fn invalid() -> Error {
        error!(CL_INVALID_DEVICE, "the handle is not a live device")
    }
}

impl Device {
    pub fn root(runtime: lockstep_runtime::Device) -> Ref<Self> {
        Object::new(Self { runtime, parent: None, partition: Vec::new() })
    }

    pub fn kind(&self) -> cl::cl_device_type {
        type_of(self.runtime.reported_kind())
    }

    pub fn max_allocation(&self) -> u64 {
        self.runtime.max_allocation()
    }

    /// How many sub-devices it can be cut into; 0 if it cannot.
    pub fn max_parts(&self) -> usize {
        Some(self.runtime.threads())
            .filter(|&threads| threads > 1 && self.runtime.limits().is_in_process)
            .unwrap_or(0)
    }
}

fn type_of(kind: DeviceKind) -> cl::cl_device_type {
    match kind {
        DeviceKind::Cpu => cl::CL_DEVICE_TYPE_CPU,
        DeviceKind::Gpu => cl::CL_DEVICE_TYPE_GPU,
    }
}

/// The device of `handle`, if it is one of `devices` or a part of one.
pub fn among(devices: &[Ref<Device>], handle: Handle<Device>) -> Result<Ref<Device>> {
    let device = handle.get()?;
    let mut lineage = std::iter::successors(Some(&device), |device| device.parent.as_ref());
    let listed = lineage.any(|device| devices.iter().any(|own| own.handle() == device.handle()));
    ensure!(listed, CL_INVALID_DEVICE, "the device does not belong to this context or program");
    Ok(device)
}

/// The devices of a list that must lie within `devices`; all of those if the list is empty.
///
/// # Safety
/// `count` is the length that the caller passed with `list`.
pub unsafe fn chosen(
    devices: &[Ref<Device>],
    count: u32,
    list: &Array<Handle<Device>>,
) -> Result<Vec<Ref<Device>>> {
    // SAFETY: by the caller.
    match unsafe { list.optional(count as usize, "device_list") }? {
        [] => Ok(devices.to_vec()),
        handles => handles.iter().map(|&handle| among(devices, handle)).collect(),
    }
}

/// The root devices of a type, which may be none.
pub fn of_type(wanted: cl::cl_device_type) -> Result<Vec<Ref<Device>>> {
    let known = (cl::CL_DEVICE_TYPE_CUSTOM << 1) - 1;
    ensure!(
        wanted == cl::CL_DEVICE_TYPE_ALL || wanted != 0 && wanted & !known == 0,
        CL_INVALID_DEVICE_TYPE,
        "{wanted:#x} is not a device type"
    );
    // Asking for the CPU alone loads no card's driver.
    let is_open = wanted & cl::CL_DEVICE_TYPE_GPU != 0 || !DeviceKind::Cpu.is_offered();
    let offered = (0..if is_open { MAX_DEVICES } else { 1 }).filter_map(|it| platform().device(it));
    let is_wanted = |&(place, device): &(usize, &Ref<Device>)| {
        let default = if place == 0 { cl::CL_DEVICE_TYPE_DEFAULT } else { 0 };
        wanted & (default | device.kind() | type_of(device.runtime.limits().kind)) != 0
    };
    Ok(offered.enumerate().filter(is_wanted).map(|(_, device)| device.clone()).collect())
}

pub fn clGetDeviceIDs(
    platform: Handle<Platform>,
    wanted: cl::cl_device_type,
    room: u32,
    out: ArrayOut<Handle<Device>>,
    count: Out<u32>,
) -> Result {
    platform::check(platform)?;
    let handles: Vec<_> = of_type(wanted)?.iter().map(|device| device.handle()).collect();
    platform::list(&handles, room, &out, &count)?;
    ensure!(!handles.is_empty(), CL_DEVICE_NOT_FOUND, "no device has the type {wanted:#x}");
    Ok(())
}

pub fn clRetainDevice(handle: Handle<Device>) -> Result {
    if handle.get()?.parent.is_some() { boundary::retain(handle) } else { Ok(()) }
}

pub fn clReleaseDevice(handle: Handle<Device>) -> Result {
    if handle.get()?.parent.is_some() { boundary::release(handle) } else { Ok(()) }
}

pub fn clCreateSubDevices(
    parent: Handle<Device>,
    properties: Properties,
    room: u32,
    out: ArrayOut<Handle<Device>>,
    count: Out<u32>,
) -> Result {
    let parent = parent.get()?;
    let mut partition = properties.words(1).to_vec();
    let sizes = part_sizes(&parent, &partition)?;
    if partition[0] == cl::CL_DEVICE_PARTITION_BY_COUNTS as u64 {
        // The first zero ended only the counts.
        partition.push(0);
    }
    if out.is_wanted() {
        ensure!(room as usize >= sizes.len(), CL_INVALID_VALUE, "num_devices is too small");
        let part = |&threads: &u64| {
            let runtime = parent.runtime.part(threads as usize);
            let (parent, partition) = (Some(parent.clone()), partition.clone());
            Object::new(Device { runtime, parent, partition }).handle()
        };
        // SAFETY: there is room, as just checked.
        unsafe { out.set(&sizes.iter().map(part).collect::<Vec<_>>()) };
    }
    count.set(sizes.len() as u32);
    Ok(())
}

/// The number of threads in each part.
fn part_sizes(parent: &Device, partition: &[u64]) -> Result<Vec<u64>> {
    const EQUALLY: u64 = cl::CL_DEVICE_PARTITION_EQUALLY as u64;
    const BY_COUNTS: u64 = cl::CL_DEVICE_PARTITION_BY_COUNTS as u64;
    let threads = parent.max_parts() as u64;
    ensure!(threads > 0, CL_INVALID_VALUE, "the device cannot be partitioned");
    match *partition {
        [EQUALLY, size, 0] => {
            ensure!(size <= threads, CL_INVALID_DEVICE_PARTITION_COUNT, "it has {threads} units");
            ensure!(size < threads, CL_DEVICE_PARTITION_FAILED, "one part would be the whole");
            Ok(vec![size; (threads / size) as usize])
        }
        [BY_COUNTS, ref sizes @ .., 0] => {
            let total = sizes.iter().fold(0u64, |sum, &size| sum.saturating_add(size));
            ensure!(
                (1..=threads).contains(&total),
                CL_INVALID_DEVICE_PARTITION_COUNT,
                "the counts must add up to between 1 and {threads}"
            );
            Ok(sizes.to_vec())
        }
        _ => Err(error!(CL_INVALID_VALUE, "properties is not a partition by size or by counts")),
    }
}

pub fn clGetDeviceAndHostTimer(device: Handle<Device>, own: Out<u64>, host: Out<u64>) -> Result {
    device.get()?;
    ensure!(own.is_wanted() && host.is_wanted(), CL_INVALID_VALUE, "a timestamp pointer is null");
    let now = lockstep_runtime::now();
    own.set(now);
    host.set(now);
    Ok(())
}

pub fn clGetHostTimer(device: Handle<Device>, host: Out<u64>) -> Result {
    device.get()?;
    ensure!(host.is_wanted(), CL_INVALID_VALUE, "host_timestamp is null");
    host.set(lockstep_runtime::now());
    Ok(())
}
