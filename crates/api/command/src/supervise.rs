//! Stays beside a program, to tell how it has ended.

use std::io;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitStatus};

use rustix::process::{
    Pid, Resource, Rlimit, Signal, kill_process, set_parent_process_death_signal, setrlimit,
};
use signal_hook::consts::*;
use signal_hook::iterator::SignalsInfo;
use signal_hook::iterator::exfiltrator::WithOrigin;
use signal_hook::low_level::{emulate_default_handler, signal_name};

use crate::error::Error;

/// These are the user's own doing, and need no word.
const REQUESTS: [i32; 5] = [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGPIPE];
/// A faulty kernel may cause these.
const FAULTS: [i32; 6] = [SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGABRT];

/// Waits for the program, and passes on the signals that other processes send. Those of a terminal
/// reach it by themselves.
pub fn supervise(mut program: Command) -> Result<ExitStatus, Error> {
    let name = program.get_program().to_owned();
    // SAFETY: the closure is one system call.
    unsafe { program.pre_exec(|| Ok(set_parent_process_death_signal(Some(Signal::KILL))?)) };
    spawn_and_wait(program).map_err(|cause| Error::Start { program: name, cause })
}

fn spawn_and_wait(mut program: Command) -> io::Result<ExitStatus> {
    // It starts first, so that it inherits the signals that are ignored.
    let mut child = program.spawn()?;
    let passed = [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM];
    let mut signals = SignalsInfo::<WithOrigin>::new(passed.into_iter().chain([SIGCHLD]))?;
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

/// Ends as the program did. `advice` is for a signal that a kernel may have caused.
pub fn end_like(status: ExitStatus, advice: &str) -> u8 {
    let Some(signal) = status.signal() else {
        return status.code().map_or(1, |code| code as u8);
    };
    if !REQUESTS.contains(&signal) {
        let name = signal_name(signal).map_or_else(|| format!("signal {signal}"), Into::into);
        eprintln!("lockstep: the program died of {name}");
    }
    if FAULTS.contains(&signal) {
        eprintln!("lockstep: {advice}");
    }
    // A core file of this process would replace the program's.
    let _ = setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) });
    let _ = emulate_default_handler(signal);
    128 + signal as u8
}
