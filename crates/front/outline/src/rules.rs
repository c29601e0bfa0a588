//! The rules for device code. They hold per kernel, over its whole call graph.

mod slm;
pub mod unusual;

use lockstep_llvm::{Module, Opcode, Type, TypeKind, Value, ValueKind};
use lockstep_module::{Signature, is_built_in};
use rustc_hash::{FxHashMap, FxHashSet};

use self::unusual::Doubt;
use crate::diagnostic::Diagnostic;
use crate::marks::Marks;
use crate::variables::{self, Role};
use crate::{Error, virtual_tables};
use lockstep_module::readable;

/// The limit on nested calls, which the library has too.
const MAX_DEPTH: usize = 256;
/// More are not reported.
const MAX_ERRORS: usize = 20;

/// Where device code starts.
#[derive(Clone, Copy)]
pub enum Root<'a> {
    Kernel(&'a str),
    /// The copying of a kernel's function object.
    Captures(&'a str),
    Export,
    /// A function that is called through a pointer.
    Target,
}

struct Fault(&'static str, String);

/// Walks call graphs, and each function once for all roots.
pub struct Checker<'a, 'c> {
    marks: &'a Marks,
    seen: FxHashSet<Value<'c>>,
    /// The calls that lead to the function being checked.
    chain: Vec<Value<'c>>,
    pub errors: Vec<Diagnostic>,
    /// The functions that another file must define, each with the error if none does.
    pub imports: Vec<(String, Diagnostic)>,
    pub doubts: Vec<Doubt>,
    /// The types that may be called through pointers, unless other files may bring more.
    pub target_types: Option<Vec<Type<'c>>>,
}

impl<'a, 'c> Checker<'a, 'c> {
    pub fn new(marks: &'a Marks, errors: Vec<Diagnostic>) -> Self {
        let (imports, doubts) = (Vec::new(), Vec::new());
        Self {
            marks,
            seen: FxHashSet::default(),
            chain: Vec::new(),
            errors,
            imports,
            doubts,
            target_types: None,
        }
    }

    pub fn check(&mut self, function: Value<'c>, root: Root) {
        if !self.seen.insert(function) {
            return;
        }
        for inst in function.instructions() {
            self.chain.push(inst);
            self.note_doubt(inst, root);
            match self.check_instruction(inst, root) {
                Ok(Some(callee)) => self.check(callee, root),
                Ok(None) => {}
                Err(fault) => {
                    let error = self.describe(fault, root);
                    let is_new = !self.errors.iter().any(|other| other.repeats(&error));
                    if is_new && self.errors.len() < MAX_ERRORS {
                        self.errors.push(error);
                    }
                }
            }
            self.chain.pop();
        }
    }

    fn note_doubt(&mut self, inst: Value<'c>, root: Root) {
        let (Root::Kernel(kernel), Some(operation)) = (root, unusual::operation(inst)) else {
            return;
        };
        if !self.doubts.iter().any(|it| it.kernel == kernel && it.operation == operation) {
            let fault = Fault("unsupported", format!("a device has no `{operation}`"));
            self.doubts.push(Doubt {
                kernel: kernel.into(),
                operation,
                error: self.describe(fault, root),
            });
        }
    }

    fn describe(&self, Fault(kind, message): Fault, root: Root) -> Diagnostic {
        let (kind, message, origin) = match root {
            Root::Kernel(name) => (kind, message, format!("in kernel `{}`", readable(name))),
            Root::Captures(name) => (
                "capture",
                "a kernel captures a value that cannot be copied to the device".into(),
                format!("copying the captures of kernel `{}`: {message}", readable(name)),
            ),
            Root::Export if self.marks.is_cuda => (kind, message, "in separate device code".into()),
            Root::Export => (kind, message, "in a SYCL_EXTERNAL function".into()),
            Root::Target => {
                (kind, message, "in a function that is called through a pointer".into())
            }
        };
        Diagnostic::new(kind, message, &self.chain).with_note(None, origin)
    }

    /// The function that the instruction brings in, if any.
    fn check_instruction(
        &mut self,
        inst: Value<'c>,
        root: Root,
    ) -> Result<Option<Value<'c>>, Fault> {
        let unsupported = |what: &str| Fault("unsupported", format!("a device has no {what}"));
        match inst.opcode() {
            None => return Err(unsupported("variadic functions or computed jumps")),
            Some(Opcode::Alloca) if inst.operand(0).as_unsigned().is_none() => {
                return Err(Fault("allocation", "a kernel's arrays need a constant size".into()));
            }
            _ if inst.ty().kind() == TypeKind::Other && inst.ty().to_string().contains("fp") => {
                return Err(unsupported("`long double`"));
            }
            _ => {}
        }
        let callee = inst.callee();
        if let Some(fault) = callee.filter(|f| f.kind() == ValueKind::Function).and_then(forbidden)
        {
            return Err(fault);
        }
        inst.operands().try_for_each(|operand| self.check_constant(operand, root))?;
        let Some(callee) = callee else { return Ok(None) };
        match callee.kind() {
            ValueKind::Assembly if self.marks.is_cuda => {
                Err(Fault("inline PTX", crate::cuda::why_unread(inst)))
            }
            ValueKind::Assembly => Err(unsupported("inline assembly")),
            ValueKind::Function if callee.name().starts_with("llvm.nvvm.") => {
                Err(unsupported(&format!("`{}`", callee.name())))
            }
            ValueKind::Function if unusual::is_hosts(callee) => {
                Err(unsupported(&format!("`{}`, an instruction of the host", callee.name())))
            }
            ValueKind::Function if callee.is_declaration() && is_built_in(callee) => Ok(None),
            ValueKind::Function if callee.is_declaration() => {
                self.import(callee, "undefined function", root).map(|()| None)
            }
            ValueKind::Function if self.chain.len() >= MAX_DEPTH => {
                Err(Fault("limit", format!("calls are nested more than {MAX_DEPTH} deep")))
            }
            ValueKind::Function => Ok(Some(callee)),
            _ if self.target_types.as_ref().is_none_or(|all| all.contains(&inst.called_type())) => {
                Ok(None)
            }
            _ => Err(Fault(
                "indirect call",
                "this file takes the address of no function of this type that a device can run"
                    .into(),
            )),
        }
    }

    /// Leaves a function or a variable to another file, if that is allowed.
    fn import(&mut self, global: Value<'c>, kind: &'static str, root: Root) -> Result<(), Fault> {
        let fault = |rest| Fault(kind, format!("`{}` {rest}", readable(&global.name())));
        let [in_file, in_program] = match self.marks.is_cuda {
            true => [
                "has no definition for the device in this file, which is compiled without -rdc=true",
                "is not defined for the device in any linked file that was compiled with -rdc=true",
            ],
            false => [
                "has no definition in this file, and is not SYCL_EXTERNAL",
                "is not defined as SYCL_EXTERNAL in any linked file",
            ],
        };
        if self.marks.annotation(global, "external").is_none() {
            return Err(fault(in_file));
        }
        if self.seen.insert(global) {
            self.imports.push((global.name(), self.describe(fault(in_program), root)));
        }
        Ok(())
    }

    fn check_constant(&mut self, value: Value<'c>, root: Root) -> Result<(), Fault> {
        match value.kind() {
            ValueKind::Expression if virtual_tables::hides_bases(value) => {
                let table = readable(&value.operand(0).name());
                let message = format!("only another file has `{table}`, which says where they lie");
                Err(Fault("virtual bases", message))
            }
            ValueKind::Expression | ValueKind::Aggregate => {
                value.operands().try_for_each(|part| self.check_constant(part, root))
            }
            ValueKind::Variable => {
                let name = || readable(&value.name());
                match variables::role(value, self.marks) {
                    Role::Mutable => Err(Fault(
                        "mutable global",
                        format!(
                            "a kernel cannot use `{}`, which is not a compile-time constant",
                            name()
                        ),
                    )),
                    Role::Undefined if self.marks.is_cuda => {
                        self.import(value, "undefined variable", root)
                    }
                    Role::Undefined => Err(Fault(
                        "undefined variable",
                        format!("`{}` has no definition in this file", name()),
                    )),
                    Role::Plain if self.seen.insert(value) => value
                        .initializer()
                        .map_or(Ok(()), |content| self.check_constant(content, root)),
                    _ => Ok(()),
                }
            }
            _ => Ok(()),
        }
    }
}

/// The fault, if this is one of the C++ library's ways to do what a device cannot.
fn forbidden(function: Value<'_>) -> Option<Fault> {
    let symbol = function.name();
    let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| symbol.starts_with(prefix));
    let allocators = ["malloc", "calloc", "realloc", "aligned_alloc", "posix_memalign", "free"];
    if starts(&["__cxa_allocate_exception", "__cxa_throw", "__cxa_rethrow"]) {
        Some(Fault("throw", "a kernel cannot throw an exception".into()))
    } else if ["cudaGetParameterBuffer", "cudaLaunchDevice"].iter().any(|it| symbol.contains(it)) {
        Some(Fault("dynamic parallelism", "a kernel cannot launch another".into()))
    } else if starts(&["_ZSt"]) && symbol.contains("__throw_") {
        Some(Fault("throw", format!("a kernel cannot throw, as `{}` does", readable(&symbol))))
    } else if function.is_declaration()
        && (starts(&["_Znw", "_Zna", "_Zdl", "_Zda"]) || allocators.contains(&symbol.as_str()))
    {
        let name = readable(&symbol);
        Some(Fault("allocation", format!("a kernel cannot allocate or free memory with `{name}`")))
    } else {
        None
    }
}

