//! The stage `wrap`: writes the group function, with the loops over groups and tiles around the bodies.
//!
//! ```text
//! for each group:
//!     region 0:  for each tile:  fast body, or else the narrow one for each of its vectors
//!                if any work-item waits for region 1, go there
//!     region 1:  for each tile:  ...
//! ```

mod environment;
mod inline;
mod tiles;

use cranelift_entity::EntityRef;
use lockstep_ir::{Block, Builder, Function, Op, Ordering, Scope, Type, Variable};
use lockstep_passes::promote::promote_variables;
use lockstep_passes::tidy::tidy;

use self::environment::Environment;
use self::tiles::RegionLoops;
use crate::control::counted;
use crate::expand::{MEMO_BYTES, forget_memos};
use crate::plan::Plan;
use crate::vectors::reduce;

/// `bodies` has the code of each of the plan's bodies.
pub fn wrap(plan: &Plan, bodies: &[Function]) -> Function {
    let mut function = Function { variables: plan.variables.types.clone(), ..Function::default() };
    let [context, scratch, first, end] = [Type::PTR, Type::PTR, Type::I64, Type::I64]
        .map(|ty| function.add_param(Function::ENTRY, ty));
    let mut b = Builder::new(&mut function, Function::ENTRY);
    let memos = &plan.offsets.memos;
    if let Some((&lowest, &highest)) = memos.values().min().zip(memos.values().max()) {
        let is_fresh = environment::is_fresh(&mut b, context);
        let ready = b.function.add_block();
        b.require(is_fresh, ready);
        forget_memos(&mut b, scratch, lowest..highest + MEMO_BYTES);
        b.jump(ready);
        b.block = ready;
    }

    let mut environment = Environment::load(&mut b, plan, bodies, context, scratch);
    let cursor = environment.start_at(&mut b, first);
    counted(&mut b, first, end, 1, |b, _| {
        environment.enter_group(b, &cursor, plan.setting.layout);
        run_regions(b, plan, bodies, &environment);
        environment.advance(b, &cursor);
    });
    if !plan.setting.layout.facts.streamed_buffers.is_empty() {
        b.emit(Op::Fence(Scope::Device, Ordering::Sequential), Type::VOID, &[]);
    }

    promote_variables(&mut function, Variable::new(0));
    function.variables.clear();
    tidy(&mut function);
    function
}

/// Runs each region for the whole group, and then one that its work-items wait for.
fn run_regions(b: &mut Builder, plan: &Plan, bodies: &[Function], environment: &Environment) {
    let regions = plan.setting.regions;
    let starts: Vec<Block> = regions.list.iter().map(|_| b.function.add_block()).collect();
    let resume_any = |b: &mut Builder, candidates: &mut dyn Iterator<Item = usize>| {
        for next in candidates {
            let waits = b.get(plan.variables.pending[next]);
            let rest = b.function.add_block();
            b.branch(waits, starts[next], rest);
            b.block = rest;
        }
    };
    let stragglers = b.function.add_block();
    for index in 0..regions.list.len() {
        reset(b, plan, index);
    }
    b.jump(starts[0]);

    let pauses = regions.list.iter().filter(|region| region.resumes.is_some()).count();
    for (index, region) in regions.list.iter().enumerate() {
        b.block = starts[index];
        finish_reduction(b, plan, index);
        reset(b, plan, index);
        RegionLoops::new(b, plan, bodies, environment, index).run(b);
        match pauses {
            0 => resume_any(b, &mut region.exits().map(|(_, next)| next)),
            // The pauses take turns, and none may be left when a barrier opens.
            _ => resume_any(b, &mut (index + 1..=pauses)),
        }
        b.jump(stragglers);
    }

    b.block = stragglers;
    if !regions.converges {
        // Those that have paused come first. Barriers that really diverge open all the same.
        resume_any(b, &mut (1..regions.list.len()));
    }
}

/// Gives a region the result of the reduction that leads to it.
fn finish_reduction(b: &mut Builder, plan: &Plan, region: usize) {
    if let Some(after) = plan.setting.regions.list[region].after
        && let Some((slot, total)) = after.result.zip(plan.variables.totals[region])
    {
        let total = b.get(total);
        let result = reduce(b, after.op, total);
        b.set(slot, result);
    }
}

/// Notes that no work-item waits for a region.
fn reset(b: &mut Builder, plan: &Plan, region: usize) {
    let no = b.int(Type::BOOL, 0);
    b.set(plan.variables.pending[region], no);
    let after = plan.setting.regions.list[region].after;
    if let Some((total, after)) = plan.variables.totals[region].zip(after) {
        let start = b.identity(after.op, b.function.variables[total]);
        b.set(total, start);
    }
}
