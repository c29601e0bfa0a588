//! The stage `predicate`: turns the branches on which lanes may disagree into masks.
//!
//! ```text
//! block0:  branch c, block1, block2(x)         any = tile.any c
//!                                              branch any, block1, block2(x)
//! block1:  y = load p                 =>  block1:  y = masked load p, c
//!          jump block2(y)                          jump block2(select c, y, x)
//! block2(z):  store q, z                  block2(z):  masked store q, z, true
//! ```
//!
//! It follows the body's schedule, so a branch on which all lanes agree stays a branch. The result
//! is still one work-item's code, and its values keep their numbers and their shapes.

mod assumptions;

use cranelift_entity::SecondaryMap;
use lockstep_ir::{
    BinaryOp, Block, Builder, Edge, Function, Inst, Op, Scope, Terminator, TileOp, Type, Value,
    Variable, VerifyError, reverse_postorder,
};
use lockstep_passes::promote::promote_variables;
use lockstep_passes::tidy::remove_dead_code;

use crate::analysis::shape::Shape;
use crate::analysis::shapes::Shapes;
use crate::plan::{BodyPlan, Entry, Setting, Tile};
use crate::regions::Region;

/// A body in the dialect `Masked`.
pub struct MaskedBody {
    pub function: Function,
    pub shapes: Shapes,
}

/// The bit that says whether a lane is active; absent if all are.
type Mask = Option<Value>;

pub fn predicate(setting: &Setting, body: &BodyPlan) -> MaskedBody {
    let region = &setting.regions.list[body.region];
    let slots = &setting.regions.slots;
    let mut function = Function {
        values: region.function.values.clone(),
        variables: slots.clone(),
        ..Function::default()
    };
    let mut predicator = Predicator {
        done: function.add_block(),
        b: Builder::new(&mut function, Function::ENTRY),
        region,
        body,
        any_shape: Shape::any(setting.layout.lanes),
        shapes: body.shapes.clone(),
        variable_shapes: SecondaryMap::new(),
        carriers: SecondaryMap::new(),
        is_hoisted: SecondaryMap::new(),
        blocks: SecondaryMap::new(),
    };
    predicator.declare_blocks();
    predicator.place_assumptions(setting);
    let mask = predicator.enter_tile(setting);
    predicator.follow_schedule(mask);

    let Predicator { mut shapes, variable_shapes, .. } = predicator;
    for (variable, param) in promote_variables(&mut function, slots.next_key()) {
        shapes.set(param, variable_shapes[variable].unwrap_or(Shape::SAME));
    }
    function.variables = slots.clone();
    remove_dead_code(&mut function);
    MaskedBody { function, shapes }
}

impl MaskedBody {
    /// Checks the rule of the dialect that takes shapes to tell.
    pub fn verify_branches(&self, tile: Tile) -> Result<(), VerifyError> {
        let diverges = |&block: &Block| {
            let condition = self.function[block].terminator.condition();
            condition.is_some_and(|bit| !self.shapes.of(bit).is_uniform_over(tile.spread()))
        };
        let divergent = reverse_postorder(&self.function).into_iter().find(diverges);
        divergent.map_or(Ok(()), |block| Err(VerifyError::Divergent(block)))
    }
}

struct Predicator<'a> {
    b: Builder<'a>,
    region: &'a Region,
    body: &'a BodyPlan,
    /// The shape of a mask, and of what lanes bring over several edges.
    any_shape: Shape,
    shapes: Shapes,
    variable_shapes: SecondaryMap<Variable, Option<Shape>>,
    /// The variable through which edges pass each parameter.
    carriers: SecondaryMap<Value, Option<Variable>>,
    is_hoisted: SecondaryMap<Value, bool>,
    blocks: SecondaryMap<Block, BlockState>,
    done: Block,
}

/// What becomes of one of the region's blocks.
#[derive(Clone, Default)]
struct BlockState {
    start: Option<Block>,
    mask: Mask,
    /// Collects the lanes that come here, unless they are those of an earlier block.
    arrivals: Option<Variable>,
    /// An earlier edge may already have brought lanes.
    is_reached: bool,
    /// The blocks that start to collect lanes when this one runs.
    collectors: Vec<Block>,
    /// What is computed at its start, for the tests of assumptions.
    hoisted: Vec<Value>,
}

