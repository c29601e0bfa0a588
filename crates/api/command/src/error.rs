//! What can go wrong, and how the command then ends.

use std::ffi::OsString;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot find the driver's own file: {0}")]
    Driver(io::Error),
    #[error("cannot find the C++ headers in a folder `include` above `{}`", .0.display())]
    Headers(PathBuf),
    #[error("there is no home folder to lay out a toolkit in; set XDG_DATA_HOME")]
    NoHome,
    #[error("cannot run `{}`: {cause}", .program.display())]
    Start { program: OsString, cause: io::Error },
    #[error("there is no GPU: {0}")]
    NoGpu(lockstep_runtime::NoCard),
    #[error("kernels are checked and debugged on the CPU, so {0} cannot go with --device gpu")]
    OnlyOnCpu(&'static str),
    #[error(transparent)]
    Suppressions(#[from] lockstep_check::SuppressionsError),
    #[error("a GPU's code is given as obj, asm, llvm or ir")]
    NotForGpu,
    #[error("cannot read `{}`: {cause}", .path.display())]
    Read { path: PathBuf, cause: io::Error },
    #[error("cannot write `{}`: {cause}", .path.display())]
    Write { path: PathBuf, cause: io::Error },
    #[error("`{}` is not OpenCL C (.cl), SPIR-V (.spv) or C++ (.cpp)", .0.display())]
    Language(PathBuf),
    #[error("the output would overwrite the input, `{}`", .0.display())]
    Overwrite(PathBuf),
    #[error("`{}` has no kernels", .0.display())]
    NoKernels(PathBuf),
    #[error("there is no kernel `{wanted}`; the kernels are {}", .known.join(", "))]
    UnknownKernel { wanted: String, known: Vec<String> },
    #[error("no kernel has a parameter `{0}`")]
    UnknownParameter(String),
    #[error("a group has up to 3 dimensions and {} work-items", lockstep_codegen::MAX_GROUP_SIZE)]
    GroupSize,
    #[error(transparent)]
    Options(#[from] lockstep_clang::opencl::OptionsError),
    #[error(transparent)]
    Source(#[from] lockstep_clang::opencl::Error),
    #[error(transparent)]
    Cxx(#[from] lockstep_clang::cxx::Error),
    #[error(transparent)]
    Module(#[from] lockstep_module::Error),
    #[error(transparent)]
    Object(#[from] lockstep_aot::Error),
    #[error(transparent)]
    Codegen(#[from] lockstep_codegen::Error),
}

impl Error {
    /// For `map_err`, on a failure to write to `path`.
    pub fn writing(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::Write { path: path.into(), cause }
    }

    /// Prints the error. The status for a program that does not start is the one that shells give.
    pub fn report(self) -> u8 {
        match &self {
            Self::Write { cause, .. } if cause.kind() == ErrorKind::BrokenPipe => {}
            Self::Source(log) => eprintln!("{}", log.to_string().trim_end()),
            Self::Cxx(lockstep_clang::cxx::Error::Reported) => {}
            Self::Cxx(error) => eprintln!("{error}"),
            Self::Module(error) => eprintln!("{}", error.diagnostic()),
            _ => eprintln!("lockstep: error: {self}"),
        }
        match self {
            Self::Start { cause, .. } if cause.kind() == ErrorKind::NotFound => 127,
            Self::Start { .. } => 126,
            _ => 1,
        }
    }
}
