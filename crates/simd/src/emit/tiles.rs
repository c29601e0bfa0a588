//! The loops that take a region across the group, and the choice of body for each tile.

use cranelift_entity::SecondaryMap;
use lockstep_ir::{BinaryOp, Builder, Odds, Predicate, Type, Value, Variable};

use super::body::{Body, Site};
use super::{Group, counted, counted_while, require};
use crate::tiling::{Plan, Tile};

impl Group<'_> {
    pub(super) fn run_tiles(&self, b: &mut Builder, region: usize, plan: &Plan) {
        // Read before the loops, since the first tile may already write the next values.
        let mut kept = SecondaryMap::<Variable, Option<Value>>::new();
        for (slot, variable) in self.kept.iter() {
            kept[slot] = variable.map(|variable| b.get(variable));
        }
        let tile = plan.fast.as_ref().map_or(self.layout.narrow, |fast| fast.tile);
        let [width, height, depth] = self.environment.extent;
        let zero = b.int(Type::I64, 0);
        counted(b, zero, depth, 1, |b, z| {
            counted(b, zero, height, tile.rows, |b, y| {
                let site = |x| Site { region, kept: &kept, corner: [x, y, z] };
                let run = |b: &mut Builder, x| self.run_tile(b, site(x), tile, plan);
                let step = tile.columns * self.layout.lanes;
                counted_while(b, zero, width, step, run, |b, x| self.has_work(b, site(x), plan));
            });
        });
    }

    /// Whether any work-item from here to the end of its row has work, if that can be told.
    fn has_work(&self, b: &mut Builder, site: Site, plan: &Plan) -> Option<Value> {
        let region = &self.regions.list[site.region];
        let test = &region.function[region.prefix?];
        let mut body = Body::new(b, self, site, plan.narrow.as_ref().or(plan.fast.as_ref())?);
        let operands = [0, 1].map(|index| body.foresee(test.args[index]));
        Some(body.b.emit(test.op.clone(), Type::BOOL, &operands))
    }

    fn run_tile(&self, b: &mut Builder, site: Site, tile: Tile, plan: &Plan) {
        let (otherwise, done) = (b.function.add_block(), b.function.add_block());
        let [x, y, z] = site.corner;
        let covered = self.layout.is_covered_by(tile);
        let mut ends = [(x, tile.columns * self.layout.lanes), (y, tile.rows)]
            .map(|(start, size)| b.binary_int(BinaryOp::Add, start, size));
        if let Some(fast) = &plan.fast {
            // Its loops lie deeper, so LLVM would otherwise give the narrow body the registers.
            b.function[otherwise].odds = Odds::Rare;
            for (&end, &limit) in ends.iter().zip(&self.environment.extent).filter(|_| !covered) {
                let fits = b.compare(Predicate::ULe, end, limit);
                require(b, fits, otherwise);
            }
            Body::new(b, self, site, fast).run_if_whole(otherwise, done);
        } else {
            b.jump(otherwise);
        }
        b.block = otherwise;
        if let Some(narrow) = &plan.narrow {
            let run = |b: &mut Builder, x, y| {
                let after = b.function.add_block();
                let body = Body::new(b, self, Site { corner: [x, y, z], ..site }, narrow);
                Body { is_main: plan.fast.is_none(), ..body }.run_masked(after);
                b.block = after;
            };
            if tile == narrow.tile {
                run(b, x, y);
            } else {
                for (end, &limit) in
                    ends.iter_mut().zip(&self.environment.extent).filter(|_| !covered)
                {
                    *end = b.binary(BinaryOp::UMin, *end, limit);
                }
                let row = |b: &mut Builder, y| {
                    counted(b, x, ends[0], self.layout.lanes, |b, x| run(b, x, y));
                };
                match tile.rows == narrow.tile.rows {
                    true => row(b, y),
                    false => counted(b, y, ends[1], narrow.tile.rows, row),
                }
            }
        }
        b.jump(done);
        b.block = done;
    }
}