impl Predicator<'_> {
    fn declare_blocks(&mut self) {
        let Region { function, nest, .. } = self.region;
        for &block in &nest.order[1..] {
            let step = &self.body.schedule[block];
            self.blocks[block].start = Some(self.b.function.add_block());
            self.blocks[block].is_reached = nest.is_loop_exit(block);
            if step.mask_of == Some(block) {
                self.blocks[block].arrivals = Some(self.variable(Type::BOOL, self.any_shape));
            }
            if let Some(anchor) = nest.anchor[block]
                && !step.direct
            {
                self.blocks[anchor].collectors.push(block);
            }
            for &param in &function[block].params {
                let carrier = self.variable(function[param].ty, self.shapes.of(param));
                self.carriers[param] = Some(carrier);
            }
        }
    }

    /// Finds the lanes that run, and retreats unless all that the body assumes is true.
    fn enter_tile(&mut self, setting: &Setting) -> Mask {
        let mut mask = None;
        let mut tests = Vec::new();
        match self.body.entry {
            Entry::Whole => {}
            Entry::Existing => mask = Some(self.lane_bit(Op::Tile(TileOp::Exists), &[])),
            Entry::Waiting => {
                let waits = self.lane_bit(Op::Tile(TileOp::Waits), &[]);
                let any = self.tile_bit(TileOp::Any, waits);
                self.b.require(any, self.done);
                mask = self.body.starts_masked(setting).then_some(waits);
            }
            Entry::WholeIfWaiting => {
                let waits = self.lane_bit(Op::Tile(TileOp::Waits), &[]);
                tests.push(self.tile_bit(TileOp::All, waits));
            }
        }
        self.test_assumptions(Function::ENTRY, tests);
        if !setting.regions.converges {
            // At the start of the kernel, the lanes that do not exist must not seem to wait either.
            let resumed = if self.body.region == 0 { None } else { mask };
            let resumed = self.or_full(resumed);
            self.b.emit(Op::Masked(Op::Tile(TileOp::Resume).into(), 0), Type::VOID, &[resumed]);
        }
        mask
    }

    fn follow_schedule(&mut self, entry_mask: Mask) {
        let Region { function, nest, .. } = self.region;
        self.blocks[Function::ENTRY].start = Some(self.b.block);
        self.blocks[Function::ENTRY].mask = entry_mask;
        for &block in &nest.order {
            if nest.cfg.dominator(block).is_some_and(|above| self.body.retreats[above]) {
                continue;
            }
            let mask = self.enter(block);
            if self.body.retreats[block] {
                self.b.emit(Op::Tile(TileOp::Retreat), Type::VOID, &[]);
                continue;
            }
            self.test_assumptions(block, Vec::new());
            for &value in &function[block].insts {
                self.instruction(value, mask);
            }
            self.leave(block, mask);
        }
    }

    /// Starts a block, and gives its mask.
    fn enter(&mut self, block: Block) -> Mask {
        let source = &self.region.function;
        let step = &self.body.schedule[block];
        self.b.block = self.start_of(Some(block));
        let mask = match self.blocks[block].arrivals {
            Some(arrivals) => Some(self.b.get(arrivals)),
            None => self.blocks[step.mask_of.unwrap_or(block)].mask,
        };
        self.blocks[block].mask = mask;
        if self.body.guards[block] {
            let lanes = self.or_full(mask);
            let any = self.tile_bit(TileOp::Any, lanes);
            self.b.require(any, self.start_of(step.if_empty));
            self.b.function[self.b.block].odds = source[block].odds;
        }
        for &param in &source[block].params {
            if let Some(carrier) = self.carriers[param] {
                self.b.function[param] = Inst::new(Op::Get(carrier), source[param].ty, &[]);
                self.append(param);
            }
        }
        for later in std::mem::take(&mut self.blocks[block].collectors) {
            let carriers = source[later].params.iter().filter_map(|&param| self.carriers[param]);
            for variable in carriers.chain(self.blocks[later].arrivals) {
                let zero = self.b.int(self.b.function.variables[variable], 0);
                self.b.set(variable, zero);
            }
        }
        mask
    }

    fn instruction(&mut self, value: Value, mask: Mask) {
        let op = &self.region.function[value].op;
        match op {
            _ if self.is_hoisted[value] => return,
            // A sub-group is in step anyway, and a group is one thread.
            Op::Barrier(Scope::SubGroup, _) | Op::Fence(Scope::SubGroup | Scope::Group, _) => {
                return;
            }
            Op::Get(_) | Op::Prefetch | Op::Fence(..) => {}
            _ if op.is_pure() => {}
            Op::Tile(TileOp::All) => {
                // Inactive lanes have no say.
                let (bit, yes) = (self.b.function[value].args[0], self.or_full(None));
                if let Some(mask) = mask {
                    let vote = self.lane_bit(Op::Select, &[mask, bit, yes]);
                    self.b.function[value].args[0] = vote;
                }
            }
            Op::Tile(_) => {
                let mask = self.or_full(mask);
                self.b.function[value].args.push(mask);
            }
            &Op::MaskedLoad(access) => {
                let mask = self.within(mask, self.b.function[value].args[2]);
                let inst = &mut self.b.function[value];
                inst.op = Op::Masked(Op::Load(access).into(), value.as_u32());
                inst.args[2] = mask;
            }
            _ => {
                let mask = self.or_full(mask);
                let inst = &mut self.b.function[value];
                inst.op = Op::Masked(op.clone().into(), value.as_u32());
                inst.args.push(mask);
            }
        }
        self.append(value);
    }

    fn leave(&mut self, block: Block, mask: Mask) {
        let step = &self.body.schedule[block];
        let next = step.next.map(|next| self.start_of(next));
        match &self.region.function[block].terminator {
            Terminator::Return => self.b.jump(next[0]),
            Terminator::Jump(edge) => {
                self.pass(edge, mask);
                self.b.jump(next[0]);
            }
            Terminator::Branch(condition, [then, otherwise]) if step.diverges => {
                let one = self.b.int(Type::BOOL, 1);
                let opposite = self.lane_bit(Op::Binary(BinaryOp::Xor), &[*condition, one]);
                for (edge, bit) in [(then, *condition), (otherwise, opposite)] {
                    // Every lane leaves by a loop's only exit in the end, with the values that it
                    // has passed last. So those that stay may pass theirs too, which needs no mask.
                    let exits = self.region.nest.loops.exits_around(block);
                    let is_only_exit = exits == [(block, edge.target)] && mask.is_some();
                    let lanes = if is_only_exit { mask } else { Some(self.within(mask, bit)) };
                    self.pass(edge, lanes);
                }
                self.b.jump(next[0]);
            }
            Terminator::Branch(condition, edges) => {
                let from = self.b.block;
                let arms = [0, 1].map(|index| self.arm(&edges[index], mask, next[index]));
                self.b.block = from;
                self.b.branch(*condition, arms[0], arms[1]);
            }
        }
    }

    /// Where one edge of a uniform branch leads, on its way to `next`.
    fn arm(&mut self, edge: &Edge, mask: Mask, next: Block) -> Block {
        if edge.args.is_empty() && self.blocks[edge.target].arrivals.is_none() {
            self.blocks[edge.target].is_reached = true;
            return next;
        }
        let arm = self.b.function.add_block();
        self.b.block = arm;
        self.pass(edge, mask);
        self.b.jump(next);
        arm
    }

    /// Sends lanes, and their values for the target's parameters, along an edge.
    fn pass(&mut self, edge: &Edge, mask: Mask) {
        let target = &mut self.blocks[edge.target];
        let was_reached = std::mem::replace(&mut target.is_reached, true);
        let joins_others = was_reached && !self.body.schedule[edge.target].direct;
        if let Some(arrivals) = target.arrivals {
            let mut lanes = self.or_full(mask);
            if joins_others {
                let earlier = self.b.get(arrivals);
                lanes = self.lane_bit(Op::Binary(BinaryOp::Or), &[earlier, lanes]);
            }
            self.b.set(arrivals, lanes);
        }
        let params = &self.region.function[edge.target].params;
        for (&param, &arg) in params.iter().zip(&edge.args) {
            let Some(carrier) = self.carriers[param] else { continue };
            let mut passed = arg;
            if let Some(mask) = mask
                && joins_others
            {
                let earlier = self.b.get(carrier);
                passed = self.b.select(mask, arg, earlier);
                self.shapes.set(passed, self.any_shape);
            }
            self.b.set(carrier, passed);
        }
    }

    fn variable(&mut self, ty: Type, shape: Shape) -> Variable {
        let variable = self.b.variable(ty);
        self.variable_shapes[variable] = Some(shape);
        variable
    }

    fn start_of(&self, block: Option<Block>) -> Block {
        block.and_then(|block| self.blocks[block].start).unwrap_or(self.done)
    }

    fn append(&mut self, value: Value) {
        self.b.function[self.b.block].insts.push(value);
    }

    fn or_full(&mut self, mask: Mask) -> Value {
        mask.unwrap_or_else(|| self.b.int(Type::BOOL, 1))
    }

    fn within(&mut self, mask: Mask, bit: Value) -> Value {
        mask.map_or(bit, |mask| self.lane_bit(Op::Binary(BinaryOp::And), &[mask, bit]))
    }

    /// A bit that may differ between all lanes.
    fn lane_bit(&mut self, op: Op, args: &[Value]) -> Value {
        let bit = self.b.emit(op, Type::BOOL, args);
        self.shapes.set(bit, self.any_shape);
        bit
    }

    /// A bit that is the same in the whole tile.
    fn tile_bit(&mut self, op: TileOp, operand: Value) -> Value {
        self.b.emit(Op::Tile(op), Type::BOOL, &[operand])
    }
}
