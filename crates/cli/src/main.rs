//! The `lockstep` command. Each subcommand has a file.

mod bundle;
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

use std::process::ExitCode;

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

fn main() -> ExitCode {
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
    result.map_or_else(error::Error::report, |()| ExitCode::SUCCESS)
}
