//! Lays out an ESIMD kernel's shared local memory, once its calls are inlined.
//!
//! What `slm_init` asks for comes first, and allocators are a stack above it. A kernel with
//! neither has the memory of its local accessors.

use lockstep_llvm::{Builder, Module, Opcode, Value};
use rustc_hash::FxHashMap;

use super::{entry, local};
use crate::flow::reverse_postorder;
use crate::pointee::Pointees;
use crate::vocabulary::{Builtin, Slm};
use crate::{ARGUMENT_ALIGN, CallChain, Cause, Error, source};

pub fn place(module: &mut Module<'_>, name: &str) -> Result<(), Error> {
    if !module.functions().any(|function| matches!(Builtin::of(function), Some(Builtin::Slm(_)))) {
        return Ok(());
    }
    // A size may still be a load from a specialization constant.
    module.run_passes("function(instsimplify,unreachableblockelim)", None)?;
    let kernel = entry(module);
    let reserved = reserve(kernel).map_err(|call| Error::Kernel {
        kernel: name.into(),
        cause: Cause::DynamicSlm,
        chain: CallChain::default(),
        place: source::place(call),
    })?;

    let (context, accessors) = (module.context(), kernel.params().last().filter(local::is_local));
    let own = (reserved > 0 || accessors.is_none()).then(|| {
        local::add_variable(module, "slm", context.int(8).array(reserved), ARGUMENT_ALIGN)
    });
    let pointees = Pointees::new(kernel);
    let takes_address = |inst: Value<'_>| {
        inst.is(Opcode::PtrToInt) && pointees.of(inst.operand(0)).root == accessors
    };
    let offsets_are_addresses = own.is_none() && kernel.instructions().any(takes_address);
    for (call, request) in requests(kernel.instructions()) {
        let b = Builder::before(call);
        let given = || accessors.map(|param| b.cast(Opcode::SpaceCast, param, context.pointer(0)));
        match (request, own.or_else(given)) {
            (Slm::Start, Some(start)) => call.replace_uses(start),
            (Slm::Origin, Some(start)) if offsets_are_addresses => {
                call.replace_uses(b.cast(Opcode::PtrToInt, start, call.ty()));
            }
            (Slm::Origin, _) => call.replace_uses(call.ty().zero()),
            _ => {}
        }
        call.erase();
    }
    Ok(())
}

fn requests<'c>(
    instructions: impl Iterator<Item = Value<'c>>,
) -> impl Iterator<Item = (Value<'c>, Slm)> {
    instructions.filter_map(|inst| match Builtin::of(inst.callee()?)? {
        Builtin::Slm(request) => Some((inst, request)),
        _ => None,
    })
}

/// Gives each allocator its offset, and answers the most that is in use at once. Fails with a call
/// whose size is not a constant.
fn reserve(kernel: Value<'_>) -> Result<u64, Value<'_>> {
    let mut base = 0;
    for (call, _) in requests(kernel.instructions()).filter(|&(_, it)| it == Slm::Init) {
        base = call.operand(0).as_unsigned().ok_or(call)?.max(base);
    }
    let (mut most, mut tops) = (base, FxHashMap::default());
    for block in reverse_postorder(kernel) {
        let mut top = tops.get(&block).copied().unwrap_or(base);
        for (call, request) in requests(block.instructions()) {
            let size = || call.operand(0).as_unsigned().ok_or(call);
            match request {
                Slm::Push => {
                    call.replace_uses(call.ty().constant(top as i64));
                    top += size()?;
                    most = most.max(top);
                }
                Slm::Pop => top = top.saturating_sub(size()?).max(base),
                _ => {}
            }
        }
        // Where ways meet, as those of a `break` and its cleanups do, the higher one is safe.
        for next in block.successors() {
            tops.entry(next).and_modify(|known| *known = top.max(*known)).or_insert(top);
        }
    }
    Ok(most)
}
