//! Reads what `include/lockstep/compiler.hpp` says about a file.
//!
//! Marks name things rather than point to them, since passes erase what is not needed.

use lockstep_llvm::{Linkage, Module, Value, ValueKind};
use lockstep_module::Field;
use rustc_hash::FxHashMap;

use crate::diagnostic::Location;
use crate::fields;

const ANNOTATIONS: &str = "llvm.global.annotations";

/// One call to `__lockstep_outline`.
#[derive(Clone, Default)]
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
    /// The map of the function object.
    pub fields: Vec<Field>,
}

/// An attribute of a function or a variable.
#[derive(Clone)]
pub struct Annotation {
    pub name: String,
    pub numbers: Vec<u64>,
    pub place: Option<Location>,
}

#[derive(Clone, Default)]
pub struct Marks {
    pub kernels: Vec<Kernel>,
    /// The file is CUDA or HIP.
    pub is_cuda: bool,
    /// By the name of a function or a variable.
    annotations: FxHashMap<String, Vec<Annotation>>,
}

impl Marks {
    /// Removes the marks from a module, where they would keep dead code alive.
    pub fn take(module: &mut Module<'_>) -> Self {
        let mut marks = Self::default();
        let calls = module.function("__lockstep_outline").map(Value::users).unwrap_or_default();
        for call in calls.into_iter().rev() {
            marks.kernels.extend(read_kernel(module, call));
            call.erase();
        }
        if let Some(list) = module.variable(ANNOTATIONS) {
            for entry in list.initializer().into_iter().flat_map(Value::operands) {
                if let Some(annotation) = read_annotation(entry) {
                    marks.annotations.entry(entry.operand(0).name()).or_default().push(annotation);
                }
            }
        }
        module.erase_variable(ANNOTATIONS);
        marks
    }

    /// The annotations of a function or a variable that have this name.
    pub fn annotations<'a, 'b>(
        &'a self,
        global: Value<'_>,
        name: &'b str,
    ) -> impl Iterator<Item = &'a Annotation> + use<'a, 'b> {
        let all = self.annotations.get(&global.name()).into_iter().flatten();
        all.filter(move |annotation| annotation.name == name)
    }

    /// Lets a function or a variable cross files.
    pub fn add_external(&mut self, global: Value<'_>) {
        let annotation = Annotation { name: "external".into(), numbers: Vec::new(), place: None };
        self.annotations.entry(global.name()).or_default().push(annotation);
    }

    /// The first of those.
    pub fn annotation(&self, global: Value<'_>, name: &str) -> Option<&Annotation> {
        self.annotations(global, name).next()
    }

    /// The functions that other files' device code may call and cannot define for itself. A
    /// constructor or a destructor has a second name, which is an alias.
    pub fn exports(&self, module: &Module<'_>) -> Vec<String> {
        let functions = module.functions().map(|function| (function, function));
        let aliases = module.aliases().map(|alias| (alias, alias.operand(0)));
        let is_export = |&(global, function): &(Value<'_>, Value<'_>)| {
            matches!(global.linkage(), Linkage::Exported | Linkage::Shared)
                && self.annotation(function, "external").is_some()
                && !function.is_declaration()
        };
        functions.chain(aliases).filter(is_export).map(|(global, _)| global.name()).collect()
    }
}

fn read_kernel<'c>(module: &'c Module<'c>, call: Value<'c>) -> Option<Kernel> {
    let arguments: Vec<_> = call.arguments().collect();
    let [record, entry, copy, layout, name, size, align] = arguments[..] else {
        return None;
    };
    let size = size.as_unsigned()?;
    Some(Kernel {
        record: record.name(),
        entry: entry.name(),
        copy: copy.name(),
        layout: layout.name(),
        name: read_string(name)?,
        size,
        fields: fields::of_captures(module, layout, size),
        align: align.as_unsigned()?,
    })
}

/// An entry is a global, a text, a file, a line and the arguments.
fn read_annotation(entry: Value<'_>) -> Option<Annotation> {
    let name = read_string(entry.member(1)?)?.strip_prefix("lockstep.")?.to_owned();
    let numbers = entry.member(4).and_then(content).map(|arguments| {
        (0..arguments.ty().member_count() as u32)
            .filter_map(|index| number(arguments.member(index)?))
            .collect()
    });
    let (path, line) = (read_string(entry.member(2)?), entry.member(3)?.as_unsigned()?);
    let place = path.map(|path| Location::on_line(&path, line));
    Some(Annotation { name, numbers: numbers.unwrap_or_default(), place })
}

/// An attribute's has 128 bits, so that a negative one can be told from a large one. It gives 0.
fn number(constant: Value<'_>) -> Option<u64> {
    let words = constant.as_words()?;
    Some(if words[1..].iter().all(|&word| word == 0) { words[0] } else { 0 })
}

fn read_string(pointer: Value<'_>) -> Option<String> {
    let bytes = content(pointer)?.as_bytes()?.strip_suffix(b"\0")?;
    Some(String::from_utf8_lossy(bytes).into())
}

fn content(pointer: Value<'_>) -> Option<Value<'_>> {
    (pointer.kind() == ValueKind::Variable).then(|| pointer.initializer())?
}
