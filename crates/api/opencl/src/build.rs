//! Building, compiling and linking. They parse, check and link; machine code waits for the first launch.
//!
//! All three run on the caller, and call `pfn_notify` before they return.

use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use lockstep_clang::opencl::{self as frontend, Options};
use lockstep_module::Unit;
use lockstep_module::container::Stage;
use lockstep_runtime::{self as runtime, building, lock, panic_message};
use opencl_sys::{self as cl, cl_int};

use crate::boundary::entry::code_of;
use crate::boundary::{Array, Handle, Notify, Object, Out, Ref, Retained, Text, UserData};
use crate::context::{Context, check_same};
use crate::device::{self, Device};
use crate::error::Result;
use crate::program::{Code, Executable, Origin, Program};

/// Why a build stopped, in words for the log.
enum Stop {
    Options(String),
    Code(String),
}

impl Stop {
    fn options(cause: impl Display) -> Self {
        Self::Options(format!("error: {cause}\n"))
    }

    fn code(cause: impl Display) -> Self {
        Self::Code(format!("error: {cause}\n"))
    }
}

type Step<T> = std::result::Result<T, Stop>;

/// Replaces the program's build with what `make` gives. The outer error means that it did not begin.
fn rebuild(
    program: &Object<Program>,
    options: &str,
    (notify, data): (Option<Notify<Program>>, UserData),
    make: impl FnOnce(&mut String) -> Step<Code>,
) -> Result<Step<()>> {
    data.needs(&notify)?;
    let mut build = lock(&program.build);
    ensure!(build.status != cl::CL_BUILD_IN_PROGRESS, CL_INVALID_OPERATION, "a build is under way");
    ensure!(
        build.executable.as_ref().is_none_or(|executable| Arc::strong_count(executable) == 1),
        CL_INVALID_OPERATION,
        "the program still has kernels"
    );
    (build.status, build.options) = (cl::CL_BUILD_IN_PROGRESS, options.to_owned());
    (build.code, build.executable) = (None, None);
    drop(build);

    let mut log = String::new();
    let steps = || {
        let code = make(&mut log)?;
        let executable = (code.stage == Stage::Executable).then(|| link(&code)).transpose()?;
        if let (Some(executable), Origin::Source(text)) = (&executable, &program.origin) {
            executable.runtime.set_source(text);
        }
        Ok((code, executable))
    };
    let steps = || building(steps).unwrap_or_else(|cause| Err(Stop::code(cause)));
    let made = catch_unwind(AssertUnwindSafe(steps)).unwrap_or_else(|panic| {
        Err(Stop::code(format_args!("a fault in Lockstep: {}", panic_message(&*panic))))
    });

    let mut build = lock(&program.build);
    build.status = if made.is_ok() { cl::CL_BUILD_SUCCESS } else { cl::CL_BUILD_ERROR };
    let outcome =
        made.map(|(code, executable)| (build.code, build.executable) = (Some(code), executable));
    if let Err(Stop::Options(why) | Stop::Code(why)) = &outcome {
        log.push_str(why);
    }
    build.log = log;
    drop(build);
    if let Some(notify) = notify {
        notify(program.handle(), data);
    }
    Ok(outcome)
}

fn link(code: &Code) -> Step<Arc<Executable>> {
    let module = lockstep_module::Program::link(&code.units)
        .map_err(|cause| Stop::Code(cause.diagnostic() + "\n"))?;
    let runtime = runtime::Program::new(module);
    Ok(Arc::new(Executable { runtime, uniform_groups: code.uniform_groups, _origin: None }))
}

