//! Reports each finding of the process once, and makes the process fail at its end.

use std::ffi::{c_int, c_void};
use std::fs;
use std::io::{self, Write};
use std::path::Path;
use std::sync::{LazyLock, Mutex};

use lockstep_check::outlets::{JSON_VARIABLE, MARK_VARIABLE, path_in, set_mark};
use lockstep_check::{Finding, SourceLocation, Suppressions};
use lockstep_module::shown_path;

use crate::lock;

/// What the front end calls source that came through the API.
const SOURCE_NAME: &str = "<source>";

unsafe extern "C" {
    /// Unlike `atexit`, it tells the handler the status.
    fn on_exit(handler: extern "C" fn(c_int, *mut c_void), data: *mut c_void) -> c_int;
}

/// What has been reported, with the counts of all launches.
static REPORTED: Mutex<Vec<Finding>> = Mutex::new(Vec::new());

/// A file that cannot be used suppresses nothing.
static SUPPRESSIONS: LazyLock<Suppressions> = LazyLock::new(|| {
    let read = path_in("LOCKSTEP_SUPPRESSIONS").map(|path| Suppressions::read(&path));
    let tell = |cause: &_| _ = writeln!(io::stderr(), "lockstep: error: {cause}");
    read.and_then(|read| read.inspect_err(tell).ok()).unwrap_or_default()
});

fn text_of(file: &str, source: Option<&[u8]>) -> Option<String> {
    let bytes = match file {
        SOURCE_NAME => source?.to_vec(),
        _ => Path::new(file).is_file().then(|| fs::read(file).ok())??,
    };
    Some(String::from_utf8_lossy(&bytes).into_owned())
}

pub fn report(findings: impl IntoIterator<Item = Finding>) {
    let mut reported = lock(&REPORTED);
    let before = reported.len();
    for mut finding in findings.into_iter().filter(|finding| !SUPPRESSIONS.cover(finding)) {
        for SourceLocation { file, .. } in finding.place.iter_mut().chain(&mut finding.other) {
            *file = shown_path(file);
        }
        match reported.iter_mut().find(|old| repeats(old, &finding)) {
            Some(old) => old.count += finding.count,
            None => reported.push(finding),
        }
    }
    if before == 0 && !reported.is_empty() {
        // SAFETY: the handler does not unwind, and the library is never unloaded.
        unsafe { on_exit(sum_up, std::ptr::null_mut()) };
        write_to(MARK_VARIABLE, set_mark);
    }
    for finding in &reported[before..] {
        write_to(JSON_VARIABLE, |path| append(path, finding));
        let _ = io::stderr().write_all(finding.report(text_of).as_bytes());
    }
}

/// Writes to the file that a variable names, if it names one.
fn write_to(variable: &str, write: impl FnOnce(&Path) -> io::Result<()>) {
    if let Some(path) = path_in(variable)
        && let Err(cause) = write(&path)
    {
        _ = writeln!(io::stderr(), "lockstep: error: cannot write `{}`: {cause}", path.display());
    }
}

/// A function may be inlined at many sites, and a race may be seen from both of its sides.
fn repeats(old: &Finding, new: &Finding) -> bool {
    let same_site = match new.place {
        Some(_) => old.place == new.place || (&old.other, &old.place) == (&new.place, &new.other),
        None => old.place.is_none() && old.site == new.site,
    };
    // The lines of all programs that came through the API have one file's name.
    (old.kind, &old.kernel) == (new.kind, &new.kernel)
        && same_site
        && old.sources[0] == new.sources[0]
}

/// One write to a file in append mode, so that the lines of several processes stay whole.
fn append(path: &Path, finding: &Finding) -> io::Result<()> {
    let line = serde_json::to_string(finding)? + "\n";
    fs::OpenOptions::new().create(true).append(true).open(path)?.write_all(line.as_bytes())
}

extern "C" fn sum_up(status: c_int, _: *mut c_void) {
    let reported = lock(&REPORTED);
    let (sites, times) = (reported.len(), reported.iter().map(|it| it.count).sum::<u64>());
    drop(reported);
    let _ = writeln!(io::stderr(), "lockstep: findings: {sites}, with {times} occurrences in all");
    if status == 0 {
        // SAFETY: the C library lets a handler call `exit`, and then runs the remaining ones.
        unsafe { libc::exit(1) };
    }
}
