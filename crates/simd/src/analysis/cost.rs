//! Rough costs, in quarters of a cycle. They only rank the ways to emit one kernel.

use lockstep_ir::{BinaryOp, Block, Function, Op, Type, UnaryOp, Value};

use super::nest::Nest;
use super::shape::Lanes;
use super::shapes::Shapes;
use crate::machine::Machine;

/// A loop is taken to run this often.
const TRIPS: f64 = 16.0;
/// The share of lanes taken to be active in a loop that they leave at different times.
const DIVERGENT_OCCUPANCY: f64 = 0.5;

/// The costs within one region.
pub struct Costs<'a> {
    pub function: &'a Function,
    pub shapes: &'a Shapes,
    pub lanes: u32,
    pub machine: &'a Machine,
}

/// How often a block is taken to run.
pub fn weight(nest: &Nest, block: Block) -> f64 {
    TRIPS.powi(nest.loops.depth(block).min(3) as i32)
}

impl Costs<'_> {
    /// The registers that a vector of `ty` takes.
    pub fn registers(&self, ty: Type) -> u32 {
        (ty.size() as u32 * self.lanes).div_ceil(self.machine.vector_bytes)
    }

    /// The cost of an instruction for one vector.
    pub fn of(&self, value: Value) -> u32 {
        let inst = &self.function[value];
        match inst.op {
            Op::Load(_) => self.access(value, inst.ty, 1),
            Op::Store(_) => self.access(value, self.function[inst.args[2]].ty, 2),
            Op::Atomic(..) | Op::Host(_) => 12 * self.lanes,
            Op::Collective(..) => 8 * self.lanes.ilog2(),
            _ if self.shapes.of(value).lanes != Lanes::Varying => self.scalar(value).min(4),
            Op::Binary(BinaryOp::UDiv | BinaryOp::SDiv | BinaryOp::URem | BinaryOp::SRem)
                if inst.ty.bits() > 32 =>
            {
                self.scalar(value) * self.lanes
            }
            _ => {
                let widest = inst.args.iter().map(|&arg| self.registers(self.function[arg].ty));
                3 * self.scalar(value) * widest.fold(self.registers(inst.ty), u32::max)
            }
        }
    }

    /// The cost of an instruction for one work-item on its own.
    fn scalar(&self, value: Value) -> u32 {
        let inst = &self.function[value];
        let by_constant = || self.function.as_constant(inst.args[1]).is_some();
        match inst.op {
            Op::Argument(_)
            | Op::Address(_)
            | Op::Query(_)
            | Op::Extract
            | Op::Build
            | Op::Barrier(..) => 0,
            Op::Binary(BinaryOp::UDiv | BinaryOp::SDiv | BinaryOp::URem | BinaryOp::SRem)
                if by_constant() =>
            {
                4
            }
            Op::Binary(BinaryOp::UDiv | BinaryOp::SDiv | BinaryOp::URem | BinaryOp::SRem) => 24,
            Op::Binary(BinaryOp::FDiv) | Op::Unary(UnaryOp::Sqrt) => 10,
            Op::Load(_) => 2 * inst.ty.len,
            Op::Store(_) => 3 * self.function[inst.args[2]].ty.len,
            Op::Atomic(..) | Op::Host(_) => 8,
            _ => 1,
        }
    }

    fn access(&self, value: Value, ty: Type, factor: u32) -> u32 {
        let args = &self.function[value].args;
        let whole = self.registers(ty);
        let stride = self.shapes.address(args[0], args[1]).lanes.stride().map(i64::unsigned_abs);
        factor
            * match stride {
                Some(0) => 2 * ty.len,
                Some(stride) if stride == ty.element().size() => 3 * whole,
                Some(stride) if stride <= 4 * ty.size() => {
                    6 * whole * stride.div_ceil(ty.size()) as u32
                }
                _ => 5 * self.lanes + 6 * (whole - 1),
            }
    }

    /// The cost of a block for one vector.
    pub fn block(&self, block: Block) -> u32 {
        self.function[block].insts.iter().map(|&value| self.of(value)).sum()
    }

    /// Whether lanes leave the loop around a block at different times.
    pub fn loop_diverges(&self, nest: &Nest, block: Block) -> bool {
        nest.loops
            .innermost(block)
            .is_some_and(|header| self.shapes.schedule[header].mask_of == Some(header))
    }

    /// The cost of the region for one vector, and for as many work-items one by one.
    pub fn vector_and_scalar(&self, nest: &Nest) -> (f64, f64) {
        let (mut vector, mut scalar) = (0.0, 0.0);
        for &block in &nest.order {
            let occupancy = if self.loop_diverges(nest, block) { DIVERGENT_OCCUPANCY } else { 1.0 };
            let alone: u32 =
                self.function[block].insts.iter().map(|&value| self.scalar(value)).sum();
            vector += weight(nest, block) * f64::from(self.block(block)) / occupancy;
            scalar += weight(nest, block) * f64::from(alone * self.lanes);
        }
        (vector, scalar)
    }
}
