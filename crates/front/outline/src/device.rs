//! Cuts a copy of a file down to its device module.

use std::hash::BuildHasher;

use lockstep_llvm::{Linkage, Module, Slot, Value};
use lockstep_module::{Field, FieldKind, LAYOUT, Unit, container};
use rustc_hash::{FxBuildHasher, FxHashSet};

use crate::addresses::{self, Addresses, Target};
use crate::attributes::Attributes;
use crate::marks::{Kernel, Marks};
use crate::rules::unusual::{self, Doubt};
use crate::rules::{self, Checker, Root};
use crate::{
    DebugInfo, Diagnostic, Error, Source, aspects, c_library, fold_side, passes, strict_floats,
    variables,
};

/// A file's device code, and what the host needs to know of it.
pub struct Image {
    pub binary: Vec<u8>,
    pub symbols: Vec<Symbol>,
    pub exports: Vec<String>,
}

/// `host` and `record` are names in the host's module; `name` is one in the device module.
pub enum Symbol {
    Kernel {
        record: String,
        name: String,
        aspects: u64,
    },
    Global {
        host: String,
        name: String,
    },
    /// A variable with the host's addresses of these functions, which is made for the purpose.
    Addresses {
        name: String,
        functions: Vec<String>,
    },
    Constant {
        host: String,
        id: u32,
    },
    Import {
        name: String,
        if_missing: Diagnostic,
    },
    Cuda {
        kind: crate::cuda::SymbolKind,
        host: String,
        name: String,
    },
}

/// Fails if there are `errors` already, but not before it has found the rest.
pub fn build(
    mut module: Module<'_>,
    mut marks: Marks,
    source: &Source,
    errors: Vec<Diagnostic>,
) -> Result<Image, Error> {
    make_names_unique(&mut marks.kernels);
    let exports = marks.exports(&module);
    let kernel_roots = marks.kernels.iter().flat_map(|kernel| [&kernel.entry, &kernel.copy]);
    let roots: Vec<&String> = kernel_roots.chain(&exports).collect();
    let file_id = FxBuildHasher.hash_one(source.host);
    let addresses = Addresses::of(&mut module, &roots, file_id);
    let kept: Vec<&String> = roots.iter().copied().chain(&addresses.candidates).collect();
    fold_side(&module, true);
    prune(&mut module, &kept)?;
    strict_floats::relax(&module);
    if c_library::resolve(&mut module, &marks, source)? {
        prune(&mut module, &kept)?;
    }
    let targets = addresses.define_targets(&mut module, &marks, &roots);
    let entries = targets.iter().map(|target| &target.entry);
    keep_only(&mut module, &roots.iter().copied().chain(entries).collect::<Vec<_>>())?;
    let Checker { imports, doubts, .. } = check_rules(&module, &marks, &exports, &targets, errors)?;

    aspects::unlisted(&module, &marks).iter().for_each(source.warn);

    let mut symbols = variables::convert(&mut module, &marks, file_id, !targets.is_empty())?;
    // Two passes may give one number to different lambdas.
    let is_same_on_host = |name: &str| source.device.is_none() || !passes::may_name_lambda(name);
    symbols.extend(addresses::add_host_addresses(&module, &targets, file_id, is_same_on_host));
    symbols
        .extend(imports.into_iter().map(|(name, if_missing)| Symbol::Import { name, if_missing }));
    module.set_layout(LAYOUT);
    add_kernels(&mut module, &marks, source, &mut symbols)?;
    finish(module, source, doubts, symbols, exports)
}

/// Makes the binary of a module that has its kernels.
pub fn finish(
    mut module: Module<'_>,
    source: &Source,
    doubts: Vec<Doubt>,
    mut symbols: Vec<Symbol>,
    exports: Vec<String>,
) -> Result<Image, Error> {
    module.set_triple("spir64-unknown-unknown");
    let with_subroutines = rules::check_kernels(&mut module)?;
    module.run_passes("globaldce", None)?;
    let detailed = (source.debug_info == DebugInfo::Types).then(|| module.to_bitcode());
    module.keep_only_lines()?;
    symbols.retain(|symbol| match symbol {
        Symbol::Global { host, .. } | Symbol::Constant { host, .. } => {
            module.variable(host).is_some()
        }
        _ => true,
    });
    let mut unit = Unit::from_bitcode(module.to_bitcode())?;
    // Code that calls into other files cannot be finished before they are linked.
    let is_whole = !symbols.iter().any(|symbol| matches!(symbol, Symbol::Import { .. }));
    if is_whole {
        unusual::settle(&unit, doubts, &with_subroutines)?;
    }
    if let Some(precompile) = source.precompile.filter(|_| is_whole) {
        unit = precompile(unit).map_err(Error::Precompile)?;
    }
    if let Some(bitcode) = detailed {
        unit = unit.with_details(&bitcode);
    }
    Ok(Image { binary: container::write(container::Stage::Object, &[unit]), symbols, exports })
}

