//! Graphs of commands: `include/lockstep/graph.h`.
//!
//! A node is a command group that has been read and checked, and whose kernels are bound. So a
//! replay only plans each command and sends it on.

mod executable;
mod interface;
mod nodes;

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Weak};

use lockstep_runtime::{Device, Event};

pub use self::executable::Executable;
use self::nodes::{Nodes, Recorded};
use crate::command::Contents;
use crate::error::Result;
use crate::event::Handle;
use crate::fork::ProcessLock;
use crate::header;
use crate::process::next_serial;
use crate::queue::Queue;

/// How many graphs can still be changed. While there are none, no command asks about them.
static GRAPHS: AtomicUsize = AtomicUsize::new(0);
/// The node that each event stands for, by the event's address.
static EVENTS: ProcessLock<BTreeMap<usize, (Weak<Graph>, u32)>> = ProcessLock::new(BTreeMap::new());

/// A use of a graph that the extension forbids.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Misuse {
    #[error("the queue has another context or device than the graph")]
    OtherPlace,
    #[error("the queue already records a graph")]
    AlreadyRecording,
    #[error("the queue records another graph")]
    OtherGraph,
    #[error("a graph cannot be changed by hand while a queue records it")]
    BeingRecorded,
    #[error("a queue cannot be waited for while it records a graph")]
    WaitForRecorder,
    #[error("an event that stands for a node of a graph cannot be waited for")]
    WaitForNode,
    #[error("the event does not stand for a node of the graph")]
    NotANode,
    #[error("a graph takes buffers only with property::graph::assume_buffer_outlives_graph")]
    Buffers,
    #[error("the edges of the graph make a cycle")]
    Cycle,
    #[error("graphs are nested more than {} deep", executable::MAX_DEPTH)]
    TooDeep,
    #[error("the graph was not finalized with property::graph::updatable")]
    NotUpdatable,
    #[error("the update has other nodes or edges than the graph")]
    OtherShape,
    #[error("the node is not one kernel with that many dimensions")]
    NotResizable,
    #[error("cannot write the graph to `{path}`: {cause}")]
    Print { path: String, cause: String },
}

/// The queues that may run a graph.
#[derive(Clone, Copy)]
struct Place {
    context: Option<u64>,
    device: Device,
}

impl Place {
    fn of(queue: &Queue) -> Self {
        Self { context: queue.listener.context(), device: queue.line.device() }
    }

    fn admit(self, other: Self) -> Result {
        let is_same = self.context == other.context && self.device.index() == other.device.index();
        if is_same { Ok(()) } else { Err(Misuse::OtherPlace.into()) }
    }
}

/// A `lockstep_graph`.
pub struct Graph {
    serial: u64,
    place: Place,
    flags: u32,
    state: ProcessLock<State>,
}

#[derive(Default)]
struct State {
    nodes: Nodes,
    /// The event of each node.
    events: Vec<Event>,
    /// By the serial numbers of the queues that have recorded.
    lines: BTreeMap<u64, Line>,
    /// Where those that still do keep this graph.
    recorders: Vec<Weak<ProcessLock<Weak<Graph>>>>,
}

/// The nodes that one queue has recorded, as far as its later ones must follow them.
#[derive(Default)]
struct Line {
    barrier: Option<u32>,
    loose: Vec<u32>,
}

/// The graph that a queue records.
pub fn recorded_by(queue: &Queue) -> Option<Arc<Graph>> {
    (GRAPHS.load(Relaxed) > 0).then(|| queue.recording.with(|graph| graph.upgrade()))?
}

/// The node that an event stands for.
pub fn node_of(event: &Event) -> Option<(Arc<Graph>, u32)> {
    let find = || EVENTS.with(|all| all.get(&event.address()).cloned());
    let (graph, node) = (GRAPHS.load(Relaxed) > 0).then(find)??;
    Some((graph.upgrade()?, node))
}

/// The graph that a command goes to: its queue's, or else that of an event that it depends on.
pub fn recording(queue: &Queue, events: &[Handle]) -> Result<Option<Arc<Graph>>> {
    if let Some(graph) = recorded_by(queue) {
        return Ok(Some(graph));
    }
    let Some((graph, _)) = events.iter().find_map(|event| node_of(&*event.lend()?)) else {
        return Ok(None);
    };
    graph.start(queue)?;
    Ok(Some(graph))
}

