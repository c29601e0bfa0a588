//! The devices: which there are, what they can take, and what they say of themselves.

use std::num::NonZero;
use std::sync::LazyLock;
use std::time::Instant;

use lockstep_codegen::{MEETING_BYTES, gpu};
use lockstep_module::{DEFAULT_SUB_GROUP_SIZE, MAX_LOCAL_BYTES, SUB_GROUP_SIZES};

use crate::gpu::Gpu;
use crate::{Failure, affinity, control_group};

/// Refuses a mistyped `LOCKSTEP_THREADS` before it exhausts the process.
const MAX_THREADS: usize = 4096;

/// For a system that does not describe its caches.
const USUAL_CACHE: (u64, usize) = (16 << 20, 8);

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

/// Why there is no GPU.
pub type NoGpu = &'static lockstep_cuda::Absence;

/// Something that runs commands: the GPU, the CPU, or a share of its threads.
#[derive(Clone, Copy)]
pub struct Device {
    threads: usize,
    pub(crate) gpu: Option<&'static Gpu>,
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
        Self { threads: *THREADS, gpu: None }
    }

    /// The first of NVIDIA's GPUs. The first call loads their driver.
    pub fn gpu() -> Result<Self, NoGpu> {
        Ok(Self { gpu: Some(Gpu::find()?), ..Self::cpu() })
    }

    /// The device of a kind, if there is one and the user lets programs see it.
    pub fn offered(kind: DeviceKind) -> Option<Self> {
        match kind {
            _ if !kind.is_offered() => None,
            DeviceKind::Cpu => Some(Self::cpu()),
            DeviceKind::Gpu => Self::gpu().ok(),
        }
    }

    /// Whether it is the GPU, whose memory is not the host's.
    pub fn is_gpu(self) -> bool {
        self.gpu.is_some()
    }

    /// Whether programs are told that it is a GPU, as `LOCKSTEP_CPU_AS_GPU` has the CPU do.
    pub fn answers_as_gpu(self) -> bool {
        static STANDS_IN: LazyLock<bool> =
            LazyLock::new(|| lockstep_codegen::is_on("LOCKSTEP_CPU_AS_GPU"));
        self.is_gpu() || *STANDS_IN
    }

    /// What its code is made for, if it is the GPU.
    pub fn gpu_target(self) -> Option<gpu::GpuTarget> {
        self.gpu.map(|gpu| gpu.target)
    }

    /// The fault after which the device takes no more work.
    pub fn fault(self) -> Option<Failure> {
        self.gpu?.fault.get().copied()
    }

    /// Starts to bring shared memory closer. It is only a hint, so it cannot fail.
    pub fn prefetch(self, addresses: std::ops::Range<usize>) {
        let _ = self.gpu.map(|gpu| gpu.errands()?.prefetch(addresses));
    }

    /// Its threads, or the GPU's multiprocessors.
    pub fn compute_units(self) -> usize {
        self.gpu.map_or(self.threads, |gpu| gpu.card.description.multiprocessors as usize)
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
        control_group::memory_left().filter(|_| !self.is_gpu())
    }

    /// The most work-items in a group.
    pub fn max_group_size(self) -> u64 {
        if self.is_gpu() { gpu::MAX_GROUP_SIZE } else { lockstep_codegen::MAX_GROUP_SIZE as u64 }
    }

    /// The most in each of a group's dimensions.
    pub fn max_group_extent(self) -> [u64; 3] {
        if self.is_gpu() { gpu::MAX_EXTENT } else { [self.max_group_size(); 3] }
    }

    /// The most local memory that a launch may use.
    pub fn local_bytes(self) -> u64 {
        // Collectives take some, and variables are aligned.
        self.gpu
            .map_or(MAX_LOCAL_BYTES, |gpu| gpu.card.description.shared_bytes - 4 * MEETING_BYTES)
    }

    /// The sub-group size of a kernel that asks for none.
    pub fn usual_sub_group_size(self) -> u32 {
        self.gpu.map_or(DEFAULT_SUB_GROUP_SIZE, |gpu| gpu.target.warp().size)
    }

    /// Whether a kernel may ask for sub-groups of this size.
    pub fn has_sub_group_size(self, size: u32) -> bool {
        SUB_GROUP_SIZES.contains(&size) && self.gpu.is_none_or(|gpu| size <= gpu.target.warp().size)
    }

    /// The sub-group sizes that it lists. Ported code takes the last for the one that it gets.
    pub fn sub_group_sizes(self) -> impl Iterator<Item = u32> {
        SUB_GROUP_SIZES.into_iter().filter(move |&size| size <= self.usual_sub_group_size())
    }

    /// The size of its vector registers; that of a word, for the GPU.
    pub fn vector_bytes(self) -> u32 {
        if self.is_gpu() { 4 } else { lockstep_codegen::host_vector_bytes() }
    }

    /// A device whose commands each run on at most `threads` of this one's threads.
    pub fn part(self, threads: usize) -> Self {
        Self { threads: threads.clamp(1, self.threads), ..self }
    }

    /// How many threads may work on one command.
    pub fn threads(self) -> usize {
        self.threads
    }

    /// The largest buffer. On the CPU, half the memory is left for the host's own copy.
    pub fn max_allocation(self) -> u64 {
        self.hardware().memory_bytes / if self.is_gpu() { 1 } else { 2 }
    }

    /// How much a launch can touch and still find in the cache.
    pub(crate) fn cache_bytes(self) -> u64 {
        let Hardware { cache_bytes, cache_sharers, .. } = *self.hardware();
        cache_bytes * self.threads.div_ceil(cache_sharers) as u64
    }

    /// What the device is made of.
    pub fn hardware(self) -> &'static Hardware {
        static HARDWARE: LazyLock<Hardware> = LazyLock::new(Hardware::of_host);
        self.gpu.map_or_else(|| &*HARDWARE, |gpu| &gpu.hardware)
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

