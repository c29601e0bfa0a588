//! Masked operations and prefetches. Those that `expand` takes apart are only repeated.

use lockstep_ir::{Access, Op, TileOp, Type, Value};

use super::pure::Operands;
use super::records;
use super::values::{Wide, Widener};
use crate::analysis::shape::Spread;
use crate::frame::own_access;
use crate::plan::LINE_BYTES;
use crate::regions::cut_number;

/// Writes the masked instruction `value`, which does `op`.
pub fn masked(w: &mut Widener, value: Value, op: &Op) -> Vec<Wide> {
    let inst = &w.source[value];
    let Some((&mask, args)) = inst.args.split_last() else { return Vec::new() };
    let mut results = Vec::new();
    match *op {
        Op::Load(access) | Op::Store(access) if w.plan.setting.layout.is_alone() => {
            results.push(Wide::Strided(access_alone(w, access, args, inst.ty)));
        }
        Op::Load(_) => {
            if let Some(distance) = w.body.accesses[&value].fetch_ahead {
                prefetch(w, args[0], args[1], distance);
            }
            results = repeat(w, value, args, w.shapes.of(value).spread);
        }
        Op::Store(_) => {
            let stored = &w.source[args[2]];
            let words = if stored.op == Op::Build { &stored.args[..] } else { &args[2..] };
            let args = [&args[..2], words].concat();
            repeat(w, value, &args, w.shapes.spread_of(&args));
        }
        Op::Set(slot) => records::save(w, slot, args[0], mask),
        Op::Tile(TileOp::Resume) => records::note_place(w, 0, mask),
        Op::Barrier(..) | Op::Pause(..) => {}
        _ => results = repeat(w, value, args, Spread::ALL),
    }
    if let Some(region) = cut_number(op) {
        let yes = w.bit(true);
        w.b.set(w.plan.variables.pending[region], yes);
        records::note_place(w, region, mask);
    }
    results
}

/// A load of `ty`, or a store, of a work-item that keeps its vectors.
fn access_alone(w: &mut Widener, access: Access, args: &[Value], ty: Type) -> Value {
    let args: Operands = args.iter().map(|&arg| w.first(arg, 0)).collect();
    let moved = args.get(2).map_or(ty, |&stored| w.b.ty(stored));
    // Programs pass host memory that is not aligned for its vectors, and other drivers take it.
    let align = access.align.min(own_access(moved).align.next_power_of_two());
    let op = if ty == Type::VOID { Op::Store } else { Op::Load };
    w.b.emit(op(Access { align, ..access }), ty, &args)
}

/// Writes a copy for each vector that `spread` tells apart, with nothing between them.
fn repeat(w: &mut Widener, value: Value, args: &[Value], spread: Spread) -> Vec<Wide> {
    let inst = &w.source[value];
    let mask = inst.args[inst.args.len() - 1];
    let mut operands = vec![Operands::new(); w.body.tile.vectors() as usize];
    for vector in w.distinct(spread) {
        operands[vector] = args.iter().map(|&arg| w.operand(arg, vector)).collect();
        operands[vector].push(w.mask_for(mask, vector, spread));
    }
    let is_scalar = inst.ty == Type::VOID || w.shapes.is_uniform(value);
    w.each(spread, |w, vector| match is_scalar {
        true => Wide::Strided(w.b.emit(inst.op.clone(), inst.ty, &operands[vector])),
        false => {
            let ty = inst.ty.with_len(inst.ty.len * w.lanes);
            Wide::Varying(w.b.emit(inst.op.clone(), ty, &operands[vector]))
        }
    })
}

/// What an extraction takes from a load of several words.
pub fn word(w: &mut Widener, extraction: Value, vector: usize) -> Wide {
    let inst = &w.source[extraction];
    let op = Op::Word(w.source.as_constant(inst.args[1]).unwrap_or(0) as u32);
    match w.wide(inst.args[0], vector) {
        Wide::Strided(words) => Wide::Strided(w.b.emit(op, inst.ty, &[words])),
        Wide::Varying(words) | Wide::Likely { lanes: words, .. } => {
            Wide::Varying(w.b.emit(op, inst.ty.with_len(w.lanes), &[words]))
        }
    }
}

/// Asks once for each cache line of a run of neighbours, so many bytes further on. Scattered lanes
/// are not worth it.
pub fn prefetch(w: &mut Widener, base: Value, offset: Value, ahead: i64) {
    let address = w.shapes.address(base, offset);
    let Some(stride @ 0..=LINE_BYTES) = address.stride.amount().map(i64::cast_unsigned) else {
        return;
    };
    let span = (stride * u64::from(w.lanes)).max(1);
    for vector in w.distinct(address.spread) {
        let [column, _] = w.body.tile.position(vector);
        let start = u64::from(column) * span;
        let first_line = start.next_multiple_of(LINE_BYTES);
        for line in (first_line..start + span).step_by(LINE_BYTES as usize) {
            let [base, offset] = [base, offset].map(|part| w.first(part, vector));
            let base = w.b.offset_by(base, i128::from(ahead) + i128::from(line - start));
            w.b.emit(Op::Prefetch, Type::VOID, &[base, offset]);
        }
    }
}
