//! Inline PTX. Each piece is rewritten as a C++ function over `ptx/support.cpp`, which Clang compiles.
//!
//! ```text
//! asm("bfe.u32 $0, $1, 8, 4;")   =>   void lockstep_ptx_0(cell *operand) {
//!                                         { u32 a = get<u32>(operand[1]); ...
//!                                           put(operand[0], u32(field(a, b, c))); }
//!                                     }
//! ```
//!
//! A piece that cannot be read stays, and the rules report it where a kernel reaches it.

mod statement;
mod syntax;

use lockstep_llvm::{Builder, Module, Opcode, TypeKind, Value};

use crate::{Error, Source, c_library};

const SUPPORT: &str = include_str!("ptx/support.cpp");

/// Why a piece of PTX cannot be read.
#[derive(Debug, thiserror::Error)]
enum Unread {
    #[error("Lockstep lacks `{0}`")]
    Absent(String),
    #[error("`{0}` has the wrong operands")]
    Operands(String),
    #[error("cannot read `{0}`")]
    Syntax(String),
    #[error("`{0}` takes a carry from another `asm`; join the two")]
    Carry(String),
}

pub fn translate(module: &mut Module<'_>, source: &Source) -> Result<(), Error> {
    let mut bodies: Vec<String> = Vec::new();
    for call in module.functions().flat_map(Value::instructions).collect::<Vec<_>>() {
        let Some((text, constraints)) = call.callee().and_then(Value::assembly) else { continue };
        let Ok(body) = body_of(&text, &constraints) else { continue };
        let number = bodies.iter().position(|known| *known == body).unwrap_or(bodies.len());
        bodies.extend((number == bodies.len()).then_some(body));
        replace(module, call, &constraints, &format!("lockstep_ptx_{number}"));
    }
    if bodies.is_empty() {
        return Ok(());
    }
    let mut text = String::from(SUPPORT);
    for (number, body) in bodies.iter().enumerate() {
        text += &format!("extern \"C\" void lockstep_ptx_{number}(cell *operand) {{\n{body}}}\n");
    }
    c_library::link_support(module, source, &text)
}

/// What keeps the assembly of a call from being translated.
pub fn why_unread(call: Value<'_>) -> String {
    let (text, constraints) = call.callee().and_then(Value::assembly).unwrap_or_default();
    body_of(&text, &constraints).err().map(|cause| cause.to_string()).unwrap_or_default()
}

fn body_of(text: &str, constraints: &str) -> Result<String, Unread> {
    if let Some(indirect) = constraints.split(',').find(|it| it.contains('*')) {
        return Err(Unread::Absent(format!("the constraint {indirect}")));
    }
    let statements = syntax::parse(text)?;
    if statements.is_empty() && constraints.contains("~{memory}") {
        return Ok("__lockstep_fence(__ATOMIC_ACQ_REL, 0);\n".into());
    }
    statement::to_cxx(&statements)
}

/// The operands lie in an array, outputs first.
fn replace<'c>(module: &'c Module<'c>, call: Value<'c>, constraints: &str, name: &str) {
    let (context, long) = (module.context(), module.context().int(64));
    let outputs = constraints.split(',').filter(|it| it.starts_with('=')).count();
    let start = call.block().function().instructions().next().unwrap_or(call);
    let count = outputs + call.arguments().count();
    let cells = Builder::before(start).alloca(long.array(count as u64), 8);
    let b = Builder::before(call);
    let cell = |index: usize| b.element_ptr(long, cells, long.constant(index as i64));
    let inputs = call.arguments().zip(constraints.split(',').skip(outputs));
    for (index, (input, constraint)) in (outputs..).zip(inputs) {
        // An immediate may be narrower than its instruction.
        let is_int = matches!(input.ty().kind(), TypeKind::Int(_));
        let input = if is_int { b.resize(input, long, constraint == "n") } else { input };
        for index in constraint.parse().into_iter().chain([index]) {
            b.store(input, cell(index), 8);
        }
    }
    b.call(module.declare(name, context.void().function(&[cells.ty()])), &[cells]);
    let output = |index, ty: lockstep_llvm::Type<'c>| match ty.kind() {
        TypeKind::Int(1) => b.cast(Opcode::Trunc, b.load(long, cell(index), 8), ty),
        _ => b.load(ty, cell(index), 8),
    };
    match outputs {
        0 => {}
        1 => call.replace_uses(output(0, call.ty())),
        _ => call.replace_uses((0..outputs).fold(call.ty().undefined(), |all, index| {
            b.insert_member(all, output(index, call.ty().member(index as u64)), index as u32)
        })),
    }
    call.erase();
}
