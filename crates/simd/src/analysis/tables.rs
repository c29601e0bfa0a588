//! Finds the loads that can only reach a few vectors' worth of memory.
//!
//! Reading all of it and permuting is then cheaper than a gather.

use lockstep_ir::{BinaryOp, CastOp, Function, Kernel, Op, Storage, Type, Value};
use lockstep_passes::origins::{Root, without_displacement};

use super::patterns::WINDOW_LANES;
use crate::layout::Layout;
use crate::machine::Machine;

/// What one permutation chooses from.
pub const PAIR_BYTES: u64 = 2 * 4 * WINDOW_LANES as u64;
/// A gather is as fast as more than these.
const MAX_PERMUTATIONS: u64 = 8;
/// How deep an offset's expression is followed.
const DEPTH: u32 = 6;

/// Memory that is sure to be there, and that holds all that a load reads.
#[derive(Clone, Copy)]
pub struct Table {
    pub root: Root,
    /// Its first byte, from the load's base. It is a multiple of 4 from the root.
    pub start: i64,
    pub bytes: u64,
    /// How many the load takes.
    pub permutations: u32,
    /// Only the rules of C say that the load stays within it, so the code tests that.
    pub is_presumed: bool,
}

/// The table of a load, if it has one and the machine can permute it.
pub fn table_of(
    function: &Function,
    load: Value,
    kernel: &Kernel,
    layout: &Layout,
    machine: &Machine,
) -> Option<Table> {
    let inst = &function[load];
    let (Op::Load(access), &[base, offset]) = (&inst.op, &inst.args[..]) else { return None };
    let (origin, displacement) = without_displacement(function, base);
    let root = Root::of(&function[origin].op)?;
    let (size, align) = match root {
        Root::Buffer(at) => (layout.facts.sized_buffers.iter().find(|it| it.0 == at)?.1, 4),
        Root::Object(object) => match &kernel.objects[object] {
            data if matches!(data.storage, Storage::Private | Storage::LocalArgument(_)) => None?,
            data => (data.size, data.align),
        },
    };
    let word = inst.ty.element().size();
    let is_permutable = machine.permutes
        && layout.lanes == WINDOW_LANES
        && !access.volatile
        && word <= access.align.min(align).min(4).into()
        && function[offset].ty == Type::I32;
    let (start, reach) = match (u64::try_from(displacement), most(function, offset, DEPTH)) {
        (Ok(least), Some(most)) => (least & !3, least + most + inst.ty.size()),
        _ => (0, u64::MAX),
    };
    let end = size.min(reach);
    let bytes = end.checked_sub(start).filter(|&bytes| bytes > 0)?;
    let permutations = bytes.div_ceil(PAIR_BYTES) * u64::from(inst.ty.len);
    (is_permutable && permutations <= MAX_PERMUTATIONS).then_some(Table {
        root,
        start: start as i64 - displacement,
        bytes,
        permutations: permutations as u32,
        is_presumed: matches!(root, Root::Buffer(_)) && reach > size,
    })
}

/// A bound below 2^31 on an integer as an unsigned number, if its expression shows one.
fn most(function: &Function, value: Value, depth: u32) -> Option<u64> {
    use BinaryOp::*;
    let inst = &function[value];
    let of = |index: usize| most(function, inst.args[index], depth.checked_sub(1)?);
    let constant = || function.as_constant(inst.args[1]);
    let count = || Some((constant()? % u128::from(inst.ty.bits())) as u32);
    let ones = inst.ty.all_ones();
    let derived = || {
        Some(match inst.op {
            Op::Const(bits) => bits,
            Op::Binary(And | UMin) => of(0).into_iter().chain(of(1)).min()?.into(),
            Op::Binary(Add | Or | Xor) => (of(0)? + of(1)?).into(),
            Op::Binary(Mul) => (of(0)? * of(1)?).into(),
            Op::Binary(Shl) => u128::from(of(0)?) << count().filter(|&count| count < 32)?,
            Op::Binary(LShr) => of(0).map_or(ones, u128::from) >> count()?,
            Op::Binary(URem) => constant()?.saturating_sub(1),
            Op::Select => of(1)?.max(of(2)?).into(),
            Op::Cast(CastOp::ZExt | CastOp::Trunc) => of(0)?.into(),
            _ => return None,
        })
    };
    // What may wrap is still within its type.
    let bound = derived().map_or(ones, |bound| bound.min(ones));
    (bound < 1 << 31).then_some(bound as u64)
}