/// Finds the kernel lambdas that hold a reference to a variable on the host's stack.
pub fn check_captures(host: &Module<'_>, marks: &Marks) -> Vec<Diagnostic> {
    let mut closures = FxHashMap::default();
    for kernel in &marks.kernels {
        let locals = host.function(&kernel.copy).into_iter().flat_map(Value::instructions);
        let types = locals.filter(|inst| inst.is(Opcode::Alloca)).map(Value::allocated_type);
        let closure = types.filter(|ty| ty.to_string().starts_with("%class.anon"));
        closures.extend(closure.map(|ty| (ty, &kernel.name)));
    }
    // A pointer is stored just like a reference, but only a reference is promised to be valid.
    let promises = ["nonnull", "align"].map(|name| host.context().metadata_kind(name));
    let reads_reference = |inst: &Value<'_>| {
        inst.is(Opcode::Load) && promises.iter().any(|&kind| inst.metadata(kind).is_some())
    };
    let loads = host.functions().flat_map(Value::instructions).filter(reads_reference);
    let references: FxHashSet<_> = loads.filter_map(|load| member_at(load.operand(0))).collect();
    let stores = host.functions().flat_map(Value::instructions).filter(|i| i.is(Opcode::Store));
    let faults = stores.filter_map(|store| {
        let (variable, field) = (store.operand(0), store.operand(1));
        let member = member_at(field).filter(|member| references.contains(member))?;
        let kernel = closures.get(&member.0).filter(|_| variable.is(Opcode::Alloca))?;
        let name = variable.name();
        let name = name.trim_end_matches(".addr");
        let message = format!("a kernel cannot capture `{name}` by reference; use `[=]`");
        let origin = format!("in kernel `{}`", readable(kernel));
        Some(Diagnostic::new("capture", message, &[store]).with_note(None, origin))
    });
    faults.take(MAX_ERRORS).collect()
}

/// The class and the index of the member that an address leads to.
fn member_at(address: Value<'_>) -> Option<(Type<'_>, u64)> {
    let is_member = address.is(Opcode::ElementPtr) && address.operand_count() == 3;
    is_member.then(|| Some((address.indexed_type(), address.operand(2).as_unsigned()?)))?
}

/// The rules that need a kernel's calls all at once. They are checked for each file's device module,
/// and again when the modules of several files meet. Gives the kernels that need subroutines.
pub fn check_kernels(module: &mut Module<'_>) -> Result<Vec<String>, Error> {
    module.resolve_aliases();
    let (mut walker, mut errors) = (slm::Walker::default(), Vec::<Diagnostic>::new());
    for kernel in module.functions().filter(|f| f.is_kernel() && !f.is_declaration()) {
        if let Err(fault) = walker.check(kernel, Signature::is_explicit(module, kernel)) {
            errors.push(fault.with_note(None, format!("in kernel `{}`", readable(&kernel.name()))));
        }
    }
    errors.truncate(MAX_ERRORS);
    if errors.is_empty() {
        Ok(lockstep_module::check_calls(module)?)
    } else {
        Err(Error::Rules(errors))
    }
}
