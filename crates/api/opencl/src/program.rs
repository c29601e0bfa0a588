//! Programs: where they come from, what their last build made, and what can be asked of them.

use std::sync::{Arc, Mutex};

use lockstep_module::Unit;
use lockstep_module::container::{self, Stage};
use lockstep_runtime::{self as runtime, building, lock};
use opencl_sys::{self as cl, cl_int};

use crate::boundary::{self, Array, ArrayOut, Handle, Info, Object, ObjectKind, Out, Ref};
use crate::context::Context;
use crate::device::{self, Device};
use crate::error::{Error, Result, unknown_query};

pub struct Program {
    pub context: Ref<Context>,
    pub devices: Vec<Ref<Device>>,
    pub origin: Origin,
    pub build: Mutex<Build>,
}

/// What the user made a program from.
pub enum Origin {
    Source(Vec<u8>),
    /// The unit carries the specialization constants that are set so far.
    Il {
        bytes: Vec<u8>,
        unit: Mutex<Unit>,
    },
    Binary(Code),
    Link,
}

/// Portable code at some stage of being built. Every device runs the same.
#[derive(Clone)]
pub struct Code {
    pub stage: Stage,
    pub units: Vec<Unit>,
    /// The options say that a launch's local size divides its global size.
    pub uniform_groups: bool,
}

impl Code {
    pub fn add(&mut self, more: Self) {
        self.units.extend(more.units);
        self.uniform_groups |= more.uniform_groups;
    }
}

/// The last build, compile or link.
pub struct Build {
    pub status: cl::cl_build_status,
    pub options: String,
    pub log: String,
    pub code: Option<Code>,
    /// Shared only with the program's kernels, so it also tells whether there are any.
    pub executable: Option<Arc<Executable>>,
}

pub struct Executable {
    pub runtime: Arc<runtime::Program>,
    pub uniform_groups: bool,
    /// Has the variables, if the code is SYCL's.
    pub _origin: Option<Arc<lockstep_sycl::foreign::Program>>,
}

impl ObjectKind for Program {
    fn invalid() -> Error {
        error!(CL_INVALID_PROGRAM, "the handle is not a live program")
    }
}

impl Program {
    pub fn create(context: Ref<Context>, devices: Vec<Ref<Device>>, origin: Origin) -> Ref<Self> {
        let code = if let Origin::Binary(code) = &origin { Some(code.clone()) } else { None };
        let (options, log) = Default::default();
        let build = Build { status: cl::CL_BUILD_NONE, options, log, code, executable: None };
        Object::new(Self { context, devices, origin, build: Mutex::new(build) })
    }

    pub fn executable(&self) -> Result<Arc<Executable>> {
        let executable = lock(&self.build).executable.clone();
        executable.ok_or_else(|| error!(CL_INVALID_PROGRAM_EXECUTABLE, "the program is not built"))
    }

    /// The program binary, which is empty until there is code.
    fn binary(&self) -> Vec<u8> {
        let code = lock(&self.build).code.clone();
        code.map_or_else(Vec::new, |code| container::write(code.stage, &code.units))
    }
}

pub fn clCreateProgramWithSource(
    context: Handle<Context>,
    count: u32,
    strings: Array<Array<u8>>,
    lengths: Array<usize>,
) -> Result<Ref<Program>> {
    let (context, count) = (context.get()?, count as usize);
    // SAFETY: the caller passes the length of both lists.
    let (strings, lengths) = unsafe { (strings.required(count, "strings")?, lengths.get(count)) };
    let mut source = Vec::new();
    for (index, string) in strings.iter().enumerate() {
        // SAFETY: the caller passes each string's length, or ends it with a zero.
        let bytes = unsafe { string.string(lengths.map_or(0, |lengths| lengths[index])) };
        let bytes = bytes.ok_or_else(|| error!(CL_INVALID_VALUE, "strings[{index}] is null"))?;
        // Many programs count the terminator in the length.
        let end = bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
        source.extend_from_slice(&bytes[..end]);
    }
    Ok(Program::create(context.clone(), context.devices.clone(), Origin::Source(source)))
}

pub fn clCreateProgramWithIL(
    context: Handle<Context>,
    il: Array<u8>,
    len: usize,
) -> Result<Ref<Program>> {
    let context = context.get()?;
    // SAFETY: the caller passes the module's length.
    let bytes = unsafe { il.required(len, "il") }?.to_vec();
    // There is no program yet whose log could hold the cause.
    let unit = building(|| Unit::from_spirv(&bytes))?
        .map_err(|cause| error!(CL_INVALID_VALUE, "{cause}").told_to(&context))?;
    let origin = Origin::Il { bytes, unit: Mutex::new(unit) };
    Ok(Program::create(context.clone(), context.devices.clone(), origin))
}

pub fn clCreateProgramWithBinary(
    context: Handle<Context>,
    count: u32,
    devices: Array<Handle<Device>>,
    lengths: Array<usize>,
    binaries: Array<Array<u8>>,
    statuses: ArrayOut<cl_int>,
) -> Result<Ref<Program>> {
    let context = context.get()?;
    ensure!(count > 0, CL_INVALID_VALUE, "num_devices is 0");
    // SAFETY: the caller passes the length of all the lists, and that of each binary in `lengths`.
    let (devices, codes) = unsafe {
        let devices = device::chosen(&context.devices, count, &devices)?;
        let lengths = lengths.required(count as usize, "lengths")?;
        let binaries = binaries.required(count as usize, "binaries")?.iter().zip(lengths);
        let codes: Vec<Result<Code>> =
            binaries.map(|(bytes, &len)| read_binary(bytes.required(len, "a binary")?)).collect();
        let status = |code: &Result<Code>| code.as_ref().map_or_else(|error| error.code, |_| 0);
        statuses.set(&codes.iter().map(status).collect::<Vec<_>>());
        (devices, codes)
    };
    let code = codes.into_iter().collect::<Result<Vec<_>>>()?.swap_remove(0);
    Ok(Program::create(context, devices, Origin::Binary(code)))
}

