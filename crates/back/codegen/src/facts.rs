//! Finds what is true of a launch. The driver, the GPU and `explain` all get their facts here.

use std::ops::Range;

use lockstep_ir::{Facts, Grid, KnownInteger};
use lockstep_module::{FactSources, Integer, Role, Step};
use lockstep_planner::{GridFacts, ThreadCopy, items};
use lockstep_simd::{CopyRecord, Reach};
use smallvec::SmallVec;

use crate::Request;
use crate::fact_set::{BufferFact, Fact, FactSet, MAX_INTEGERS, MAX_POINTERS, MAX_SIZES};

/// The size of a larger buffer is not assumed: it is unlikely to hold only tables.
const MAX_SIZED_BYTES: u64 = 8 << 10;
/// The most that a work-item is taken to touch of one buffer.
const BYTES_AN_ITEM: u64 = 64;
/// A larger buffer is not copied for each thread: the copy would not stay in its cache.
const MAX_COPIED_BYTES: u64 = 4 << 20;
/// Clearing and merging this much of a copy costs less than one atomic operation.
const COPIED_BYTES_AN_ITEM: u64 = 32;

/// What a variant is tuned for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Tuning {
    /// Code relies on this, and is only slower where the rest is not true.
    pub local_size: Option<[u32; 3]>,
    pub reach: [Reach; 3],
    /// How many work-items there are for each thread.
    pub share: Reach,
    /// The launch touches more memory than the cache holds.
    pub floods_cache: bool,
}

/// A launch, as far as code can depend on it.
pub struct LaunchFacts<'a> {
    /// Its local size is zeros if the kernel cannot tell.
    pub grid: Grid,
    pub of_grid: GridFacts,
    pub tuning: Tuning,
    /// The allocation behind each pointer; empty for null, and absent if it is unknown or if the
    /// kernel may step out of it.
    allocations: SmallVec<[Option<Range<u64>>; 8]>,
    sources: &'a FactSources,
    arguments: &'a [u8],
    /// For the first pointers, as in [`Facts::sized_buffers`], or else 0.
    sizes: [u16; MAX_SIZES],
    /// Without those about a size or an integer.
    holding: FactSet,
}

impl<'a> LaunchFacts<'a> {
    /// `local` is absent if the kernel cannot tell. An eager launch counts as one of any size.
    pub fn new(
        request: &Request<'a>,
        sources: &'a FactSources,
        local: Option<[u64; 3]>,
        is_eager: bool,
    ) -> Self {
        let &Request { global, offset, arguments, .. } = request;
        let grid =
            Grid { global, local: local.unwrap_or_default(), offset, dims: request.dims.into() };
        let of_grid = GridFacts::of(&grid);
        let mut holding = FactSet::default();
        holding.insert_if(Fact::ZeroOffset, of_grid.has_zero_offset());
        holding.insert_if(Fact::SmallGrid, of_grid.is_small());

        let allocations = allocations(request, sources);
        let (items, threads) = (items(global), request.threads as u64);
        let mut footprint = 0u64;
        let mut sizes = [0; MAX_SIZES];
        for (index, own) in allocations.iter().enumerate().take(MAX_POINTERS) {
            let Some(own) = own else { continue };
            let size = own.end - own.start;
            let overlaps = |other: &&Range<u64>| other.start < own.end && own.start < other.end;
            let sharing = allocations.iter().flatten().filter(overlaps).count() as u64;
            let is_separate = sharing <= 1;
            let all_copies = size.saturating_mul(threads);
            let pays = is_eager || all_copies <= items.saturating_mul(COPIED_BYTES_AN_ITEM);
            let pointer = read(arguments, sources.pointers[index], 8);
            let is_aligned = (own.start | pointer).is_multiple_of(8);
            if index < MAX_SIZES && is_aligned && pointer == own.start && size <= MAX_SIZED_BYTES {
                sizes[index] = size as u16;
            }
            let is_copyable = is_separate && is_aligned && pays && size <= MAX_COPIED_BYTES;
            holding.insert_if(Fact::Buffer(BufferFact::Small, index), size < Facts::SMALL);
            holding.insert_if(Fact::Buffer(BufferFact::Separate, index), is_separate);
            holding.insert_if(Fact::Buffer(BufferFact::Copyable, index), is_copyable);
            footprint += size.min(items.saturating_mul(BYTES_AN_ITEM)) / sharing.max(1);
        }

        let tuning = Tuning {
            local_size: of_grid.local_size(),
            reach: local.unwrap_or(global).map(Reach::of),
            share: if local.is_some() { Reach::Long } else { Reach::of_share(items, threads) },
            floods_cache: footprint > request.cache_bytes,
        };
        Self { grid, of_grid, tuning, allocations, sources, arguments, sizes, holding }
    }

    /// The sizes of the small buffers, and then the values of the integers.
    pub fn values(&self) -> impl Iterator<Item = u64> {
        let integers =
            integers(self.sources).map(|(_, it)| read(self.arguments, it.offset, it.size));
        self.sizes.into_iter().map(u64::from).chain(integers)
    }

