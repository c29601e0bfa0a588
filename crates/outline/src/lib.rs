//! Takes the device code out of single-source C++. This crate is internal to Lockstep and has no
//! stable API.
//!
//! It is given a file's host code as Clang's front end wrote it, with the marks of
//! `include/lockstep/compiler.hpp`. [`outline`] copies what the kernels reach (`device`), checks the
//! copy against the rules for device code (`rules`), and embeds it in the host code (`embed`).

#![forbid(unsafe_code)]

mod c_library;
mod device;
mod diagnostic;
mod embed;
mod fields;
mod imports;
mod marks;
mod rules;
mod variables;
mod virtual_tables;

use lockstep_llvm::{Context, Module, Slot};
use lockstep_module::{Unit, container};

pub use c_library::SUPPORT_SOURCE;
pub use diagnostic::Diagnostic;
pub use imports::explain_link_failure;

use crate::marks::Marks;

/// One file, as unoptimized bitcode with line tables.
pub struct Source<'a> {
    /// The whole file.
    pub host: &'a [u8],
    /// The file again, if it has code that is only for devices.
    pub device: Option<&'a [u8]>,
    /// Compiles [`SUPPORT_SOURCE`] for the same target. Few files need that.
    pub support: &'a dyn Fn() -> Result<Vec<u8>, Error>,
    /// Whether the user asked for debug information.
    pub keeps_debug_info: bool,
    /// Adds machine code to the device module, if the user asked for that.
    pub precompile: Option<&'a dyn Fn(Unit) -> Result<Unit, String>>,
}

/// Why a file's device code cannot be built.
#[allow(missing_docs)]
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{}", .0.iter().map(Diagnostic::to_string).collect::<Vec<_>>().join("\n"))]
    Rules(Vec<Diagnostic>),
    #[error("error: `{0}` is not the same with and without __SYCL_DEVICE_ONLY__")]
    PassesDiffer(String),
    #[error("error: cannot compile the C library for devices: {0}")]
    Support(String),
    #[error("{0}")]
    Precompile(String),
    #[error("error: {0}")]
    Llvm(#[from] lockstep_llvm::Error),
    #[error("error: {0}")]
    Module(#[from] lockstep_module::Error),
}

/// The file's host code with its device code embedded, as bitcode.
pub fn outline(source: &Source) -> Result<Vec<u8>, Error> {
    let context = Context::new();
    let host = context.parse_bitcode(source.host)?;
    let copy = match source.device {
        Some(bitcode) => context.parse_bitcode(bitcode)?,
        None => host.clone(),
    };
    let marks = Marks::take(&host);
    let captures = rules::check_captures(&host, &marks);
    if !marks.kernels.is_empty() || marks.exports(&host).next().is_some() {
        let image = device::build(copy, source, captures)?;
        embed::embed(&host, &marks, &image)?;
    }
    if !source.keeps_debug_info {
        host.strip_debug_info();
    }
    fold_side(&host, false);
    host.run_passes("globaldce,function(sccp),globaldce", None)?;
    embed::retire_vocabulary(&host);
    Ok(host.to_bitcode())
}

/// The file's device code alone, as a program binary.
pub fn device_code(source: &Source) -> Result<Vec<u8>, Error> {
    let context = Context::new();
    let module = context.parse_bitcode(source.device.unwrap_or(source.host))?;
    Ok(device::build(module, source, Vec::new())?.binary)
}

/// Checks the rules across the files of a program. `files` are what a linker wrote, and the shared
/// libraries that it goes with.
pub fn check_linked(files: &[Vec<u8>]) -> Result<(), Error> {
    if !files.iter().any(|file| imports::has_any(file)) {
        return Ok(());
    }
    let context = Context::new();
    let program = context.empty_module();
    for unit in files.iter().flat_map(|file| container::find_all(file)).flatten() {
        program.link(unit.module(&context)?)?;
    }
    rules::check_kernels(&program)
}

/// Answers "is this the device?". A later `sccp` removes the other side.
fn fold_side(module: &Module<'_>, is_device: bool) {
    for call in module.function("__lockstep_is_device").into_iter().flat_map(|f| f.users()) {
        call.block().function().remove_attribute(Slot::Function, "optnone");
        call.replace_uses(call.ty().constant(is_device.into()));
        call.erase();
    }
}
