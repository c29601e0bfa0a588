//! The places at which a checked kernel calls the monitor, and what it passes there.

use serde::{Deserialize, Serialize};

use crate::SourceLocation;

/// What a checked kernel's `Op::Check`s mean.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Sites {
    pub(crate) list: Vec<Site>,
    /// The names of the pointers in the argument block, by their offsets.
    pub(crate) pointers: Vec<(u32, String)>,
    pub(crate) sub_group_size: u32,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Site {
    pub action: Action,
    pub place: Option<SourceLocation>,
}

/// The operands are in square brackets.
#[derive(Debug, Serialize, Deserialize)]
pub enum Action {
    /// `[address, base, value, is_undefined]`, where `base` is the pointer that the address was
    /// derived from and `value` the first bytes that are stored. The answer is 0 to refuse the
    /// access, and otherwise the address of the bits that say which of the memory's are undefined.
    Access(Access),
    /// `[address, shadow]`: where a variable is. Only a private one brings its own shadow.
    Announce(Variable),
    /// `[offset]`: an access of `size` bytes does not fit a variable.
    Outside {
        variable: Variable,
        size: u64,
        writes: bool,
    },
    /// A value that comes from `origin` is undefined.
    Undefined {
        origin: Option<String>,
        decides_branch: bool,
    },
    /// Work-items reach a group's barrier.
    Arrive,
    /// They go on from one.
    Depart,
    SubGroupBarrier,
    Fence(Ordering),
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Access {
    pub size: u64,
    pub writes: bool,
    /// Present if it is atomic.
    pub ordering: Option<Ordering>,
    pub target: Target,
    /// Where an undefined value that it stores would come from.
    pub origin: Option<String>,
}

/// What a fence or an atomic operation orders.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Ordering {
    pub acquires: bool,
    pub releases: bool,
    /// It reaches beyond the group.
    pub is_wide: bool,
}

/// What the compiler knows of the memory that is accessed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Target {
    /// The buffer whose pointer is at this offset in the argument block.
    Buffer(u32),
    /// Memory of the group or of the work-item.
    Own,
    Unknown,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Variable {
    pub name: String,
    pub extent: Extent,
    pub home: Home,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Extent {
    Bytes(u64),
    /// That of the local argument at this offset in the argument block.
    OfArgument(u32),
    /// It is cut out of a larger variable, and ends where the next such part begins.
    Part,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Home {
    Private,
    Local,
    Global,
    Constant,
}
