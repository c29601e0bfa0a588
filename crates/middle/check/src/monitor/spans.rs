//! The memory that a kernel may access, in the pieces that it was given out in.

use std::collections::BTreeMap;
use std::ops::Range;

use lockstep_ir::Language;

use super::visits::Visits;
use super::{Call, Launch, Memory, Operands};
use crate::site::{Action, Extent, Home, Source, Target, Variable};

/// The smallest size of a page.
const PAGE: u64 = 4096;

#[derive(Clone, Copy)]
pub struct Span<'a> {
    pub start: u64,
    pub end: u64,
    pub name: &'a str,
    pub home: Home,
    pub state: State,
    /// Two work-items could race in it.
    pub is_watched: bool,
    /// It is global memory, some of which holds the poison.
    pub may_be_unset: bool,
    /// The address of the shadow of its first byte.
    pub shadow: Option<u64>,
    /// The number of its allocation's trail.
    pub trail: Option<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum State {
    Live,
    Freed,
    /// A page of the program's own memory, whose objects are unknown.
    Foreign,
    /// There is nothing at this address.
    Nothing,
}

pub struct Spans<'a> {
    pub launch: &'a Launch<'a>,
    memory: &'a dyn Memory,
    pub visits: Visits<'a>,
    /// By their addresses.
    variables: BTreeMap<u64, Span<'a>>,
    /// Absent for a pointer that leads to no allocation.
    pub windows: Vec<Option<Span<'a>>>,
    /// What the kernel may write of global memory; anything, if absent.
    pub written: Option<Vec<Range<u64>>>,
    /// For each site, the span that it last had to do with.
    recent: Vec<Span<'a>>,
    /// The kernel's code writes these through their addresses, and the next ones too.
    pub local_shadows: Vec<Vec<u8>>,
    /// For loads and for stores of memory that is defined, and for loads of memory that is not.
    dummies: [Vec<u8>; 3],
    pub forbids_host_memory: bool,
}

impl<'a> Span<'a> {
    const NOTHING: Self = Self::global(0..0, State::Nothing);

    const fn global(Range { start, end }: Range<u64>, state: State) -> Self {
        Self {
            start,
            end,
            name: "",
            home: Home::Global,
            state,
            is_watched: true,
            may_be_unset: false,
            shadow: None,
            trail: None,
        }
    }

    /// A variable, as if it were at address 0.
    pub fn of(variable: &'a Variable) -> Self {
        let end = if let Extent::Bytes(size) = variable.extent { size } else { 0 };
        let (name, home) = (&*variable.name, variable.home);
        let is_watched = matches!(home, Home::Local | Home::Global);
        Self { name, home, is_watched, ..Self::global(0..end, State::Live) }
    }

    pub fn holds(&self, address: u64) -> bool {
        (self.start..self.end).contains(&address)
    }

    #[inline]
    pub fn admits(&self, address: u64, size: u64) -> bool {
        self.holds(address)
            && (self.state == State::Live && size <= self.end - address
                || self.state == State::Foreign)
    }

    fn moved_by(self, bytes: u64) -> Self {
        Self { start: self.start + bytes, end: self.end + bytes, ..self }
    }
}

impl<'a> Spans<'a> {
    pub fn new(launch: &'a Launch<'a>, memory: &'a dyn Memory) -> Self {
        let largest = launch.sites.accesses().map(|access| access.size).max().unwrap_or(0);
        Self {
            launch,
            memory,
            visits: Visits::new(launch, memory),
            variables: BTreeMap::new(),
            windows: Vec::new(),
            written: None,
            recent: vec![Span::NOTHING; launch.sites.list.len()],
            local_shadows: Vec::new(),
            dummies: [0, 0, u8::MAX].map(|byte| vec![byte; largest as usize]),
            // HC's views of the host's memory are copied to a GPU when need be.
            forbids_host_memory: matches!(
                Language::of(launch.symbol),
                Language::Sycl | Language::Cuda
            ) && !launch.allows_host_memory,
        }
    }

    pub fn enter_group(&mut self) {
        self.local_shadows.iter_mut().for_each(|shadow| shadow.fill(u8::MAX));
    }

    /// Learns where a local variable is, which is the same for all groups.
    pub fn place_local(&mut self, variable: usize, address: u64) {
        let is_own =
            |span: &Span| span.shadow == Some(self.local_shadows[variable].as_ptr() as u64);
        if self.variables.get(&address).is_some_and(is_own) {
            return;
        }
        for start in self.parts_of(variable).chain([0]).collect::<Vec<_>>() {
            self.variables
                .insert(address + start, self.local_part(variable, start).moved_by(address));
        }
        for (window, span) in self.launch.sites.windows.iter().zip(&mut self.windows) {
            if matches!(window.source, Source::Local { number, .. } if number == variable) {
                *span = span
                    .map(|span| if span.start < address { span.moved_by(address) } else { span });
            }
        }
    }

