//! Finished graphs, and their replays.

use std::sync::{Arc, Mutex};

use lockstep_runtime::{Event, lock};

use super::nodes::Nodes;
use super::{Graph, Misuse, Place};
use crate::command::{self, Held, Work};
use crate::error::Result;
use crate::event::{Events, is_settled};
use crate::header;
use crate::operation::Operation;
use crate::queue::Queue;

/// A replay recurses into the graphs among its nodes.
pub const MAX_DEPTH: usize = 64;

/// What a `lockstep_executable` holds.
pub struct Executable {
    /// The serial number of the graph that it was made from.
    origin: u64,
    place: Place,
    is_updatable: bool,
    state: Mutex<State>,
}

#[derive(Clone)]
struct State {
    nodes: Nodes,
    order: Vec<u32>,
    /// Counts this graph, and those that lie within each other in it.
    depth: usize,
    /// The end of the last replay, unless that ended within its submission.
    last: Option<Event>,
}

impl Executable {
    pub(super) fn new(graph: &Graph, is_updatable: bool) -> Result<Self> {
        let nodes = graph.state.with(|state| state.nodes.clone());
        let state = State { order: nodes.in_order()?, depth: depth_of(&nodes), nodes, last: None };
        Ok(Self {
            origin: graph.serial,
            place: graph.place,
            is_updatable,
            state: Mutex::new(state),
        })
    }

    /// What a node of another graph keeps of this one, so that later updates leave it alone.
    pub(super) fn nested_copy(&self, outer: Place) -> Result<Arc<Self>> {
        outer.admit(self.place)?;
        let state = State { last: None, ..lock(&self.state).clone() };
        if state.depth >= MAX_DEPTH {
            return Err(Misuse::TooDeep.into());
        }
        Ok(Arc::new(Self { state: Mutex::new(state), is_updatable: false, ..*self }))
    }

    /// Takes what all nodes of a graph do, or only one of the graph that it was made from.
    pub(super) fn update(&self, graph: &Graph, only: Option<u32>) -> Result {
        if !self.is_updatable {
            return Err(Misuse::NotUpdatable.into());
        }
        self.place.admit(graph.place)?;
        // It ends up with the old nodes, which are dropped after the lock.
        let mut given = graph.state.with(|state| state.nodes.clone());
        let mut state = lock(&self.state);
        let own = &mut state.nodes.0;
        match only.map(|node| node as usize) {
            Some(node) if graph.serial == self.origin && node < own.len() => {
                std::mem::swap(&mut own[node].recorded, &mut given.0[node].recorded);
            }
            None if shape_of(own).eq(shape_of(&given.0)) => std::mem::swap(own, &mut given.0),
            _ => return Err(Misuse::OtherShape.into()),
        }
        state.depth = depth_of(&state.nodes);
        Ok(())
    }

    /// Submits each node behind those that it follows, and the first ones behind `needs`.
    ///
    /// # Safety
    /// What the nodes reach outlives them.
    pub unsafe fn replay(
        &self,
        queue: &Queue,
        mut needs: Events,
        order: u32,
        wants_event: bool,
    ) -> Result<Option<Event>> {
        self.place.admit(Place::of(queue))?;
        // SAFETY: by the caller.
        let submit = |work| unsafe { command::submit(queue, work) };
        let state = &mut *lock(&self.state);
        needs.extend(state.last.take().filter(|last| !is_settled(last)));
        let opening = order & !header::LOCKSTEP_BEFORE_LATER;
        let start = submit(Work::marker(needs, opening, queue.line.mode().profiled))?;

        let mut ends: Vec<Option<Event>> = vec![None; state.order.len()];
        let mut leaves = Events::from_iter(start.clone());
        for &index in &state.order {
            let node = &state.nodes.0[index as usize];
            let earlier = node.earlier.iter().filter_map(|&it| ends[it as usize].clone());
            let first = start.iter().filter(|_| node.earlier.is_empty()).cloned();
            let work = Work {
                operations: &node.recorded.operations,
                accesses: &node.recorded.accesses(),
                needs: earlier.chain(first).collect(),
                order: 0,
                kept: Held::Shared(Arc::clone(&node.recorded.kept)),
                wants_event: false,
            };
            // SAFETY: by the caller.
            let end = unsafe { command::submit(queue, work) }?;
            leaves.extend(end.iter().filter(|_| node.later.is_empty()).cloned());
            ends[index as usize] = end;
        }

        let closing = order & !header::LOCKSTEP_AFTER_EARLIER;
        state.last = submit(Work::marker(leaves, closing, wants_event))?;
        if let Some((last, start)) = state.last.as_ref().zip(start) {
            last.time_from(start);
        }
        Ok(state.last.clone())
    }
}

fn shape_of(nodes: &[super::nodes::Node]) -> impl Iterator<Item = impl PartialEq> {
    nodes.iter().map(|node| (node.recorded.kind, node.earlier.clone()))
}

fn depth_of(nodes: &Nodes) -> usize {
    let inner = nodes.0.iter().filter_map(|node| match &node.recorded.operations[..] {
        [Operation::Replay(inner)] => Some(lock(&inner.state).depth),
        _ => None,
    });
    1 + inner.max().unwrap_or(0)
}
