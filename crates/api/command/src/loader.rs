//! Makes OpenCL's loaders offer the driver, once, and no other.

use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

pub fn offer_alone(command: &mut Command, driver: &Path) {
    match vendors_folder(driver) {
        Ok(folder) => command.env("OCL_ICD_VENDORS", folder).env_remove("OCL_ICD_FILENAMES"),
        // In a read-only place. ocl-icd loads the first and Khronos's loader the second, but from
        // 2.3.5 on ocl-icd loads both, and so lists the platform twice.
        Err(_) => command.env("OCL_ICD_VENDORS", driver).env("OCL_ICD_FILENAMES", driver),
    };
}

/// A folder with one `.icd` file, which is the only form that all loaders read alike. It lies
/// beside the driver, so whoever can change it could as well change the driver.
fn vendors_folder(driver: &Path) -> io::Result<PathBuf> {
    // Older loaders of Khronos need the last slash.
    let folder = driver.with_extension("vendors").join("");
    let path = folder.join("lockstep.icd");
    let line = [driver.as_os_str().as_bytes(), b"\n"].concat();
    if !fs::read(&path).is_ok_and(|found| found == line) {
        fs::create_dir_all(&folder)?;
        let readable = Permissions::from_mode(0o644);
        let mut draft = tempfile::Builder::new().permissions(readable).tempfile_in(&folder)?;
        draft.write_all(&line)?;
        draft.persist(path)?;
    }
    Ok(folder)
}
