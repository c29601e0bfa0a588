//! Where the OpenCL driver is.

use std::path::PathBuf;

use crate::error::Error;

const LIBRARY: &str = "liblockstep_opencl.so";

/// The driver that lies beside this executable.
pub fn driver() -> Result<PathBuf, Error> {
    let missing = |path, cause| Error::Driver { path, cause };
    let executable = std::env::current_exe().map_err(|cause| missing(LIBRARY.into(), cause))?;
    let path = executable.with_file_name(LIBRARY);
    path.canonicalize().map_err(|cause| missing(path, cause))
}