/// The program's origin as code of this stage.
fn translate(
    program: &Program,
    stage: Stage,
    options: &str,
    headers: &[(String, Vec<u8>)],
    log: &mut String,
) -> Step<Code> {
    let mut parsed = Options::parse(options).map_err(Stop::options)?;
    // Kernels from source carry this rule themselves.
    let asks =
        |word: &str| word == "-cl-uniform-work-group-size" || word.starts_with("-cl-std=CL1");
    let uniform_groups = options.split_whitespace().any(asks);
    let units = match &program.origin {
        Origin::Source(source) => {
            describe(source, &mut parsed);
            let compiled = frontend::compile_or_recall(source, &parsed, headers)
                .map_err(|cause| Stop::Code(cause.to_string()))?;
            log.push_str(&compiled.log);
            vec![Unit::from_bitcode(compiled.bitcode).map_err(Stop::code)?]
        }
        Origin::Il { unit, .. } => vec![lock(unit).clone()],
        Origin::Binary(code) => code.units.clone(),
        Origin::Link => return Err(Stop::code("a linked program has no source")),
    };
    with_denormal_mode(Code { stage, units, uniform_groups }, options)
}

/// Applies `-cl-denorms-are-zero`, which holds for code of any origin.
fn with_denormal_mode(code: Code, options: &str) -> Step<Code> {
    if !options.split_whitespace().any(|word| word == "-cl-denorms-are-zero") {
        return Ok(code);
    }
    let units = code.units.iter().map(|unit| unit.flushing_denormals().map_err(Stop::code));
    Ok(Code { units: units.collect::<Step<_>>()?, ..code })
}

pub fn clBuildProgram(
    program: Handle<Program>,
    count: u32,
    devices: Array<Handle<Device>>,
    options: Text,
    notify: Option<Notify<Program>>,
    data: UserData,
) -> Result {
    let (program, options) = (program.get()?, options.get().unwrap_or_default());
    // SAFETY: the caller passes the list's length.
    unsafe { device::chosen(&program.devices, count, &devices) }?;
    ensure!(
        !matches!(program.origin, Origin::Link),
        CL_INVALID_OPERATION,
        "the program comes from clLinkProgram"
    );
    let make = |log: &mut _| translate(&program, Stage::Executable, &options, &[], log);
    rebuild(&program, &options, (notify, data), make)?.map_err(|stop| match stop {
        Stop::Options(why) => error!(CL_INVALID_BUILD_OPTIONS, "{why}"),
        Stop::Code(why) => error!(CL_BUILD_PROGRAM_FAILURE, "{why}"),
    })
}

pub fn clCompileProgram(
    program: Handle<Program>,
    count: u32,
    devices: Array<Handle<Device>>,
    options: Text,
    header_count: u32,
    headers: Array<Handle<Program>>,
    names: Array<Text>,
    notify: Option<Notify<Program>>,
    data: UserData,
) -> Result {
    let (program, options) = (program.get()?, options.get().unwrap_or_default());
    // SAFETY: the caller passes the lists' lengths.
    let (headers, names) = unsafe {
        device::chosen(&program.devices, count, &devices)?;
        let headers = headers.optional(header_count as usize, "input_headers")?;
        (headers, names.optional(header_count as usize, "header_include_names")?)
    };
    let headers = match program.origin {
        Origin::Source(_) => headers.iter().zip(names).map(header).collect::<Result<_>>()?,
        Origin::Il { .. } => Vec::new(),
        _ => return Err(error!(CL_INVALID_OPERATION, "the program has neither source nor SPIR-V")),
    };
    let make = |log: &mut _| translate(&program, Stage::Object, &options, &headers, log);
    rebuild(&program, &options, (notify, data), make)?.map_err(|stop| match stop {
        Stop::Options(why) => error!(CL_INVALID_COMPILER_OPTIONS, "{why}"),
        Stop::Code(why) => error!(CL_COMPILE_PROGRAM_FAILURE, "{why}"),
    })
}

fn header((program, name): (&Handle<Program>, &Text)) -> Result<(String, Vec<u8>)> {
    let name = name.get().ok_or_else(|| error!(CL_INVALID_VALUE, "a header's name is null"))?;
    match &program.get()?.origin {
        Origin::Source(source) => Ok((name.into_owned(), source.clone())),
        _ => Err(error!(CL_INVALID_OPERATION, "the header `{name}` has no source")),
    }
}

