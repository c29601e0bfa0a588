//! Lowers CUDA's `_sync` functions, at which the lanes of a mask meet wherever each of them calls one.
//!
//! Nearly always they come to the same call together, and it is a plain function of the sub-group.
//! Where `hazards` cannot prove that, every call goes through one `hub`.

mod divergence;
mod hazards;
mod hub;

use lockstep_ir::{Scope, WHOLE_WARPS_PREFIX};
use lockstep_llvm::{Builder, Module, Opcode, Value};

use super::entry;
use crate::Error;
use crate::vocabulary::{Builtin, PREFIX};

/// The kinds of meeting, as `include/cuda/detail/warp.hpp` has them. All others are shuffles.
const SYNC: u64 = 0;
const BALLOT: u64 = 1;

pub fn lower(module: &mut Module<'_>, symbol: &str) -> Result<(), Error> {
    if !entry(module).instructions().any(is_meeting) {
        return Ok(());
    }
    // The checker needs the variables that are left in the kernel itself.
    let mut simplified = module.clone();
    simplified.run_passes("function(sroa,sccp,early-cse,instsimplify,simplifycfg)", None)?;
    if hazards::may_meet_apart(entry(&simplified), symbol.starts_with(WHOLE_WARPS_PREFIX)) {
        return hub::route(module);
    }
    let meetings: Vec<_> = entry(module).instructions().filter(|&it| is_meeting(it)).collect();
    meetings.into_iter().for_each(|call| meet_in_place(module, call));
    Ok(())
}

fn builtin(inst: Value<'_>) -> Option<Builtin> {
    inst.callee().and_then(Builtin::of)
}

fn is_meeting(inst: Value<'_>) -> bool {
    builtin(inst) == Some(Builtin::WarpMeet)
}

fn is_barrier(inst: Value<'_>) -> bool {
    matches!(builtin(inst), Some(Builtin::Barrier(Scope::Group, _)))
}

fn meet_in_place<'c>(module: &'c Module<'c>, call: Value<'c>) {
    let (context, b) = (module.context(), Builder::before(call));
    let (int, [mask, value, lane]) = (call.ty(), [1, 2, 3].map(|index| call.operand(index)));
    let declare = |name: &str, ty| module.declare(&format!("{PREFIX}sub_group_{name}"), ty);
    call.replace_uses(match call.operand(0).as_unsigned() {
        Some(SYNC) => {
            b.call(declare("barrier", context.void().function(&[])), &[]);
            int.zero()
        }
        Some(BALLOT) => {
            let votes = b.call(declare("ballot", context.int(64).function(&[int])), &[value]);
            b.binary(Opcode::And, b.resize(votes, int, false), mask)
        }
        _ => b.call(declare("shuffle_i32", int.function(&[int, int])), &[value, lane]),
    });
    call.erase();
}
