//! The stage `turns`: gives a loop that strides over a range a copy for the turns that all lanes take.
//!
//! ```text
//! loop(i):  ...                       whole(i):  ...
//!     next = i + size           =>        branch (tile.all next < n), whole(next), rest
//!     branch next < n, loop(next), end    rest:  branch next < n, loop(next), end
//! ```
//!
//! The lanes of such a loop differ by one turn at most, so nearly all turns need no mask.

use lockstep_ir::{BinaryOp, Block, Builder, Function, Op, Terminator, TileOp, Type, Value};
use rustc_hash::FxHashMap;

use crate::analysis::shape::Stride;
use crate::analysis::shapes::Shapes;
use crate::regions::Region;

/// The most instructions in a loop that is copied. In a longer one, masks count for little.
const MAX_SIZE: usize = 150;

/// An innermost loop with one way out, which comes just before its latch.
struct StridingLoop {
    preheader: Block,
    /// The header comes first, and the latch last.
    blocks: Vec<Block>,
    exiting: Block,
    condition: Value,
    /// Which edge of the branch goes round again.
    again: usize,
}

/// Copies such loops, and says whether there were any. The region's analyses are then stale.
pub fn copy_whole_turns(region: &mut Region, shapes: &Shapes) -> bool {
    let headers = region.nest.order.iter().filter(|&&block| region.nest.loops.is_header(block));
    let loops: Vec<_> = headers.filter_map(|&at| StridingLoop::at(region, shapes, at)).collect();
    loops.iter().for_each(|found| found.copy(&mut region.function));
    !loops.is_empty()
}

impl StridingLoop {
    fn at(region: &Region, shapes: &Shapes, header: Block) -> Option<Self> {
        let Region { function, nest, indices, .. } = region;
        let &[(exiting, _)] = nest.loops.exits_around(header) else { return None };
        let Terminator::Branch(condition, edges) = &function[exiting].terminator else {
            return None;
        };
        let again = edges.iter().position(|it| nest.continues(function, it.target).is_some())?;
        let latch = edges[again].target;
        let is_counter = |&param: &Value| {
            let is_strided = matches!(shapes.of(param).stride, Stride::Exact(1..));
            is_strided && indices.increment(param).is_some()
        };
        let strides = function[header].params.iter().any(is_counter);
        if !strides || shapes.of(*condition).stride != Stride::Likely(0) {
            return None;
        }

        let blocks = nest.order.get(nest.position[header]..=nest.position[latch])?.to_vec();
        let is_innermost = blocks.iter().all(|&it| nest.loops.innermost(it) == Some(header));
        let size: usize = blocks.iter().map(|&block| function[block].insts.len()).sum();
        let is_bare = function[latch].insts.is_empty() && function[latch].params.is_empty();
        let is_last = nest.cfg.predecessors(latch) == [exiting];
        let meets_others = |&value: &Value| {
            matches!(function[value].op, Op::Collective(..) | Op::Barrier(..) | Op::Check(_))
        };
        let is_private = !blocks.iter().flat_map(|&it| &function[it].insts).any(meets_others);
        let preheader = nest.cfg.dominator(header)?;
        let found = Self { preheader, blocks, exiting, condition: *condition, again };
        (is_innermost && is_bare && is_last && is_private && size <= MAX_SIZE).then_some(found)
    }

    fn copy(&self, function: &mut Function) {
        let twins: FxHashMap<Block, Block> =
            self.blocks.iter().map(|&block| (block, function.add_block())).collect();
        let mut copies = FxHashMap::<Value, Value>::default();
        for &block in &self.blocks {
            copy_block(function, block, &twins, &mut copies);
        }
        let (header, latch) = (self.blocks[0], self.blocks[self.blocks.len() - 1]);
        function[self.preheader].terminator.edges_mut()[0].target = twins[&header];

        let mut to_masked = function[twins[&latch]].terminator.edges()[0].clone();
        to_masked.target = header;
        let rest = function.add_block();
        function[rest].terminator = std::mem::take(&mut function[twins[&self.exiting]].terminator);
        function[rest].terminator.edges_mut()[self.again] = to_masked;

        let condition = copies.get(&self.condition).copied().unwrap_or(self.condition);
        let mut b = Builder::new(function, twins[&self.exiting]);
        b.location = b.function[condition].location;
        let stays =
            if self.again == 0 { condition } else { b.binary_int(BinaryOp::Xor, condition, 1) };
        let all_stay = b.emit(Op::Tile(TileOp::All), Type::BOOL, &[stays]);
        b.branch(all_stay, twins[&latch], rest);
    }
}

fn copy_block(
    function: &mut Function,
    block: Block,
    twins: &FxHashMap<Block, Block>,
    copies: &mut FxHashMap<Value, Value>,
) {
    let (mut data, twin) = (function[block].clone(), twins[&block]);
    for param in data.params {
        copies.insert(param, function.add_param(twin, function[param].ty));
    }
    for value in data.insts {
        let mut inst = function[value].clone();
        inst.args.iter_mut().for_each(|arg| *arg = *copies.get(arg).unwrap_or(arg));
        let copy = function.values.push(inst);
        function[twin].insts.push(copy);
        copies.insert(value, copy);
    }
    data.terminator.map_uses(|value| copies.get(&value).copied().unwrap_or(value));
    for edge in data.terminator.edges_mut() {
        edge.target = twins.get(&edge.target).copied().unwrap_or(edge.target);
    }
    function[twin].terminator = data.terminator;
    function[twin].odds = data.odds;
}