impl Hardware {
    fn of_host() -> Self {
        let cpuinfo = first_processor();
        let field = |key: &str| {
            let mut fields = cpuinfo.iter().filter_map(|line| line.split_once(':'));
            fields.find(|(name, _)| name.trim() == key).map(|(_, value)| value.trim())
        };
        // SAFETY: `sysconf` takes any name and touches no memory.
        let system = |name| u64::try_from(unsafe { libc::sysconf(name) }).unwrap_or(0);
        let physical = system(libc::_SC_PHYS_PAGES) * system(libc::_SC_PAGESIZE);
        let megahertz = field("cpu MHz").and_then(|text| text.parse::<f64>().ok());
        let number = |key| field(key).and_then(|text| text.parse::<u32>().ok()).unwrap_or(0);
        let (cache_bytes, cache_sharers) = last_cache().unwrap_or(USUAL_CACHE);
        Self {
            name: field("model name").unwrap_or(std::env::consts::ARCH).to_owned(),
            model: number("cpu family") << 8 | number("model"),
            megahertz: megahertz.unwrap_or(0.0) as u32,
            memory_bytes: physical.min(control_group::memory_limit().unwrap_or(u64::MAX)),
            cache_bytes,
            cache_sharers,
            cache_line_bytes: system(libc::_SC_LEVEL1_DCACHE_LINESIZE) as u32,
        }
    }
}

/// The size of the largest cache of one processor, and how many share it. The C library gives the
/// sum for a whole socket, most of which a core may be unable to use.
fn last_cache() -> Option<(u64, usize)> {
    (2..=3).rev().find_map(|index| {
        let read = |name| {
            std::fs::read_to_string(format!(
                "/sys/devices/system/cpu/cpu0/cache/index{index}/{name}"
            ))
            .ok()
        };
        let kibibytes: u64 = read("size")?.trim().strip_suffix('K')?.parse().ok()?;
        let sharers: u32 = read("shared_cpu_map")?
            .chars()
            .filter_map(|c| c.to_digit(16))
            .map(u32::count_ones)
            .sum();
        Some((kibibytes << 10, sharers.max(1) as usize))
    })
}

/// The first entry of `/proc/cpuinfo`. Reading them all takes milliseconds on a large machine.
fn first_processor() -> Vec<String> {
    use std::io::{BufRead, BufReader};
    let Ok(file) = std::fs::File::open("/proc/cpuinfo") else { return Vec::new() };
    BufReader::new(file).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect()
}

/// Nanoseconds on the clock that stamps events. It never goes back and is never 0.
pub fn now() -> u64 {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    START.elapsed().as_nanos() as u64 + 1
}
