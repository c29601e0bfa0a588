//! Keeps what the checker must see from the passes that put variables into registers.
//!
//! They would replace an undefined value by any that suits them, and drop an access beyond the end
//! of an array. So each variable starts with an opaque value, and such an access gets an opaque index.

use std::ops::Range;

use lockstep_llvm::{Builder, Module, Opcode, Slot, Type, TypeKind, Value};

use crate::constant::fixed_place;
use crate::pointee::accessed_pointer;
use crate::vocabulary::{PREFIX, intrinsic_name};

/// The padding of a variable with more pieces than this is taken to be undefined as well.
const MAX_PIECES: usize = 64;
/// The functions of OpenCL C that all of a sub-group must call, after `sub_group_`.
const UNIFORM: [&str; 5] = ["reduce_", "scan_", "any", "all", "broadcast"];

/// Marks the calls to those functions, as other front ends mark theirs.
pub fn mark_uniform_calls(module: &Module<'_>) {
    let is_uniform = |function: &Value<'_>| {
        let name = function.name();
        let name = name.trim_start_matches("_Z").trim_start_matches(|c: char| c.is_ascii_digit());
        let rest = name.strip_prefix("sub_group_").filter(|it| !it.starts_with("broadcast_first"));
        function.is_declaration()
            && rest.is_some_and(|it| UNIFORM.iter().any(|word| it.starts_with(word)))
    };
    for call in module.functions().filter(is_uniform).flat_map(Value::users) {
        let ty = module.context().void().function(&[]);
        Builder::before(call).call(module.declare(&format!("{PREFIX}sub_group_together"), ty), &[]);
    }
}

/// Gives the scalar variables, or else the aggregates, an undefined value wherever they begin.
pub fn poison<'c>(module: &'c Module<'c>, kernel: Value<'c>, aggregates: bool) {
    let context = module.context();
    let variables: Vec<_> = kernel.instructions().filter(|inst| inst.is(Opcode::Alloca)).collect();
    for (number, variable) in variables.into_iter().enumerate() {
        let (ty, count) =
            (variable.allocated_type(), variable.operand(0).as_unsigned().unwrap_or(1));
        let is_scalar = count == 1
            && matches!(ty.kind(), TypeKind::Int(_) | TypeKind::Float(_) | TypeKind::Pointer(_));
        if is_scalar == aggregates || ty.kind() == TypeKind::Handle {
            continue;
        }
        let is_start = |user: &Value<'c>| {
            user.callee().and_then(intrinsic_name).is_some_and(|name| name == "lifetime.start")
        };
        let mut starts: Vec<_> = variable.users().into_iter().filter(is_start).collect();
        starts.extend(starts.is_empty().then_some(variable));
        let given = if is_scalar { ty } else { context.int(8) };
        let source =
            opaque(module, &format!("undefined.{}", 2 * number + usize::from(aggregates)), given);
        for next in starts.into_iter().filter_map(Value::next) {
            let b = Builder::before(next);
            let undefined = b.call(source, &[]);
            undefined.set_name(&format!("{}.undefined", variable.name()));
            if is_scalar {
                b.store(undefined, variable, variable.align());
            } else {
                fill(module, &b, variable, ty.array(count), undefined);
            }
        }
    }
}

/// A function without effects whose result LLVM does not know.
fn opaque<'c>(module: &'c Module<'c>, name: &str, ty: Type<'c>) -> Value<'c> {
    let function = module.declare(&format!("{PREFIX}{name}"), ty.function(&[]));
    for name in ["memory", "nounwind", "willreturn"] {
        function.add_attribute(Slot::Function, module.context().attribute(name, 0));
    }
    function
}

fn fill<'c>(
    module: &'c Module<'c>,
    b: &Builder<'c>,
    variable: Value<'c>,
    ty: Type<'c>,
    undefined: Value<'c>,
) {
    let (byte, long) = (module.context().int(8), module.context().int(64));
    let (whole, mut pieces) = (0..module.layout().size(ty), Vec::new());
    if add_pieces(module, ty, 0, &mut pieces).is_none() {
        pieces = vec![whole.clone()];
    }
    let padding = (pieces != [whole.clone()]).then_some((whole, byte.zero()));
    for (piece, value) in padding.into_iter().chain(pieces.into_iter().map(|it| (it, undefined))) {
        let start = b.element_ptr(byte, variable, long.constant(piece.start as i64));
        let align = 1 << (piece.start | u64::from(variable.align())).trailing_zeros();
        b.fill(start, value, long.constant((piece.end - piece.start) as i64), align);
    }
}

