//! Chooses how the lanes of a tile do an atomic operation.

use lockstep_ir::{AtomicOp, BinaryOp, Op, Ordering, Predicate, Space, Value};

use super::Setting;
use crate::analysis::shape::Stride;
use crate::analysis::shapes::Shapes;
use crate::regions::Region;

/// How the lanes take their turns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AtomicForm {
    /// One load serves a vector.
    Uniform,
    /// The operands of all lanes that share an address are combined first.
    Folded(BinaryOp),
    /// A vector's lanes update a float in a register, which is then exchanged.
    InRegister(BinaryOp),
    /// A plain update for each lane, without a loop if all are active.
    Unrolled,
    /// A loop over the active lanes.
    ByLane,
}

/// All that is decided about one atomic operation in one body.
#[derive(Clone, Copy, Debug)]
pub struct AtomicPlan {
    pub form: AtomicForm,
    /// As exactly as it is known.
    pub space: Space,
    /// No other thread touches the memory, so a load and a store will do.
    pub is_plain: bool,
    /// The offset in the argument block of the thread's own copy, to which it goes while all lanes
    /// lie within that.
    pub copy: Option<u32>,
    /// All cache lines are asked for first, since a locked operation waits for its own alone.
    pub claims_lines: bool,
    /// All lanes have one address, in memory that threads share.
    pub is_contended: bool,
}

/// The plan of an instruction, if it is an atomic operation.
pub fn plan_atomic(
    setting: &Setting,
    region: &Region,
    shapes: &Shapes,
    value: Value,
    is_used: bool,
) -> Option<AtomicPlan> {
    let inst = &region.function[value];
    let Op::Atomic(op, space, ordering, _) = inst.op else { return None };
    let pointee = region.indices.roots.pointee(inst.args[0], space);
    let space = pointee.space(setting.kernel);
    let copied = &setting.layout.facts.copied_buffers;
    let copy = pointee.buffer().filter(|offset| copied.contains(offset));
    let is_plain = copy.is_some() || matches!(space, Space::Local | Space::Private);
    let stride = shapes.of(inst.args[0]).stride;
    let is_uniform = stride == Stride::UNIFORM;
    let form = match op {
        _ if setting.layout.lanes == 1 => AtomicForm::ByLane,
        AtomicOp::Load if is_uniform => AtomicForm::Uniform,
        AtomicOp::Update(update) if is_uniform && inst.ty.is_int() => AtomicForm::Folded(update),
        AtomicOp::Update(_) if is_used => AtomicForm::ByLane,
        AtomicOp::Update(sum @ (BinaryOp::FAdd | BinaryOp::FSub))
            if is_uniform && ordering == Ordering::Relaxed && inst.ty.bits() >= 32 =>
        {
            AtomicForm::Folded(sum)
        }
        AtomicOp::Update(_) if is_plain => AtomicForm::Unrolled,
        AtomicOp::Update(update) if is_uniform => AtomicForm::InRegister(update),
        _ => AtomicForm::ByLane,
    };
    let always_writes = op != AtomicOp::Load && unchanged_if(op, ordering).is_none();
    Some(AtomicPlan {
        form,
        space,
        is_plain,
        copy,
        claims_lines: always_writes && !is_plain && stride == Stride::Varying,
        is_contended: is_uniform && !is_plain,
    })
}

/// How memory compares with the operand when a minimum or a maximum has nothing to do.
pub fn unchanged_if(op: AtomicOp, ordering: Ordering) -> Option<Predicate> {
    match op {
        _ if ordering == Ordering::Sequential => None,
        AtomicOp::Update(BinaryOp::UMin) => Some(Predicate::ULe),
        AtomicOp::Update(BinaryOp::UMax) => Some(Predicate::UGe),
        AtomicOp::Update(BinaryOp::SMin) => Some(Predicate::SLe),
        AtomicOp::Update(BinaryOp::SMax) => Some(Predicate::SGe),
        AtomicOp::Update(BinaryOp::FMin) => Some(Predicate::FOLt),
        AtomicOp::Update(BinaryOp::FMax) => Some(Predicate::FOGt),
        _ => None,
    }
}
