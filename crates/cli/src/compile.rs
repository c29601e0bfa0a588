//! `lockstep compile`

use std::ffi::OsString;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use lockstep_codegen::{Listing, Target, listing};
use lockstep_frontend::cxx;
use lockstep_frontend::opencl::{self, Options};
use lockstep_ir::{Facts, Kernel};
use lockstep_module::{Program, Simplify, Unit, container};

use crate::driver::installation;
use crate::error::Error;

#[derive(clap::Args)]
pub struct Arguments {
    /// OpenCL C (.cl), SPIR-V (.spv) or C++ (.cpp)
    file: PathBuf,
    /// What to write
    #[arg(long, value_name = "KIND")]
    emit: Emit,
    /// An LLVM triple [default: this machine]
    #[arg(long, value_name = "TRIPLE")]
    target: Option<String>,
    /// The processor [default: this machine's, or with --target the oldest]
    #[arg(long)]
    cpu: Option<String>,
    /// Compile only this kernel
    #[arg(long, value_name = "NAME")]
    kernel: Option<String>,
    /// OpenCL build options or C++ flags, such as "-cl-std=CL3.0 -DTILE=16"
    #[arg(long, allow_hyphen_values = true)]
    options: Option<String>,
    /// The file to write, or - for standard output
    #[arg(short, long, value_name = "OUT", default_value = "-")]
    output: PathBuf,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Emit {
    /// The kernel IR, for one work-item
    Ir,
    /// Vectorized LLVM IR
    Llvm,
    /// Assembly language
    Asm,
}

pub fn compile(arguments: &Arguments) -> Result<(), Error> {
    let target = match (arguments.target.as_deref(), arguments.cpu.as_deref()) {
        (None, None) => Target::host(),
        (triple, cpu) => Target::new(triple.unwrap_or(Target::host().triple()), cpu)?,
    };
    let (kernels, facts) = (kernels(arguments)?, Facts::default());
    let text = match arguments.emit {
        Emit::Ir => kernels.iter().map(Kernel::to_string).collect::<Vec<_>>().join("\n"),
        Emit::Llvm => listing(&kernels, &facts, &target, Listing::Llvm)?,
        Emit::Asm => listing(&kernels, &facts, &target, Listing::Assembly)?,
    };
    write(&arguments.output, &arguments.file, &text)
}

/// The kernels that were asked for, in a form that suits any launch.
fn kernels(Arguments { file, kernel, options, .. }: &Arguments) -> Result<Vec<Kernel>, Error> {
    let program = Program::link(&read(file, options.as_deref().unwrap_or_default())?)?;
    let known: Vec<_> = program.kernels().iter().map(|signature| signature.name.clone()).collect();
    let chosen = match kernel {
        _ if known.is_empty() => return Err(Error::NoKernels(file.clone())),
        None => 0..known.len(),
        Some(wanted) => match known.iter().position(|name| name == wanted) {
            Some(index) => index..index + 1,
            None => return Err(Error::UnknownKernel { wanted: wanted.clone(), known }),
        },
    };
    chosen
        .map(|index| Ok(program.prepare(index)?.lower(&Facts::default(), Simplify::Yes)?))
        .collect()
}

fn read(path: &Path, options: &str) -> Result<Vec<Unit>, Error> {
    let bytes = || fs::read(path).map_err(|cause| Error::Read { path: path.into(), cause });
    match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
        Some("spv") => Ok(vec![Unit::from_spirv(&bytes()?)?]),
        Some("cpp" | "cc" | "cxx") => {
            let flags = opencl::split_options(options)?.into_iter().map(OsString::from);
            let arguments: Vec<_> = flags.chain([path.into()]).collect();
            Ok(container::read(&cxx::device_code(&arguments, &installation()?)?)?.1)
        }
        Some("cl") => {
            let mut options = Options::parse(options)?;
            options.name_file(path);
            let compiled = opencl::compile(&bytes()?, &options, &[])?;
            eprint!("{}", compiled.log);
            Ok(vec![Unit::from_bitcode(compiled.bitcode)?])
        }
        _ => Err(Error::Language(path.into())),
    }
}

fn write(path: &Path, input: &Path, text: &str) -> Result<(), Error> {
    let written = if path == Path::new("-") {
        std::io::stdout().write_all(text.as_bytes())
    } else if path.canonicalize().is_ok_and(|path| input.canonicalize().ok() == Some(path)) {
        return Err(Error::Overwrite(input.into()));
    } else {
        fs::write(path, text)
    };
    written.map_err(|cause| Error::Write { path: path.into(), cause })
}
