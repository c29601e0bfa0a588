//! The memory that a kernel may access, in the pieces that it was given out in.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::ops::Range;

use super::{Call, Launch, Memory, Operands};
use crate::site::{Action, Extent, Home, Target, Variable};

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
    /// The address of the shadow of its first byte.
    shadow: Option<u64>,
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
    launch: &'a Launch<'a>,
    memory: &'a dyn Memory,
    /// By their addresses.
    variables: BTreeMap<u64, Span<'a>>,
    /// Those that pointers in the argument block lead to, by the offsets of these.
    arguments: Vec<(u32, Span<'a>)>,
    /// What the kernel may write of global memory; anything, if absent.
    written: Option<Vec<Range<u64>>>,
    /// For each site, the span that it last had to do with.
    recent: Vec<Span<'a>>,
    /// The kernel's code writes these through their addresses.
    local_shadows: Vec<Box<[Cell<u8>]>>,
    /// For loads and for stores, of memory that is always defined.
    dummies: [Vec<Cell<u8>>; 2],
}

impl<'a> Span<'a> {
    const NOTHING: Self = Self::global(0..0, State::Nothing);

    const fn global(Range { start, end }: Range<u64>, state: State) -> Self {
        Self { start, end, name: "", home: Home::Global, state, is_watched: true, shadow: None }
    }

    /// A variable, as if it were at address 0.
    pub fn of(variable: &'a Variable) -> Self {
        let end = if let Extent::Bytes(size) = variable.extent { size } else { 0 };
        let (name, home) = (&*variable.name, variable.home);
        let is_watched = matches!(home, Home::Local | Home::Global);
        Self { name, home, is_watched, ..Self::global(0..end, State::Live) }
    }

    fn holds(&self, address: u64) -> bool {
        (self.start..self.end).contains(&address)
    }

    #[inline]
    pub fn admits(&self, address: u64, size: u64) -> bool {
        self.holds(address)
            && (self.state == State::Live && size <= self.end - address
                || self.state == State::Foreign)
    }

    pub fn shadow_of(&self, address: u64) -> Option<u64> {
        self.shadow.map(|shadow| shadow + (address - self.start))
    }
}

impl<'a> Spans<'a> {
    pub fn new(launch: &'a Launch<'a>, memory: &'a dyn Memory) -> Self {
        let accesses = launch.sites.list.iter().filter_map(|site| match &site.action {
            Action::Access(access) => Some(access),
            _ => None,
        });
        let largest = accesses.clone().map(|access| access.size).max().unwrap_or(0);
        let mut spans = Self {
            launch,
            memory,
            variables: BTreeMap::new(),
            arguments: Vec::new(),
            written: None,
            recent: vec![Span::NOTHING; launch.sites.list.len()],
            local_shadows: Vec::new(),
            dummies: [(); 2].map(|()| vec![Cell::new(0); largest as usize]),
        };
        for (offset, name) in &launch.sites.pointers {
            let bytes = launch.arguments[*offset as usize..].first_chunk().copied();
            let span = spans.buffer(bytes.map_or(0, u64::from_ne_bytes));
            spans.arguments.extend(span.map(|span| (*offset, Span { name, ..span })));
        }
        let writes = accesses.filter(|access| access.writes && access.target != Target::Own);
        let addresses = |target| spans.argument(target).map(|span| span.start..span.end);
        spans.written = writes.map(|access| addresses(access.target)).collect();
        spans
    }

    pub fn enter_group(&mut self) {
        self.local_shadows.iter_mut().for_each(|shadow| shadow.fill(Cell::new(u8::MAX)));
    }

    pub fn announce(&mut self, call: Call, variable: &'a Variable, operands: &Operands) {
        let count = if variable.home == Home::Private { usize::MAX } else { 1 };
        for lane in call.active().take(count) {
            let start = operands[0][lane];
            if self.recent[call.site].start != start && !self.variables.contains_key(&start) {
                self.add(variable, start, operands[1][lane]);
            }
            self.recent[call.site].start = start;
        }
    }

