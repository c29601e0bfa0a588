//! Tells the checker of each index into an array that is a member of a structure. One that is too
//! large leads to another member, so no test of the object's bounds would find it.

use lockstep_llvm::{Builder, Module, Opcode, Type, TypeKind, Value, ValueKind};

use crate::pointee::accessed_pointer;
use crate::vocabulary::PREFIX;

/// A shorter array is often the head of a longer one, whose memory follows the structure.
const MIN_LENGTH: u64 = 2;

pub fn note_indices<'c>(module: &'c Module<'c>, kernel: Value<'c>) {
    let (context, layout) = (module.context(), module.layout());
    let long = context.int(64);
    let accesses: Vec<_> =
        kernel.instructions().filter_map(|inst| Some((inst, accessed_pointer(inst)?))).collect();
    for (access, pointer) in accesses {
        for (index, array) in indices(pointer) {
            let length = array.member_count();
            if length < MIN_LENGTH || index.as_unsigned().is_some_and(|index| index < length) {
                continue;
            }
            let ty = context.void().function(&[long; 3]);
            let note = module.declare(&format!("{PREFIX}note_index"), ty);
            let [length, size] =
                [length, layout.size(array.member(0))].map(|it| long.constant(it as i64));
            let b = Builder::before(access);
            b.call(note, &[b.resize(index, long, true), length, size]);
        }
    }
}

/// The indices into members on the way to an address, each with the array's type.
fn indices(mut pointer: Value<'_>) -> Vec<(Value<'_>, Type<'_>)> {
    // Before any arithmetic on a pointer, an index may rightly lead past the end.
    let mut steps = Vec::new();
    while pointer.is(Opcode::ElementPtr) || pointer.is(Opcode::SpaceCast) {
        if pointer.is(Opcode::ElementPtr) && pointer.operand_count() > 1 {
            steps.push(pointer);
            if pointer.operand(1).as_unsigned() != Some(0) {
                break;
            }
        }
        pointer = pointer.operand(0);
    }

    let mut found = Vec::new();
    for step in steps {
        let mut ty = step.indexed_type();
        let mut is_member =
            step.operand(1).as_unsigned() == Some(0) && starts_member(step.operand(0), ty);
        for index in step.operands().skip(2) {
            if is_member && matches!(ty.kind(), TypeKind::Array(_)) {
                found.push((index, ty));
            }
            (ty, is_member) = (part(ty, index), ty.kind() == TypeKind::Struct);
        }
    }
    found
}

fn part<'c>(whole: Type<'c>, index: Value<'c>) -> Type<'c> {
    let is_struct = whole.kind() == TypeKind::Struct;
    whole.member(index.as_unsigned().filter(|_| is_struct).unwrap_or(0))
}

/// Whether the `array` at a pointer is a member, and no row of a larger array. The step to a first
/// member moves nothing, and is often gone.
fn starts_member<'c>(mut pointer: Value<'c>, array: Type<'c>) -> bool {
    while pointer.is(Opcode::SpaceCast) {
        pointer = pointer.operand(0);
    }
    let (mut ty, mut is_member) = match (pointer.kind(), pointer.opcode()) {
        (ValueKind::Variable, _) => (pointer.content_type(), false),
        (_, Some(Opcode::Alloca)) => (pointer.allocated_type(), false),
        (_, Some(Opcode::ElementPtr)) => {
            let descend =
                |(ty, _): (Type<'c>, bool), index| (part(ty, index), ty.kind() == TypeKind::Struct);
            pointer.operands().skip(2).fold((pointer.indexed_type(), false), descend)
        }
        _ => return true,
    };
    while ty != array
        && matches!(ty.kind(), TypeKind::Struct | TypeKind::Array(_))
        && ty.member_count() > 0
    {
        (ty, is_member) = (ty.member(0), ty.kind() == TypeKind::Struct);
    }
    ty == array && is_member
}