/// The stage that link options ask for. Most others are permissions, which go unused.
fn stage_of(options: &str) -> Result<Stage> {
    let words = || options.split_whitespace();
    let library = words().any(|word| word == "-create-library");
    let own =
        |word: &&str| *word == "-create-library" || library && *word == "-enable-link-options";
    let rest: Vec<_> = words().filter(|word| !own(word)).collect();
    Options::parse(&rest.join(" "))
        .map_err(|cause| error!(CL_INVALID_LINKER_OPTIONS, "{cause}"))?;
    Ok(if library { Stage::Library } else { Stage::Executable })
}

fn gather(context: &Ref<Context>, inputs: &[Handle<Program>], stage: Stage) -> Result<Code> {
    let mut all = Code { stage, units: Vec::new(), uniform_groups: false };
    for (index, input) in inputs.iter().enumerate() {
        let input = input.get()?;
        check_same(&input.context, context, "an input program")?;
        let code = lock(&input.build).code.clone().filter(|code| code.stage != Stage::Executable);
        let code = code.ok_or_else(|| {
            error!(CL_INVALID_OPERATION, "input {index} is neither a compiled object nor a library")
        })?;
        all.add(code);
    }
    Ok(all)
}

/// A new program of this stage, with all the code of some programs that are not yet executable.
pub fn combine(inputs: &[Ref<Program>], stage: Stage) -> Result<Retained<Program>> {
    let (context, devices) = (inputs[0].context.clone(), inputs[0].devices.clone());
    let program = Retained::first(Program::create(context, devices, Origin::Link));
    let make = |log: &mut String| {
        let mut all = Code { stage, units: Vec::new(), uniform_groups: false };
        for input in inputs {
            let known = lock(&input.build).code.clone();
            all.add(known.map_or_else(|| translate(input, stage, "", &[], log), Ok)?);
        }
        Ok(all)
    };
    match rebuild(&program, "", (None, UserData::default()), make)? {
        Ok(()) => Ok(program),
        Err(_) => Err(error!(CL_BUILD_PROGRAM_FAILURE, "{}", lock(&program.build).log)),
    }
}

/// Unlike other creating functions, it gives a program along with a failure, for the sake of the log.
pub fn clLinkProgram(
    context: Handle<Context>,
    count: u32,
    devices: Array<Handle<Device>>,
    options: Text,
    input_count: u32,
    inputs: Array<Handle<Program>>,
    notify: Option<Notify<Program>>,
    data: UserData,
    errcode: Out<cl_int>,
) -> Result<usize> {
    let mut linked = Handle::NULL;
    errcode.set(code_of("clLinkProgram", || {
        let (context, options) = (context.get()?, options.get().unwrap_or_default());
        // SAFETY: the caller passes the lists' lengths.
        let (devices, inputs) = unsafe {
            let devices = device::chosen(&context.devices, count, &devices)?;
            (devices, inputs.required(input_count as usize, "input_programs")?)
        };
        data.needs(&notify)?;
        let code = gather(&context, inputs, stage_of(&options)?)?;
        let program = Program::create(context, devices, Origin::Link);
        linked = program.handle();
        rebuild(&program, &options, (notify, data), |_| with_denormal_mode(code, &options))?
            .map_err(|(Stop::Options(why) | Stop::Code(why))| {
                error!(CL_LINK_PROGRAM_FAILURE, "{why}")
            })
    }));
    Ok(linked.address())
}

/// Gives a debugger what it needs. The checker has the source already.
fn describe(source: &[u8], options: &mut Options) {
    if lockstep_module::is_debugging() {
        options.describe_variables();
    }
    let is_wanted = options.is_for_debugger() || lockstep_runtime::is_observed();
    if is_wanted
        && !lockstep_runtime::is_checking()
        && let Some(path) = frontend::keep_source(source)
    {
        options.name_copy(&path);
    }
}
