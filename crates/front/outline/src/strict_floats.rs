//! Gives device code plain float operations in place of those of a strict model.
//!
//! A strict model keeps to the environment's rounding mode and raises its flags. A kernel's
//! environment rounds to nearest and has no flags, so the plain operation gives the same.

use lockstep_llvm::{Builder, FloatTest, Module, Opcode, Slot, Value};

const PREFIX: &str = "llvm.experimental.constrained.";

/// An operation that names another rounding mode stays, and breaks a rule.
pub fn relax(module: &Module<'_>) {
    let is_strict = |function: &Value<'_>| function.name().starts_with(PREFIX);
    for function in module.functions().filter(is_strict).collect::<Vec<_>>() {
        for call in function.users() {
            if let Some(plain) = plain_form(module, call, &function.name()[PREFIX.len()..]) {
                call.replace_uses(plain);
                call.erase();
            }
        }
    }
    for function in module.functions().filter(|it| it.has_attribute(Slot::Function, "strictfp")) {
        let calls = function.instructions().filter(|inst| inst.is(Opcode::Call));
        calls.chain([function]).for_each(|it| it.remove_attribute(Slot::Function, "strictfp"));
    }
}

/// `name` is the operation, and then its types after dots.
fn plain_form<'c>(module: &'c Module<'c>, call: Value<'c>, name: &str) -> Option<Value<'c>> {
    let texts: Vec<String> = call.arguments().filter_map(Value::as_string).collect();
    let operands: Vec<_> = call.arguments().filter(|it| it.as_string().is_none()).collect();
    let mut modes = texts.iter().filter_map(|text| text.strip_prefix("round."));
    if modes.any(|mode| !["dynamic", "tonearest"].contains(&mode)) {
        return None;
    }
    let b = Builder::before(call);
    let binary = |opcode| b.binary(opcode, operands[0], operands[1]);
    let cast = |opcode| b.cast(opcode, operands[0], call.ty());
    Some(match name.split('.').next()? {
        "fadd" => binary(Opcode::FAdd),
        "fsub" => binary(Opcode::FSub),
        "fmul" => binary(Opcode::FMul),
        "fdiv" => binary(Opcode::FDiv),
        "frem" => binary(Opcode::FRem),
        "fptrunc" => cast(Opcode::FTrunc),
        "fpext" => cast(Opcode::FExt),
        "fptoui" => cast(Opcode::FToU),
        "fptosi" => cast(Opcode::FToS),
        "uitofp" => cast(Opcode::UToF),
        "sitofp" => cast(Opcode::SToF),
        "fcmp" | "fcmps" => b.test_floats(test(texts.first()?)?, operands[0], operands[1]),
        operation => {
            let types: Vec<_> = operands.iter().map(|operand| operand.ty()).collect();
            let exponent = if operation == "powi" { ".i32" } else { "" };
            let plain = format!("llvm.{name}{exponent}");
            b.call(module.declare(&plain, call.ty().function(&types)), &operands)
        }
    })
}

fn test(name: &str) -> Option<FloatTest> {
    Some(match name {
        "oeq" => FloatTest::Equal,
        "une" => FloatTest::NotEqual,
        "one" => FloatTest::LessOrGreater,
        "olt" => FloatTest::Less,
        "ole" => FloatTest::LessOrEqual,
        "ogt" => FloatTest::Greater,
        "oge" => FloatTest::GreaterOrEqual,
        "ord" => FloatTest::Ordered,
        "uno" => FloatTest::Unordered,
        "ueq" => FloatTest::UnorderedOrEqual,
        "ult" => FloatTest::UnorderedOrLess,
        "ule" => FloatTest::UnorderedOrLessOrEqual,
        "ugt" => FloatTest::UnorderedOrGreater,
        "uge" => FloatTest::UnorderedOrGreaterOrEqual,
        _ => return None,
    })
}
