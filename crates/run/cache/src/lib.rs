//! Keeps compiled code on disk. This crate is internal to Lockstep and has no stable API.
//!
//! An entry is a file, named by a hash of its key and of this very build of Lockstep. It appears
//! whole, by a rename, and carries a checksum, so processes need no lock and may be killed at any
//! time. The cache only saves time: whatever goes wrong with it is a miss.

#![forbid(unsafe_code)]

use std::fs::{self, DirBuilder, File, Metadata};
use std::hash::{Hash, Hasher};
use std::io::{self, Read, Write};
use std::marker::PhantomData;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::SystemTime;

use rustix::fs::{Mode, OFlags};
use rustix::process::{Resource, getrlimit};
use serde::Serialize;
use serde::de::DeserializeOwned;
use sha2::{Digest, Sha256};

const DEFAULT_MEBIBYTES: u64 = 512;
/// Each of these folders keeps to its share of the size, so that a write need not look at all.
const SHARDS: u8 = 64;

type Sum = [u8; 32];

/// A folder of entries.
#[derive(Debug)]
pub struct Cache {
    folder: PathBuf,
    max_bytes: u64,
}

/// Where one value is kept.
pub struct Entry<'a, T> {
    cache: &'a Cache,
    name: Sum,
    value: PhantomData<fn(T) -> T>,
}

impl<T: Serialize + DeserializeOwned> Entry<'_, T> {
    /// The value that was set last, by any process.
    pub fn get(&self) -> Option<T> {
        self.cache.read(&self.path(), &self.name)
    }

    /// Keeps a value, if it can.
    pub fn set(&self, value: &T) {
        if let Ok(payload) = postcard::to_stdvec(value) {
            let bytes = [&checksum(&self.name, &payload)[..], &payload].concat();
            // A full disk or a read-only home costs only the time to compile again.
            let _ = self.cache.write(&self.shard(), &self.path(), &bytes);
        }
    }

    fn shard(&self) -> PathBuf {
        self.cache.folder.join(format!("{:02x}", self.name[0] % SHARDS))
    }

    fn path(&self) -> PathBuf {
        self.shard().join(self.name.map(|byte| format!("{byte:02x}")).concat())
    }
}

