//! Completes a barrier or collective for the work-items that have met at it.

use super::arithmetic::{binary, identity};
use super::item::{Item, State};
use super::program::Program;
use super::{Fault, Trap};
use crate::{Collective, Op, Scope, Value};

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
    let ty = function[site].ty;
    let operands = |operand: usize| {
        let items = &*items;
        members.iter().map(move |&(member, at)| {
            items[member].registers[program.slots[function[at].args[operand]]]
        })
    };
    let values: Vec<_> = operands(0).collect();
    let scan = |op| {
        values.iter().scan(None, move |sum: &mut Option<u128>, &value| {
            *sum = Some(sum.map_or(value, |sum| binary(op, ty, sum, value)));
            *sum
        })
    };
    let to_all = |result: u128| vec![result; members.len()];
    let results = match op {
        Collective::Reduce(op) => to_all(scan(op).fold(0, |_, sum| sum)),
        Collective::InclusiveScan(op) => scan(op).collect(),
        Collective::ExclusiveScan(op) => [identity(op, ty)].into_iter().chain(scan(op)).collect(),
        Collective::Ballot => {
            to_all(members.iter().zip(&values).map(|(&(lane, _), bit)| bit << lane).sum())
        }
        Collective::Shuffle if scope == Scope::SubGroup => {
            let source = |index: u128| {
                let lane = index as usize % program.kernel.sub_group_size as usize;
                members.iter().position(|&(member, _)| member == lane)
            };
            operands(1).map(|index| source(index).map_or(0, |at| values[at])).collect()
        }
        Collective::Shuffle => {
            let indices: Vec<_> = operands(1).collect();
            let wrong = |&&index: &&u128| index != indices[0] || index >= values.len() as u128;
            if let Some(&index) = indices.iter().find(wrong) {
                let fault = Fault::Broadcast(index as u32);
                return Err(Trap::new(program.kernel, fault, site, items[leader].global_id));
            }
            to_all(values[indices[0] as usize])
        }
    };
    for (&(member, at), result) in members.iter().zip(results) {
        items[member].registers[program.slots[at]] = result;
    }
    Ok(())
}
