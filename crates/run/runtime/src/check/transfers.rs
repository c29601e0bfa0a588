//! Checked copies and fills.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use lockstep_check::{Finding, Rank, Touch, Trail, Visitor};

use super::{MAY_OVERLAP, caller, ledger, log};
use crate::{Fill, Strided, Transfer, allocation_holding};

/// A copy or a fill at its place in the graph.
pub struct CheckedTransfer {
    work: Work,
    visitor: Arc<Visitor>,
}

enum Work {
    Copy(Transfer),
    Fill(Fill),
}

impl CheckedTransfer {
    pub(super) fn of_copy(copy: Transfer, rank: &Arc<Rank>) -> Box<Self> {
        Box::new(Self {
            work: Work::Copy(copy),
            visitor: caller::visitor("a copy", Some(rank), None).into(),
        })
    }

    pub(super) fn of_fill(fill: Fill, rank: &Arc<Rank>) -> Box<Self> {
        Box::new(Self {
            work: Work::Fill(fill),
            visitor: caller::visitor("a fill", Some(rank), None).into(),
        })
    }

    /// Where it reads and where it writes, and the extent of both.
    fn sides(&self) -> ([Option<Strided>; 2], [usize; 3]) {
        match &self.work {
            Work::Copy(copy) if copy.bytes() == 0 => ([None; 2], [0; 3]),
            Work::Copy(copy) => ([Some(copy.from), Some(copy.to)], copy.extent),
            Work::Fill(fill) => {
                ([None, Some(Strided { address: fill.address, pitch: [0; 2] })], [fill.size, 1, 1])
            }
        }
    }

    pub(crate) fn run(&self) {
        let (sides, extent) = self.sides();
        let (mut opened, mut trails, mut findings) = (Vec::new(), Vec::<Trail>::new(), Vec::new());
        let mut brings_poison = false;
        for (side, writes) in sides.into_iter().zip([false, true]) {
            let Some((side, allocation)) =
                side.and_then(|it| Some((it, allocation_holding(it.address)?)))
            else {
                continue;
            };
            opened.push(allocation.start);
            trails.extend(ledger::open(allocation.clone()));
            let Some(trail) =
                trails.iter_mut().find(|it| it.addresses.start == allocation.start as u64)
            else {
                continue;
            };
            if writes && brings_poison {
                trail.set_until = trail.set_until.min(side.address as u64 & !3);
            }
            brings_poison = trail.set_until < trail.addresses.end;
            findings.extend(self.visit(trail, rows(side, extent), writes));
        }
        match &self.work {
            Work::Copy(copy) => copy.run(0..copy.units()),
            Work::Fill(fill) => fill.run(0..fill.units()),
        }
        ledger::close(opened, trails);
        log::report(findings);
    }

    fn visit(
        &self,
        trail: &mut Trail,
        rows: impl Iterator<Item = Range<u64>> + Clone,
        writes: bool,
    ) -> Option<Finding> {
        let touch = Touch { writes, is_atomic: false };
        let mut judged = rows.clone().take_while(|_| trail.has_rivals(&self.visitor, touch));
        let finding = judged.find_map(|row| trail.race(&self.visitor, touch, touch.verb(), &row));
        if trail.is_shared || MAY_OVERLAP.load(Relaxed) {
            trail.make_room();
            let mark = trail.add_visit(&self.visitor, None, touch);
            rows.for_each(|row| trail.mark(writes, mark, row));
        }
        finding
    }
}

fn rows(
    side: Strided,
    [width, rows, slices]: [usize; 3],
) -> impl Iterator<Item = Range<u64>> + Clone {
    let start = move |row| side.address + row / rows * side.pitch[1] + row % rows * side.pitch[0];
    (0..rows * slices).map(start).map(move |start| start as u64..(start + width) as u64)
}
