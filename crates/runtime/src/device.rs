//! The CPU as a device: how many threads it may use, and what the machine says of itself.

use std::num::NonZero;
use std::sync::LazyLock;
use std::time::Instant;

/// Refuses a mistyped `LOCKSTEP_THREADS` before it exhausts the process.
const MAX_THREADS: usize = 4096;

/// For a system that does not describe its caches.
const USUAL_CACHE: (u64, usize) = (16 << 20, 8);

/// Something that runs commands: the CPU, or a share of its threads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Device {
    threads: usize,
}

impl Device {
    /// Every core that affinity and the control group allow, or `LOCKSTEP_THREADS` of them.
    pub fn cpu() -> Self {
        static THREADS: LazyLock<usize> = LazyLock::new(|| {
            let asked = std::env::var("LOCKSTEP_THREADS").ok().and_then(|text| text.parse().ok());
            let threads = asked.or_else(|| std::thread::available_parallelism().ok());
            threads.map_or(1, NonZero::get).min(MAX_THREADS)
        });
        Self { threads: *THREADS }
    }

    /// A device whose commands each run on at most `threads` of this one's threads.
    pub fn part(self, threads: usize) -> Self {
        Self { threads: threads.clamp(1, self.threads) }
    }

    /// How many threads may work on one command.
    pub fn threads(self) -> usize {
        self.threads
    }

    /// The largest buffer: half the memory, which leaves the host room for its own copy.
    pub fn max_allocation(self) -> u64 {
        self.hardware().memory_bytes / 2
    }

    /// How much a launch can touch and still find in the cache.
    pub(crate) fn cache_bytes(self) -> u64 {
        let Hardware { cache_bytes, cache_sharers, .. } = *self.hardware();
        cache_bytes * self.threads.div_ceil(cache_sharers) as u64
    }

    /// What the device is made of.
    pub fn hardware(self) -> &'static Hardware {
        static HARDWARE: LazyLock<Hardware> = LazyLock::new(Hardware::of_host);
        &HARDWARE
    }
}

/// Facts for people and for tuning. A figure that the system does not give is 0.
#[derive(Debug)]
pub struct Hardware {
    /// The processor's name.
    pub name: String,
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
        let limits = ["/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"]
            .into_iter()
            .filter_map(|path| std::fs::read_to_string(path).ok()?.trim().parse().ok());
        let megahertz = field("cpu MHz").and_then(|text| text.parse::<f64>().ok());
        let (cache_bytes, cache_sharers) = last_cache().unwrap_or(USUAL_CACHE);
        Self {
            name: field("model name").unwrap_or(std::env::consts::ARCH).to_owned(),
            megahertz: megahertz.unwrap_or(0.0) as u32,
            memory_bytes: limits.fold(physical, u64::min),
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
