//! Keeps each worker on one NUMA node.
//!
//! Neighbouring workers share a node. A worker gets the same part of each fill, copy and launch, and
//! Linux puts a page on the node that first touches it. So a worker's data stay near it.

use std::fs::{read_dir, read_to_string};
use std::path::Path;

use crate::affinity;

/// For each worker, the processors that it may use; nothing if any worker may use any.
pub(crate) fn homes(workers: usize) -> Vec<Vec<usize>> {
    homes_in(Path::new("/sys/devices/system/node"), affinity::of_process(), workers)
}

fn homes_in(folder: &Path, allowed: &[usize], workers: usize) -> Vec<Vec<usize>> {
    let mut nodes = nodes(folder);
    nodes.iter_mut().for_each(|node| node.retain(|processor| allowed.contains(processor)));
    nodes.retain(|node| !node.is_empty());
    nodes.sort();
    // With fewer workers, other processes are likely to want the very same node.
    let places: usize = nodes.iter().map(Vec::len).sum();
    if nodes.len() < 2 || workers != places || places != allowed.len() {
        return Vec::new();
    }
    nodes.iter().flat_map(|node| std::iter::repeat_n(node.clone(), node.len())).collect()
}

/// The processors of each node.
fn nodes(folder: &Path) -> Vec<Vec<usize>> {
    let entries = read_dir(folder).into_iter().flatten().flatten();
    let lists = entries.filter_map(|entry| read_to_string(entry.path().join("cpulist")).ok());
    lists.map(|list| list.trim().split(',').filter_map(range).flatten().collect()).collect()
}

/// Reads `3` or `4-7`.
fn range(text: &str) -> Option<std::ops::RangeInclusive<usize>> {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    Some(first.parse().ok()?..=last.parse().ok()?)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn homes(lists: &[&str], allowed: &[usize], workers: usize) -> Vec<Vec<usize>> {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("online"), "0-1\n").unwrap();
        for (number, list) in lists.iter().enumerate() {
            let node = folder.path().join(format!("node{number}"));
            std::fs::create_dir(&node).unwrap();
            std::fs::write(node.join("cpulist"), format!("{list}\n")).unwrap();
        }
        homes_in(folder.path(), allowed, workers)
    }

    #[test]
    fn neighbours_share_a_node_however_processors_are_numbered() {
        let (even, odd) = (vec![0, 2], vec![1, 3]);
        assert_eq!(
            homes(&["0,2", "1,3"], &[0, 1, 2, 3], 4),
            [&even, &even, &odd, &odd].map(Vec::clone)
        );
    }

    #[test]
    fn two_sockets_with_siblings_get_half_of_the_workers_each() {
        let all = Vec::from_iter(0..256);
        let homes = homes(&["0-63,128-191", "64-127,192-255", ""], &all, 256);
        assert!(homes[..128].iter().all(|home| home.len() == 128 && home.contains(&191)));
        assert!(homes[128..].iter().all(|home| home.len() == 128 && home.contains(&192)));
    }

    #[test]
    fn homes_keep_within_the_affinity() {
        assert_eq!(homes(&["0-3", "4-7"], &[3, 4, 5], 3), [vec![3], vec![4, 5], vec![4, 5]]);
    }

    #[test]
    fn nobody_is_confined_on_one_node_or_with_processors_to_spare() {
        assert!(homes(&["0-3", "4-7"], &[0, 1], 2).is_empty());
        assert!(homes(&["0-1", "2-3"], &[0, 1, 2, 3], 2).is_empty());
        assert!(homes(&[], &[0, 1], 2).is_empty());
    }
}
