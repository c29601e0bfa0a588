//! Rough costs, in quarters of a cycle. They only rank the ways to emit one kernel.

use cranelift_entity::SecondaryMap;
use lockstep_ir::{BinaryOp, Block, Function, Op, Space, Type, UnaryOp, Value};
use lockstep_passes::nest::Nest;
use lockstep_passes::origins::Place;

use super::latency::{least_times, level_of};
use super::shape::Lanes;
use super::shapes::Shapes;
use crate::layout::Layout;
use crate::machine::Machine;

/// A loop is taken to run this often.
const TRIPS: f64 = 16.0;
/// The share of lanes taken to be active in a loop that they leave at different times.
const DIVERGENT_OCCUPANCY: f64 = 0.5;

/// An atomic operation on an address that other cores are after too.
const CONTENDED: u32 = 400;
/// Reaching a place in memory that is far from the last, however much is then read there.
const FAR_STRIDE: u32 = 400;

/// The costs within one region.
pub struct Costs<'a> {
    pub function: &'a Function,
    pub shapes: &'a Shapes,
    pub layout: &'a Layout,
    pub machine: &'a Machine,
}

/// How often a block is taken to run.
pub fn weight(nest: &Nest, block: Block) -> f64 {
    TRIPS.powi(nest.loops.depth(block).min(3) as i32)
}

/// The blocks that run too seldom to count: those that only a rare one leads to.
pub fn rare_blocks(function: &Function, nest: &Nest) -> SecondaryMap<Block, bool> {
    let mut is_rare = SecondaryMap::new();
    for &block in &nest.order[1..] {
        // A block that is rare from one side may be the usual way from another.
        let is_hinted = function[block].is_rare && nest.cfg.predecessors(block).len() == 1;
        is_rare[block] = is_hinted || nest.cfg.dominator(block).is_some_and(|above| is_rare[above]);
    }
    is_rare
}

impl Costs<'_> {
    /// The registers that a vector of `ty` takes.
    pub fn registers(&self, ty: Type) -> u32 {
        (ty.size() as u32 * self.layout.lanes).div_ceil(self.machine.vector_bytes)
    }

    /// The cost of an instruction for one vector.
    pub fn of(&self, value: Value) -> u32 {
        let inst = &self.function[value];
        match inst.op {
            Op::Load(_) => self.access(value, inst.ty, 1),
            Op::Store(_) => self.access(value, self.function[inst.args[2]].ty, 2),
            Op::Atomic(..) if self.is_contended(value) => CONTENDED,
            Op::Atomic(..) | Op::Host(_) => 12 * self.layout.lanes,
            Op::Prefetch => FAR_STRIDE,
            Op::Collective(..) => 8 * self.layout.lanes.ilog2(),
            _ if self.shapes.of(value).lanes != Lanes::Varying => self.scalar(value).min(4),
            Op::Binary(BinaryOp::UDiv | BinaryOp::SDiv | BinaryOp::URem | BinaryOp::SRem)
                if self.machine.divides_as_floats(self.function, inst) =>
            {
                inst.ty.bits() / 2 * self.registers(Type::F64)
            }
            _ if self.machine.divides_by_lane(self.function, inst) => {
                (self.scalar(value) + 4) * self.layout.lanes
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
            Op::Atomic(..) if self.is_contended(value) => CONTENDED,
            Op::Atomic(..) | Op::Host(_) => 8,
            Op::Prefetch => FAR_STRIDE,
            _ => 1,
        }
    }

    /// Whether an instruction is an atomic on one address for all lanes, in memory that threads share.
    pub fn is_contended(&self, value: Value) -> bool {
        let inst = &self.function[value];
        let Op::Atomic(_, space @ (Space::Global | Space::Generic), ..) = inst.op else {
            return false;
        };
        self.shapes.of(inst.args[0]).lanes == Lanes::UNIFORM
            && !Place::of(self.function, inst.args[0], space)
                .is_among(&self.layout.facts.copied_buffers)
    }

    fn access(&self, value: Value, ty: Type, factor: u32) -> u32 {
        let args = &self.function[value].args;
        let whole = self.registers(ty);
        let lanes = self.shapes.address(args[0], args[1]).lanes;
        let stride = lanes.stride().map(i64::unsigned_abs);
        let doubt = if let Lanes::Likely(_) = lanes { self.layout.lanes } else { 0 };
        doubt
            + factor
                * match stride {
                    Some(0) => 2 * ty.len,
                    Some(stride) if stride == ty.element().size() => 3 * whole,
                    Some(stride) if stride <= 4 * ty.size() => {
                        6 * whole * stride.div_ceil(ty.size()) as u32
                    }
                    Some(_) => 3 * self.layout.lanes + 6 * (whole - 1),
                    None => 5 * self.layout.lanes + 6 * (whole - 1),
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

    /// The cost of the region for one vector, and for one work-item on its own.
    pub fn vector_and_scalar(&self, nest: &Nest) -> (f64, f64) {
        let (mut vector, mut alone) = (0.0, SecondaryMap::<Block, f64>::new());
        let is_rare = rare_blocks(self.function, nest);
        for &block in nest.order.iter().filter(|&&block| !is_rare[block]) {
            let occupancy = if self.loop_diverges(nest, block) { DIVERGENT_OCCUPANCY } else { 1.0 };
            vector += weight(nest, block) * f64::from(self.block(block)) / occupancy;
            let insts = self.function[block].insts.iter();
            alone[level_of(nest, block)] +=
                f64::from(insts.map(|&value| self.scalar(value)).sum::<u32>());
        }
        // The next work-item starts before this one's chains have ended.
        let times = least_times(self.function, nest);
        let levels =
            alone.iter().map(|(level, cost)| weight(nest, level) * cost.max(times[level] / 2.0));
        (vector, levels.sum())
    }
}
