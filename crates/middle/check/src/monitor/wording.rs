//! Puts a fault into words.

use lockstep_ir::{Grid, Language};

use super::Launch;
use super::barriers::Divergence;
use super::history::{LAST_SITE, Use};
use super::spans::{Span, State};
use super::unset::UnsetRead;
use crate::site::{Blame, Home};
use crate::trail::Visit;
use crate::{Finding, FindingKind, Touch};

/// A work-item, by its linear ids.
#[derive(Clone, Copy)]
pub struct Item {
    pub group: u64,
    pub local: u32,
}

pub enum Fault<'a> {
    Race {
        span: Span<'a>,
        address: u64,
        size: u64,
        new: Use,
        other: Use,
        owner: Item,
        has_passed_barrier: bool,
    },
    /// A race with another command.
    Unordered {
        span: Span<'a>,
        address: u64,
        size: u64,
        touch: Touch,
        visit: Visit,
    },
    /// A race with the asynchronous copy from this site.
    DuringCopy {
        span: Span<'a>,
        address: u64,
        size: u64,
        touch: Touch,
        copy: usize,
        is_target: bool,
    },
    CopyAbandoned,
    CopyDiffers {
        starter: u32,
    },
    Diverges(Divergence),
    Outside {
        span: Span<'a>,
        offset: i64,
        size: u64,
        writes: bool,
    },
    OutsideMember {
        index: i64,
        length: u64,
        size: u64,
    },
    HostMemory {
        address: u64,
        size: u64,
        touch: Touch,
    },
    Decides {
        blame: &'a Blame,
        read: Option<UnsetRead<'a>>,
        what: &'static str,
    },
    Stores {
        span: Span<'a>,
        address: u64,
        blame: &'a Blame,
        read: Option<UnsetRead<'a>>,
    },
    Updates(UnsetRead<'a>),
}

impl Fault<'_> {
    pub fn kind(&self) -> FindingKind {
        match self {
            Self::Race { .. }
            | Self::Unordered { .. }
            | Self::DuringCopy { .. }
            | Self::CopyAbandoned => FindingKind::DataRace,
            Self::Diverges(_) | Self::CopyDiffers { .. } => FindingKind::BarrierDivergence,
            Self::Outside { .. } | Self::OutsideMember { .. } => FindingKind::OutOfBounds,
            Self::HostMemory { .. } => FindingKind::HostMemory,
            Self::Decides { .. } | Self::Stores { .. } | Self::Updates(_) => {
                FindingKind::Uninitialized
            }
        }
    }

    pub fn describe(&self, launch: &Launch, site: usize, item: Item) -> Finding {
        let place_of = |site: usize| launch.sites.list[site].place.clone();
        let second = match *self {
            Self::Race { owner, .. } => Some(owner),
            Self::Diverges(Divergence { absent: local, .. })
            | Self::CopyDiffers { starter: local } => Some(Item { local, ..item }),
            _ => None,
        };
        let other = match self {
            Self::Race { other, .. } if other.site < LAST_SITE => place_of(other.site),
            Self::Unordered { visit, .. } => visit.place(),
            Self::DuringCopy { copy, .. } => place_of(*copy),
            Self::Decides { read: Some(read), .. } | Self::Stores { read: Some(read), .. } => {
                let line = |site| place_of(site).map(|at| (at.file, at.line));
                place_of(read.site).filter(|_| line(read.site) != line(site))
            }
            _ => None,
        };
        let other_visitor =
            if let Self::Unordered { visit, .. } = self { &visit.visitor } else { &launch.visitor };
        let work_items: Vec<_> =
            [item].into_iter().chain(second).map(|it| global_id(launch, it)).collect();
        let (variable, offset) = self.variable_and_offset();
        let message = self.message(launch, &work_items, item);
        Finding {
            kernel: launch.visitor.kernel.clone(),
            work_items,
            variable: variable.filter(|name| !name.is_empty()).map(Into::into),
            offset,
            other,
            site,
            sources: [launch.visitor.source.clone(), other_visitor.source.clone()],
            ..Finding::new(self.kind(), place_of(site), message)
        }
    }

    fn variable_and_offset(&self) -> (Option<&str>, Option<i64>) {
        match *self {
            Self::Race { span, address, .. }
            | Self::Unordered { span, address, .. }
            | Self::DuringCopy { span, address, .. }
            | Self::Updates(UnsetRead { span, address, .. })
            | Self::Decides { read: Some(UnsetRead { span, address, .. }), .. }
            | Self::Stores { read: Some(UnsetRead { span, address, .. }), .. } => {
                (Some(span.name), offset_in(span, address))
            }
            Self::Outside { span, offset, .. } => (Some(span.name), Some(offset)),
            Self::OutsideMember { index, size, .. } => {
                (None, Some(index.wrapping_mul(size as i64)))
            }
            Self::Decides { blame, .. } | Self::Stores { blame, .. } => {
                (blamed_variable(blame), None)
            }
            _ => (None, None),
        }
    }

    fn message(&self, launch: &Launch, ids: &[Vec<u64>], item: Item) -> String {
        let [first, second] = [0, ids.len() - 1].map(|index| name_of(&ids[index]));
        let access = |touch: Touch, size| format!("{first} {} {}", touch.verb(), bytes(size));
        match *self {
            Self::Race { span, address, size, new, other, owner, has_passed_barrier } => {
                let unordered = match span.home {
                    _ if owner.group != item.group => "from another group",
                    _ if !has_passed_barrier => "with no barrier between",
                    Home::Local => "before a barrier whose flags leave out local memory",
                    _ => "before a barrier whose flags leave out global memory",
                };
                let (access, place) = (access(new.touch, size), within(span, address));
                format!("{access} {place}, which {second} {} {unordered}", other.touch.verb())
            }
            Self::Unordered { span, address, size, touch, ref visit } => {
                format!(
                    "{} {}, {}",
                    access(touch, size),
                    within(span, address),
                    visit.clause(&launch.visitor)
                )
            }
            Self::DuringCopy { span, address, size, touch, is_target, .. } => {
                let (access, place) = (access(touch, size), within(span, address));
                let verb = if is_target { "writes" } else { "reads" };
                format!(
                    "{access} {place}, which an asynchronous copy {verb} with no wait for its event"
                )
            }
            Self::CopyAbandoned => {
                format!("the group of {first} ends with no wait for this asynchronous copy")
            }
            Self::CopyDiffers { .. } => {
                format!(
                    "{first} starts another asynchronous copy than {second}: all in a group must pass the same arguments"
                )
            }
            Self::Diverges(Divergence { present, expected, is_sub_group, .. }) => {
                let team = if is_sub_group { "sub-group" } else { "group" };
                format!(
                    "{first} waits here and {second} does not: only {present} of the {expected} in their {team} do"
                )
            }
            Self::Outside { span, offset, size, writes } => {
                let access = access(Touch { writes, is_atomic: false }, size);
                let (place, len) =
                    (format!("offset {offset} of {}", noun(span)), span.end - span.start);
                match span.state {
                    State::Nothing => format!("{access} at {offset:#x}, which is in no object"),
                    State::Freed => format!("{access} at {place}, which has been freed"),
                    _ => format!("{access} at {place}, which has {}", bytes(len)),
                }
            }
            Self::OutsideMember { index, length, .. } => {
                format!(
                    "{first} accesses element {index} of an array in a structure, which has {length}"
                )
            }
            Self::HostMemory { address, size, touch } => {
                format!(
                    "{} at {address:#x}, which is neither USM nor a buffer: most GPUs would fault",
                    access(touch, size)
                )
            }
            Self::Decides { blame, read, what } => {
                format!("{what} of {first} depends on {}", value_from(blame, read))
            }
            Self::Stores { span, address, blame, read } => {
                format!("{first} stores {} {}", value_from(blame, read), within(span, address))
            }
            Self::Updates(UnsetRead { span, address, .. }) => {
                format!(
                    "{first} has an atomic operation {}, which was never set",
                    within(span, address)
                )
            }
        }
    }
}

