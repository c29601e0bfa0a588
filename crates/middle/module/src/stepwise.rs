//! Code that runs one work-item as it was written, for a debugger.
//!
//! The kernel stays LLVM IR, with its debug information. Its queries read a table, and wherever it
//! must wait for others or for the host it calls a function, with the number of a [`Stop`].

mod debug_info;
mod definitions;
mod ranks;

use lockstep_ir::{Collective, Query, Scope, Service, Type};
use lockstep_llvm::{Context, Module, Opcode, Slot, Value};

use self::definitions::Definitions;
pub use self::definitions::work_item_text;
use crate::pointee::LOCAL;
use crate::prepare::{OFFSET_METADATA, entry, polling};
use crate::vocabulary::Builtin;
use crate::{Error, Prepared};

/// `void (arguments, local arguments)`, which runs the work-item.
pub const START: &str = "lockstep.start";
/// A [`WorkItem`], which a debugger knows as `work_item`.
pub const WORK_ITEM: &str = "lockstep.work_item";

/// What the code and a debugger know of the work-item that is running.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct WorkItem {
    /// The global, local and group ids, in the order of the kernel's language.
    pub ids: [[u64; 3]; 3],
    /// Its place in its group.
    pub local_linear_id: u64,
    /// The address of an `extern "C" fn(state, stop: u64, u64, u64) -> u64`.
    pub function: u64,
    /// For that function.
    pub state: u64,
}

/// A place at which a work-item calls out.
#[derive(Clone, Copy, Debug)]
pub enum Stop {
    /// It asks about itself.
    Query(Query),
    /// It asks the host.
    Host(Service),
    /// It has polled, and others may have a turn.
    Pause,
    /// It waits for its group or sub-group. Those of a sub-group that wait at the lowest rank go first.
    Meeting {
        /// Who takes part.
        scope: Scope,
        /// Absent for a barrier, and at the head of a loop.
        collective: Option<(Collective, Type)>,
        /// Its place in the kernel.
        rank: u32,
    },
}

/// A kernel for one work-item at a time.
pub struct Stepwise {
    /// Modules of LLVM IR for any 64-bit processor, to be linked.
    pub modules: [String; 2],
    /// By their numbers.
    pub stops: Vec<Stop>,
    /// The symbol and the size of each local variable.
    pub locals: Vec<(String, u64)>,
}

impl Prepared {
    /// `variables` is the address of the program's block.
    pub fn stepwise(&self, variables: u64) -> Result<Stepwise, Error> {
        let context = Context::new();
        let mut module = self.settled(&context)?;
        let locals = place_variables(&mut module, variables);
        let kernel = entry(&module);
        let mut definitions = Definitions::new(&module);
        if self.usage().may_wait {
            let polls: Vec<_> =
                kernel.instructions().filter(|&inst| polling::polls(inst)).collect();
            polls.into_iter().for_each(|poll| definitions.stop_before(poll, Stop::Pause));
        }
        ranks::define_meetings(kernel, &mut definitions);
        for function in module.functions().filter(|function| function.is_used()) {
            Builtin::of(function)
                .into_iter()
                .for_each(|builtin| definitions.define(function, builtin));
        }
        let start = definitions.start(kernel, self.signature());
        leave_unoptimized(&context, kernel);
        let (text, stops) = definitions.finish();
        // After a trap, the work-item ends.
        let own = debug_info::for_gdb(&module.to_text()).replace("\n  unreachable", "\n  ret void");
        Ok(Stepwise {
            modules: [without_handles(&own), without_handles(&(text + start.as_str()))],
            stops,
            locals,
        })
    }
}

/// Gives the program's variables their addresses, and lists the local ones.
fn place_variables(module: &mut Module<'_>, block: u64) -> Vec<(String, u64)> {
    let (context, mut locals, mut placed) = (module.context(), Vec::new(), Vec::new());
    for variable in module.variables().filter(|variable| !variable.is_declaration()) {
        let place = variable.metadata(context.metadata_kind(OFFSET_METADATA));
        let offset = place.and_then(|node| node.items().first()?.as_unsigned());
        if variable.ty() == context.pointer(LOCAL) {
            variable.set_name(&format!("lockstep.local.{}", locals.len()));
            variable.set_linkage(lockstep_llvm::Linkage::Exported);
            locals.push((variable.name(), module.layout().size(variable.content_type())));
        } else if let Some(offset) = offset {
            variable.set_name(&format!("lockstep.variable.{}", placed.len()));
            placed.push((variable.name(), block + offset));
        }
    }
    for (name, address) in placed {
        module.replace_global(&name, |module, variable| {
            module.context().int(64).constant(address as i64).to_pointer(variable.ty())
        });
    }
    locals
}

fn leave_unoptimized<'c>(context: &'c Context, kernel: Value<'c>) {
    kernel.reset_convention();
    // They point into the argument block.
    (0..kernel.params().count() as u32)
        .for_each(|index| kernel.remove_attribute(Slot::Param(index), "byval"));
    for (name, value) in [("optnone", 0), ("noinline", 0), ("uwtable", 2)] {
        kernel.add_attribute(Slot::Function, context.attribute(name, value));
    }
}

/// Makes pointers of images, samplers and events. A string constant cannot hold a bare quote.
fn without_handles(text: &str) -> String {
    let mut parts = text.split("target(\"spirv.");
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |all, part| all + "ptr" + part.split_once(')').map_or("", |(_, rest)| rest))
}

/// The first instruction that a call may go before.
fn after_phis(block: lockstep_llvm::Block<'_>) -> Value<'_> {
    block.instructions().find(|inst| !inst.is(Opcode::Phi)).unwrap_or(block.terminator())
}
