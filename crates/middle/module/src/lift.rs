//! Lifts a simplified kernel from LLVM IR to the kernel IR.
//!
//! An aggregate becomes its scalar and vector leaves, a phi the parameters of its block, and an
//! undefined value zero. Constants, arguments and the addresses of objects are made on first use,
//! at the start of the function.

mod arguments;
mod floats;
mod instruction;
mod integers;
mod intrinsic;
mod live;
mod memory;
mod operand;
mod transfer;

use std::ops::Range;

use lockstep_ir::{self as ir, Builder, Edge, Function, Location};
use lockstep_llvm::{Block, Module, Opcode, SourceFrame, Value};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::flow::reverse_postorder;
use crate::pointee::Pointees;
use crate::source::{is_users, place, user_frame};
use crate::{CallChain, Cause, Error, Signature};

/// The odds that `__builtin_expect` gives.
const RARE: u64 = 2000;
/// What Clang gives the recovery of a complex product, and less than a probability of zero.
const EXCEPTIONAL: u64 = 1_000_000;

/// The parts of one LLVM value.
type Leaves = SmallVec<[ir::Value; 2]>;

type Result<T> = std::result::Result<T, Cause>;

struct Lifter<'a, 'c> {
    module: &'a Module<'c>,
    b: Builder<'a>,
    /// All of the kernel but its function.
    kernel: &'a mut ir::Kernel,
    params: FxHashMap<Value<'c>, Parameter>,
    pointees: Pointees<'c>,
    /// The private objects that repeat these bytes of the argument block.
    mirrors: FxHashMap<Value<'c>, Range<u32>>,
    mirror_fills: FxHashSet<Value<'c>>,
    live: FxHashSet<Value<'c>>,
    values: FxHashMap<Value<'c>, Leaves>,
    blocks: FxHashMap<Block<'c>, ir::Block>,
    files: FxHashMap<[&'c [u8]; 2], ir::File>,
    /// Absent unless a debugger is to see them.
    calls: Option<FxHashMap<ir::CallData, ir::Call>>,
}

/// A parameter of the kernel.
#[derive(Clone, Copy)]
struct Parameter {
    offset: u32,
    size: u32,
    align: u32,
    is_local: bool,
    /// It points to its own bytes in the argument block.
    is_by_value: bool,
}

pub fn lift<'c>(
    module: &'c Module<'c>,
    source: Value<'c>,
    signature: &Signature,
    keeps_calls: bool,
) -> std::result::Result<ir::Kernel, Error> {
    let mut kernel = ir::Kernel {
        name: signature.name.clone(),
        sub_group_size: signature.sub_group_size,
        is_explicit: signature.is_explicit,
        flushes_denormals: signature.flushes_denormals,
        ..ir::Kernel::default()
    };
    let mut function = Function::default();
    let order = reverse_postorder(source);
    let params =
        (0..).zip(source.params()).zip(&signature.params).map(|((index, value), param)| {
            let is_local = param.kind == crate::ParamKind::Local;
            let is_by_value =
                param.kind == crate::ParamKind::Image || source.by_value_type(index).is_some();
            let (offset, size, align) = (param.offset, param.size, param.align());
            (value, Parameter { offset, size, align, is_local, is_by_value })
        });
    let mut lifter = Lifter {
        module,
        blocks: order.iter().map(|&block| (block, function.add_block())).collect(),
        b: Builder::new(&mut function, Function::ENTRY),
        kernel: &mut kernel,
        params: params.collect(),
        pointees: Pointees::new(source),
        mirrors: FxHashMap::default(),
        mirror_fills: FxHashSet::default(),
        live: FxHashSet::default(),
        values: FxHashMap::default(),
        files: FxHashMap::default(),
        calls: keeps_calls.then(FxHashMap::default),
    };
    lifter.find_mirrors(source, signature.argument_bytes);
    lifter.find_live(&order);
    let first = lifter.blocks[&order[0]];
    lifter.lift_blocks(&order).map_err(|(inst, cause)| Error::Kernel {
        kernel: signature.name.clone(),
        cause,
        chain: CallChain::default(),
        place: place(inst),
    })?;

    // The entry block has been collecting what is made on first use.
    let first = std::mem::take(&mut function[first]);
    function[Function::ENTRY].insts.extend(first.insts);
    function[Function::ENTRY].terminator = first.terminator;
    Ok(ir::Kernel { function, ..kernel })
}

