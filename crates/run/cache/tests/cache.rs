//! The cache, through what its callers and other processes can do.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use lockstep_cache::Cache;

/// Whether the value for a key was found. Either way it must be the right one.
fn hits(cache: &Cache, key: u32) -> bool {
    let (expected, mut made) = (vec![key as u8; 1000], false);
    let make = || {
        made = true;
        Ok::<_, ()>(expected.clone())
    };
    assert_eq!(cache.get_or_make(&key, make), Ok(expected));
    !made
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    let list = |folder: &Path| fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    list(folder).flat_map(|shard| list(&shard)).collect()
}

fn cache_of(max_bytes: u64) -> (tempfile::TempDir, PathBuf, Cache) {
    let home = tempfile::tempdir().unwrap();
    let folder = home.path().join("é b/lockstep");
    (home, folder.clone(), Cache::new(folder, max_bytes))
}

#[test]
fn values_are_kept_and_errors_are_not() {
    let (_home, _, cache) = cache_of(1 << 20);
    assert_eq!(cache.get_or_make::<Vec<u8>, _>(&1u32, || Err("no")), Err("no"));
    assert_eq!([1, 1, 2, 1].map(|key| hits(&cache, key)), [false, true, false, true]);
}

#[test]
fn damaged_entries_are_made_again() {
    let (_home, folder, cache) = cache_of(1 << 20);
    hits(&cache, 1);
    let path = entries(&folder).remove(0);
    let whole = fs::read(&path).unwrap();
    hits(&cache, 2);
    let other = entries(&folder).into_iter().find(|other| *other != path).unwrap();
    let flipped = [&whole[..500], &[!whole[500]], &whole[501..]].concat();
    for damaged in [&[][..], &whole[..700], &flipped, &fs::read(other).unwrap()] {
        fs::write(&path, damaged).unwrap();
        assert_eq!([hits(&cache, 1), hits(&cache, 1)], [false, true]);
    }
}

#[test]
fn nothing_is_taken_from_where_others_can_write() {
    let (_home, folder, cache) = cache_of(1 << 20);
    hits(&cache, 1);
    let entry = entries(&folder).remove(0);
    for path in [&folder, entry.parent().unwrap(), &entry] {
        let before = path.metadata().unwrap().permissions();
        fs::set_permissions(path, Permissions::from_mode(before.mode() | 0o020)).unwrap();
        assert!(!hits(&cache, 1));
        fs::set_permissions(path, before).unwrap();
        assert!(hits(&cache, 1));
    }
}

#[test]
fn a_folder_that_cannot_be_made_costs_only_time() {
    let (home, _, cache) = cache_of(1 << 20);
    fs::write(home.path().join("é b"), "a file").unwrap();
    assert_eq!([hits(&cache, 1), hits(&cache, 1)], [false; 2]);
}

/// A limit on the size of files stops a write halfway: with an error as on a full disk, or, unless
/// its signal is ignored, with the death of the process.
#[test]
fn a_limit_on_file_size_does_no_harm() {
    const FOLDER: &str = "FOLDER_OF_CHILD";
    if let Some(folder) = std::env::var_os(FOLDER) {
        return assert!(!hits(&Cache::new(folder.into(), 1 << 20), 1));
    }
    let (_home, folder, cache) = cache_of(1 << 20);
    let mut child = Command::new("sh");
    child.args(["-c", r#"ulimit -c 0; ulimit -f 1; exec "$0" limit_on_file_size"#]);
    child.arg(std::env::current_exe().unwrap()).env(FOLDER, &folder);
    let output = child.output().unwrap();
    assert!(String::from_utf8_lossy(&output.stdout).contains("1 passed"), "{output:?}");
    assert_eq!([hits(&cache, 1), hits(&cache, 1)], [false, true]);
}

#[test]
fn the_size_is_bounded() {
    let (_home, folder, cache) = cache_of(200_000);
    (0..1000).for_each(|key| assert!(!hits(&cache, key)));
    let bytes: u64 = entries(&folder).iter().map(|path| path.metadata().unwrap().len()).sum();
    assert!((150_000..=200_000).contains(&bytes), "{bytes}");
    assert!(hits(&cache, 999));
}

#[test]
fn writers_and_evictions_may_race() {
    let (_home, _, cache) = cache_of(70_000);
    let run = || (0..600).filter(|turn| hits(&cache, turn / 3)).count();
    let found = std::thread::scope(|scope| [(); 4].map(|()| scope.spawn(run)).map(|it| it.join()));
    assert!(found.into_iter().all(|count| count.unwrap() > 0));
}
