//! Kernels as a plain object file and a C header. This crate is internal to Lockstep and has no
//! stable API; the interface of what it writes is public.
//!
//! An object holds each kernel's group functions, a table that describes them, and the few C
//! functions of `support/` and of the planner that choose among them and cut a launch into groups.

#![forbid(unsafe_code)]

mod header;
mod object;

use lockstep_module::{MAX_LOCAL_BYTES, ParamKind, Prepared};
use lockstep_planner::MAX_GROUP_SIZE;

pub use header::header;
pub use object::object;

/// Why kernels cannot become an object.
#[allow(missing_docs)]
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("kernel `{kernel}` needs {what}, which an object does not have")]
    Needs { kernel: String, what: String },
    #[error("kernel `{kernel}`: {cause}")]
    Kernel { kernel: String, cause: Box<lockstep_codegen::Error> },
    #[error(transparent)]
    Codegen(#[from] lockstep_codegen::Error),
    #[error(transparent)]
    Llvm(#[from] lockstep_llvm::Error),
}

/// Refuses a kernel that only the driver could serve, or nothing could.
fn check(kernel: &Prepared) -> Result<(), Error> {
    let signature = kernel.signature();
    let group = signature.required_size.map(|size| size.map(u128::from).iter().product::<u128>());
    let takes = |kind| signature.params.iter().any(|param| param.kind == kind);
    let what = match () {
        () if takes(ParamKind::Image) || takes(ParamKind::Sampler) => "images and samplers".into(),
        () if kernel.usage().host_variables => "the runtime behind a device_global".into(),
        () if kernel.local_bytes() > MAX_LOCAL_BYTES => {
            format!("more than {MAX_LOCAL_BYTES} bytes of local memory")
        }
        () if group > Some(MAX_GROUP_SIZE as u128) => {
            format!("groups of more than {MAX_GROUP_SIZE} work-items")
        }
        () => return Ok(()),
    };
    Err(Error::Needs { kernel: signature.name.clone(), what })
}

/// A name as a C identifier: any other byte becomes `_` and two hexadecimal digits.
fn identifier(name: &str) -> String {
    let spell = |(index, byte): (usize, u8)| match byte {
        b'0'..=b'9' if index > 0 => char::from(byte).into(),
        b'a'..=b'z' | b'A'..=b'Z' | b'_' => char::from(byte).into(),
        _ => format!("_{byte:02x}"),
    };
    name.bytes().enumerate().map(spell).collect()
}
