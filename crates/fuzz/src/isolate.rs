//! Runs work that may crash or hang in a process of its own.

use std::io::{Error, Read, Write};
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

/// Processor time, so that a busy machine causes no false alarm.
const SECONDS: libc::rlim_t = 60;

/// How the work failed, as `KIND: DETAILS`. The process must have no other thread at work.
pub fn isolated(work: impl FnOnce() -> Result<(), crate::Failure>) -> Result<(), String> {
    let (mut reader, mut writer) = std::io::pipe().map_err(|error| format!("no pipe: {error}"))?;
    // SAFETY: no other thread holds a lock, and the child ends without returning from here.
    let child = unsafe { libc::fork() };
    if child == 0 {
        let panics = writer.try_clone();
        std::panic::set_hook(Box::new(move |panic| {
            let _ = panics.as_ref().map(|mut pipe| write!(pipe, "{panic}"));
        }));
        for (resource, limit) in [(libc::RLIMIT_CPU, SECONDS), (libc::RLIMIT_CORE, 0)] {
            // SAFETY: the limit is a valid structure.
            unsafe {
                libc::setrlimit(resource, &libc::rlimit { rlim_cur: limit, rlim_max: limit })
            };
        }
        if let Ok(Err(failure)) = std::panic::catch_unwind(std::panic::AssertUnwindSafe(work)) {
            let _ = write!(writer, "{failure}");
        }
        // SAFETY: leaves the parent's buffers and exit handlers alone.
        unsafe { libc::_exit(0) };
    }
    drop(writer);
    let (mut report, mut status) = (String::new(), 0);
    // SAFETY: waits for our own child, and writes to a local.
    let mut wait = || unsafe { libc::waitpid(child, &mut status, 0) };
    if child < 0 || reader.read_to_string(&mut report).is_err() || wait() < 0 {
        return Err(format!("no process: {}", Error::last_os_error()));
    }
    match ExitStatus::from_raw(status) {
        status if status.signal() == Some(libc::SIGKILL) => Err("hang: out of time".into()),
        status if !status.success() => Err(format!("crash: {status}")),
        _ if report.is_empty() => Ok(()),
        _ => Err(report),
    }
}