fn offset_in(span: Span, address: u64) -> Option<i64> {
    (span.state != State::Foreign).then(|| (address - span.start) as i64)
}

fn within(span: Span, address: u64) -> String {
    match offset_in(span, address) {
        Some(offset) => format!("at offset {offset} of {}", noun(span)),
        None => format!("at {address:#x} in the program's memory"),
    }
}

fn noun(span: Span) -> String {
    match span.home {
        _ if !span.name.is_empty() => format!("`{}`", span.name),
        Home::Private => "a private variable".into(),
        Home::Local => "an array in local memory".into(),
        Home::Global => "a buffer".into(),
        Home::Constant => "a constant".into(),
    }
}

/// The variable that an undefined value comes from, if only one can be to blame.
fn blamed_variable(blame: &Blame) -> Option<&str> {
    match &blame.variables[..] {
        [only] if !only.is_empty() && !blame.shuffle => Some(only),
        _ => None,
    }
}

fn value_from(blame: &Blame, read: Option<UnsetRead>) -> String {
    const SHUFFLED: &str =
        "was shuffled from a work-item that is inactive or outside the sub-group";
    match (read, blamed_variable(blame)) {
        (Some(UnsetRead { span, address, .. }), _) => {
            format!(
                "a value that was never set (offset {} of {})",
                address - span.start,
                noun(span)
            )
        }
        (None, Some(name)) => format!("a value from `{name}` that was never set"),
        _ if blame.shuffle && blame.variables.is_empty() => format!("a value that {SHUFFLED}"),
        _ if blame.shuffle => format!("a value that was never set, or {SHUFFLED}"),
        _ => "a value that was never set".into(),
    }
}

fn bytes(count: u64) -> String {
    format!("{count} byte{}", if count == 1 { "" } else { "s" })
}

fn name_of(id: &[u64]) -> String {
    match id {
        [only] => format!("work-item {only}"),
        _ => {
            format!("work-item ({})", id.iter().map(u64::to_string).collect::<Vec<_>>().join(", "))
        }
    }
}

fn unflattened(linear: u64, [x, y, _]: [u64; 3]) -> [u64; 3] {
    [linear % x, linear / x % y, linear / x / y]
}

/// The size of a group, which is smaller at the edge of a launch.
pub fn extent(grid: &Grid, group: u64) -> [u64; 3] {
    let id = unflattened(group, grid.groups());
    [0, 1, 2].map(|dim| grid.local[dim].min(grid.global[dim] - id[dim] * grid.local[dim]))
}

fn global_id(&Launch { grid, symbol, .. }: &Launch, item: Item) -> Vec<u64> {
    let group = unflattened(item.group, grid.groups());
    let local = unflattened(item.local.into(), extent(&grid, item.group));
    let id = (0..grid.dims as usize)
        .map(|dim| grid.offset[dim] + group[dim] * grid.local[dim] + local[dim]);
    // SYCL has the last dimension first.
    match Language::of(symbol) {
        Language::Sycl | Language::Hc => id.rev().collect(),
        Language::OpenCl | Language::Cuda => id.collect(),
    }
}
