//! The tests by which a tile retreats if a shape that its body assumes is false.

use cranelift_entity::SecondaryMap;
use lockstep_ir::{BinaryOp, Block, Builder, Function, Odds, Op, TileOp, Type, Value};
use lockstep_passes::expression;

use super::Predicator;
use crate::analysis::rarity::first_effect;
use crate::plan::Setting;
use crate::regions::Region;
use crate::vectors::combine;

impl Predicator<'_> {
    /// Lets the values with assumed shapes be computed and tested as late as a tile can retreat.
    /// Most tiles then never come to the tests of a branch that few take.
    pub(super) fn place_assumptions(&mut self, setting: &Setting) {
        let Region { function, nest, .. } = self.region;
        let end = if setting.regions.converges { first_effect(function, nest) } else { 0 };
        let mut places = SecondaryMap::<Value, Option<Block>>::new();
        let mut early = SecondaryMap::<Block, Option<Block>>::new();
        let mut doubtful = Vec::new();
        for &block in nest.order.iter().filter(|&&block| !self.body.retreats[block]) {
            let is_early = nest.position[block] <= end && nest.loops.depth(block) == 0;
            // A block without a guard runs whenever the one above it does.
            let saves_work = self.body.guards[block] || self.body.schedule[block].direct;
            early[block] = match nest.cfg.dominator(block) {
                Some(above) if !(is_early && saves_work) => early[above],
                _ => Some(block),
            };
            for &value in &function[block].insts {
                places[value] = early[block];
                doubtful.extend(self.body.shapes.assumed[value].then_some(value));
            }
        }
        for value in expression(function, &doubtful) {
            self.is_hoisted[value] = true;
            self.blocks[places[value].unwrap_or(Function::ENTRY)].hoisted.push(value);
        }
    }

    /// Retreats unless all that is assumed from a block on is true, and each of `tests` too.
    pub(super) fn test_assumptions(&mut self, block: Block, mut tests: Vec<Value>) {
        for value in std::mem::take(&mut self.blocks[block].hoisted) {
            self.append(value);
            if self.body.shapes.assumed[value] {
                tests.push(self.tile_bit(TileOp::HasShape, value));
            }
        }
        if let Some(all) = combine(&mut self.b, BinaryOp::And, &tests) {
            let otherwise = self.b.function.add_block();
            self.b.function[otherwise].odds = Odds::Rare;
            self.b.require(all, otherwise);
            let mut b = Builder::new(self.b.function, otherwise);
            b.emit(Op::Tile(TileOp::Retreat), Type::VOID, &[]);
        }
    }
}
