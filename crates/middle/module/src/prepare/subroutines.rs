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
pub(super) mod frames;
mod hosting;

use lockstep_llvm::{Builder, Linkage, Module, Value};
use rustc_hash::FxHashSet;

pub use self::choice::check_size;
use self::hosting::Host;
use super::{Purpose, convergence, entry, inline, promote_and_inline};
use crate::Error;

/// The stack of a work-item that recurses. A GPU reserves one for each thread that it can hold.
const STACK_BYTES: u64 = 64 << 10;
const GPU_STACK_BYTES: u64 = 4 << 10;

/// A function that is not inlined.
pub struct Subroutine {
    name: String,
    /// It may call itself, so its variables lie on the stack.
    is_recursive: bool,
    frame: frames::Frame,
}

/// Leaves a kernel without recursion, and says whether it needed subroutines.
pub fn lower(module: &mut Module<'_>, purpose: Purpose) -> Result<bool, Error> {
    let kernel = entry(module);
    let choice::Choice { functions, is_kernel_host } = choice::choose(kernel)?;
    if functions.is_empty() {
        return Ok(false);
    }
    let mut subroutines: Vec<_> = functions.iter().map(|&it| set_apart(module, it)).collect();
    for &(body, _) in &functions {
        check_size(kernel, body)?;
        body.set_linkage(Linkage::Exported);
    }
    check_size(kernel, kernel)?;
    promote_and_inline(module, purpose)?;

    keep_values_across_calls(module, &mut subroutines)?;
    let hosts = add_hosts(module, &subroutines, is_kernel_host);
    subroutines.iter().for_each(|it| it.body(module).set_linkage(Linkage::Internal));
    let bodies: FxHashSet<_> = subroutines.iter().map(|it| &it.name).collect();
    inline(module, |it| bodies.contains(&it.name()))?;

    let stack_bytes =
        if matches!(purpose, Purpose::Gpu { .. }) { GPU_STACK_BYTES } else { STACK_BYTES };
    for host in hosts.iter().filter_map(|name| module.function(name)) {
        Host::find(module, host, &subroutines).connect(stack_bytes);
    }
    let kernel = entry(module);
    let wrappers = module.functions().filter(|&it| it != kernel && !it.is_declaration());
    wrappers.for_each(|it| it.set_linkage(Linkage::Internal));
    Ok(true)
}

impl Subroutine {
    fn body<'c>(&self, module: &'c Module<'c>) -> Value<'c> {
        module.function(&self.name).expect("a subroutine is kept until it is inlined")
    }

    /// The name of a function that stands for its `call`, `start`, `end` or `host`.
    fn mark(&self, what: &str) -> String {
        format!("lockstep.{what}.{}", self.name)
    }

    /// The calls of such a declaration that a function makes.
    fn marks_in<'c>(
        &self,
        module: &'c Module<'c>,
        what: &str,
        function: Value<'c>,
    ) -> Vec<Value<'c>> {
        let mark = module.function(&self.mark(what));
        mark.map(|mark| hosting::calls_in(function, mark)).unwrap_or_default()
    }
}

/// Hides a function's calls from the inliner. They name a declaration until they become jumps.
fn set_apart<'c>(module: &'c Module<'c>, (body, is_recursive): (Value<'c>, bool)) -> Subroutine {
    if body.name().is_empty() {
        body.set_name("subroutine");
    }
    let subroutine =
        Subroutine { name: body.name(), is_recursive, frame: frames::Frame::default() };
    let mark = module.declare(&subroutine.mark("call"), body.content_type());
    for call in body.users().into_iter().filter(|user| user.callee() == Some(body)) {
        call.set_callee(mark);
        call.reset_convention();
    }
    body.reset_convention();
    subroutine
}

fn keep_values_across_calls(
    module: &mut Module<'_>,
    subroutines: &mut [Subroutine],
) -> Result<(), Error> {
    for subroutine in subroutines.iter() {
        convergence::allow_undefined(module, subroutine.body(module));
        if subroutine.is_recursive {
            frames::drop_promises(module, subroutine.body(module));
            module.run_passes_on(&subroutine.name, "sroa,simplifycfg")?;
        }
    }
    let calls = call_marks(module, subroutines);
    for subroutine in subroutines {
        let body = subroutine.body(module);
        if subroutine.is_recursive {
            subroutine.frame = frames::move_to_stack(module, body, &calls);
        } else {
            frames::spill_to_variables(module, body, &calls);
        }
    }
    Ok(())
}

fn call_marks<'c>(module: &'c Module<'c>, subroutines: &[Subroutine]) -> FxHashSet<Value<'c>> {
    subroutines.iter().filter_map(|it| module.function(&it.mark("call"))).collect()
}

/// Gives each host a real call of its subroutines, and answers the hosts' names.
fn add_hosts(module: &Module<'_>, subroutines: &[Subroutine], is_kernel_host: bool) -> Vec<String> {
    let kernel = entry(module);
    let hosts = if is_kernel_host {
        frames::spill_to_variables(module, kernel, &call_marks(module, subroutines));
        vec![kernel]
    } else {
        subroutines.iter().filter_map(|it| wrap(module, kernel, it)).collect()
    };
    hosts.iter().for_each(|&host| hosting::invite(module, host, subroutines));
    hosts.into_iter().map(Value::name).collect()
}

/// Makes the kernel's calls of a subroutine go through a host that does nothing else.
fn wrap<'c>(
    module: &'c Module<'c>,
    kernel: Value<'c>,
    subroutine: &Subroutine,
) -> Option<Value<'c>> {
    let calls = subroutine.marks_in(module, "call", kernel);
    let mark = calls.first()?.callee()?;
    let host = module.declare(&subroutine.mark("host"), mark.content_type());
    let b = Builder::at_end(host.add_block());
    b.return_result(b.call(mark, &host.params().collect::<Vec<_>>()));
    calls.into_iter().for_each(|call| call.set_callee(host));
    Some(host)
}
