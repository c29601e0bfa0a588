//! The tests that need a GPU. Without one, those of `tests/gpu` run on two simulated ones, unless they
//! have a line `// needs: a real GPU`. The others are reported as ignored.
//!
//! Each is a program that must succeed. A line `// flags: ...` gives its flags, and each line
//! `// prints: ...` some text that it must print.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use libtest_mimic::{Arguments, Failed, Trial};

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");
const LOCKSTEP: &str = env!("CARGO_BIN_EXE_lockstep");

fn main() {
    let has_gpu = Command::new(LOCKSTEP).args(["run", "--device=gpu", "true"]).output();
    let has_gpu = has_gpu.unwrap().status.success();
    let folders = ["tests/gpu", "tests/sycl", "tests/cuda", "examples"]
        .map(|name| Path::new(ROOT).join(name));
    let files = folders.iter().flat_map(|folder| fs::read_dir(folder).unwrap());
    let trial = |source: PathBuf| {
        let text = fs::read_to_string(&source).ok()?;
        let is_meant = ["cpp", "cu", "hip"].contains(&source.extension()?.to_str()?)
            && !text.contains("esimd.hpp");
        let name = source.strip_prefix(ROOT).ok()?.display().to_string();
        let can_run =
            has_gpu || name.starts_with("tests/gpu") && !text.contains("// needs: a real GPU");
        let test = move || run(&source, &text, if has_gpu { "0" } else { "2" });
        is_meant.then(|| Trial::test(name, test).with_ignored_flag(!can_run))
    };
    let trials = files.filter_map(|file| trial(file.unwrap().path())).collect();
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}

fn run(source: &Path, text: &str, simulated: &str) -> Result<(), Failed> {
    let marked = |mark: &'static str| text.lines().filter_map(move |line| line.strip_prefix(mark));
    let folder = tempfile::tempdir()?;
    let (program, flags) = (folder.path().join("program"), marked("// flags: ").next());
    let mut compiler = Command::new(LOCKSTEP);
    compiler.arg("c++").arg(source).args(flags.unwrap_or("-O1").split(' ')).arg("-o").arg(&program);
    printed_by(&mut compiler)?;
    let printed = printed_by(
        Command::new(LOCKSTEP).arg("run").arg(program).env("LOCKSTEP_SIMULATED_GPUS", simulated),
    )?;
    match marked("// prints: ").find(|wanted| !printed.contains(wanted)) {
        Some(missing) => Err(format!("no `{missing}` in: {printed}").into()),
        None => Ok(()),
    }
}

fn printed_by(command: &mut Command) -> Result<String, Failed> {
    let Output { status, stdout, stderr } = command.output()?;
    let text = String::from_utf8_lossy(&[stdout, stderr].concat()).into_owned();
    if status.success() { Ok(text) } else { Err(format!("{status}: {text}").into()) }
}