/// Walks all device code, and fails with its faults and the earlier `errors` if there are any.
pub fn check_rules<'a, 'c>(
    module: &'c Module<'c>,
    marks: &'a Marks,
    exports: &[String],
    targets: &[Target],
    errors: Vec<Diagnostic>,
) -> Result<Checker<'a, 'c>, Error> {
    let entries = || targets.iter().filter_map(|target| module.function(&target.entry));
    let mut checker = Checker::new(marks, errors);
    let is_alone = module.functions().all(|it| marks.annotation(it, "external").is_none());
    checker.target_types = is_alone.then(|| entries().map(Value::content_type).collect());
    let kernels = marks.kernels.iter().flat_map(|Kernel { entry, copy, name, .. }| {
        [(entry, Root::Kernel(name)), (copy, Root::Captures(name))]
    });
    for (name, root) in kernels.chain(exports.iter().map(|name| (name, Root::Export))) {
        module.function(name).into_iter().for_each(|function| checker.check(function, root));
    }
    entries().for_each(|entry| checker.check(entry, Root::Target));
    if checker.errors.is_empty() { Ok(checker) } else { Err(Error::Rules(checker.errors)) }
}

/// A kernel whose name is taken gets a dot and a number.
fn make_names_unique(kernels: &mut [Kernel]) {
    let mut names = FxHashSet::default();
    for Kernel { name, .. } in kernels {
        let numbered = (1..).map(|number| format!("{name}.{number}"));
        let mut candidates = std::iter::once(name.clone()).chain(numbered);
        *name = candidates.find(|name| names.insert(name.clone())).unwrap_or_default();
    }
}

/// Keeps what the roots reach, and hides all but them from other modules.
pub fn keep_only(module: &mut Module<'_>, roots: &[&String]) -> Result<(), Error> {
    for list in ["llvm.global_ctors", "llvm.global_dtors", "llvm.used", "llvm.compiler.used"] {
        module.erase_variable(list);
    }
    module.resolve_aliases();
    let roots: FxHashSet<_> = roots.iter().collect();
    for global in definitions(module).chain(module.aliases()) {
        let is_root = roots.contains(&&global.name());
        global.set_linkage(if is_root { Linkage::Shared } else { Linkage::Internal });
    }
    Ok(module.run_passes("globaldce", None)?)
}

fn definitions<'c>(module: &'c Module<'c>) -> impl Iterator<Item = Value<'c>> {
    module.functions().chain(module.variables()).filter(|global| !global.is_declaration())
}

/// Keeps what the roots reach when nothing throws.
pub fn prune(module: &mut Module<'_>, roots: &[&String]) -> Result<(), Error> {
    keep_only(module, roots)?;
    for function in module.functions() {
        // At `-O0`, Clang says both of every function.
        if function.has_attribute(Slot::Function, "optnone") {
            function.remove_attribute(Slot::Function, "optnone");
            function.remove_attribute(Slot::Function, "noinline");
        }
    }
    module.run_passes("function(lower-invoke,sccp,unreachableblockelim)", None)?;
    definitions(module).for_each(Value::detach);
    Ok(module.run_passes("globaldce", None)?)
}

/// Gives each entry a kernel that calls it.
pub fn add_kernels(
    module: &mut Module<'_>,
    marks: &Marks,
    source: &Source,
    symbols: &mut Vec<Symbol>,
) -> Result<(), Error> {
    let mut text = String::from("declare ptr @__lockstep_local_memory()\n");
    let (mut roots, mut errors) = (FxHashSet::default(), Vec::new());
    for kernel in &marks.kernels {
        let Some(entry) = module.function(&kernel.entry) else { continue };
        let attributes = Attributes::of(entry, marks, source.sub_group_size);
        let attributes = attributes.unwrap_or_else(|error| {
            errors.push(*error);
            Attributes::default()
        });
        attributes.warnings.iter().for_each(source.warn);
        if roots.insert(&kernel.entry) {
            text += &format!("declare void @{}(ptr)\n", quoted(&kernel.entry));
        }
        roots.insert(&kernel.copy);
        text += &definition(kernel, &attributes, source.flushes_denormals);
        let (record, name) = (kernel.record.clone(), kernel.name.clone());
        symbols.push(Symbol::Kernel { record, name, aspects: attributes.aspects });
    }
    if !errors.is_empty() {
        return Err(Error::Rules(errors));
    }
    module.link(module.context().parse_text(&text)?)?;
    for function in roots.into_iter().filter_map(|name| module.function(name)) {
        function.set_linkage(Linkage::Internal);
    }
    Ok(())
}

fn definition(kernel: &Kernel, attributes: &Attributes, flushes_denormals: bool) -> String {
    let Kernel { size, align, fields, .. } = kernel;
    let mut marks = format!("{} {}", attributes.metadata, Field::metadata(fields));
    if flushes_denormals {
        let (name, text) = lockstep_module::FLUSHING;
        marks.insert_str(0, &format!(" \"{name}\"=\"{text}\""));
    }
    let mut accessor = "";
    if attributes.is_explicit {
        marks += " !lockstep.explicit !{}";
        // The rules count a local accessor that is only captured as one that is used.
        if fields.iter().any(|field| field.kind == FieldKind::LocalAccessor) {
            accessor = "call ptr @__lockstep_local_memory()\n";
        }
    }
    let (name, entry) = (quoted(&kernel.name), quoted(&kernel.entry));
    format!(
        "define weak_odr spir_kernel void @{name}(ptr byval([{size} x i8]) align {align} \
         %captures, ptr addrspace(3) %local_memory){marks} {{\n\
         call void @{entry}(ptr %captures)\n{accessor}ret void\n}}\n"
    )
}

/// A name as LLVM's text takes it.
pub fn quoted(name: &str) -> String {
    format!("\"{}\"", name.bytes().map(|byte| format!("\\{byte:02X}")).collect::<String>())
}
