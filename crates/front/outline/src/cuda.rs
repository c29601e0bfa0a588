//! CUDA and HIP. Clang compiles a file for the host and for `nvptx64`, and lists in the first what
//! the two have in common. The second becomes a device module like that of any C++.

mod entries;
mod kernels;
mod ptx;
mod storage;

use std::hash::BuildHasher;

use lockstep_llvm::{Context, Linkage, Module, Value};
use lockstep_module::{LAYOUT, is_built_in};
use rustc_hash::FxBuildHasher;

use self::entries::Entry;
pub use self::ptx::why_unread;
use crate::addresses::Addresses;
use crate::device::{self, Image, Symbol};
use crate::marks::Marks;
use crate::rules::Checker;
use crate::{DebugInfo, Error, PRUNE, Source, c_library, embed, strict_floats, variables};

/// One of these is left in each program or shared library, so its address stands for that.
const LINK: &str = "__lockstep_cuda_link";

/// The functions that Clang calls by NVIDIA's names, and the library's.
const CALLED_BY_CLANG: [(&str, &str); 2] = [
    ("__cudaPopCallConfiguration", "lockstep_cuda_pop_configuration"),
    ("cudaLaunchKernel", "lockstep_cuda_launch"),
];

/// How a file of CUDA or HIP is compiled.
#[derive(Clone, Copy)]
pub struct CudaOptions {
    /// Its device code is linked with that of other files.
    pub is_relocatable: bool,
    /// The compute capability that its device code was told of, 70 for 7.0.
    pub architecture: u32,
    /// The shared memory that a launch may take without asking first.
    pub shared_bytes: u32,
}

/// The values of `lockstep_symbol_kind` for CUDA.
#[derive(Clone, Copy)]
pub enum SymbolKind {
    Kernel = 4,
    Variable = 5,
    Managed = 6,
    Link = 7,
}

/// The file's host code with its device code embedded, as bitcode.
pub fn outline_cuda(source: &Source, options: CudaOptions) -> Result<Vec<u8>, Error> {
    let context = Context::new();
    let mut host = context.parse_bitcode(source.host)?;
    let module = context.parse_bitcode(source.device.unwrap_or_default())?;
    let entries = entries::take(&mut host);
    let image = build(&mut host, module, &entries, source, options)?;
    if !image.symbols.is_empty() {
        embed::embed(&mut host, &image, "lockstep_cuda")?;
    }
    for (theirs, ours) in CALLED_BY_CLANG {
        host.replace_global(theirs, |host, old| host.declare(ours, old.content_type()));
    }
    if source.debug_info == DebugInfo::None {
        host.strip_debug_info();
    }
    host.run_passes(PRUNE, None)?;
    Ok(host.to_bitcode())
}

/// The file's device code alone, as a program binary.
pub fn cuda_device_code(source: &Source, options: CudaOptions) -> Result<Vec<u8>, Error> {
    let context = Context::new();
    let mut host = context.parse_bitcode(source.host)?;
    let module = context.parse_bitcode(source.device.unwrap_or_default())?;
    let entries = entries::take(&mut host);
    Ok(build(&mut host, module, &entries, source, options)?.binary)
}

fn build<'c>(
    host: &mut Module<'c>,
    mut module: Module<'c>,
    entries: &[Entry],
    source: &Source,
    options: CudaOptions,
) -> Result<Image, Error> {
    let mut marks = Marks::take(&mut module);
    marks.is_cuda = true;
    let mut symbols = kernels::add_entries(host, &module, entries, &mut marks, options);
    symbols.extend(storage::share(host, &mut module, entries, options)?);
    let exports = if options.is_relocatable { exports(&module) } else { Vec::new() };
    if options.is_relocatable {
        let text = format!("${LINK} = comdat any\n@{LINK} = weak_odr hidden global i8 0, comdat");
        host.link(host.context().parse_text(&text)?)?;
        symbols.push(Symbol::Cuda { kind: SymbolKind::Link, host: LINK.into(), name: LINK.into() });
    }

    let mut names: Vec<_> = marks.kernels.iter().map(|kernel| kernel.entry.clone()).collect();
    names.extend(storage::known_to_host(&module));
    let roots: Vec<&String> = names.iter().chain(&exports).collect();
    let file_id = FxBuildHasher.hash_one(source.host);
    let addresses = Addresses::of(&mut module, &roots, file_id);
    let kept: Vec<&String> = roots.iter().copied().chain(&addresses.candidates).collect();
    device::prune(&mut module, &kept)?;
    strict_floats::relax(&module);
    connect_library(&mut module);
    ptx::translate(&mut module, source)?;
    c_library::resolve(&mut module, &marks, source)?;
    device::prune(&mut module, &kept)?;
    storage::place(&mut module);
    if options.is_relocatable {
        let globals = module.functions().filter(|&it| !is_built_in(it)).chain(module.variables());
        globals.for_each(|global| marks.add_external(global));
    }
    let targets = addresses.define_targets(&mut module, &marks, &roots);
    let states = storage::known_to_host(&module);
    let others = targets.iter().map(|target| &target.entry).chain(&states);
    device::keep_only(&mut module, &roots.iter().copied().chain(others).collect::<Vec<_>>())?;
    let Checker { imports, doubts, .. } =
        device::check_rules(&module, &marks, &exports, &targets, Vec::new())?;

    variables::convert(&mut module, &marks, file_id, !targets.is_empty())?;
    let imports = imports.into_iter();
    symbols.extend(imports.map(|(name, if_missing)| Symbol::Import { name, if_missing }));
    module.set_layout(LAYOUT);
    device::add_kernels(&mut module, &marks, source, &mut Vec::new())?;
    device::finish(module, source, doubts, symbols, exports)
}

/// Gives the library's functions their names, which a program's own overloads may have had.
fn connect_library(module: &mut Module<'_>) {
    const PREFIX: &str = "__lockstep_library";
    let own = module.functions().filter(|it| it.linkage() == Linkage::Internal);
    own.filter(|&it| is_built_in(it)).for_each(|it| it.set_name(&format!("{}.own", it.name())));
    for name in module.functions().map(Value::name).collect::<Vec<_>>() {
        if let Some(symbol) = name.strip_prefix(PREFIX) {
            module.replace_global(&name, |module, old| module.declare(symbol, old.content_type()));
        }
    }
}

/// What other files' device code may use and cannot define for itself.
fn exports(module: &Module<'_>) -> Vec<String> {
    let is_export = |global: &Value<'_>| {
        matches!(global.linkage(), Linkage::Exported | Linkage::Shared)
            && !global.name().starts_with("llvm.")
    };
    let definitions = module.functions().chain(module.variables());
    let definitions = definitions.filter(|it| !it.is_declaration()).chain(module.aliases());
    definitions.filter(is_export).map(Value::name).collect()
}
