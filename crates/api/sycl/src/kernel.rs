//! Kernels: what they need of a device and of a launch.

use std::ffi::c_void;
use std::sync::Arc;

use lockstep_codegen::gpu;
use lockstep_module::{ParamKind, Signature};
use lockstep_runtime::{Arguments, Device, Kernel, LaunchGrid};

use crate::device;
use crate::error::{Error, Refusal, Result, Status, or_default, status};
use crate::header;
use crate::image::KernelRecord;
use crate::mirrors::mirrors;
use crate::program::{Module, Program};
use crate::slice;

/// A `lockstep_launch`, after its header.
#[repr(C)]
pub struct Request {
    kernel: &'static KernelRecord,
    body: *const u8,
    dims: u32,
    has_local: u32,
    global: [u64; 3],
    local: [u64; 3],
    offset: [u64; 3],
    local_bytes: u64,
    constants: *const Constant,
    constant_count: u64,
}
mirrors!(Request: lockstep_launch after operation {
    kernel, body, dims, has_local, global, local, offset, local_bytes, constants, constant_count
});

/// A `lockstep_constant`.
#[repr(C)]
struct Constant {
    key: usize,
    value: *const u8,
    size: u64,
}
mirrors!(Constant: lockstep_constant { key, value, size });

/// A launch that has been checked, with what it borrows.
pub struct Bound {
    pub program: Arc<Program>,
    pub kernel: Kernel,
    pub arguments: Arguments,
    /// Nothing if there are no work-items.
    pub grid: Option<LaunchGrid>,
}

impl Request {
    /// Builds the kernel's program if need be.
    ///
    /// # Safety
    /// The request's pointers are as the interface says.
    pub unsafe fn bind(&self, device: Device) -> Result<Bound> {
        // SAFETY: by the caller.
        let constants = unsafe { slice(self.constants, self.constant_count) }.iter();
        // SAFETY: by the caller.
        let constants =
            constants.map(|given| (given.key, unsafe { slice(given.value, given.size) }));
        let program = Module::of(self.kernel.image()?).program(device, constants)?;
        let kernel = program.kernel(self.kernel)?.clone();
        let signature = kernel.signature();
        let refuse = |refusal| Error::Launch { kernel: signature.name.clone(), refusal };

        check_support(self.kernel, signature, device).map_err(refuse)?;
        let mut grid = None;
        if !self.global.contains(&0) {
            grid = Some(self.grid(signature, device).map_err(refuse)?);
            let needed = kernel.local_bytes(device)?.saturating_add(self.local_bytes);
            if needed > device.local_bytes() {
                return Err(refuse(Refusal::LocalMemory { needed, limit: device.local_bytes() }));
            }
        }
        // The local memory is at offset 0, which the zeroed block already says.
        let mut arguments = Arguments::new(signature.argument_bytes as usize);
        if let Some(body) = signature.params.iter().find(|param| param.kind == ParamKind::Value) {
            // SAFETY: the kernel was made from the function object's type, and so has its size.
            arguments.set(body.offset as usize, unsafe { slice(self.body, body.size.into()) });
        }
        Ok(Bound { program, kernel, arguments, grid })
    }

    fn grid(
        &self,
        signature: &Signature,
        device: Device,
    ) -> std::result::Result<LaunchGrid, Refusal> {
        let Self { dims, global, local, offset, .. } = *self;
        let shown = |sizes: [u64; 3]| sizes.into_iter().take(dims as usize).rev().collect();
        if items(global).is_none() {
            return Err(Refusal::TooManyItems(shown(global)));
        }
        let required = required_size(signature);
        let local = (self.has_local != 0).then_some(local);
        if let Some(local) = local {
            if let Some(required) = required.filter(|&required| required != local) {
                let (required, local) = (shown(required), shown(local));
                return Err(Refusal::NotAsRequired { required, local });
            }
            if !fits_group(local, device) {
                let (limit, extent) = (device.max_group_size(), shown(device.max_group_extent()));
                return Err(Refusal::GroupSize { local: shown(local), limit, extent });
            }
            if (0..3).any(|dim| !global[dim].is_multiple_of(local[dim])) {
                return Err(Refusal::Indivisible { local: shown(local), global: shown(global) });
            }
        }
        let (local, local_argument_bytes) = (local.or(required), self.local_bytes);
        Ok(LaunchGrid { dims, global, offset, local, local_argument_bytes })
    }
}

