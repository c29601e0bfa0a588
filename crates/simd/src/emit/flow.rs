//! Follows the schedule: real branches where lanes agree, and masks where they do not.

use cranelift_entity::SecondaryMap;
use lockstep_ir::{BinaryOp, Block, Edge, Function, Terminator, Type, Value, Variable};

use super::body::{Body, Mask, Wide};
use super::require;
use crate::analysis::shape::{Lanes, Spread};
use crate::remarks::Finding;

/// The variables through which lanes and values reach blocks.
#[derive(Default)]
struct Flow {
    blocks: SecondaryMap<Block, Option<Block>>,
    masks: SecondaryMap<Block, Mask>,
    arrivals: SecondaryMap<Block, Vec<Variable>>,
    params: SecondaryMap<Value, Vec<Wide<Variable>>>,
    /// The blocks that start to collect lanes when this one runs.
    collectors: SecondaryMap<Block, Vec<Block>>,
    /// An earlier edge may already have brought lanes.
    reached: SecondaryMap<Block, bool>,
}

impl Body<'_> {
    /// Emits the region under the current mask, and goes on at `done`, unless it retreats.
    pub(super) fn run(&mut self, retreat: Block, done: Block) {
        self.leave_waiting_lanes();
        let mut flow = self.declare();
        flow.blocks[Function::ENTRY] = Some(self.b.block);
        for &block in &self.nest.order {
            if self.nest.cfg.dominator(block).is_some_and(|above| self.retreats[above]) {
                continue;
            }
            self.enter(&mut flow, block, done);
            if self.retreats[block] {
                self.b.jump(retreat);
                continue;
            }
            for &value in &self.source[block].insts {
                self.instruction(value);
            }
            self.leave(&mut flow, block, done);
        }
    }

    fn declare(&mut self) -> Flow {
        let mut flow = Flow::default();
        for &block in &self.nest.order[1..] {
            let step = &self.shapes.schedule[block];
            flow.blocks[block] = Some(self.b.function.add_block());
            flow.reached[block] = self.nest.is_loop_exit(block);
            if step.mask_of == Some(block) {
                let ty = Type::BOOL.with_len(self.lanes);
                flow.arrivals[block] = self.each(Spread::ALL, |body, _| body.b.variable(ty));
            }
            if let Some(anchor) = self.nest.anchor[block].filter(|_| !step.direct) {
                flow.collectors[anchor].push(block);
            }
            for &param in &self.source[block].params {
                let (shape, ty) = (self.shapes.of(param), self.source[param].ty);
                flow.params[param] = self.each(shape.spread, |body, _| Wide {
                    first: (shape.lanes != Lanes::Varying).then(|| body.b.variable(ty)),
                    holds: matches!(shape.lanes, Lanes::Likely(_))
                        .then(|| body.b.variable(Type::BOOL)),
                    lanes: (!shape.lanes.is_exact())
                        .then(|| body.b.variable(ty.with_len(body.lanes))),
                });
            }
        }
        flow
    }

    fn enter(&mut self, flow: &mut Flow, block: Block, done: Block) {
        let step = &self.shapes.schedule[block];
        self.b.block = flow.target(Some(block), done);
        match step.mask_of.filter(|&other| other != block) {
            Some(other) => self.mask = flow.masks[other].clone(),
            None if block == Function::ENTRY => {}
            None => {
                self.mask =
                    Some(flow.arrivals[block].iter().map(|&lanes| self.b.get(lanes)).collect())
            }
        }
        flow.masks[block] = self.mask.clone();
        if step.may_be_empty(block)
            && (self.retreats[block] || self.costs().needs_guard(self.nest, block))
        {
            let any = self.any_active();
            require(&mut self.b, any, flow.target(step.if_empty, done));
            self.b.function[self.b.block].odds = self.source[block].odds;
        }
        for &param in &self.source[block].params {
            let mut get =
                |variable: Option<Variable>| variable.map(|variable| self.b.get(variable));
            let read = |v: &Wide<Variable>| Wide {
                first: get(v.first),
                holds: get(v.holds),
                lanes: get(v.lanes),
            };
            self.values[param] = flow.params[param].iter().map(read).collect();
        }
        for &later in &flow.collectors[block] {
            let params = self.source[later].params.iter().flat_map(|&param| &flow.params[param]);
            for variable in
                params.filter_map(|wide| wide.lanes).chain(flow.arrivals[later].iter().copied())
            {
                let zero = self.b.int(self.b.function.variables[variable], 0);
                self.b.set(variable, zero);
            }
        }
    }

    fn leave(&mut self, flow: &mut Flow, block: Block, done: Block) {
        let step = &self.shapes.schedule[block];
        let next = step.next.map(|next| flow.target(next, done));
        let mask = self.mask.clone();
        match &self.source[block].terminator {
            Terminator::Return => self.b.jump(next[0]),
            Terminator::Jump(edge) => {
                self.pass(flow, edge, &mask);
                self.b.jump(next[0]);
            }
            Terminator::Branch(condition, edges) if step.diverges => {
                let leaves_loop =
                    edges.iter().any(|edge| self.nest.loops.leaves(block, edge.target));
                self.remark(*condition, Finding::DivergentBranch { leaves_loop });
                for (edge, taken) in edges.iter().zip([true, false]) {
                    let lanes = self.each(Spread::ALL, |body, vector| {
                        let bits = body.all_lanes(*condition, vector);
                        let bits =
                            if taken { bits } else { body.b.binary_int(BinaryOp::Xor, bits, 1) };
                        mask.as_ref()
                            .map_or(bits, |mask| body.b.binary(BinaryOp::And, mask[vector], bits))
                    });
                    self.pass(flow, edge, &Some(lanes));
                }
                self.b.jump(next[0]);
            }
            Terminator::Branch(condition, edges) => {
                let arms = [self.b.function.add_block(), self.b.function.add_block()];
                let bit = self.first(*condition, 0);
                self.b.branch(bit, arms[0], arms[1]);
                for ((edge, arm), next) in edges.iter().zip(arms).zip(next) {
                    self.b.block = arm;
                    self.pass(flow, edge, &mask);
                    self.b.jump(next);
                }
            }
        }
    }

    /// Sends lanes, and their values for the target's parameters, along an edge.
    fn pass(&mut self, flow: &mut Flow, edge: &Edge, mask: &Mask) {
        let target = edge.target;
        let joins_others = std::mem::replace(&mut flow.reached[target], true)
            && !self.shapes.schedule[target].direct;
        let mask_of = |vector: usize| mask.as_ref().map(|mask| mask[vector]);
        for (vector, &arrivals) in flow.arrivals[target].iter().enumerate() {
            let mut lanes = self.or_full(mask_of(vector));
            if joins_others {
                let earlier = self.b.get(arrivals);
                lanes = self.b.binary(BinaryOp::Or, earlier, lanes);
            }
            self.b.set(arrivals, lanes);
        }
        for (&param, &arg) in self.source[target].params.iter().zip(&edge.args) {
            self.each(self.shapes.of(param).spread, |body, vector| {
                let variables = flow.params[param][vector];
                if let Some(variable) = variables.first {
                    let first = body.first(arg, vector);
                    body.b.set(variable, first);
                }
                if let Some(variable) = variables.holds {
                    let holds =
                        body.wide(arg, vector).holds.unwrap_or_else(|| body.b.int(Type::BOOL, 1));
                    body.b.set(variable, holds);
                }
                if let Some(variable) = variables.lanes {
                    let mut lanes = body.all_lanes(arg, vector);
                    if let Some(mask) = mask_of(vector).filter(|_| joins_others) {
                        let earlier = body.b.get(variable);
                        lanes = body.b.select(mask, lanes, earlier);
                    }
                    body.b.set(variable, lanes);
                }
            });
        }
    }
}

impl Flow {
    fn target(&self, block: Option<Block>, done: Block) -> Block {
        block.and_then(|block| self.blocks[block]).unwrap_or(done)
    }
}
