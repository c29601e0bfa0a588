//! Watches one launch. Its groups run in order on one thread, so a program gets the same findings
//! every time.

mod barriers;
mod history;
mod order;
mod spans;
mod wording;

use std::collections::BTreeMap;
use std::ops::Range;

use lockstep_ir::Grid;

use self::barriers::{Barriers, Divergence};
pub use self::history::History;
use self::history::{Record, Use};
use self::order::Order;
use self::spans::{Span, Spans};
use self::wording::{Fault, Item};
use crate::site::{Access, Action, Home};
use crate::{Finding, FindingKind, Sites};

/// Each operand of a call, by lane. The answers take the place of the first.
pub type Operands = [[u64; 64]; 4];

/// A vector of work-items at a site.
#[derive(Clone, Copy)]
pub struct Call {
    /// The number of the `Op::Check`.
    pub site: usize,
    /// The group's linear id.
    pub group: u64,
    /// The linear local id of the first lane.
    pub first: u32,
    /// A bit for each active lane.
    pub lanes: u64,
}

/// What is launched.
pub struct Launch<'a> {
    /// The kernel's name for people.
    pub kernel: &'a str,
    /// Its sites.
    pub sites: &'a Sites,
    /// The index space.
    pub grid: Grid,
    /// Ids are shown with the last dimension first, as SYCL has them.
    pub is_reversed: bool,
    /// The argument block.
    pub arguments: &'a [u8],
    /// The buffers that the program named, which may be parts of allocations.
    pub buffers: &'a [Range<u64>],
    /// The size of the local argument at an offset in the argument block.
    pub local_size: &'a dyn Fn(u32) -> u64,
    /// Where all local and private memory is.
    pub scratch: Range<u64>,
}

/// Memory that the runtime has given out.
#[allow(missing_docs)]
pub struct Allocation {
    pub addresses: Range<u64>,
    pub is_freed: bool,
}

/// The memory of the process.
pub trait Memory {
    /// The allocation that holds an address.
    fn allocation(&self, address: u64) -> Option<Allocation>;
    /// Whether the process has any memory at an address.
    fn is_mapped(&self, address: u64) -> bool;
    /// Up to 8 bytes that a kernel is about to access.
    fn read(&self, address: u64, size: usize) -> u64;
}

/// Answers the calls of a checked kernel.
pub struct Monitor<'a> {
    launch: &'a Launch<'a>,
    memory: &'a dyn Memory,
    spans: Spans<'a>,
    history: &'a mut History,
    order: Order,
    barriers: Barriers,
    group: Option<u64>,
    findings: BTreeMap<(usize, FindingKind), Finding>,
}

impl Call {
    fn active(self) -> impl Iterator<Item = usize> {
        let rest = |&lanes: &u64| Some(lanes & (lanes - 1)).filter(|&rest| rest != 0);
        let sets = std::iter::successors(Some(self.lanes).filter(|&lanes| lanes != 0), rest);
        sets.map(|lanes| lanes.trailing_zeros() as usize % 64)
    }

    fn items(self) -> impl Iterator<Item = u32> {
        self.active().map(move |lane| self.first + lane as u32)
    }

    fn item(self, lane: usize) -> Item {
        Item { group: self.group, local: self.first + lane as u32 }
    }
}

impl<'a> Monitor<'a> {
    /// `history` may come from earlier launches, which saves getting its memory again.
    pub fn new(launch: &'a Launch<'a>, memory: &'a dyn Memory, history: &'a mut History) -> Self {
        let items = launch.grid.local.iter().product::<u64>() as usize;
        Self {
            launch,
            memory,
            spans: Spans::new(launch, memory),
            order: Order::new(history.begin(), items, launch.sites.sub_group_size),
            history,
            barriers: Barriers::default(),
            group: None,
            findings: BTreeMap::new(),
        }
    }

    /// What was found, by site.
    pub fn finish(self) -> Vec<Finding> {
        self.history.end(self.order.now());
        let mut findings: Vec<_> = self.findings.into_values().collect();
        // A read that overtakes its write also finds the variable unset, but that is one fault.
        let races = findings.iter().filter(|it| it.kind == FindingKind::DataRace);
        let raced: Vec<_> = races.map(|it| it.variable.clone()).collect();
        findings
            .retain(|it| it.kind != FindingKind::Uninitialized || !raced.contains(&it.variable));
        findings
    }

