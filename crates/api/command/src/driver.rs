//! Where the OpenCL driver and the C++ headers are.

use std::path::PathBuf;
use std::sync::OnceLock;

use lockstep_clang::cxx::Installation;

use crate::error::Error;

static LASTING_DRIVER: OnceLock<PathBuf> = OnceLock::new();

/// Names the path at which later versions of the driver will be found too.
pub fn link_programs_with(driver: PathBuf) {
    LASTING_DRIVER.get_or_init(|| driver);
}

/// The file that this code is in.
pub fn driver() -> Result<PathBuf, Error> {
    lockstep_clang::clang::driver_file().and_then(std::fs::canonicalize).map_err(Error::Driver)
}

/// The driver, and the nearest headers above it.
pub fn installation() -> Result<Installation, Error> {
    let own = driver()?;
    let mut folders = own.ancestors().map(|folder| folder.join("include"));
    let Some(include) = folders.find(|it| it.join("lockstep/compiler.hpp").exists()) else {
        return Err(Error::Headers(own));
    };
    Ok(Installation {
        include,
        clang_files: Some(own.with_file_name("clang")).filter(|folder| folder.exists()),
        library: LASTING_DRIVER.get().cloned().unwrap_or(own),
        precompile: crate::cxx::precompile,
    })
}
