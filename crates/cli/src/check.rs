//! `lockstep run --check`: stays beside the program, to learn of findings in any of its processes.

use std::fs;
use std::io;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, ExitCode};

use rustix::process::{Pid, Signal, kill_process};
use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
use signal_hook::iterator::SignalsInfo;
use signal_hook::iterator::exfiltrator::WithOrigin;
use signal_hook::low_level::emulate_default_handler;

use crate::error::Error;

/// Runs the program with its kernels checked. The findings go to `json`, or to a temporary file.
pub fn run_checked(mut program: Command, json: Option<&Path>) -> Result<ExitCode, Error> {
    let failed = |path: &Path, cause| Error::Write { path: path.into(), cause };
    let temporary = json.is_none().then(tempfile::NamedTempFile::new).transpose();
    let temporary = temporary.map_err(|cause| failed(&std::env::temp_dir(), cause))?;
    let path = json.or(temporary.as_ref().map(|file| file.path())).unwrap_or(Path::new(""));
    let emptied = fs::write(path, "").and_then(|()| std::path::absolute(path));
    let path = emptied.map_err(|cause| failed(path, cause))?;

    program.env("LOCKSTEP_CHECK", "1").env("LOCKSTEP_CHECK_JSON", &path);
    let name = program.get_program().to_owned();
    let status = supervise(program).map_err(|cause| Error::Start { program: name, cause })?;
    let has_findings = path.metadata().is_ok_and(|facts| facts.len() > 0);
    drop(temporary);
    if let Some(signal) = status.signal() {
        let _ = emulate_default_handler(signal);
    }
    Ok(match status.code() {
        Some(0) => u8::from(has_findings).into(),
        code => code.map_or(ExitCode::FAILURE, |code| (code as u8).into()),
    })
}

/// Waits for the program, and passes on the signals that other processes send. Those of a terminal
/// reach it by themselves.
fn supervise(mut program: Command) -> io::Result<std::process::ExitStatus> {
    let passed = [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2];
    let mut signals = SignalsInfo::<WithOrigin>::new(passed.into_iter().chain([SIGCHLD]))?;
    let mut child = program.spawn()?;
    loop {
        if let Some(status) = child.try_wait()? {
            return Ok(status);
        }
        for origin in signals.wait().filter(|it| it.signal != SIGCHLD && it.process.is_some()) {
            if let Some(signal) = Signal::from_named_raw(origin.signal) {
                kill_process(Pid::from_child(&child), signal)?;
            }
        }
    }
}
