//! Takes the device code out of single-source C++. This crate is internal to Lockstep and has no
//! stable API.
//!
//! It is given a file's host code as Clang's front end wrote it, with the marks of
//! `include/lockstep/compiler.hpp`. [`outline`] copies what the kernels reach (`device`), checks the
//! copy against the rules for device code (`rules`), and embeds it in the host code (`embed`).
//! If the device has a pass of its own, the copy is that, once its kernels are paired (`passes`).
//! CUDA and HIP always have two passes, which Clang itself pairs (`cuda`).

#![forbid(unsafe_code)]

mod addresses;
mod aspects;
mod attributes;
mod c_library;
mod cuda;
mod device;
mod diagnostic;
mod embed;
mod fields;
mod imports;
mod marks;
mod passes;
mod rules;
mod stand_ins;
mod strict_floats;
mod variables;
mod virtual_tables;

use lockstep_llvm::{Context, Module, Slot};
use lockstep_module::{Unit, container};

pub use cuda::{CudaOptions, cuda_device_code, outline_cuda};
pub use diagnostic::Diagnostic;
pub use imports::explain_link_failure;

use crate::marks::Marks;
use crate::passes::Pass;

/// Removes what only devices need.
const PRUNE: &str = "globaldce,function(sccp),globaldce";

/// One file, as unoptimized bitcode with line tables.
pub struct Source<'a> {
    /// The whole file.
    pub host: &'a [u8],
    /// The file again, if the device has a pass of its own. Both then describe their types too.
    pub device: Option<&'a [u8]>,
    /// Compiles some C++ without headers, for the same target as the device's code. Few files need that.
    pub support: &'a dyn Fn(&str) -> Result<Vec<u8>, Error>,
    /// What the host's code keeps of its debug information.
    pub debug_info: DebugInfo,
    /// The size of the sub-groups of a kernel that names none, if the user chose one.
    pub sub_group_size: Option<u32>,
    /// Whether kernels flush denormal numbers to zero.
    pub flushes_denormals: bool,
    /// Takes each warning.
    pub warn: &'a dyn Fn(&Diagnostic),
    /// Adds machine code to the device module, if the user asked for that.
    pub precompile: Option<&'a dyn Fn(Unit) -> Result<Unit, String>>,
}

/// An amount of debug information.
#[allow(missing_docs)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum DebugInfo {
    None,
    Lines,
    Types,
}

/// Why a file's device code cannot be built.
#[allow(missing_docs)]
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{}", .0.iter().map(Diagnostic::to_string).collect::<Vec<_>>().join("\n"))]
    Rules(Vec<Diagnostic>),
    /// The device's pass lacks a kernel.
    #[error("{0}")]
    Unpaired(Box<Diagnostic>),
    #[error("error: a kernel's debug information is missing, so its two passes cannot be matched")]
    Undescribed,
    #[error("error: cannot compile the support for device code: {0}")]
    Support(String),
    #[error("{0}")]
    Precompile(String),
    #[error("error: {0}")]
    Llvm(#[from] lockstep_llvm::Error),
    #[error("{}", .0.diagnostic())]
    Module(lockstep_module::Error),
}

impl From<lockstep_module::Error> for Error {
    /// The calls of a C++ kernel are mostly the headers', so only its name and the line are kept.
    fn from(mut error: lockstep_module::Error) -> Self {
        if let lockstep_module::Error::Kernel { kernel, chain, .. } = &mut error {
            *kernel = lockstep_module::readable(kernel);
            chain.0.clear();
        }
        Self::Module(error)
    }
}

/// The file's host code with its device code embedded, as bitcode.
pub fn outline(source: &Source) -> Result<Vec<u8>, Error> {
    let context = Context::new();
    let mut host = context.parse_bitcode(source.host)?;
    let marks = Marks::take(&mut host);
    let captures = rules::check_captures(&host, &marks);
    let device = for_device(&mut host, &marks, source)?;
    let has_device_code = device.is_some();
    if let Some((module, marks)) = device {
        embed::embed(&mut host, &device::build(module, marks, source, captures)?, "lockstep")?;
    }
    match source.debug_info {
        DebugInfo::None => host.strip_debug_info(),
        DebugInfo::Lines if source.device.is_some() => host.keep_only_lines()?,
        _ => {}
    }
    fold_side(&host, false);
    if has_device_code && source.debug_info == DebugInfo::Types {
        stand_ins::keep(&mut host, PRUNE)?;
    }
    host.run_passes(PRUNE, None)?;
    embed::retire_vocabulary(&mut host);
    Ok(host.to_bitcode())
}

/// The file's device code alone, as a program binary.
pub fn device_code(source: &Source) -> Result<Vec<u8>, Error> {
    let context = Context::new();
    let mut module = context.parse_bitcode(source.device.unwrap_or(source.host))?;
    let marks = Marks::take(&mut module);
    Ok(device::build(module, marks, source, Vec::new())?.binary)
}

/// The module that device code is taken from, if the file has any, with the host's kernels.
fn for_device<'c>(
    host: &mut Module<'c>,
    host_marks: &Marks,
    source: &Source,
) -> Result<Option<(Module<'c>, Marks)>, Error> {
    let has_code = |marks: &Marks, module: &Module<'_>| {
        !marks.kernels.is_empty() || !marks.exports(module).is_empty()
    };
    let Some(bitcode) = source.device else {
        return Ok(has_code(host_marks, host).then(|| (host.clone(), host_marks.clone())));
    };
    let mut module = host.context().parse_bitcode(bitcode)?;
    let mut marks = Marks::take(&mut module);
    marks.kernels = passes::pair(Pass { module: host, marks: host_marks }, &mut module, &marks)?;
    if !has_code(&marks, &module) {
        return Ok(None);
    }
    passes::adopt_globals(host, &module, &marks)?;
    Ok(Some((module, marks)))
}

/// Checks the rules across the files of a program. `files` are what a linker wrote, and the shared
/// libraries that it goes with.
pub fn check_linked(files: &[Vec<u8>]) -> Result<(), Error> {
    if !files.iter().any(|file| imports::has_any(file)) {
        return Ok(());
    }
    let context = Context::new();
    let mut program = context.empty_module();
    for unit in files.iter().flat_map(|file| container::find_all(file)).flatten() {
        program.link(unit.module(&context)?)?;
    }
    rules::check_kernels(&mut program).map(drop)
}

/// Answers "is this the device?". A later `sccp` removes the other side.
fn fold_side(module: &Module<'_>, is_device: bool) {
    for call in module.function("__lockstep_is_device").into_iter().flat_map(|f| f.users()) {
        call.block().function().remove_attribute(Slot::Function, "optnone");
        call.replace_uses(call.ty().constant(is_device.into()));
        call.erase();
    }
}
