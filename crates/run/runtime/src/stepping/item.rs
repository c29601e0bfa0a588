//! A work-item that runs until it must wait.

use std::io;
use std::ops::Range;

use corosensei::stack::{DefaultStack, Stack};
use corosensei::{Coroutine, CoroutineResult, Yielder};
use lockstep_codegen::{Host, StepwiseCode};
use lockstep_ir::{Grid, Query, Service};
use lockstep_module::stepwise::{Stop, WorkItem};

use crate::services::Services;

/// What all work-items of a launch have in common.
pub struct Surroundings<'a> {
    pub code: &'a StepwiseCode,
    pub services: &'a Services<'a>,
    pub grid: Grid,
    pub arguments: *const u8,
    pub sub_group_size: u64,
    /// The kernel's language has the last dimension first.
    pub is_reversed: bool,
}

/// The stacks that work-items have left.
pub struct Stacks {
    bytes: usize,
    spare: Vec<DefaultStack>,
}

/// Where a work-item waits, and its operands there.
#[derive(Clone, Copy)]
pub struct Wait {
    pub stop: usize,
    pub operands: [u64; 2],
}

/// Where a work-item is in its launch.
#[derive(Clone)]
pub struct Place {
    pub group: [u64; 3],
    /// The size of that group.
    pub size: [u64; 3],
    pub linear_id: u64,
    pub local_arguments: Range<usize>,
}

pub struct Item {
    coroutine: Coroutine<u64, Wait, (), DefaultStack>,
}

/// What the code's calls come back to. It lies on the work-item's stack.
struct Running<'a> {
    surroundings: &'a Surroundings<'a>,
    place: Place,
    stack: Range<usize>,
    yielder: &'a Yielder<u64, Wait>,
}

impl Stacks {
    pub fn new(bytes: usize) -> Self {
        Self { bytes, spare: Vec::new() }
    }
}

impl Item {
    /// # Safety
    /// The item is not resumed after `surroundings` is gone, nor while another of its code runs.
    pub unsafe fn new(
        surroundings: &Surroundings,
        place: Place,
        stacks: &mut Stacks,
    ) -> io::Result<Self> {
        let stack = stacks.spare.pop().map_or_else(|| DefaultStack::new(stacks.bytes), Ok)?;
        let (addresses, shared) =
            (stack.limit().get()..stack.base().get(), std::ptr::from_ref(surroundings) as usize);
        let coroutine = Coroutine::with_stack(stack, move |yielder, _| {
            // SAFETY: by the caller. The address is that of such a function, which the code keeps loaded.
            unsafe {
                let surroundings = &*(shared as *const Surroundings);
                let start = std::mem::transmute::<usize, extern "C-unwind" fn(*const u8, usize)>(
                    surroundings.code.start,
                );
                let running = Running { surroundings, place, stack: addresses, yielder };
                running.show();
                start(surroundings.arguments, running.place.local_arguments.start);
            }
        });
        Ok(Self { coroutine })
    }

    /// Runs it with the answer to its last wait. Gives it back unless it has ended.
    pub fn resume(mut self, answer: u64, stacks: &mut Stacks) -> Option<(Self, Wait)> {
        match self.coroutine.resume(answer) {
            CoroutineResult::Yield(wait) => Some((self, wait)),
            CoroutineResult::Return(()) => {
                stacks.spare.push(self.coroutine.into_stack());
                None
            }
        }
    }

    /// Frees its stack without unwinding that, since compiled code has nothing to clean up.
    pub fn abandon(mut self) {
        // SAFETY: nothing on the stack owns anything.
        unsafe { self.coroutine.force_reset() };
    }
}

impl Running<'_> {
    /// Makes this the work-item that the code and a debugger see.
    fn show(&self) {
        let Surroundings { code, grid, is_reversed, .. } = *self.surroundings;
        let mut ids = [Query::GlobalId, Query::LocalId, Query::GroupId]
            .map(|id| [0, 1, 2].map(|dim| self.query(id(dim))));
        if is_reversed {
            ids.iter_mut().for_each(|id| id[..grid.dims as usize].reverse());
        }
        let (function, state) = (stop as *const () as u64, std::ptr::from_ref(self) as u64);
        // SAFETY: the code has such a variable, and only one of its work-items runs at a time.
        unsafe {
            (code.work_item as *mut WorkItem).write(WorkItem {
                ids,
                local_linear_id: self.place.linear_id,
                function,
                state,
            })
        };
    }

    fn query(&self, query: Query) -> u64 {
        let Surroundings { grid, sub_group_size, .. } = *self.surroundings;
        let Place { group, size, linear_id, .. } = self.place;
        let local =
            [linear_id % size[0], linear_id / size[0] % size[1], linear_id / size[0] / size[1]];
        let of = |numbers: [u64; 3], dim: u8| numbers[usize::from(dim)];
        match query {
            Query::GlobalId(dim) => of(grid.offset, dim)
                .wrapping_add(of(group, dim) * of(grid.local, dim) + of(local, dim)),
            Query::LocalId(dim) => of(local, dim),
            Query::GroupId(dim) => of(group, dim),
            Query::GlobalSize(dim) => of(grid.global, dim),
            Query::LocalSize(dim) => of(size, dim),
            Query::EnqueuedLocalSize(dim) => of(grid.local, dim),
            Query::NumGroups(dim) => of(grid.groups(), dim),
            Query::GlobalOffset(dim) => of(grid.offset, dim),
            Query::WorkDim => grid.dims,
            Query::SubGroupId => linear_id / sub_group_size,
            Query::SubGroupLocalId => linear_id % sub_group_size,
        }
    }

    /// See [`Service::AddressSpace`].
    fn address_space(&self, address: usize) -> u64 {
        let mut locals = self.surroundings.code.locals.iter().chain([&self.place.local_arguments]);
        match () {
            () if self.stack.contains(&address) => 0,
            () if locals.any(|local| local.contains(&address)) => 3,
            () => 1,
        }
    }
}

extern "C-unwind" fn stop(running: &Running, number: u64, first: u64, second: u64) -> u64 {
    let Surroundings { code, services, .. } = running.surroundings;
    match code.stops[number as usize] {
        Stop::Query(query) => running.query(query),
        Stop::Host(Service::Print) => services.print(first, second) as u64,
        Stop::Host(Service::AssertFail) => {
            services.assert_fail(first);
            0
        }
        Stop::Host(Service::AddressSpace) => running.address_space(first as usize),
        Stop::Pause | Stop::Meeting { .. } => {
            let answer =
                running.yielder.suspend(Wait { stop: number as usize, operands: [first, second] });
            running.show();
            answer
        }
    }
}
