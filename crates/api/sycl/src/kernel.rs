//! Kernels: what they need of a device and of a launch.

use std::ffi::c_void;
use std::sync::Arc;

use lockstep_module::{ParamKind, Signature};
use lockstep_runtime::{Arguments, Device, Kernel, LaunchGrid};

use crate::device;
use crate::error::{Error, Refusal, Result, Status, or_default, status};
use crate::header;
use crate::image::KernelRecord;
use crate::mirrors::mirrors;
use crate::operation::Header;
use crate::program::{Module, Program};
use crate::slice;

/// A `lockstep_launch`, after its header.
#[repr(C)]
pub struct Request {
    kernel: Option<&'static KernelRecord>,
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

/// A whole `lockstep_launch`, of which only the sizes count.
#[repr(C)]
pub struct Shape(Header, Request);

impl Shape {
    /// Its sizes, unchecked.
    pub fn grid(&self) -> LaunchGrid {
        self.1.grid()
    }
}

/// A `lockstep_constant`.
#[repr(C)]
pub struct Constant {
    key: usize,
    value: *const u8,
    size: u64,
}
mirrors!(Constant: lockstep_constant { key, value, size });

impl Constant {
    /// # Safety
    /// Its value is as the interface says.
    pub(crate) unsafe fn read(&self) -> (usize, &[u8]) {
        // SAFETY: by the caller.
        (self.key, unsafe { slice(self.value, self.size) })
    }
}

/// A launch that has been checked, with what it borrows.
#[derive(Clone)]
pub struct Bound {
    pub program: Arc<Program>,
    pub kernel: Kernel,
    pub arguments: Arguments,
    /// It may have no work-items.
    pub grid: LaunchGrid,
}

impl Request {
    /// Builds the kernel's program if need be.
    ///
    /// # Safety
    /// The request's pointers are as the interface says.
    pub unsafe fn bind(&self, device: Device) -> Result<Bound> {
        let record = self.kernel.ok_or(Error::NotOutlined)?;
        // SAFETY: by the caller.
        let constants = unsafe { slice(self.constants, self.constant_count) }.iter();
        // SAFETY: by the caller.
        let constants = constants.map(|given| unsafe { given.read() });
        let program = Module::of(record.image()?).program(device, constants)?;
        let kernel = program.kernel(record)?.clone();
        let signature = kernel.signature();
        check_support(record.aspects, signature, device).map_err(|why| refused(signature, why))?;
        let mut grid = self.grid();
        // Local accessors that the command group made, and the kernel never touches, take no room.
        if grid.local_argument_bytes != 0 && !kernel.usage(device)?.local_arguments {
            grid.local_argument_bytes = 0;
        }
        let grid = checked_grid(grid, &kernel, device)?;
        // The local memory is at offset 0, which the zeroed block already says.
        let mut arguments = Arguments::new(signature.argument_bytes as usize);
        if let Some(body) = signature.params.iter().find(|param| param.kind == ParamKind::Value) {
            // SAFETY: the kernel was made from the function object's type, and so has its size.
            arguments.set(body.offset as usize, unsafe { slice(self.body, body.size.into()) });
        }
        Ok(Bound { program, kernel, arguments, grid })
    }

    fn grid(&self) -> LaunchGrid {
        let Self { dims, global, offset, local_bytes: local_argument_bytes, .. } = *self;
        let local = (self.has_local != 0).then_some(self.local);
        LaunchGrid { dims, global, offset, local, local_argument_bytes }
    }
}

fn refused(signature: &Signature, refusal: Refusal) -> Error {
    Error::Launch { kernel: signature.name.clone(), refusal }
}

/// The grid with the size of group that the kernel requires, if the device can run it so.
pub fn checked_grid(grid: LaunchGrid, kernel: &Kernel, device: Device) -> Result<LaunchGrid> {
    if grid.global.contains(&0) {
        return Ok(grid);
    }
    let signature = kernel.signature();
    check_sizes(&grid, signature, device).map_err(|why| refused(signature, why))?;
    let needed = kernel.local_bytes(device)?.saturating_add(grid.local_argument_bytes);
    if needed > device.local_bytes() {
        return Err(refused(
            signature,
            Refusal::LocalMemory { needed, limit: device.local_bytes() },
        ));
    }
    Ok(LaunchGrid { local: grid.local.or(required_size(signature)), ..grid })
}

fn check_sizes(
    &LaunchGrid { dims, global, local, .. }: &LaunchGrid,
    signature: &Signature,
    device: Device,
) -> std::result::Result<(), Refusal> {
    let shown = |sizes: [u64; 3]| sizes.into_iter().take(dims as usize).rev().collect();
    if items(global).is_none() {
        return Err(Refusal::TooManyItems(shown(global)));
    }
    let Some(local) = local else { return Ok(()) };
    if let Some(required) = required_size(signature).filter(|&required| required != local) {
        return Err(Refusal::NotAsRequired { required: shown(required), local: shown(local) });
    }
    if !fits_group(local, device) {
        let (limit, extent) = (device.max_group_size(), shown(device.max_group_extent()));
        return Err(Refusal::GroupSize { local: shown(local), limit, extent });
    }
    if (0..3).any(|dim| !global[dim].is_multiple_of(local[dim])) {
        return Err(Refusal::Indivisible { local: shown(local), global: shown(global) });
    }
    Ok(())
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
    aspects: u64,
    signature: &Signature,
    device: Device,
) -> std::result::Result<(), Refusal> {
    let sub_group_size = signature.sub_group_size_for(device.usual_sub_group_size());
    if aspects & !device::aspects(device) != 0 {
        Err(Refusal::Aspect)
    } else if let Some(size) = required_size(signature).filter(|&size| !fits_group(size, device)) {
        Err(Refusal::RequiredTooLarge(size.into_iter().rev().collect()))
    } else if !device.has_sub_group_size(sub_group_size) {
        Err(Refusal::SubGroupSize(sub_group_size))
    } else {
        device.lack(signature).map_or(Ok(()), |lack| Err(Refusal::Lack(lack)))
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
        *number = kernel_number(program.kernel(record)?.signature(), record.aspects, device, query);
        Ok(())
    })
}

/// Answers a `lockstep_kernel_query` about a kernel that asks for these aspects.
pub fn kernel_number(signature: &Signature, aspects: u64, device: Device, query: u32) -> u64 {
    let required = required_size(signature);
    match query {
        header::LOCKSTEP_KERNEL_IS_COMPATIBLE => {
            check_support(aspects, signature, device).is_ok().into()
        }
        header::LOCKSTEP_KERNEL_GROUP_SIZE => {
            required.and_then(items).unwrap_or(device.max_group_size())
        }
        header::LOCKSTEP_KERNEL_REQUIRED_EXTENT..header::LOCKSTEP_KERNEL_SUB_GROUP_SIZE => {
            required.unwrap_or_default()[(query - header::LOCKSTEP_KERNEL_REQUIRED_EXTENT) as usize]
        }
        header::LOCKSTEP_KERNEL_SUB_GROUP_SIZE => {
            signature.sub_group_size_for(device.usual_sub_group_size()).into()
        }
        header::LOCKSTEP_KERNEL_REQUIRED_SUB_GROUP_SIZE => {
            signature.required_sub_group_size.unwrap_or(0).into()
        }
        _ => 0,
    }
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
