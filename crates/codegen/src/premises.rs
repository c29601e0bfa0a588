//! What is true of one launch, in a form that variants are quickly checked against.

use std::ops::{BitAnd, BitOr, Range};

use lockstep_ir::{Facts, KnownInteger};
use lockstep_module::{Inputs, Integer, Role, Step};
use lockstep_simd::Reach;
use smallvec::SmallVec;

use crate::Request;
use crate::shape::items;

/// Nothing is assumed of further arguments.
const MAX_POINTERS: usize = 24;
const MAX_SIZES: usize = 12;
const MAX_INTEGERS: usize = 42;

/// The size of a larger buffer is not assumed: it is unlikely to hold only tables.
const MAX_SIZED_BYTES: u64 = 8 << 10;
/// The most that a work-item is taken to touch of one buffer.
const BYTES_AN_ITEM: u64 = 64;
/// A larger buffer is not copied for each thread: the copy would not stay in its cache.
const MAX_COPIED_BYTES: u64 = 4 << 20;
/// Clearing and merging this much of a copy costs less than one atomic operation.
const COPIED_BYTES_AN_ITEM: u64 = 16;

/// A set of claims about a launch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Premises(u128);

/// A claim about a pointer argument. See [`Facts`].
#[derive(Clone, Copy)]
pub enum Buffer {
    Small,
    Separate,
    /// It is worth copying, if the kernel allows that.
    Copyable,
}

impl Premises {
    pub const ALL: Self = Self(u128::MAX);
    pub const ZERO_OFFSET: Self = Self(1);
    pub const SMALL_GRID: Self = Self(2);

    pub fn buffer(claim: Buffer, index: usize) -> Self {
        Self(4 << (claim as usize * MAX_POINTERS + index))
    }

    /// The claim that one of [`Observed::values`] is a certain number, which is kept beside the set.
    fn value(index: usize) -> Self {
        Self(4 << (3 * MAX_POINTERS + index))
    }

    /// The claims about the sizes of buffers, but for those at these offsets.
    pub fn sizes_except(inputs: &Inputs, offsets: &[u32]) -> Self {
        let pointers = (0..MAX_SIZES).zip(&inputs.pointers);
        pointers.filter(|(_, at)| !offsets.contains(at)).map(|it| Self::value(it.0)).collect()
    }

    pub fn every_buffer(claim: Buffer) -> Self {
        (0..MAX_POINTERS).map(|index| Self::buffer(claim, index)).collect()
    }

    /// The claims about the integers that have a lesser role than this; about all, for none.
    pub fn integers_below(inputs: &Inputs, role: Option<Role>) -> Self {
        let lesser = integers(inputs).filter(|(_, it)| role.is_none_or(|role| it.role < role));
        lesser.map(|(claim, _)| claim).collect()
    }

    pub fn contains(self, other: Self) -> bool {
        self & other == other
    }

    pub fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}

impl BitAnd for Premises {
    type Output = Self;
    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl BitOr for Premises {
    type Output = Self;
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl FromIterator<Self> for Premises {
    fn from_iter<I: IntoIterator<Item = Self>>(sets: I) -> Self {
        sets.into_iter().fold(Self::default(), BitOr::bitor)
    }
}

/// What a variant is tuned for. It serves only launches of the same form.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Form {
    pub local_size: Option<[u32; 3]>,
    pub reach: [Reach; 3],
    /// The launch touches more memory than the cache holds.
    pub floods_cache: bool,
}

/// A launch, as far as code can depend on it.
pub struct Observed<'a> {
    pub form: Form,
    /// The allocation behind each pointer; empty for null, and absent if it is unknown or if the
    /// kernel may step out of it.
    pub allocations: SmallVec<[Option<Range<u64>>; 8]>,
    inputs: &'a Inputs,
    arguments: &'a [u8],
    /// For the first pointers, as in [`Facts::sized_buffers`], or else 0.
    sizes: [u16; MAX_SIZES],
    /// With every claim about a value.
    premises: Premises,
}

