//! Links the built-in functions that a module needs.
//!
//! `frem` and the intrinsics that stand for libm become calls to the library first: a back end
//! would call libm once a lane, and a GPU has none.

use lockstep_llvm::{Builder, Module, Opcode, Slot, Type, TypeKind, Value};
use rustc_hash::FxHashSet;

use crate::Error;
use crate::vocabulary::{Builtin, intrinsic_name};

/// The intrinsics that OpenCL C has under the same name.
const SAME_NAME: [&str; 18] = [
    "sin", "cos", "tan", "asin", "acos", "atan", "atan2", "sinh", "cosh", "tanh", "exp", "exp2",
    "exp10", "log", "log2", "log10", "pow", "ldexp",
];

/// The `float` functions that the library has another form of for GPUs.
const FOR_GPU: [&str; 8] =
    ["exp", "exp2", "tanh", "native_exp", "native_log", "native_log2", "native_sin", "native_cos"];

/// Marks the functions that the program defines itself.
const OWN: &str = "lockstep.own";

pub fn link(module: &mut Module<'_>, is_for_gpu: bool) -> Result<(), Error> {
    let own = module.context().named_attribute(OWN, "");
    for function in module.functions().filter(|it| !it.is_declaration()) {
        function.add_attribute(Slot::Function, own);
    }
    let mut asked = FxHashSet::default();
    loop {
        let is_first_round = asked.is_empty();
        for function in module.functions().filter(|&it| is_first_round || !is_own(it)) {
            function.instructions().for_each(|inst| expand_math(module, function, inst));
        }
        if is_for_gpu {
            FOR_GPU.iter().for_each(|name| use_form_for_gpu(module, name));
        }
        let imports = module.functions().filter(|f| f.is_declaration() && !f.is_intrinsic());
        let names: Vec<_> = imports
            .filter(|&import| import.is_used() && Builtin::of(import).is_none())
            .map(Value::name)
            .filter(|name| asked.insert(name.clone()))
            .collect();
        if names.is_empty() {
            return Ok(());
        }
        let text = lockstep_library::module_defining(names.iter().map(String::as_str));
        module.link(module.context().parse_text(&text)?)?;
    }
}

/// Whether a function is the program's, and not the library's.
pub fn is_own(function: Value<'_>) -> bool {
    function.attribute_text(OWN).is_some()
}

fn use_form_for_gpu(module: &mut Module<'_>, name: &str) {
    let usual = format!("_Z{}{name}f", name.len());
    if module.function(&usual).is_some_and(|it| it.is_used() && !is_own(it)) {
        module.replace_global(&usual, |module, usual| {
            module.declare(&format!("__gpu_{name}"), usual.content_type())
        });
    }
}

/// Whether it is a pure step that several of the library's functions start with.
pub fn is_shared(function: Value<'_>) -> bool {
    function.name().contains("__shared_reduce_")
}

/// Merges the calls to such steps that have the same arguments. Says whether any are left.
pub fn merge_shared_calls(module: &mut Module<'_>, may_merge: bool) -> Result<bool, Error> {
    let steps: Vec<_> = module.functions().filter(|&function| is_shared(function)).collect();
    for step in &steps {
        for name in ["memory", "nounwind", "willreturn"] {
            step.add_attribute(Slot::Function, module.context().attribute(name, 0));
        }
    }
    let has_steps = !steps.is_empty();
    if may_merge && steps.iter().any(|step| step.users().len() > 1) {
        module.run_passes("function(early-cse)", None)?;
    }
    Ok(has_steps)
}

