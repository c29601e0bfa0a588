//! Cuts a copy of a file down to its device module.

use std::collections::VecDeque;
use std::hash::BuildHasher;

use lockstep_llvm::{Linkage, Module, Slot, Value, ValueKind};
use lockstep_module::{Field, FieldKind, LAYOUT, Unit, container};
use rustc_hash::{FxBuildHasher, FxHashSet};

use crate::diagnostic::Place;
use crate::marks::{Kernel, Marks};
use crate::rules::{self, Checker, Root};
use crate::{Diagnostic, Error, Source, c_library, fields, fold_side, variables};

/// Asked for by a kernel that no device can run, so that only its own launch fails.
const IMPOSSIBLE_ASPECT: u64 = 1 << 63;

/// A file's device code, and what the host needs to know of it.
pub struct Image {
    pub binary: Vec<u8>,
    pub symbols: Vec<Symbol>,
    pub exports: Vec<String>,
}

/// `host` and `entry` are names in the host's module; `name` is one in the device module.
pub enum Symbol {
    Kernel { entry: String, size: u64, name: String, aspects: u64 },
    Global { host: String, name: String },
    Constant { host: String, id: u32 },
    Import { name: String, if_missing: Diagnostic },
}

/// Fails if there are `errors` already, but not before it has found the rest.
pub fn build(module: Module<'_>, source: &Source, errors: Vec<Diagnostic>) -> Result<Image, Error> {
    let marks = Marks::take(&module);
    let exports: Vec<String> = marks.exports(&module).map(Value::name).collect();
    let maps: Vec<_> = marks.kernels.iter().map(|it| fields::of_captures(&module, it)).collect();
    let kernel_roots = marks.kernels.iter().flat_map(|kernel| [&kernel.entry, &kernel.copy]);
    let roots: Vec<&String> = kernel_roots.chain(&exports).collect();
    fold_side(&module, true);
    prune(&module, &roots)?;
    if c_library::resolve(&module, &marks, source)? {
        prune(&module, &roots)?;
    }

    let mut checker = Checker::new(&marks, errors);
    let kernels = marks.kernels.iter().flat_map(|Kernel { entry, copy, name, .. }| {
        [(entry, Root::Kernel(name)), (copy, Root::Captures(name))]
    });
    for (name, root) in kernels.chain(exports.iter().map(|name| (name, Root::Export))) {
        module.function(name).into_iter().for_each(|function| checker.check(function, root));
    }
    if !checker.errors.is_empty() {
        return Err(Error::Rules(checker.errors));
    }

    let mut symbols = variables::convert(&module, &marks, FxBuildHasher.hash_one(source.host))?;
    let imports = checker.imports.into_iter();
    symbols.extend(imports.map(|(name, if_missing)| Symbol::Import { name, if_missing }));
    module.set_triple("spir64-unknown-unknown");
    module.set_layout(LAYOUT);
    add_kernels(&module, &marks, &maps, &mut symbols)?;
    rules::check_kernels(&module)?;
    module.run_passes("globaldce,strip-nonlinetable-debuginfo", None)?;
    symbols.retain(|symbol| match symbol {
        Symbol::Global { host, .. } | Symbol::Constant { host, .. } => {
            module.variable(host).is_some()
        }
        _ => true,
    });
    let mut unit = Unit::from_bitcode(module.to_bitcode())?;
    // Code that calls into other files cannot be finished before they are linked.
    let is_whole = !symbols.iter().any(|symbol| matches!(symbol, Symbol::Import { .. }));
    if let Some(precompile) = source.precompile.filter(|_| is_whole) {
        unit = precompile(unit).map_err(Error::Precompile)?;
    }
    Ok(Image { binary: container::write(container::Kind::Object, &[unit]), symbols, exports })
}

/// Keeps what the roots reach when nothing throws.
fn prune(module: &Module<'_>, roots: &[&String]) -> Result<(), Error> {
    for list in ["llvm.global_ctors", "llvm.global_dtors", "llvm.used", "llvm.compiler.used"] {
        module.variable(list).into_iter().for_each(Value::erase_variable);
    }
    for alias in module.aliases() {
        alias.replace_uses(alias.operand(0));
        alias.set_linkage(Linkage::Internal);
    }
    let definitions =
        || module.functions().chain(module.variables()).filter(|g| !g.is_declaration());
    definitions().for_each(|global| global.set_linkage(Linkage::Internal));
    for root in roots.iter().filter_map(|name| module.function(name)) {
        root.set_linkage(Linkage::Shared);
    }
    module.run_passes("globaldce", None)?;
    for function in module.functions() {
        function.remove_attribute(Slot::Function, "optnone");
    }
    module.run_passes("function(lower-invoke,sccp,unreachableblockelim)", None)?;
    definitions().for_each(Value::detach);
    Ok(module.run_passes("globaldce", None)?)
}

