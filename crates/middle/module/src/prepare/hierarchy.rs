//! Hierarchical kernels, in which the code at *group scope* runs once for a whole group.
//!
//! Every work-item runs that code, and computes the same values. What they must share becomes local
//! memory. Its effects are left to the first work-item, with barriers where the others could tell.

use lockstep_llvm::{Block, Builder, Module, Opcode, Predicate, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::item_parts::{self, Shared};
use super::{entry, local};
use crate::flow::reverse_postorder;
use crate::pointee::{Pointees, accessed_pointer};
use crate::vocabulary::{Builtin, Mark, PREFIX, intrinsic_name};
use crate::writers::{is_copy, is_lifetime, writers};
use crate::{ARGUMENT_ALIGN, Error};

/// Keeps a variable in memory while it is not known whether work-items share it.
const PIN: &str = "lockstep.pin";

/// Removes the marks from a kernel whose calls have been inlined.
pub fn lower(module: &mut Module<'_>) -> Result<(), Error> {
    if !calls(module, Mark::GroupScope).is_empty() && !group_scope(entry(module)).is_empty() {
        pin_shared_variables(module)?;
        let (kernel, shared) = (entry(module), share_pinned(module));
        item_parts::resolve(module, kernel, calls(module, Mark::ItemAddress), &shared);
        order_effects(module, kernel);
        if !shared.is_empty() {
            share_captures(module, kernel);
        }
    }
    for call in calls(module, Mark::ItemAddress) {
        call.replace_uses(call.operand(0));
        call.erase();
    }
    let marks = [Mark::GroupScope, Mark::ItemScope, Mark::ItemVariable];
    marks.into_iter().flat_map(|mark| calls(module, mark)).for_each(Value::erase);
    Ok(())
}

fn calls<'c>(module: &'c Module<'c>, mark: Mark) -> Vec<Value<'c>> {
    let functions = module.functions().filter(|&f| Builtin::of(f) == Some(Builtin::Mark(mark)));
    functions.flat_map(Value::users).collect()
}

/// The instructions at group scope, with the marks that lead into it and out of it.
fn group_scope(kernel: Value<'_>) -> FxHashSet<Value<'_>> {
    let (mut depths, mut found) = (FxHashMap::<Block, i32>::default(), FxHashSet::default());
    for block in reverse_postorder(kernel) {
        let mut depth = depths.get(&block).copied().unwrap_or(1);
        for inst in block.instructions() {
            let before = depth;
            match inst.callee().and_then(Builtin::of) {
                Some(Builtin::Mark(Mark::GroupScope)) => depth -= 1,
                Some(Builtin::Mark(Mark::ItemScope)) => depth += 1,
                _ => {}
            }
            found.extend((before.min(depth) == 0).then_some(inst));
        }
        depths.extend(block.successors().map(|next| (next, depth)));
    }
    found
}

/// A variable of group scope may stay private if only that scope writes it. Each one that does
/// goes into registers, which may reveal the writers of those whose address it held.
fn pin_shared_variables(module: &mut Module<'_>) -> Result<(), Error> {
    let kernel = entry(module);
    let scope = group_scope(kernel);
    for variable in kernel.instructions().filter(|inst| inst.is(Opcode::Alloca)) {
        if variable.users().into_iter().any(|user| scope.contains(&user) && !is_lifetime(user)) {
            Builder::before(variable.block().terminator()).call(pin(module), &[variable]);
        }
    }
    loop {
        module.run_passes("function(sroa<preserve-cfg>)", None)?;
        let released = pins_of_private_variables(module);
        if released.is_empty() {
            return Ok(());
        }
        released.into_iter().for_each(Value::erase);
    }
}

fn pin<'c>(module: &'c Module<'c>) -> Value<'c> {
    let context = module.context();
    module.declare(PIN, context.void().function(&[context.pointer(0)]))
}

fn pins_of_private_variables<'c>(module: &'c Module<'c>) -> Vec<Value<'c>> {
    let kernel = entry(module);
    let (scope, pointees) = (group_scope(kernel), Pointees::new(kernel));
    let marks = calls(module, Mark::ItemVariable);
    let own: Vec<_> = marks.iter().filter_map(|mark| pointees.of(mark.operand(0)).root).collect();
    let stays_private = |&pinning: &Value<'c>| {
        let variable = pinning.operand(0);
        let is_harmless = |writer: Value<'c>| {
            let fills = match writer.opcode() {
                Some(Opcode::Store) => !may_point_to(writer.operand(0), variable),
                _ => is_transfer(writer),
            };
            let is_own =
                writer.callee().and_then(Builtin::of) == Some(Builtin::Mark(Mark::ItemAddress));
            writer == pinning || is_own || is_lifetime(writer) || fills && scope.contains(&writer)
        };
        own.contains(&variable) || writers(variable).into_iter().all(is_harmless)
    };
    pin(module).users().into_iter().filter(stays_private).collect()
}

/// Moves the variables that are still pinned to local memory.
fn share_pinned<'c>(module: &'c Module<'c>) -> Vec<Shared<'c>> {
    let mut shared = Vec::new();
    for pinning in pin(module).users() {
        let variable = pinning.operand(0);
        pinning.erase();
        variable.users().into_iter().filter(|&user| is_lifetime(user)).for_each(Value::erase);
        let ty = variable.allocated_type().array(variable.operand(0).as_unsigned().unwrap_or(1));
        let address = local::add_variable(module, &variable.name(), ty, variable.align());
        variable.replace_uses(address);
        shared.push(Shared { address, twin: variable, size: module.layout().size(ty) });
    }
    shared
}

