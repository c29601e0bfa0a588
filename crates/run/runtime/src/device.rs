//! The devices: which there are, what they can take, and what they say of themselves.

use std::num::NonZero;
use std::sync::LazyLock;
use std::time::Instant;

use lockstep_codegen::gpu::Lack;
use lockstep_module::{SUB_GROUP_SIZES, Signature};

use crate::backend::cpu::Cpu;
use crate::backend::{Backend, Limits};
use crate::card::{Card, NoCard};
use crate::{Failure, affinity, control_group};

/// The CPU, and as many cards as any one machine has.
pub const MAX_DEVICES: usize = 17;

/// Refuses a mistyped `LOCKSTEP_THREADS` before it exhausts the process.
const MAX_THREADS: usize = 4096;

/// The kinds of device, which `LOCKSTEP_DEVICE` names in lower case.
#[allow(missing_docs)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DeviceKind {
    Cpu,
    Gpu,
}

impl DeviceKind {
    /// Whether the user lets programs see this kind.
    pub fn is_offered(self) -> bool {
        static WANTED: LazyLock<String> =
            LazyLock::new(|| std::env::var("LOCKSTEP_DEVICE").unwrap_or_default());
        match self {
            // Only the CPU checks kernels, and steps through them.
            _ if crate::is_checking() || lockstep_module::is_debugging() => self == Self::Cpu,
            Self::Cpu => *WANTED != "gpu",
            Self::Gpu => *WANTED != "cpu",
        }
    }
}

/// Something that runs commands: a card, the CPU, or a share of its threads.
#[derive(Clone, Copy)]
pub struct Device {
    threads: usize,
    pub(crate) card: Option<&'static Card>,
}

impl Device {
    /// Every core that affinity and the control group allow, or `LOCKSTEP_THREADS` of them.
    pub fn cpu() -> Self {
        static THREADS: LazyLock<usize> = LazyLock::new(|| {
            let asked = std::env::var("LOCKSTEP_THREADS").ok().and_then(|text| text.parse().ok());
            let allowed =
                || affinity::processors().min(control_group::processors().unwrap_or(usize::MAX));
            asked.map_or_else(allowed, NonZero::get).clamp(1, MAX_THREADS)
        });
        Self { threads: *THREADS, card: None }
    }

    /// The devices after the CPU: one or more. The first call loads their driver.
    pub fn cards() -> Result<impl Iterator<Item = Self>, NoCard> {
        Ok(Card::all()?.iter().map(|card| Self { card: Some(card), ..Self::cpu() }))
    }

    /// The device with an [index](Self::index), if there is one and the user lets programs see it.
    /// Asking for the CPU loads no driver.
    pub fn offered(index: usize) -> Option<Self> {
        match index.checked_sub(1) {
            None => DeviceKind::Cpu.is_offered().then(Self::cpu),
            Some(card) => DeviceKind::Gpu.is_offered().then(Self::cards)?.ok()?.nth(card),
        }
    }

    /// Its place among the devices, below [`MAX_DEVICES`]. The CPU and its parts have 0.
    pub fn index(self) -> usize {
        self.card.map_or(0, |card| card.index)
    }

