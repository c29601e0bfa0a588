//! A drop-in C++ compiler for single-source programs.
//!
//! Clang's own driver turns the command line into jobs, so every flag means what it always does.
//! A job that compiles a file with kernels is then run in two halves, around the outliner.

mod job;
mod single_source;
mod spelling;

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::io::{self, IsTerminal};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use lockstep_module::Unit;

pub use self::single_source::device_code;

use self::job::Job;
use crate::clang;

/// Flags of other SYCL compilers that take the next argument as their value.
const FOREIGN_WITH_VALUE: [&str; 4] =
    ["-Xsycl-target-backend", "-Xsycl-target-frontend", "-Xsycl-target-linker", "-Xs"];

/// The parts of Lockstep that programs are built with.
pub struct Installation {
    /// The folder of headers.
    pub include: PathBuf,
    /// The driver library.
    pub library: PathBuf,
    /// The compiler for `--aot`.
    pub precompile: Precompile,
}

/// Adds machine code for a triple to a device module. The error is a diagnostic.
pub type Precompile = fn(Unit, &str) -> Result<Unit, String>;

/// Why a compilation stopped.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A tool failed, and has said why.
    #[error("the compilation failed")]
    Reported,
    /// Device code breaks a rule.
    #[error(transparent)]
    Outline(#[from] lockstep_outline::Error),
    /// Clang did not run.
    #[error("error: {0}")]
    Clang(#[from] clang::Error),
    /// A file could not be read, written or run.
    #[error("error: {}: {cause}", .path.display())]
    #[allow(missing_docs)]
    File { path: PathBuf, cause: io::Error },
}

fn about(path: impl AsRef<Path>) -> impl FnOnce(io::Error) -> Error {
    move |cause| Error::File { path: path.as_ref().into(), cause }
}

/// Does what `clang++` would with these arguments, kernels included.
pub fn compile(arguments: &[OsString], installation: &Installation) -> Result<(), Error> {
    let scratch = tempfile::tempdir().map_err(about(std::env::temp_dir()))?;
    let is_dry_run = arguments.iter().any(|argument| argument == "-###");
    let jobs = if is_dry_run { Vec::new() } else { plan(arguments, installation, scratch.path())? };
    if jobs.is_empty() {
        // A question such as `--version`, or a mistake.
        return job::run_to_end(&mut driver(arguments, installation));
    }
    let precompile = arguments.iter().any(asks_for_aot).then_some(installation.precompile);
    let mut compiled = Ok(());
    for job in &jobs {
        match job.kind() {
            // Like Clang, go on to report the other files' errors.
            job::Kind::Cxx => match single_source::compile(job, scratch.path(), precompile) {
                Err(Error::Reported) => compiled = Err(Error::Reported),
                other => other?,
            },
            _ if compiled.is_err() => {}
            job::Kind::Link => link(job, &installation.library)?,
            job::Kind::Other => job::run_to_end(&mut job.command())?,
        }
    }
    compiled
}

fn asks_for_aot(argument: &OsString) -> bool {
    let targets = argument.to_str().and_then(|flag| flag.strip_prefix("-fsycl-targets="));
    argument == "--aot" || targets.is_some_and(|list| list.split(',').any(|it| it == "native_cpu"))
}

/// The jobs that Clang's driver would run; none if it has something else to say.
fn plan(
    arguments: &[OsString],
    installation: &Installation,
    scratch: &Path,
) -> Result<Vec<Job>, Error> {
    let mut query = driver(&[], installation);
    query.args(io::stderr().is_terminal().then_some("-fcolor-diagnostics"));
    let run = clang::run(query.args(translate(arguments)).arg("-###").env("TMPDIR", scratch), &[])?;
    let (jobs, remarks) = job::parse(&run.log);
    if run.status.is_some_and(|status| !status.success()) || jobs.is_empty() {
        return Ok(Vec::new());
    }
    if arguments.iter().any(|argument| argument == "-v") {
        job::say(&run.log);
    } else {
        let warnings = remarks.filter(|line| memchr::memmem::find(line, b"warning:").is_some());
        warnings.for_each(job::say);
    }
    Ok(jobs)
}

fn driver(arguments: &[OsString], installation: &Installation) -> Command {
    let mut command = clang::command();
    command.args(["--driver-mode=g++", "--start-no-unused-arguments", "-D__LOCKSTEP__=1"]);
    command.arg("-isystem").arg(&installation.include).arg("--end-no-unused-arguments");
    command.args(translate(arguments));
    command
}

/// The arguments without those that set up another SYCL compiler.
fn translate(arguments: &[OsString]) -> Vec<OsString> {
    let mut kept = Vec::new();
    let mut rest = arguments.iter();
    while let Some(argument) = rest.next() {
        let starts = |prefix: &str| argument.as_bytes().starts_with(prefix.as_bytes());
        let flag = argument.as_bytes().split(|&byte| byte == b'=').next().unwrap_or_default();
        if FOREIGN_WITH_VALUE.iter().any(|known| known.as_bytes() == flag) {
            rest.next();
        } else if let Some(model) = argument.as_bytes().strip_prefix(b"-fp-model=") {
            kept.push(OsStr::from_bytes(&[b"-ffp-model=", model].concat()).into());
        } else if !["-fsycl", "-fno-sycl", "-sycl-std"].into_iter().any(starts)
            && argument != "--aot"
        {
            kept.push(argument.clone());
        }
    }
    kept
}

/// Links with the driver library, if anything needs it, and says where it will be at run time.
fn link(job: &Job, library: &Path) -> Result<(), Error> {
    let mut command = job.command();
    command.args(["--push-state", "--as-needed", "-Bdynamic"]).arg(library).arg("--pop-state");
    command.arg("-rpath").args(library.parent());
    let output = command.stdout(io::stdout()).output().map_err(about(job.program()))?;
    let mut explanations = Vec::new();
    if !output.status.success() {
        let log = String::from_utf8_lossy(&output.stderr);
        for input in job.linked_files().filter_map(|path| std::fs::read(path).ok()) {
            explanations.extend(lockstep_outline::explain_link_failure(&log, &input));
        }
    }
    explanations.iter().for_each(|explanation| eprintln!("{explanation}"));
    job::say(&output.stderr);
    if !output.status.success() {
        return Err(Error::Reported);
    }
    let is_shared = |path: &PathBuf| path.extension() == Some("so".as_ref());
    let written = job.value("-o").map(PathBuf::from).filter(|path| path.is_file());
    let paths: BTreeSet<_> = job.linked_files().filter(is_shared).chain(written).collect();
    let files: Vec<_> = paths.iter().filter_map(|path| std::fs::read(path).ok()).collect();
    lockstep_outline::check_linked(&files).or_else(|error| job.fail(error.into()))
}
