//! Runs one work-item until it returns or has to wait.

use cranelift_entity::SecondaryMap;

use super::arithmetic::{binary, cast, compare, regroup, ternary, unary};
use super::memory::little_endian;
use super::program::Program;
use super::{Fault, Host, Launch, Memory, Trap};
use crate::{
    AtomicOp, Block, Function, Inst, Object, Op, Query, Scope, Service, Space, Terminator, Type,
    Value,
};

/// A work-item polls this often in one turn.
const POLLS_A_TURN: u32 = 4;

/// The state of one work-item.
pub(super) struct Item {
    pub(super) registers: Vec<u128>,
    pub(super) addresses: SecondaryMap<Object, u64>,
    pub(super) state: State,
    /// The next instruction, as a block and an index in it.
    pub(super) next: (Block, usize),
    pub(super) local_id: [u64; 3],
    pub(super) global_id: [u64; 3],
    pub(super) linear_id: u64,
    /// How often it has polled.
    pub(super) polls: u32,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum State {
    Ready,
    /// At this barrier or collective.
    Waiting(Scope, Value),
    /// About to start another iteration of the loop that the next block heads.
    Looping,
    /// It keeps reading memory that others may change, and lets them have a turn.
    Polling,
    Done,
}

/// What the work-items of the running group share.
pub(super) struct GroupContext<'a, 'h> {
    pub(super) program: &'a Program<'a>,
    pub(super) launch: &'a Launch<'a>,
    pub(super) memory: &'a mut Memory,
    pub(super) host: Host<'h>,
    pub(super) fuel: u64,
    pub(super) group_id: [u64; 3],
    pub(super) local_size: [u64; 3],
    /// Holds an edge's arguments, which may be the parameters that they replace.
    pub(super) passed: Vec<u128>,
}

impl GroupContext<'_, '_> {
    pub(super) fn run(&mut self, item: &mut Item) -> Result<(), Trap> {
        let Program { kernel, slots, ranks, .. } = self.program;
        let function = &kernel.function;
        while item.state == State::Ready {
            let (block, start) = item.next;
            let data = &function[block];
            for (index, &value) in data.insts.iter().enumerate().skip(start) {
                let inst = &function[value];
                if let Op::Barrier(scope, _) | Op::Collective(scope, ..) = inst.op {
                    (item.state, item.next) = (State::Waiting(scope, value), (block, index + 1));
                    return Ok(());
                }
                self.execute(item, inst, slots[value])
                    .map_err(|fault| Trap::new(kernel, fault, value, item.global_id))?;
                item.polls += u32::from(inst.op.polls());
                if item.polls == POLLS_A_TURN {
                    (item.state, item.next) = (State::Polling, (block, index + 1));
                    item.polls = 0;
                    return Ok(());
                }
            }
            let Some(fuel) = self.fuel.checked_sub(data.insts.len() as u64 + 1) else {
                return Err(self.out_of_fuel(item));
            };
            self.fuel = fuel;
            let edge = match &data.terminator {
                Terminator::Return => {
                    item.state = State::Done;
                    break;
                }
                Terminator::Jump(edge) => edge,
                Terminator::Branch(condition, edges) => {
                    &edges[usize::from(item.registers[slots[*condition]] == 0)]
                }
            };
            let registers =
                |&value: &Value| slots[value]..slots[value] + function[value].ty.len as usize;
            self.passed.clear();
            self.passed.extend(edge.args.iter().flat_map(registers).map(|at| item.registers[at]));
            let params = function[edge.target].params.iter().flat_map(registers);
            params.zip(&self.passed).for_each(|(at, &bits)| item.registers[at] = bits);
            item.next = (edge.target, 0);
            if ranks.as_ref().is_some_and(|ranks| ranks.block[edge.target] <= ranks.block[block]) {
                item.state = State::Looping;
            }
        }
        Ok(())
    }