/// Whether a value is computed from a variable's address. One that comes out of memory counts where
/// it was stored.
fn may_point_to<'c>(value: Value<'c>, variable: Value<'c>) -> bool {
    let (mut pending, mut seen) = (vec![value], FxHashSet::default());
    while let Some(value) = pending.pop() {
        if value == variable {
            return true;
        }
        let passes_on = [Opcode::Select, Opcode::Phi, Opcode::ElementPtr, Opcode::SpaceCast];
        if passes_on.iter().any(|&opcode| value.is(opcode)) && seen.insert(value) {
            pending.extend(value.operands());
        }
    }
    false
}

/// Captures whose address is stored get a copy, which would be each work-item's own. But a shared
/// variable may hold that address, so here the group has one copy.
fn share_captures<'c>(module: &'c Module<'c>, kernel: Value<'c>) {
    for (index, captures) in (0..).zip(kernel.params()) {
        let Some(ty) = kernel.by_value_type(index) else { continue };
        let start = kernel.instructions().find(|inst| !inst.is(Opcode::Alloca));
        let Some(start) = start.filter(|_| !writers(captures).is_empty()) else { continue };
        let align = kernel.param_align(index).unwrap_or(1);
        let copy = local::add_variable(module, "captures", ty, align);
        captures.replace_uses(copy.cast_space(captures.ty()));
        let b = Builder::before(start);
        let size = module.context().int(64).constant(module.layout().size(ty) as i64);
        let copying = b.copy(copy, captures, size, align.min(ARGUMENT_ALIGN));
        barrier(module, &b);
        leave_to_first(module, copying);
    }
}

fn is_transfer(inst: Value<'_>) -> bool {
    is_copy(inst) || inst.callee().and_then(intrinsic_name).is_some_and(|name| name == "memset")
}

/// What group scope has done to shared memory since the last barrier.
#[derive(Clone, Copy, Default, PartialEq)]
struct Pending {
    read: bool,
    written: bool,
}

fn order_effects<'c>(module: &'c Module<'c>, kernel: Value<'c>) {
    let (scope, pointees) = (group_scope(kernel), Pointees::new(kernel));
    let is_shared = |pointer: Value<'c>| {
        let pointee = pointees.of(pointer);
        !matches!(pointee.space, lockstep_ir::Space::Private | lockstep_ir::Space::Constant)
    };
    let has_effect = |inst: Value<'c>| match accessed_pointer(inst) {
        Some(pointer) => {
            let only_reads =
                inst.is(Opcode::Load) && !inst.is_volatile() && inst.ordering().is_none();
            is_shared(pointer) && !only_reads
        }
        None if is_transfer(inst) => is_shared(inst.operand(0)),
        None => matches!(inst.callee().and_then(Builtin::of), Some(Builtin::Host(_))),
    };
    let reads = |inst: Value<'c>| {
        inst.is(Opcode::Load) && is_shared(inst.operand(0))
            || is_copy(inst) && is_shared(inst.operand(1))
    };

    let (mut barriers, mut effects) = (Vec::new(), Vec::new());
    let mut at_start = FxHashMap::<Block, Pending>::default();
    let mut changed = true;
    while std::mem::take(&mut changed) {
        (barriers, effects) = (Vec::new(), Vec::new());
        for block in reverse_postorder(kernel) {
            let mut pending = at_start.get(&block).copied().unwrap_or_default();
            for inst in block.instructions().filter(|inst| scope.contains(inst)) {
                let (waits, then) = match inst.callee().and_then(Builtin::of) {
                    Some(Builtin::Mark(Mark::ItemScope)) => {
                        (pending != Pending::default(), Pending::default())
                    }
                    Some(Builtin::Mark(Mark::GroupScope)) => (true, Pending::default()),
                    _ if has_effect(inst) => {
                        effects.push(inst);
                        (pending.read, Pending { read: false, written: true })
                    }
                    _ if reads(inst) => (pending.written, Pending { read: true, written: false }),
                    _ => continue,
                };
                barriers.extend(waits.then_some(inst));
                // A result is handed round through a barrier of its own, and then read.
                pending = if then.written && inst.is_used() {
                    Pending { read: true, written: false }
                } else {
                    then
                };
            }
            for next in block.successors() {
                let known = at_start.entry(next).or_default();
                let joined = Pending {
                    read: known.read | pending.read,
                    written: known.written | pending.written,
                };
                changed |= std::mem::replace(known, joined) != joined;
            }
        }
    }
    barriers.into_iter().for_each(|inst| barrier(module, &Builder::before(inst)));
    effects.into_iter().for_each(|inst| leave_to_first(module, inst));
}

fn barrier<'c>(module: &'c Module<'c>, b: &Builder<'c>) {
    let ty = module.context().void().function(&[]);
    b.call(module.declare(&format!("{PREFIX}group_barrier"), ty), &[]);
}

fn leave_to_first<'c>(module: &'c Module<'c>, inst: Value<'c>) {
    let Some(next) = inst.next() else { return };
    let mut last = inst;
    if inst.is_used() {
        let (b, align) = (Builder::before(next), module.layout().align(inst.ty()));
        let slot = local::add_variable(module, "result", inst.ty(), align);
        barrier(module, &b);
        inst.replace_uses(b.load(inst.ty(), slot, align));
        Builder::before(inst.next().unwrap_or(next)).store(inst, slot, align);
        last = inst.next().unwrap_or(inst);
    }
    let (b, long) = (Builder::before(inst), module.context().int(64));
    let is_first = [0, 1, 2].map(|dim| {
        let id =
            b.call(module.declare(&format!("{PREFIX}local_id_{dim}"), long.function(&[])), &[]);
        b.compare(Predicate::Eq, id, long.zero())
    });
    let row = b.binary(Opcode::And, is_first[1], is_first[2]);
    inst.run_only_if(last, b.binary(Opcode::And, is_first[0], row));
}
