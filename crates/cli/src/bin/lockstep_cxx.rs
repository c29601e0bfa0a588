//! `lockstep c++` in one word, for build systems.

use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};

fn main() -> ExitCode {
    let start = |own: std::path::PathBuf| {
        Command::new(own.with_file_name("lockstep"))
            .arg("c++")
            .args(std::env::args_os().skip(1))
            .exec()
    };
    let cause = std::env::current_exe().map_or_else(|cause| cause, start);
    eprintln!("lockstep-c++: error: cannot run `lockstep`, which belongs beside it: {cause}");
    ExitCode::from(127)
}