    pub(crate) fn backend(self) -> &'static dyn Backend {
        self.card.map_or(&Cpu, |card| &*card.backend)
    }

    /// What it can take.
    pub fn limits(self) -> &'static Limits {
        self.backend().limits()
    }

    /// What programs are told that it is. `LOCKSTEP_CPU_AS_GPU` has the CPU say otherwise.
    pub fn reported_kind(self) -> DeviceKind {
        static STANDS_IN: LazyLock<bool> =
            LazyLock::new(|| lockstep_codegen::is_on("LOCKSTEP_CPU_AS_GPU"));
        if *STANDS_IN { DeviceKind::Gpu } else { self.limits().kind }
    }

    /// What its code is made for, in words.
    pub fn code_name(self) -> String {
        self.backend().code_name()
    }

    /// What a kernel needs that it lacks.
    pub fn lack(self, signature: &Signature) -> Option<Lack> {
        self.backend().lack(signature)
    }

    /// Programs that name no device get the first with the highest.
    pub fn preference(self) -> u64 {
        // After a fault, the program must hear of that, and not move on in silence.
        if self.card.is_some_and(Card::is_inherited) { 0 } else { self.limits().preference }
    }

    /// The fault or the `fork` after which the device takes no more work.
    pub fn fault(self) -> Option<Failure> {
        self.card?.loss()
    }

    /// Starts to bring shared memory closer. It is only a hint, so it cannot fail.
    pub fn prefetch(self, addresses: std::ops::Range<usize>) {
        let _ = self.card.map(|card| card.errands()?.prefetch(addresses));
    }

    /// Its threads, or a GPU's multiprocessors.
    pub fn compute_units(self) -> usize {
        self.backend().compute_units(self.threads)
    }

    /// How many groups are sure to run at once, so that they may wait for each other.
    pub fn resident_groups(self) -> usize {
        match () {
            () if crate::is_checking() => 1,
            () if lockstep_module::is_debugging() => crate::stepping::RESIDENT_GROUPS,
            () => self.compute_units(),
        }
    }

    /// How much more memory it could give now, where that is known.
    pub fn free_bytes(self) -> Option<u64> {
        self.backend().free_bytes()
    }

    /// The most work-items in a group.
    pub fn max_group_size(self) -> u64 {
        self.limits().group_size
    }

    /// The most in each of a group's dimensions.
    pub fn max_group_extent(self) -> [u64; 3] {
        self.limits().group_extent
    }

    /// The most local memory that a launch may use.
    pub fn local_bytes(self) -> u64 {
        self.limits().local_bytes
    }

    /// The sub-group size of a kernel that asks for none.
    pub fn usual_sub_group_size(self) -> u32 {
        self.limits().usual_sub_group_size
    }

    /// Whether a kernel may ask for sub-groups of this size.
    pub fn has_sub_group_size(self, size: u32) -> bool {
        SUB_GROUP_SIZES.contains(&size) && size <= self.limits().largest_sub_group_size
    }

    /// The sub-group sizes that it lists. Ported code takes the last for the one that it gets.
    /// A size that the user chose stands alone, so that programs which pick from the list take it.
    pub fn sub_group_sizes(self) -> impl Iterator<Item = u32> {
        // A bad choice is reported when a program is built.
        let chosen = lockstep_module::chosen_sub_group_size().unwrap_or(None);
        let chosen = chosen.filter(|&size| self.has_sub_group_size(size));
        SUB_GROUP_SIZES.into_iter().filter(move |&size| match chosen {
            Some(chosen) => size == chosen,
            None => size <= self.usual_sub_group_size(),
        })
    }

    /// The size of its vector registers; that of a word, for a GPU.
    pub fn vector_bytes(self) -> u32 {
        self.backend().vector_bytes()
    }

    /// A device whose commands each run on at most `threads` of this one's threads.
    pub fn part(self, threads: usize) -> Self {
        Self { threads: threads.clamp(1, self.threads), ..self }
    }

    /// How many threads may work on one command.
    pub fn threads(self) -> usize {
        self.threads
    }

    /// The largest buffer.
    pub fn max_allocation(self) -> u64 {
        self.backend().max_allocation()
    }

    /// How much a launch can touch and still find in the cache.
    pub(crate) fn cache_bytes(self) -> u64 {
        let Hardware { cache_bytes, cache_sharers, .. } = *self.hardware();
        cache_bytes * self.threads.div_ceil(cache_sharers) as u64
    }

    /// What the device is made of.
    pub fn hardware(self) -> &'static Hardware {
        self.backend().hardware()
    }
}

/// Facts for people and for tuning. A figure that the system does not give is 0.
#[derive(Debug)]
pub struct Hardware {
    /// The processor's name.
    pub name: String,
    /// A CPU's family and model, a byte each; or a GPU's compute capability, 90 for 9.0.
    pub model: u32,
    /// Its clock rate.
    pub megahertz: u32,
    /// Physical memory, or the control group's limit if that is lower.
    pub memory_bytes: u64,
    /// The size of the last cache level.
    pub cache_bytes: u64,
    /// How many processors share one such cache.
    pub cache_sharers: usize,
    /// The size of a cache line.
    pub cache_line_bytes: u32,
}

/// Nanoseconds on the clock that stamps events. It never goes back and is never 0.
pub fn now() -> u64 {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    START.elapsed().as_nanos() as u64 + 1
}
