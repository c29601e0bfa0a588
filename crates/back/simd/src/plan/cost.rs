//! What a body costs, by its plan and the machine's table.

use cranelift_entity::SecondaryMap;
use lockstep_ir::{BinaryOp, Block, Function, Op, Terminator, Type, UnaryOp, Value};
use lockstep_passes::nest::Nest;

use super::access::Form;
use super::atomic::AtomicForm;
use super::latency::{Timing, latency, level_of, waits};
use super::{BodyPlan, Setting};
use crate::analysis::rarity::rare_blocks;
use crate::analysis::shape::Stride;
use crate::machine::{Machine, is_division};

/// The share of lanes taken to stay active in each loop that they leave at different times.
const DIVERGENT_OCCUPANCY: f64 = 0.5;
/// Lanes that are this far apart are each a stream of their own in memory.
const FAR_BYTES: u64 = 1024;
/// A block that costs no more is run without testing whether any lane wants it.
const UNGUARDED_COST: u32 = 24;

/// The costs within one body.
pub struct Costs<'a> {
    pub function: &'a Function,
    pub nest: &'a Nest,
    pub body: &'a BodyPlan,
    pub machine: &'a Machine,
    lanes: u32,
}

impl<'a> Costs<'a> {
    pub fn new(setting: &Setting<'a>, body: &'a BodyPlan) -> Self {
        let region = &setting.regions.list[body.region];
        let (machine, lanes) = (setting.machine, setting.layout.lanes);
        Self { function: &region.function, nest: &region.nest, body, machine, lanes }
    }

    /// How often a block is taken to run.
    pub fn weight(&self, block: Block) -> f64 {
        f64::from(self.nest.loops.weight(block))
    }

    /// The registers that a vector of `ty` takes.
    pub fn registers(&self, ty: Type) -> u32 {
        self.machine.registers_for(ty, self.lanes)
    }

    /// The cost of an instruction for one vector.
    pub fn of(&self, value: Value) -> u32 {
        let (inst, table) = (&self.function[value], &self.machine.costs);
        match inst.op {
            // A block that is left to the narrow body has no plans.
            Op::Load(_) | Op::MaskedLoad(_) | Op::Store(_) => {
                self.body.accesses.get(&value).map_or(0, |plan| plan.cost(self.lanes, self.machine))
            }
            Op::Atomic(..) if self.is_contended(value) => table.contended_atomic,
            Op::Atomic(..) | Op::Host(_) => table.lane_atomic * self.lanes,
            Op::Prefetch => table.far_stride,
            Op::Collective(..) => 8 * self.lanes.ilog2(),
            _ if !self.is_varying(value) => self.of_scalar(value).min(4),
            ref op if is_division(op) && self.machine.divides_as_floats(self.function, inst) => {
                inst.ty.bits() / 2 * self.registers(Type::F64)
            }
            _ if self.machine.divides_by_lane(self.function, inst) => {
                (self.of_scalar(value) + 4) * self.lanes
            }
            _ => {
                let operands = inst.args.iter().map(|&arg| self.registers(self.function[arg].ty));
                let widest = operands.fold(self.registers(inst.ty), u32::max);
                table.vector * self.of_scalar(value) * widest
            }
        }
    }

    /// The cost of an instruction for one work-item on its own.
    fn of_scalar(&self, value: Value) -> u32 {
        let (inst, table) = (&self.function[value], &self.machine.costs);
        match inst.op {
            Op::Argument(_) | Op::Address(_) | Op::Query(_) => 0,
            Op::Extract | Op::Build | Op::Barrier(..) => 0,
            ref op if is_division(op) => match self.function.as_constant(inst.args[1]) {
                Some(_) => 4,
                None => table.integer_division,
            },
            Op::Binary(BinaryOp::FDiv) | Op::Unary(UnaryOp::Sqrt) => table.float_division,
            Op::Unary(UnaryOp::EstimatedInverseRoot) => 8,
            Op::Load(_) => table.scalar_load * inst.ty.len,
            Op::Store(_) => 3 * self.function[inst.args[2]].ty.len,
            Op::Atomic(..) if self.is_contended(value) => table.contended_atomic,
            Op::Atomic(..) | Op::Host(_) => 8,
            Op::Prefetch => table.far_stride,
            _ => 1,
        }
    }

    pub fn is_varying(&self, value: Value) -> bool {
        self.body.shapes.of(value).stride == Stride::Varying
    }

