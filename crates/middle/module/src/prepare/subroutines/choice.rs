//! Chooses the functions that become subroutines.

use lockstep_llvm::{Opcode, Slot, Value, ValueKind};
use petgraph::algo::tarjan_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::{DfsEvent, EdgeRef, depth_first_search};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::calls::{MAX_INSTRUCTIONS, source_name};
use crate::prepare::library;
use crate::source::place;
use crate::vocabulary::Builtin;
use crate::{CallChain, Cause, Error};

/// A function with less work is always inlined: a call would cost as much as it does.
const MIN_WORK: u64 = 200;
/// How much work the further copies of a function may add. Inlined code runs faster, so this allows
/// for several seconds of compiling, unless the source says `noinline`.
const INLINED_WORK: u64 = 60_000;
const UNWANTED_WORK: u64 = 2_000;

#[derive(Default)]
pub struct Choice<'c> {
    /// Each with whether it is recursive.
    pub functions: Vec<(Value<'c>, bool)>,
    /// The kernel itself calls one of them from several places, and can hold it.
    pub is_kernel_host: bool,
}

/// The defined functions that a kernel reaches, with an edge for each call. The kernel comes first.
type CallGraph<'c> = DiGraph<Value<'c>, Value<'c>>;

/// What a function amounts to with all its calls inlined.
#[derive(Clone, Copy, Default)]
struct Summary<'c> {
    work: u64,
    /// An operation that must stay in its place among the work-items' other steps.
    anchor: Option<Value<'c>>,
}

pub fn choose<'c>(kernel: Value<'c>) -> Result<Choice<'c>, Error> {
    let graph = call_graph(kernel);
    // Callees come before their callers.
    let components = tarjan_scc(&graph);
    let summaries = summarize(&graph, &components);
    let cycle_entries = cycle_entries(&graph);
    let mut choice = Choice::default();
    let mut copies = vec![0_u64; graph.node_count()];
    copies[0] = 1;
    for component in components.iter().rev() {
        let is_cycle = component.iter().any(|node| cycle_entries.contains(node));
        for &node in component {
            let (function, Summary { work, anchor }) = (graph[node], summaries[node.index()]);
            if let Some(anchor) = anchor.filter(|_| is_cycle) {
                return Err(refusal(kernel, Cause::Recursion(source_name(function)), Some(anchor)));
            }
            let may_share = anchor.is_none() && library::is_own(function);
            let is_too_dear = may_share && is_too_dear(function, work, copies[node.index()]);
            if cycle_entries.contains(&node) || is_too_dear && !is_cycle {
                choice.functions.push((function, is_cycle));
            }
            choice.is_kernel_host |= is_too_dear && summaries[0].anchor.is_none();
            let own_copies = if is_cycle || is_too_dear { 1 } else { copies[node.index()] };
            for callee in graph.neighbors(node) {
                copies[callee.index()] = copies[callee.index()].saturating_add(own_copies);
            }
        }
    }
    Ok(choice)
}

fn is_too_dear(function: Value<'_>, work: u64, copies: u64) -> bool {
    // Code that was built without optimization says both.
    let is_unwanted = function.has_attribute(Slot::Function, "noinline")
        && !function.has_attribute(Slot::Function, "optnone");
    let allowed = if is_unwanted { UNWANTED_WORK } else { INLINED_WORK };
    work >= MIN_WORK && copies.saturating_sub(1).saturating_mul(work) > allowed
}

/// Each call of a function that is defined, with that function.
fn calls(function: Value<'_>) -> impl Iterator<Item = (Value<'_>, Value<'_>)> {
    let calls = function.instructions().filter_map(|call| Some((call, call.callee()?)));
    calls.filter(|(_, callee)| callee.kind() == ValueKind::Function && !callee.is_declaration())
}

fn call_graph(kernel: Value<'_>) -> CallGraph<'_> {
    let mut graph = CallGraph::new();
    let mut nodes = FxHashMap::from_iter([(kernel, graph.add_node(kernel))]);
    let mut next = 0;
    while next < graph.node_count() {
        let caller = NodeIndex::new(next);
        for (call, callee) in calls(graph[caller]) {
            let node = *nodes.entry(callee).or_insert_with(|| graph.add_node(callee));
            graph.add_edge(caller, node, call);
        }
        next += 1;
    }
    graph
}

/// Enough functions to break every cycle. The others of a cycle are inlined into these.
fn cycle_entries(graph: &CallGraph) -> FxHashSet<NodeIndex> {
    let mut entries = FxHashSet::default();
    depth_first_search(graph, [NodeIndex::new(0)], |event| {
        if let DfsEvent::BackEdge(_, entry) = event {
            entries.insert(entry);
        }
    });
    entries
}

fn summarize<'c>(graph: &CallGraph<'c>, components: &[Vec<NodeIndex>]) -> Vec<Summary<'c>> {
    let mut summaries = vec![Summary::default(); graph.node_count()];
    for component in components {
        let mut whole = Summary::default();
        for &node in component {
            for inst in graph[node].instructions() {
                whole.work = whole.work.saturating_add(is_work(inst).into());
                whole.anchor = whole.anchor.or(is_anchor(inst).then_some(inst));
            }
            for call in graph.edges(node) {
                let Summary { work, anchor } = summaries[call.target().index()];
                whole.work = whole.work.saturating_add(work);
                // The library has no lines to report, so the call of it stands in.
                let shown = |anchor| if place(anchor).is_some() { anchor } else { *call.weight() };
                whole.anchor = whole.anchor.or_else(|| anchor.map(shown));
            }
        }
        component.iter().for_each(|node| summaries[node.index()] = whole);
    }
    summaries
}

/// Code has not been simplified yet, so loads, stores and calls say little about its size.
fn is_work(inst: Value<'_>) -> bool {
    use Opcode::*;
    let integer = [Add, Sub, Mul, UDiv, SDiv, URem, SRem, Shl, LShr, AShr, Or, Xor, ICmp];
    let float = [FAdd, FSub, FMul, FDiv, FCmp];
    let is_fused = || inst.callee().is_some_and(|callee| callee.name().starts_with("llvm.fm"));
    inst.opcode().is_some_and(|it| integer.contains(&it) || float.contains(&it)) || is_fused()
}

fn is_anchor(inst: Value<'_>) -> bool {
    use Builtin::*;
    matches!(
        inst.callee().and_then(Builtin::of),
        Some(
            Barrier(..)
                | Collective(..)
                | Together
                | WarpMeet
                | Mark(_)
                | Slm(_)
                | LocalVariable
                | Descriptor
                | Sampler
                | SamplerMode
        )
    )
}

/// Refuses a function without recursion that inlining would make too large.
pub fn check_size(kernel: Value<'_>, function: Value<'_>) -> Result<(), Error> {
    let graph = call_graph(function);
    let mut sizes = vec![0_u64; graph.node_count()];
    for node in tarjan_scc(&graph).into_iter().flatten() {
        let own = graph[node].instructions().count() as u64;
        let inlined = graph.neighbors(node).map(|callee| sizes[callee.index()]);
        sizes[node.index()] = inlined.fold(own, u64::saturating_add);
    }
    let cause = Cause::Limit { what: "instructions after inlining", limit: MAX_INSTRUCTIONS };
    if sizes[0] > MAX_INSTRUCTIONS { Err(refusal(kernel, cause, None)) } else { Ok(()) }
}

fn refusal(kernel: Value<'_>, cause: Cause, at: Option<Value<'_>>) -> Error {
    let (kernel, place) = (source_name(kernel), at.and_then(place));
    Error::Kernel { kernel, cause, chain: CallChain::default(), place }
}
