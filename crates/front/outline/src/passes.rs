//! Pairs the kernels of the host's pass with those of the device's.

mod captures;
mod partners;

use std::fmt::Write;

use lockstep_llvm::{DebugNode, Linkage, Module, Value};
use lockstep_module::readable;
use rustc_hash::FxHashMap;

use self::captures::Move;
use self::partners::users_place;
use crate::device::quoted;
use crate::marks::{Kernel, Marks};
use crate::variables::{self, Role};
use crate::{Diagnostic, Error};

/// One pass over a file.
#[derive(Clone, Copy)]
pub struct Pass<'c> {
    pub module: &'c Module<'c>,
    pub marks: &'c Marks,
}

/// The type of a function object, and the first kernel that has it.
#[derive(Clone, Copy)]
struct Body<'c> {
    ty: DebugNode<'c>,
    kernel: &'c Kernel,
}

/// The host's kernels, each with an entry in the device's module that takes the host's captures.
pub fn pair(host: Pass<'_>, module: &mut Module<'_>, marks: &Marks) -> Result<Vec<Kernel>, Error> {
    let device = Pass { module, marks };
    let (mut entries, mut errors, mut adapters) = (FxHashMap::default(), Vec::new(), String::new());
    let [host_bodies, device_bodies] = [bodies(host), bodies(device)];
    for (ours, partner) in host_bodies.iter().zip(partners::find(&host_bodies, &device_bodies)) {
        let origin = format!("in kernel `{}`", readable(&ours.kernel.name));
        let describe = |message| {
            let error = Diagnostic::at("passes", message, users_place(ours.ty));
            error.with_note(None, origin.clone())
        };
        let Some(theirs) = partner.map(|index| device_bodies[index]) else {
            let message = "this kernel is not launched when __SYCL_DEVICE_ONLY__ is defined";
            return Err(Error::Unpaired(Box::new(describe(message.into()))));
        };
        match captures::moves(ours.ty, theirs.ty) {
            Ok(moves) => {
                let entry = adapt(theirs.kernel, ours.kernel, &moves, &mut adapters);
                entries.insert(ours.kernel.entry.clone(), (entry, theirs.kernel.copy.clone()));
            }
            Err(mismatch) => errors.push(describe(mismatch.to_string())),
        }
    }
    if !errors.is_empty() {
        return Err(Error::Rules(errors));
    }
    // A lambda's function may be private to its module, which would hide it from its adapter.
    let called = device.marks.kernels.iter().filter_map(|it| device.module.function(&it.entry));
    called.for_each(|entry| entry.set_linkage(Linkage::Shared));
    module.link(module.context().parse_text(&adapters)?)?;
    let paired = |kernel: &Kernel| {
        let (entry, copy) = entries.get(&kernel.entry).ok_or(Error::Undescribed)?;
        Ok(Kernel { entry: entry.clone(), copy: copy.clone(), ..kernel.clone() })
    };
    host.marks.kernels.iter().map(paired).collect()
}

/// Whether a symbol may hold the number of a lambda.
pub fn may_name_lambda(symbol: &str) -> bool {
    symbol.contains("Ul") || symbol.contains("$_")
}

/// Each distinct function object, in the order of first use.
fn bodies<'c>(Pass { module, marks }: Pass<'c>) -> Vec<Body<'c>> {
    let mut seen = rustc_hash::FxHashSet::default();
    let distinct = marks.kernels.iter().filter(|kernel| seen.insert(&kernel.entry));
    let body = |kernel: &'c Kernel| {
        let ty = module.function(&kernel.layout)?.first_type_argument()?;
        Some(Body { ty, kernel })
    };
    distinct.filter_map(body).collect()
}

/// The name of a function that takes the host's function object. If the device's differs, this adds
/// one to `text` that builds the device's from it.
fn adapt(device: &Kernel, host: &Kernel, moves: &[Move], text: &mut String) -> String {
    let is_in_place = moves.iter().all(|part| part.from == part.to);
    if is_in_place && device.size <= host.size && device.align <= host.align {
        return device.entry.clone();
    }
    let name = format!("{}.adapted", device.entry);
    let (adapter, entry) = (quoted(&name), quoted(&device.entry));
    let mut code = format!("%own = alloca [{} x i8], align {}\n", device.size, device.align);
    for (index, Move { from, to, size }) in moves.iter().enumerate() {
        // Writing to a string cannot fail.
        let _ = writeln!(
            code,
            "%from{index} = getelementptr inbounds i8, ptr %captures, i64 {from}\n\
             %to{index} = getelementptr inbounds i8, ptr %own, i64 {to}\n\
             call void @llvm.memcpy.p0.p0.i64(ptr %to{index}, ptr %from{index}, i64 {size}, i1 0)"
        );
    }
    *text += &format!(
        "declare void @{entry}(ptr)\n\
         define void @{adapter}(ptr %captures) {{\n{code}call void @{entry}(ptr %own)\nret void\n}}\n"
    );
    name
}

/// Gives the host each `device_global` that only the device's pass uses. The library keeps such a
/// variable's first value, and its identity, on the host.
pub fn adopt_globals<'c>(
    host: &mut Module<'c>,
    device: &Module<'c>,
    marks: &Marks,
) -> Result<(), Error> {
    let is_orphan = |variable: &Value<'_>| {
        variables::role(*variable, marks) == Role::DeviceGlobal
            && host.variable(&variable.name()).is_none()
    };
    let orphans: Vec<_> = device.variables().filter(is_orphan).collect();
    let (declared, defined): (Vec<_>, Vec<_>) = orphans.iter().partition(|it| it.is_declaration());
    for variable in declared {
        host.add_variable(&Value::name(variable), host.context().int(8), 0);
    }
    if defined.is_empty() {
        return Ok(());
    }
    let names: Vec<String> = defined.iter().map(|variable| variable.name()).collect();
    let mut source = device.clone();
    source.strip_debug_info();
    crate::device::keep_only(&mut source, &names.iter().collect::<Vec<_>>())?;
    source.variables().for_each(Value::detach);
    host.link(source)?;
    for (name, original) in names.iter().zip(defined) {
        if original.linkage() == Linkage::Internal {
            host.variable(name).into_iter().for_each(|it| it.set_linkage(Linkage::Internal));
        }
    }
    Ok(())
}
