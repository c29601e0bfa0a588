//! The nodes of a graph, and the edges between them.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::sync::Arc;

use lockstep_runtime::{Device, LaunchGrid};
use smallvec::SmallVec;

use super::{Misuse, Place};
use crate::buffer::{Access, Buffer};
use crate::command::Contents;
use crate::error::Result;
use crate::header;
use crate::kept::Kept;
use crate::kernel::checked_grid;
use crate::operation::{Hint, Operation, Operations};

/// What a node does.
#[derive(Clone)]
pub struct Recorded {
    /// A `lockstep_node_kind`.
    pub kind: u32,
    pub operations: Operations,
    buffers: Vec<(Buffer, u32)>,
    pub kept: Arc<Kept>,
}

#[derive(Clone)]
pub struct Node {
    pub recorded: Arc<Recorded>,
    pub earlier: BTreeSet<u32>,
    pub later: BTreeSet<u32>,
}

#[derive(Clone, Default)]
pub struct Nodes(pub Vec<Node>);

impl Recorded {
    pub(super) fn new(contents: Contents, place: Place) -> Result<Self> {
        let Contents { mut operations, accesses, order, kept, .. } = contents;
        if let [Operation::Replay(inner)] = &mut operations[..] {
            *inner = inner.nested_copy(place)?;
        }
        let buffers = accesses.iter().map(|access| (access.buffer.clone(), access.bits)).collect();
        Ok(Self { kind: kind_of(&operations, order), operations, buffers, kept: Arc::new(kept) })
    }

    pub fn accesses(&self) -> SmallVec<[Access<'_>; 4]> {
        self.buffers.iter().map(|(buffer, bits)| Access { buffer, bits: *bits }).collect()
    }

    /// The same with other sizes for its kernel.
    pub fn resized(&self, sizes: LaunchGrid, device: Device) -> Result<Self> {
        let mut resized = self.clone();
        let mut launches = resized.operations.iter_mut().filter_map(|operation| match operation {
            Operation::Launch(bound) => Some((&bound.kernel, &mut bound.grid)),
            Operation::Foreign(launch) => {
                let launch = Arc::make_mut(launch);
                Some((&launch.kernel, &mut launch.grid))
            }
            _ => None,
        });
        match (launches.next(), launches.next()) {
            (Some((kernel, grid)), None) if grid.dims == sizes.dims => {
                let sizes = LaunchGrid { local_argument_bytes: grid.local_argument_bytes, ..sizes };
                *grid = checked_grid(sizes, kernel, device)?;
            }
            _ => return Err(Misuse::NotResizable.into()),
        }
        Ok(resized)
    }

    fn label(&self) -> String {
        const KINDS: [&str; 10] = [
            "empty",
            "graph",
            "kernel",
            "copy",
            "set",
            "fill",
            "prefetch",
            "advice",
            "barrier",
            "host task",
        ];
        let kernel = self.operations.iter().find_map(|operation| match operation {
            Operation::Launch(bound) => Some(&bound.kernel),
            Operation::Foreign(launch) => Some(&launch.kernel),
            _ => None,
        });
        let name = |kernel: &lockstep_runtime::Kernel| {
            let symbol = &kernel.signature().name;
            format!("{}\n{symbol}", lockstep_module::readable(symbol))
        };
        kernel.map_or_else(|| KINDS[self.kind as usize].into(), name)
    }
}

/// What comes before a command's last operation only prepares it.
fn kind_of(operations: &[Operation], order: u32) -> u32 {
    match operations.last() {
        None if order == 0 => header::LOCKSTEP_NODE_EMPTY,
        None => header::LOCKSTEP_NODE_BARRIER,
        Some(Operation::Replay(_)) => header::LOCKSTEP_NODE_GRAPH,
        Some(Operation::Launch(_) | Operation::Foreign(_)) => header::LOCKSTEP_NODE_KERNEL,
        Some(Operation::Fill(_, pattern)) if pattern.len() == 1 => header::LOCKSTEP_NODE_SET,
        Some(Operation::Fill(..)) => header::LOCKSTEP_NODE_FILL,
        Some(Operation::Call(_)) => header::LOCKSTEP_NODE_CALL,
        Some(Operation::Hint(Hint { what: header::LOCKSTEP_PREFETCH, .. })) => {
            header::LOCKSTEP_NODE_PREFETCH
        }
        Some(Operation::Hint(Hint { what: header::LOCKSTEP_ADVISE, .. })) => {
            header::LOCKSTEP_NODE_ADVISE
        }
        Some(Operation::Copy(_) | Operation::Hint(_)) => header::LOCKSTEP_NODE_COPY,
    }
}

