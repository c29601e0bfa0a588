//! The link of a program or a shared library.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::job::{self, Job};
use super::{Error, about, response_files};

/// An archive of `link/find_driver.c`, which has a stand-in for each of the driver's functions.
const FIND_DRIVER: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/libfind_driver.a"));

/// Links with the driver library, if anything needs it, and says where it will be at run time.
pub fn link(job: &Job, library: &Path, scratch: &Path) -> Result<(), Error> {
    let is_static = job.has("--no-dynamic-linker") || job.has("-static");
    let mut arguments = job.arguments().to_vec();
    if !is_static {
        arguments.extend(["--push-state", "--as-needed", "-Bdynamic"].map(OsString::from));
        if !job.has("-shared") {
            let archive = scratch.join("libfind_driver.a");
            std::fs::write(&archive, FIND_DRIVER).map_err(about(&archive))?;
            arguments.extend([archive.into(), "-lc".into()]);
        }
        arguments.extend([library.into(), "--pop-state".into()]);
        // OpenMP's library lies there too.
        let folder = library.parent().unwrap_or(library);
        arguments.extend(["-L".into(), folder.into(), "-rpath".into(), folder.into()]);
    }
    let mut command = Command::new(job.program());
    command.args(response_files::shorten(&arguments, scratch)?).stdout(io::stdout());
    let output = command.output().map_err(about(job.program()))?;
    if output.status.success() {
        job::say(&output.stderr);
        return check_device_code(job);
    }
    let log = String::from_utf8_lossy(&output.stderr);
    if is_static && log.contains("lockstep_") {
        return Err(Error::StaticLink);
    }
    for input in job.linked_files().filter_map(|path| std::fs::read(path).ok()) {
        for explanation in lockstep_outline::explain_link_failure(&log, &input) {
            eprintln!("{explanation}");
        }
    }
    job::say(&output.stderr);
    Err(Error::Reported)
}

fn check_device_code(job: &Job) -> Result<(), Error> {
    let is_shared = |path: &PathBuf| path.extension() == Some("so".as_ref());
    let written = job.value("-o").map(PathBuf::from).filter(|path| path.is_file());
    let paths: BTreeSet<_> = job.linked_files().filter(is_shared).chain(written).collect();
    let files: Vec<_> = paths.iter().filter_map(|path| std::fs::read(path).ok()).collect();
    lockstep_outline::check_linked(&files).or_else(|error| job.fail(error.into()))
}
