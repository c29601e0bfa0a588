//! Where CUDA's variables live.
//!
//! | Variable | In the device module |
//! |---|---|
//! | `__device__`, `__constant__` | One of the program's, which the host may know by name |
//! | `__shared__` | Local; or the launch's local memory, if it is `extern` |
//! | `__managed__` | Behind a pointer that the library sets, as on the host |

use lockstep_llvm::{Builder, Linkage, Module, Opcode, TypeKind, Value, ValueKind};
use lockstep_module::readable;

use super::entries::Entry;
use super::{CudaOptions, SymbolKind};
use crate::device::Symbol;
use crate::variables::{GLOBAL_HEADER_BYTES, LOCAL_SPACE, add_global_header, set_host_name};
use crate::{Diagnostic, Error};

const MANAGED_SECTION: &str = "lockstep.managed";
/// Starts the names of what the headers declare, and the library fills in.
const STATE_PREFIX: &str = "__lockstep_cuda_";

const GLOBAL_SPACE: u32 = 1;
const CONSTANT_SPACE: u32 = 2;
/// `nvptx64`'s number for constant memory is `spir64`'s for any.
const NVPTX_CONSTANT_SPACE: u32 = 4;

/// Connects the variables that both sides know.
pub fn share(
    host: &mut Module<'_>,
    module: &mut Module<'_>,
    entries: &[Entry],
    options: CudaOptions,
) -> Result<Vec<Symbol>, Error> {
    let mut symbols = Vec::new();
    for entry in entries.iter().filter(|entry| !entry.is_kernel) {
        unite_names(module, &entry.device);
        symbols.extend(connect(host, module, entry, options)?);
    }
    for side in [&*host, &*module] {
        managed(side).try_for_each(|variable| redirect(side, variable))?;
    }
    for name in managed(host).map(Value::name).collect::<Vec<_>>() {
        host.erase_variable(&name);
    }
    Ok(symbols)
}

/// Clang lengthens the name of a file's own variable once it has seen the host use it. Code that it
/// wrote before then has the short one.
fn unite_names(module: &mut Module<'_>, name: &str) {
    let Some((short, _)) = name.split_once("__static__") else { return };
    let is_defined = |name| module.variable(name).is_some_and(|it| !it.is_declaration());
    let (kept, other) = if is_defined(name) { (name, short) } else { (short, name) };
    module.replace_global(other, |module, old| module.variable(kept).unwrap_or(old));
    if module.variable(kept).is_some() {
        module.erase_variable(other);
    }
    module.variable(kept).into_iter().for_each(|variable| variable.set_name(name));
}

fn connect(
    host: &Module<'_>,
    module: &Module<'_>,
    entry: &Entry,
    options: CudaOptions,
) -> Result<Option<Symbol>, Error> {
    let variable = module.variable(&entry.device).filter(|it| !it.is_declaration());
    let Some((variable, shadow)) = variable.zip(host.variable(&entry.host)) else {
        return Ok(None);
    };
    if !options.is_relocatable {
        shadow.leave_section_group();
        shadow.set_linkage(Linkage::Internal);
    }
    if variable.section() != MANAGED_SECTION {
        set_host_name(module, variable, &entry.device);
        variable.set_externally_initialized();
        let (host, name) = (entry.host.clone(), entry.device.clone());
        return Ok(Some(Symbol::Cuda { kind: SymbolKind::Variable, host, name }));
    }
    let name = header_name(variable);
    let header = add_global_header(module, &name);
    header.set_name(&name);
    header.set_linkage(Linkage::Shared);
    let record = add_record(host, shadow, &lockstep_module::plain_bytes(module, variable)?);
    let is_private = shadow.linkage() == Linkage::Internal;
    record.set_linkage(if is_private { Linkage::Internal } else { Linkage::Shared });
    Ok(Some(Symbol::Cuda { kind: SymbolKind::Managed, host: record.name(), name }))
}

/// One that only this file's device code uses is left as any other.
fn managed<'c>(module: &'c Module<'c>) -> impl Iterator<Item = Value<'c>> {
    let is_shared =
        |it: Value<'_>| it.is_declaration() || module.variable(&header_name(it)).is_some();
    module.variables().filter(move |&it| it.section() == MANAGED_SECTION && is_shared(it))
}

fn header_name(managed: Value<'_>) -> String {
    format!("{}.managed", managed.name())
}

/// A `lockstep_global` with its first value.
fn add_record<'c>(host: &'c Module<'c>, shadow: Value<'c>, value: &[u8]) -> Value<'c> {
    let context = host.context();
    let sizes = [value.len() as u64, GLOBAL_HEADER_BYTES];
    let [size, offset] = sizes.map(|bytes| context.int(64).constant(bytes as i64));
    let content = context.record(&[context.pointer(0).zero(), size, offset, context.bytes(value)]);
    let record = host.add_variable(&header_name(shadow), content.ty(), 0);
    record.set_initializer(content);
    record.set_align(8);
    record
}

