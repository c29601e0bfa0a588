//! Chooses the pointers that a launch looks at. Any other pointer may point anywhere.

use std::collections::{BTreeMap, BTreeSet};

use lockstep_llvm::{Opcode, TypeKind, Value};

use super::block::ArgumentBlock;
use super::offsets::Offsets;
use crate::pointee::Pointees;
use crate::writers::is_copy;
use crate::{FieldKind, ParamKind, Signature};

/// A longer array of pointers is not looked at.
const MAX_INDEXED_POINTERS: usize = 8;

/// A 64-bit integer of the argument block that a kernel adds to one of its pointers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Step {
    /// The pointer's index in [`crate::FactSources::pointers`].
    pub pointer: usize,
    /// The integer's offset.
    pub integer: u32,
    /// The bytes that it counts.
    pub scale: u64,
}

/// The offsets of the pointers, in rising order, and what is added to them.
pub fn examined(block: &ArgumentBlock<'_, '_>, signature: &Signature) -> (Vec<u32>, Vec<Step>) {
    let pointees = Pointees::new(block.kernel);
    let offsets = Offsets::of(block, &pointees);
    let fixed = block.values().into_iter().filter(|&(_, value)| is_pointer(value));
    let mut pointers: BTreeSet<u32> = fixed
        .map(|(offset, _)| offset)
        .filter(|&offset| holds_address(signature, offset))
        .collect();
    if offsets.has_rootless {
        remove_hidden(&mut pointers, block, &pointees);
    } else {
        pointers.extend(indexed(block, signature));
    }
    pointers.retain(|offset| !offsets.unknown.contains(offset));
    let pointers: Vec<u32> = pointers.into_iter().collect();

    let mut scales = BTreeMap::<(usize, u32), u64>::new();
    for (root, integer, scale) in offsets.terms {
        if let Ok(pointer) = pointers.binary_search(&root) {
            let largest = scales.entry((pointer, integer)).or_default();
            *largest = scale.max(*largest);
        }
    }
    let step = |((pointer, integer), scale)| Step { pointer, integer, scale };
    (pointers, scales.into_iter().map(step).collect())
}

fn is_pointer(value: Value<'_>) -> bool {
    matches!(value.ty().kind(), TypeKind::Pointer(_))
}

/// Whether the map allows for an address where the kernel reads one.
fn holds_address(signature: &Signature, offset: u32) -> bool {
    let field = signature.fields.iter().find(|field| field.range().contains(&(offset as usize)));
    let mut images = signature.params.iter().filter(|param| param.kind == ParamKind::Image);
    field.is_some_and(|field| field.kind.is_address() || field.kind == FieldKind::Opaque)
        || images.any(|image| (image.offset..image.offset + image.size).contains(&offset))
}

/// The pointers of the short arrays that the kernel indexes, which unrolling may tell apart.
fn indexed(block: &ArgumentBlock<'_, '_>, signature: &Signature) -> Vec<u32> {
    let mut found = Vec::new();
    for load in block.kernel.instructions().filter(|&it| it.is(Opcode::Load) && is_pointer(it)) {
        let Some(bytes) = block.bytes_read(load.operand(0), 8) else { continue };
        let fields = signature.fields.iter().filter(|field| field.kind.is_address());
        let within: Vec<u32> = fields.map(|it| it.offset).filter(|at| bytes.contains(at)).collect();
        if within.len() <= MAX_INDEXED_POINTERS {
            found.extend(within);
        }
    }
    found
}

/// Drops each pointer that passes through memory or a choice, from where simplifying may bring it
/// to an offset that was not seen beside it.
fn remove_hidden<'c>(
    pointers: &mut BTreeSet<u32>,
    block: &ArgumentBlock<'_, 'c>,
    pointees: &Pointees<'c>,
) {
    let is_in_block = |pointer| pointees.of(pointer).root.is_some_and(|it| block.is_aggregate(it));
    for inst in block.kernel.instructions() {
        let hidden: Vec<Value<'c>> = match inst.opcode() {
            Some(Opcode::Store) => vec![inst.operand(0)],
            Some(Opcode::Select | Opcode::Phi) if pointees.of(inst).root.is_none() => {
                inst.operands().collect()
            }
            _ => Vec::new(),
        };
        for value in hidden.into_iter().filter(|&value| is_pointer(value)) {
            if let Some(offset) = pointees.of(value).root.and_then(|root| block.offset_of(root)) {
                pointers.remove(&offset);
            }
        }
        let (source, size) = match inst.opcode() {
            Some(Opcode::Load) if is_pointer(inst) && block.offset_of(inst).is_none() => {
                (inst.operand(0), 8)
            }
            _ if is_copy(inst) => {
                (inst.operand(1), inst.operand(2).as_unsigned().unwrap_or(u64::MAX))
            }
            _ => continue,
        };
        if is_in_block(source) {
            let bytes = block.bytes_read(source, size).unwrap_or(0..u32::MAX);
            pointers.retain(|offset| !bytes.contains(offset));
        }
    }
}