    /// A bit for each of the first pointers that is a multiple of [`Facts::ALIGN`].
    pub fn aligned(&self) -> u64 {
        let is_aligned = |&at: &u32| read(self.arguments, at, 8).is_multiple_of(Facts::ALIGN);
        let pointers = self.sources.pointers.iter().zip(0..u64::BITS);
        pointers.map(|(at, bit)| u64::from(is_aligned(at)) << bit).sum()
    }

    /// The formats of the images and the modes of the samplers, which every variant assumes.
    pub fn modes(&self) -> impl Iterator<Item = u64> {
        self.sources.modes.iter().map(|&offset| read(self.arguments, offset, 8))
    }

    /// The facts that hold, where those about sizes and integers are that they have `values`.
    pub fn holding(&self, values: &[u64]) -> FactSet {
        let mut holding = self.holding;
        let (sizes, numbers) = values.split_at(MAX_SIZES.min(values.len()));
        for (index, (&now, &before)) in self.sizes.iter().zip(sizes).enumerate() {
            holding.insert_if(Fact::Size(index), u64::from(now) == before);
        }
        for ((fact, integer), &before) in integers(self.sources).zip(numbers) {
            holding.insert_if(fact, read(self.arguments, integer.offset, integer.size) == before);
        }
        holding
    }

    /// The offset of each pointer of which a set has a fact.
    pub fn buffers(&self, set: FactSet, fact: BufferFact) -> impl Iterator<Item = u32> {
        let pointers = self.sources.pointers.iter().copied().enumerate().take(MAX_POINTERS);
        pointers.filter(move |&(index, _)| set.has(Fact::Buffer(fact, index))).map(|(_, at)| at)
    }

    /// The addresses that a thread's copy stands for. `items` is the thread's share of the launch.
    pub fn copied(&self, copy: CopyRecord, is_guessed: bool, items: u64) -> Range<u64> {
        let pointers = &self.sources.pointers;
        if is_guessed {
            let start = read(self.arguments, copy.pointer, 8);
            return start
                ..start + ThreadCopy::from(copy).guess_size(self.arguments, pointers, items);
        }
        let index = pointers.iter().position(|&offset| offset == copy.pointer);
        index.and_then(|index| self.allocations[index].clone()).unwrap_or_default()
    }

    /// Some of the facts, for the compiler. What depends on the kernel's code is left out.
    pub fn facts(&self, local_size: Option<[u32; 3]>, set: FactSet) -> Facts {
        let offsets = |fact| self.buffers(set, fact).collect();
        let mut facts = Facts {
            local_size,
            zero_offset: set.has(Fact::ZeroOffset),
            small_grid: set.has(Fact::SmallGrid),
            small_buffers: offsets(BufferFact::Small),
            separate_buffers: offsets(BufferFact::Separate),
            ..Facts::default()
        };
        for (index, (&offset, size)) in self.sources.pointers.iter().zip(self.sizes).enumerate() {
            if size > 0 && set.has(Fact::Size(index)) {
                facts.sized_buffers.push((offset, size.into()));
            }
        }
        let known = integers(self.sources).filter(|&(fact, _)| set.has(fact));
        let fields = known.map(|(_, integer)| (integer.offset, integer.size));
        for (offset, size) in fields.chain(self.sources.modes.iter().map(|&offset| (offset, 8))) {
            facts.integers.push(KnownInteger {
                offset,
                size,
                bits: read(self.arguments, offset, size),
            });
        }
        facts
    }
}

/// See [`LaunchFacts::allocations`].
fn allocations(request: &Request, sources: &FactSources) -> SmallVec<[Option<Range<u64>>; 8]> {
    let allocation = |&at: &u32| match read(request.arguments, at, 8) {
        0 => Some(0..0),
        address => (request.allocation)(address),
    };
    let mut allocations: SmallVec<[_; 8]> = sources.pointers.iter().map(allocation).collect();
    for &Step { pointer, integer, scale } in &sources.steps {
        let address = read(request.arguments, sources.pointers[pointer], 8);
        let distance = read(request.arguments, integer, 8).saturating_mul(scale);
        allocations[pointer].take_if(|own| distance > own.end - address);
    }
    allocations
}

/// The facts about the sizes of buffers, but for those at these offsets.
pub fn sizes_except(sources: &FactSources, offsets: &[u32]) -> FactSet {
    let is_excepted =
        |index: usize| sources.pointers.get(index).is_some_and(|at| offsets.contains(at));
    (0..MAX_SIZES).filter(|&index| !is_excepted(index)).map(Fact::Size).collect()
}

/// The facts about the integers that have a lesser role than this; about all, for none.
pub fn integers_below(sources: &FactSources, role: Option<Role>) -> FactSet {
    let lesser = integers(sources).filter(|(_, it)| role.is_none_or(|role| it.role < role));
    lesser.map(|(fact, _)| fact).collect()
}

fn integers(sources: &FactSources) -> impl Iterator<Item = (Fact, Integer)> {
    (0..MAX_INTEGERS).map(Fact::Integer).zip(sources.integers.iter().copied())
}

/// An unsigned integer in the argument block.
fn read(arguments: &[u8], offset: u32, size: u32) -> u64 {
    let bytes = &arguments[offset as usize..][..size as usize];
    bytes.iter().rev().fold(0, |high, &byte| high << 8 | u64::from(byte))
}
