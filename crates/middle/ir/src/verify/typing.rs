//! The types that each operation takes and gives.

use smallvec::SmallVec;

use super::{Result, VerifyError};
use crate::{
    AtomicOp, BinaryOp, Block, CastOp, Collective, Function, Op, Predicate, Query, Scalar, Scope,
    Service, TernaryOp, TileOp, Type, UnaryOp, Value,
};

pub(super) fn check_block(function: &Function, block: Block) -> Result {
    let data = &function[block];
    let types = |values: &[Value]| -> SmallVec<[Type; 4]> {
        values.iter().map(|&value| function[value].ty).collect()
    };
    let operands = data.insts.iter().flat_map(|&value| function[value].args.iter().copied());
    let constants =
        operands.chain(data.terminator.uses()).filter(|&v| function.as_constant(v).is_some());
    for value in constants.chain(data.params.iter().chain(&data.insts).copied()) {
        let inst = &function[value];
        let operands = types(&inst.args);
        let well_formed = (is_data(inst.ty) || inst.ty == Type::VOID && inst.op.has_effect())
            && operands.iter().all(|&ty| is_data(ty));
        if !well_formed || !accepts(function, &inst.op, &operands, inst.ty) {
            let (op, operands) = (inst.op.clone(), operands.into_vec());
            return Err(VerifyError::Typing { value, op, operands, result: inst.ty });
        }
    }
    if let Some(ty) = data.terminator.condition().map(|condition| function[condition].ty)
        && ty != Type::BOOL
    {
        return Err(VerifyError::Condition { block, ty });
    }
    for edge in data.terminator.edges() {
        let (passed, taken) = (types(&edge.args), types(&function[edge.target].params));
        if passed != taken {
            let (passed, taken) = (passed.into_vec(), taken.into_vec());
            return Err(VerifyError::Edge { from: block, to: edge.target, passed, taken });
        }
    }
    Ok(())
}

fn is_data(ty: Type) -> bool {
    ty.len > 0 && matches!(ty.scalar, Scalar::Int(1..) | Scalar::Float(16 | 32 | 64) | Scalar::Ptr)
}