impl Graph {
    fn new(queue: &Queue, flags: u32) -> Arc<Self> {
        GRAPHS.fetch_add(1, Relaxed);
        let state = ProcessLock::new(State::default());
        Arc::new(Self { serial: next_serial(), place: Place::of(queue), flags, state })
    }

    fn start(self: &Arc<Self>, queue: &Queue) -> Result {
        self.place.admit(Place::of(queue))?;
        queue.recording.with(|graph| match graph.strong_count() {
            0 => {
                *graph = Arc::downgrade(self);
                Ok(())
            }
            _ => Err(Misuse::AlreadyRecording),
        })?;
        self.state.with(|state| state.recorders.push(Arc::downgrade(&queue.recording)));
        Ok(())
    }

    fn stop(self: &Arc<Self>, only: Option<&Queue>) -> Result {
        if only.and_then(recorded_by).is_some_and(|other| !Arc::ptr_eq(self, &other)) {
            return Err(Misuse::OtherGraph.into());
        }
        let is_meant = |slot: &mut Weak<_>| {
            only.is_none_or(|queue| slot.as_ptr() == Arc::as_ptr(&queue.recording))
        };
        let stopped: Vec<_> =
            self.state.with(|state| state.recorders.extract_if(.., is_meant).collect());
        for slot in stopped.iter().filter_map(Weak::upgrade) {
            slot.with(|graph| *graph = Weak::new());
        }
        Ok(())
    }

    /// Refuses to add nodes and edges by hand while a queue does so.
    fn check_not_recorded(&self) -> Result {
        let is_recorded =
            self.state.with(|state| state.recorders.iter().any(|slot| slot.strong_count() > 0));
        if is_recorded { Err(Misuse::BeingRecorded.into()) } else { Ok(()) }
    }

    /// Adds a node, which also follows what the queue's order says.
    pub fn record(self: &Arc<Self>, queue: &Queue, contents: Contents) -> Result<Event> {
        let always = header::LOCKSTEP_AFTER_EARLIER | header::LOCKSTEP_BEFORE_LATER;
        let order = if queue.line.mode().out_of_order { contents.order } else { always };
        let (node, event) = self.add(contents)?;
        self.state.with(|State { nodes, lines, .. }| {
            let line = lines.entry(queue.listener.serial).or_default();
            let mut earlier = Vec::from_iter(line.barrier);
            if order & header::LOCKSTEP_AFTER_EARLIER != 0 {
                earlier.append(&mut line.loose);
            }
            earlier.into_iter().for_each(|earlier| nodes.connect(earlier, node));
            match order & header::LOCKSTEP_BEFORE_LATER {
                0 => line.loose.push(node),
                _ => line.barrier = Some(node),
            }
        });
        Ok(event)
    }

    /// Adds a node behind its events and the earlier uses of its buffers.
    fn add(self: &Arc<Self>, contents: Contents) -> Result<(u32, Event)> {
        if !contents.accesses.is_empty() && self.flags & header::LOCKSTEP_GRAPH_HAS_BUFFERS == 0 {
            return Err(Misuse::Buffers.into());
        }
        let own_node = |event: &Event| match node_of(event) {
            Some((graph, node)) if Arc::ptr_eq(self, &graph) => Ok(node),
            _ => Err(Misuse::NotANode),
        };
        let events = contents.events.iter().filter_map(|event| event.lend());
        let earlier: Vec<u32> =
            events.map(|it| own_node(&it)).collect::<std::result::Result<_, _>>()?;
        let recorded = Recorded::new(contents, self.place)?;
        let event = Event::after_all(&[], Box::new(()));
        let node = self.state.with(|state| {
            state.events.push(event.clone());
            state.nodes.add(recorded, &earlier)
        });
        EVENTS.with(|all| all.insert(event.address(), (Arc::downgrade(self), node)));
        Ok((node, event))
    }
}

impl Drop for Graph {
    fn drop(&mut self) {
        let events = self.state.with(|state| std::mem::take(&mut state.events));
        EVENTS.with(|all| events.iter().for_each(|event| _ = all.remove(&event.address())));
        GRAPHS.fetch_sub(1, Relaxed);
    }
}
