//! Maps a kernel's captures, from the type of its function object.

use lockstep_llvm::{Module, Opcode, Value};
use lockstep_module::{Field, FieldKind};

/// The classes of the SYCL headers that the library must find among the captures.
const CLASSES: [(&str, FieldKind); 5] = [
    ("struct.sycl::detail::accessor_data", FieldKind::AccessorData),
    ("struct.sycl::detail::binding", FieldKind::AccessorBinding),
    ("class.sycl::detail::local_storage", FieldKind::LocalAccessor),
    ("struct.lockstep_image", FieldKind::Mode),
    ("struct.sycl::detail::sampler_mode", FieldKind::Mode),
];

/// The fields of a function object of `size` bytes, which `layout` steps over.
pub fn of_captures<'c>(module: &'c Module<'c>, layout: Value<'c>, size: u64) -> Vec<Field> {
    let step = layout.instructions().filter(|inst| inst.is(Opcode::ElementPtr)).last();
    match step {
        Some(step) => Field::of_type(module.layout(), step.indexed_type(), &kind_of_class),
        None => vec![Field { offset: 0, size: size as u32, kind: FieldKind::Opaque }],
    }
}

fn kind_of_class(name: &str) -> Option<FieldKind> {
    CLASSES.iter().find(|(class, _)| is_instance(name, class)).map(|&(_, kind)| kind)
}

/// LLVM tells a template's instances apart by a suffix after a dot.
pub fn is_instance(name: &str, class: &str) -> bool {
    name.strip_prefix(class).is_some_and(|suffix| suffix.is_empty() || suffix.starts_with('.'))
}