fn expand_math<'c>(module: &'c Module<'c>, function: Value<'c>, inst: Value<'c>) {
    let intrinsic = inst.callee().and_then(intrinsic_name);
    let (name, operands): (_, Vec<_>) = match intrinsic.as_deref() {
        None if inst.is(Opcode::FRem) => ("fmod", inst.operands().collect()),
        Some("powi") => ("pown", inst.arguments().collect()),
        Some(name @ ("sincos" | "frexp" | "modf")) => (name, inst.arguments().collect()),
        Some(name) if SAME_NAME.contains(&name) => (name, inst.arguments().collect()),
        _ => return,
    };
    let ty = operands[0].ty();
    if !matches!(ty.scalar().kind(), TypeKind::Float(_)) {
        return;
    }
    let math = Math { module, function, b: Builder::before(inst) };
    let is_pair = inst.ty().kind() == TypeKind::Struct;
    let types = if is_pair { vec![inst.ty().member(0), inst.ty().member(1)] } else { vec![ty] };
    let results = math.each_element(name, &operands, &types);
    let pair = |pair, (index, result)| math.b.insert_member(pair, result, index);
    inst.replace_uses(if is_pair {
        (0..).zip(results).fold(inst.ty().zero(), pair)
    } else {
        results[0]
    });
    inst.erase();
}

struct Math<'c> {
    module: &'c Module<'c>,
    function: Value<'c>,
    b: Builder<'c>,
}

impl<'c> Math<'c> {
    /// The results, of the given types, on scalars or on vectors.
    fn each_element(
        &self,
        name: &str,
        operands: &[Value<'c>],
        types: &[Type<'c>],
    ) -> Vec<Value<'c>> {
        let TypeKind::Vector(len) = types[0].kind() else {
            let widened: Vec<_> = operands.iter().map(|&operand| self.widen(operand)).collect();
            let results = self.scalar(name, &widened).into_iter().zip(types);
            return results.map(|(result, &ty)| self.narrow(result, ty)).collect();
        };
        let scalars: Vec<_> = types.iter().map(|ty| ty.scalar()).collect();
        let mut vectors: Vec<_> = types.iter().map(|ty| ty.zero()).collect();
        for index in (0..len).map(|index| self.module.context().int(32).constant(index.into())) {
            let element = |&x: &Value<'c>| {
                if x.ty() == x.ty().scalar() { x } else { self.b.extract(x, index) }
            };
            let elements: Vec<_> = operands.iter().map(element).collect();
            for (vector, result) in
                vectors.iter_mut().zip(self.each_element(name, &elements, &scalars))
            {
                *vector = self.b.insert(*vector, result, index);
            }
        }
        vectors
    }

    /// Halves are computed as floats, and exponents are `int`s.
    fn widen(&self, operand: Value<'c>) -> Value<'c> {
        let context = self.module.context();
        match operand.ty().kind() {
            TypeKind::Float(16) => self.b.cast(Opcode::FExt, operand, context.float(32)),
            TypeKind::Int(_) => self.b.resize(operand, context.int(32), true),
            _ => operand,
        }
    }

    fn narrow(&self, result: Value<'c>, ty: Type<'c>) -> Value<'c> {
        match ty.kind() {
            TypeKind::Int(_) => self.b.resize(result, ty, true),
            _ => self.b.cast(Opcode::FTrunc, result, ty),
        }
    }

    fn scalar(&self, name: &str, operands: &[Value<'c>]) -> Vec<Value<'c>> {
        let (x, int) = (operands[0], self.module.context().int(32));
        let second = match name {
            "sincos" => return vec![self.call("sin", &[x], None), self.call("cos", &[x], None)],
            "frexp" => int,
            "modf" => x.ty(),
            _ => return vec![self.call(name, operands, None)],
        };
        let first = self.function.instructions().next().unwrap_or(x);
        let slot = Builder::before(first).alloca(second, 8);
        vec![self.call(name, &[x, slot], Some(second)), self.b.load(second, slot, 8)]
    }

    /// Calls an OpenCL C function. Its last argument points to `pointee`, if that is given.
    fn call(&self, name: &str, arguments: &[Value<'c>], pointee: Option<Type<'c>>) -> Value<'c> {
        let types: Vec<_> = arguments.iter().map(|argument| argument.ty()).collect();
        let mut symbol = format!("_Z{}{name}", name.len());
        symbol.extend(types.iter().chain(&pointee).map(|ty| match ty.kind() {
            TypeKind::Float(32) => 'f',
            TypeKind::Float(_) => 'd',
            TypeKind::Int(_) => 'i',
            _ => 'P',
        }));
        self.b.call(self.module.declare(&symbol, types[0].function(&types)), arguments)
    }
}
