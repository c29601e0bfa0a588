//! The platform, its devices, and contexts with their allocations.

use std::sync::Arc;

use lockstep_sycl::foreign::{self, ForeignContext, Status, or_default, status};
use lockstep_sycl::header;
use opencl_sys as cl;

use super::{give, live, not_ours};
use crate::boundary::{Handle, Properties, Ref, Retained, UserData};
use crate::context::Context;
use crate::device::Device;
use crate::error::Result;
use crate::platform::platform;
use crate::program::Program;
use crate::queue::Queue;
use crate::shared::Block;

/// Each `lockstep_memory_kind`, and OpenCL's name for it.
const KINDS: [(u32, cl::cl_unified_shared_memory_type_intel); 3] = [
    (header::LOCKSTEP_MEMORY_HOST, cl::CL_MEM_TYPE_HOST_INTEL),
    (header::LOCKSTEP_MEMORY_DEVICE, cl::CL_MEM_TYPE_DEVICE_INTEL),
    (header::LOCKSTEP_MEMORY_SHARED, cl::CL_MEM_TYPE_SHARED_INTEL),
];

impl ForeignContext for Retained<Context> {
    fn address(&self) -> usize {
        self.handle().address()
    }

    fn allocation_at(&self, address: usize) -> Option<(u32, lockstep_runtime::Device)> {
        let block = self.shared.holding(address)?;
        let kind = KINDS.iter().find(|(_, name)| *name == block.kind);
        let device = block.device.as_ref().unwrap_or(&self.devices[0]).runtime;
        Some((kind.map_or(header::LOCKSTEP_MEMORY_SHARED, |&(kind, _)| kind), device))
    }
}

/// The allocation that holds an address, if SYCL has made it in this context.
pub fn allocation_in(context: Handle<Context>, address: usize) -> Option<Block> {
    let (range, origin) = foreign::allocation_holding(address)?;
    let is_own = foreign::context_serial(context.address())? == origin.context as u64;
    let &(_, kind) = KINDS.iter().find(|(kind, _)| is_own && *kind == origin.kind)?;
    let device = numbered(origin.device).ok().filter(|_| kind != cl::CL_MEM_TYPE_HOST_INTEL);
    Some(Block { range, kind, device, flags: 0 })
}

pub fn face_of(device: lockstep_runtime::Device) -> Result<Ref<Device>> {
    platform()
        .device(device.index())
        .cloned()
        .ok_or_else(|| error!(CL_INVALID_DEVICE, "it is not offered"))
}

fn numbered(device: u32) -> foreign::Result<Ref<Device>> {
    Ok(face_of(foreign::numbered(device)?)?)
}

/// The face of the context with this serial number. `devices` has a bit for each of its devices.
pub fn context_of(serial: u64, devices: u64) -> foreign::Result<Handle<Context>> {
    if let Some(known) = foreign::context_handle(serial) {
        return Ok(Handle::at(known));
    }
    let numbers = (0..u64::BITS).filter(|number| devices >> number & 1 != 0);
    let devices = numbers.map_while(|number| numbered(number).ok()).collect();
    let face = Context::create(&Properties::NONE, devices, None, UserData::default());
    Ok(Handle::at(foreign::attach_context(serial, Arc::new(Retained::first(face)))))
}

fn devices_of(address: usize) -> Result<Vec<Ref<Device>>> {
    if let Some(device) = live::<Device>(address) {
        Ok(vec![device.get()?])
    } else if let Some(queue) = live::<Queue>(address) {
        Ok(vec![queue.get()?.device.clone()])
    } else if let Some(program) = live::<Program>(address) {
        Ok(program.get()?.devices.clone())
    } else {
        Ok(live::<Context>(address).ok_or_else(not_ours)?.get()?.devices.clone())
    }
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_opencl_platform() -> usize {
    or_default(|| platform().handle().address())
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_opencl_device(device: u32, handle: &mut Handle<Device>) -> Status {
    status(|| numbered(device).map(|device| *handle = device.handle()))
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_opencl_context(
    serial: u64,
    devices: u64,
    handle: &mut Handle<Context>,
) -> Status {
    status(|| {
        *handle = give(context_of(serial, devices)?)?;
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_opencl_devices(address: usize, bits: &mut u64) -> Status {
    status(|| {
        let hidden = || error!(CL_INVALID_DEVICE, "ONEAPI_DEVICE_SELECTOR hides the device");
        *bits = 0;
        for device in devices_of(address)? {
            *bits |= 1 << foreign::number_of(device.runtime).ok_or_else(hidden)?;
        }
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_opencl_adopt_context(handle: Handle<Context>, serial: &mut u64) -> Status {
    status(|| {
        *serial = foreign::adopt_context(Arc::new(Retained::new(handle)?));
        Ok(())
    })
}
