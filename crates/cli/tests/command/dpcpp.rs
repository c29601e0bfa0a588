//! Builds the SYCL programs in `tests/dpcpp` with Intel's DPC++, and runs them unchanged.
//! `LOCKSTEP_DPCPP` names the folder that holds `bin/icpx`.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

use crate::{Folder, succeeds};

const SOURCES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/dpcpp");

fn sources() -> Vec<PathBuf> {
    let files = fs::read_dir(SOURCES).unwrap().map(|entry| entry.unwrap().path());
    let sources: Vec<_> = files.filter(|path| path.extension() == Some("cpp".as_ref())).collect();
    assert!(!sources.is_empty());
    sources
}

/// The compiler, which looks for its own tools on the path.
fn icpx(dpcpp: &Path) -> Command {
    let path = env::var_os("PATH").unwrap_or_default();
    let path = env::join_paths([dpcpp.join("bin")].into_iter().chain(env::split_paths(&path)));
    let mut command = Command::new(dpcpp.join("bin/icpx"));
    command.env("PATH", path.unwrap()).args(["-fsycl", "-Xlinker", "-rpath", "-Xlinker"]);
    command.arg(dpcpp.join("lib"));
    command
}

fn programs_pass(flags: &[&str]) {
    let Some(dpcpp) = env::var_os("LOCKSTEP_DPCPP") else {
        // The harness would hide what `eprintln!` writes.
        let notice = b"skipped the programs built by DPC++: LOCKSTEP_DPCPP is not set\n";
        return io::stderr().write_all(notice).unwrap();
    };
    let folder = Folder::new();
    for source in sources() {
        let name = source.file_stem().unwrap().to_str().unwrap();
        succeeds(icpx(dpcpp.as_ref()).args(flags).arg(&source).arg("-o").arg(folder.path(name)));
        let output = folder.command(&format!("run -- ./{name}")).output().unwrap();
        let report = String::from_utf8_lossy(&output.stdout);
        assert!(output.status.success() && report.contains("right: "), "{name}: {output:?}");
    }
}

#[test]
fn optimized_programs_pass() {
    programs_pass(&["-O2"]);
}

#[test]
fn programs_built_for_debugging_pass() {
    programs_pass(&["-O0", "-g"]);
}
