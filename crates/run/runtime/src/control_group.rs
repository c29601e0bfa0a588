//! The limits of the process's control groups, in both versions of them. A limit holds for all
//! groups below it, so the least on the path to the root counts.

use std::fs::read_to_string;
use std::path::{Path, PathBuf};

use procfs_core::process::MountInfo;
use procfs_core::{FromBufRead, ProcessCGroup, ProcessCGroups};

/// The folder of one group.
struct Group {
    folder: PathBuf,
    is_version_2: bool,
}

impl Group {
    fn read(&self, name: &str) -> Option<String> {
        read_to_string(self.folder.join(name)).ok()
    }

    /// A limit that is absent reads as `max` or `-1`, and so as no number.
    fn number(&self, name: &str) -> Option<u64> {
        self.read(name)?.trim().parse().ok()
    }

    fn memory_limit(&self) -> Option<u64> {
        self.number(if self.is_version_2 { "memory.max" } else { "memory.limit_in_bytes" })
    }

    /// What is in use, less the cached files that the system would drop to make room.
    fn memory_in_use(&self) -> Option<u64> {
        let (usage, cached) = match self.is_version_2 {
            true => ("memory.current", ["active_file", "inactive_file"]),
            false => ("memory.usage_in_bytes", ["total_active_file", "total_inactive_file"]),
        };
        let statistics = self.read("memory.stat").unwrap_or_default();
        let cached: u64 = cached.iter().filter_map(|name| figure(&statistics, name)).sum();
        Some(self.number(usage)?.saturating_sub(cached))
    }

    fn processors(&self) -> Option<u64> {
        if !self.is_version_2 {
            return self.number("cpu.cfs_quota_us")?.checked_div(self.number("cpu.cfs_period_us")?);
        }
        let limit = self.read("cpu.max")?;
        let (quota, period) = limit.trim().split_once(' ')?;
        quota.parse::<u64>().ok()?.checked_div(period.parse().ok()?)
    }
}

/// The most memory that the groups allow.
pub(crate) fn memory_limit() -> Option<u64> {
    groups("memory").iter().filter_map(Group::memory_limit).min()
}

/// How much more memory can be touched before the system kills a process.
pub(crate) fn memory_left() -> Option<u64> {
    let left = |group: &Group| {
        Some(group.memory_limit()?.saturating_sub(group.memory_in_use().unwrap_or(0)))
    };
    let machine = read_to_string("/proc/meminfo").unwrap_or_default();
    let in_machine = figure(&machine, "MemAvailable:").map(|kibibytes| kibibytes << 10);
    groups("memory").iter().filter_map(left).chain(in_machine).min()
}

/// How many processors the groups' quota keeps busy, rounded down.
pub(crate) fn processors() -> Option<usize> {
    groups("cpu").iter().filter_map(Group::processors).min().map(|count| count as usize)
}

/// The number after `name`, in a file with one name a line.
fn figure(text: &str, name: &str) -> Option<u64> {
    text.lines().find_map(|line| {
        let mut words = line.split_whitespace();
        (words.next()? == name).then(|| words.next()?.parse().ok())?
    })
}

/// The process's groups that `controller` may limit, with those above them that are mounted.
fn groups(controller: &str) -> Vec<Group> {
    let read = |path| std::fs::read(path).map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    let memberships = read("/proc/self/cgroup").unwrap_or_default();
    let mounts = read("/proc/self/mountinfo").unwrap_or_default();
    groups_in(&memberships, &mounts, controller)
}

fn groups_in(memberships: &str, mounts: &str, controller: &str) -> Vec<Group> {
    let Ok(ProcessCGroups(memberships)) = ProcessCGroups::from_buf_read(memberships.as_bytes())
    else {
        return Vec::new();
    };
    let unescaped = |path: &str| PathBuf::from(path.replace("\\040", " ").replace("\\134", "\\"));
    let mut groups = Vec::new();
    for mount in mounts.lines().filter_map(|line| MountInfo::from_line(line).ok()) {
        let is_version_2 = match &*mount.fs_type {
            "cgroup2" => true,
            "cgroup" if mount.super_options.contains_key(controller) => false,
            _ => continue,
        };
        // Version 2 has one hierarchy, whose number is 0.
        let is_mounted = |own: &&ProcessCGroup| match is_version_2 {
            true => own.hierarchy == 0,
            false => own.controllers.iter().any(|name| name == controller),
        };
        let Some(own) = memberships.iter().find(is_mounted) else { continue };
        // In a container, the topmost group that can be seen is not the top of the hierarchy.
        let Ok(own) = Path::new(&own.pathname).strip_prefix(unescaped(&mount.root)) else {
            continue;
        };
        let top = unescaped(&mount.mount_point.to_string_lossy());
        groups.extend(own.ancestors().map(|path| Group { folder: top.join(path), is_version_2 }));
    }
    groups
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The groups of a process, in a hierarchy that is mounted from `root` and holds `files`.
    fn with_groups(
        [membership, root, file_system, controller]: [&str; 4],
        files: &[(&str, &str)],
        check: impl FnOnce(&[Group]),
    ) {
        let top = tempfile::tempdir().unwrap();
        for (path, text) in files {
            let path = top.path().join(path);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, format!("{text}\n")).unwrap();
        }
        let mounts = format!("9 1 0:5 {root} {} rw shared:4 - {file_system}", top.path().display());
        check(&groups_in(&format!("7:pids:/other\n{membership}\n"), &mounts, controller));
    }

    #[test]
    fn version_2_has_limits_at_each_level() {
        let files = [
            ("slice/memory.max", "9000"),
            ("slice/cpu.max", "250000 100000"),
            ("slice/unit/memory.max", "max"),
            ("slice/unit/cpu.max", "max 100000"),
            ("slice/unit/memory.current", "700"),
            ("slice/unit/memory.stat", "anon 400\ninactive_file 200\nactive_file 100"),
        ];
        with_groups(["0::/slice/unit", "/", "cgroup2 none rw", "memory"], &files, |groups| {
            assert!(groups.iter().map(Group::memory_limit).eq([None, Some(9000), None]));
            assert!(groups.iter().map(Group::processors).eq([None, Some(2), None]));
            assert_eq!(groups[0].memory_in_use(), Some(400));
        });
    }

    #[test]
    fn version_1_is_followed_from_the_root_of_its_mount() {
        let files = [
            ("cpu.cfs_quota_us", "-1"),
            ("cpu.cfs_period_us", "100"),
            ("task/cpu.cfs_quota_us", "300"),
            ("task/cpu.cfs_period_us", "100"),
        ];
        let place = ["3:cpu,cpuacct:/box/task", "/box", "cgroup none rw,cpu,cpuacct", "cpu"];
        with_groups(place, &files, |groups| {
            assert!(groups.iter().map(Group::processors).eq([Some(3), None]));
        });
    }
}
