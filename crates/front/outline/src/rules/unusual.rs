//! Operations that a device may lack.
//!
//! Only the compiler of kernels knows what it takes, and asking it costs time. So it is asked about
//! the kernels that hold something beyond what every C++ function does.

use lockstep_ir::Facts;
use lockstep_llvm::{Opcode, Type, TypeKind, Value, ValueKind};
use lockstep_module::{Cause, Program, Simplify, Unit, intrinsic_name};

use crate::{Diagnostic, Error};

/// The beginnings of the names of intrinsics that every device has.
const USUAL_INTRINSICS: &str = "lifetime. mem assume expect trap experimental.noalias is.constant \
    is.fpclass objectsize abs smin smax umin umax ctpop ctlz cttz bswap bitreverse fsh fma fmuladd \
    fabs sqrt floor ceil trunc rint round nearbyint copysign minnum maxnum exp log pow sin cos tan";

/// An operation of a kernel, with the error for it if the compiler of kernels fails.
pub struct Doubt {
    pub kernel: String,
    pub operation: String,
    pub error: Diagnostic,
}

/// Whether an intrinsic belongs to the host's processor.
pub fn is_hosts(function: Value<'_>) -> bool {
    ["llvm.x86.", "llvm.aarch64.", "llvm.arm."].iter().any(|it| function.name().starts_with(it))
}

/// What an instruction has that is unusual.
pub fn operation(inst: Value<'_>) -> Option<String> {
    let is_usual = |name: &String| USUAL_INTRINSICS.split(' ').any(|start| name.starts_with(start));
    if let Some(name) = inst.callee().and_then(intrinsic_name).filter(|name| !is_usual(name)) {
        return Some(format!("llvm.{name}"));
    }
    let mut values = inst.operands().chain([inst]).filter(|it| it.kind() == ValueKind::Instruction);
    if let Some(value) = values.find(|value| is_unusual_type(value.ty())) {
        return Some(value.ty().scalar().to_string());
    }
    let is_strange_update = inst.is(Opcode::AtomicUpdate) && inst.atomic_op().is_none();
    is_strange_update.then(|| "atomicrmw".into())
}

fn is_unusual_type(ty: Type<'_>) -> bool {
    matches!(ty.scalar().kind(), TypeKind::Int(65..) | TypeKind::Other | TypeKind::Handle)
}

/// Compiles each doubted kernel of a whole unit, up to the point where all devices are alike.
/// `others` are kernels that may fail for reasons which the compiler names well itself.
pub fn settle(unit: &Unit, doubts: Vec<Doubt>, others: &[String]) -> Result<(), Error> {
    if doubts.is_empty() && others.is_empty() {
        return Ok(());
    }
    let program = Program::link_unchecked(std::slice::from_ref(unit))?;
    let mut errors = Vec::new();
    for (index, kernel) in program.kernels().iter().enumerate() {
        let own: Vec<_> = doubts.iter().filter(|doubt| doubt.kernel == kernel.name).collect();
        if others.contains(&kernel.name) {
            program.prepare(index)?;
        }
        let Some(first) = own.first() else { continue };
        match program.prepare(index).and_then(|it| it.lower(&Facts::default(), Simplify::Yes)) {
            Ok(_) => {}
            Err(lockstep_module::Error::Kernel { cause: Cause::Unsupported(what), .. }) => {
                let named = own.iter().find(|doubt| what.contains(&doubt.operation));
                errors.push(named.unwrap_or(first).error.clone());
            }
            Err(other) => return Err(other.into()),
        }
    }
    if errors.is_empty() { Ok(()) } else { Err(Error::Rules(errors)) }
}
