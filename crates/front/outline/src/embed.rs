//! Writes a device module into the host's, as the records of `include/lockstep/image.h`.

use lockstep_llvm::{Linkage, Module, Value};

use crate::device::{Image, Symbol};
use crate::variables::GLOBAL_HEADER_BYTES;
use crate::{Error, imports};

const VERSION: i64 = 1;
const MODULE: &str = "lockstep.module";

/// Priority 101 is the earliest that is not the system's, so users' static objects can launch.
const REGISTRATION: &str = r#"
@lockstep.module = external global i8
@llvm.global_ctors = appending global [1 x {i32, ptr, ptr}]
    [{i32, ptr, ptr} {i32 101, ptr @lockstep.register, ptr null}]
@llvm.global_dtors = appending global [1 x {i32, ptr, ptr}]
    [{i32, ptr, ptr} {i32 101, ptr @lockstep.unregister, ptr null}]
declare void @INTERFACE_register_module(ptr)
declare void @INTERFACE_unregister_module(ptr)
define internal void @lockstep.register() nounwind {
    call void @INTERFACE_register_module(ptr @lockstep.module)
    ret void
}
define internal void @lockstep.unregister() nounwind {
    call void @INTERFACE_unregister_module(ptr @lockstep.module)
    ret void
}
"#;

/// `interface` starts the names of the functions that register it.
pub fn embed(host: &mut Module<'_>, image: &Image, interface: &str) -> Result<(), Error> {
    // It must be visible to what registers it, until that is linked.
    add_records(host, image).set_linkage(Linkage::Exported);
    host.link(host.context().parse_text(&REGISTRATION.replace("INTERFACE", interface))?)?;
    host.variable(MODULE).into_iter().for_each(|module| module.set_linkage(Linkage::Internal));
    Ok(())
}

/// Gives the record of the module.
fn add_records<'c>(host: &'c Module<'c>, image: &Image) -> Value<'c> {
    let context = host.context();
    let (int, long, null) = (context.int(32), context.int(64), context.pointer(0).zero());
    let string = |text: &str| {
        host.add_constant("lockstep.name", context.bytes(format!("{text}\0").as_bytes()))
    };
    let describe = |count: usize, symbols, binary| {
        let (count, size) = (int.constant(count as i64), long.constant(image.binary.len() as i64));
        context.record(&[int.constant(VERSION), count, symbols, binary, size])
    };
    let module = host.add_constant(MODULE, describe(0, null, null));

    let mut rows = Vec::new();
    for symbol in &image.symbols {
        let (kind, number, name, address): (_, _, _, Option<Value>) = match symbol {
            Symbol::Kernel { record, name, aspects } => {
                let record = host.variable(record);
                let name = string(name);
                if let Some(record) = record {
                    let members = [module, name, long.constant(*aspects as i64), null];
                    record.set_initializer(record.content_type().with_members(&members));
                }
                (0, 0, name, record)
            }
            Symbol::Global { host: variable, name } => {
                (1, 0, string(name), host.variable(variable))
            }
            Symbol::Addresses { name, functions } => {
                // No pointer has the value that stands for a function which the host lacks.
                let absent = long.constant(1).to_pointer(null.ty());
                let addresses: Vec<_> =
                    functions.iter().map(|it| host.function(it).unwrap_or(absent)).collect();
                let sizes = [8 * addresses.len() as u64, GLOBAL_HEADER_BYTES];
                let [size, offset] = sizes.map(|bytes| long.constant(bytes as i64));
                let global = context.record(&[null, size, offset, context.record(&addresses)]);
                (1, 0, string(name), Some(host.add_constant(name, global)))
            }
            Symbol::Constant { host: name, id } => (2, *id, string(name), host.variable(name)),
            Symbol::Cuda { kind, host: global, name } => {
                (*kind as i64, 0, string(name), host.variable(global))
            }
            Symbol::Import { name, if_missing } => {
                let exporter = host.add_variable(&imports::link_symbol(name), context.int(8), 0);
                (3, 0, string(&imports::name_with_notice(name, if_missing)), Some(exporter))
            }
        };
        let (kind, number) = (int.constant(kind), int.constant(number.into()));
        rows.extend(address.map(|address| context.record(&[kind, number, name, address])));
    }

    let symbols = host.add_constant("lockstep.symbols", context.record(&rows));
    let binary = host.add_constant("lockstep.binary", context.bytes(&image.binary));
    module.set_initializer(describe(rows.len(), symbols, binary));
    for function in &image.exports {
        host.add_alias(&imports::link_symbol(function), module).set_linkage(Linkage::Shared);
    }
    module
}

/// A function that is meant for kernels may also be compiled for the host, where it is never run.
pub fn retire_vocabulary(host: &mut Module<'_>) {
    let declared = host.functions().filter(|function| function.is_declaration()).map(Value::name);
    let vocabulary: Vec<_> = declared.filter(|name| name.starts_with("__lockstep_")).collect();
    for name in vocabulary {
        host.replace_global(&name, |host, _| {
            host.declare("abort", host.context().void().function(&[]))
        });
    }
}
