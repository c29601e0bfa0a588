//! A drop-in C++ compiler for single-source programs.
//!
//! Clang's own driver turns the command line into jobs, so every flag means what it always does.
//! A C++ file is preprocessed for the host and for the device (`views`). If it has kernels, its job
//! is then run in two halves, around the outliner (`single_source`, `passes`).
//! So is that of a file of CUDA or HIP (`cuda`).

mod attributes;
mod cuda;
mod flags;
mod job;
mod link;
mod nvcc;
mod passes;
mod queries;
mod response_files;
mod single_source;
mod text;
mod tokens;
mod views;

use std::ffi::OsString;
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use lockstep_module::Unit;

use self::flags::Flags;
use self::job::{Job, JobKind};
pub use self::nvcc::{Request, from_hipcc, from_nvcc};
use self::passes::Build;
use self::views::{DEVICE_MACRO, Jobs};
use crate::clang;

/// The parts of Lockstep that programs are built with.
pub struct Installation {
    /// The folder of headers.
    pub include: PathBuf,
    /// The folder of Clang's headers and run-time libraries. A build in place uses the system's.
    pub clang_files: Option<PathBuf>,
    /// The driver library.
    pub library: PathBuf,
    /// The compiler for `--aot`.
    pub precompile: Precompile,
}

impl Installation {
    /// The folder of the headers of CUDA and HIP.
    pub fn cuda_include(&self) -> PathBuf {
        self.include.join("cuda")
    }

    /// The answer to `-print-file-name`, if it names one of these parts.
    fn asked_for(&self, flags: &Flags) -> Option<PathBuf> {
        let name =
            flags.host.iter().find_map(|it| it.to_str()?.strip_prefix("-print-file-name="))?;
        let header = Some(self.include.join(name)).filter(|path| path.is_file());
        if self.library.ends_with(name) { Some(self.library.clone()) } else { header }
    }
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
    /// Clang has reported errors that only the device's pass has.
    #[error("note: the errors above are in the pass for the device, which defines {DEVICE_MACRO}")]
    DevicePass,
    /// The interface of a C++20 module is not the same for both sides.
    #[error(
        "error: {}: the interface of a module cannot have kernel attributes, or code for the \
         device alone; move them to a header or an implementation unit",
        .0.display()
    )]
    ModuleInterface(PathBuf),
    /// The flags for one side lead to other steps than those for the other.
    #[error("error: the flags for the host or the device alone change what the command does")]
    SidesDiffer,
    /// This flag ends the command line.
    #[error("error: `{0}` needs a value")]
    NoValue(String),
    /// A flag, and its value.
    #[error("error: `{1}` is not a value that `{0}` can have")]
    BadValue(String, String),
    /// This flag of another compiler asks for something that Lockstep does not make.
    #[error("error: Lockstep does not have `{0}`")]
    Absent(String),
    /// This file probably names itself.
    #[error("error: {}: response files are nested more than {} deep", .0.display(), response_files::MAX_DEPTH)]
    NestedResponseFile(PathBuf),
    /// A program that calls the driver library was linked with `-static`.
    #[error(
        "error: a program with kernels cannot be linked with -static, since it loads the driver"
    )]
    StaticLink,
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
    let flags = Flags::new(arguments)?;
    if let Some(path) = installation.asked_for(&flags) {
        let line = [path.as_os_str().as_encoded_bytes(), b"\n"].concat();
        return io::stdout().write_all(&line).map_err(about("standard output"));
    }
    let driver = Driver { installation, scratch: scratch.path() };
    if !flags.has("-w") {
        flags.warnings.iter().for_each(|warning| eprintln!("warning: {warning}"));
    }
    let steps = if flags.has("-###") { Vec::new() } else { driver.plan(&flags)? };
    if steps.is_empty() {
        // A question such as `--version`, or a mistake.
        return job::run_to_end(&mut driver.command(&flags.host)?);
    }
    let build = driver.build(&flags);
    let mut compiled = Ok(());
    for jobs in &steps {
        let job = &jobs.host;
        match job.kind() {
            // Like Clang, go on to report the other files' errors.
            JobKind::Cxx | JobKind::Cuda => match compile_file(jobs, &build) {
                Err(Error::Reported) => compiled = Err(Error::Reported),
                other => other?,
            },
            _ if compiled.is_err() => {}
            JobKind::Link if flags.options.links_device_code => driver.write_empty_object(job)?,
            JobKind::Link => link::link(job, &installation.library, scratch.path())?,
            JobKind::Other => job::run_to_end(&mut job.command()?)?,
        }
    }
    compiled
}

