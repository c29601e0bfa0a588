//! The values that a kernel takes from its argument block, as parameters or out of them.

use std::collections::{BTreeMap, BTreeSet};

use lockstep_llvm::{Module, Opcode, TypeKind, Value};
use rustc_hash::FxHashSet;

use crate::constant::fixed_place;
use crate::image::{Descriptor, mode_queries};
use crate::{ParamKind, Signature};

/// What a launch may tell the compiler about. Each list is in the order of the argument block.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Inputs {
    /// The offsets of the pointers to global or constant memory.
    pub pointers: Vec<u32>,
    /// The integers that are worth knowing.
    pub integers: Vec<Integer>,
    /// The offsets of images' formats and samplers' modes, which are `u64`s. Code that does not
    /// know them is many times larger, so every variant should.
    pub modes: Vec<u32>,
}

/// An integer in the argument block.
#[allow(missing_docs)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Integer {
    pub offset: u32,
    pub size: u32,
    pub role: Role,
}

/// What an integer does, in rising order of what is gained by knowing it.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize,
)]
pub enum Role {
    /// It is compared, or shifts something.
    Bound,
    /// It multiplies or divides, as the width of an array does.
    Factor,
}

impl Inputs {
    pub(crate) fn of<'c>(module: &Module<'c>, kernel: Value<'c>, signature: &Signature) -> Self {
        let (mut pointers, mut integers) = (Vec::new(), BTreeMap::new());
        let mut modes = BTreeSet::new();
        let is_mode = |offset| {
            signature.params.iter().any(|param| match param.kind {
                ParamKind::Image => offset == param.offset + Descriptor::FORMAT_OFFSET,
                ParamKind::Sampler => offset == param.offset,
                _ => false,
            })
        };
        for (offset, value) in values(module, kernel, signature) {
            match value.ty().kind() {
                TypeKind::Int(64) if is_mode(offset) => modes.extend([offset]),
                TypeKind::Pointer(_) => pointers.push(offset),
                TypeKind::Int(bits @ (8 | 16 | 32 | 64)) => {
                    let known = integers.entry((offset, bits / 8)).or_insert(None);
                    *known = role(value).max(*known);
                }
                _ => {}
            }
        }
        pointers.sort_unstable();
        pointers.dedup();
        let integer =
            |((offset, size), role): (_, Option<Role>)| Some(Integer { offset, size, role: role? });
        let integers = integers.into_iter().filter_map(integer).collect();
        Self { pointers, integers, modes: modes.into_iter().collect() }
    }
}

/// Each value that the kernel uses, with its offset in the argument block.
pub(crate) fn values<'c>(
    module: &Module<'c>,
    kernel: Value<'c>,
    signature: &Signature,
) -> Vec<(u32, Value<'c>)> {
    let params = (0..).zip(kernel.params()).zip(&signature.params);
    let (aggregates, plain): (Vec<_>, Vec<_>) = params.partition(|&((index, _), param)| {
        param.kind == ParamKind::Image || kernel.by_value_type(index).is_some()
    });
    let modes = mode_queries(module).into_iter().filter_map(|(call, sampler)| {
        plain
            .iter()
            .find(|((_, value), _)| *value == sampler)
            .map(|(_, param)| (param.offset, call))
    });
    let plain = plain
        .iter()
        .copied()
        .filter(|((_, value), param)| value.is_used() && param.kind != ParamKind::Local);
    let loads = kernel.instructions().filter(|inst| inst.is(Opcode::Load)).filter_map(|load| {
        let (root, within) = fixed_place(module.layout(), load.operand(0))?;
        let (_, param) = aggregates.iter().find(|((_, value), _)| *value == root)?;
        let end = within.checked_add(module.layout().store_size(load.ty()))?;
        (end <= param.size.into()).then(|| (param.offset + within as u32, load))
    });
    plain.map(|((_, value), param)| (param.offset, value)).chain(loads).chain(modes).collect()
}

/// Follows an integer through sums and conversions.
fn role(integer: Value<'_>) -> Option<Role> {
    use Opcode::*;
    let (mut pending, mut seen, mut role) = (vec![integer], FxHashSet::default(), None);
    while let Some(value) = pending.pop() {
        for user in value.users() {
            let scales = || user.operands().all(|operand| operand.as_unsigned().is_none());
            match user.opcode() {
                Some(UDiv | SDiv | URem | SRem) if user.operand(1) == value => {
                    return Some(Role::Factor);
                }
                Some(Mul) if scales() => return Some(Role::Factor),
                Some(ICmp) => role = Some(Role::Bound),
                Some(Shl | LShr | AShr) if user.operand(1) == value => role = Some(Role::Bound),
                // A sum with a work-item's id is a position, and no longer a size.
                Some(Add | Sub) if scales() => role = Some(Role::Bound),
                Some(Add | Sub | Mul | Shl | LShr | AShr | UDiv | SDiv | And)
                | Some(Trunc | ZExt | SExt | Freeze | Select) => {
                    pending.extend(seen.insert(user).then_some(user));
                }
                _ => {}
            }
        }
    }
    role
}
