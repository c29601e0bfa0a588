//! Runs work that may crash or hang in a process of its own.

use std::io::{self, PipeReader, Read, Write};
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

use crate::Failure;

/// The limits are in processor time, so that a busy machine causes no false alarm.
const SECONDS_A_PROCESS: libc::rlim_t = 120;
const SECONDS_A_LAUNCH: libc::time_t = 3;

/// What a child writes as it begins a step.
const STEP: char = '\0';

/// A process at work. Dropping it ends the process.
pub struct Child {
    /// Absent once it has been waited for.
    id: Option<libc::pid_t>,
    report: PipeReader,
}

/// How work failed.
pub struct Stop {
    /// How many steps it had begun.
    pub steps: usize,
    /// `KIND: DETAILS`
    pub failure: String,
}

impl Child {
    /// Starts `work`, which is given a function to call before each of its steps. This forks, so
    /// the process must have no other thread at work.
    pub fn start(work: impl FnOnce(&dyn Fn()) -> Result<(), Failure>) -> io::Result<Self> {
        let (report, writer) = io::pipe()?;
        // SAFETY: no other thread holds a lock, and the child ends without returning from here.
        match unsafe { libc::fork() } {
            0 => {}
            ..0 => return Err(io::Error::last_os_error()),
            id => return Ok(Self { id: Some(id), report }),
        }
        let panics = writer.try_clone();
        std::panic::set_hook(Box::new(move |panic| {
            let _ = panics.as_ref().map(|mut pipe| write!(pipe, "{panic}"));
        }));
        for (resource, limit) in [(libc::RLIMIT_CPU, SECONDS_A_PROCESS), (libc::RLIMIT_CORE, 0)] {
            // SAFETY: the limit is a valid structure.
            unsafe {
                libc::setrlimit(resource, &libc::rlimit { rlim_cur: limit, rlim_max: limit })
            };
        }
        let begin_step = || drop(write!(&writer, "{STEP}"));
        let work = std::panic::AssertUnwindSafe(|| work(&begin_step));
        if let Ok(Err(failure)) = std::panic::catch_unwind(work) {
            let _ = write!(&writer, "{failure}");
        }
        // SAFETY: leaves the parent's buffers and exit handlers alone.
        unsafe { libc::_exit(0) }
    }

    /// Waits for the work to end, and says how it failed, if it did.
    pub fn finish(mut self) -> io::Result<Option<Stop>> {
        let mut report = String::new();
        self.report.read_to_string(&mut report)?;
        let message = report.trim_start_matches(STEP);
        let status = self.wait()?;
        let failure = match status.signal() {
            Some(libc::SIGVTALRM) => "hang: a launch does not end".into(),
            Some(libc::SIGKILL) => "hang: the compiler does not end".into(),
            _ if !status.success() => format!("crash: {status}"),
            _ if message.is_empty() => return Ok(None),
            _ => message.into(),
        };
        Ok(Some(Stop { steps: report.len() - message.len(), failure }))
    }

    fn wait(&mut self) -> io::Result<ExitStatus> {
        let mut status = 0;
        // SAFETY: waits for our own child, and writes to a local.
        if self.id.take().is_some_and(|id| unsafe { libc::waitpid(id, &mut status, 0) } < 0) {
            return Err(io::Error::last_os_error());
        }
        Ok(ExitStatus::from_raw(status))
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        if let Some(id) = self.id {
            // SAFETY: the child has not been waited for, so the id is still its own.
            unsafe { libc::kill(id, libc::SIGKILL) };
            let _ = self.wait();
        }
    }
}

/// Ends the process if this thread runs for too long before it drops this.
pub struct Deadline(libc::timer_t);

impl Deadline {
    pub fn start() -> Self {
        // SAFETY: zeros are valid for these structures, and the timer is set only once it exists.
        unsafe {
            let mut event: libc::sigevent = std::mem::zeroed();
            event.sigev_notify = libc::SIGEV_SIGNAL;
            event.sigev_signo = libc::SIGVTALRM;
            let mut limit: libc::itimerspec = std::mem::zeroed();
            limit.it_value.tv_sec = SECONDS_A_LAUNCH;
            let mut timer = std::ptr::null_mut();
            let is_set = libc::timer_create(libc::CLOCK_THREAD_CPUTIME_ID, &mut event, &mut timer)
                == 0
                && libc::timer_settime(timer, 0, &limit, std::ptr::null_mut()) == 0;
            assert!(is_set, "no timer: {}", io::Error::last_os_error());
            Self(timer)
        }
    }
}

impl Drop for Deadline {
    fn drop(&mut self) {
        // SAFETY: this is the timer's only owner.
        unsafe { libc::timer_delete(self.0) };
    }
}
