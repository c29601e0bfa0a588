//! Puts a fault into words.

use lockstep_ir::Grid;

use super::Launch;
use super::barriers::Divergence;
use super::history::{LAST_SITE, Use};
use super::spans::{Span, State};
use crate::site::Home;
use crate::{Finding, FindingKind};

/// A work-item, by its linear ids.
#[derive(Clone, Copy)]
pub struct Item {
    pub group: u64,
    pub local: u32,
}

pub enum Fault<'a> {
    Race { span: Span<'a>, address: u64, size: u64, new: Use, other: Use, owner: Item },
    Diverges(Divergence),
    Outside { span: Span<'a>, offset: i64, size: u64, writes: bool },
    Decides { origin: &'a Option<String>, what: &'static str },
    Stores { span: Span<'a>, address: u64, origin: &'a Option<String> },
}

impl Fault<'_> {
    pub fn kind(&self) -> FindingKind {
        match self {
            Self::Race { .. } => FindingKind::DataRace,
            Self::Diverges(_) => FindingKind::BarrierDivergence,
            Self::Outside { .. } => FindingKind::OutOfBounds,
            Self::Decides { .. } | Self::Stores { .. } => FindingKind::Uninitialized,
        }
    }

    /// The finding, with a count of 0.
    pub fn describe(&self, launch: &Launch, site: usize, item: Item) -> Finding {
        let (span, offset, second) = match *self {
            Self::Race { span, address, owner, .. } => {
                (Some(span), offset_in(span, address), Some(owner))
            }
            Self::Diverges(Divergence { absent, .. }) => {
                (None, None, Some(Item { local: absent, ..item }))
            }
            Self::Outside { span, offset, .. } => (Some(span), Some(offset), None),
            Self::Decides { .. } => (None, None, None),
            Self::Stores { span, address, .. } => (Some(span), offset_in(span, address), None),
        };
        let work_items: Vec<_> =
            [item].into_iter().chain(second).map(|it| global_id(launch, it)).collect();
        let variable = match self {
            Self::Decides { origin, .. } | Self::Stores { origin, .. } => (*origin).clone(),
            _ => span.map(|span| span.name.to_owned()).filter(|name| !name.is_empty()),
        };
        let other = match self {
            Self::Race { other, .. } if other.site < LAST_SITE => {
                launch.sites.list[other.site].place.clone()
            }
            _ => None,
        };
        Finding {
            kind: self.kind(),
            place: launch.sites.list[site].place.clone(),
            message: self.message(&work_items, item),
            kernel: launch.kernel.into(),
            work_items,
            offset: offset.filter(|_| self.kind() != FindingKind::Uninitialized),
            variable,
            other,
            count: 0,
            site,
        }
    }

    fn message(&self, ids: &[Vec<u64>], item: Item) -> String {
        let [first, second] = [0, ids.len() - 1].map(|index| name_of(&ids[index]));
        match *self {
            Self::Race { span, address, size, new, other, owner } => {
                let [does, did] = [new, other].map(|it| verb(it.writes, it.is_atomic));
                let unordered = match owner.group == item.group {
                    true => "with no barrier between",
                    false => "from another group",
                };
                let place = within(span, address);
                format!("{first} {does} {} {place}, which {second} {did} {unordered}", bytes(size))
            }
            Self::Diverges(Divergence { present, expected, is_sub_group, .. }) => {
                let team = if is_sub_group { "sub-group" } else { "group" };
                format!(
                    "{first} waits here and {second} does not: only {present} of the {expected} in their {team} do"
                )
            }
            Self::Outside { span, offset, size, writes } => {
                let access = format!("{first} {} {}", verb(writes, false), bytes(size));
                let (place, len) =
                    (format!("offset {offset} of {}", noun(span)), span.end - span.start);
                match span.state {
                    State::Nothing => format!("{access} at {offset:#x}, which is in no object"),
                    State::Freed => format!("{access} at {place}, which has been freed"),
                    _ => format!("{access} at {place}, which has {}", bytes(len)),
                }
            }
            Self::Decides { origin, what } => {
                format!("{what} of {first} depends on {}", value_from(origin))
            }
            Self::Stores { span, address, origin } => {
                format!("{first} stores {} {}", value_from(origin), within(span, address))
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

fn value_from(origin: &Option<String>) -> String {
    let named = |name| format!("a value from `{name}` that was never set");
    origin.as_ref().map_or_else(|| "a value that was never set".into(), named)
}

fn verb(writes: bool, is_atomic: bool) -> &'static str {
    match (writes, is_atomic) {
        (false, false) => "reads",
        (true, false) => "writes",
        (false, true) => "atomically reads",
        (true, true) => "atomically writes",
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

fn global_id(&Launch { grid, is_reversed, .. }: &Launch, item: Item) -> Vec<u64> {
    let group = unflattened(item.group, grid.groups());
    let local = unflattened(item.local.into(), extent(&grid, item.group));
    let id = (0..grid.dims as usize)
        .map(|dim| grid.offset[dim] + group[dim] * grid.local[dim] + local[dim]);
    if is_reversed { id.rev().collect() } else { id.collect() }
}
