//! Programs and kernels.

use std::ffi::c_void;
use std::sync::Arc;

use lockstep_module::container::Stage;
use lockstep_runtime::lock;
use lockstep_sycl::foreign::{self, Constant, KernelRecord, Status, status};
use lockstep_sycl::{header, slice};
use opencl_sys as cl;

use crate::boundary::{Handle, Ref, Retained};
use crate::build::combine;
use crate::context::Context;
use crate::error::Result;
use crate::kernel::{self, Kernel};
use crate::program::{Code, Executable, Origin, Program};

#[unsafe(no_mangle)]
unsafe extern "C" fn lockstep_opencl_program(
    record: &KernelRecord,
    context: Handle<Context>,
    stage: u32,
    constants: *const Constant,
    constant_count: u64,
    handle: &mut Handle<Program>,
) -> Status {
    status(|| {
        let context = context.get()?;
        // Its variables lie on one device: the default.
        let devices = context.devices.iter();
        let device = devices.rev().max_by_key(|device| device.runtime.preference()).cloned();
        let device = device.ok_or_else(|| error!(CL_INVALID_CONTEXT, "it has no device"))?;
        // SAFETY: the interface asks for that many constants.
        let built = unsafe {
            foreign::program_of(record, device.runtime, slice(constants, constant_count))
        }?;
        let runtime = Arc::clone(built.kernel(record)?.program());
        let is_executable = stage == header::LOCKSTEP_EXECUTABLE;
        let code = Code {
            stage: if is_executable { Stage::Executable } else { Stage::Object },
            units: built.units.clone(),
            uniform_groups: true,
        };
        let program = Program::create(context, vec![device], Origin::Binary(code));
        let mut build = lock(&program.build);
        match stage {
            header::LOCKSTEP_INPUT => build.code = None,
            _ => build.status = cl::CL_BUILD_SUCCESS,
        }
        let executable = Executable { runtime, uniform_groups: true, _origin: Some(built) };
        build.executable = is_executable.then(|| Arc::new(executable));
        *handle = program.handle();
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_opencl_kernel(
    record: &KernelRecord,
    program: Handle<Program>,
    handle: &mut Handle<Kernel>,
) -> Status {
    status(|| {
        *handle = kernel::named(program.get()?, record.name())?.handle();
        Ok(())
    })
}

/// The `lockstep_stage` that a program has reached.
fn stage_of(program: &Program) -> u32 {
    match lock(&program.build).code.as_ref().map(|code| code.stage) {
        None => header::LOCKSTEP_INPUT,
        Some(Stage::Object | Stage::Library) => header::LOCKSTEP_OBJECT,
        Some(Stage::Executable) => header::LOCKSTEP_EXECUTABLE,
    }
}

/// The programs that are at `stage` already, and new ones for the rest.
fn advance(programs: Vec<Ref<Program>>, stage: u32) -> Result<Vec<Retained<Program>>> {
    let (mut results, mut unlinked) = (Vec::new(), Vec::new());
    for program in programs {
        let reached = stage_of(&program);
        ensure!(
            reached <= stage,
            CL_INVALID_PROGRAM,
            "the program is past the state that is asked for"
        );
        let alone = std::slice::from_ref(&program);
        match (reached, stage) {
            // A binary must be built before it has kernels.
            (header::LOCKSTEP_EXECUTABLE, _) if program.executable().is_err() => {
                results.push(combine(alone, Stage::Executable)?);
            }
            _ if reached == stage => results.push(Retained::new(program.handle())?),
            (_, header::LOCKSTEP_OBJECT) => results.push(combine(alone, Stage::Object)?),
            _ => unlinked.push(program),
        }
    }
    if !unlinked.is_empty() {
        results.push(combine(&unlinked, Stage::Executable)?);
    }
    Ok(results)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn lockstep_opencl_advance(
    handles: *const Handle<Program>,
    count: u64,
    stage: u32,
    visit: extern "C" fn(*mut c_void, Handle<Program>),
    data: *mut c_void,
) -> Status {
    status(|| {
        // SAFETY: the interface asks for that many.
        let handles = unsafe { slice(handles, count) };
        let programs = handles.iter().map(|handle| handle.get()).collect::<Result<_>>()?;
        advance(programs, stage)?.iter().for_each(|program| visit(data, program.handle()));
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_opencl_kernel_number(
    kernel: Handle<Kernel>,
    device: u32,
    query: u32,
    number: &mut u64,
) -> Status {
    status(|| {
        *number =
            foreign::kernel_number(kernel.get()?.signature(), 0, foreign::numbered(device)?, query);
        Ok(())
    })
}