    fn out_of_fuel(&self, item: &Item) -> Trap {
        let (kernel, block) = (self.program.kernel, item.next.0);
        match kernel.function[block].insts.last() {
            Some(&value) => Trap::new(kernel, Fault::OutOfFuel, value, item.global_id),
            None => {
                let place = format!("{}:{block}", kernel.name);
                Trap { fault: Fault::OutOfFuel, place, item: item.global_id }
            }
        }
    }

    fn execute(&mut self, item: &mut Item, inst: &Inst, result: usize) -> Result<(), Fault> {
        let elements = match inst.op {
            Op::Store(_) | Op::StreamStore(_) | Op::MaskedStore(_) | Op::Scatter(_) => {
                self.ty(inst, 2).len
            }
            Op::Set(_) => self.ty(inst, 0).len,
            _ => inst.ty.len,
        };
        let result = match inst.op {
            Op::Set(variable) => self.program.variable_slots[variable],
            _ => result,
        };
        for index in 0..elements as usize {
            if let Some(bits) = self.element(item, inst, index)? {
                item.registers[result + index] = bits;
            }
        }
        Ok(())
    }

    fn function(&self) -> &Function {
        &self.program.kernel.function
    }

    fn ty(&self, inst: &Inst, operand: usize) -> Type {
        self.function()[inst.args[operand]].ty
    }

    /// Does an instruction's work for one element, and gives that element of its result, if any.
    fn element(&mut self, item: &Item, inst: &Inst, index: usize) -> Result<Option<u128>, Fault> {
        let (program, ty) = (self.program, inst.ty);
        let operand_ty = |operand: usize| program.kernel.function[inst.args[operand]].ty;
        let whole = |operand: usize| {
            &item.registers[program.slots[inst.args[operand]]..][..operand_ty(operand).len as usize]
        };
        // A scalar among vectors stands for each of their elements.
        let arg = |operand: usize| match whole(operand) {
            [only] => *only,
            elements => elements[index],
        };
        let address = |data: Type| {
            let spread = matches!(inst.op, Op::Gather(_) | Op::Scatter(_));
            let step = if spread { 0 } else { index as u64 * data.element().size() };
            (arg(0) as u64).wrapping_add(operand_ty(1).signed(arg(1)) as u64).wrapping_add(step)
        };
        let size = ty.element().size();
        Ok(Some(match &inst.op {
            Op::Argument(offset) => {
                self.argument(u64::from(*offset) + index as u64 * size, size)? & ty.all_ones()
            }
            Op::Address(object) => item.addresses[*object].into(),
            Op::Query(query) => self.query(item, *query).into(),
            Op::Unary(op) => unary(*op, ty, arg(0)),
            Op::Binary(op) => binary(*op, ty, arg(0), arg(1)),
            Op::Ternary(op) => ternary(*op, ty, [0, 1, 2].map(arg)),
            Op::Compare(predicate) => compare(*predicate, operand_ty(0), arg(0), arg(1)).into(),
            Op::Cast(op) if operand_ty(0).len == ty.len => cast(*op, operand_ty(0), ty, arg(0)),
            Op::Cast(_) => regroup(whole(0), operand_ty(0), ty, index),
            Op::Select => arg(if arg(0) != 0 { 1 } else { 2 }),
            Op::PtrAdd => (arg(0) + arg(1)) & ty.all_ones(),
            Op::Build => arg(index),
            Op::Splat | Op::Set(_) => arg(0),
            Op::Extract => whole(0)[(arg(1) % whole(0).len() as u128) as usize],
            Op::Insert => arg(usize::from(arg(2) % u128::from(ty.len) == index as u128)),
            Op::Shuffle(indices) => {
                let (chosen, len) = (indices[index] as usize, whole(0).len());
                whole(chosen / len)[chosen % len]
            }
            Op::Reduce(op) => whole(0)[1..].iter().fold(arg(0), |x, &y| binary(*op, ty, x, y)),
            Op::MaskedLoad(_) | Op::Gather(_) if arg(2) == 0 => 0,
            Op::Load(_) | Op::MaskedLoad(_) | Op::Gather(_) => {
                self.memory.load(address(ty), size)? & ty.all_ones()
            }
            Op::MaskedStore(_) | Op::Scatter(_) if arg(3) == 0 => return Ok(None),
            Op::Store(_) | Op::StreamStore(_) | Op::MaskedStore(_) | Op::Scatter(_) => {
                let data = operand_ty(2);
                self.memory.store(address(data), data.element().size(), arg(2))?;
                return Ok(None);
            }
            Op::Atomic(op, ..) => {
                let data = if *op == AtomicOp::Store { operand_ty(1) } else { ty };
                let old = self.memory.load(arg(0) as u64, data.size())? & data.all_ones();
                let new = match op {
                    AtomicOp::Load => None,
                    AtomicOp::Store | AtomicOp::Exchange => Some(arg(1)),
                    AtomicOp::CompareExchange => (old == arg(1)).then(|| arg(2)),
                    AtomicOp::Update(op) => Some(binary(*op, data, old, arg(1))),
                };
                new.map_or(Ok(()), |new| self.memory.store(arg(0) as u64, data.size(), new))?;
                old
            }
            Op::Host(Service::AddressSpace) => match self.memory.space(arg(0) as u64) {
                Some(Space::Private) => 0,
                Some(Space::Local) => 3,
                _ => 1,
            },
            Op::Host(service) => {
                let operands: Vec<_> = (0..inst.args.len()).map(|at| arg(at) as u64).collect();
                (self.host)(*service, &operands, self.memory).cast_unsigned().into()
            }
            Op::Get(variable) => item.registers[program.variable_slots[*variable] + index],
            Op::Undefined => 0,
            Op::Note(_) | Op::Check(_) => return Err(Fault::Unsupported("checks")),
            Op::Permute
            | Op::Call
            | Op::Masked(..)
            | Op::Tile(_)
            | Op::Ramp(_)
            | Op::Likely(_)
            | Op::Word(_)
            | Op::Context(_) => return Err(Fault::Unsupported("operations of the vectorizer")),
            Op::Const(_)
            | Op::Param
            | Op::Prefetch
            | Op::Claim
            | Op::Fence(..)
            | Op::Pause(..)
            | Op::Barrier(..)
            | Op::Collective(..) => {
                return Ok(None);
            }
        }))
    }

