//! Completes a barrier or collective for the work-items that have met at it.

use super::arithmetic::{binary, identity};
use super::item::{Item, State};
use super::program::Program;
use super::{Fault, Trap};
use crate::{Collective, Op, Scope, Type, Value};

/// A work-item at a collective.
#[derive(Clone, Copy)]
pub struct Member {
    /// Its place in the sub-group or the group.
    pub place: usize,
    /// Its operand.
    pub value: u128,
    /// For a shuffle, the place that it takes a value from.
    pub source: usize,
}

/// What each of the work-items gets that have met at a collective, in rising order.
pub fn collective_results(op: Collective, ty: Type, members: &[Member]) -> Vec<u128> {
    let scan = |op| {
        members.iter().scan(None, move |sum: &mut Option<u128>, member| {
            *sum = Some(sum.map_or(member.value, |sum| binary(op, ty, sum, member.value)));
            *sum
        })
    };
    let to_all = |result: u128| vec![result; members.len()];
    let shuffled = |member: &Member| {
        members
            .binary_search_by_key(&member.source, |it| it.place)
            .map_or(0, |at| members[at].value)
    };
    match op {
        Collective::Reduce(op) => to_all(scan(op).fold(0, |_, sum| sum)),
        Collective::InclusiveScan(op) => scan(op).collect(),
        Collective::ExclusiveScan(op) => [identity(op, ty)].into_iter().chain(scan(op)).collect(),
        Collective::TileProduct => unreachable!("only GPUs have tensor cores"),
        Collective::Ballot => {
            to_all(members.iter().map(|it| u128::from(it.value != 0) << it.place).sum())
        }
        Collective::Shuffle => members.iter().map(shuffled).collect(),
    }
}

/// Each member is an index into `items`, in rising order, with the copy of the site that it is at.
pub(super) fn complete(
    program: &Program,
    items: &mut [Item],
    members: &[(usize, Value)],
) -> Result<(), Trap> {
    let function = &program.kernel.function;
    members.iter().for_each(|&(member, _)| items[member].state = State::Ready);
    let (leader, site) = members[0];
    let Op::Collective(scope, op, _) = function[site].op else { return Ok(()) };
    let describe = |&(place, at): &(usize, Value)| {
        let operand = |index| {
            function[at].args.get(index).map_or(0, |&it| items[place].registers[program.slots[it]])
        };
        let size = if scope == Scope::SubGroup {
            program.kernel.sub_group_size as usize
        } else {
            usize::MAX
        };
        Member { place, value: operand(0), source: operand(1) as usize % size }
    };
    let all: Vec<_> = members.iter().map(describe).collect();
    let is_wrong = |it: &&Member| it.source != all[0].source || it.source >= all.len();
    if let Some(wrong) = all.iter().find(is_wrong).filter(|_| scope != Scope::SubGroup) {
        let fault = Fault::Broadcast(wrong.source as u32);
        return Err(Trap::new(program.kernel, fault, site, items[leader].global_id));
    }
    let results = collective_results(op, function[site].ty, &all);
    for (&(member, at), result) in members.iter().zip(results) {
        items[member].registers[program.slots[at]] = result;
    }
    Ok(())
}
