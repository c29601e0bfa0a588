//! What operations cost on a processor, in quarters of a cycle. The figures are rough: they only
//! rank the ways to compile one kernel. `crates/dev/bench/costs/costs.c` measures those that one
//! operation decides.

/// The costs on one family of processors. A store costs twice what the same load does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CostTable {
    /// A load of a scalar.
    pub scalar_load: u32,
    /// A simple operation on a vector register, or a load of one.
    pub vector: u32,
    /// A load of a register that is then shuffled with others.
    pub shuffled_load: u32,
    /// Eight lanes that are loaded one by one, a known distance apart.
    pub strided_lanes: u32,
    /// The same from addresses in a vector.
    pub loose_lanes: u32,
    /// The same where inactive lanes must be given another address first.
    pub masked_lanes: u32,
    /// Eight lanes of a gather.
    pub gather: u32,
    /// Eight lanes of a scatter.
    pub scatter: u32,
    /// One permutation of two registers, with the loads of those.
    pub permutation: u32,
    /// Finding a window, and moving a word of each of 16 lanes through it.
    pub window: u32,
    /// A scalar division of integers by a variable.
    pub integer_division: u32,
    /// A scalar division or root of floats.
    pub float_division: u32,
    /// An atomic operation or a call, for one lane of a vector.
    pub lane_atomic: u32,
    /// An atomic operation on an address that other cores are after too.
    pub contended_atomic: u32,
    /// Reaching a place in memory that is far from the last, however much is then read there.
    pub far_stride: u32,
    /// A turn of a loop, however many vectors share it.
    pub turn: u32,
    /// A test of a tile's masks, with its share of the branches that no processor can predict.
    pub guard: u32,
    /// A vector that has no register, in each pass.
    pub spill: u32,
    /// The least latency of a vector instruction.
    pub vector_latency: u32,
    /// About how many instructions it looks ahead for work that is ready.
    pub lookahead: u32,
}

impl CostTable {
    /// Processors whose gathers and scatters are microcoded, as AMD's are.
    pub const SLOW_GATHERS: Self = Self {
        scalar_load: 2,
        vector: 3,
        shuffled_load: 6,
        strided_lanes: 24,
        loose_lanes: 40,
        masked_lanes: 44,
        gather: 42,
        scatter: 96,
        permutation: 4,
        window: 80,
        integer_division: 24,
        float_division: 10,
        lane_atomic: 12,
        contended_atomic: 400,
        far_stride: 400,
        turn: 8,
        guard: 16,
        spill: 10,
        vector_latency: 8,
        lookahead: 96,
    };

    /// What `crates/dev/bench/costs/costs.c` prints on a Zen 5.
    pub const ZEN_5: Self = Self {
        loose_lanes: 46,
        masked_lanes: 52,
        gather: 46,
        scatter: 54,
        permutation: 3,
        lane_atomic: 6,
        contended_atomic: 305,
        ..Self::SLOW_GATHERS
    };

    /// The mean of what `crates/dev/bench/costs/neon.s` gives for Neoverse N1, V1 and V2. NEON has
    /// no gathers, so those cost what lanes do one by one.
    pub const NEON: Self = Self {
        scalar_load: 3,
        vector: 2,
        strided_lanes: 32,
        loose_lanes: 49,
        masked_lanes: 55,
        gather: 55,
        scatter: 110,
        integer_division: 30,
        float_division: 16,
        ..Self::SLOW_GATHERS
    };

    /// Those on which they beat lanes that go one by one, as on Intel's.
    pub const FAST_GATHERS: Self = Self { gather: 38, scatter: 76, ..Self::SLOW_GATHERS };
}
