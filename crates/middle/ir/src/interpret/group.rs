//! Runs one group: gives it its memory, and switches between its work-items where they wait.

use cranelift_entity::SecondaryMap;

use super::collective::complete;
use super::item::{GroupContext, Item, State};
use super::program::Program;
use super::{Fault, Host, Launch, Memory, Trap};
use crate::{Function, Object, Op, Scope, Space, Storage, Value};

pub(super) struct Machine<'a, 'h> {
    context: GroupContext<'a, 'h>,
    /// The addresses of the objects that are not private.
    shared: SecondaryMap<Object, u64>,
    /// Allocations that each group starts afresh.
    local_allocations: Vec<u64>,
    /// As many as are ever under way at once; reused.
    items: Vec<Item>,
}

impl<'a, 'h> Machine<'a, 'h> {
    pub(super) fn new(
        program: &'a Program<'a>,
        launch: &'a Launch<'a>,
        memory: &'a mut Memory,
        host: Host<'h>,
    ) -> Self {
        let zeros = |size: u64| vec![0; size as usize];
        let local_arguments = memory.allocate(
            "the local arguments",
            Space::Local,
            zeros(launch.local_argument_bytes),
        );
        let (fuel, group_id, local_size, passed) = (launch.fuel, [0; 3], [0; 3], Vec::new());
        let context =
            GroupContext { program, launch, memory, host, fuel, group_id, local_size, passed };
        let mut local_allocations = vec![local_arguments];
        let mut shared = SecondaryMap::new();
        for (object, data) in &program.kernel.objects {
            // Where the argument block is too short, the object gets no bytes, and using it traps.
            shared[object] = match &data.storage {
                Storage::Private => continue,
                Storage::Local => {
                    let address =
                        context.memory.allocate(&data.name, Space::Local, zeros(data.size));
                    local_allocations.push(address);
                    address
                }
                Storage::LocalArgument(offset) => (context.argument((*offset).into(), 8))
                    .map_or(0, |start| local_arguments.wrapping_add(start as u64)),
                Storage::Argument(offset) => {
                    let bytes = launch.arguments.iter().skip(*offset as usize);
                    let bytes = bytes.take(data.size as usize).copied().collect();
                    context.memory.allocate(&data.name, Space::Private, bytes)
                }
                Storage::Constant(bytes) => {
                    context.memory.allocate(&data.name, Space::Constant, bytes.to_vec())
                }
                Storage::Program(offset) => launch.variables.wrapping_add(*offset),
            };
        }
        Self { context, shared, local_allocations, items: Vec::new() }
    }

    pub(super) fn run_group(&mut self, group_id: [u64; 3]) -> Result<(), Trap> {
        let GroupContext { program, launch: Launch { grid, .. }, .. } = self.context;
        self.context.group_id = group_id;
        self.context.local_size = [0, 1, 2]
            .map(|dim| grid.local[dim].min(grid.global[dim] - group_id[dim] * grid.local[dim]));
        self.local_allocations.iter().for_each(|&allocation| self.context.memory.clear(allocation));
        let size = self.context.local_size.iter().product::<u64>() as usize;
        let batch = match program.cooperation {
            _ if program.polls => size,
            None => 1,
            Some(Scope::SubGroup) => program.kernel.sub_group_size as usize,
            Some(_) => size,
        };
        for first in (0..size).step_by(batch) {
            let count = batch.min(size - first);
            (0..count).for_each(|index| self.start(index, (first + index) as u64));
            run_batch(&mut self.context, &mut self.items[..count])?;
        }
        Ok(())
    }

