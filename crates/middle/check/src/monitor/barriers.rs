//! Counts the work-items at barriers.

use super::Call;

#[derive(Default)]
pub struct Barriers {
    items: u32,
    /// Those that wait.
    arrivals: Vec<Call>,
    /// Their lanes, by the first work-item of each vector.
    waiting: Vec<u64>,
    /// All that follows in the group may be a consequence, and is not reported.
    has_diverged: bool,
}

/// A barrier that some work-items reach and others do not.
#[derive(Clone, Copy)]
pub struct Divergence {
    /// The first to reach it.
    pub call: Call,
    /// The linear local id of one that does not.
    pub absent: u32,
    pub present: u32,
    pub expected: u32,
    pub is_sub_group: bool,
}

impl Barriers {
    pub fn enter_group(&mut self, items: u32) {
        (self.items, self.has_diverged) = (items, false);
        self.release();
        self.waiting.resize(items as usize, 0);
    }

    fn release(&mut self) {
        self.arrivals.drain(..).for_each(|call| self.waiting[call.first as usize] = 0);
    }

    pub fn has_diverged(&self) -> bool {
        self.has_diverged
    }

    pub fn arrive(&mut self, call: Call) {
        if call.lanes != 0 {
            self.waiting[call.first as usize] |= call.lanes;
            self.arrivals.push(call);
        }
    }

    /// For the first vector to go on, gives what was wrong with the wait. When the later ones go
    /// on, that one may be at the next barrier already.
    pub fn depart(&mut self, call: Call) -> Option<Vec<Divergence>> {
        (self.waiting.get(call.first as usize)? & call.lanes != 0).then_some(())?;
        let first = self.arrivals.first()?.site;
        let mut faults = Vec::new();
        if self.count_at(first) != self.items && !std::mem::replace(&mut self.has_diverged, true) {
            for (index, &call) in self.arrivals.iter().enumerate() {
                if self.arrivals[..index].iter().all(|earlier| earlier.site != call.site) {
                    faults.push(self.divergence(call));
                }
            }
        }
        self.release();
        Some(faults)
    }

    fn at(&self, site: usize) -> impl Iterator<Item = &Call> {
        self.arrivals.iter().filter(move |call| call.site == site)
    }

    fn count_at(&self, site: usize) -> u32 {
        self.at(site).map(|call| call.lanes.count_ones()).sum()
    }

    fn divergence(&self, call: Call) -> Divergence {
        let mut is_there = vec![false; self.items as usize];
        self.at(call.site)
            .flat_map(|call| call.items())
            .for_each(|it| is_there[it as usize] = true);
        let absent = is_there.iter().position(|&there| !there).unwrap_or(0) as u32;
        let (present, expected) = (self.count_at(call.site), self.items);
        Divergence { call, absent, present, expected, is_sub_group: false }
    }

    /// A sub-group is one vector.
    pub fn sub_group(&self, call: Call, size: u32) -> Option<Divergence> {
        let (present, expected) = (call.lanes.count_ones(), size.min(self.items - call.first));
        let absent = call.first + call.lanes.trailing_ones();
        (present > 0 && present < expected && !self.has_diverged).then_some(Divergence {
            call,
            absent,
            present,
            expected,
            is_sub_group: true,
        })
    }
}
