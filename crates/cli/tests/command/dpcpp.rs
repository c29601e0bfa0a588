//! Builds the SYCL programs in `tests/dpcpp` with Intel's DPC++, and runs them unchanged.
//! `LOCKSTEP_DPCPP` names the folder that holds `bin/icpx`.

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

fn programs_pass(flags: &[&str]) {
    let Some(dpcpp) = env::var_os("LOCKSTEP_DPCPP") else {
        // The harness would hide what `eprintln!` writes.
        let notice = b"skipped the programs built by DPC++: LOCKSTEP_DPCPP is not set\n";
        return io::stderr().write_all(notice).unwrap();
    };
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
