//! The stage `interleave`: lays private objects out by lane, so that one index in all lanes is a
//! contiguous access. For 8 lanes:
//!
//! ```text
//! x: i32 = load array, i        =>    x: i32 = load array, 8 * i + 4 * lane
//! ```
//!
//! An object is cut into granules, the size of its smallest access, and the lanes' copies of each
//! granule lie side by side. That is only possible while every use of the address is in view.

use cranelift_entity::SecondaryMap;
use lockstep_ir::{
    Access, BinaryOp, Builder, Function, Kernel, Object, Op, Query, Storage, Type, Value,
};
use lockstep_passes::bits::Bits;
use lockstep_passes::instructions;
use lockstep_passes::rewrite;
use lockstep_passes::roots::{Root, Roots, without_displacement};

use super::split::pieces;

/// The granule of each object that is laid out by lane.
pub type Granules = SecondaryMap<Object, Option<u32>>;

/// Finds the objects that can be laid out by lane.
pub fn choose_granules(kernel: &Kernel, function: &Function, roots: &Roots) -> Granules {
    let mut granules = Granules::new();
    for (object, data) in &kernel.objects {
        let fits = data.storage == Storage::Private && !roots.escapes(Root::Object(object));
        granules[object] = fits.then_some(8);
    }
    for inst in instructions(function).map(|value| &function[value]) {
        let (access, ty) = match inst.op {
            Op::Load(access) => (access, inst.ty),
            Op::Store(access) => (access, function[inst.args[2]].ty),
            Op::Atomic(..) => {
                if let Some(Root::Object(object)) = roots.root(inst.args[0]) {
                    granules[object] = None;
                }
                continue;
            }
            _ => continue,
        };
        if let Some(Root::Object(object)) = roots.root(inst.args[0])
            && let Some(granule) = &mut granules[object]
        {
            *granule = access.align.min(ty.size() as u32).min(*granule);
        }
    }
    granules
}

/// Rewrites the accesses to those objects, whose offsets must have been narrowed.
pub fn interleave(function: &mut Function, granules: &Granules, lanes: u32) {
    rewrite(function, |b, value| {
        let inst = b.function[value].clone();
        let (Op::Load(access) | Op::Store(access)) = inst.op else { return None };
        let (base, displacement) = without_displacement(b.function, inst.args[0]);
        let Op::Address(object) = b.function[base].op else { return None };
        let granule = granules[object]?;
        let access = Access { align: granule, ..access };
        let offset = lane_offset(b, inst.args[1], granule, lanes);
        let base_at = |b: &mut Builder, within: u32| {
            b.offset_by(base, (displacement + i64::from(within)) * i64::from(lanes))
        };
        if let Some(&stored) = inst.args.get(2) {
            let bits = Bits::of(&[stored], 1);
            let stores = pieces(b.ty(stored), granule).into_iter().map(|(within, ty)| {
                let args = [base_at(b, within), offset, bits.read(b, within * 8, ty)];
                b.emit(Op::Store(access), Type::VOID, &args)
            });
            return stores.reduce(|_, last| last);
        }
        let mut bits = Bits::default();
        for (within, ty) in pieces(inst.ty, granule) {
            let args = [base_at(b, within), offset];
            bits.place(within * 8, b.emit(Op::Load(access), ty, &args));
        }
        Some(bits.read(b, 0, inst.ty))
    });
}

fn lane_offset(b: &mut Builder, offset: Value, granule: u32, lanes: u32) -> Value {
    let lane = b.query(Query::SubGroupLocalId);
    let lane = b.resize(lane, Type::I32);
    let within = b.binary_int(BinaryOp::Mul, lane, granule);
    let row = b.binary_int(BinaryOp::Mul, offset, lanes);
    b.binary(BinaryOp::Add, row, within)
}