    fn add(&mut self, variable: &'a Variable, start: u64, own_shadow: u64) {
        let size = match variable.extent {
            Extent::Bytes(size) => size,
            Extent::OfArgument(offset) => (self.launch.local_size)(offset),
            Extent::Part => return self.split_at(start),
        };
        let shadow = match variable.home {
            Home::Private => Some(own_shadow),
            Home::Local => {
                self.local_shadows.push(vec![Cell::new(u8::MAX); size as usize].into());
                self.local_shadows.last().map(|shadow| shadow.as_ptr() as u64)
            }
            Home::Global | Home::Constant => None,
        };
        self.variables
            .insert(start, Span { start, end: start + size, shadow, ..Span::of(variable) });
    }

    fn split_at(&mut self, start: u64) {
        let before = self.variables.range_mut(..start).next_back();
        if let Some((_, whole)) = before.filter(|(_, whole)| whole.holds(start)) {
            let part = Span { start, shadow: whole.shadow_of(start), ..*whole };
            whole.end = start;
            self.variables.insert(start, part);
        }
    }

    /// The span that an access is meant for.
    #[inline]
    pub fn find(&mut self, site: usize, target: Target, base: u64, address: u64) -> &Span<'a> {
        let recent = &self.recent[site];
        if !(recent.holds(address) && (recent.holds(base) || recent.state == State::Foreign)) {
            let mut found = self.look_up(target, base, address);
            if let Some(written) = self.written.as_ref().filter(|_| found.home == Home::Global) {
                found.is_watched =
                    written.iter().any(|it| it.start < found.end && found.start < it.end);
            }
            self.recent[site] = found;
        }
        &self.recent[site]
    }

    /// What [`Self::find`] last gave for a site.
    pub fn last(&self, site: usize) -> &Span<'a> {
        &self.recent[site]
    }

    pub fn no_shadow(&self, writes: bool) -> u64 {
        self.dummies[usize::from(writes)].as_ptr() as u64
    }

    fn argument(&self, target: Target) -> Option<Span<'a>> {
        self.arguments.iter().find(|it| Target::Buffer(it.0) == target).map(|it| it.1)
    }

    fn look_up(&self, target: Target, base: u64, address: u64) -> Span<'a> {
        let (meant, hit) = (self.holding(base), || self.holding(address));
        // A pointer that was read from memory may be one past the end of its object.
        let ends_at_base = || hit().filter(|it| target == Target::Unknown && it.end == base);
        let foreign = || {
            let (start, is_ours) = (address / PAGE * PAGE, self.launch.scratch.contains(&address));
            (!is_ours && self.memory.is_mapped(address))
                .then(|| Span::global(start..start + PAGE, State::Foreign))
        };
        let found = self.argument(target).or(meant.filter(|it| it.holds(address)));
        found.or_else(ends_at_base).or(meant).or_else(hit).or_else(foreign).unwrap_or(Span::NOTHING)
    }

    fn holding(&self, address: u64) -> Option<Span<'a>> {
        let variable = self.variables.range(..=address).next_back().map(|(_, span)| span);
        let arguments = self.arguments.iter().map(|(_, span)| span);
        let named = variable.into_iter().chain(arguments).filter(|span| span.holds(address));
        let largest = named.max_by_key(|it| (it.home != Home::Global, it.end - it.start));
        largest.copied().or_else(|| self.buffer(address))
    }

    fn buffer(&self, address: u64) -> Option<Span<'a>> {
        let named = self.launch.buffers.iter().filter(|buffer| buffer.contains(&address));
        match named.max_by_key(|buffer| (buffer.start == address, buffer.end - buffer.start)) {
            Some(buffer) => Some(Span::global(buffer.clone(), State::Live)),
            None if self.launch.scratch.contains(&address) => None,
            None => self.memory.allocation(address).map(|found| {
                Span::global(
                    found.addresses,
                    if found.is_freed { State::Freed } else { State::Live },
                )
            }),
        }
    }
}
