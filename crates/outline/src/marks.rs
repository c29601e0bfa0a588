//! Reads what `include/lockstep/compiler.hpp` says about a file.
//!
//! Marks name things rather than point to them, since passes erase what is not needed.

use lockstep_llvm::{Linkage, Module, Value, ValueKind};
use rustc_hash::FxHashMap;

/// One call to `__lockstep_outline`.
pub struct Kernel {
    pub record: String,
    pub entry: String,
    pub copy: String,
    /// A function that shows the type of the function object.
    pub layout: String,
    /// The stable name of its name type.
    pub name: String,
    pub size: u64,
    pub align: u64,
}

#[derive(Default)]
pub struct Marks {
    pub kernels: Vec<Kernel>,
    /// By the name of a function or a variable, each annotation's name and numbers.
    annotations: FxHashMap<String, Vec<(String, Vec<u64>)>>,
}

impl Marks {
    /// Removes the marks from a module, where they would keep dead code alive.
    pub fn take(module: &Module<'_>) -> Self {
        let mut marks = Self::default();
        let calls = module.function("__lockstep_outline").map(Value::users).unwrap_or_default();
        for call in calls.into_iter().rev() {
            marks.kernels.extend(read_kernel(call));
            call.erase();
        }
        if let Some(list) = module.variable("llvm.global.annotations") {
            for entry in list.initializer().into_iter().flat_map(Value::operands) {
                if let Some(annotation) = read_annotation(entry) {
                    marks.annotations.entry(entry.operand(0).name()).or_default().push(annotation);
                }
            }
            list.erase_variable();
        }
        marks
    }

    /// The numbers of an annotation, if a function or a variable has it.
    pub fn annotation(&self, global: Value<'_>, wanted: &str) -> Option<&[u64]> {
        let mut annotations = self.annotations.get(&global.name())?.iter();
        annotations.find(|(name, _)| name == wanted).map(|(_, numbers)| &numbers[..])
    }

    /// The functions that other files' device code may call and cannot define for itself.
    pub fn exports<'c>(&self, module: &Module<'c>) -> impl Iterator<Item = Value<'c>> {
        module.functions().filter(|&function| {
            !function.is_declaration()
                && matches!(function.linkage(), Linkage::Exported | Linkage::Shared)
                && self.annotation(function, "external").is_some()
        })
    }
}

fn read_kernel(call: Value<'_>) -> Option<Kernel> {
    let arguments: Vec<_> = call.arguments().collect();
    let [record, entry, copy, layout, name, size, align] = arguments[..] else {
        return None;
    };
    Some(Kernel {
        record: record.name(),
        entry: entry.name(),
        copy: copy.name(),
        layout: layout.name(),
        name: read_string(name)?,
        size: size.as_unsigned()?,
        align: align.as_unsigned()?,
    })
}

/// An entry is a global, a text, a file, a line and the arguments.
fn read_annotation(entry: Value<'_>) -> Option<(String, Vec<u64>)> {
    let name = read_string(entry.member(1)?)?.strip_prefix("lockstep.")?.to_owned();
    let numbers = entry.member(4).and_then(content).map(|arguments| {
        (0..arguments.ty().member_count() as u32)
            .filter_map(|index| arguments.member(index)?.as_unsigned())
            .collect()
    });
    Some((name, numbers.unwrap_or_default()))
}

fn read_string(pointer: Value<'_>) -> Option<String> {
    let bytes = content(pointer)?.as_bytes()?.strip_suffix(b"\0")?;
    Some(String::from_utf8_lossy(bytes).into())
}

fn content(pointer: Value<'_>) -> Option<Value<'_>> {
    (pointer.kind() == ValueKind::Variable).then(|| pointer.initializer())?
}