fn items(sizes: [u64; 3]) -> Option<u64> {
    sizes.into_iter().try_fold(1, u64::checked_mul)
}

fn fits_group(local: [u64; 3], device: Device) -> bool {
    items(local).is_some_and(|items| (1..=device.max_group_size()).contains(&items))
        && local.into_iter().zip(device.max_group_extent()).all(|(size, most)| size <= most)
}

fn required_size(signature: &Signature) -> Option<[u64; 3]> {
    signature.required_size.map(|size| size.map(u64::from))
}

fn check_support(
    record: &KernelRecord,
    signature: &Signature,
    device: Device,
) -> std::result::Result<(), Refusal> {
    let sub_group_size = signature.sub_group_size_for(device.usual_sub_group_size());
    if record.aspects & !device::aspects(device) != 0 {
        Err(Refusal::Aspect)
    } else if let Some(size) = required_size(signature).filter(|&size| !fits_group(size, device)) {
        Err(Refusal::RequiredTooLarge(size.into_iter().rev().collect()))
    } else if !device.has_sub_group_size(sub_group_size) {
        Err(Refusal::SubGroupSize(sub_group_size))
    } else {
        let lack = device.gpu_target().and_then(|target| gpu::lack(signature, &target));
        lack.map_or(Ok(()), |lack| Err(Refusal::Lack(lack)))
    }
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_kernel_number(
    record: &KernelRecord,
    device: u32,
    query: u32,
    number: &mut u64,
) -> Status {
    status(|| {
        let device = device::numbered(device)?;
        let program = Module::of(record.image()?).program(device, std::iter::empty())?;
        let signature = program.kernel(record)?.signature();
        let required = required_size(signature);
        *number = match query {
            header::LOCKSTEP_KERNEL_IS_COMPATIBLE => {
                check_support(record, signature, device).is_ok().into()
            }
            header::LOCKSTEP_KERNEL_GROUP_SIZE => {
                required.and_then(items).unwrap_or(device.max_group_size())
            }
            header::LOCKSTEP_KERNEL_REQUIRED_EXTENT..header::LOCKSTEP_KERNEL_SUB_GROUP_SIZE => {
                required.unwrap_or_default()
                    [(query - header::LOCKSTEP_KERNEL_REQUIRED_EXTENT) as usize]
            }
            header::LOCKSTEP_KERNEL_SUB_GROUP_SIZE => {
                signature.sub_group_size_for(device.usual_sub_group_size()).into()
            }
            header::LOCKSTEP_KERNEL_REQUIRED_SUB_GROUP_SIZE => {
                signature.required_sub_group_size.unwrap_or(0).into()
            }
            _ => 0,
        };
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_kernel_attributes(
    record: &KernelRecord,
    device: u32,
    visit: extern "C" fn(*mut c_void, *const u8, u64),
    data: *mut c_void,
) -> Status {
    status(|| {
        let device = device::numbered(device)?;
        let program = Module::of(record.image()?).program(device, std::iter::empty())?;
        let text = &program.kernel(record)?.signature().attributes;
        visit(data, text.as_ptr(), text.len() as u64);
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_kernel_has_constant(record: &KernelRecord, key: usize) -> u32 {
    let has = |image| Module::of(image).constant_keys().any(|known| key == 0 || known == key);
    or_default(|| record.image().is_ok_and(has).into())
}
