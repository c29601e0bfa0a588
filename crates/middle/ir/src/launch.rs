//! The index space of a launch, and what a compiler may assume about it.

/// The index space of one launch. Unused dimensions have size 1 and offset 0.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Grid {
    /// Work-items in each dimension; never 0.
    pub global: [u64; 3],
    /// Work-items in a full group. The last group of a dimension holds what is left.
    pub local: [u64; 3],
    /// The global id of the first work-item.
    pub offset: [u64; 3],
    /// How many dimensions the user named.
    pub dims: u64,
}

impl Grid {
    /// Groups in each dimension.
    pub fn groups(&self) -> [u64; 3] {
        [0, 1, 2].map(|dim| self.global[dim].div_ceil(self.local[dim]))
    }
}

/// What holds for every launch of one compiled variant. The default assumes nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Facts {
    /// Every group has this size, so it divides the global size.
    pub local_size: Option<[u32; 3]>,
    /// The launch has this size, and `local_size` is known too.
    pub global_size: Option<[u64; 3]>,
    /// The global offset is zero.
    pub zero_offset: bool,
    /// Global ids and sizes are below [`Facts::SMALL`].
    pub small_grid: bool,
    /// These integers in the argument block have these values.
    pub integers: Vec<KnownInteger>,
    /// The offsets, in rising order, of those pointers in the argument block that are null or
    /// point into an allocation of less than [`Facts::SMALL`] bytes.
    pub small_buffers: Vec<u32>,
    /// Likewise those that lead to different allocations. Any other pointer may lead anywhere.
    pub separate_buffers: Vec<u32>,
    /// Likewise those that are multiples of [`Facts::ALIGN`].
    pub aligned_buffers: Vec<u32>,
    /// Likewise those that point into a thread's own copy of a buffer. Three `u64`s follow each:
    /// the copy's start, its size, and the distance from it to the buffer.
    pub copied_buffers: Vec<u32>,
    /// Likewise those whose new contents would leave the cache before anything reads them.
    pub streamed_buffers: Vec<u32>,
    /// The offsets of pointers to the start of an allocation that is aligned to 4 bytes, each with
    /// the allocation's size.
    pub sized_buffers: Vec<(u32, u64)>,
    /// The processor takes an `f32` or `f64` apart, or scales it, in one instruction.
    pub exponent_unit: bool,
    /// The processor estimates the inverse of a square root in one instruction.
    pub root_estimates: bool,
    /// The processor cannot multiply and add in one instruction.
    pub lacks_fma: bool,
}

/// The value of `size` bytes of the argument block.
#[allow(missing_docs)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct KnownInteger {
    pub offset: u32,
    pub size: u32,
    pub bits: u64,
}

impl Facts {
    /// The size of a GPU's widest access.
    pub const ALIGN: u64 = 16;
    /// Below 2^31 by enough that neighbouring lanes and small displacements do not wrap either.
    pub const SMALL: u64 = (1 << 31) - (1 << 24);
}
