//! Counts the work-items at barriers.

use super::Call;

pub struct Barriers {
    /// For each work-item that waits, the number of its site plus one. The kernel's code writes
    /// these through their address.
    arrivals: Vec<u32>,
    /// A work-item that has returned is missed. In CUDA it is not.
    awaits_returned: bool,
    /// Those of the current group.
    pub items: u32,
    /// All that follows in the group may be a consequence, and is not reported.
    pub has_diverged: bool,
}

/// A barrier that some work-items reach and others do not.
#[derive(Clone, Copy)]
pub struct Divergence {
    pub site: usize,
    /// The linear local ids of the first that reaches it, and of one that does not.
    pub first: u32,
    pub absent: u32,
    pub present: u32,
    pub expected: u32,
    pub is_sub_group: bool,
}

impl Barriers {
    /// For groups of up to so many work-items.
    pub fn new(items: usize, awaits_returned: bool) -> Self {
        Self { arrivals: vec![0; items], awaits_returned, items: 0, has_diverged: false }
    }

    pub fn arrivals_address(&mut self) -> u64 {
        self.arrivals.as_mut_ptr() as u64
    }

    pub fn enter_group(&mut self, items: u32) {
        (self.items, self.has_diverged) = (items, false);
    }

    /// Gives what was wrong with the wait.
    pub fn depart(&mut self) -> Vec<Divergence> {
        let arrivals = &mut self.arrivals[..self.items as usize];
        if !self.awaits_returned {
            let first = arrivals.iter().copied().find(|&arrival| arrival != 0).unwrap_or(0);
            arrivals.iter_mut().filter(|arrival| **arrival == 0).for_each(|it| *it = first);
        }
        let differences = arrivals.iter().fold(0, |all, &arrival| all | arrival ^ arrivals[0]);
        let mut faults = Vec::<Divergence>::new();
        if differences != 0 && !std::mem::replace(&mut self.has_diverged, true) {
            for (first, &arrival) in (0..).zip(&*arrivals).filter(|it| *it.1 != 0) {
                let site = arrival as usize - 1;
                if faults.iter().all(|known| known.site != site) {
                    let absent = arrivals.iter().position(|&it| it != arrival).unwrap_or(0) as u32;
                    let present = arrivals.iter().filter(|&&it| it == arrival).count() as u32;
                    faults.push(Divergence {
                        site,
                        first,
                        absent,
                        present,
                        expected: self.items,
                        is_sub_group: false,
                    });
                }
            }
        }
        arrivals.fill(0);
        faults
    }

    /// A sub-group is one vector.
    pub fn sub_group(&self, call: Call, size: u32) -> Option<Divergence> {
        let (present, expected) = (call.lanes.count_ones(), size.min(self.items - call.first));
        (present < expected && !self.has_diverged).then_some(Divergence {
            site: call.site,
            first: call.first + call.lanes.trailing_zeros(),
            absent: call.first + call.lanes.trailing_ones(),
            present,
            expected,
            is_sub_group: true,
        })
    }
}
