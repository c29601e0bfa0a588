//! `lockstep compile`

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use lockstep_codegen::{Listing, Target, listing};
use lockstep_ir::{Facts, Kernel};
use lockstep_module::Simplify;

use crate::error::Error;
use crate::source::Source;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    source: Source,
    /// What to write
    #[arg(long, value_name = "KIND")]
    emit: Emit,
    /// An LLVM triple [default: this machine]
    #[arg(long, value_name = "TRIPLE")]
    target: Option<String>,
    /// The processor [default: this machine's, or with --target the oldest]
    #[arg(long)]
    cpu: Option<String>,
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
    let (facts, prepared) = (Facts::default(), arguments.source.kernels()?);
    let kernels = prepared.iter().map(|(_, kernel)| kernel.lower(&facts, Simplify::Yes));
    let kernels = kernels.collect::<Result<Vec<_>, _>>()?;
    let text = match arguments.emit {
        Emit::Ir => kernels.iter().map(Kernel::to_string).collect::<Vec<_>>().join("\n"),
        Emit::Llvm => listing(&kernels, &facts, &target, Listing::Llvm)?,
        Emit::Asm => listing(&kernels, &facts, &target, Listing::Assembly)?,
    };
    write(&arguments.output, &arguments.source.file, &text)
}

pub fn write(path: &Path, input: &Path, text: &str) -> Result<(), Error> {
    let written = if path == Path::new("-") {
        std::io::stdout().write_all(text.as_bytes())
    } else if path.canonicalize().is_ok_and(|path| input.canonicalize().ok() == Some(path)) {
        return Err(Error::Overwrite(input.into()));
    } else {
        fs::write(path, text)
    };
    written.map_err(|cause| Error::Write { path: path.into(), cause })
}