    /// Sets up `items[index]` as a new work-item.
    fn start(&mut self, index: usize, linear_id: u64) {
        let GroupContext { program, launch: Launch { grid, .. }, group_id, local_size, .. } =
            self.context;
        let memory = &mut *self.context.memory;
        let private =
            || program.kernel.objects.iter().filter(|(_, data)| data.storage == Storage::Private);
        if index == self.items.len() {
            let mut addresses = self.shared.clone();
            for (object, data) in private() {
                addresses[object] =
                    memory.allocate(&data.name, Space::Private, vec![0; data.size as usize]);
            }
            self.items.push(Item {
                registers: program.registers.clone(),
                addresses,
                state: State::Ready,
                next: (Function::ENTRY, 0),
                local_id: [0; 3],
                global_id: [0; 3],
                linear_id,
                polls: 0,
            });
        }
        let item = &mut self.items[index];
        private().for_each(|(object, _)| memory.clear(item.addresses[object]));
        item.registers[..program.variable_registers].fill(0);
        let [width, height, _] = local_size;
        item.local_id = [linear_id % width, linear_id / width % height, linear_id / width / height];
        item.global_id = [0, 1, 2].map(|dim| {
            grid.offset[dim].wrapping_add(group_id[dim] * grid.local[dim] + item.local_id[dim])
        });
        (item.linear_id, item.state, item.next) = (linear_id, State::Ready, (Function::ENTRY, 0));
    }
}

/// Runs work-items to their end. If any waits for the group, they are the whole group.
fn run_batch(context: &mut GroupContext, items: &mut [Item]) -> Result<(), Trap> {
    let program = context.program;
    let site = |at: Value| match program.kernel.function[at].op {
        Op::Barrier(_, site) => Some((site, None)),
        Op::Collective(_, op, site) => Some((site, Some(op))),
        _ => None,
    };
    loop {
        for sub_group in items.chunks_mut(program.kernel.sub_group_size as usize) {
            run_sub_group(context, sub_group)?;
        }
        let mut was_polling = false;
        for item in items.iter_mut().filter(|item| item.state == State::Polling) {
            item.state = State::Ready;
            was_polling = true;
        }
        if was_polling {
            continue;
        }
        let Some((leader, first)) = waiting(items).next() else { return Ok(()) };
        let absent =
            |item: &&Item| !matches!(item.state, State::Waiting(_, at) if site(at) == site(first));
        if let Some(absent) = items.iter().find(absent) {
            let fault = Fault::BarrierDivergence(absent.global_id);
            return Err(Trap::new(program.kernel, fault, first, items[leader].global_id));
        }
        let members: Vec<_> = waiting(items).collect();
        complete(program, items, &members)?;
    }
}

/// Runs until one work-item polls, or each has returned or waits for the group.
fn run_sub_group(context: &mut GroupContext, items: &mut [Item]) -> Result<(), Trap> {
    let program = context.program;
    loop {
        items.iter_mut().try_for_each(|item| context.run(item))?;
        if items.iter().any(|item| item.state == State::Polling) {
            return Ok(());
        }
        let Some(ranks) = &program.ranks else { return Ok(()) };
        let rank = |item: &Item| match (item.state, item.next) {
            (State::Waiting(Scope::SubGroup, _), (block, index)) => {
                Some((ranks.block[block], index))
            }
            (State::Looping, (head, _)) => Some((ranks.loop_end[head], 0)),
            _ => None,
        };
        let Some(lowest) = items.iter().filter_map(rank).min() else { return Ok(()) };
        let members: Vec<_> =
            waiting(items).filter(|&(member, _)| rank(&items[member]) == Some(lowest)).collect();
        if members.is_empty() {
            for item in items.iter_mut().filter(|item| rank(item) == Some(lowest)) {
                item.state = State::Ready;
            }
        } else {
            complete(program, items, &members)?;
        }
    }
}

/// The work-items that are at a barrier or collective, each with its instruction.
fn waiting(items: &[Item]) -> impl Iterator<Item = (usize, Value)> {
    items.iter().enumerate().filter_map(|(index, item)| match item.state {
        State::Waiting(_, at) => Some((index, at)),
        _ => None,
    })
}