    pub fn is_contended(&self, value: Value) -> bool {
        self.body.atomics.get(&value).is_some_and(|plan| plan.is_contended)
    }

    /// Whether it is an atomic operation with code for each lane.
    fn takes_turns(&self, value: Value) -> bool {
        self.body.atomics.get(&value).is_some_and(|plan| plan.form == AtomicForm::Unrolled)
    }

    /// What an instruction becomes for one vector.
    pub fn timing(&self, value: Value) -> Timing {
        let (inst, cost) = (&self.function[value], self.of(value));
        let unsure = self.body.accesses.get(&value).filter(|plan| !plan.stride.is_exact());
        let instructions = match unsure {
            Some(plan) if plan.forms().any(|form| matches!(form, Form::Table(_))) => cost / 2,
            Some(_) => 3 * self.lanes,
            None if inst.op == Op::Prefetch => 1,
            None if self.takes_turns(value) => 8 * self.lanes,
            None => (1 + cost / 8).min(3 * self.lanes),
        };
        let latency = match inst.op {
            _ if !self.is_varying(value) => latency(inst),
            // These are sequences, in which much waits for what comes before.
            Op::Load(_) if unsure.is_some() => latency(inst) + cost,
            ref op if is_division(op) => latency(inst) + 2 * cost,
            Op::Build | Op::Extract => 0,
            _ => latency(inst).max(self.machine.costs.vector_latency),
        };
        Timing { latency, instructions }
    }

    /// Whether a load's lanes are so far apart that each is a stream of its own in memory.
    pub fn is_far_strided(&self, value: Value) -> bool {
        let load = self.body.accesses.get(&value).filter(|plan| !plan.stores);
        let stride = load.and_then(|plan| plan.stride.amount());
        stride.is_some_and(|stride| stride.unsigned_abs() >= FAR_BYTES)
    }

    /// The cost of a block for one vector.
    pub fn of_block(&self, block: Block) -> u32 {
        self.function[block].insts.iter().map(|&value| self.of(value)).sum()
    }

    /// Without a guard the block may run for no lane, so it must be harmless as well as cheap.
    pub fn needs_guard(&self, block: Block) -> bool {
        let data = &self.function[block];
        let is_harmless = data.insts.iter().all(|&value| self.function[value].op.is_pure());
        let hands_over = match &data.terminator {
            Terminator::Jump(edge) => !self.body.schedule[edge.target].direct,
            _ => false,
        };
        let is_alone = hands_over && self.nest.is_leaf[block];
        !(is_harmless && is_alone && self.of_block(block) <= UNGUARDED_COST)
    }

    /// Whether lanes leave the loop around a block at different times.
    pub fn loop_diverges(&self, block: Block) -> bool {
        let header = self.nest.loops.innermost(block);
        header.is_some_and(|header| self.body.schedule[header].mask_of == Some(header))
    }

    /// The blocks that run often enough to count.
    pub fn usual_blocks(&self) -> Vec<Block> {
        let is_rare = rare_blocks(self.function, self.nest);
        self.nest.order.iter().copied().filter(|&block| !is_rare[block]).collect()
    }

    /// The cost of the region for one vector.
    pub fn of_vector(&self) -> f64 {
        let cost = |block: Block| {
            let uneven = self.nest.loops.around(block).filter(|&at| self.loop_diverges(at));
            let occupancy = DIVERGENT_OCCUPANCY.powi(uneven.count().min(2) as i32);
            self.weight(block) * f64::from(self.of_block(block)) / occupancy
        };
        self.usual_blocks().into_iter().map(cost).sum()
    }

    /// The cost of the region for one work-item on its own.
    pub fn of_lone_work_item(&self) -> f64 {
        let mut work = SecondaryMap::<Block, f64>::new();
        for block in self.usual_blocks() {
            let costs = self.function[block].insts.iter().map(|&value| self.of_scalar(value));
            work[level_of(self.nest, block)] += f64::from(costs.sum::<u32>());
        }
        let timing = |value| Timing { latency: latency(&self.function[value]), instructions: 1 };
        let waits = waits(self, timing);
        // The next work-item starts before this one's chains have ended.
        let least = |level: Block| waits[level].exposed.max(waits[level].carried) / 2.0;
        work.iter().map(|(level, work)| self.weight(level) * work.max(least(level))).sum()
    }
}