/// Gives each entry a kernel that calls it, with the attributes of the functions that it reaches.
fn add_kernels(
    module: &Module<'_>,
    marks: &Marks,
    maps: &[Vec<Field>],
    symbols: &mut Vec<Symbol>,
) -> Result<(), Error> {
    let mut text = String::from("declare ptr @__lockstep_local_memory()\n");
    let (mut names, mut entries) = (FxHashSet::default(), Vec::new());
    for (Kernel { entry, copy, name, size, align, .. }, map) in marks.kernels.iter().zip(maps) {
        let numbered = (1..).map(|number| format!("{name}.{number}"));
        let mut candidates = std::iter::once(name.clone()).chain(numbered);
        let name = candidates.find(|name| names.insert(name.clone())).unwrap_or_default();
        let (mut metadata, aspects) = attributes(module.function(entry), marks);
        metadata += &format!(" {}", Field::metadata(map));
        let mut accessor = "";
        if module.function(entry).is_some_and(|entry| is_explicit(entry, marks)) {
            metadata += " !lockstep.explicit !{}";
            // The rules count a local accessor that is only captured as one that is used.
            if map.iter().any(|field| field.kind == FieldKind::LocalAccessor) {
                accessor = "call ptr @__lockstep_local_memory()\n";
            }
        }
        let (quoted_name, quoted_entry) = (quoted(&name), quoted(entry));
        if !entries.contains(&entry) {
            text += &format!("declare void @{quoted_entry}(ptr)\n");
        }
        text += &format!(
            "define weak_odr spir_kernel void @{quoted_name}(ptr byval([{size} x i8]) \
             align {align} %captures, ptr addrspace(3) %local_memory){metadata} {{\n\
             call void @{quoted_entry}(ptr %captures)\n{accessor}ret void\n}}\n"
        );
        symbols.push(Symbol::Kernel { entry: entry.clone(), size: *size, name, aspects });
        entries.extend([entry, copy]);
    }
    module.link(module.context().parse_text(&text)?)?;
    for function in entries.into_iter().filter_map(|name| module.function(name)) {
        function.set_linkage(Linkage::Internal);
    }
    Ok(())
}

/// A kernel's metadata, and the aspects that it asks for. The outermost attribute of a kind wins.
fn attributes(entry: Option<Value<'_>>, marks: &Marks) -> (String, u64) {
    let (mut pending, mut reached) = (VecDeque::from_iter(entry), Vec::new());
    let mut seen = FxHashSet::default();
    while let Some(function) = pending.pop_front() {
        let callees = function.instructions().filter_map(Value::callee);
        pending.extend(callees.filter(|&f| f.kind() == ValueKind::Function && seen.insert(f)));
        reached.push(function);
    }
    let find = |name| reached.iter().find_map(|&function| marks.annotation(function, name));
    let asked = find("device_has").unwrap_or_default().iter();
    let mut aspects = asked.fold(0, |all, &aspect| all | 1 << aspect.min(63));
    let mut metadata = String::new();
    for (name, kind) in [
        ("reqd_work_group_size", "reqd_work_group_size"),
        ("work_group_size_hint", "work_group_size_hint"),
        ("reqd_sub_group_size", "intel_reqd_sub_group_size"),
    ] {
        match find(name) {
            Some(&[size])
                if name.contains("sub_group") && (!size.is_power_of_two() || size > 64) =>
            {
                aspects |= IMPOSSIBLE_ASPECT;
            }
            Some(sizes) => {
                let sizes: Vec<_> = sizes.iter().rev().map(|size| format!("i64 {size}")).collect();
                metadata += &format!(" !{kind} !{{{}}}", sizes.join(", "));
            }
            None => {}
        }
    }
    (metadata, aspects)
}

/// Whether the first function of the user's that an entry comes to is marked as ESIMD.
fn is_explicit(entry: Value<'_>, marks: &Marks) -> bool {
    let (mut pending, mut seen) = (vec![entry], FxHashSet::default());
    while let Some(function) = pending.pop() {
        if marks.annotation(function, "sycl_explicit_simd").is_some() {
            return true;
        } else if !function.instructions().find_map(Place::of).is_some_and(|at| at.is_users) {
            let callees = function.instructions().filter_map(Value::callee);
            pending.extend(callees.filter(|&f| f.kind() == ValueKind::Function && seen.insert(f)));
        }
    }
    false
}

fn quoted(name: &str) -> String {
    format!("\"{}\"", name.bytes().map(|byte| format!("\\{byte:02X}")).collect::<String>())
}
