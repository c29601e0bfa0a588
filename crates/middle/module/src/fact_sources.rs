//! The values that a kernel takes from its argument block, as parameters or out of them.

mod block;
mod offsets;
mod pointers;

use std::collections::{BTreeMap, BTreeSet};

use lockstep_llvm::{Module, Opcode, TypeKind, Value};
use rustc_hash::FxHashSet;

use self::block::ArgumentBlock;
pub use self::pointers::Step;
use crate::image::{Descriptor, mode_queries};
use crate::{FieldKind, ParamKind, Signature};

/// What a launch may tell the compiler about. Each list is in the order of the argument block.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct FactSources {
    /// The offsets of the pointers that stay within their allocations, if their steps do.
    pub pointers: Vec<u32>,
    /// The 64-bit integers that are added to those.
    pub steps: Vec<Step>,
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

impl FactSources {
    pub(crate) fn of<'c>(module: &'c Module<'c>, kernel: Value<'c>, signature: &Signature) -> Self {
        let mut integers = BTreeMap::new();
        let mut modes = BTreeSet::new();
        let is_mode = |offset| {
            let is_param = signature.params.iter().any(|param| match param.kind {
                ParamKind::Image => offset == param.offset + Descriptor::FORMAT_OFFSET,
                ParamKind::Sampler => offset == param.offset,
                _ => false,
            });
            let mut fields = signature.fields.iter();
            is_param || fields.any(|field| field.kind == FieldKind::Mode && field.offset == offset)
        };
        for (offset, value) in values(module, kernel, signature) {
            match value.ty().kind() {
                TypeKind::Int(64) if is_mode(offset) => modes.extend([offset]),
                TypeKind::Int(bits @ (8 | 16 | 32 | 64)) => {
                    let known = integers.entry((offset, bits / 8)).or_insert(None);
                    *known = role(value).max(*known);
                }
                _ => {}
            }
        }
        let block = ArgumentBlock::new(module, kernel, signature);
        let (pointers, steps) = pointers::examined(&block, signature);
        let integer =
            |((offset, size), role): (_, Option<Role>)| Some(Integer { offset, size, role: role? });
        let integers = integers.into_iter().filter_map(integer).collect();
        Self { pointers, steps, integers, modes: modes.into_iter().collect() }
    }
}

/// Each value that the kernel uses, with its offset in the argument block.
pub(crate) fn values<'c>(
    module: &'c Module<'c>,
    kernel: Value<'c>,
    signature: &Signature,
) -> Vec<(u32, Value<'c>)> {
    let block = ArgumentBlock::new(module, kernel, signature);
    let mut values = block.values();
    for (call, sampler) in mode_queries(module) {
        values.extend(block.bytes_of_param(sampler).map(|bytes| (bytes.start, call)));
    }
    values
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
