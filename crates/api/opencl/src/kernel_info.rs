//! What can be asked of a kernel. None of it makes machine code.

use lockstep_module::{ArgInfo, ParamKind};
use lockstep_runtime::lock;
use opencl_sys as cl;

use crate::boundary::{Array, ArrayOut, Handle, Info, Out};
use crate::device::{self, Device};
use crate::error::{Result, unknown_query};
use crate::kernel::Kernel;

impl Kernel {
    /// The device may be left out if the program has only one.
    fn device(&self, device: Handle<Device>) -> Result<lockstep_runtime::Device> {
        match &self.program.devices[..] {
            [only] if device.is_null() => Ok(only.runtime),
            devices => Ok(device::among(devices, device)?.runtime),
        }
    }

    pub fn required_size(&self) -> Option<[u64; 3]> {
        self.signature().required_size.map(|size| size.map(u64::from))
    }
}

pub fn clGetKernelInfo(kernel: Handle<Kernel>, name: u32) -> Result<Info> {
    let kernel = kernel.get()?;
    Ok(match name {
        cl::CL_KERNEL_FUNCTION_NAME => Info::text(&kernel.signature().name),
        cl::CL_KERNEL_NUM_ARGS => (kernel.signature().params.len() as u32).into(),
        cl::CL_KERNEL_REFERENCE_COUNT => kernel.references().into(),
        cl::CL_KERNEL_CONTEXT => kernel.program.context.handle().into(),
        cl::CL_KERNEL_PROGRAM => kernel.program.handle().into(),
        cl::CL_KERNEL_ATTRIBUTES => Info::text(&kernel.signature().attributes),
        _ => return Err(unknown_query(name)),
    })
}

pub fn clGetKernelArgInfo(kernel: Handle<Kernel>, index: u32, name: u32) -> Result<Info> {
    let kernel = kernel.get()?;
    let param = kernel.param(index)?;
    let info: &ArgInfo = param.info.as_ref().ok_or_else(|| {
        error!(CL_KERNEL_ARG_INFO_NOT_AVAILABLE, "the module does not describe its parameters")
    })?;
    Ok(match name {
        cl::CL_KERNEL_ARG_NAME => Info::text(&info.name),
        cl::CL_KERNEL_ARG_TYPE_NAME => Info::text(&info.type_name),
        cl::CL_KERNEL_ARG_ADDRESS_QUALIFIER => Info::from(match param.kind {
            ParamKind::Global | ParamKind::Image => cl::CL_KERNEL_ARG_ADDRESS_GLOBAL,
            ParamKind::Constant => cl::CL_KERNEL_ARG_ADDRESS_CONSTANT,
            ParamKind::Local => cl::CL_KERNEL_ARG_ADDRESS_LOCAL,
            ParamKind::Value | ParamKind::Sampler => cl::CL_KERNEL_ARG_ADDRESS_PRIVATE,
        }),
        cl::CL_KERNEL_ARG_ACCESS_QUALIFIER => Info::from(match info.access.as_str() {
            "read_only" => cl::CL_KERNEL_ARG_ACCESS_READ_ONLY,
            "write_only" => cl::CL_KERNEL_ARG_ACCESS_WRITE_ONLY,
            "read_write" => cl::CL_KERNEL_ARG_ACCESS_READ_WRITE,
            _ => cl::CL_KERNEL_ARG_ACCESS_NONE,
        }),
        cl::CL_KERNEL_ARG_TYPE_QUALIFIER => {
            let bit = |word| match word {
                "const" => cl::CL_KERNEL_ARG_TYPE_CONST,
                "restrict" => cl::CL_KERNEL_ARG_TYPE_RESTRICT,
                "volatile" => cl::CL_KERNEL_ARG_TYPE_VOLATILE,
                _ => cl::CL_KERNEL_ARG_TYPE_NONE,
            };
            // `opencl-sys` makes this bit field narrower than OpenCL does.
            let bits = info.qualifiers.split_whitespace().fold(0, |bits, word| bits | bit(word));
            cl::cl_bitfield::from(bits).into()
        }
        _ => return Err(unknown_query(name)),
    })
}

