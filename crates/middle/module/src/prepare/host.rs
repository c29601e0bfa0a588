//! Turns `printf` and failed assertions into calls to the host, with the records that
//! [`crate::print`] describes.

use lockstep_llvm::{Builder, Module, Opcode, TypeKind, Value};

use crate::Cause;
use crate::print::ArgumentTag;
use crate::vocabulary::{Builtin, PREFIX};

pub fn lower_calls(module: &Module<'_>) -> Result<(), Cause> {
    let is_request =
        |f: Value<'_>| matches!(Builtin::of(f), Some(Builtin::Printf | Builtin::AssertFail));
    if !module.functions().any(is_request) {
        return Ok(());
    }
    for function in module.functions().filter(|&function| !is_request(function)) {
        let calls = function.instructions().filter(|inst| inst.callee().is_some_and(is_request));
        let requests =
            calls.map(|call| Request::new(module, call)).collect::<Result<Vec<_>, _>>()?;
        let longest = requests.iter().map(|request| request.record.len() as u64).max();
        if let Some((len, first)) = longest.zip(function.instructions().next()) {
            let buffer = Builder::before(first).alloca(module.context().int(64).array(len), 8);
            requests.into_iter().for_each(|request| request.send(module, buffer));
        }
    }
    Ok(())
}

struct Request<'c> {
    call: Value<'c>,
    /// The format, if it is `printf`.
    format: Option<Value<'c>>,
    record: Vec<Value<'c>>,
}

impl<'c> Request<'c> {
    fn new(module: &'c Module<'c>, call: Value<'c>) -> Result<Self, Cause> {
        let b = Builder::before(call);
        let long = module.context().int(64);
        let word = |value| to_word(module, &b, value);
        if call.callee().and_then(Builtin::of) == Some(Builtin::AssertFail) {
            let mut record = call.arguments().take(4).map(word).collect::<Result<Vec<_>, _>>()?;
            for (id, dim) in
                ["global", "local"].iter().flat_map(|id| [0, 1, 2].map(|dim| (id, dim)))
            {
                let query = module.declare(&format!("{PREFIX}{id}_id_{dim}"), long.function(&[]));
                record.push(b.call(query, &[]));
            }
            return Ok(Self { call, format: None, record });
        }
        let mut record = vec![long.zero()];
        for argument in call.arguments().skip(1) {
            let elements = match argument.ty().kind() {
                TypeKind::Vector(len) => {
                    (0..len).map(|i| b.extract(argument, long.constant(i.into()))).collect()
                }
                _ => vec![argument],
            };
            let len = elements.len() as u32;
            let tag = match argument.ty().scalar().kind() {
                TypeKind::Int(bits) => ArgumentTag { len, int_bits: bits.min(64) },
                TypeKind::Float(_) => ArgumentTag { len, int_bits: 0 },
                _ => ArgumentTag { len, int_bits: 64 },
            };
            record.push(long.constant(tag.to_word() as i64));
            for element in elements {
                record.push(word(element)?);
            }
        }
        record[0] = long.constant(8 * record.len() as i64);
        Ok(Self { call, format: Some(word(call.operand(0))?), record })
    }

    fn send(self, module: &'c Module<'c>, buffer: Value<'c>) {
        let b = Builder::before(self.call);
        let long = module.context().int(64);
        for (index, word) in (0..).zip(self.record) {
            b.store(word, b.element_ptr(long, buffer, long.constant(index)), 8);
        }
        let arguments: Vec<_> =
            self.format.into_iter().chain([b.cast(Opcode::PtrToInt, buffer, long)]).collect();
        let name = if self.format.is_some() { "host_print" } else { "host_assert_fail" };
        let service =
            module.declare(&format!("{PREFIX}{name}"), long.function(&vec![long; arguments.len()]));
        let answer = b.call(service, &arguments);
        if self.format.is_some() {
            self.call.replace_uses(b.resize(answer, self.call.ty(), true));
        }
        self.call.erase();
    }
}

fn to_word<'c>(
    module: &'c Module<'c>,
    b: &Builder<'c>,
    value: Value<'c>,
) -> Result<Value<'c>, Cause> {
    let (long, double) = (module.context().int(64), module.context().float(64));
    match value.ty().kind() {
        TypeKind::Int(_) => Ok(b.resize(value, long, false)),
        TypeKind::Float(_) => {
            Ok(b.cast(Opcode::Bitcast, b.cast(Opcode::FExt, value, double), long))
        }
        TypeKind::Pointer(_) => Ok(b.cast(Opcode::PtrToInt, value, long)),
        _ => Err(Cause::unsupported(format!("printf of {}", value.ty()))),
    }
}
