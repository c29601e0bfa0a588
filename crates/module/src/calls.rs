//! Checks that all that a kernel calls can be inlined into it.

use lockstep_llvm::{Context, Module, Opcode, Value, ValueKind};
use rustc_hash::FxHashMap;

use crate::source::place;
use crate::vocabulary::Builtin;
use crate::{CallChain, Cause, Error};

const MAX_DEPTH: usize = 256;
const MAX_INSTRUCTIONS: u64 = 2_000_000;

/// Clang puts the body of a kernel in a function with this prefix.
const BODY_PREFIX: &str = "__clang_ocl_kern_imp_";

/// Checks the calls of each kernel, as far as the module defines them.
pub fn check_calls(module: &Module<'_>) -> Result<(), Error> {
    module.aliases().for_each(|alias| alias.replace_uses(alias.operand(0)));
    let mut checker = CallChecker::new(module);
    for kernel in module.functions().filter(|function| function.is_kernel()) {
        match checker.check(kernel) {
            Err(Error::Kernel { cause: Cause::UnresolvedCall(_), .. }) => checker.stack.clear(),
            checked => checked?,
        }
    }
    Ok(())
}

/// Walks call graphs, and each function once for all kernels.
pub struct CallChecker<'c> {
    context: &'c Context,
    /// The instructions of each checked function once its calls are inlined.
    sizes: FxHashMap<Value<'c>, u64>,
    /// The functions being checked, the kernel first.
    stack: Vec<Value<'c>>,
}

impl<'c> CallChecker<'c> {
    pub fn new(module: &Module<'c>) -> Self {
        Self { context: module.context(), sizes: FxHashMap::default(), stack: Vec::new() }
    }

    pub fn check(&mut self, kernel: Value<'c>) -> Result<(), Error> {
        self.inlined_size(kernel).map(drop)
    }

    fn inlined_size(&mut self, function: Value<'c>) -> Result<u64, Error> {
        if let Some(&size) = self.sizes.get(&function) {
            return Ok(size);
        }
        self.stack.push(function);
        let mut size = 0;
        for inst in function.instructions() {
            let callee = self.check_instruction(inst).map_err(|cause| self.refuse(inst, cause))?;
            size += callee.map_or(Ok(0), |callee| self.inlined_size(callee))? + 1;
            if size > MAX_INSTRUCTIONS {
                let what = "instructions after inlining";
                return Err(self.refuse(inst, Cause::Limit { what, limit: MAX_INSTRUCTIONS }));
            }
        }
        self.stack.pop();
        self.sizes.insert(function, size);
        Ok(size)
    }

    /// The function that the instruction brings in, if any.
    fn check_instruction(&self, inst: Value<'c>) -> Result<Option<Value<'c>>, Cause> {
        match inst.opcode() {
            None => Err(Cause::unsupported(inst)),
            Some(Opcode::Alloca) if inst.operand(0).as_unsigned().is_none() => {
                Err(Cause::DynamicArray)
            }
            _ => inst.callee().map_or(Ok(None), |callee| self.check_call(inst, callee)),
        }
    }

    fn check_call(&self, call: Value<'c>, callee: Value<'c>) -> Result<Option<Value<'c>>, Cause> {
        match callee.kind() {
            ValueKind::Function if callee.is_intrinsic() => return Ok(None),
            ValueKind::Function => {}
            ValueKind::Assembly => return Err(Cause::InlineAssembly),
            _ => return Err(Cause::IndirectCall),
        }
        let name = || source_name(callee);
        if let Some(builtin) = Builtin::of(callee) {
            let fits = builtin.fits(self.context, call);
            if fits { Ok(None) } else { Err(Cause::MismatchedCall(name())) }
        } else if callee.is_declaration() {
            let in_library = lockstep_library::defines(&callee.name());
            if in_library { Ok(None) } else { Err(Cause::UnresolvedCall(name())) }
        } else if call.called_type() != callee.content_type() {
            Err(Cause::MismatchedCall(name()))
        } else if self.stack.contains(&callee) {
            Err(Cause::Recursion(name()))
        } else if self.stack.len() == MAX_DEPTH {
            Err(Cause::Limit { what: "nested calls", limit: MAX_DEPTH as u64 })
        } else {
            Ok(Some(callee))
        }
    }

    fn refuse(&self, inst: Value<'c>, cause: Cause) -> Error {
        let mut chain: Vec<_> = self.stack.iter().copied().map(source_name).collect();
        chain.dedup();
        Error::Kernel {
            kernel: chain[0].clone(),
            cause,
            chain: CallChain(chain),
            place: place(inst),
        }
    }
}

fn source_name(function: Value<'_>) -> String {
    let name = function.name();
    // Functions of one name are told apart by a number after a dot.
    let numbered = name.rsplit_once('.').filter(|(_, number)| number.parse::<u32>().is_ok());
    let name = numbered.map_or(&*name, |(name, _)| name);
    name.strip_prefix(BODY_PREFIX).unwrap_or(name).into()
}
