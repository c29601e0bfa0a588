//! The C functions of graphs.

use std::ffi::{CStr, OsStr, c_char, c_void};
use std::mem::ManuallyDrop;
use std::os::unix::ffi::OsStrExt;
use std::sync::Arc;

use super::{Executable, Graph, Misuse, node_of, recorded_by};
use crate::command::Group;
use crate::error::{Status, or_default, status};
use crate::event;
use crate::header;
use crate::kernel::Shape;
use crate::queue::Queue;

/// A `lockstep_graph *`: one reference to a graph. Only the functions that give one have null.
#[derive(Clone, Copy)]
#[repr(transparent)]
struct Handle(*const Graph);

impl Handle {
    fn new(graph: Arc<Graph>) -> Self {
        Self(Arc::into_raw(graph))
    }

    fn lend(self) -> ManuallyDrop<Arc<Graph>> {
        // SAFETY: handles come from `new`, and C passes only those that it has not released.
        ManuallyDrop::new(unsafe { Arc::from_raw(self.0) })
    }
}

/// A `lockstep_executable`. A command that replays it takes a reference of its own.
#[repr(transparent)]
struct Finished(Arc<Executable>);

#[unsafe(no_mangle)]
extern "C" fn lockstep_graph_create(queue: &Queue, flags: u32, graph: &mut Handle) -> Status {
    status(|| {
        *graph = Handle::new(Graph::new(queue, flags));
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_graph_retain(graph: Handle) {
    std::mem::forget(Arc::clone(&graph.lend()));
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_graph_release(graph: Handle) {
    or_default(|| drop(ManuallyDrop::into_inner(graph.lend())));
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_graph_record(graph: Handle, queue: &Queue) -> Status {
    status(|| graph.lend().start(queue))
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_graph_stop(graph: Handle, queue: Option<&Queue>) -> Status {
    status(|| graph.lend().stop(queue))
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_queue_graph(queue: &Queue) -> Handle {
    or_default(|| recorded_by(queue)).map_or(Handle(std::ptr::null()), Handle::new)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn lockstep_graph_add(
    graph: Handle,
    group: *const Group,
    event: &mut event::Handle,
) -> Status {
    status(|| {
        let graph = graph.lend();
        // SAFETY: the caller gives up `kept`, and the interface states the rest.
        let contents = unsafe { group.read().contents(graph.place.device) }?;
        graph.check_not_recorded()?;
        *event = event::Handle::new(graph.add(contents)?.1);
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_event_node(
    event: event::Handle,
    graph: &mut Handle,
    node: &mut u32,
) -> Status {
    status(|| {
        let (found, index) = event.lend().and_then(|it| node_of(&it)).ok_or(Misuse::NotANode)?;
        (*graph, *node) = (Handle::new(found), index);
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_graph_connect(graph: Handle, earlier: u32, later: u32) -> Status {
    status(|| {
        let graph = graph.lend();
        graph.check_not_recorded()?;
        let is_checked = graph.flags & header::LOCKSTEP_GRAPH_TRUSTS_EDGES == 0;
        graph.state.with(|state| {
            if earlier == later || is_checked && state.nodes.leads(later, earlier) {
                return Err(Misuse::Cycle.into());
            }
            state.nodes.connect(earlier, later);
            Ok(())
        })
    })
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_graph_resize(graph: Handle, node: u32, shape: &Shape) -> Status {
    status(|| {
        let (graph, node) = (graph.lend(), node as usize);
        let old = graph.state.with(|state| Arc::clone(&state.nodes.0[node].recorded));
        let new = Arc::new(old.resized(shape.grid(), graph.place.device)?);
        graph.state.with(|state| state.nodes.0[node].recorded = new);
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_graph_kind(graph: Handle, node: u32) -> u32 {
    or_default(|| graph.lend().state.with(|state| state.nodes.0[node as usize].recorded.kind))
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_graph_nodes(
    graph: Handle,
    list: u32,
    node: u32,
    visit: extern "C" fn(*mut c_void, u32),
    data: *mut c_void,
) {
    let nodes = or_default(|| graph.lend().state.with(|state| state.nodes.list(list, node)));
    nodes.into_iter().for_each(|node| visit(data, node));
}

#[unsafe(no_mangle)]
unsafe extern "C" fn lockstep_graph_print(graph: Handle, path: *const c_char) -> Status {
    status(|| {
        // SAFETY: the interface asks for a string.
        let path = OsStr::from_bytes(unsafe { CStr::from_ptr(path) }.to_bytes());
        let drawing = graph.lend().state.with(|state| state.nodes.drawing());
        std::fs::write(path, drawing).map_err(|cause| {
            Misuse::Print { path: path.display().to_string(), cause: cause.to_string() }.into()
        })
    })
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_graph_finish(
    graph: Handle,
    is_updatable: u32,
    executable: &mut Option<Box<Finished>>,
) -> Status {
    status(|| {
        let finished = Executable::new(&graph.lend(), is_updatable != 0)?;
        *executable = Some(Box::new(Finished(Arc::new(finished))));
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_executable_release(executable: Option<Box<Finished>>) {
    or_default(|| drop(executable));
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_executable_update(executable: &Finished, graph: Handle) -> Status {
    status(|| executable.0.update(&graph.lend(), None))
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_executable_update_node(
    executable: &Finished,
    graph: Handle,
    node: u32,
) -> Status {
    status(|| executable.0.update(&graph.lend(), Some(node)))
}
