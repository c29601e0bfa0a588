//! Maps a kernel's captures, from the type of its function object.

use lockstep_llvm::{Module, Opcode, Value};
use lockstep_module::{Field, FieldKind};

/// The classes of the SYCL headers that the library must find among the captures.
const CLASSES: [(&str, FieldKind); 3] = [
    ("struct.sycl::detail::accessor_data", FieldKind::AccessorData),
    ("struct.sycl::detail::binding", FieldKind::AccessorBinding),
    ("class.sycl::detail::local_storage", FieldKind::LocalAccessor),
];

/// The fields of a function object of `size` bytes, which `layout` steps over.
pub fn of_captures<'c>(module: &'c Module<'c>, layout: Value<'c>, size: u64) -> Vec<Field> {
    let step = layout.instructions().filter(|inst| inst.is(Opcode::ElementPtr)).last();
    match step {
        Some(step) => Field::of_type(module.layout(), step.indexed_type(), &kind_of_class),
        None => vec![Field { offset: 0, size: size as u32, kind: FieldKind::Opaque }],
    }
}

/// LLVM tells a template's instances apart by a suffix after a dot.
fn kind_of_class(name: &str) -> Option<FieldKind> {
    let is_named = |class: &str| {
        let suffix = name.strip_prefix(class);
        suffix.is_some_and(|suffix| suffix.is_empty() || suffix.starts_with('.'))
    };
    CLASSES.iter().find(|(class, _)| is_named(class)).map(|&(_, kind)| kind)
}
