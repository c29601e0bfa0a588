//! Compiles a function once where inlining it is impossible or too dear.
//!
//! A *subroutine* has one copy of its code within another function, its *host*. A call stores the
//! arguments and its own number, and jumps; the return is a switch on that number:
//!
//! ```text
//! a = f(x)            argument = x; caller = 0; goto f
//! b = f(a)     =>  0: argument = result; caller = 1; goto f
//!                  1: b = result ...
//!                  f: result = ...argument...; switch caller
//! ```
//!
//! What is left is ordinary control flow, which the vectorizer, the checker, the interpreter and GPUs
//! all take as it is. Work-items may pass it out of step, so a host holds nothing that they must
//! reach together. A kernel that does is no host, and calls small hosts that are inlined.

mod choice;
mod frames;
mod hosting;

use lockstep_llvm::{Builder, Linkage, Module, Value};
use rustc_hash::FxHashSet;

pub use self::choice::check_size;
use self::hosting::Host;
use super::{Purpose, convergence, inline, library};
use crate::Error;

/// The stack of a work-item that recurses. A GPU reserves one for each thread that it can hold.
const STACK_BYTES: u64 = 64 << 10;
const GPU_STACK_BYTES: u64 = 4 << 10;

/// A function that is not inlined.
pub struct Subroutine<'c> {
    body: Value<'c>,
    /// The declaration that calls name until they become jumps.
    name: Value<'c>,
    /// It may call itself, so its variables lie on the stack.
    is_recursive: bool,
    frame: frames::Frame,
}

/// Leaves a kernel without recursion, and says whether it needed subroutines. `own` are the functions
/// that are not the library's.
pub fn lower<'c>(
    module: &Module<'c>,
    kernel: Value<'c>,
    own: &FxHashSet<Value<'c>>,
    purpose: Purpose,
) -> Result<bool, Error> {
    let choice = choice::choose(kernel, own)?;
    if choice.functions.is_empty() {
        return Ok(false);
    }
    let mut subroutines: Vec<_> =
        choice.functions.iter().map(|&it| set_apart(module, it)).collect();
    let bodies: FxHashSet<_> = subroutines.iter().map(|it| it.body).collect();
    bodies.iter().chain([&kernel]).try_for_each(|&function| check_size(kernel, function))?;
    bodies.iter().for_each(|body| body.set_linkage(Linkage::Exported));
    inline(module, |it| !library::is_shared(it))?;

    let names: FxHashSet<_> = subroutines.iter().map(|it| it.name).collect();
    for subroutine in &mut subroutines {
        convergence::allow_undefined(module, subroutine.body);
        if subroutine.is_recursive {
            subroutine.frame = frames::move_to_stack(module, subroutine.body, &names)?;
        } else {
            frames::spill_to_variables(module, subroutine.body, &names);
        }
    }
    let hosts = if choice.is_kernel_host {
        frames::spill_to_variables(module, kernel, &names);
        vec![kernel]
    } else {
        subroutines.iter().filter_map(|it| wrap(module, kernel, it)).collect()
    };
    let hosts: Vec<_> = hosts.into_iter().map(|it| Host::new(module, it, &subroutines)).collect();
    bodies.iter().for_each(|body| body.set_linkage(Linkage::Internal));
    inline(module, |it| bodies.contains(&it))?;
    let stack_bytes =
        if matches!(purpose, Purpose::Gpu { .. }) { GPU_STACK_BYTES } else { STACK_BYTES };
    for host in hosts {
        host.connect(stack_bytes);
    }
    let wrappers = module.functions().filter(|&it| it != kernel && !it.is_declaration());
    wrappers.for_each(|it| it.set_linkage(Linkage::Internal));
    Ok(true)
}

/// Hides a function's calls from the inliner.
fn set_apart<'c>(module: &Module<'c>, (body, is_recursive): (Value<'c>, bool)) -> Subroutine<'c> {
    let name = module.declare(&format!("lockstep.call.{}", body.name()), body.content_type());
    for call in body.users().into_iter().filter(|user| user.callee() == Some(body)) {
        call.set_callee(name);
        call.reset_convention();
    }
    body.reset_convention();
    Subroutine { body, name, is_recursive, frame: frames::Frame::default() }
}

/// Makes the kernel's calls of a subroutine go through a host that does nothing else.
fn wrap<'c>(
    module: &Module<'c>,
    kernel: Value<'c>,
    subroutine: &Subroutine<'c>,
) -> Option<Value<'c>> {
    let Subroutine { name, body, .. } = *subroutine;
    let calls = hosting::calls_in(kernel, name);
    if calls.is_empty() {
        return None;
    }
    let host = module.declare(&format!("lockstep.host.{}", body.name()), body.content_type());
    let b = Builder::at_end(host.add_block());
    b.return_result(b.call(name, &host.params().collect::<Vec<_>>()));
    calls.into_iter().for_each(|call| call.set_callee(host));
    Some(host)
}
