//! Finds each capture of the device's function object in the host's.
//!
//! A lambda's captures lie in the order of their first use, so code that only one pass sees can move
//! them. They are matched by name. Any other type must have one layout.

use lockstep_llvm::{DebugKind, DebugNode};

/// Bytes of the host's function object, and their place in the device's.
pub struct Move {
    pub from: u64,
    pub to: u64,
    pub size: u64,
}

/// Why the device's function object cannot be made from the host's.
#[derive(Debug, thiserror::Error)]
pub enum Mismatch {
    #[error("the kernel captures `{0}` only when __SYCL_DEVICE_ONLY__ is defined")]
    Missing(String),
    #[error(
        "the kernel captures `{0}`, which has another type or layout with __SYCL_DEVICE_ONLY__"
    )]
    Differs(String),
}

/// The same part of the two function objects.
#[derive(Clone)]
struct Part<'c> {
    host: DebugNode<'c>,
    device: DebugNode<'c>,
    /// As the user would write it.
    name: String,
    is_captured: bool,
}

pub fn moves<'c>(host: DebugNode<'c>, device: DebugNode<'c>) -> Result<Vec<Move>, Mismatch> {
    let mut moves = Vec::new();
    let whole = Part { host, device, name: String::new(), is_captured: false };
    push_moves(&whole, [0, 0], &mut moves)?;
    Ok(moves)
}

/// The members and bases that are classes.
pub fn records_within(record: DebugNode<'_>) -> impl Iterator<Item = DebugNode<'_>> {
    let types = record.members().into_iter().filter_map(DebugNode::content);
    types.filter(|ty| ty.kind() == DebugKind::Record)
}

fn push_moves(part: &Part, [from, to]: [u64; 2], moves: &mut Vec<Move>) -> Result<(), Mismatch> {
    let is_divisible = |ty: DebugNode| {
        ty.kind() == DebugKind::Record && !ty.members().iter().any(|it| it.is_bit_field())
    };
    if !(is_divisible(part.host) && is_divisible(part.device) && holds_lambda(part.device)) {
        check_layout(part)?;
        moves.push(Move { from, to, size: part.device.bits() / 8 });
        return Ok(());
    }
    for (device, host) in part.members() {
        let Some(inner) = host.and_then(|host| part.member(host, device)) else {
            return Err(Mismatch::Missing(part.name_of(device)));
        };
        let from = from + host.map_or(0, DebugNode::offset_bits) / 8;
        let first = moves.len();
        push_moves(&inner, [from, to + device.offset_bits() / 8], moves)?;
        // Only the member knows the size of a class that is described elsewhere.
        moves[first..]
            .iter_mut()
            .filter(|it| it.size == 0)
            .for_each(|it| it.size = device.bits() / 8);
    }
    Ok(())
}

/// Members that only one pass has are left alone, since libraries pad their classes with such.
fn check_layout(part: &Part) -> Result<(), Mismatch> {
    let differs = |name: String| Err(Mismatch::Differs(name));
    let Part { host, device, is_captured, .. } = *part;
    let is_float = |ty: DebugNode| {
        ty.kind() == DebugKind::Number && ["float", "double"].contains(&&*ty.name())
    };
    let are_described = host.bits() != 0 && device.bits() != 0;
    if are_described && host.bits() != device.bits()
        || is_captured && is_float(host) != is_float(device)
    {
        return differs(part.name.clone());
    }
    match (host.kind(), device.kind()) {
        (DebugKind::Record, DebugKind::Record) if are_described => {
            for (theirs, ours) in part.members() {
                let Some(ours) = ours else {
                    if is_lambda(device) {
                        return Err(Mismatch::Missing(part.name_of(theirs)));
                    }
                    continue;
                };
                if (ours.offset_bits(), ours.bits()) != (theirs.offset_bits(), theirs.bits()) {
                    return differs(part.name_of(theirs));
                }
                part.member(ours, theirs).map_or(Ok(()), |inner| check_layout(&inner))?;
            }
            Ok(())
        }
        (DebugKind::Array, DebugKind::Array) => check_content(part),
        // A pointer within a class may lead to something that only the host uses.
        (DebugKind::Pointer, DebugKind::Pointer) if is_captured => check_content(part),
        _ => Ok(()),
    }
}

fn check_content(part: &Part) -> Result<(), Mismatch> {
    let Some((host, device)) = part.host.content().zip(part.device.content()) else {
        return Ok(());
    };
    check_layout(&Part { host, device, ..part.clone() })
}

impl<'c> Part<'c> {
    /// Each member of the device's record that takes room, with the host's of that name. A pack of
    /// captures has one name, and bases have none, so their order counts too.
    fn members(&self) -> Vec<(DebugNode<'c>, Option<DebugNode<'c>>)> {
        let has_data = |member: &DebugNode| member.content().is_some_and(|ty| !is_empty(ty));
        let is_empty_base = |member: &DebugNode| member.name().is_empty() && !has_data(member);
        let mut left = self.host.members();
        left.retain(|member| !is_empty_base(member));
        let pair = |device: DebugNode<'c>| {
            let index = left.iter().position(|host| host.name() == device.name());
            (device, index.map(|index| left.remove(index)))
        };
        self.device.members().into_iter().filter(has_data).map(pair).collect()
    }

    fn member(&self, host: DebugNode<'c>, device: DebugNode<'c>) -> Option<Self> {
        let (name, is_captured) = (self.name_of(device), is_lambda(self.device));
        Some(Self { host: host.content()?, device: device.content()?, name, is_captured })
    }

    fn name_of(&self, member: DebugNode<'c>) -> String {
        let own = member.name();
        match () {
            () if own == "__this" => "this".into(),
            () if own.is_empty() => self.name.clone(),
            () if is_lambda(self.device) || self.name.is_empty() => own,
            () => format!("{}.{own}", self.name),
        }
    }
}

pub fn is_lambda(ty: DebugNode<'_>) -> bool {
    ty.kind() == DebugKind::Record && ty.name().is_empty()
}

fn holds_lambda(record: DebugNode<'_>) -> bool {
    is_lambda(record) || records_within(record).any(holds_lambda)
}

fn is_empty(ty: DebugNode<'_>) -> bool {
    let members = || ty.members().into_iter().filter_map(DebugNode::content);
    ty.kind() == DebugKind::Record && ty.bits() != 0 && members().all(is_empty)
}
