//! What a kernel's atomics, fences and barriers order.

use lockstep_ir::{AtomicOp, CastOp, Function, Note, Op, Scope, Value, reverse_postorder};
use lockstep_passes::{instructions, used_values};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::site::Ordering;

pub struct Survey {
    /// Those of the atomics and fences.
    orderings: FxHashMap<Value, Ordering>,
    /// The barriers that promise order in only some memory: whether in local, and whether in global.
    fenced: FxHashMap<Value, [bool; 2]>,
    /// The atomics that pay no heed to what was in memory.
    overwriting: FxHashSet<Value>,
    pub signals_host: bool,
    pub has_copies: bool,
}

impl Survey {
    pub fn new(function: &Function) -> Self {
        let is_used = used_values(function);
        let mut survey = Self {
            orderings: guesses(function)
                .into_iter()
                .map(|load| (load, Ordering::default()))
                .collect(),
            fenced: fenced_barriers(function),
            overwriting: FxHashSet::default(),
            signals_host: false,
            has_copies: instructions(function).any(|it| function[it].op == Op::Note(Note::Copy)),
        };
        for value in instructions(function) {
            let (op, order, scope) = match function[value].op {
                Op::Atomic(op, _, order, scope) => (Some(op), order, scope),
                Op::Fence(scope, order) => (None, order, scope),
                _ => continue,
            };
            // OpenCL 1 has no way to acquire, so its programs go by what an update answers.
            let is_heeded = op != Some(AtomicOp::Load) && is_used[value];
            use lockstep_ir::Ordering::{Acquire, Relaxed, Release};
            let ordering = Ordering {
                acquires: !matches!(order, Relaxed | Release) && op != Some(AtomicOp::Store)
                    || is_heeded,
                releases: !matches!(order, Relaxed | Acquire) && op != Some(AtomicOp::Load),
                is_wide: scope >= Scope::Device,
            };
            survey.orderings.insert(value, ordering);
            survey.signals_host |= scope == Scope::System;
            if matches!(op, Some(AtomicOp::Store | AtomicOp::Exchange)) && !is_used[value] {
                survey.overwriting.insert(value);
            }
        }
        survey
    }

    /// Absent for a plain access.
    pub fn ordering(&self, value: Value) -> Option<Ordering> {
        self.orderings.get(&value).copied()
    }

    pub fn orderings(&self) -> impl Iterator<Item = &Ordering> {
        self.orderings.values()
    }

    pub fn synchronizes(&self) -> bool {
        self.orderings().any(|it| it.acquires) && self.orderings().any(|it| it.releases)
    }

    pub fn overwrites(&self, atomic: Value) -> bool {
        self.overwriting.contains(&atomic)
    }

    /// Whether a barrier or a collective orders local memory, and whether global memory.
    pub fn orders(&self, meeting: Value) -> [bool; 2] {
        self.fenced.get(&meeting).copied().unwrap_or([true; 2])
    }
}

fn fenced_barriers(function: &Function) -> FxHashMap<Value, [bool; 2]> {
    let mut fenced = FxHashMap::default();
    for block in reverse_postorder(function) {
        let mut spaces = None;
        for &value in &function[block].insts {
            match function[value].op {
                Op::Note(Note::Fenced) => spaces = function.as_constant(function[value].args[0]),
                Op::Barrier(..) => {
                    fenced
                        .extend(spaces.take().map(|bits| (value, [bits & 1 != 0, bits & 2 != 0])));
                }
                _ => {}
            }
        }
    }
    fenced
}

/// The plain loads that tell a compare-and-swap what to expect. If one is stale, that only fails.
fn guesses(function: &Function) -> Vec<Value> {
    let mut passed = FxHashMap::<Value, Vec<Value>>::default();
    for block in reverse_postorder(function) {
        for edge in function[block].terminator.edges() {
            for (&param, &arg) in function[edge.target].params.iter().zip(&edge.args) {
                passed.entry(param).or_default().push(arg);
            }
        }
    }
    let swaps = instructions(function)
        .filter(|&value| matches!(function[value].op, Op::Atomic(AtomicOp::CompareExchange, ..)));
    let mut pending: Vec<_> = swaps.map(|swap| function[swap].args[1]).collect();
    let (mut seen, mut loads) = (FxHashSet::default(), Vec::new());
    while let Some(value) = pending.pop() {
        match function[value].op {
            _ if !seen.insert(value) => {}
            Op::Load(_) => loads.push(value),
            Op::Param => pending.extend(passed.get(&value).into_iter().flatten()),
            Op::Cast(CastOp::Bitcast | CastOp::PtrToInt | CastOp::IntToPtr) => {
                pending.push(function[value].args[0]);
            }
            Op::Select => pending.extend(&function[value].args[1..]),
            _ => {}
        }
    }
    loads
}
