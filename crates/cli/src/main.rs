//! The `lockstep` command. It finds the driver, which has all its code (`crates/api/command`).

mod bundle;

use std::ffi::{CString, c_char};
use std::io;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;
use std::process::ExitCode;

const LIBRARY: &str = "liblockstep_opencl.so";

/// Where the driver may be, from this executable's folder: in a build, and in an installation.
const PLACES: [&str; 2] = [".", "../lib/lockstep"];

#[derive(Debug, thiserror::Error)]
enum Error {
    #[error("cannot find this executable: {0}")]
    Executable(io::Error),
    #[error("cannot find the driver, which belongs at `{}`; install Lockstep again", .0.display())]
    Missing(PathBuf),
    #[error("cannot load the driver: {0}")]
    Load(#[from] libloading::Error),
    #[error("there is no home folder to unpack the driver in; set XDG_DATA_HOME")]
    NoHome,
    #[error("cannot write `{}`: {cause}", .path.display())]
    Write { path: PathBuf, cause: io::Error },
}

/// The paths of the driver.
struct Driver {
    /// This version's.
    own: PathBuf,
    /// The one that an upgrade will lead to its own driver.
    lasting: PathBuf,
}

fn main() -> ExitCode {
    find().and_then(run).map_or_else(report, ExitCode::from)
}

fn find() -> Result<Driver, Error> {
    let executable = std::env::current_exe().map_err(Error::Executable)?;
    let candidates = PLACES.map(|place| executable.with_file_name(place).join(LIBRARY));
    match candidates.iter().find_map(|path| path.canonicalize().ok()) {
        Some(own) => Ok(Driver { lasting: own.clone(), own }),
        None => bundle::unpacked()?.ok_or_else(|| Error::Missing(candidates[1].clone())),
    }
}

fn run(driver: Driver) -> Result<u8, Error> {
    let lasting = CString::new(driver.lasting.into_os_string().into_vec()).unwrap_or_default();
    // SAFETY: the library is Lockstep's own, and its function takes a C string.
    unsafe {
        let library = libloading::Library::new(driver.own)?;
        let command =
            library.get::<unsafe extern "C" fn(*const c_char) -> u8>(b"lockstep_command")?;
        Ok(command(lasting.as_ptr()))
    }
}

fn report(error: Error) -> ExitCode {
    eprintln!("lockstep: error: {error}");
    ExitCode::FAILURE
}