/// Adds the bytes of a type that a program must set: not padding, and not those of a union, of
/// which one member may be smaller than another.
fn add_pieces(
    module: &Module<'_>,
    ty: Type<'_>,
    start: u64,
    pieces: &mut Vec<Range<u64>>,
) -> Option<()> {
    let layout = module.layout();
    let size = match ty.kind() {
        TypeKind::Struct if ty.to_string().trim_start_matches(['%', '"']).starts_with("union.") => {
            0
        }
        TypeKind::Array(_)
            if ty.member(0).scalar() == ty.member(0) && !is_aggregate(ty.member(0)) =>
        {
            layout.size(ty)
        }
        TypeKind::Struct | TypeKind::Array(_) => {
            return (0..ty.member_count() - u64::from(ends_in_padding(ty))).try_for_each(|index| {
                add_pieces(module, ty.member(index), start + layout.offset(ty, index), pieces)
            });
        }
        _ => layout.store_size(ty),
    };
    match pieces.last_mut() {
        _ if size == 0 => {}
        Some(last) if last.end == start => last.end += size,
        _ => pieces.push(start..start + size),
    }
    (pieces.len() <= MAX_PIECES).then_some(())
}

/// Clang spells out the padding at the end of a class if a derived one might use it.
fn ends_in_padding(ty: Type<'_>) -> bool {
    let Some(before) = ty.member_count().checked_sub(2).filter(|_| ty.kind() == TypeKind::Struct)
    else {
        return false;
    };
    let is_bytes =
        ["i8", " x i8]"].iter().any(|end| ty.member(before + 1).to_string().ends_with(end));
    let follows_base = ty.member(before).struct_name().is_some_and(|name| name.contains(".base"));
    is_bytes && (follows_base || ty.to_string().ends_with(" x i8] }>"))
}

fn is_aggregate(ty: Type<'_>) -> bool {
    matches!(ty.kind(), TypeKind::Struct | TypeKind::Array(_))
}

/// Hides the place of each access that lies outside its variable for sure.
pub fn keep_strays<'c>(module: &'c Module<'c>, kernel: Value<'c>) {
    let (layout, context) = (module.layout(), module.context());
    for inst in kernel.instructions() {
        let Some(pointer) = accessed_pointer(inst) else { continue };
        let place = fixed_place(layout, pointer).filter(|(root, _)| root.is(Opcode::Alloca));
        let Some((variable, offset)) = place else { continue };
        let count = variable.operand(0).as_unsigned().unwrap_or(1);
        let (index, moved) = if inst.is(Opcode::Store) { (1, inst.operand(0)) } else { (0, inst) };
        if offset.saturating_add(layout.store_size(moved.ty()))
            > layout.size(variable.allocated_type().array(count))
        {
            let b = Builder::before(inst);
            let zero = b.call(opaque(module, "zero", context.int(64)), &[]);
            inst.set_operand(index, b.element_ptr(context.int(8), pointer, zero));
        }
    }
}

/// Makes loads and stores volatile, so that no pass adds, drops or merges one.
pub fn pin_accesses(kernel: Value<'_>) {
    let accesses = kernel.instructions().filter(|it| it.is(Opcode::Load) || it.is(Opcode::Store));
    let reads_argument = |inst: &Value<'_>| {
        let mut pointer = inst.operand(0);
        while pointer.is(Opcode::ElementPtr) || pointer.is(Opcode::SpaceCast) {
            pointer = pointer.operand(0);
        }
        inst.is(Opcode::Load)
            && (0..)
                .zip(kernel.params())
                .any(|(index, param)| param == pointer && kernel.by_value_type(index).is_some())
    };
    accesses.filter(|inst| !reads_argument(inst)).for_each(Value::set_volatile);
}