/// Makes the uses of a managed variable follow the pointer in its header.
fn redirect<'c>(module: &'c Module<'c>, managed: Value<'c>) -> Result<(), Error> {
    let (name, pointer) = (header_name(managed), module.context().pointer(0));
    let header = module.variable(&name).unwrap_or_else(|| module.add_variable(&name, pointer, 0));
    if replace_in_functions(managed, &|b| b.load(pointer, header, 8)) {
        return Ok(());
    }
    let message = format!("the address of `{}` is no constant", readable(&managed.name()));
    Err(Error::Rules(vec![Diagnostic::at("managed variable", message, None)]))
}

/// The names of the variables that the library may look for.
pub fn known_to_host(module: &Module<'_>) -> Vec<String> {
    let kind = module.context().metadata_kind("lockstep.host_name");
    module.variables().filter(|it| it.metadata(kind).is_some()).map(Value::name).collect()
}

/// Moves each variable to where a device module has its kind.
pub fn place(module: &mut Module<'_>) {
    for name in module.variables().map(Value::name).collect::<Vec<_>>() {
        let Some(variable) = module.variable(&name) else { continue };
        match variable.ty().kind() {
            _ if name.starts_with(STATE_PREFIX) => {
                variable.set_initializer(variable.content_type().zero());
                set_host_name(module, variable, &name);
                move_to(module, &name, GLOBAL_SPACE);
            }
            TypeKind::Pointer(LOCAL_SPACE) if variable.is_declaration() => {
                let ty = module.context().pointer(0).function(&[]);
                let local_memory = module.declare("__lockstep_local_memory", ty);
                replace_in_functions(variable, &|b| b.call(local_memory, &[]));
            }
            TypeKind::Pointer(NVPTX_CONSTANT_SPACE) => move_to(module, &name, CONSTANT_SPACE),
            _ => {}
        }
    }
}

fn move_to(module: &mut Module<'_>, name: &str, space: u32) {
    const MOVED: &str = "lockstep.moved";
    module.replace_global(name, |module, old| {
        let new = module.add_variable(MOVED, old.content_type(), space);
        if let Some(content) = old.initializer() {
            new.set_initializer(content);
            new.set_linkage(old.linkage());
        }
        if space == CONSTANT_SPACE {
            new.set_read_only();
        }
        let host_name = module.context().metadata_kind("lockstep.host_name");
        if old.metadata(host_name).is_some() {
            set_host_name(module, new, name);
            new.set_externally_initialized();
        }
        new.set_align(old.align().max(module.layout().align(old.content_type())));
        new.cast_space(old.ty())
    });
    module.erase_variable(name);
    module.variable(MOVED).into_iter().for_each(|new| new.set_name(name));
}

/// Has each function compute the address of a variable as it starts. False if data holds it too.
fn replace_in_functions<'c>(
    variable: Value<'c>,
    address: &dyn Fn(&Builder<'c>) -> Value<'c>,
) -> bool {
    let (mut pending, mut is_complete) = (vec![variable], true);
    while let Some(constant) = pending.pop() {
        for user in constant.users() {
            match user.kind() {
                ValueKind::Expression => pending.push(user),
                ValueKind::Instruction => {
                    let mut code = user.block().function().instructions();
                    let start = code.find(|inst| !inst.is(Opcode::Alloca)).unwrap_or(user);
                    match compute(&Builder::before(start), constant, variable, address) {
                        Some(value) => user.replace_operand(constant, value),
                        None => is_complete = false,
                    }
                }
                _ => is_complete &= user.users().into_iter().all(is_compilers_list),
            }
        }
    }
    is_complete
}

fn compute<'c>(
    b: &Builder<'c>,
    constant: Value<'c>,
    variable: Value<'c>,
    address: &dyn Fn(&Builder<'c>) -> Value<'c>,
) -> Option<Value<'c>> {
    match constant.kind() {
        _ if constant == variable => Some(b.cast(Opcode::SpaceCast, address(b), variable.ty())),
        ValueKind::Expression => {
            let operands = constant.operands().map(|it| compute(b, it, variable, address));
            b.repeat(constant, &operands.collect::<Option<Vec<_>>>()?)
        }
        _ => Some(constant),
    }
}

/// Whether a variable only keeps others from being dropped.
fn is_compilers_list(variable: Value<'_>) -> bool {
    ["llvm.", "__clang_"].iter().any(|prefix| variable.name().starts_with(prefix))
}
