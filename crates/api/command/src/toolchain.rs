//! `lockstep toolchain`

use std::fs;
use std::hash::BuildHasher;
use std::io::ErrorKind;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use lockstep_clang::cxx::Installation;
use rustc_hash::FxBuildHasher;

use crate::driver::installation;
use crate::error::Error;

/// Each of Lockstep's compilers, and the names that builds insist on.
const COMPILERS: [(&str, &[&str]); 3] = [
    ("lockstep-cxx", &["lockstep-cxx", "icpx", "dpcpp", "clang++"]),
    ("lockstep-nvcc", &["nvcc"]),
    ("lockstep-hipcc", &["hipcc"]),
];

/// The names under which builds look for what the driver has.
const DRIVER_NAMES: [&str; 5] =
    ["liblockstep_opencl.so", "libsycl.so", "libcudart.so", "libcurand.so", "libamdhip64.so"];

const HIP_PACKAGE: &str = include_str!("../../../../cmake/hip-config.cmake");
/// A script for the linker, since an archive cannot hold the driver.
const STATIC_DRIVER: &str = "INPUT(liblockstep_opencl.so)\n";

const FILES: [(&str, &str); 7] = [
    (
        "lib/cmake/Lockstep/LockstepConfig.cmake",
        include_str!("../../../../cmake/LockstepConfig.cmake"),
    ),
    (
        "lib/cmake/IntelSYCL/IntelSYCLConfig.cmake",
        include_str!("../../../../cmake/IntelSYCLConfig.cmake"),
    ),
    ("lib/cmake/hip/hip-config.cmake", HIP_PACKAGE),
    ("lib/cmake/hip-lang/hip-lang-config.cmake", HIP_PACKAGE),
    ("lib/libcudart_static.a", STATIC_DRIVER),
    ("lib/libcudadevrt.a", STATIC_DRIVER),
    ("lib/libcublas.so", "INPUT(-lblas)\n"),
];

/// Lays out a folder as builds expect that of a compiler's toolkit. It replaces only what it made.
pub fn toolchain(folder: &Path) -> Result<(), Error> {
    let own = std::env::current_exe().map_err(Error::writing(folder))?;
    for (compiler, names) in COMPILERS {
        for name in names {
            link(&own.with_file_name(compiler), &folder.join("bin").join(name))?;
        }
    }
    let installation = installation()?;
    link_headers(&installation, &folder.join("include"))?;
    for name in DRIVER_NAMES {
        link(&installation.library, &folder.join("lib").join(name))?;
    }
    link(Path::new("lib"), &folder.join("lib64"))?;
    // CMake knows a toolkit by this folder.
    let library = folder.join("nvvm/libdevice");
    fs::create_dir_all(&library).map_err(Error::writing(&library))?;
    FILES.iter().try_for_each(|(name, text)| write(&folder.join(name), text))
}

/// The folder that is laid out for builds which were given only a compiler.
///
/// It is not in the cache, because programs are linked against it.
pub fn own() -> Result<PathBuf, Error> {
    let parent = dirs::data_dir().ok_or(Error::NoHome)?.join("lockstep");
    let key = FxBuildHasher.hash_one(installation()?.library);
    let folder = parent.join(format!("toolkit-{key:016x}"));
    toolchain(&folder).map(|()| folder)
}

/// A toolkit has the headers of all its languages in one folder.
fn link_headers(installation: &Installation, folder: &Path) -> Result<(), Error> {
    if fs::read_link(folder).is_ok_and(|old| old.join("lockstep/compiler.hpp").exists()) {
        fs::remove_file(folder).map_err(Error::writing(folder))?;
    }
    for from in [&installation.include, &installation.cuda_include()] {
        for entry in fs::read_dir(from).map_err(Error::writing(from))? {
            let path = entry.map_err(Error::writing(from))?.path();
            if path != installation.cuda_include() {
                link(&path, &folder.join(path.file_name().unwrap_or_default()))?;
            }
        }
    }
    Ok(())
}

/// A library that is there already may be a real one.
fn write(path: &Path, text: &str) -> Result<(), Error> {
    let is_package = path.extension() == Some("cmake".as_ref());
    match fs::read(path) {
        Ok(old) if old == text.as_bytes() => Ok(()),
        Ok(_) if !is_package => Err(Error::writing(path)(ErrorKind::AlreadyExists.into())),
        _ => fs::create_dir_all(path.parent().unwrap_or(path))
            .and_then(|()| fs::write(path, text))
            .map_err(Error::writing(path)),
    }
}

fn link(target: &Path, path: &Path) -> Result<(), Error> {
    fs::create_dir_all(path.parent().unwrap_or(path)).map_err(Error::writing(path))?;
    if fs::read_link(path).is_ok_and(|old| old == target) {
        return Ok(());
    }
    // A link may be another compiler's, as in /usr/bin.
    if fs::read_link(path).is_ok_and(|old| old.file_name() == target.file_name()) {
        fs::remove_file(path).map_err(Error::writing(path))?;
    }
    symlink(target, path).map_err(Error::writing(path))
}
