//! The driver and the headers that a command from `cargo install` carries within it.

use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::error::Error;

const FILES: &[(&str, &[u8])] = lockstep_bundle::files!();

/// The folder that they are unpacked in, if this build has any.
///
/// It is not in the cache, and each build has its own, because programs are linked against it.
pub fn unpacked() -> Result<Option<PathBuf>, Error> {
    let Some(build) = buildid::build_id().filter(|_| !FILES.is_empty()) else { return Ok(None) };
    let parent = dirs::data_dir().ok_or(Error::NoHome)?.join("lockstep");
    let build: String = build.iter().take(8).map(|byte| format!("{byte:02x}")).collect();
    let folder = parent.join(format!("{}-{build}", env!("CARGO_PKG_VERSION")));
    if !folder.exists()
        && let Err(cause) = unpack(&parent, &folder)
        // Another process may have been first.
        && !folder.exists()
    {
        return Err(Error::Write { path: folder, cause });
    }
    Ok(Some(folder))
}

/// The folder appears whole or not at all.
fn unpack(parent: &Path, folder: &Path) -> io::Result<()> {
    fs::create_dir_all(parent)?;
    let draft = tempfile::tempdir_in(parent)?;
    for (name, contents) in FILES {
        let path = draft.path().join(name);
        fs::create_dir_all(path.parent().unwrap_or(draft.path()))?;
        fs::write(path, contents)?;
    }
    fs::rename(draft.path(), folder)
}
