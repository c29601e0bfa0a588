//! `lockstep c++`

use std::ffi::OsString;

use lockstep_clang::cxx;
use lockstep_codegen::{Target, native_code};
use lockstep_module::{Program, Unit};

use crate::driver::installation;
use crate::error::Error;

pub fn cxx(arguments: &[OsString]) -> Result<(), Error> {
    let asks_for_hip =
        |it: &OsString| it == "-print-targets" || it.as_encoded_bytes().ends_with(b".hip");
    if arguments.iter().any(|it| it == "-v") && arguments.iter().any(asks_for_hip) {
        crate::nvcc::describe_hip()?;
    }
    Ok(cxx::compile(arguments, &installation()?)?)
}

/// What `--aot` does to each file's device module.
pub fn precompile(unit: Unit, triple: &str) -> Result<Unit, String> {
    let compile = || {
        let program = Program::link(std::slice::from_ref(&unit))?;
        let kernels = (0..program.kernels().len()).map(|index| program.prepare(index));
        let kernels = kernels.collect::<Result<Vec<_>, _>>()?;
        native_code(&kernels, &Target::family(triple, None)?, None)
    };
    match compile() {
        Ok(native) => Ok(unit.with_native(&native)),
        Err(lockstep_codegen::Error::Module(error)) => Err(error.diagnostic()),
        Err(error) => Err(format!("error: {error}")),
    }
}
