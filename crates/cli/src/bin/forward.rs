//! Runs a subcommand of the `lockstep` that lies beside this executable.

use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};

pub fn to(subcommand: &str) -> ExitCode {
    let start = |own: std::path::PathBuf| {
        let mut command = Command::new(own.with_file_name("lockstep"));
        command.arg(subcommand).args(std::env::args_os().skip(1)).exec()
    };
    let cause = std::env::current_exe().map_or_else(|cause| cause, start);
    eprintln!(
        "lockstep-{subcommand}: error: cannot run `lockstep`, which belongs beside it: {cause}"
    );
    ExitCode::from(127)
}