    pub fn announce(&mut self, call: Call, variable: &'a Variable, operands: &Operands) {
        for lane in call.active() {
            let start = operands[0][lane];
            let shadow = (variable.home == Home::Private).then_some(operands[1][lane]);
            self.variables
                .entry(start)
                .or_insert(Span { shadow, ..Span::of(variable).moved_by(start) });
        }
    }

    /// The span that an access is meant for.
    #[inline]
    pub fn find(&mut self, site: usize, target: Target, mut base: u64, address: u64) -> Span<'a> {
        if let Target::Window(number) = target {
            match self.windows[number] {
                Some(span) => return span,
                None => base = self.pointer(&self.launch.sites.windows[number]).unwrap_or(0),
            }
        }
        let recent = &self.recent[site];
        if !(recent.holds(address) && (recent.holds(base) || recent.state == State::Foreign)) {
            let reads =
                matches!(&self.launch.sites.list[site].action, Action::Access(it) if it.reads);
            let found = self.look_up(base, address, reads);
            self.recent[site] = self.with_watch(found);
        }
        self.recent[site]
    }

    /// The span in which the access at a site has just been allowed.
    pub fn accessed(&mut self, site: usize, address: u64) -> Span<'a> {
        match &self.launch.sites.list[site].action {
            Action::Access(access) => self.find(site, access.target, address, address),
            _ => Span::NOTHING,
        }
    }

    /// No two work-items race in global memory that the kernel does not write.
    pub fn with_watch(&self, mut span: Span<'a>) -> Span<'a> {
        if let Some(written) = self.written.as_ref().filter(|_| span.home == Home::Global) {
            span.is_watched = written.iter().any(|it| it.start < span.end && span.start < it.end);
        }
        span
    }

    /// The address of the shadow for an access.
    pub fn shadow(&self, span: &Span, address: u64, writes: bool) -> u64 {
        let dummy = self.dummies[usize::from(writes)].as_ptr() as u64;
        span.shadow.map_or(dummy, |shadow| shadow + (address - span.start))
    }

    pub fn unset_shadow(&self) -> u64 {
        self.dummies[2].as_ptr() as u64
    }

    fn look_up(&mut self, base: u64, address: u64, reads: bool) -> Span<'a> {
        let meant = self.holding(base, reads);
        if let Some(meant) = meant.filter(|it| it.holds(address)) {
            return meant;
        }
        let hit = self.holding(address, reads);
        let foreign = || {
            let (start, is_ours) = (address / PAGE * PAGE, self.launch.scratch.contains(&address));
            (!is_ours && self.memory.is_mapped(address))
                .then(|| Span::global(start..start + PAGE, State::Foreign))
        };
        // A pointer that was read from memory may be one past the end of its object.
        hit.filter(|it| it.end == base).or(meant).or(hit).or_else(foreign).unwrap_or(Span::NOTHING)
    }

    fn holding(&mut self, address: u64, reads: bool) -> Option<Span<'a>> {
        let variable = self.variables.range(..=address).next_back().map(|(_, &span)| span);
        variable.filter(|span| span.holds(address)).or_else(|| {
            let span = self.buffer(address, reads)?;
            let named = self
                .windows
                .iter()
                .flatten()
                .find(|it| (it.start, it.end) == (span.start, span.end));
            Some(Span { name: named.map_or("", |it| it.name), ..span })
        })
    }

    /// Only for a kernel that reads it is it worth asking whether it is all set.
    pub fn buffer(&mut self, address: u64, reads: bool) -> Option<Span<'a>> {
        let named = self.launch.buffers.iter().filter(|buffer| buffer.contains(&address));
        let named = named.max_by_key(|buffer| (buffer.start == address, buffer.end - buffer.start));
        let is_ours = self.launch.scratch.contains(&address);
        let Some(allocation) = self.memory.allocation(address).filter(|_| !is_ours) else {
            return named.map(|buffer| Span::global(buffer.clone(), State::Live));
        };
        if allocation.is_freed {
            return Some(Span::global(allocation.addresses, State::Freed));
        }
        let trail = self.visits.open(&allocation.addresses);
        let may_be_unset = reads && trail.is_some_and(|number| self.visits.has_poison(number));
        let addresses = named.cloned().unwrap_or(allocation.addresses);
        Some(Span { trail, may_be_unset, ..Span::global(addresses, State::Live) })
    }
}