impl<'c> Lifter<'_, 'c> {
    fn lift_blocks(&mut self, order: &[Block<'c>]) -> std::result::Result<(), (Value<'c>, Cause)> {
        for phi in order.iter().flat_map(|&block| phis(block)) {
            if self.live.contains(&phi) {
                self.add_params(phi).map_err(|cause| (phi, cause))?;
            }
        }
        for block in order {
            self.b.block = self.blocks[block];
            for inst in block.instructions() {
                if self.live.contains(&inst) {
                    self.lift_instruction(inst).map_err(|cause| (inst, cause))?;
                }
            }
        }
        Ok(())
    }

    fn add_params(&mut self, phi: Value<'c>) -> Result<()> {
        let block = self.blocks[&phi.block()];
        let types = self.leaf_types(phi.ty())?;
        let params = types.iter().map(|leaf| self.b.function.add_param(block, leaf.ty)).collect();
        self.name(phi, &params);
        self.values.insert(phi, params);
        Ok(())
    }

    fn lift_instruction(&mut self, inst: Value<'c>) -> Result<()> {
        self.b.location = self.location(inst);
        match inst.opcode() {
            // A block returns unless it is told otherwise, and an `alloca` is made on first use.
            Some(Opcode::Phi | Opcode::Alloca | Opcode::Return | Opcode::Unreachable) => {}
            Some(Opcode::Branch) => self.branch(inst)?,
            _ => {
                let leaves = self.operation(inst)?;
                self.values.insert(inst, leaves);
            }
        }
        Ok(())
    }

    fn branch(&mut self, branch: Value<'c>) -> Result<()> {
        let from = branch.block();
        let mut edges =
            from.successors().map(|to| self.edge(from, to)).collect::<Result<Vec<_>>>()?;
        match (edges.pop(), edges.pop()) {
            (Some(otherwise), Some(then)) if then != otherwise => {
                let condition = self.value(branch.operand(0))?;
                let weights = branch.metadata(self.module.context().metadata_kind("prof"));
                let weights =
                    weights.into_iter().flat_map(Value::items).filter_map(Value::as_unsigned);
                if let [taken, other] = weights.collect::<Vec<_>>()[..] {
                    for (edge, own, rest) in [(&then, taken, other), (&otherwise, other, taken)] {
                        // A loop that seldom repeats is not one that seldom runs.
                        let repeats = edge.target == self.b.block
                            || self.b.function[edge.target].terminator != ir::Terminator::Return;
                        let odds = match rest / own.max(1) {
                            _ if repeats => continue,
                            EXCEPTIONAL.. => ir::Odds::Exceptional,
                            RARE.. => ir::Odds::Rare,
                            _ => continue,
                        };
                        self.b.function[edge.target].odds = odds;
                    }
                }
                self.b.branch(condition, then, otherwise);
            }
            (Some(only), _) => self.b.jump(only),
            (None, _) => {}
        }
        Ok(())
    }

    fn edge(&mut self, from: Block<'c>, to: Block<'c>) -> Result<Edge> {
        let mut args = Vec::new();
        for phi in phis(to) {
            let passed = phi.incoming().find(|&(_, block)| block == from);
            if let Some((value, _)) = passed.filter(|_| self.live.contains(&phi)) {
                args.extend(self.leaves(value)?);
            }
        }
        Ok(Edge { target: self.blocks[&to], args })
    }

    fn location(&mut self, inst: Value<'c>) -> Option<Location> {
        let plain = self.plain_location(user_frame(inst)?);
        let Some(mut known) = self.calls.take() else { return Some(plain) };
        let mut frames: Vec<_> = inst.source_frames().zip(inst.source_functions()).collect();
        frames.retain(|(frame, _)| frame.line != 0 && is_users(frame));
        let mut caller = None;
        for (frame, function) in frames.into_iter().rev() {
            let place = self.plain_location(frame);
            let data = ir::CallData { function, file: place.file, caller };
            let call =
                *known.entry(data).or_insert_with_key(|it| self.kernel.calls.push(it.clone()));
            caller = Some(Location { call: Some(call), ..place });
        }
        self.calls = Some(known);
        caller.or(Some(plain))
    }

    fn plain_location(&mut self, frame: SourceFrame<'c>) -> Location {
        let add = || self.kernel.files.push(frame.path());
        let file = *self.files.entry([frame.folder, frame.file]).or_insert_with(add);
        Location { file, line: frame.line, column: frame.column, call: None }
    }

    fn name(&mut self, source: Value<'c>, leaves: &Leaves) {
        let name = variable_name(&source.name());
        if let ([leaf], false) = (&leaves[..], name.is_empty()) {
            self.b.function.names.insert(*leaf, name);
        }
    }
}

fn phis(block: Block<'_>) -> impl Iterator<Item = Value<'_>> {
    block.instructions().take_while(|inst| inst.is(Opcode::Phi))
}

/// LLVM names what it derives from a variable by adding suffixes after a dot.
fn variable_name(symbol: &str) -> String {
    let name = crate::readable(symbol.split('.').next().unwrap_or_default());
    name.rsplit("::").next().unwrap_or_default().into()
}
