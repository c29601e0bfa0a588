//! Compiles one C++ file that may have kernels.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use lockstep_outline::{SUPPORT_SOURCE, Source, outline};
use memchr::memmem;

use super::job::{Job, run_to_end, say};
use super::spelling::respell;
use super::{Error, Installation, Precompile, about, plan};
use crate::clang;

/// Every header that makes kernels includes this one.
const CONTRACT: &str = "lockstep/compiler.hpp";
const DEVICE_MACRO: &str = "__SYCL_DEVICE_ONLY__";

/// A front end's job, made ready for the source that it will meet.
struct Surveyed {
    job: Job,
    has_kernels: bool,
    tests_for_device: bool,
}

pub fn compile(job: &Job, scratch: &Path, precompile: Option<Precompile>) -> Result<(), Error> {
    let surveyed = survey(job, scratch)?;
    if !surveyed.has_kernels || !job.emits_code() {
        return run_to_end(&mut surveyed.job.command());
    }
    let host = scratch.join("host.bc");
    match with_source(&surveyed, precompile, outline) {
        Ok(bitcode) => fs::write(&host, bitcode).map_err(about(&host))?,
        Err(error) => return job.fail(error),
    }
    let back_end = job.clone().without_dependency_file().without("-v", false);
    run_to_end(
        &mut back_end.without("-discard-value-names", false).with_input("ir", &host).command(),
    )
}

/// The kernels of the one file that `arguments` name, as a program binary.
pub fn device_code(arguments: &[OsString], installation: &Installation) -> Result<Vec<u8>, Error> {
    let scratch = tempfile::tempdir().map_err(about(std::env::temp_dir()))?;
    let arguments = [arguments, &["-c".into()]].concat();
    match &plan(&arguments, installation, scratch.path())?[..] {
        [job, ..] => {
            with_source(&survey(job, scratch.path())?, None, lockstep_outline::device_code)
        }
        [] => run_to_end(&mut super::driver(&arguments, installation)).and(Err(Error::Reported)),
    }
}

/// Preprocesses the file to learn what it includes, and has Clang read respelled copies of those
/// files that need it, under their own names.
fn survey(job: &Job, scratch: &Path) -> Result<Surveyed, Error> {
    let mut job = job.clone();
    if job.input() == "-" {
        let (path, language) = (scratch.join("<stdin>"), job.value("-x").unwrap_or_default());
        let language = language.to_string_lossy().into_owned();
        let copy = |mut file| std::io::copy(&mut std::io::stdin(), &mut file);
        fs::File::create(&path).and_then(copy).map_err(about(&path))?;
        job = job.with_input(&language, &path);
    }
    let sycl = job.clone().with(["-fsycl-is-host"]);
    let list = tempfile::NamedTempFile::new_in(scratch).map_err(about(scratch))?;
    let listing = sycl.clone().without_dependency_file().without_action();
    let listing = listing.with(["-Eonly", "-w", "-sys-header-deps", "-header-include-file"]);
    // If this fails, so will the compilation, which says why.
    clang::run(&mut listing.with([list.path()]).command(), &[])?;
    let list = fs::read(&list).map_err(about(&list))?;
    let headers = list.split(|&byte| byte == b'\n').map(|line| Path::new(OsStr::from_bytes(line)));
    let files: BTreeSet<&Path> = headers.chain([job.input()]).collect();

    // What a precompiled header or preprocessed source includes is not listed.
    let is_opaque = job.has("-include-pch") || job.value("-x") != Some("c++".as_ref());
    let has_kernels = is_opaque || files.iter().any(|path| path.ends_with(CONTRACT));
    if !has_kernels {
        return Ok(Surveyed { job: sycl, has_kernels, tests_for_device: false });
    }
    let mut surveyed = Surveyed { job: sycl, has_kernels, tests_for_device: false };
    for (index, path) in files.into_iter().enumerate() {
        let Ok(text) = fs::read(path) else { continue };
        surveyed.tests_for_device |= memmem::find(&text, DEVICE_MACRO.as_bytes()).is_some();
        if let Some(respelled) = respell(&text) {
            let copy = scratch.join(format!("respelled-{index}"));
            fs::write(&copy, respelled).map_err(about(&copy))?;
            let pair = [path.as_os_str(), copy.as_os_str()].join(OsStr::new(";"));
            surveyed.job = surveyed.job.with(["-remap-file".into(), pair]);
        }
    }
    Ok(surveyed)
}

/// Runs the front end, and hands its unoptimized output to the outliner.
fn with_source(
    Surveyed { job, tests_for_device, .. }: &Surveyed,
    precompile: Option<Precompile>,
    outliner: fn(&Source) -> Result<Vec<u8>, lockstep_outline::Error>,
) -> Result<Vec<u8>, Error> {
    let keeps_debug_info = job.has_prefix("-debug-info-kind=");
    let front_end = (job.clone().without_action().without("-discard-value-names", false))
        .with(["-emit-llvm-bc", "-disable-llvm-passes", "-o", "-"])
        .with((!keeps_debug_info).then_some("-debug-info-kind=line-tables-only"));
    let host = bitcode(&front_end)?;
    let for_device = || {
        let job = front_end.clone().without_dependency_file().without("-v", false);
        bitcode(&job.with(["-w", &format!("-D{DEVICE_MACRO}=1")]))
    };
    let device = tests_for_device.then(for_device).transpose()?;
    let support = || support(job).map_err(lockstep_outline::Error::Support);
    let triple = job.value("-triple").unwrap_or_default().to_string_lossy();
    let precompile = precompile.map(|precompile| move |unit| precompile(unit, &triple));
    Ok(outliner(&Source {
        host: &host,
        device: device.as_deref(),
        support: &support,
        keeps_debug_info,
        precompile: precompile.as_ref().map(|function| function as _),
    })?)
}

fn bitcode(job: &Job) -> Result<Vec<u8>, Error> {
    let run = clang::run(&mut job.command(), &[])?;
    say(&run.log);
    if run.status.is_some_and(|status| status.success()) {
        Ok(run.output)
    } else {
        Err(Error::Reported)
    }
}

fn support(job: &Job) -> Result<Vec<u8>, String> {
    let mut command = clang::command();
    command.args(["-cc1", "-triple"]).args(job.value("-triple"));
    command.args(["-xc++", "-std=c++17", "-fno-builtin", "-w", "-emit-llvm-bc", "-o", "-", "-"]);
    // Without a level, Clang drops the hints about which branches are rare.
    command.args(["-O1", "-disable-llvm-passes"]);
    let run = clang::run(&mut command, SUPPORT_SOURCE.as_bytes()).map_err(|e| e.to_string())?;
    if run.output.is_empty() {
        Err(String::from_utf8_lossy(&run.log).into())
    } else {
        Ok(run.output)
    }
}