    /// Judges a call, and answers it.
    pub fn serve(&mut self, call: Call, operands: &mut Operands) {
        if self.group.replace(call.group) != Some(call.group) {
            self.enter_group(call.group);
        }
        match &self.launch.sites.list[call.site].action {
            Action::Access(access) => self.access(call, access, operands),
            Action::Announce(variable) => self.spans.announce(call, variable, operands),
            Action::Outside { variable, size, writes } => {
                for lane in call.active() {
                    let offset = operands[0][lane] as i64;
                    let (span, size, writes) = (Span::of(variable), *size, *writes);
                    self.note(call, lane, Fault::Outside { span, offset, size, writes });
                }
            }
            Action::Undefined { origin, decides_branch } => {
                let what = if *decides_branch { "a branch" } else { "an address" };
                call.active()
                    .for_each(|lane| self.note(call, lane, Fault::Decides { origin, what }));
            }
            Action::Arrive => self.barriers.arrive(call),
            Action::Depart => {
                if let Some(faults) = self.barriers.depart(call) {
                    faults.into_iter().for_each(|fault| self.note_divergence(fault));
                    self.order.group_barrier();
                }
            }
            Action::SubGroupBarrier => {
                let fault = self.barriers.sub_group(call, self.launch.sites.sub_group_size);
                fault.into_iter().for_each(|fault| self.note_divergence(fault));
                self.order.sub_group_barrier(call.first);
            }
            &Action::Fence(ordering) => self.order.fence(call.items(), ordering),
        }
    }

    fn enter_group(&mut self, group: u64) {
        if self.order.is_worn_out() {
            self.history.forget();
            self.order.restart();
        }
        self.order.enter_group(group);
        self.barriers
            .enter_group(wording::extent(&self.launch.grid, group).iter().product::<u64>() as u32);
        self.spans.enter_group();
    }

    fn access(&mut self, call: Call, access: &'a Access, operands: &mut Operands) {
        let &Access { size, writes, ordering, .. } = access;
        if let Some(ordering) = ordering {
            self.order.observe(call.items(), ordering);
        }
        let addresses = operands[0];
        for lane in call.active() {
            let address = addresses[lane];
            let span = self.spans.find(call.site, access.target, operands[1][lane], address);
            if !span.admits(address, size) {
                let (span, offset) = (*span, address.wrapping_sub(span.start) as i64);
                self.note(call, lane, Fault::Outside { span, offset, size, writes });
                operands[0][lane] = 0;
                continue;
            }
            let (home, is_watched, shadow) = (span.home, span.is_watched, span.shadow_of(address));
            operands[0][lane] = shadow.unwrap_or_else(|| self.spans.no_shadow(writes));
            if writes && operands[3][lane] != 0 && home == Home::Global {
                let (span, origin) = (*self.spans.last(call.site), &access.origin);
                self.note(call, lane, Fault::Stores { span, address, origin });
            }
            if !is_watched {
                continue;
            }
            let new = Use {
                item: call.first + lane as u32,
                site: call.site,
                writes,
                is_atomic: ordering.is_some(),
            };
            let is_rewrite = |earlier: Record| {
                // Lanes that come before in this very call have not stored yet.
                let twin = call
                    .active()
                    .take_while(|&it| it < lane)
                    .filter(|&it| addresses[it] == address)
                    .last();
                let there = twin.map_or_else(
                    || self.memory.read(address, size.min(8) as usize),
                    |it| operands[2][it],
                );
                earlier.writes() && writes && ordering.is_none() && there == operands[2][lane]
            };
            let is_local = home == Home::Local;
            let rival = self.history.add(address, size, new, is_local, &self.order, is_rewrite);
            if let Some(rival) = rival.filter(|_| !self.barriers.has_diverged()) {
                let (span, other) = (*self.spans.last(call.site), rival.into());
                let owner = Item { group: self.order.group_at(rival.stamp()), local: rival.item() };
                self.note(call, lane, Fault::Race { span, address, size, new, other, owner });
            }
        }
        if let Some(ordering) = ordering.filter(|_| writes) {
            self.order.publish(call.items(), ordering);
        }
    }

    fn note_divergence(&mut self, divergence: Divergence) {
        let lane = divergence.call.lanes.trailing_zeros() as usize;
        self.note(divergence.call, lane, Fault::Diverges(divergence));
    }

    #[cold]
    fn note(&mut self, call: Call, lane: usize, fault: Fault) {
        let describe = || fault.describe(self.launch, call.site, call.item(lane));
        self.findings.entry((call.site, fault.kind())).or_insert_with(describe).count += 1;
    }
}