fn accepts(function: &Function, op: &Op, operands: &[Type], ty: Type) -> bool {
    let bits_for = |ty: Type| Type::BOOL.with_len(ty.len);
    let is_index = |index: Type| index.is_int() && !index.is_vector();
    let all_are = |ty: Type| operands.iter().all(|&operand| operand == ty);
    match (op, operands) {
        (Op::Const(bits), []) => bits & !ty.all_ones() == 0,
        (Op::Param | Op::Argument(_) | Op::Undefined, []) => true,
        (Op::Address(_), []) => ty == Type::PTR,
        (Op::Query(query), []) => ty == Type::I64 && dimension(*query) < 3,
        (Op::Unary(op), &[x]) => x == ty && unary_takes(*op, ty),
        (Op::Binary(op), [_, _]) => all_are(ty) && binary_takes(*op, ty),
        (Op::Ternary(TernaryOp::Fma), [_, _, _]) => all_are(ty) && ty.is_float(),
        (Op::Ternary(_), [_, _, _]) => all_are(ty) && ty.is_int(),
        (Op::Compare(predicate), &[x, y]) => {
            x == y && ty == bits_for(x) && compares_floats(*predicate) == x.is_float()
        }
        (Op::Cast(op), &[from]) => casts(*op, from, ty),
        (Op::Select, &[condition, x, y]) => {
            x == ty && y == ty && (condition == Type::BOOL || condition == bits_for(ty))
        }
        (Op::PtrAdd, &[pointer, bytes]) => {
            pointer == ty && ty.scalar == Scalar::Ptr && bytes == Type::I64.with_len(ty.len)
        }
        (Op::Build, _) => operands.len() == ty.len as usize && all_are(ty.element()),
        (Op::Splat, &[element]) => element == ty.element(),
        (Op::Extract, &[vector, index]) => vector.element() == ty && is_index(index),
        (Op::Insert, &[vector, element, index]) => {
            vector == ty && element == ty.element() && is_index(index)
        }
        (Op::Shuffle(indices), &[x, y]) => {
            x == y
                && ty == x.with_len(indices.len() as u32)
                && indices.iter().all(|&index| index / 2 < x.len)
        }
        (Op::Permute, &[x, y, indices]) => {
            x == ty && y == ty && indices == Type::I32.with_len(ty.len)
        }
        (Op::Reduce(op), &[vector]) => vector.element() == ty && combines(*op, ty),
        (
            Op::Load(access)
            | Op::Store(access)
            | Op::StreamStore(access)
            | Op::MaskedLoad(access)
            | Op::MaskedStore(access)
            | Op::Gather(access)
            | Op::Scatter(access),
            &[base, offset, ref rest @ ..],
        ) => access.align.is_power_of_two() && accesses(op, base, offset, rest, ty),
        (Op::Prefetch | Op::Claim, &[Type::PTR, Type::I32 | Type::I64]) => ty == Type::VOID,
        (Op::Atomic(op, ..), &[Type::PTR, ref rest @ ..]) => match (op, rest) {
            (AtomicOp::Load, []) => is_data(ty) && !ty.is_vector(),
            (AtomicOp::Store, [value]) => ty == Type::VOID && !value.is_vector(),
            (AtomicOp::Exchange, &[value]) => value == ty && !ty.is_vector(),
            (AtomicOp::CompareExchange, &[expected, value]) => {
                expected == ty && value == ty && !ty.is_vector() && !ty.is_float()
            }
            (AtomicOp::Update(op), &[value]) => {
                value == ty && !ty.is_vector() && binary_takes(*op, ty)
            }
            _ => false,
        },
        (Op::Fence(..) | Op::Pause(..) | Op::Barrier(Scope::SubGroup | Scope::Group, _), []) => {
            ty == Type::VOID
        }
        (Op::Collective(Scope::SubGroup, Collective::Ballot, _), [Type::BOOL]) => ty == Type::I64,
        (Op::Collective(Scope::SubGroup | Scope::Group, op, _), &[value, ref rest @ ..]) => {
            let fits = match *op {
                Collective::Reduce(op)
                | Collective::InclusiveScan(op)
                | Collective::ExclusiveScan(op) => rest.is_empty() && combines(op, ty),
                Collective::Shuffle => rest == [Type::I32],
                Collective::Ballot => false,
                Collective::TileProduct => rest == [Type::I32; 10],
            };
            fits && value == ty && !ty.is_vector()
        }
        (Op::Masked(op, _), [operands @ .., mask]) => {
            mask.element() == Type::BOOL && accepts_lanes(function, op, operands, ty, mask.len)
        }
        (Op::Tile(TileOp::Exists | TileOp::Waits | TileOp::IsSparse), [])
        | (Op::Tile(TileOp::Any | TileOp::All | TileOp::IsSparse), [Type::BOOL])
        | (Op::Tile(TileOp::HasShape), [_]) => ty == Type::BOOL,
        (Op::Tile(TileOp::Resume | TileOp::Retreat), []) => ty == Type::VOID,
        (Op::Ramp(_), &[first]) => first == ty.element() && !ty.is_float(),
        (Op::Likely(_), &[first, Type::BOOL, vector]) => first == ty.element() && vector == ty,
        (Op::Word(index), &[words]) => {
            words.element() == ty.element() && *index < words.len / ty.len
        }
        (Op::Context(field), []) => ty == field.ty(),
        (Op::Host(service), _) => {
            let count = if *service == Service::Print { 2 } else { 1 };
            ty == Type::I64 && operands.len() == count && all_are(Type::I64)
        }
        (Op::Note(_), _) => true,
        (Op::Check(_), _) => ty == Type::I64 && operands.len() <= 4 && all_are(Type::I64),
        (Op::Call, [Type::PTR, ..]) => true,
        (Op::Get(variable), []) => function.variables[*variable] == ty,
        (Op::Set(variable), &[value]) => function.variables[*variable] == value && ty == Type::VOID,
        _ => false,
    }
}

/// Whether each lane could do the operation on its own part of the operands.
fn accepts_lanes(function: &Function, op: &Op, operands: &[Type], ty: Type, lanes: u32) -> bool {
    if lanes == 1 {
        return accepts(function, op, operands, ty);
    }
    let fits = |ty: &Type| ty.len == 1 || ty.len == lanes;
    let mut elements: SmallVec<[Type; 4]> = operands.iter().map(|ty| ty.element()).collect();
    if matches!(op, Op::Store(_)) && elements.len() > 3 {
        let words = elements.drain(3..).collect::<Vec<_>>();
        if words.iter().any(|&word| word != elements[2]) {
            return false;
        }
    }
    let has_words = matches!(op, Op::Load(_));
    operands.iter().all(fits)
        && (fits(&ty) || has_words)
        && accepts(function, op, &elements, ty.element())
}

