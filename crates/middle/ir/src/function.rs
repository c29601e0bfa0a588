//! Functions, blocks and values.

use std::collections::BTreeMap;
use std::ops::{Index, IndexMut};

use cranelift_entity::{PrimaryMap, entity_impl};
use smallvec::SmallVec;

use crate::{Location, Op, Type};

/// An instruction, a block parameter or a constant; also its result.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Value(u32);
entity_impl!(Value, "v");

/// A basic block.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Block(u32);
entity_impl!(Block, "block");

/// A mutable slot without an address.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Variable(u32);
entity_impl!(Variable, "var");

/// A control-flow graph. Values and blocks that the entry does not reach are ignored.
#[derive(Clone, Debug, PartialEq)]
pub struct Function {
    /// What each value is.
    pub values: PrimaryMap<Value, Inst>,
    /// What each block holds.
    pub blocks: PrimaryMap<Block, BlockData>,
    /// The type of each variable.
    pub variables: PrimaryMap<Variable, Type>,
    /// The source names of those values that have one.
    pub names: BTreeMap<Value, String>,
}

/// The definition of a value.
#[derive(Clone, Debug, PartialEq)]
pub struct Inst {
    /// What it does.
    pub op: Op,
    /// The type of its result.
    pub ty: Type,
    /// Its operands.
    pub args: SmallVec<[Value; 4]>,
    /// The user's line that it came from.
    pub location: Option<Location>,
}

impl Inst {
    /// An instruction with no location.
    pub fn new(op: Op, ty: Type, args: &[Value]) -> Self {
        Self { op, ty, args: args.into(), location: None }
    }
}

/// The contents of a block.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct BlockData {
    /// Each edge into the block passes a value for each of these.
    pub params: Vec<Value>,
    /// In order of execution.
    pub insts: Vec<Value>,
    /// Where control goes next.
    pub terminator: Terminator,
    /// This is only a hint.
    pub odds: Odds,
}

/// How seldom a block runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Odds {
    /// Nothing says that it is seldom.
    #[default]
    Usual,
    /// Its own speed hardly matters.
    Rare,
    /// Most launches never come here, so it may also undo the work that led to it.
    Exceptional,
}

/// A jump, with the values for its target's parameters.
#[allow(missing_docs)]
#[derive(Clone, Debug, PartialEq)]
pub struct Edge {
    pub target: Block,
    pub args: Vec<Value>,
}

impl From<Block> for Edge {
    fn from(target: Block) -> Self {
        Self { target, args: Vec::new() }
    }
}

/// The end of a block.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Terminator {
    /// The work-item is done.
    #[default]
    Return,
    /// Goes on elsewhere.
    Jump(Edge),
    /// Takes the first edge if the bit is set, and the second otherwise.
    Branch(Value, [Edge; 2]),
}

impl Terminator {
    /// The edges out of the block.
    pub fn edges(&self) -> &[Edge] {
        match self {
            Self::Return => &[],
            Self::Jump(edge) => std::slice::from_ref(edge),
            Self::Branch(_, edges) => edges,
        }
    }

    /// The edges out of the block, for editing.
    pub fn edges_mut(&mut self) -> &mut [Edge] {
        match self {
            Self::Return => &mut [],
            Self::Jump(edge) => std::slice::from_mut(edge),
            Self::Branch(_, edges) => edges,
        }
    }

    /// The bit that a branch tests.
    pub fn condition(&self) -> Option<Value> {
        match self {
            Self::Branch(condition, _) => Some(*condition),
            _ => None,
        }
    }

    /// The condition, then the values that the edges pass.
    pub fn uses(&self) -> impl Iterator<Item = Value> {
        let passed = self.edges().iter().flat_map(|edge| edge.args.iter().copied());
        self.condition().into_iter().chain(passed)
    }

    /// Replaces each value that the terminator uses.
    pub fn map_uses(&mut self, mut map: impl FnMut(Value) -> Value) {
        if let Self::Branch(condition, _) = self {
            *condition = map(*condition);
        }
        for arg in self.edges_mut().iter_mut().flat_map(|edge| &mut edge.args) {
            *arg = map(*arg);
        }
    }
}

impl Default for Function {
    /// A function that returns at once.
    fn default() -> Self {
        Self {
            values: PrimaryMap::new(),
            blocks: [BlockData::default()].into_iter().collect(),
            variables: PrimaryMap::new(),
            names: BTreeMap::new(),
        }
    }
}

impl Function {
    /// Where execution starts. No edge leads here.
    pub const ENTRY: Block = Block(0);

    /// Adds an empty block that returns.
    pub fn add_block(&mut self) -> Block {
        self.blocks.push(BlockData::default())
    }

    /// Adds a parameter to a block. The edges into it are the caller's to extend.
    pub fn add_param(&mut self, block: Block, ty: Type) -> Value {
        let param = self.values.push(Inst::new(Op::Param, ty, &[]));
        self.blocks[block].params.push(param);
        param
    }

    /// A constant with the low bits of `bits` in every element.
    pub fn constant(&mut self, ty: Type, bits: u128) -> Value {
        self.values.push(Inst::new(Op::Const(bits & ty.all_ones()), ty, &[]))
    }

    /// The bits of each element, if the value is a constant.
    pub fn as_constant(&self, value: Value) -> Option<u128> {
        match self[value].op {
            Op::Const(bits) => Some(bits),
            _ => None,
        }
    }

    /// The blocks that a block can jump to, once an edge.
    pub fn successors(&self, block: Block) -> impl DoubleEndedIterator<Item = Block> {
        self[block].terminator.edges().iter().map(|edge| edge.target)
    }

    /// Replaces each value that a block's instructions and terminator use.
    pub fn map_uses(&mut self, block: Block, mut map: impl FnMut(Value) -> Value) {
        let data = &mut self.blocks[block];
        for &inst in &data.insts {
            for arg in &mut self.values[inst].args {
                *arg = map(*arg);
            }
        }
        data.terminator.map_uses(map);
    }
}

impl Index<Value> for Function {
    type Output = Inst;
    fn index(&self, value: Value) -> &Inst {
        &self.values[value]
    }
}

impl IndexMut<Value> for Function {
    fn index_mut(&mut self, value: Value) -> &mut Inst {
        &mut self.values[value]
    }
}

impl Index<Block> for Function {
    type Output = BlockData;
    fn index(&self, block: Block) -> &BlockData {
        &self.blocks[block]
    }
}

impl IndexMut<Block> for Function {
    fn index_mut(&mut self, block: Block) -> &mut BlockData {
        &mut self.blocks[block]
    }
}