pub fn clGetKernelWorkGroupInfo(
    kernel: Handle<Kernel>,
    device: Handle<Device>,
    name: u32,
) -> Result<Info> {
    let kernel = kernel.get()?;
    let device = kernel.device(device)?;
    Ok(match name {
        cl::CL_KERNEL_WORK_GROUP_SIZE => device.max_group_size().into(),
        cl::CL_KERNEL_COMPILE_WORK_GROUP_SIZE => {
            Info::list(kernel.required_size().unwrap_or([0; 3]))
        }
        cl::CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => {
            (kernel.runtime.sub_group_size(device) as usize).into()
        }
        cl::CL_KERNEL_LOCAL_MEM_SIZE => {
            kernel.own_local_bytes(device)?.saturating_add(lock(&kernel.bound).local_bytes).into()
        }
        cl::CL_KERNEL_PRIVATE_MEM_SIZE => {
            kernel.runtime.private_bytes(device).map_err(|cause| kernel.refuse(&cause))?.into()
        }
        // A lower bound: registers are given out only when a launch compiles the kernel.
        cl::CL_KERNEL_SPILL_MEM_SIZE_INTEL => 0u64.into(),
        _ => return Err(unknown_query(name)),
    })
}

pub fn clGetKernelSubGroupInfo(
    kernel: Handle<Kernel>,
    device: Handle<Device>,
    name: u32,
    input_size: usize,
    input: Array<usize>,
    size: usize,
    value: ArrayOut<u8>,
    size_ret: Out<usize>,
) -> Result {
    const WORD: usize = size_of::<usize>();
    let kernel = kernel.get()?;
    let device = kernel.device(device)?;
    let (width, most_items) =
        (kernel.runtime.sub_group_size(device) as usize, device.max_group_size() as usize);
    let required_count = kernel.signature().required_sub_groups.map(|count| count as usize);
    // The product of between 1 and `most` sizes.
    let input = |most: usize| {
        let fits = input_size.is_multiple_of(WORD) && input_size <= most * WORD;
        ensure!(fits, CL_INVALID_VALUE, "input_value_size is {input_size}");
        // SAFETY: the caller passes the input's size.
        let sizes = unsafe { input.required(input_size / WORD, "input_value") }?;
        Ok(sizes.iter().fold(1, |items: usize, &size| items.saturating_mul(size)))
    };
    let info: Info = match name {
        cl::CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE => input(3).map(|_| width)?.into(),
        cl::CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE => input(3)?.div_ceil(width).into(),
        cl::CL_KERNEL_MAX_NUM_SUB_GROUPS => required_count.unwrap_or(most_items / width).into(),
        cl::CL_KERNEL_COMPILE_NUM_SUB_GROUPS => required_count.unwrap_or(0).into(),
        cl::CL_KERNEL_COMPILE_SUB_GROUP_SIZE_INTEL => {
            (kernel.signature().required_sub_group_size.unwrap_or(0) as usize).into()
        }
        cl::CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT => {
            let count = input(1)?;
            let local =
                kernel.required_size().unwrap_or([count.saturating_mul(width) as u64, 1, 1]);
            let items = local.iter().product::<u64>() as usize;
            let possible = (1..=most_items).contains(&items)
                && items.div_ceil(width) == count
                && required_count.is_none_or(|required| required == count);
            let dims = if value.is_wanted() { (size / WORD).clamp(1, 3) } else { 3 };
            Info::list(if possible { local } else { [0; 3] }.into_iter().take(dims))
        }
        _ => return Err(unknown_query(name)),
    };
    // SAFETY: the caller passes the room at `value` as `size`.
    unsafe { info.reply(size, value, size_ret) }
}
