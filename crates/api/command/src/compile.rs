//! `lockstep compile`

use std::fs;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use lockstep_codegen::gpu::{self, GpuTarget};
use lockstep_codegen::{Listing, Target, listing, native_code};
use lockstep_ir::{Facts, Kernel};
use lockstep_module::{Prepared, Purpose, Simplify, container};

use crate::error::Error;
use crate::source::{Loaded, Source};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    source: Source,
    /// What to write
    #[arg(long, value_name = "KIND", default_value = "obj")]
    emit: Emit,
    /// An LLVM triple [default: this machine]
    #[arg(long, value_name = "TRIPLE")]
    target: Option<String>,
    /// The processor [default: several for machine code; for text, this machine's or the target's oldest]
    #[arg(long)]
    cpu: Option<String>,
    /// The file to write, or - for standard output
    #[arg(short, long, value_name = "OUT", default_value = "-")]
    output: PathBuf,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Emit {
    /// An object file to link into any program
    Obj,
    /// The C header of that object
    Header,
    /// A program binary for clCreateProgramWithBinary
    Binary,
    /// Assembly language
    Asm,
    /// Vectorized LLVM IR
    Llvm,
    /// The kernel IR, for one work-item
    Ir,
}

pub fn compile(arguments: &Arguments) -> Result<(), Error> {
    let triple = arguments.target.as_deref().unwrap_or_default();
    let bytes = match GpuTarget::new(triple, arguments.cpu.as_deref())? {
        Some(gpu) => for_gpu(arguments, &gpu)?,
        None => for_cpu(arguments)?,
    };
    write(&arguments.output, &arguments.source.file, &bytes)
}

fn for_gpu(arguments: &Arguments, target: &GpuTarget) -> Result<Vec<u8>, Error> {
    let (source, local) = (&arguments.source, arguments.source.local()?);
    let kernels = source.load(Target::host().triple(), target.purpose())?.kernels;
    let form = match arguments.emit {
        Emit::Obj => None,
        Emit::Asm => Some(Listing::Assembly),
        Emit::Llvm => Some(Listing::Llvm),
        Emit::Ir => return Ok(kernel_text(&lowered(&kernels, &Facts::default())?)),
        Emit::Header | Emit::Binary => return Err(Error::NotForGpu),
    };
    Ok(gpu::ahead(&kernels, target, local, form)?)
}

fn lowered(kernels: &[Prepared], facts: &Facts) -> Result<Vec<Kernel>, Error> {
    kernels.iter().map(|kernel| Ok(kernel.lower(facts, Simplify::Yes)?)).collect()
}

fn kernel_text(kernels: &[Kernel]) -> Vec<u8> {
    kernels.iter().map(Kernel::to_string).collect::<Vec<_>>().join("\n").into()
}

fn for_cpu(arguments: &Arguments) -> Result<Vec<u8>, Error> {
    let (host, cpu) = (Target::host(), arguments.cpu.as_deref());
    let targets = Target::family(arguments.target.as_deref().unwrap_or(host.triple()), cpu)?;
    let local = arguments.source.local()?;
    let Loaded { units, program, kernels } =
        arguments.source.load(targets[0].triple(), Purpose::Cpu)?;
    let shown = if arguments.target.is_none() && cpu.is_none() { &host } else { &targets[0] };
    let facts = shown.with_facts(Facts::default());
    Ok(match arguments.emit {
        Emit::Obj => lockstep_aot::object(&kernels, program.variables(), &targets, local)?,
        Emit::Header => lockstep_aot::header(&kernels)?.into(),
        Emit::Binary => {
            let native = native_code(&kernels, &targets, local)?;
            let units: Vec<_> = units.into_iter().map(|unit| unit.with_native(&native)).collect();
            container::write(container::Stage::Executable, &units)
        }
        Emit::Asm => listing(&kernels, shown, Listing::Assembly)?.into(),
        Emit::Llvm => listing(&kernels, shown, Listing::Llvm)?.into(),
        Emit::Ir => kernel_text(&lowered(&kernels, &facts)?),
    })
}

pub fn write(path: &Path, input: &Path, bytes: &[u8]) -> Result<(), Error> {
    let existing = path.canonicalize().ok();
    let written = match &existing {
        _ if path == Path::new("-") => std::io::stdout().write_all(bytes),
        Some(_) if existing == input.canonicalize().ok() => {
            return Err(Error::Overwrite(input.into()));
        }
        // A device or a pipe is not ours to replace.
        _ if path.exists() && !path.is_file() => fs::write(path, bytes),
        _ => replace(existing.as_deref().unwrap_or(path), bytes),
    };
    written.map_err(|cause| Error::Write { path: path.into(), cause })
}

/// The file appears whole or not at all.
fn replace(path: &Path, bytes: &[u8]) -> std::io::Result<()> {
    let mut builder = tempfile::Builder::new();
    builder.permissions(fs::Permissions::from_mode(0o666));
    let mut file = builder.tempfile_in(path.parent().unwrap_or(path))?;
    file.write_all(bytes)?;
    Ok(file.persist(path).map(drop)?)
}
