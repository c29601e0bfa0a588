//! The driver and its files, which a command from `cargo install` carries within it.

use std::os::unix::fs::symlink;
use std::path::Path;
use std::{fs, io};

use semver::Version;

use crate::{Driver, Error, LIBRARY};

const FILES: &[(&str, &[u8])] = lockstep_bundle::files!();

/// The link to the folder of the newest version. Programs load the driver through it.
const CURRENT: &str = "current";

/// The driver once it is unpacked, if this build has one.
///
/// Each build has its own folder. That is not in the cache, because programs need it.
pub fn unpacked() -> Result<Option<Driver>, Error> {
    let Some(build) = buildid::build_id().filter(|_| !FILES.is_empty()) else { return Ok(None) };
    let parent = dirs::data_dir().ok_or(Error::NoHome)?.join("lockstep");
    let build: String = build.iter().take(8).map(|byte| format!("{byte:02x}")).collect();
    let name = format!("{}-{build}", env!("CARGO_PKG_VERSION"));
    let (folder, current) = (parent.join(&name), parent.join(CURRENT));

    let is_new = !folder.exists();
    if is_new
        && let Err(cause) = unpack(&parent, &folder)
        // Another process may have been first.
        && !folder.exists()
    {
        return Err(Error::Write { path: folder, cause });
    }
    // Of two builds of one version, the one that was unpacked later counts as newer.
    let (own, linked) =
        (version(name.as_ref()), current.canonicalize().ok().and_then(|it| version(&it)));
    if own > linked || is_new && own == linked {
        relink(&parent, &name).map_err(|cause| Error::Write { path: current.clone(), cause })?;
    }
    Ok(Some(Driver { own: folder.join(LIBRARY), lasting: current.join(LIBRARY) }))
}

fn version(folder: &Path) -> Option<Version> {
    folder.file_name()?.to_str()?.rsplit_once('-')?.0.parse().ok()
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

/// There is no moment without a link.
fn relink(parent: &Path, name: &str) -> io::Result<()> {
    let draft = tempfile::Builder::new().make_in(parent, |path| symlink(name, path))?;
    Ok(draft.persist(parent.join(CURRENT))?)
}
