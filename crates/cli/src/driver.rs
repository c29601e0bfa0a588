//! Where the OpenCL driver and the C++ headers are.

use std::path::PathBuf;

use lockstep_clang::cxx::Installation;

use crate::error::Error;

const LIBRARY: &str = "liblockstep_opencl.so";

/// The driver that lies beside this executable, or else the one within it.
pub fn driver() -> Result<PathBuf, Error> {
    let missing = |path, cause| Error::Driver { path, cause };
    let executable = std::env::current_exe().map_err(|cause| missing(LIBRARY.into(), cause))?;
    let mut path = executable.with_file_name(LIBRARY);
    if !path.exists()
        && let Some(folder) = crate::bundle::unpacked()?
    {
        path = folder.join(LIBRARY);
    }
    path.canonicalize().map_err(|cause| missing(path, cause))
}

/// The driver, and the nearest headers above it.
pub fn installation() -> Result<Installation, Error> {
    let library = driver()?;
    let mut folders = library.ancestors().map(|folder| folder.join("include"));
    match folders.find(|include| include.join("lockstep/compiler.hpp").exists()) {
        Some(include) => Ok(Installation { include, library, precompile: crate::cxx::precompile }),
        None => Err(Error::Headers(library)),
    }
}
