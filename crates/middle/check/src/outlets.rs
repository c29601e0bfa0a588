//! The files through which findings leave a checked process.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

/// Names the user's file of findings, which several runs may share.
pub const JSON_VARIABLE: &str = "LOCKSTEP_CHECK_JSON";

/// Names a file that belongs to one `lockstep run`, and stays empty until there is a finding.
pub const MARK_VARIABLE: &str = "LOCKSTEP_CHECK_MARK";

/// An empty variable counts as unset.
pub fn path_in(variable: &str) -> Option<PathBuf> {
    env::var_os(variable).filter(|path| !path.is_empty()).map(PathBuf::from)
}

/// Tells the run that owns the file of a finding.
pub fn set_mark(path: &Path) -> io::Result<()> {
    fs::write(path, "found")
}