fn compile_file(jobs: &Jobs, build: &Build) -> Result<(), Error> {
    match jobs.host.kind() {
        JobKind::Cuda => cuda::compile(jobs, build).or_else(|error| jobs.host.fail(error)),
        _ => single_source::compile(jobs, build),
    }
}

/// The kernels of the one file that `arguments` name, as a program binary.
pub fn device_code(arguments: &[OsString], installation: &Installation) -> Result<Vec<u8>, Error> {
    let scratch = tempfile::tempdir().map_err(about(std::env::temp_dir()))?;
    let flags = Flags::new(&[arguments, &["-c".into()]].concat())?;
    let driver = Driver { installation, scratch: scratch.path() };
    match driver.plan(&flags)?.first() {
        Some(jobs) if matches!(jobs.host.kind(), JobKind::Cuda) => {
            cuda::device_code(jobs, &driver.build(&flags))
        }
        Some(jobs) => single_source::device_code(jobs, &driver.build(&flags)),
        None => job::run_to_end(&mut driver.command(&flags.host)?).and(Err(Error::Reported)),
    }
}

/// Clang's driver.
struct Driver<'a> {
    installation: &'a Installation,
    scratch: &'a Path,
}

impl Driver<'_> {
    fn command(&self, arguments: &[OsString]) -> Result<Command, Error> {
        let mut command = clang::command()?;
        command.args(["--driver-mode=g++", "--start-no-unused-arguments", "-D__LOCKSTEP__=1"]);
        command.arg("-isystem").arg(&self.installation.include);
        // Other C++ finds these headers too, unless the system has NVIDIA's or AMD's own.
        command.arg("-idirafter").arg(self.installation.cuda_include());
        if let Some(folder) = &self.installation.clang_files {
            command.arg("-resource-dir").arg(folder);
        }
        command.arg("--end-no-unused-arguments");
        command.args(io::stderr().is_terminal().then_some("-fcolor-diagnostics"));
        command.args(response_files::shorten(arguments, self.scratch)?);
        // The system's linker can optimize only with LLVM's plug-in.
        let has_plugin = clang::llvm_folder().join("lib/LLVMgold.so").exists();
        let asks = arguments.iter().any(|it| it.as_encoded_bytes().starts_with(b"-flto"));
        command.args((asks && !has_plugin).then_some("-fno-lto"));
        Ok(command)
    }

    fn build(&self, flags: &Flags) -> Build<'_> {
        let precompile = self.installation.precompile;
        let cuda_include = self.installation.cuda_include();
        Build { options: flags.options, scratch: self.scratch, precompile, cuda_include }
    }

    /// The jobs that it would run; none if it has something else to say.
    fn plan(&self, flags: &Flags) -> Result<Vec<Jobs>, Error> {
        let run = self.dry_run(&flags.host)?;
        let (host, remarks) = job::parse(&run.log);
        if run.status.is_some_and(|status| !status.success()) || host.is_empty() {
            return Ok(Vec::new());
        }
        if flags.has("-v") {
            job::say(&run.log);
        } else {
            let is_warning = |line: &&[u8]| memchr::memmem::find(line, b"warning:").is_some();
            remarks.filter(is_warning).for_each(job::say);
        }
        let is_cxx = |job: &Job| matches!(job.kind(), JobKind::Cxx | JobKind::Cuda);
        let device = match flags.device != flags.host && host.iter().any(is_cxx) {
            true => self.device_jobs(flags)?,
            false => host.clone(),
        };
        let mut device = device.into_iter().filter(is_cxx);
        let pair = |host: Job| {
            let device = if is_cxx(&host) { device.next() } else { Some(host.clone()) };
            Ok(Jobs { host, device: device.ok_or(Error::SidesDiffer)? })
        };
        host.into_iter().map(pair).collect()
    }

    fn device_jobs(&self, flags: &Flags) -> Result<Vec<Job>, Error> {
        let run = self.dry_run(&[&flags.device[..], &["-Qunused-arguments".into()]].concat())?;
        let (jobs, remarks) = job::parse(&run.log);
        if run.succeeded() {
            return Ok(jobs);
        }
        remarks.filter(|line| memchr::memmem::find(line, b"error:").is_some()).for_each(job::say);
        Err(Error::DevicePass)
    }

    fn dry_run(&self, arguments: &[OsString]) -> Result<clang::Run, Error> {
        Ok(clang::run(self.command(arguments)?.arg("-###").env("TMPDIR", self.scratch), &[])?)
    }

    /// Each object carries its own device code, so a link of that alone has nothing to add.
    fn write_empty_object(&self, link: &Job) -> Result<(), Error> {
        let mut command = self.command(&["-c", "-xc", "/dev/null", "-o"].map(OsString::from))?;
        job::run_to_end(command.args(link.value("-o")))
    }
}
