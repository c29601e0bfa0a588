//! From a vectorized kernel to machine code.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use lockstep_ir::Kernel;
use lockstep_llvm::{Context, Module, Output, TargetMachine};
use lockstep_module::Prepared;
use lockstep_planner::GridFacts;
use lockstep_simd::{GroupFunction, Trace};
use object::{Object, ObjectSymbol};

use crate::spec::{Effort, VariantSpec, Vectorized};
use crate::{Error, Target, text};

/// The kernel was simplified before it was vectorized, so these only clean up after the vectorizer.
const PASSES: &str = concat!(
    "function(early-cse<memssa>,instcombine<no-verify-fixpoint>,simplifycfg,",
    "loop-mssa(licm),early-cse<memssa>,adce,simplifycfg)"
);

/// For a work-item that runs alone. No float is regrouped, since no instruction allows that.
const OWN_LOOPS: &str = concat!(
    "function(loop-mssa(loop-rotate,licm),loop(indvars),loop-vectorize,",
    "instcombine<no-verify-fixpoint>,simplifycfg,loop-mssa(licm))"
);

/// A readable form of compiled code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Listing {
    /// LLVM IR, as the code generator gets it.
    Llvm,
    /// The target's assembly language.
    Assembly,
}

/// Compiles kernels for any launch, and shows them as one module.
pub fn listing(kernels: &[Prepared], target: &Target, form: Listing) -> Result<String, Error> {
    let spec = VariantSpec::ahead(&GridFacts::default(), 1, Effort::Thorough);
    let (context, generator) = (Context::new(), target.code_generator()?);
    let mut module = context.empty_module();
    generator.configure(&mut module);
    for prepared in kernels {
        let Vectorized { code, kernel, group, .. } =
            spec.vectorize(prepared, target, None, &mut Trace::default())?;
        module.link(optimized(&context, &kernel, &group, &code.symbol, target, &generator)?)?;
    }
    show(&mut module, &generator, form)
}

/// Writes each stage of a variant to a file of its own, beside those of earlier variants.
pub fn dump(
    folder: &Path,
    kernel: &Kernel,
    trace: &Trace,
    group: &GroupFunction,
    target: &Target,
) -> Result<(), Error> {
    let (context, generator) = (Context::new(), target.code_generator()?);
    let mut module = optimized(&context, kernel, group, &symbol(kernel), target, &generator)?;
    let titled = |output: &lockstep_simd::Output| {
        format!("; after {}\n{}\n", output.stage, output.parts.join("; next\n"))
    };
    let stages = [
        ("ir", kernel.to_string()),
        ("stages", trace.outputs.iter().map(titled).collect()),
        ("simd", group.function.to_string()),
        ("ll", show(&mut module, &generator, Listing::Llvm)?),
        ("s", show(&mut module, &generator, Listing::Assembly)?),
    ];
    write_stages(folder, &kernel.name, stages)
}

/// Writes each text to a file with its extension.
pub fn write_stages<const N: usize>(
    folder: &Path,
    name: &str,
    stages: [(&str, String); N],
) -> Result<(), Error> {
    static COUNT: AtomicUsize = AtomicUsize::new(0);
    let name: String = name.chars().filter(char::is_ascii_alphanumeric).take(80).collect();
    let stem = format!("{name}-{}", COUNT.fetch_add(1, Relaxed));
    stages.into_iter().try_for_each(|(extension, text)| {
        let path = folder.join(format!("{stem}.{extension}"));
        let written = fs::create_dir_all(folder).and_then(|()| fs::write(&path, text));
        written.map_err(|cause| Error::Write { path, cause: cause.into() })
    })
}

pub fn show(
    module: &mut Module<'_>,
    generator: &TargetMachine,
    form: Listing,
) -> Result<String, Error> {
    Ok(match form {
        Listing::Llvm => module.to_text(),
        Listing::Assembly => {
            String::from_utf8_lossy(&generator.emit(module, Output::Assembly)?).into_owned()
        }
    })
}

/// Adds loaded code to the file in which `perf` looks for the names of this process's JIT code.
pub fn name_for_perf(symbol: &str, object: &[u8], address: usize) -> Result<(), Error> {
    let file = object::File::parse(object).ok();
    let size = file.and_then(|file| Some(file.symbol_by_name(symbol)?.size()));
    let line = format!("{address:x} {:x} {}\n", size.unwrap_or(0), symbol.escape_debug());
    let path = PathBuf::from(format!("/tmp/perf-{}.map", std::process::id()));
    let map = fs::OpenOptions::new().create(true).append(true).open(&path);
    let written = map.and_then(|mut map| map.write_all(line.as_bytes()));
    written.map_err(|cause| Error::Write { path, cause: cause.into() })
}

/// An object file that defines the group function as [`symbol`].
pub fn object(kernel: &Kernel, group: &GroupFunction, target: &Target) -> Result<Vec<u8>, Error> {
    let (context, generator) = (Context::new(), target.code_generator()?);
    let mut module = optimized(&context, kernel, group, &symbol(kernel), target, &generator)?;
    Ok(generator.emit(&mut module, Output::Object)?)
}

/// The name of a kernel's group function. The suffix keeps it apart from the C library's names.
pub fn symbol(kernel: &Kernel) -> String {
    format!("{}.groups", kernel.name)
}

pub fn optimized<'c>(
    context: &'c Context,
    kernel: &Kernel,
    group: &GroupFunction,
    symbol: &str,
    target: &Target,
    generator: &TargetMachine,
) -> Result<Module<'c>, Error> {
    let mut module = context.parse_text(&text::module(kernel, &group.function, symbol, target))?;
    generator.configure(&mut module);
    module.verify()?;
    module.run_passes(PASSES, Some(generator))?;
    if group.has_own_loops {
        module.run_passes(OWN_LOOPS, Some(generator))?;
    }
    Ok(module)
}
