//! The loops that take a region across the group, and the choice of body for each tile.

use lockstep_ir::{BinaryOp, Block, Builder, Function, Odds, Op, Predicate, Type, Value, Variable};
use rustc_hash::FxHashMap;

use super::environment::Environment;
use super::inline::TilePlace;
use crate::control::{counted, counted_while};
use crate::plan::{Choice, Plan, Tile};
use crate::regions::Region;

/// Writes those loops for one region.
pub struct RegionLoops<'a> {
    plan: &'a Plan<'a>,
    bodies: &'a [Function],
    environment: &'a Environment,
    region: &'a Region,
    choice: Choice,
    /// What the loops step by.
    tile: Tile,
    /// The slots that are kept once a group.
    slots: FxHashMap<Variable, Value>,
}

impl<'a> RegionLoops<'a> {
    pub fn new(
        b: &mut Builder,
        plan: &'a Plan,
        bodies: &'a [Function],
        environment: &'a Environment,
        index: usize,
    ) -> Self {
        let (region, choice) = (&plan.setting.regions.list[index], plan.choices[index]);
        // Read before the loops, since the first tile may already write the next values.
        let mut slots = FxHashMap::default();
        for &value in &region.function[Function::ENTRY].insts {
            if let Op::Get(slot) = region.function[value].op
                && plan.offsets.saved[slot].is_none()
            {
                slots.insert(slot, b.get(slot));
            }
        }
        let tile = choice.fast.map_or(plan.setting.layout.narrow, |fast| plan.bodies[fast].tile);
        Self { plan, bodies, environment, region, choice, tile, slots }
    }

    pub fn run(&self, b: &mut Builder) {
        let [width, height, depth] = self.environment.extent;
        let step = self.tile.columns * self.plan.setting.layout.lanes;
        let zero = b.int(Type::I64, 0);
        counted(b, zero, depth, 1, |b, z| {
            counted(b, zero, height, self.tile.rows, |b, y| {
                let run = |b: &mut Builder, x| self.run_tile(b, [x, y, z]);
                counted_while(b, zero, width, step, run, |b, x| self.has_work(b, [x, y, z]));
            });
        });
    }

    fn at(&self, corner: [Value; 3]) -> TilePlace<'_> {
        TilePlace { environment: self.environment, slots: &self.slots, corner }
    }

    /// Whether any work-item from here to the end of its row has work, if that can be told.
    fn has_work(&self, b: &mut Builder, corner: [Value; 3]) -> Option<Value> {
        Some(self.at(corner).foresee(b, &self.region.function, self.region.prefix?))
    }

    fn run_tile(&self, b: &mut Builder, corner: [Value; 3]) {
        let layout = self.plan.setting.layout;
        let (otherwise, done) = (b.function.add_block(), b.function.add_block());
        let ends = [
            b.binary_int(BinaryOp::Add, corner[0], self.tile.columns * layout.lanes),
            b.binary_int(BinaryOp::Add, corner[1], self.tile.rows),
        ];
        match self.choice.fast {
            Some(fast) => {
                // Its loops lie deeper, so LLVM would otherwise give the narrow body the registers.
                b.function[otherwise].odds = Odds::Rare;
                self.require_inside(b, ends, otherwise);
                self.at(corner).run(b, &self.bodies[fast], done, otherwise);
            }
            None => b.jump(otherwise),
        }
        b.block = otherwise;
        if let Some(narrow) = self.choice.narrow {
            self.run_narrow(b, &self.bodies[narrow], corner, ends);
        }
        b.jump(done);
        b.block = done;
    }

    /// Goes on at `otherwise` if the tile reaches beyond the group.
    fn require_inside(&self, b: &mut Builder, ends: [Value; 2], otherwise: Block) {
        if self.plan.setting.layout.is_covered_by(self.tile) {
            return;
        }
        for (end, limit) in ends.into_iter().zip(self.environment.extent) {
            let fits = b.compare(Predicate::ULe, end, limit);
            b.require(fits, otherwise);
        }
    }

    /// Runs the narrow body for each part of a tile.
    fn run_narrow(
        &self,
        b: &mut Builder,
        body: &Function,
        corner: [Value; 3],
        mut ends: [Value; 2],
    ) {
        let (layout, [x, y, z]) = (self.plan.setting.layout, corner);
        let run = |b: &mut Builder, x, y| {
            let after = b.function.add_block();
            self.at([x, y, z]).run(b, body, after, after);
            b.block = after;
        };
        if self.tile == layout.narrow {
            return run(b, x, y);
        }
        if !layout.is_covered_by(self.tile) {
            for (end, limit) in ends.iter_mut().zip(self.environment.extent) {
                *end = b.binary(BinaryOp::UMin, *end, limit);
            }
        }
        let row = |b: &mut Builder, y| counted(b, x, ends[0], layout.lanes, |b, x| run(b, x, y));
        match self.tile.rows == layout.narrow.rows {
            true => row(b, y),
            false => counted(b, y, ends[1], layout.narrow.rows, row),
        }
    }
}