impl<'a> Observed<'a> {
    /// `local` is absent if the kernel cannot tell. An eager launch counts as one of any size.
    pub fn new(
        request: &Request<'a>,
        inputs: &'a Inputs,
        local: Option<[u64; 3]>,
        is_eager: bool,
    ) -> Self {
        let &Request { global, offset, arguments, .. } = request;
        let allocation = |&at: &u32| match read(arguments, at, 8) {
            0 => Some(0..0),
            address => (request.allocation)(address),
        };
        let mut allocations: SmallVec<[_; 8]> = inputs.pointers.iter().map(allocation).collect();
        for &Step { pointer, integer, scale } in &inputs.steps {
            let address = read(arguments, inputs.pointers[pointer], 8);
            let distance = read(arguments, integer, 8).saturating_mul(scale);
            allocations[pointer].take_if(|own| distance > own.end - address);
        }
        let items = items(global);

        let mut premises =
            Premises::integers_below(inputs, None) | Premises::sizes_except(inputs, &[]);
        let mut claim =
            |claim: Premises, holds: bool| premises.0 |= if holds { claim.0 } else { 0 };
        claim(Premises::ZERO_OFFSET, offset == [0; 3]);
        claim(
            Premises::SMALL_GRID,
            (0..3).all(|d| global[d].saturating_add(offset[d]) < Facts::SMALL),
        );
        let (mut footprint, mut sizes) = (0u64, [0; MAX_SIZES]);
        for (index, own) in allocations.iter().enumerate().take(MAX_POINTERS) {
            let Some(own) = own else { continue };
            let size = own.end - own.start;
            let overlaps = |other: &&Range<u64>| other.start < own.end && own.start < other.end;
            let sharing = allocations.iter().flatten().filter(overlaps).count() as u64;
            let is_separate = sharing <= 1;
            let pays = is_eager || size <= items.saturating_mul(COPIED_BYTES_AN_ITEM);
            let pointer = read(arguments, inputs.pointers[index], 8);
            let is_aligned = (own.start | pointer).is_multiple_of(8);
            if index < MAX_SIZES && is_aligned && pointer == own.start && size <= MAX_SIZED_BYTES {
                sizes[index] = size as u16;
            }
            claim(Premises::buffer(Buffer::Small, index), size < Facts::SMALL);
            claim(Premises::buffer(Buffer::Separate, index), is_separate);
            claim(
                Premises::buffer(Buffer::Copyable, index),
                is_separate && is_aligned && pays && size <= MAX_COPIED_BYTES,
            );
            footprint += size.min(items.saturating_mul(BYTES_AN_ITEM)) / sharing.max(1);
        }

        let divides = |local: &[u64; 3]| (0..3).all(|dim| global[dim].is_multiple_of(local[dim]));
        let form = Form {
            local_size: local.filter(divides).map(|local| local.map(|size| size as u32)),
            reach: local.unwrap_or(global).map(Reach::of),
            floods_cache: footprint > request.cache_bytes,
        };
        Self { form, allocations, inputs, arguments, sizes, premises }
    }

    /// The sizes of the small buffers, and then the values of the integers.
    pub fn values(&self) -> impl Iterator<Item = u64> {
        self.sizes.into_iter().map(u64::from).chain(self.integers())
    }

    fn integers(&self) -> impl Iterator<Item = u64> {
        integers(self.inputs).map(|(_, it)| read(self.arguments, it.offset, it.size))
    }

    /// The formats of the images and the modes of the samplers, which every variant assumes.
    pub fn modes(&self) -> impl Iterator<Item = u64> {
        self.inputs.modes.iter().map(|&offset| read(self.arguments, offset, 8))
    }

    /// The claims that hold, where those about values are that they have `values`.
    pub fn premises(&self, values: &[u64]) -> Premises {
        let pairs = self.values().zip(values).enumerate();
        let changed = pairs.filter(|(_, (now, before))| now != *before);
        self.premises.without(changed.map(|(index, _)| Premises::value(index)).collect())
    }

    /// The offsets of the pointers of which a set makes a claim.
    pub fn buffers(&self, premises: Premises, claim: Buffer) -> impl Iterator<Item = (usize, u32)> {
        let pointers = self.inputs.pointers.iter().copied().enumerate().take(MAX_POINTERS);
        pointers.filter(move |&(index, _)| premises.contains(Premises::buffer(claim, index)))
    }

    /// Some of the premises, for the compiler. What depends on the kernel's code is left out.
    pub fn facts(&self, form: Form, premises: Premises) -> Facts {
        let offsets = |claim| self.buffers(premises, claim).map(|(_, offset)| offset).collect();
        let known = integers(self.inputs)
            .zip(self.integers())
            .filter(|((claim, _), _)| premises.contains(*claim));
        let modes = self.inputs.modes.iter().zip(self.modes());
        let sized = self.inputs.pointers.iter().zip(self.sizes).enumerate();
        let sized = sized
            .filter(|&(index, (_, size))| size > 0 && premises.contains(Premises::value(index)));
        Facts {
            sized_buffers: sized.map(|(_, (&offset, size))| (offset, size.into())).collect(),
            local_size: form.local_size,
            zero_offset: premises.contains(Premises::ZERO_OFFSET),
            small_grid: premises.contains(Premises::SMALL_GRID),
            integers: known
                .map(|((_, Integer { offset, size, .. }), bits)| KnownInteger {
                    offset,
                    size,
                    bits,
                })
                .chain(modes.map(|(&offset, bits)| KnownInteger { offset, size: 8, bits }))
                .collect(),
            small_buffers: offsets(Buffer::Small),
            separate_buffers: offsets(Buffer::Separate),
            ..Facts::default()
        }
    }
}

fn integers(inputs: &Inputs) -> impl Iterator<Item = (Premises, Integer)> {
    (MAX_SIZES..MAX_SIZES + MAX_INTEGERS).map(Premises::value).zip(inputs.integers.iter().copied())
}

/// An unsigned integer in the argument block.
pub fn read(arguments: &[u8], offset: u32, size: u32) -> u64 {
    let bytes = &arguments[offset as usize..][..size as usize];
    bytes.iter().rev().fold(0, |high, &byte| high << 8 | u64::from(byte))
}
