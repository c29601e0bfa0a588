//! What the system says of the host's processor.

use crate::{Hardware, control_group};

/// For a system that does not describe its caches.
const USUAL_CACHE: (u64, usize) = (16 << 20, 8);

impl Hardware {
    pub(super) fn of_host() -> Self {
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
