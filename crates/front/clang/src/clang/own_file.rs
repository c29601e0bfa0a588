//! Finds the file of the driver.

use std::ffi::{CStr, OsStr, c_void};
use std::io;
use std::mem::MaybeUninit;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

/// The library that this code is in. For tests and tools, the one beside their executable.
pub fn driver_file() -> io::Result<PathBuf> {
    // SAFETY: it only reads a number.
    let executable = unsafe { libc::getauxval(libc::AT_PHDR) };
    let (own, handle) = object_at(driver_file as *const c_void)?;
    if handle == object_at(executable as *const c_void)?.1 {
        return Ok(std::env::current_exe()?.with_file_name("liblockstep_opencl.so"));
    }
    // The name may be relative to a folder that the process has left. Its origin is not.
    let mut origin = [0_u8; 2 * libc::PATH_MAX as usize];
    // SAFETY: the handle is that of a loaded library, whose folder's path fits.
    if unsafe { libc::dlinfo(handle, libc::RTLD_DI_ORIGIN, origin.as_mut_ptr().cast()) } != 0 {
        return Ok(own);
    }
    let origin = path(CStr::from_bytes_until_nul(&origin).unwrap_or_default());
    Ok(origin.join(own.file_name().unwrap_or_default()))
}

/// The name and the handle of the loaded file that has an address.
fn object_at(address: *const c_void) -> io::Result<(PathBuf, *mut c_void)> {
    const WITH_LINK_MAP: libc::c_int = 2;
    let (mut found, mut handle) = (MaybeUninit::<libc::Dl_info>::uninit(), std::ptr::null_mut());
    // SAFETY: on success both results are set, and the name is a C string.
    unsafe {
        if libc::dladdr1(address, found.as_mut_ptr(), &mut handle, WITH_LINK_MAP) == 0 {
            return Err(io::ErrorKind::NotFound.into());
        }
        Ok((path(CStr::from_ptr(found.assume_init().dli_fname)).into(), handle))
    }
}

fn path(name: &CStr) -> &Path {
    Path::new(OsStr::from_bytes(name.to_bytes()))
}