fn accesses(op: &Op, base: Type, offset: Type, rest: &[Type], ty: Type) -> bool {
    let (data, mask) = match (op, rest, ty) {
        (Op::Load(_), [], _) => (ty, None),
        (Op::Store(_) | Op::StreamStore(_), &[value], Type::VOID) => (value, None),
        (Op::MaskedLoad(_) | Op::Gather(_), &[mask], _) => (ty, Some(mask)),
        (Op::MaskedStore(_) | Op::Scatter(_), &[value, mask], Type::VOID) => (value, Some(mask)),
        _ => return false,
    };
    let addresses = if matches!(op, Op::Gather(_) | Op::Scatter(_)) { data.len } else { 1 };
    is_data(data)
        && base.scalar == Scalar::Ptr
        && matches!(offset.scalar, Scalar::Int(32 | 64))
        && [base.len, offset.len].iter().all(|&len| len == 1 || len == addresses)
        && mask.is_none_or(|mask| mask == Type::BOOL.with_len(data.len))
}

fn casts(op: CastOp, from: Type, to: Type) -> bool {
    use Scalar::{Float, Int, Ptr};
    let total = |ty: Type| u64::from(ty.bits()) * u64::from(ty.len);
    let elements_fit = match (op, from.scalar, to.scalar) {
        (CastOp::Bitcast, Int(_) | Float(_), Int(_) | Float(_)) => return total(from) == total(to),
        (CastOp::Trunc, Int(from), Int(to)) | (CastOp::FTrunc, Float(from), Float(to)) => from > to,
        (CastOp::ZExt | CastOp::SExt, Int(from), Int(to))
        | (CastOp::FExt, Float(from), Float(to)) => from < to,
        (CastOp::FToU | CastOp::FToS, Float(_), Int(_))
        | (CastOp::UToF | CastOp::SToF, Int(_), Float(_))
        | (CastOp::PtrToInt, Ptr, Int(64))
        | (CastOp::IntToPtr, Int(64), Ptr) => true,
        _ => false,
    };
    elements_fit && from.len == to.len
}

fn dimension(query: Query) -> u8 {
    use Query::*;
    match query {
        GlobalId(dim) | LocalId(dim) | GroupId(dim) | GlobalSize(dim) | LocalSize(dim) => dim,
        EnqueuedLocalSize(dim) | NumGroups(dim) | GlobalOffset(dim) => dim,
        WorkDim | SubGroupId | SubGroupLocalId => 0,
    }
}

fn unary_takes(op: UnaryOp, ty: Type) -> bool {
    use UnaryOp::*;
    match op {
        Abs | Popcount | LeadingZeros | TrailingZeros | BitReverse => ty.is_int(),
        ByteSwap => ty.is_int() && ty.bits().is_multiple_of(8),
        Mantissa | Exponent => ty.is_float() && ty.bits() > 16,
        EstimatedInverseRoot | EstimatedRoot | Exp2 | Log2 | Sin | Cos => ty.element() == Type::F32,
        FNeg | FAbs | Sqrt | Floor | Ceil | RoundToZero | RoundEven | RoundAway => ty.is_float(),
    }
}

fn binary_takes(op: BinaryOp, ty: Type) -> bool {
    use BinaryOp::*;
    match op {
        FAdd | FSub | FMul | FDiv | FMin | FMax | CopySign => ty.is_float(),
        EstimatedQuotient => ty == Type::F32,
        Scale => ty.is_float() && ty.bits() > 16,
        _ => ty.is_int(),
    }
}

/// Whether reductions and scans take the operation.
fn combines(op: BinaryOp, ty: Type) -> bool {
    use BinaryOp::*;
    matches!(op, Add | Mul | And | Or | Xor | UMin | UMax | SMin | SMax | FAdd | FMul | FMin | FMax)
        && binary_takes(op, ty)
}

fn compares_floats(predicate: Predicate) -> bool {
    use Predicate::*;
    !matches!(predicate, Eq | Ne | ULt | ULe | UGt | UGe | SLt | SLe | SGt | SGe)
}
