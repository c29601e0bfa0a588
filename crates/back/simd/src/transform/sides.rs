//! The stage `sides`: a load at one of two contiguous addresses becomes two masked ones.
//!
//! ```text
//! j = select c, i - 4, i + 4          left = masked_load p, i - 4, c
//! x = load p, j                 =>    right = masked_load p, i + 4, not c
//!                                     x = select c, left, right
//! ```

use lockstep_ir::{BinaryOp, Builder, Function, Op, Type, Value};
use lockstep_passes::{instructions, rewrite};
use smallvec::SmallVec;

use crate::analysis::shape::{Shape, Stride};
use crate::analysis::shapes::Shapes;
use crate::analysis::strides;

/// The most instructions between a choice and an address.
const MAX_DEPTH: u32 = 6;

/// One outcome of a choice.
#[derive(Clone, Copy)]
struct Side<'a> {
    condition: Value,
    is_taken: bool,
    shapes: &'a Shapes,
    lanes: u32,
}

/// Whether any load may be such a one.
pub fn has_choices(function: &Function, shapes: &Shapes) -> bool {
    instructions(function).any(|value| condition_of(function, shapes, value).is_some())
}

/// Says whether anything has changed. Leaves dead code behind.
pub fn load_both_sides(function: &mut Function, shapes: &Shapes, lanes: u32) -> bool {
    let side = |condition, is_taken| Side { condition, is_taken, shapes, lanes };
    let is_split = |&load: &Value| {
        let condition = condition_of(function, shapes, load);
        condition
            .is_some_and(|it| [true, false].iter().all(|&to| side(it, to).suits(function, load)))
    };
    let loads: Vec<Value> = instructions(function).filter(is_split).collect();
    // The shapes are of the old values, so each load is changed in place.
    let mut pending = loads.iter().peekable();
    rewrite(function, |b, value| {
        pending.next_if_eq(&&value)?;
        let condition = condition_of(b.function, shapes, value)?;
        let [then, otherwise] = [true, false].map(|to| side(condition, to).load(b, value));
        b.function[value].op = Op::Select;
        b.function[value].args = [condition, then, otherwise].into_iter().collect();
        None
    });
    !loads.is_empty()
}

/// The first choice on the way back from a load's address, if that differs between lanes.
fn condition_of(function: &Function, shapes: &Shapes, load: Value) -> Option<Value> {
    let mut inst = &function[load];
    // A masked load of narrower words is slow on most machines.
    let is_plain = matches!(inst.op, Op::Load(access) if !access.volatile);
    if !is_plain || inst.ty.is_vector() || inst.ty.size() < 4 {
        return None;
    }
    for _ in 0..MAX_DEPTH {
        let is_varying = |&&arg: &&Value| shapes.of(arg).stride == Stride::Varying;
        let operand = *inst.args.iter().find(is_varying)?;
        inst = &function[operand];
        match inst.op {
            _ if inst.ty == Type::BOOL => return Some(operand),
            ref op if !op.is_pure() => return None,
            _ => {}
        }
    }
    None
}

impl Side<'_> {
    /// Whether the lanes that take this side read neighbours.
    fn suits(self, function: &Function, load: Value) -> bool {
        let inst = &function[load];
        let stride =
            |part: usize| self.shape(function, inst.args[part], MAX_DEPTH)?.stride.amount();
        let size = inst.ty.size() as i64;
        [[Some(0), Some(size)], [Some(size), Some(0)]].contains(&[stride(0), stride(1)])
    }

    /// The shape that a value has on this side, if it has a stride there.
    fn shape(self, function: &Function, value: Value, depth: u32) -> Option<Shape> {
        let (inst, shape) = (&function[value], self.shapes.of(value));
        if value == self.condition {
            return Some(Shape::SAME);
        } else if shape.stride != Stride::Varying {
            return Some(shape);
        } else if depth == 0 || !inst.op.is_pure() {
            return None;
        } else if let Some(chosen) = self.chosen(function, value) {
            return self.shape(function, chosen, depth - 1);
        }
        let args = inst.args.iter().map(|&arg| self.shape(function, arg, depth - 1));
        let args: SmallVec<[Shape; 4]> = args.collect::<Option<_>>()?;
        let rule = strides::rule(function, inst, &args, self.lanes)?;
        Some(Shape::new(Stride::Likely(rule.stride), shape.spread))
    }

    /// The operand that a selection gives on this side.
    fn chosen(self, function: &Function, value: Value) -> Option<Value> {
        let inst = &function[value];
        let is_decided = inst.op == Op::Select && inst.args[0] == self.condition;
        is_decided.then(|| inst.args[if self.is_taken { 1 } else { 2 }])
    }

    fn load(self, b: &mut Builder, load: Value) -> Value {
        let inst = b.function[load].clone();
        let Op::Load(access) = inst.op else { unreachable!("only a load has a condition") };
        let [base, offset] = [0, 1].map(|part| self.value(b, inst.args[part]));
        let wanted = match self.is_taken {
            true => self.condition,
            false => b.binary_int(BinaryOp::Xor, self.condition, 1),
        };
        b.emit(Op::MaskedLoad(access), inst.ty, &[base, offset, wanted])
    }

    /// Computes a value again, for this side.
    fn value(self, b: &mut Builder, value: Value) -> Value {
        if value == self.condition {
            return b.int(Type::BOOL, self.is_taken);
        } else if self.shapes.of(value).stride != Stride::Varying {
            return value;
        } else if let Some(chosen) = self.chosen(b.function, value) {
            return self.value(b, chosen);
        }
        let inst = b.function[value].clone();
        let args: SmallVec<[Value; 4]> = inst.args.iter().map(|&arg| self.value(b, arg)).collect();
        b.emit(inst.op, inst.ty, &args)
    }
}
