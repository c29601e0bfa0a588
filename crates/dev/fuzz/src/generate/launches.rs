//! The launches that a kernel is written for.

use super::Dice;

/// A few launches are large enough that the first variant already assumes their integers.
const MAX_ITEMS: i64 = 640;
const MAX_ITEMS_OF_LARGE: i64 = 2048;

const OFFSETS: &[i64] = &[0, 1, 7, 16, 250, (1 << 31) - 5, (1 << 32) - 9];

/// What holds for all launches of a kernel.
#[derive(Default)]
pub struct Launches {
    pub dims: usize,
    grids: Vec<Grid>,
    /// The largest in each dimension.
    pub global: [i64; 3],
    /// Likewise.
    pub offset: [i64; 3],
    /// The kernel may tell its groups apart.
    pub has_groups: bool,
    /// The size of a sub-group, if the kernel may use them.
    pub sub_group: Option<i64>,
}

/// The index space of one launch. Unused dimensions have size 1 and offset 0.
#[derive(Clone, Copy)]
struct Grid {
    global: [i64; 3],
    local: Option<[i64; 3]>,
    offset: [i64; 3],
}

impl Grid {
    fn new(dice: &Dice, dims: usize, has_local_size: bool) -> Self {
        let (is_ragged, is_shifted) = (dice.one_in(4), dice.one_in(4));
        let (max_items, max_groups) =
            if dice.one_in(12) { (MAX_ITEMS_OF_LARGE, 64) } else { (MAX_ITEMS, 3) };
        let (mut global, mut local, mut offset) = ([1; 3], [1; 3], [0; 3]);
        for dim in 0..dims {
            let room = max_items / global.iter().product::<i64>();
            let widest = match (dims, dim) {
                (1, _) => 7,
                (_, 0) => 6,
                _ => 3,
            };
            let sizes =
                [1 << dice.within(0..=widest), 1 << (widest - 2), dice.within(1..=1 << widest)];
            local[dim] = dice.pick(&sizes).min(room).min(MAX_ITEMS / local.iter().product::<i64>());
            global[dim] = local[dim] * dice.within(1..=max_groups).min(room / local[dim]);
            if is_ragged {
                global[dim] -= dice.below(local[dim]);
            }
            if is_shifted {
                offset[dim] = dice.pick(OFFSETS);
            }
        }
        if dice.one_in(20) {
            local = [1; 3];
        }
        Self { global, local: has_local_size.then_some(local), offset }
    }

    /// A launch that is no larger, and differs in some ways.
    fn varied(mut self, dice: &Dice, dims: usize) -> Self {
        let dim = dice.below(dims as i64) as usize;
        if let Some(local) = self.local.as_mut().filter(|_| dice.one_in(3)) {
            local[dim] = dice.pick(&[(local[dim] + 1) / 2, (local[dim] - 1).max(1)]);
        }
        if dice.one_in(3) {
            let size = self.global[dim];
            self.global[dim] = dice.pick(&[dice.within(1..=size), self.group()[dim].min(size)]);
        }
        if dice.one_in(3) {
            self.offset[dim] = dice.pick(OFFSETS);
        }
        self
    }

    fn group(&self) -> [i64; 3] {
        self.local.unwrap_or(self.global)
    }
}

impl Launches {
    pub fn new(dice: &Dice, launches: i64, favours_sub_groups: bool) -> Self {
        let (dims, has_groups) = (dice.pick(&[1, 1, 1, 2, 2, 3]), !dice.one_in(3));
        let largest = Grid::new(dice, dims, has_groups || dice.one_in(3));
        let mut grids = vec![largest];
        grids.extend((1..launches).map(|_| largest.varied(dice, dims)));
        dice.shuffle(&mut grids);
        let sub_group = dice.pick(&[1, 4, 8, 8, 16, 16, 16, 32, 64]);
        Self {
            dims,
            global: largest.global,
            offset: most(&grids, |grid, dim| grid.offset[dim]),
            grids,
            has_groups,
            sub_group: (has_groups && dice.one_in(if favours_sub_groups { 2 } else { 3 }))
                .then_some(sub_group),
        }
    }

    pub fn launches(&self) -> usize {
        self.grids.len()
    }

    /// Each launch's index space, as a case gives it.
    pub fn spellings(&self) -> impl Iterator<Item = String> {
        let list = |sizes: [i64; 3]| sizes.map(|size| size.to_string())[..self.dims].join(",");
        self.grids.iter().map(move |grid| {
            let local = grid.local.map_or("any".into(), list);
            format!("{} / {local} + {}", list(grid.global), list(grid.offset))
        })
    }

    pub fn items(&self) -> i64 {
        self.global.iter().product()
    }

    /// The largest size of a group.
    pub fn group(&self) -> [i64; 3] {
        most(&self.grids, |grid, dim| grid.group()[dim])
    }

    pub fn group_items(&self) -> i64 {
        self.group().iter().product()
    }

    /// The most groups.
    pub fn groups(&self) -> [i64; 3] {
        most(&self.grids, |grid, dim| (grid.global[dim] - 1) / grid.group()[dim] + 1)
    }

    /// The size of every group, if they all have the same.
    pub fn required_size(&self) -> Option<[i64; 3]> {
        let size = self.group();
        let is_cut_so = |grid: &Grid| {
            grid.local == Some(size) && (0..3).all(|dim| grid.global[dim] % size[dim] == 0)
        };
        self.grids.iter().all(is_cut_so).then_some(size)
    }
}

fn most(grids: &[Grid], measure: impl Fn(&Grid, usize) -> i64) -> [i64; 3] {
    [0, 1, 2].map(|dim| grids.iter().map(|grid| measure(grid, dim)).max().unwrap_or(0))
}
