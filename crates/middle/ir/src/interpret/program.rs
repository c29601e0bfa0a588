//! What the interpreter works out about a kernel once: where values are kept, and who waits where.

use cranelift_entity::SecondaryMap;

use super::ranks::Ranks;
use super::{Fault, Trap};
use crate::{Kernel, Op, Scope, Value, Variable, reverse_postorder};

pub(super) struct Program<'a> {
    pub(super) kernel: &'a Kernel,
    /// The register of each value's first element.
    pub(super) slots: SecondaryMap<Value, usize>,
    pub(super) variable_slots: SecondaryMap<Variable, usize>,
    /// The variables take this many registers, from the first.
    pub(super) variable_registers: usize,
    /// A work-item's registers at its start, with the constants in place.
    pub(super) registers: Vec<u128>,
    /// The largest set of work-items that wait for each other.
    pub(super) cooperation: Option<Scope>,
    /// Any work-item may wait for another, by reading memory until it changes.
    pub(super) polls: bool,
    /// Present if sub-groups wait anywhere.
    pub(super) ranks: Option<Ranks>,
}

impl<'a> Program<'a> {
    pub(super) fn new(kernel: &'a Kernel, first_item: [u64; 3]) -> Result<Self, Trap> {
        let function = &kernel.function;
        let mut registers = Vec::new();
        let mut reserve = |len: u32, bits: u128| {
            registers.resize(registers.len() + len as usize, bits);
            registers.len() - len as usize
        };
        let mut variable_slots = SecondaryMap::new();
        for (variable, ty) in &function.variables {
            variable_slots[variable] = reserve(ty.len, 0);
        }
        let variable_registers = reserve(0, 0);

        let mut slots = SecondaryMap::with_default(usize::MAX);
        let (mut groups_wait, mut sub_groups_wait) = (false, false);
        let mut polls = false;
        let order = reverse_postorder(function);
        for &block in &order {
            let data = &function[block];
            let operands = data.insts.iter().flat_map(|&value| &function[value].args);
            let values = data.params.iter().chain(&data.insts).chain(operands).copied();
            for value in values.chain(data.terminator.uses()) {
                let inst = &function[value];
                if inst.ty.bits() > 128 {
                    let fault = Fault::Unsupported("integers wider than 128 bits");
                    return Err(Trap::new(kernel, fault, value, first_item));
                }
                if slots[value] == usize::MAX {
                    slots[value] = reserve(inst.ty.len, function.as_constant(value).unwrap_or(0));
                }
                polls |= inst.op.polls();
                if let Op::Barrier(scope, _) | Op::Collective(scope, ..) = inst.op {
                    groups_wait |= scope == Scope::Group;
                    sub_groups_wait |= scope == Scope::SubGroup;
                }
            }
        }
        Ok(Self {
            kernel,
            slots,
            variable_slots,
            variable_registers,
            registers,
            polls,
            cooperation: (groups_wait.then_some(Scope::Group))
                .or(sub_groups_wait.then_some(Scope::SubGroup)),
            ranks: sub_groups_wait.then(|| Ranks::new(function, &order)),
        })
    }
}
