//! Builds the SYCL programs in `tests/dpcpp` with Intel's DPC++, and runs them unchanged.
//! `LOCKSTEP_DPCPP` names the folder that holds `bin/icpx`.

use std::ffi::OsString;
use std::io::Write;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::Command;
use std::{env, io};

use crate::{Folder, sources, succeeds};

/// The compiler, which looks for its own tools on the path.
fn icpx(dpcpp: &Path) -> Command {
    let path = env::var_os("PATH").unwrap_or_default();
    let path = env::join_paths([dpcpp.join("bin")].into_iter().chain(env::split_paths(&path)));
    let mut command = Command::new(dpcpp.join("bin/icpx"));
    command.env("PATH", path.unwrap()).args(["-fsycl", "-Xlinker", "-rpath", "-Xlinker"]);
    command.arg(dpcpp.join("lib"));
    command
}

fn dpcpp_or_notice() -> Option<OsString> {
    let dpcpp = env::var_os("LOCKSTEP_DPCPP");
    if dpcpp.is_none() {
        // The harness would hide what `eprintln!` writes.
        let notice = b"skipped the programs built by DPC++: LOCKSTEP_DPCPP is not set\n";
        io::stderr().write_all(notice).unwrap();
    }
    dpcpp
}

fn programs_pass(flags: &[&str]) {
    let Some(dpcpp) = dpcpp_or_notice() else { return };
    let folder = Folder::new();
    for source in sources("dpcpp") {
        let name = source.file_stem().unwrap().to_str().unwrap();
        succeeds(icpx(dpcpp.as_ref()).args(flags).arg(&source).arg("-o").arg(folder.path(name)));
        let output = folder.command(&format!("run -- ./{name}")).output().unwrap();
        let report = String::from_utf8_lossy(&output.stdout);
        assert!(output.status.success() && report.contains("right: "), "{name}: {output:?}");
    }
    let failed = folder.command("run -- ./features fail").output().unwrap();
    let report = String::from_utf8_lossy(&failed.stderr);
    assert_eq!(failed.status.signal(), Some(6), "it must abort: {failed:?}");
    assert!(report.contains("features.cpp:") && report.contains("global id: [5,0,0]"), "{report}");
}

#[test]
fn optimized_programs_pass() {
    programs_pass(&["-O2"]);
}

#[test]
fn programs_built_for_debugging_pass() {
    programs_pass(&["-O0", "-g"]);
}

#[test]
fn the_esimd_examples_suit_dpcpp_too() {
    let Some(dpcpp) = dpcpp_or_notice() else { return };
    let flags = ["-fsycl-device-only", "-fsyntax-only"];
    succeeds(icpx(dpcpp.as_ref()).args(flags).args(sources("../examples/esimd")));
}
