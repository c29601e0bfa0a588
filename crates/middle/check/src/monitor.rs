//! Watches one launch. Its groups run in order on one thread, so a program gets the same findings
//! every time.

mod access;
mod barriers;
mod copies;
mod history;
mod order;
mod releases;
mod spans;
mod unset;
mod visits;
mod windows;
mod wording;

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use lockstep_ir::{Grid, Language};
use rustc_hash::FxHashMap;

use self::barriers::Barriers;
use self::copies::Copies;
pub use self::history::History;
use self::order::Order;
use self::spans::{Span, Spans};
pub use self::unset::POISON;
use self::unset::UnsetRead;
use self::wording::{Fault, Item};
use crate::site::{Action, Blame, Home};
use crate::{Finding, FindingKind, Sites, Trail, Visitor};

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
    /// The launch as a command. Without a rank, it is not compared with others.
    pub visitor: Arc<Visitor>,
    /// The kernel's name for the linker.
    pub symbol: &'a str,
    /// Its sites.
    pub sites: &'a Sites,
    /// The index space.
    pub grid: Grid,
    /// The argument block.
    pub arguments: &'a [u8],
    /// The buffers that the program named, which may be parts of allocations.
    pub buffers: &'a [Range<u64>],
    /// The size of the local argument at an offset in the argument block.
    pub local_size: &'a dyn Fn(u32) -> u64,
    /// Where all local and private memory is.
    pub scratch: Range<u64>,
    /// The process has commands that no queue orders, so all accesses must leave their marks.
    pub marks_all: bool,
    /// A work-item may wait in a loop, perhaps for another launch.
    pub may_wait: bool,
    /// A kernel of C++ may follow pointers to the program's own memory.
    pub allows_host_memory: bool,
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
    /// Comes before the kernel accesses a live allocation. Lends its trail, unless another command has it.
    fn open(&self, allocation: &Range<u64>) -> Option<Trail>;
    /// Whether the process has any memory at an address.
    fn is_mapped(&self, address: u64) -> bool;
    /// Up to 8 bytes that a kernel is about to access.
    fn read(&self, address: u64, size: usize) -> u64;
    /// The first word that holds [`POISON`], between these word boundaries of an open allocation.
    fn find_poison(&self, addresses: Range<u64>) -> Option<u64>;
    /// Sets bytes to zero that a kernel is about to update.
    fn clear(&self, addresses: Range<u64>);
}

