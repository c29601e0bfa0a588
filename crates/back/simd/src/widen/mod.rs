//! The stage `widen`: makes vectors of a body's values, with a copy for each vector of the tile.
//! For a tile of two vectors of 8 lanes:
//!
//! ```text
//! i = mul (global_id 0), 4            i0 = mul (global_id 0), 4; i1 = mul (global_id 0 + 8), 4
//! x: f32 = masked load p, i, m  =>    x0: f32x8 = masked load p, (ramp 4 i0), m0
//!                                     x1: f32x8 = masked load p, (ramp 4 i1), m1
//! y: f32 = fmul x, x                  y0: f32x8 = fmul x0, x0; y1: f32x8 = fmul x1, x1
//! ```
//!
//! A value with an exact stride is computed for its first lane alone, and vectors that its spread
//! does not tell apart share one copy. Slots become places in the vectors' records.

mod effects;
mod provisos;
mod pure;
mod records;
mod values;

use lockstep_ir::{
    BinaryOp, Block, Builder, Edge, Function, Op, Predicate, Terminator, TileOp, Type, UnaryOp,
    Value, reverse_postorder,
};

pub use self::values::position;
use self::values::{Wide, Widener};
use crate::analysis::shape::Stride;
use crate::plan::{BodyPlan, Plan};
use crate::predicate::MaskedBody;
use crate::vectors::{combine, mask_bits, reduce};

pub fn widen(plan: &Plan, body: &BodyPlan, masked: &MaskedBody) -> Function {
    let source = &masked.function;
    let mut function = Function { variables: plan.variables.types.clone(), ..Function::default() };
    while function.blocks.len() < source.blocks.len() {
        function.add_block();
    }
    let mut w = Widener::new(Builder::new(&mut function, Function::ENTRY), plan, body, masked);
    for block in reverse_postorder(source) {
        w.b.block = block;
        w.b.function[block].odds = source[block].odds;
        add_params(&mut w, block);
        for &value in &source[block].insts {
            w.b.location = source[value].location;
            let copies = instruction(&mut w, value);
            w.define(value, copies);
        }
        w.b.function[block].terminator = match &source[block].terminator {
            Terminator::Return => Terminator::Return,
            Terminator::Jump(to) => Terminator::Jump(edge(&mut w, to)),
            Terminator::Branch(bit, to) => {
                Terminator::Branch(w.first(*bit, 0), to.each_ref().map(|to| edge(&mut w, to)))
            }
        };
    }
    function
}

/// Gives a block a parameter for each part of each copy of its own.
fn add_params(w: &mut Widener, block: Block) {
    for &param in &w.source[block].params {
        let (shape, ty) = (w.shapes.of(param), w.source[param].ty);
        let copies = w.each(shape.spread, |w, _| {
            let all = ty.with_len(w.lanes);
            let mut add = |ty: Type| w.b.function.add_param(block, ty);
            match shape.stride {
                Stride::Exact(_) => Wide::Strided(add(ty)),
                Stride::Likely(_) => {
                    Wide::Likely { first: add(ty), holds: add(Type::BOOL), lanes: add(all) }
                }
                Stride::Varying => Wide::Varying(add(all)),
            }
        });
        w.define(param, copies);
    }
}

/// Passes the parts that [`add_params`] expects.
fn edge(w: &mut Widener, edge: &Edge) -> Edge {
    let mut args = Vec::new();
    for (&param, &arg) in w.source[edge.target].params.iter().zip(&edge.args) {
        let shape = w.shapes.of(param);
        for vector in w.distinct(shape.spread) {
            match shape.stride {
                Stride::Exact(_) => args.push(w.first(arg, vector)),
                Stride::Likely(_) => {
                    let holds = w.holds(arg, vector).unwrap_or_else(|| w.b.int(Type::BOOL, 1));
                    args.extend([w.first(arg, vector), holds, w.all_lanes(arg, vector)]);
                }
                Stride::Varying => args.push(w.all_lanes(arg, vector)),
            }
        }
    }
    Edge { target: edge.target, args }
}

/// Writes an instruction for the whole tile, and gives its result in each vector, if it has one.
fn instruction(w: &mut Widener, value: Value) -> Vec<Wide> {
    let inst = &w.source[value];
    let spread = w.shapes.of(value).spread;
    let has_words = !w.plan.setting.layout.is_alone();
    match &inst.op {
        Op::Masked(op, _) => return effects::masked(w, value, op),
        Op::Tile(op) => return tile_operation(w, value, *op),
        Op::Get(slot) => return records::restore(w, *slot),
        Op::Extract if has_words => {
            return w.each(spread, |w, vector| effects::word(w, value, vector));
        }
        // The store that uses it takes its operands.
        Op::Build if has_words => {}
        Op::Prefetch => effects::prefetch(w, inst.args[0], inst.args[1], 0),
        Op::Fence(..) => drop(w.b.emit(inst.op.clone(), Type::VOID, &[])),
        _ => return w.each(spread, |w, vector| pure::pure(w, value, vector)),
    }
    Vec::new()
}

fn tile_operation(w: &mut Widener, value: Value, op: TileOp) -> Vec<Wide> {
    let args = &w.source[value].args;
    let bit = match op {
        TileOp::Exists => return w.each_vector(records::existing_lanes),
        TileOp::Waits => return w.each_vector(records::waiting_lanes),
        TileOp::Any => vote(w, BinaryOp::Or, args[0]),
        TileOp::All => vote(w, BinaryOp::And, args[0]),
        TileOp::IsSparse => is_sparse(w, args[0]),
        TileOp::HasShape => provisos::has_shape(w, args[0]),
        TileOp::Retreat | TileOp::Resume => w.b.emit(Op::Tile(op), Type::VOID, &[]),
    };
    vec![Wide::Strided(bit); w.body.tile.vectors() as usize]
}

/// A bit of all lanes of the tile, combined.
fn vote(w: &mut Widener, op: BinaryOp, bit: Value) -> Value {
    let vectors = w.distinct(w.shapes.of(bit).spread);
    let vectors: Vec<Value> = vectors.map(|vector| w.all_lanes(bit, vector)).collect();
    let all = combine(&mut w.b, op, &vectors).unwrap_or(vectors[0]);
    reduce(&mut w.b, op, all)
}

/// Whether a mask has no more than five lanes in eight.
fn is_sparse(w: &mut Widener, mask: Value) -> Value {
    let vectors = w.body.tile.vectors();
    let mut active = w.b.int(Type::I64, 0);
    for vector in 0..vectors as usize {
        let lanes = w.all_lanes(mask, vector);
        let bits = mask_bits(&mut w.b, lanes);
        let count = w.b.emit(Op::Unary(UnaryOp::Popcount), Type::I64, &[bits]);
        active = w.b.binary(BinaryOp::Add, active, count);
    }
    w.b.compare_int(Predicate::ULe, active, vectors * w.lanes * 5 / 8)
}