fn read_binary(bytes: &[u8]) -> Result<Code> {
    let (stage, units) = building(|| container::read(bytes))?
        .map_err(|cause| error!(CL_INVALID_BINARY, "{cause}"))?;
    Ok(Code { stage, units, uniform_groups: false })
}

pub fn clRetainProgram(program: Handle<Program>) -> Result {
    boundary::retain(program)
}

pub fn clReleaseProgram(program: Handle<Program>) -> Result {
    boundary::release(program)
}

pub fn clSetProgramSpecializationConstant(
    program: Handle<Program>,
    id: u32,
    size: usize,
    value: Array<u8>,
) -> Result {
    let program = program.get()?;
    let Origin::Il { unit, .. } = &program.origin else {
        return Err(error!(CL_INVALID_PROGRAM, "the program was not made from SPIR-V"));
    };
    // SAFETY: the caller passes the value's length.
    let value = unsafe { value.required(size, "spec_value") }?;
    lock(unit).specialize(id, value).map_err(|cause| match cause {
        lockstep_module::Error::UnknownSpecConstant { .. } => error!(CL_INVALID_SPEC_ID, "{cause}"),
        _ => error!(CL_INVALID_VALUE, "{cause}"),
    })
}

pub fn clGetProgramInfo(
    program: Handle<Program>,
    name: u32,
    size: usize,
    value: ArrayOut<u8>,
    size_ret: Out<usize>,
) -> Result {
    let program = program.get()?;
    if name != cl::CL_PROGRAM_BINARIES {
        // SAFETY: the caller passes the room at `value` as `size`.
        return unsafe { info(&program, name)?.reply(size, value, size_ret) };
    }
    let (count, places) = (program.devices.len(), value.as_input::<ArrayOut<u8>>());
    let needed = count * size_of::<usize>();
    ensure!(places.is_null() || size >= needed, CL_INVALID_VALUE, "param_value_size is too small");
    // SAFETY: `value` lists a place for each device's binary, of the size that the user asked for.
    unsafe {
        if let Some(places) = places.get(count) {
            let binary = program.binary();
            places.iter().for_each(|place| place.set(&binary));
        }
    }
    size_ret.set(needed);
    Ok(())
}

pub fn info(program: &Object<Program>, name: u32) -> Result<Info> {
    Ok(match (name, &program.origin) {
        (cl::CL_PROGRAM_REFERENCE_COUNT, _) => program.references().into(),
        (cl::CL_PROGRAM_CONTEXT, _) => program.context.handle().into(),
        (cl::CL_PROGRAM_NUM_DEVICES, _) => (program.devices.len() as u32).into(),
        (cl::CL_PROGRAM_DEVICES, _) => Info::list(program.devices.iter().map(|d| d.handle())),
        (cl::CL_PROGRAM_SOURCE, Origin::Source(source)) => Info::text(source),
        (cl::CL_PROGRAM_SOURCE, _) => Info::text(""),
        (cl::CL_PROGRAM_IL, Origin::Il { bytes, .. }) => Info::list(bytes.iter().copied()),
        (cl::CL_PROGRAM_IL, _) => Info::empty(),
        (cl::CL_PROGRAM_BINARY_SIZES, _) => {
            Info::list(std::iter::repeat_n(program.binary().len(), program.devices.len()))
        }
        (cl::CL_PROGRAM_NUM_KERNELS, _) => program.executable()?.runtime.signatures().len().into(),
        (cl::CL_PROGRAM_KERNEL_NAMES, _) => {
            let executable = program.executable()?;
            let names = executable.runtime.signatures().iter().map(|kernel| kernel.name.as_str());
            Info::text(names.collect::<Vec<_>>().join(";"))
        }
        (
            cl::CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT | cl::CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT,
            _,
        ) => false.into(),
        _ => return Err(unknown_query(name)),
    })
}

pub fn clGetProgramBuildInfo(
    program: Handle<Program>,
    device: Handle<Device>,
    name: u32,
) -> Result<Info> {
    let program = program.get()?;
    device::among(&program.devices, device)?;
    let build = lock(&program.build);
    Ok(match name {
        cl::CL_PROGRAM_BUILD_STATUS => build.status.into(),
        cl::CL_PROGRAM_BUILD_OPTIONS => Info::text(&build.options),
        cl::CL_PROGRAM_BUILD_LOG => Info::text(&build.log),
        cl::CL_PROGRAM_BINARY_TYPE => {
            Info::from(match build.code.as_ref().map(|code| code.stage) {
                None => cl::CL_PROGRAM_BINARY_TYPE_NONE,
                Some(Stage::Object) => cl::CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT,
                Some(Stage::Library) => cl::CL_PROGRAM_BINARY_TYPE_LIBRARY,
                Some(Stage::Executable) => cl::CL_PROGRAM_BINARY_TYPE_EXECUTABLE,
            })
        }
        cl::CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE => {
            build.executable.as_ref().map_or(0, |built| built.runtime.variable_bytes()).into()
        }
        _ => return Err(unknown_query(name)),
    })
}
