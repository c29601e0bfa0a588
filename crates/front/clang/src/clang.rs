//! Runs Clang from inside someone else's process.
//!
//! The child's streams are files in memory, so nothing can block on a pipe or raise `SIGPIPE`.
//! The host may ignore `SIGCHLD` or reap every child itself, so the exit status may be lost.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::Path;
use std::process::{Command, ExitStatus};

use rustix::fs::{MemfdFlags, memfd_create};
use rustix::io::Errno;

/// What Clang says when it crashes.
pub(crate) const CRASH_NOTICE: &str = "PLEASE submit a bug report";

/// Runs its arguments on a stack for source that is nested as deep as Clang allows.
const ON_LARGE_STACK: &str = r#"ulimit -s 98304 2>/dev/null; exec "$@""#;

/// Why Clang could not be run.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// There is no such program.
    #[error(
        "compiling source needs Clang 22, but `{}` was not found: install clang-22, \
         or set LOCKSTEP_CLANG to its path",
        .0.display()
    )]
    Missing(OsString),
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

/// A command for `LOCKSTEP_CLANG`, or else for the installed Clang 22.
pub(crate) fn command() -> Command {
    // Programs are often started with an empty `PATH`.
    const PACKAGED: &str = "/usr/lib/llvm-22/bin/clang";
    match std::env::var_os("LOCKSTEP_CLANG").filter(|path| !path.is_empty()) {
        Some(path) => Command::new(path),
        None if Path::new(PACKAGED).exists() => Command::new(PACKAGED),
        None => Command::new("clang-22"),
    }
}

/// What changes when Clang is replaced, if the path of its file is known.
pub(crate) fn identity() -> Option<(u64, u64, std::time::SystemTime)> {
    use std::os::unix::fs::MetadataExt;
    let command = command();
    let metadata =
        Some(Path::new(command.get_program())).filter(|it| it.is_absolute())?.metadata().ok()?;
    Some((metadata.ino(), metadata.len(), metadata.modified().ok()?))
}

/// Runs `command` to its end, with `input` as its standard input.
pub(crate) fn run(command: &mut Command, input: &[u8]) -> Result<Run, Error> {
    let first = run_once(command, input)?;
    let is_killed = first.status.is_some_and(|status| status.code().is_none());
    if !is_killed && memchr::memmem::find(&first.log, CRASH_NOTICE.as_bytes()).is_none() {
        return Ok(first);
    }
    // Clang's parser recurses, and the usual 8 MiB end before its limit on brackets does.
    let mut again = Command::new("/bin/sh");
    again.args(["-c", ON_LARGE_STACK, "sh"]).arg(command.get_program()).args(command.get_args());
    again.envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
    Ok(run_once(&mut again, input).unwrap_or(first))
}

fn run_once(command: &mut Command, input: &[u8]) -> Result<Run, Error> {
    let (mut stdin, stdout, stderr) = (memory_file()?, memory_file()?, memory_file()?);
    stdin.write_all(input)?;
    stdin.rewind()?;
    // Profilers and sanitizers that are preloaded into the host are not meant for Clang.
    command.env_remove("LD_PRELOAD");
    command.stdin(stdin).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
    let mut child = command.spawn().map_err(|error| match error.kind() {
        io::ErrorKind::NotFound => Error::Missing(command.get_program().to_owned()),
        _ => error.into(),
    })?;
    let status = match child.wait() {
        Ok(status) => Some(status),
        Err(error) if Errno::from_io_error(&error) == Some(Errno::CHILD) => None,
        Err(error) => return Err(error.into()),
    };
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
