//! The variables that device code names, and the form that each takes in a device module.

use lockstep_llvm::{Linkage, Module, Opcode, Type, TypeKind, Value};

use crate::device::Symbol;
use crate::marks::Marks;
use crate::{Error, fields, virtual_tables};

pub const LOCAL_SPACE: u32 = 3;
/// The name of a new variable, until the one that it replaces is gone.
const CONVERTED: &str = "lockstep.converted";
/// The size of `lockstep_global`.
pub const GLOBAL_HEADER_BYTES: u64 = 24;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// A constant or one of CUDA's variables, which is copied.
    Plain,
    /// A table of virtual functions.
    Virtual,
    GroupLocal,
    Specialized,
    DeviceGlobal,
    Mutable,
    Undefined,
}

pub fn role(variable: Value<'_>, marks: &Marks) -> Role {
    let mut first_words = std::iter::successors(variable.initializer(), |value| value.member(0));
    match () {
        () if marks.annotation(variable, "local").is_some() => Role::GroupLocal,
        () if is_work_group_static(variable.content_type()) => Role::GroupLocal,
        () if marks.annotation(variable, "constant").is_some() => Role::Specialized,
        () if virtual_tables::is_table(variable) => Role::Virtual,
        () if first_words.any(|word| word.name() == "__lockstep_global") => Role::DeviceGlobal,
        // One that another file defines can only be known by its type.
        () if variable.is_declaration() && is_device_global_type(variable) => Role::DeviceGlobal,
        () if marks.is_cuda && !variable.is_declaration() => Role::Plain,
        () if marks.is_cuda => Role::Undefined,
        () if !variable.is_read_only() || variable.is_thread_local() => Role::Mutable,
        () if variable.is_declaration() => Role::Undefined,
        () => Role::Plain,
    }
}

/// Whether it is a `work_group_static` or an array of them, which lies in local memory wherever it
/// is declared.
fn is_work_group_static(ty: Type<'_>) -> bool {
    const CLASS: &str = "class.sycl::ext::oneapi::experimental::work_group_static";
    match ty.kind() {
        TypeKind::Array(_) => is_work_group_static(ty.member(0)),
        _ => ty.struct_name().is_some_and(|name| fields::is_instance(&name, CLASS)),
    }
}

/// Gives each `work_group_static` of block scope one variable for all calls of its function.
fn share_block_variables(module: &Module<'_>) {
    let instructions = module.functions().flat_map(Value::instructions);
    let is_shared =
        |it: &Value<'_>| it.is(Opcode::Alloca) && is_work_group_static(it.allocated_type());
    for private in instructions.filter(is_shared).collect::<Vec<_>>() {
        let ty = private.allocated_type();
        let shared = module.add_variable(&private.name(), ty, LOCAL_SPACE);
        shared.set_initializer(ty.undefined());
        shared.set_linkage(Linkage::Internal);
        shared.set_align(private.align());
        let is_lifetime = |user: &Value<'_>| {
            user.callee().is_some_and(|callee| callee.name().starts_with("llvm.lifetime."))
        };
        private.users().into_iter().filter(is_lifetime).for_each(Value::erase);
        private.replace_uses(shared.cast_space(private.ty()));
        private.erase();
    }
}

fn is_device_global_type(variable: Value<'_>) -> bool {
    let ty = variable.content_type().to_string();
    ty.split(" = ").next().is_some_and(|name| name.contains("::device_global"))
}

/// Rewrites the variables that are not plain copies. `file_id` keeps names apart when the modules
/// of several files are linked. `has_targets` says whether anything is called through a pointer.
pub fn convert(
    module: &mut Module<'_>,
    marks: &Marks,
    file_id: u64,
    has_targets: bool,
) -> Result<Vec<Symbol>, Error> {
    let mut symbols = Vec::new();
    for host in module.variables().map(Value::name).collect::<Vec<_>>() {
        let Some(variable) = module.variable(&host) else { continue };
        let (context, ty) = (module.context(), variable.content_type());
        let define = |ty, space, content| {
            let new = module.add_variable("", ty, space);
            new.set_initializer(content);
            new.set_linkage(Linkage::Internal);
            new
        };
        let new = match role(variable, marks) {
            Role::Plain | Role::Mutable | Role::Undefined => continue,
            Role::Virtual => {
                let words = virtual_tables::as_numbers(module, variable);
                // An object may outlive the kernel that made it, and a constant would not.
                if has_targets {
                    define(words.ty(), 0, words)
                } else {
                    module.add_constant("", words)
                }
            }
            Role::GroupLocal => define(ty, LOCAL_SPACE, ty.undefined()),
            Role::Specialized => {
                let bytes = lockstep_module::plain_bytes(module, variable)?;
                let (new, id) = (module.add_constant("", context.bytes(&bytes)), symbols.len());
                let node = context.node(&[context.int(32).constant(id as i64)]);
                new.set_metadata(context.metadata_kind("lockstep.constant"), Some(node));
                symbols.push(Symbol::Constant { host: host.clone(), id: id as u32 });
                new
            }
            Role::DeviceGlobal => {
                let name = format!("{host}.{file_id:x}");
                let new = add_global_header(module, &name);
                symbols.push(Symbol::Global { host: host.clone(), name });
                new
            }
        };
        new.set_align(variable.align().max(module.layout().align(ty)));
        new.set_name(CONVERTED);
        module.replace_global(&host, |module, old| {
            module.variable(CONVERTED).map_or(old, |new| new.cast_space(old.ty()))
        });
        module.erase_variable(&host);
        module.variable(CONVERTED).into_iter().for_each(|new| new.set_name(&host));
    }
    share_block_variables(module);
    Ok(symbols)
}

/// Adds the copy of a `lockstep_global` that the library knows by this name.
pub fn add_global_header<'c>(module: &'c Module<'c>, name: &str) -> Value<'c> {
    let header = module.context().int(8).array(GLOBAL_HEADER_BYTES);
    let variable = module.add_variable("", header, 0);
    variable.set_initializer(header.zero());
    variable.set_linkage(Linkage::Internal);
    variable.set_align(8);
    set_host_name(module, variable, name);
    variable
}

/// Lets the library find a variable by a name.
pub fn set_host_name<'c>(module: &'c Module<'c>, variable: Value<'c>, name: &str) {
    let context = module.context();
    let node = context.node(&[context.string(name)]);
    variable.set_metadata(context.metadata_kind("lockstep.host_name"), Some(node));
}
