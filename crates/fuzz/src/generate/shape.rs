//! The launch that a kernel is written for.

use std::fmt;

use super::Dice;

const MAX_ITEMS: i64 = 640;

/// Unused dimensions have size 1 and offset 0.
#[derive(Default)]
pub struct Shape {
    pub dims: usize,
    pub global: [i64; 3],
    pub local: Option<[i64; 3]>,
    pub offset: [i64; 3],
    /// The kernel may tell its groups apart.
    pub has_groups: bool,
    /// The size of a sub-group, if the kernel may use them.
    pub sub_group: Option<i64>,
}

impl Shape {
    pub fn new(dice: &Dice) -> Self {
        let dims = dice.pick(&[1, 1, 1, 2, 2, 3]);
        let (is_ragged, is_shifted) = (dice.one_in(4), dice.one_in(4));
        let (mut global, mut local, mut offset) = ([1; 3], [1; 3], [0; 3]);
        for dim in 0..dims {
            let room = MAX_ITEMS / global.iter().product::<i64>();
            let widest = match (dims, dim) {
                (1, _) => 7,
                (_, 0) => 6,
                _ => 3,
            };
            let sizes =
                [1 << dice.within(0..=widest), 1 << (widest - 2), dice.within(1..=1 << widest)];
            local[dim] = dice.pick(&sizes).min(room);
            global[dim] = local[dim] * dice.within(1..=3).min(room / local[dim]);
            if is_ragged {
                global[dim] -= dice.below(local[dim]);
            }
            if is_shifted {
                offset[dim] = dice.pick(&[0, 1, 7, 16, 250, (1 << 31) - 5, (1 << 32) - 9]);
            }
        }
        let has_groups = !dice.one_in(3);
        let sub_group = dice.pick(&[1, 4, 8, 8, 16, 16, 16, 32, 64]);
        Self {
            dims,
            global,
            local: (has_groups || dice.one_in(3)).then_some(local),
            offset,
            has_groups,
            sub_group: (has_groups && dice.one_in(3)).then_some(sub_group),
        }
    }

    pub fn items(&self) -> i64 {
        self.global.iter().product()
    }

    /// The size of a full group.
    pub fn group(&self) -> [i64; 3] {
        self.local.unwrap_or(self.global)
    }

    pub fn group_items(&self) -> i64 {
        self.group().iter().product()
    }

    pub fn groups(&self) -> [i64; 3] {
        [0, 1, 2].map(|dim| (self.global[dim] - 1) / self.group()[dim] + 1)
    }

    /// The size of every group, if they all have the same.
    pub fn required_size(&self) -> Option<[i64; 3]> {
        self.local.filter(|local| (0..3).all(|dim| self.global[dim] % local[dim] == 0))
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let list = |sizes: [i64; 3]| sizes.map(|size| size.to_string())[..self.dims].join(",");
        let local = self.local.map_or("any".into(), list);
        write!(f, "{} / {local} + {}", list(self.global), list(self.offset))
    }
}
