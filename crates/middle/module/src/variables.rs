//! The block of memory that a program's kernels share.
//!
//! It holds the variables that can change, and the constants whose address is stored in another
//! variable or that store one. Every other constant goes into the code of the kernels that use it.

use std::collections::BTreeMap;
use std::ops::Range;

use lockstep_llvm::{Module, TypeKind, Value, ValueKind};
use rustc_hash::FxHashSet;

use crate::constant::{self, MAX_BYTES};
use crate::pointee::LOCAL;
use crate::{Cause, Error};

/// The layout and first contents of a program's variables.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct VariableBlock {
    /// In bytes.
    pub size: u64,
    /// A power of two.
    pub align: u32,
    /// The first `size` bytes, before relocation.
    pub initial: Vec<u8>,
    /// The addresses to write over those bytes.
    pub relocations: Vec<Relocation>,
    /// The bytes of each variable that the host can name.
    pub host_names: BTreeMap<String, Range<u64>>,
    /// Where each variable starts, by its name in the module.
    pub(crate) offsets: BTreeMap<String, u64>,
}

/// The `u64` at `offset`, which need not be aligned, is the address of the byte at `target`.
#[allow(missing_docs)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Relocation {
    pub offset: u64,
    pub target: u64,
}

pub(crate) fn lay_out(module: &Module<'_>) -> Result<VariableBlock, Error> {
    let layout = module.layout();
    let refuse = |variable: Value<'_>, cause| Error::Variable { name: variable.name(), cause };
    let defined: Vec<_> = module
        .variables()
        .filter(|v| v.ty().kind() != TypeKind::Pointer(LOCAL) && !v.name().starts_with("llvm."))
        .filter_map(|variable| Some((variable, variable.initializer()?)))
        .collect();
    let mut linked = FxHashSet::default();
    for &(variable, initializer) in &defined {
        if add_named_variables(initializer, &mut linked) {
            linked.insert(variable);
        }
    }

    let mut block = VariableBlock { align: 8, ..VariableBlock::default() };
    let mut members = Vec::new();
    for (variable, initializer) in defined {
        let host_name = host_name(module, variable);
        if variable.is_read_only() && host_name.is_none() && !linked.contains(&variable) {
            continue;
        }
        let size = constant::checked_size(layout, variable.content_type());
        let align = constant::variable_align(layout, variable);
        let offset = block.size.next_multiple_of(align.into());
        block.size = offset + size.map_err(|cause| refuse(variable, cause))?;
        if block.size > MAX_BYTES {
            let cause = Cause::Limit { what: "bytes of variables", limit: MAX_BYTES };
            return Err(refuse(variable, cause));
        }
        block.align = block.align.max(align);
        block.offsets.insert(variable.name(), offset);
        block.host_names.extend(host_name.map(|name| (name, offset..block.size)));
        members.push((variable, initializer, offset));
    }

    block.initial = vec![0; block.size as usize];
    for (variable, initializer, offset) in members {
        let mut addresses = Vec::new();
        constant::write(layout, initializer, &mut block.initial, offset, &mut addresses)
            .map_err(|cause| refuse(variable, cause))?;
        for address in addresses {
            let name = address.variable.name();
            let start = block.offsets.get(&name);
            let start = start.ok_or_else(|| refuse(variable, Cause::UnresolvedVariable(name)))?;
            let target = start.wrapping_add(address.offset);
            block.relocations.push(Relocation { offset: address.at, target });
        }
    }
    Ok(block)
}

/// The name by which the host reads and writes a variable.
pub(crate) fn host_name<'c>(module: &'c Module<'c>, variable: Value<'c>) -> Option<String> {
    let node = variable.metadata(module.context().metadata_kind("lockstep.host_name"))?;
    node.items().first()?.as_string()
}

/// Collects the variables that a constant names, and says whether there are any.
fn add_named_variables<'c>(constant: Value<'c>, named: &mut FxHashSet<Value<'c>>) -> bool {
    match constant.kind() {
        ValueKind::Variable => {
            named.insert(constant);
            true
        }
        ValueKind::Aggregate | ValueKind::Expression => {
            constant.operands().filter(|&part| add_named_variables(part, named)).count() > 0
        }
        _ => false,
    }
}
