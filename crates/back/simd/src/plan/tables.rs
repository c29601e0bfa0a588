//! Finds the loads that can only reach a few vectors' worth of memory.
//!
//! Reading all of it and permuting is then cheaper than a gather.

use lockstep_ir::{Op, Storage, Value};
use lockstep_passes::roots::{Root, without_displacement};

use super::Setting;
use crate::machine::Machine;
use crate::regions::Region;

/// More would take too many registers.
const MAX_PERMUTATIONS: u64 = 8;

/// Memory that is sure to be there, and that holds all that a load reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Table {
    pub root: Root,
    /// Its first byte, from the load's base. It is a multiple of 4 from the root.
    pub start: i64,
    pub bytes: u64,
    /// How many of two registers each the load takes, for each register of its lanes.
    pub permutations: u32,
    /// Only the rules of C say that the load stays within it, so the code tests that.
    pub is_presumed: bool,
}

impl Table {
    /// Of a lookup for one vector.
    pub fn cost(self, lanes: u32, machine: &Machine) -> u32 {
        // With eight lanes, each takes two instructions and a blend.
        let steps = if machine.permuted_lanes == 8 { 3 } else { 1 } * self.permutations;
        machine.costs.permutation * (1 + steps) * lanes / machine.permuted_lanes
    }
}

/// The table of a load with a 32-bit offset, if it has one.
pub fn table_of(setting: &Setting, region: &Region, load: Value) -> Option<Table> {
    let Region { function, indices, .. } = region;
    let inst = &function[load];
    let (Op::Load(access), &[base, offset]) = (&inst.op, &inst.args[..]) else { return None };
    let (pointer, displacement) = without_displacement(function, base);
    let root = Root::of(&function[pointer].op)?;
    let (size, align) = size_and_alignment(setting, root)?;
    if inst.ty.element().size() > access.align.min(align).min(4).into() {
        return None;
    }
    let (start, reach) = match (u64::try_from(displacement), indices.most(function, offset)) {
        (Ok(least), Some(most)) => (least & !3, least + u64::from(most) + inst.ty.size()),
        _ => (0, u64::MAX),
    };
    let bytes = size.min(reach).saturating_sub(start);
    let permutations =
        bytes.div_ceil(8 * u64::from(setting.machine.permuted_lanes)) * u64::from(inst.ty.len);
    (1..=MAX_PERMUTATIONS).contains(&permutations).then_some(Table {
        root,
        start: start as i64 - displacement,
        bytes,
        permutations: permutations as u32,
        is_presumed: matches!(root, Root::Buffer(_)) && reach > size,
    })
}

/// Of memory that all lanes share.
fn size_and_alignment(setting: &Setting, root: Root) -> Option<(u64, u32)> {
    match root {
        Root::Buffer(offset) => {
            let mut sized = setting.layout.facts.sized_buffers.iter();
            sized.find(|&&(at, _)| at == offset).map(|&(_, size)| (size, 4))
        }
        Root::Object(object) => {
            let data = &setting.kernel.objects[object];
            let is_known = !matches!(data.storage, Storage::Private | Storage::LocalArgument(_));
            is_known.then_some((data.size, data.align))
        }
    }
}
