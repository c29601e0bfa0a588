//! One way to run a region: its tile, its masks, and the plan of each access.

use std::collections::BTreeMap;

use cranelift_entity::SecondaryMap;
use lockstep_ir::{Block, Function, Value};
use lockstep_passes::schedule::Schedule;
use lockstep_passes::used_values;

use super::access::{AccessPlan, Circumstances, plan_access};
use super::atomic::{AtomicPlan, plan_atomic};
use super::cost::Costs;
use super::{Setting, Tile};
use crate::analysis::patterns::patterned;
use crate::analysis::rarity::retreats;
use crate::analysis::shapes::{Among, Shapes, shapes_and_schedule};

/// Which lanes of its tile a body runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Entry {
    /// All of them.
    Whole,
    /// All of them if they all wait for the region. Otherwise it retreats.
    WholeIfWaiting,
    /// Those that lie within the group.
    Existing,
    /// Those that wait for the region, if any do.
    Waiting,
}

/// All that is decided about one body.
pub struct BodyPlan {
    /// The index of its region.
    pub region: usize,
    pub tile: Tile,
    pub entry: Entry,
    pub shapes: Shapes,
    pub schedule: Schedule,
    /// The blocks that it leaves to the narrow body.
    pub retreats: SecondaryMap<Block, bool>,
    /// The blocks that are skipped when no lane wants them.
    pub guards: SecondaryMap<Block, bool>,
    pub accesses: BTreeMap<Value, AccessPlan>,
    pub atomics: BTreeMap<Value, AtomicPlan>,
}

impl BodyPlan {
    /// A body for whole tiles away from the edges of the launch.
    pub fn fast(setting: &Setting, region: usize, tile: Tile) -> Self {
        let entry = if setting.tracks_lanes(region) { Entry::WholeIfWaiting } else { Entry::Whole };
        Self::new(setting, region, tile, entry, Among::InnerTile(tile.spread()), None)
    }

    /// A body for any tile of the least size. It has no windows but those of the `fast` one.
    pub fn narrow(setting: &Setting, region: usize, fast: Option<&Self>) -> Self {
        let tile = setting.layout.narrow;
        let entry = if setting.tracks_lanes(region) {
            Entry::Waiting
        } else if setting.layout.is_covered_by(tile) {
            Entry::Whole
        } else {
            Entry::Existing
        };
        Self::new(setting, region, tile, entry, Among::Tile(tile.spread()), fast)
    }

    /// A body for one whole vector, by which layouts are compared.
    pub fn single(setting: &Setting, region: usize) -> Self {
        let tile = Tile { columns: 1, rows: 1 };
        Self::new(setting, region, tile, Entry::Whole, Among::Tile(tile.spread()), None)
    }

    fn new(
        setting: &Setting,
        index: usize,
        tile: Tile,
        entry: Entry,
        among: Among,
        fast: Option<&Self>,
    ) -> Self {
        let region = &setting.regions.list[index];
        let (shapes, schedule) = shapes_and_schedule(region, &setting.sources, among);
        let mut body = Self {
            region: index,
            tile,
            entry,
            shapes,
            schedule,
            retreats: SecondaryMap::new(),
            guards: SecondaryMap::new(),
            accesses: BTreeMap::new(),
            atomics: BTreeMap::new(),
        };
        // Noting where lanes wait is an effect.
        if matches!(among, Among::InnerTile(_)) && setting.regions.converges {
            body.retreats = retreats(&region.function, &region.nest);
        }
        body.plan_memory(setting, fast);
        for &block in &region.nest.order {
            body.guards[block] = body.schedule[block].may_be_empty(block)
                && (body.retreats[block] || Costs::new(setting, &body).needs_guard(block));
        }
        body
    }

    fn plan_memory(&mut self, setting: &Setting, fast: Option<&Self>) {
        let region = &setting.regions.list[self.region];
        let function = &region.function;
        let has_windows = setting.machine.permuted_lanes == setting.layout.lanes;
        let is_patterned = match has_windows && setting.layout.is_thorough {
            true => patterned(function, &fast.unwrap_or(self).shapes),
            false => SecondaryMap::new(),
        };
        let is_used = used_values(function);
        for &block in region.nest.order.iter().filter(|&&block| !self.retreats[block]) {
            let is_masked = self.is_masked(block, setting);
            for &value in &function[block].insts {
                let offset = function[value].args.get(1);
                let is_patterned = offset.is_some_and(|&offset| is_patterned[offset]);
                let circumstances = Circumstances { is_masked, is_patterned };
                if let Some(plan) = plan_access(setting, region, &self.shapes, value, circumstances)
                {
                    self.accesses.insert(value, plan);
                }
                if let Some(plan) =
                    plan_atomic(setting, region, &self.shapes, value, is_used[value])
                {
                    self.atomics.insert(value, plan);
                }
            }
        }
    }

    /// Whether some lanes may be inactive where the body starts.
    pub fn starts_masked(&self, setting: &Setting) -> bool {
        let work_items = setting.layout.lanes * self.tile.vectors();
        matches!(self.entry, Entry::Existing | Entry::Waiting) && work_items > 1
    }

    fn is_masked(&self, block: Block, setting: &Setting) -> bool {
        self.starts_masked(setting) || self.schedule[block].mask_of != Some(Function::ENTRY)
    }

    /// Whether it may leave a tile to the narrow body.
    pub fn may_retreat(&self) -> bool {
        let mut doubts = self.shapes.assumed.values().chain(self.retreats.values());
        self.entry == Entry::WholeIfWaiting || doubts.any(|&is_set| is_set)
    }
}