impl Cache {
    /// The user's cache, unless there is no home or `LOCKSTEP_CACHE_SIZE` is 0.
    pub fn of_user() -> Option<&'static Self> {
        static CACHE: LazyLock<Option<Cache>> = LazyLock::new(|| {
            let home = dirs::cache_dir().filter(|path| path.is_absolute())?;
            let size = std::env::var("LOCKSTEP_CACHE_SIZE").ok().and_then(|text| text.parse().ok());
            let max_bytes = size.unwrap_or(DEFAULT_MEBIBYTES).saturating_mul(1 << 20);
            (max_bytes > 0).then(|| Cache::new(home.join("lockstep"), max_bytes))
        });
        CACHE.as_ref()
    }

    /// The folder is made when the first entry is.
    pub fn new(folder: PathBuf, max_bytes: u64) -> Self {
        Self { folder, max_bytes }
    }

    /// The value for a key, which must hold all that `make` depends on. Errors are not kept.
    pub fn get_or_make<T: Serialize + DeserializeOwned, E>(
        &self,
        key: &impl Hash,
        make: impl FnOnce() -> Result<T, E>,
    ) -> Result<T, E> {
        let Some(entry) = self.entry(key) else { return make() };
        if let Some(value) = entry.get() {
            return Ok(value);
        }
        let value = make()?;
        entry.set(&value);
        Ok(value)
    }

    /// A file of this name with these bytes, for other programs to read. It is never evicted.
    pub fn keep_file(&self, name: &str, bytes: &[u8]) -> Option<PathBuf> {
        let folder = self.folder.join("files").join(format!("{:.16x}", Sha256::digest(bytes)));
        let path = folder.join(name);
        if fs::read(&path).ok().is_none_or(|known| known != bytes) {
            fs::create_dir_all(&folder).and_then(|()| fs::write(&path, bytes)).ok()?;
        }
        Some(path)
    }

    /// The place of a key's value, unless this build has nothing to tell it from others.
    pub fn entry<T>(&self, key: &impl Hash) -> Option<Entry<'_, T>> {
        let mut hasher = Summer(Sha256::new());
        (buildid::build_id()?, std::any::type_name::<T>(), key).hash(&mut hasher);
        Some(Entry { cache: self, name: hasher.0.finalize().into(), value: PhantomData })
    }

    fn shard_bytes(&self) -> u64 {
        self.max_bytes / u64::from(SHARDS)
    }

    fn read<T: DeserializeOwned>(&self, path: &Path, name: &Sum) -> Option<T> {
        self.trusts(path.parent()?).then_some(())?;
        let flags = OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
        let file = File::from(rustix::fs::open(path, flags, Mode::empty()).ok()?);
        file.metadata().ok().filter(|it| it.is_file() && is_own(it))?;
        let mut bytes = Vec::new();
        (&file).take(self.shard_bytes()).read_to_end(&mut bytes).ok()?;
        let (_, payload) =
            bytes.split_first_chunk().filter(|(sum, rest)| **sum == checksum(name, rest))?;
        // What was used last is evicted last, where the time can be written.
        let _ = file.set_modified(SystemTime::now());
        postcard::from_bytes(payload).ok()
    }

    fn write(&self, shard: &Path, path: &Path, entry: &[u8]) -> io::Result<()> {
        // A write past `ulimit -f` would kill the process.
        if getrlimit(Resource::Fsize).current.is_some_and(|most| entry.len() as u64 > most) {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        DirBuilder::new().recursive(true).mode(0o700).create(shard)?;
        let room = self.shard_bytes().checked_sub(entry.len() as u64);
        let Some(room) = room.filter(|_| self.trusts(shard)) else { return Ok(()) };
        evict(shard, room)?;
        let mut file = tempfile::NamedTempFile::new_in(shard)?;
        file.write_all(entry)?;
        file.persist(path).map(drop).map_err(|failure| failure.error)
    }

    /// Entries are run as code, so nobody else may be able to put one there.
    fn trusts(&self, shard: &Path) -> bool {
        [&self.folder, shard].iter().all(|folder| folder.metadata().is_ok_and(|it| is_own(&it)))
    }
}

fn is_own(metadata: &Metadata) -> bool {
    metadata.uid() == rustix::process::geteuid().as_raw() && metadata.mode() & 0o022 == 0
}

/// Covers the name, so that an entry is of no use under another.
fn checksum(name: &Sum, payload: &[u8]) -> Sum {
    Sha256::new_with_prefix(name).chain_update(payload).finalize().into()
}

/// Removes the files that were used longest ago, with what killed writers have left.
fn evict(shard: &Path, mut room: u64) -> io::Result<()> {
    let described = |entry: fs::DirEntry| {
        let metadata = entry.metadata().ok()?;
        Some((metadata.modified().ok()?, metadata.len(), entry.path()))
    };
    let mut files: Vec<_> = fs::read_dir(shard)?.flatten().filter_map(described).collect();
    files.sort_unstable();
    for (_, len, path) in files.into_iter().rev() {
        match room.checked_sub(len) {
            Some(rest) => room = rest,
            // Another process may have been first.
            None => drop(fs::remove_file(path)),
        }
    }
    Ok(())
}

/// Takes the bytes that `Hash` gives, which are the same within one build.
struct Summer(Sha256);

impl Hasher for Summer {
    fn write(&mut self, bytes: &[u8]) {
        self.0.update(bytes);
    }

    fn finish(&self) -> u64 {
        self.0.clone().finalize().iter().fold(0, |high, &byte| high << 8 | u64::from(byte))
    }
}
