//! Runs Clang from inside someone else's process.
//!
//! Clang is linked into the driver, whose file is also a program (`lockstep-clang-main`). It runs in
//! a process of its own, since source can crash it or fill the memory.
//!
//! The child's streams are files in memory, so nothing can block on a pipe or raise `SIGPIPE`.
//! The host may ignore `SIGCHLD` or reap every child itself, so the exit status may be lost.

mod own_file;

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};

use rustix::fs::{MemfdFlags, memfd_create};
use rustix::io::Errno;

pub use self::own_file::driver_file;

/// What Clang says when it crashes.
pub(crate) const CRASH_NOTICE: &str = "error: Clang crashed";

/// The system's loader runs a file that has no permission to be executed, as libraries often lack.
const LOADER: &str = if cfg!(target_arch = "aarch64") {
    "/lib/ld-linux-aarch64.so.1"
} else {
    "/lib64/ld-linux-x86-64.so.2"
};

/// Why Clang could not be run.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// Lockstep was removed while the program ran, or a tool was moved away from it.
    #[error("compiling source needs the driver's file, which is not at `{}`", .0.display())]
    Missing(PathBuf),
    /// The system refused a process or a file.
    #[error("cannot run Clang: {0}")]
    System(#[from] io::Error),
}

/// What one run left behind.
pub(crate) struct Run {
    pub output: Vec<u8>,
    pub log: Vec<u8>,
    /// `None` if the host process took it.
    pub status: Option<ExitStatus>,
}

impl Run {
    pub fn succeeded(&self) -> bool {
        self.status.is_some_and(|status| status.success())
    }
}

/// Where the LLVM that Lockstep was built with would be installed. It need not be.
pub(crate) fn llvm_folder() -> &'static Path {
    Path::new(option_env!("LLVM_SYS_221_PREFIX").unwrap_or("/usr/lib/llvm-22"))
}

/// A command that takes Clang's arguments.
pub(crate) fn command() -> Result<Command, Error> {
    let driver = driver_file()?;
    if !driver.exists() {
        return Err(Error::Missing(driver));
    }
    let mut command = Command::new(LOADER);
    // Clang looks for other tools around the path that it is told is its own.
    command.arg(driver).arg(llvm_folder().join("bin/clang"));
    // Profilers and sanitizers that are preloaded into the host are not meant for Clang.
    command.env_remove("LD_PRELOAD");
    Ok(command)
}

/// Runs `command` to its end, with `input` as its standard input.
pub(crate) fn run(command: &mut Command, input: &[u8]) -> Result<Run, Error> {
    let (mut stdin, stdout, mut stderr) = (memory_file()?, memory_file()?, memory_file()?);
    stdin.write_all(input)?;
    stdin.rewind()?;
    command.stdin(stdin).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
    let status = match command.spawn()?.wait() {
        Ok(status) => Some(status),
        Err(error) if Errno::from_io_error(&error) == Some(Errno::CHILD) => None,
        Err(error) => return Err(error.into()),
    };
    // As the system does when memory runs out, which leaves Clang no time to say so.
    if status.is_some_and(|status| status.signal() == Some(libc::SIGKILL)) {
        writeln!(stderr, "{CRASH_NOTICE}: it was killed, perhaps for want of memory")?;
    }
    Ok(Run { output: contents(stdout)?, log: contents(stderr)?, status })
}

fn memory_file() -> io::Result<File> {
    Ok(memfd_create("lockstep-clang", MemfdFlags::CLOEXEC)?.into())
}

fn contents(mut file: File) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    Ok(bytes)
}
