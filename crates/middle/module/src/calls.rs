//! Checks that all that a kernel calls is there, and fits its calls.

use lockstep_llvm::{Context, Module, Opcode, Value, ValueKind};
use rustc_hash::FxHashMap;

use crate::source::place;
use crate::vocabulary::Builtin;
use crate::{CallChain, Cause, Error};

const MAX_DEPTH: usize = 256;
pub(crate) const MAX_INSTRUCTIONS: u64 = 2_000_000;

/// Clang puts the body of a kernel in a function with this prefix.
const BODY_PREFIX: &str = "__clang_ocl_kern_imp_";

/// What inlining all its calls would make of a kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Inlining {
    /// It would stay within the limits.
    Fits,
    /// It would be too large, or never end. Only preparing it shows whether subroutines can help.
    Overflows,
}

/// Checks the calls of each kernel, as far as a module without aliases defines them. Gives the names of those
/// that need subroutines.
pub fn check_calls(module: &Module<'_>) -> Result<Vec<String>, Error> {
    let (mut checker, mut names) = (CallChecker::new(module), Vec::new());
    for kernel in module.functions().filter(|function| function.is_kernel()) {
        match checker.check(kernel) {
            Ok(Inlining::Fits) => {}
            Ok(Inlining::Overflows) => names.push(kernel.name()),
            Err(Error::Kernel {
                cause: Cause::UnresolvedCall(_) | Cause::IndirectCall, ..
            }) => {
                checker.stack.clear();
            }
            Err(error) => return Err(error),
        }
    }
    Ok(names)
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
    pub fn new(module: &'c Module<'c>) -> Self {
        Self { context: module.context(), sizes: FxHashMap::default(), stack: Vec::new() }
    }

    pub fn check(&mut self, kernel: Value<'c>) -> Result<Inlining, Error> {
        let fits = self.inlined_size(kernel)? <= MAX_INSTRUCTIONS;
        Ok(if fits { Inlining::Fits } else { Inlining::Overflows })
    }

    fn inlined_size(&mut self, function: Value<'c>) -> Result<u64, Error> {
        if let Some(&size) = self.sizes.get(&function) {
            return Ok(size);
        } else if self.stack.contains(&function) {
            return Ok(u64::MAX);
        }
        self.stack.push(function);
        let mut size = 0_u64;
        for inst in function.instructions() {
            let callee = self.check_instruction(inst).map_err(|cause| self.refuse(inst, cause))?;
            let inlined = callee.map_or(Ok(0), |callee| self.inlined_size(callee))?;
            size = size.saturating_add(inlined).saturating_add(1);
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
        } else if callee.is_kernel() && self.stack.contains(&callee) {
            Err(Cause::unsupported("a kernel that calls itself"))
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

pub(crate) fn source_name(function: Value<'_>) -> String {
    let name = function.name();
    // Functions of one name are told apart by a number after a dot.
    let numbered = name.rsplit_once('.').filter(|(_, number)| number.parse::<u32>().is_ok());
    let name = numbered.map_or(&*name, |(name, _)| name);
    name.strip_prefix(BODY_PREFIX).unwrap_or(name).into()
}
