//! What the `lockstep` command does. Each subcommand has a file.
//!
//! This crate is internal. It is part of the driver, so that an installation has LLVM once, and the
//! executable only loads it.

mod compile;
mod cxx;
mod devices;
mod driver;
mod error;
mod explain;
mod loader;
mod manual;
mod nvcc;
mod run;
mod source;
mod supervise;
mod toolchain;

use std::ffi::{CStr, OsStr, c_char};
use std::io::Write;
use std::os::unix::ffi::OsStrExt;

use clap::Parser;

/// Compiles and runs SYCL, OpenCL, SPIR-V, CUDA and HIP kernels.
#[derive(Parser)]
#[command(name = "lockstep", version)]
enum Command {
    /// Run a program with Lockstep as its only platform
    Run(run::Arguments),
    /// List the devices, and say why one is missing
    Devices,
    /// Compile SYCL, CUDA, HIP or HC C++, with Clang's arguments
    #[command(name = "c++", disable_help_flag = true)]
    Cxx {
        #[arg(allow_hyphen_values = true, trailing_var_arg = true)]
        arguments: Vec<std::ffi::OsString>,
    },
    /// Compile CUDA, with nvcc's arguments
    #[command(disable_help_flag = true)]
    Nvcc {
        #[arg(allow_hyphen_values = true, trailing_var_arg = true)]
        arguments: Vec<std::ffi::OsString>,
    },
    /// Compile HIP, with hipcc's arguments
    #[command(disable_help_flag = true)]
    Hipcc {
        #[arg(allow_hyphen_values = true, trailing_var_arg = true)]
        arguments: Vec<std::ffi::OsString>,
    },
    /// Compile the kernels of a file ahead of time
    Compile(compile::Arguments),
    /// Say what becomes of each line of a file's kernels, and why
    Explain(explain::Arguments),
    /// Fill a folder with links named icpx, clang++, nvcc and hipcc, and with the CMake packages
    Toolchain { folder: std::path::PathBuf },
    /// Print a script that completes this command in a shell
    Completions { shell: clap_complete::Shell },
    /// Write the manual pages into a folder
    Manual { folder: std::path::PathBuf },
}

/// Does what the process's arguments say, and answers with its exit status.
///
/// # Safety
/// `lasting_driver` is a C string: the path of the driver that programs are linked with.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lockstep_command(lasting_driver: *const c_char) -> u8 {
    const PANICKED: u8 = 101;
    // SAFETY: by the caller.
    let path = unsafe { CStr::from_ptr(lasting_driver) };
    driver::link_programs_with(OsStr::from_bytes(path.to_bytes()).into());
    let status = std::panic::catch_unwind(main).unwrap_or(PANICKED);
    // A library's buffer is not flushed as the process exits.
    match std::io::stdout().flush() {
        Ok(()) => status,
        Err(cause) => error::Error::Write { path: "standard output".into(), cause }.report(),
    }
}

fn main() -> u8 {
    let result = match Command::parse() {
        Command::Run(arguments) => {
            return run::run(&arguments).unwrap_or_else(error::Error::report);
        }
        Command::Cxx { arguments } => lockstep_runtime::shielded(|| cxx::cxx(&arguments)),
        Command::Nvcc { arguments } => lockstep_runtime::shielded(|| nvcc::nvcc(&arguments)),
        Command::Hipcc { arguments } => lockstep_runtime::shielded(|| nvcc::hipcc(&arguments)),
        Command::Explain(arguments) => lockstep_runtime::shielded(|| explain::explain(&arguments)),
        Command::Toolchain { folder } => toolchain::toolchain(&folder),
        Command::Completions { shell } => manual::completions(shell),
        Command::Manual { folder } => manual::manual(&folder),
        Command::Devices => devices::devices(),
        Command::Compile(arguments) => lockstep_runtime::shielded(|| compile::compile(&arguments)),
    };
    result.map_or_else(error::Error::report, |()| 0)
}
