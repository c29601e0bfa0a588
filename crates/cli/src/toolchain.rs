//! `lockstep toolchain`

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

use crate::driver::installation;
use crate::error::Error;

/// Lockstep's own name, and those that builds for DPC++ insist on.
const COMPILERS: [&str; 4] = ["lockstep-cxx", "icpx", "dpcpp", "clang++"];

const PACKAGES: [(&str, &str); 2] = [
    ("Lockstep", include_str!("../../../cmake/LockstepConfig.cmake")),
    ("IntelSYCL", include_str!("../../../cmake/IntelSYCLConfig.cmake")),
];

/// Lays out a folder as builds expect that of a SYCL compiler. It replaces only what it made.
pub fn toolchain(folder: &Path) -> Result<(), Error> {
    let own = std::env::current_exe().map_err(failed(folder))?;
    for name in COMPILERS {
        link(&own.with_file_name(COMPILERS[0]), &folder.join("bin").join(name))?;
    }
    let installation = installation()?;
    link(&installation.include, &folder.join("include"))?;
    link(&installation.library, &folder.join("lib/libsycl.so"))?;
    for (name, text) in PACKAGES {
        let package = folder.join("lib/cmake").join(name);
        let path = package.join(format!("{name}Config.cmake"));
        fs::create_dir_all(&package)
            .and_then(|()| fs::write(&path, text))
            .map_err(failed(&path))?;
    }
    Ok(())
}

fn link(target: &Path, path: &Path) -> Result<(), Error> {
    fs::create_dir_all(path.parent().unwrap_or(path)).map_err(failed(path))?;
    // A link may be another compiler's, as in /usr/bin.
    if fs::read_link(path).is_ok_and(|old| old.file_name() == target.file_name()) {
        fs::remove_file(path).map_err(failed(path))?;
    }
    symlink(target, path).map_err(failed(path))
}

fn failed(path: &Path) -> impl FnOnce(std::io::Error) -> Error {
    move |cause| Error::Write { path: path.into(), cause }
}
