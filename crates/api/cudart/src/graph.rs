//! Graphs, and the captures that fill them.
//!
//! A node can only follow nodes that were made before it, so a graph is a list that runs in order.

use std::ffi::c_int;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use lockstep_runtime::lock;

use crate::error::{Error, Out, Result, answer, code, require};
use crate::handles::Handles;
use crate::operation::Operation;
use crate::stream;

type Graph = Mutex<Vec<Arc<Operation>>>;

static GRAPHS: Handles<Graph> = Handles::new();

/// A graph that takes the operations of some streams.
pub struct Capture {
    graph: Arc<Graph>,
    /// The graph's number, if the program gave the graph.
    given: Option<usize>,
    /// The address of the stream that began it.
    origin: usize,
    is_spoilt: AtomicBool,
    has_ended: AtomicBool,
}

impl Capture {
    pub fn has_ended(&self) -> bool {
        self.has_ended.load(Relaxed)
    }

    /// After a call that a capture does not allow, it gives no graph.
    pub fn spoil(&self, error: Error) -> Error {
        self.is_spoilt.store(true, Relaxed);
        error
    }

    fn check(&self) -> Result {
        require(!self.is_spoilt.load(Relaxed), Error::CaptureInvalidated)
    }

    pub fn add(&self, operation: &Arc<Operation>) -> Result {
        self.check().map(|()| lock(&self.graph).push(Arc::clone(operation)))
    }
}

fn find(graph: usize) -> Result<Arc<Graph>> {
    GRAPHS.get(graph).or(Err(Error::InvalidValue))
}

fn nodes_of(graph: usize) -> Result<Vec<Arc<Operation>>> {
    find(graph).map(|graph| lock(&graph).clone())
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_cuda_graph_create(graph: Out<usize>) -> c_int {
    answer(graph, || Ok(GRAPHS.add(Arc::default())))
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_cuda_graph_destroy(graph: usize) -> c_int {
    code(|| GRAPHS.remove(graph).map(drop).or(Err(Error::InvalidValue)))
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_cuda_graph_assign(graph: usize, from: usize) -> c_int {
    code(|| {
        let (graph, nodes) = (find(graph)?, nodes_of(from)?);
        *lock(&graph) = nodes;
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_cuda_graph_size(graph: usize, nodes: Out<usize>) -> c_int {
    answer(nodes, || find(graph).map(|graph| lock(&graph).len()))
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_cuda_graph_launch(graph: usize, stream: usize) -> c_int {
    code(|| {
        let stream = stream::find(stream)?;
        // SAFETY: the program answers for what its graph reaches.
        nodes_of(graph)?.iter().try_for_each(|node| unsafe { stream.enqueue(node) })
    })
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_cuda_capture_begin(stream: usize, graph: usize) -> c_int {
    code(|| {
        let stream = stream::find(stream)?;
        require(!stream.is_legacy(), Error::CaptureUnsupported)?;
        require(stream.capture().is_none(), Error::IllegalState)?;
        let given = Some(graph).filter(|&graph| graph != 0);
        stream.join(Arc::new(Capture {
            graph: given.map_or(Ok(Arc::default()), find)?,
            given,
            origin: Arc::as_ptr(&stream) as usize,
            is_spoilt: false.into(),
            has_ended: false.into(),
        }));
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_cuda_capture_end(stream: usize, mut graph: Out<usize>) -> c_int {
    graph.iter_mut().for_each(|graph| **graph = 0);
    answer(graph, || {
        let stream = stream::find(stream)?;
        let capture = stream.capture().ok_or(Error::IllegalState)?;
        if capture.origin != Arc::as_ptr(&stream) as usize {
            return Err(capture.spoil(Error::CaptureUnmatched));
        }
        capture.has_ended.store(true, Relaxed);
        capture.check()?;
        Ok(capture.given.unwrap_or_else(|| GRAPHS.add(Arc::clone(&capture.graph))))
    })
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_cuda_capture_status(stream: usize, status: Out<c_int>) -> c_int {
    answer(status, || {
        let capture = stream::find(stream)?.capture();
        Ok(capture.map_or(0, |capture| 1 + c_int::from(capture.check().is_err())))
    })
}