impl Nodes {
    /// Adds a node behind these, and behind the earlier uses of its buffers.
    pub fn add(&mut self, recorded: Recorded, earlier: &[u32]) -> u32 {
        let conflicts: Vec<u32> =
            recorded.accesses().iter().flat_map(|access| self.conflicts(access)).collect();
        let node = self.0.len() as u32;
        let (no_earlier, later) = Default::default();
        self.0.push(Node { recorded: Arc::new(recorded), earlier: no_earlier, later });
        earlier.iter().chain(&conflicts).for_each(|&earlier| self.connect(earlier, node));
        node
    }

    /// The nodes that an access must follow, back to one that stands for all before it.
    fn conflicts(&self, access: &Access) -> Vec<u32> {
        let mut found = Vec::new();
        for (index, node) in self.0.iter().enumerate().rev() {
            let others = node.recorded.accesses();
            if others.iter().any(|other| other.conflicts_with(access)) {
                found.push(index as u32);
            }
            if others.iter().any(|other| other.covers(access)) {
                break;
            }
        }
        found
    }

    pub fn connect(&mut self, earlier: u32, later: u32) {
        self.0[earlier as usize].later.insert(later);
        self.0[later as usize].earlier.insert(earlier);
    }

    /// Whether a path leads from one node to another.
    pub fn leads(&self, from: u32, to: u32) -> bool {
        let (mut pending, mut seen) = (vec![from], BTreeSet::from([from]));
        while let Some(node) = pending.pop() {
            pending.extend(self.0[node as usize].later.iter().filter(|&&next| seen.insert(next)));
        }
        seen.contains(&to)
    }

    /// Each node after all that it follows, and otherwise in the order of their making.
    pub fn in_order(&self) -> Result<Vec<u32>> {
        let mut blockers: Vec<usize> = self.0.iter().map(|node| node.earlier.len()).collect();
        let mut ready: BTreeSet<u32> =
            self.list(header::LOCKSTEP_NODES_ROOTS, 0).into_iter().collect();
        let mut order = Vec::new();
        while let Some(node) = ready.pop_first() {
            order.push(node);
            for &later in &self.0[node as usize].later {
                blockers[later as usize] -= 1;
                ready.extend((blockers[later as usize] == 0).then_some(later));
            }
        }
        if order.len() == self.0.len() { Ok(order) } else { Err(Misuse::Cycle.into()) }
    }

    /// A `lockstep_node_list`.
    pub fn list(&self, list: u32, of: u32) -> Vec<u32> {
        let all = |is_listed: fn(&Node) -> bool| {
            (0..).zip(&self.0).filter(|(_, node)| is_listed(node)).map(|(index, _)| index).collect()
        };
        match list {
            header::LOCKSTEP_NODES_ROOTS => all(|node| node.earlier.is_empty()),
            header::LOCKSTEP_NODES_LEAVES => all(|node| node.later.is_empty()),
            header::LOCKSTEP_NODES_EARLIER => self.0[of as usize].earlier.iter().copied().collect(),
            header::LOCKSTEP_NODES_LATER => self.0[of as usize].later.iter().copied().collect(),
            _ => all(|_| true),
        }
    }

    /// In Graphviz's language.
    pub fn drawing(&self) -> String {
        let mut text = String::from("digraph {\n");
        for (index, node) in self.0.iter().enumerate() {
            let _ = writeln!(text, "  {index} [label={:?}];", node.recorded.label());
            node.later.iter().for_each(|later| _ = writeln!(text, "  {index} -> {later};"));
        }
        text + "}\n"
    }
}
