//! The user's own names and lines.

use std::path::Path;

use cpp_demangle::{DemangleOptions, Symbol};
use lockstep_llvm::{SourceFrame, Value};

/// Whether a file belongs to Lockstep, to another SYCL implementation or to the C++ library.
pub fn is_system_header(path: &str) -> bool {
    let parts = ["sycl/", "CL/", "c++/", "lockstep/", "hc/", "hc.hpp", "hc_math.hpp", "cuda/"];
    path.split("include/").skip(1).any(|rest| parts.iter().any(|part| rest.starts_with(part)))
}

/// A path as a message gives it: from the current folder, if it lies within.
pub fn shown_path(path: &str) -> String {
    let within =
        std::env::current_dir().ok().and_then(|here| Path::new(path).strip_prefix(here).ok());
    within.and_then(Path::to_str).unwrap_or(path).into()
}

/// Whether a place is in the user's own source.
pub fn is_users(frame: &SourceFrame) -> bool {
    frame.file == b"<source>" || !is_system_header(&frame.path())
}

/// The innermost line of the user's own that an instruction came from.
pub fn user_frame(inst: Value<'_>) -> Option<SourceFrame<'_>> {
    let frames = || inst.source_frames().filter(|frame| frame.line != 0);
    frames().find(is_users).or_else(|| frames().last())
}

/// That line, as `FILE:LINE:COL`.
pub fn place(inst: Value<'_>) -> Option<String> {
    let frame = user_frame(inst)?;
    Some(format!("{}:{}:{}", shown_path(&frame.path()), frame.line, frame.column))
}

/// A symbol as the source spells it, without parameters.
pub fn readable(symbol: &str) -> String {
    let symbol = lockstep_ir::cuda_function(symbol).unwrap_or(symbol);
    // Clang adds these, and a hash, to what is private to a file of CUDA.
    let symbol = symbol.split("__intern__").next().unwrap_or(symbol);
    let symbol = symbol.split("__static__").next().unwrap_or(symbol);
    let options = DemangleOptions::new().no_params().no_return_type();
    let parsed = Symbol::new(symbol).ok().filter(|_| symbol.starts_with("_Z"));
    let name = parsed.and_then(|symbol| symbol.demangle(&options).ok());
    name.map_or_else(|| symbol.into(), |name| name.trim_start_matches("typeinfo name for ").into())
}

/// A kernel's name without the parameters and template arguments of the scopes around it.
pub fn brief(symbol: &str) -> String {
    let mut depth = 0_i32;
    let mut name = readable(symbol);
    let last = name.rfind("::").filter(|&at| !name[at..].contains(['}', ')']));
    let own = name.split_off(last.filter(|_| name.contains('{')).unwrap_or(name.len()));
    if name.contains('{') {
        name.retain(|letter| {
            let was_outside = depth == 0;
            depth += i32::from("(<".contains(letter)) - i32::from(")>".contains(letter));
            was_outside && depth == 0
        });
    }
    name.replace("::operator const", "").replace("::operator", "") + &own
}
