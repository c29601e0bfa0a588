//! Rough costs, in quarters of a cycle. They only rank the ways to emit one kernel.

use cranelift_entity::SecondaryMap;
use lockstep_ir::{BinaryOp, Block, Function, Kernel, Op, Space, Terminator, Type, UnaryOp, Value};
use lockstep_passes::nest::Nest;
use lockstep_passes::origins::Place;

use super::latency::{Timing, latency, level_of, waits};
use super::rarity::rare_blocks;
use super::shape::Lanes;
use super::shapes::Shapes;
use super::tables::{Table, table_of};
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

const FAR_BYTES: u64 = 1024;
/// The least latency of a vector instruction, on processors with many units for them.
const VECTOR_LATENCY: u32 = 8;

/// A block that costs no more is run without testing whether any lane wants it.
const UNGUARDED_COST: u32 = 24;

/// The costs within one region.
pub struct Costs<'a> {
    pub function: &'a Function,
    pub shapes: &'a Shapes,
    pub kernel: &'a Kernel,
    pub layout: &'a Layout,
    pub machine: &'a Machine,
}

/// How often a block is taken to run.
pub fn weight(nest: &Nest, block: Block) -> f64 {
    TRIPS.powi(nest.loops.depth(block).min(3) as i32)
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
            Op::Unary(UnaryOp::EstimatedInverseRoot) => 8,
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

    /// See [`table_of`].
    pub fn table(&self, load: Value) -> Option<Table> {
        table_of(self.function, load, self.kernel, self.layout, self.machine)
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
                    _ if let Some(table) = self.table(value) => 4 + 4 * table.permutations,
                    Some(_) => 3 * self.layout.lanes + 6 * (whole - 1),
                    None => 5 * self.layout.lanes + 6 * (whole - 1),
                }
    }

    /// What an instruction becomes for one vector.
    pub fn timing(&self, value: Value) -> Timing {
        let (inst, cost) = (&self.function[value], self.of(value));
        let scatters = || !self.shapes.address(inst.args[0], inst.args[1]).lanes.is_exact();
        let instructions = match inst.op {
            Op::Load(_) if scatters() && self.table(value).is_some() => cost / 2,
            Op::Load(_) | Op::Store(_) if scatters() => 3 * self.layout.lanes,
            Op::Prefetch => 1,
            _ => (1 + cost / 8).min(3 * self.layout.lanes),
        };
        let latency = match inst.op {
            _ if self.shapes.of(value).lanes != Lanes::Varying => latency(inst),
            // These are sequences, in which much waits for what comes before.
            Op::Load(_) if scatters() => latency(inst) + cost,
            Op::Binary(BinaryOp::UDiv | BinaryOp::SDiv | BinaryOp::URem | BinaryOp::SRem) => {
                latency(inst) + 2 * cost
            }
            Op::Build | Op::Extract => 0,
            _ => latency(inst).max(VECTOR_LATENCY),
        };
        Timing { latency, instructions }
    }

    /// Whether a load's lanes are so far apart that each is a stream of its own in memory.
    pub fn is_far_strided(&self, value: Value) -> bool {
        let inst = &self.function[value];
        let stride = || self.shapes.address(inst.args[0], inst.args[1]).lanes.stride();
        matches!(inst.op, Op::Load(_)) && stride().is_some_and(|it| it.unsigned_abs() >= FAR_BYTES)
    }

    /// The cost of a block for one vector.
    pub fn block(&self, block: Block) -> u32 {
        self.function[block].insts.iter().map(|&value| self.of(value)).sum()
    }

    /// Without a guard the block may run for no lane, so it must be harmless as well as cheap.
    pub fn needs_guard(&self, nest: &Nest, block: Block) -> bool {
        let data = &self.function[block];
        let harmless = data.insts.iter().all(|&value| self.function[value].op.is_pure());
        let hands_over = matches!(&data.terminator, Terminator::Jump(edge) if !self.shapes.schedule[edge.target].direct);
        !(harmless && hands_over && nest.is_leaf[block] && self.block(block) <= UNGUARDED_COST)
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
        let waits = waits(self.function, nest, |value| Timing {
            latency: latency(&self.function[value]),
            instructions: 1,
        });
        let least = |level: Block| waits[level].exposed.max(waits[level].carried) / 2.0;
        let levels = alone.iter().map(|(level, cost)| weight(nest, level) * cost.max(least(level)));
        (vector, levels.sum())
    }
}