/// Answers the calls of a checked kernel.
pub struct Monitor<'a> {
    launch: &'a Launch<'a>,
    memory: &'a dyn Memory,
    spans: Spans<'a>,
    history: &'a mut History,
    order: Order,
    barriers: Barriers,
    copies: Copies,
    /// For the work-items of the group, the last read of global memory that was never set.
    unset_reads: FxHashMap<u32, UnsetRead<'a>>,
    /// The argument block, with the appendix.
    arguments: Vec<u8>,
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
        let mut spans = Spans::new(launch, memory);
        let mut barriers = Barriers::new(items, Language::of(launch.symbol) != Language::Cuda);
        let mut arguments = launch.arguments.to_vec();
        arguments.resize(launch.sites.appendix as usize, 0);
        let appendix = [barriers.arrivals_address()].into_iter().chain(spans.open_windows());
        arguments.extend(appendix.flat_map(u64::to_ne_bytes));
        Self {
            launch,
            memory,
            spans,
            order: Order::new(history.begin(), items, launch.sites.sub_group_size),
            history,
            barriers,
            copies: Copies::default(),
            unset_reads: FxHashMap::default(),
            arguments,
            group: None,
            findings: BTreeMap::new(),
        }
    }

    /// The argument block that the kernel must be run with.
    pub fn arguments(&self) -> &[u8] {
        &self.arguments
    }

    /// What was found, by site, and the trails that were lent.
    pub fn finish(mut self) -> (Vec<Finding>, Vec<Trail>) {
        self.leave_group();
        self.history.end(self.order.now());
        let mut findings: Vec<_> = self.findings.into_values().collect();
        // A read that overtakes its write also finds the variable unset, but that is one fault.
        let races = findings.iter().filter(|it| it.kind == FindingKind::DataRace);
        let raced: Vec<_> = races.map(|it| it.variable.clone()).collect();
        findings
            .retain(|it| it.kind != FindingKind::Uninitialized || !raced.contains(&it.variable));
        (findings, self.spans.visits.finish())
    }

    /// Judges a call, and answers it.
    pub fn serve(&mut self, call: Call, operands: &mut Operands) {
        if call.lanes == 0 {
            return;
        }
        if self.group != Some(call.group) {
            self.leave_group();
            self.enter_group(call.group);
        }
        match &self.launch.sites.list[call.site].action {
            Action::Access(access) => self.access(call, access, operands),
            &Action::AnnounceLocal(number) => self.spans.place_local(number, operands[0][0]),
            Action::Announce(variable) => self.spans.announce(call, variable, operands),
            &Action::Outside { ref variable, size, writes } => self.note_each(call, |lane| {
                let (span, offset) = (Span::of(variable), operands[0][lane] as i64);
                Fault::Outside { span, offset, size, writes }
            }),
            &Action::OutsideMember { length, size } => self.note_each(call, |lane| {
                Fault::OutsideMember { index: operands[0][lane] as i64, length, size }
            }),
            Action::Undefined { blame, decides_branch } => {
                let what = if *decides_branch { "a branch" } else { "an address" };
                for item in call.active().map(|lane| call.item(lane)) {
                    let read = self.unset_read(item, blame);
                    self.note(call.site, item, Fault::Decides { blame, read, what });
                }
            }
            Action::StoresUndefined { blame, access } => {
                for lane in call.active() {
                    let (address, read) =
                        (operands[0][lane], self.unset_read(call.item(lane), blame));
                    let span = self.spans.accessed(*access, address);
                    if span.home == Home::Global {
                        self.note(
                            call.site,
                            call.item(lane),
                            Fault::Stores { span, address, blame, read },
                        );
                    }
                }
            }
            &Action::Depart { orders } => {
                for divergence in self.barriers.depart() {
                    self.note_divergence(call.group, divergence);
                }
                self.order.group_barrier(orders);
            }
            &Action::SubGroupMeeting { is_barrier } => {
                let divergence = self.barriers.sub_group(call, self.launch.sites.sub_group_size);
                if let Some(divergence) = divergence.filter(|_| is_barrier) {
                    self.note_divergence(call.group, divergence);
                }
                self.order.sub_group_barrier(call.first);
            }
            &Action::Fence(ordering) => self.order.fence(call.items(), ordering),
            Action::CopyShape => self.copies.take_shape(operands),
            Action::CopyStart => self.start_copy(call, operands),
            Action::CopyEnd => self.copies.end_share(call),
            Action::Waited => {
                let lane = call.lanes.trailing_zeros() as usize;
                let (events, count) = (operands[0][lane], operands[1][lane] as i64);
                let addresses = (0..count).map(|index| events.wrapping_add(8 * index as u64));
                let addresses =
                    addresses.take_while(|address| self.launch.scratch.contains(address));
                addresses.for_each(|address| self.copies.complete(self.memory.read(address, 8)));
            }
        }
    }

    fn enter_group(&mut self, group: u64) {
        if self.order.is_worn_out() {
            self.history.forget();
            self.order.restart();
        }
        let items = wording::extent(&self.launch.grid, group).iter().product::<u64>() as u32;
        self.group = Some(group);
        self.order.enter_group(group);
        self.barriers.enter_group(items);
        self.spans.enter_group();
        self.unset_reads.clear();
    }

    fn leave_group(&mut self) {
        if let Some(group) = self.group.take() {
            self.check_last_copies(group);
        }
    }

    /// The likeliest source of an undefined value in global memory. It may have come by way of
    /// another work-item.
    fn unset_read(&self, item: Item, blame: &Blame) -> Option<UnsetRead<'a>> {
        let own = self.unset_reads.get(&item.local);
        own.or(self.unset_reads.values().next()).copied().filter(|_| blame.global_memory)
    }

    fn note_divergence(&mut self, group: u64, divergence: barriers::Divergence) {
        let item = Item { group, local: divergence.first };
        self.note(divergence.site, item, Fault::Diverges(divergence));
    }

    fn note_each<'f>(&mut self, call: Call, fault: impl Fn(usize) -> Fault<'f>) {
        call.active().for_each(|lane| self.note(call.site, call.item(lane), fault(lane)));
    }

    #[cold]
    fn note(&mut self, site: usize, item: Item, fault: Fault) {
        let describe = || Finding { count: 0, ..fault.describe(self.launch, site, item) };
        self.findings.entry((site, fault.kind())).or_insert_with(describe).count += 1;
    }
}
