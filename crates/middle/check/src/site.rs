//! The places at which a checked kernel calls the monitor, and what the two tell each other.

use serde::{Deserialize, Serialize};

use crate::SourceLocation;
use crate::pattern::Pattern;

/// What a checked kernel's `Op::Check`s mean.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Sites {
    pub(crate) list: Vec<Site>,
    pub(crate) windows: Vec<Window>,
    pub(crate) locals: Vec<Variable>,
    /// Where the monitor's part of the argument block starts. It has the address of the *arrivals*,
    /// in which each work-item puts the number of its barrier's site plus one, and then the windows.
    pub(crate) appendix: u32,
    pub(crate) sub_group_size: u32,
    /// It has both a release and an acquire, so its atomics may order other accesses.
    pub(crate) synchronizes: bool,
    /// It has a fence or an atomic of the system's scope.
    pub signals_host: bool,
    /// It has an acquire that reaches beyond the group.
    pub acquires_widely: bool,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Site {
    pub action: Action,
    pub place: Option<SourceLocation>,
}

/// The operands are in square brackets.
#[derive(Debug, Serialize, Deserialize)]
pub enum Action {
    /// `[address, value, base]`, where `value` is the first bytes that are stored. `base` is the
    /// pointer that the address was derived from, unless it has a window.
    Access(Access),
    /// `[address]`: where the local variable with this number is.
    AnnounceLocal(usize),
    /// `[address, shadow]`: where another variable is. Only a private one brings a shadow.
    Announce(Variable),
    /// `[offset]`: an access of `size` bytes does not fit a variable.
    Outside {
        variable: Variable,
        size: u64,
        writes: bool,
    },
    /// `[index]`: it is not that of an element of an array within a structure.
    OutsideMember {
        length: u64,
        size: u64,
    },
    /// A value that decides a branch or an address is undefined.
    Undefined {
        blame: Blame,
        decides_branch: bool,
    },
    /// `[address]`: the access at this site has stored an undefined value.
    StoresUndefined {
        blame: Blame,
        access: usize,
    },
    /// The first work-item goes on from a group's barrier, which orders local and global memory or not.
    Depart {
        orders: [bool; 2],
    },
    /// Work-items of a sub-group order their accesses. At a barrier, all of it must be there.
    SubGroupMeeting {
        is_barrier: bool,
    },
    Fence(Ordering),
    /// `[event, target step, source step, size]`, for the next action.
    CopyShape,
    /// `[target, source, count]`: work-items start an asynchronous copy. The answer is its event.
    CopyStart,
    /// They have done their shares of it.
    CopyEnd,
    /// `[events, count]`
    Waited,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Access {
    pub size: u64,
    pub writes: bool,
    /// What was in memory matters to it.
    pub reads: bool,
    /// Present if it is atomic.
    pub ordering: Option<Ordering>,
    pub target: Target,
    pub answer: Answer,
}

/// What the monitor says to an access. It refuses with 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Answer {
    /// The address of the bits that say which of the memory's are undefined.
    Shadow,
    /// The lowest bit allows it. Then, for each of this many equal parts, a bit says that it is unset.
    Parts(u32),
}

/// What a fence or an atomic operation orders.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Ordering {
    pub acquires: bool,
    pub releases: bool,
    /// It reaches beyond the group.
    pub is_wide: bool,
}

/// What the compiler knows of the memory that is accessed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Target {
    /// It has the window with this number.
    Window(usize),
    /// Memory of the group or of the work-item.
    Own,
    Unknown,
}

/// Memory that the kernel's code can judge by itself, from some [`Field`]s in the argument block.
#[derive(Debug, Serialize, Deserialize)]
pub struct Window {
    pub source: Source,
    pub reads: bool,
    pub writes: bool,
    /// Its *quiet* reads and writes, which race with none of the kernel's other accesses. The marks
    /// of each list are consecutive.
    pub quiet: [Vec<Quiet>; 2],
    /// They are quiet only if all of these keep work-items apart.
    pub patterns: Vec<Pattern>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Quiet {
    pub place: Option<SourceLocation>,
    pub is_atomic: bool,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Source {
    /// The pointer at this offset in the argument block.
    Buffer { offset: u32, name: String },
    /// A local variable, or the local accessor in it whose start is at an offset in the argument block.
    Local { number: usize, part: Option<u32> },
}

/// The words of a window.
#[derive(Clone, Copy)]
pub enum Field {
    /// How far its pointer lies from the start of the memory.
    Before,
    /// The size of the memory. If it is 0, the monitor sees the quiet accesses too.
    Room,
    /// For its pointer, the address of the shadow of local memory.
    Shadow,
    /// For its pointer, the address of the marks of global memory, or 0 if none are kept.
    ReadMarks,
    /// The mark of the first quiet read, in each byte.
    FirstReadMark,
    WriteMarks,
    FirstWriteMark,
}

pub const FIELDS: usize = Field::FirstWriteMark as usize + 1;

impl Sites {
    /// The offset in the argument block.
    pub(crate) fn place_of(&self, window: usize, field: Field) -> u32 {
        self.appendix + 8 * (1 + FIELDS * window + field as usize) as u32
    }

    pub(crate) fn accesses(&self) -> impl Iterator<Item = &Access> + Clone {
        self.list.iter().filter_map(|site| match &site.action {
            Action::Access(access) => Some(access),
            _ => None,
        })
    }
}

/// Where an undefined value may come from.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Blame {
    /// Up to two private or local variables, whose names may be empty.
    pub variables: Vec<String>,
    pub global_memory: bool,
    /// One from a work-item that does not take part.
    pub shuffle: bool,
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
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Home {
    Private,
    Local,
    Global,
    Constant,
}
