//! Copies a body's code into the group function, for one tile.

use cranelift_entity::SecondaryMap;
use lockstep_ir::{
    BinaryOp, Block, Builder, Function, Inst, Op, Query, Terminator, TileOp, Type, Value, Variable,
    reverse_postorder,
};
use lockstep_passes::expression;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::environment::Environment;

/// Where a tile is, and so what the leaves of its code stand for.
#[derive(Clone, Copy)]
pub struct TilePlace<'a> {
    pub environment: &'a Environment,
    /// The values that the slots had when the region started.
    pub slots: &'a FxHashMap<Variable, Value>,
    /// The local id of the tile's first work-item.
    pub corner: [Value; 3],
}

/// Copies from one function.
struct Copier<'a> {
    source: &'a Function,
    place: TilePlace<'a>,
    copies: SecondaryMap<Value, Option<Value>>,
}

impl TilePlace<'_> {
    /// Runs a body, and goes on at `done`, or at `otherwise` if it retreats.
    pub fn run(self, b: &mut Builder, body: &Function, done: Block, otherwise: Block) {
        let mut copier = Copier { source: body, place: self, copies: SecondaryMap::new() };
        let order = reverse_postorder(body);
        let mut blocks = SecondaryMap::with_default(b.block);
        for &block in &order[1..] {
            blocks[block] = b.function.add_block();
            b.function[blocks[block]].odds = body[block].odds;
            for &param in &body[block].params {
                copier.copies[param] = Some(b.function.add_param(blocks[block], body[param].ty));
            }
        }
        for block in order {
            b.block = blocks[block];
            let mut end = done;
            for &value in &body[block].insts {
                match body[value].op {
                    Op::Tile(TileOp::Retreat) => end = otherwise,
                    _ => copier.copy(b, value),
                }
            }
            let mut terminator = body[block].terminator.clone();
            terminator.map_uses(|value| copier.operand(b, value));
            terminator.edges_mut().iter_mut().for_each(|edge| edge.target = blocks[edge.target]);
            if terminator == Terminator::Return {
                terminator = Terminator::Jump(end.into());
            }
            b.function[b.block].terminator = terminator;
        }
        b.location = None;
    }

    /// The first work-item's value of something that a region knows before it runs.
    pub fn foresee(self, b: &mut Builder, region: &Function, value: Value) -> Value {
        let mut copier = Copier { source: region, place: self, copies: SecondaryMap::new() };
        for part in expression(region, &[value]) {
            copier.copy(b, part);
        }
        copier.operand(b, value)
    }

    /// What the group function has for an instruction without operands.
    fn leaf(self, b: &mut Builder, inst: &Inst) -> Option<Value> {
        match inst.op {
            Op::Query(Query::SubGroupLocalId) => Some(b.int(Type::I64, 0)),
            Op::Query(Query::LocalId(dim)) => Some(self.corner[usize::from(dim)]),
            Op::Query(Query::GlobalId(dim)) => {
                let dim = usize::from(dim);
                Some(b.binary(BinaryOp::Add, self.environment.origin[dim], self.corner[dim]))
            }
            Op::Argument(_) | Op::Address(_) | Op::Query(_) | Op::Context(_) => {
                Some(self.environment.shared(&inst.op, inst.ty))
            }
            Op::Get(variable) => self.slots.get(&variable).copied(),
            _ => None,
        }
    }
}

impl Copier<'_> {
    fn copy(&mut self, b: &mut Builder, value: Value) {
        let inst = &self.source[value];
        b.location = inst.location;
        let copy = self.place.leaf(b, inst).unwrap_or_else(|| {
            let args: SmallVec<[Value; 4]> =
                inst.args.iter().map(|&it| self.operand(b, it)).collect();
            b.emit(inst.op.clone(), inst.ty, &args)
        });
        self.copies[value] = Some(copy);
    }

    fn operand(&mut self, b: &mut Builder, value: Value) -> Value {
        let inst = &self.source[value];
        *self.copies[value].get_or_insert_with(|| match inst.op {
            Op::Const(bits) => b.function.constant(inst.ty, bits),
            _ => unreachable!("{value} is used before it is defined"),
        })
    }
}
