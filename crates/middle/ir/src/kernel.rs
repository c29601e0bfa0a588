//! A kernel: its function, the objects that it names, and where it came from.

use cranelift_entity::{PrimaryMap, entity_impl};

use crate::Function;

/// The code of one work-item.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Kernel {
    /// The name that the host knows.
    pub name: String,
    /// The code. Its entry block has no parameters.
    pub function: Function,
    /// The memory that the code names.
    pub objects: PrimaryMap<Object, ObjectData>,
    /// The paths that locations refer to.
    pub files: PrimaryMap<File, String>,
    /// The calls of the user's functions that were inlined. Only a debugger needs them.
    pub calls: PrimaryMap<Call, CallData>,
    /// Work-items in a full sub-group: a power of two up to 64.
    pub sub_group_size: u32,
    /// A work-item is a thread of vector code. Its vectors are not split, and it shares them with
    /// no other work-item.
    pub is_explicit: bool,
    /// The processor is to take denormal numbers for zero. The interpreter keeps them.
    pub flushes_denormals: bool,
}

/// Names an entry of [`Kernel::objects`].
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Object(u32);
entity_impl!(Object, "object");

/// A variable in memory.
#[derive(Clone, Debug, PartialEq)]
pub struct ObjectData {
    /// Its name in the source, or empty.
    pub name: String,
    /// Where it lives.
    pub storage: Storage,
    /// In bytes; 0 where the launch decides.
    pub size: u64,
    /// A power of two.
    pub align: u32,
}

/// Where an object lives.
#[derive(Clone, Debug, PartialEq)]
pub enum Storage {
    /// One copy a work-item.
    Private,
    /// One copy a group.
    Local,
    /// One copy a group, sized by the launch. At this offset, the argument block holds an `i64`:
    /// where the object starts within the launch's local arguments.
    LocalArgument(u32),
    /// A read-only aggregate passed by value, at this offset in the argument block.
    Argument(u32),
    /// These read-only bytes.
    Constant(Box<[u8]>),
    /// At this offset in the block of variables that the program's kernels share.
    Program(u64),
}

/// Names an entry of [`Kernel::files`].
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct File(u32);
entity_impl!(File, "file");

/// Names an entry of [`Kernel::calls`].
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Call(u32);
entity_impl!(Call, "call");

/// One inlined copy of a function.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct CallData {
    /// Its name in the source.
    pub function: String,
    /// The one that defines it.
    pub file: File,
    /// Absent for the outermost.
    pub caller: Option<Location>,
}

/// A place in the user's source.
#[allow(missing_docs)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Location {
    pub file: File,
    pub line: u32,
    pub column: u32,
    /// The copy of a function that it lies in, if the kernel has its calls.
    pub call: Option<Call>,
}