    pub(super) fn argument(&self, offset: u64, bytes: u64) -> Result<u128, Fault> {
        let arguments = self.launch.arguments;
        let read = arguments.get(offset as usize..(offset + bytes) as usize);
        read.map(little_endian).ok_or_else(|| {
            let (allocation, size) = ("the arguments".into(), arguments.len() as u64);
            Fault::OutOfBounds { allocation, size, offset: offset as i64, bytes }
        })
    }

    fn query(&self, item: &Item, query: Query) -> u64 {
        let grid = &self.launch.grid;
        let sub_group_size = u64::from(self.program.kernel.sub_group_size);
        match query {
            Query::GlobalId(dim) => item.global_id[dim as usize],
            Query::LocalId(dim) => item.local_id[dim as usize],
            Query::GroupId(dim) => self.group_id[dim as usize],
            Query::GlobalSize(dim) => grid.global[dim as usize],
            Query::LocalSize(dim) => self.local_size[dim as usize],
            Query::EnqueuedLocalSize(dim) => grid.local[dim as usize],
            Query::NumGroups(dim) => grid.groups()[dim as usize],
            Query::GlobalOffset(dim) => grid.offset[dim as usize],
            Query::WorkDim => grid.dims,
            Query::SubGroupId => item.linear_id / sub_group_size,
            Query::SubGroupLocalId => item.linear_id % sub_group_size,
        }
    }
}
