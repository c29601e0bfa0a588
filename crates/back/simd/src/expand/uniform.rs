//! Accesses in which all lanes have one address.

use lockstep_ir::{BinaryOp, Builder, ContextField, Op, Type, UnaryOp, Value};

use super::access::VectorAccess;
use super::operands::{is_uniform, plain};
use crate::frame::DUMMY;
use crate::vectors::{mask_bits, reduce};

/// A load gives scalars.
pub fn uniform(b: &mut Builder, access: VectorAccess) -> Vec<Value> {
    let mut loaded = Vec::new();
    for word in 0..access.plan.words {
        let stored = access.instance.args.get(2 + word as usize);
        let stored = stored.map(|&operand| last_active(b, operand, access.mask));
        let address = access.first_address(b, word.into());
        let [base, offset] =
            if access.may_be_idle { unless_idle(b, address, access.mask) } else { address };
        match stored {
            Some(value) => drop(b.emit(Op::Store(access.how), Type::VOID, &[base, offset, value])),
            None => loaded.push(b.emit(Op::Load(access.how), access.plan.word, &[base, offset])),
        }
    }
    loaded
}

/// The address, or a harmless one if there is a mask and it is empty.
pub fn unless_idle(b: &mut Builder, [base, offset]: [Value; 2], mask: Option<Value>) -> [Value; 2] {
    let Some(mask) = mask else { return [base, offset] };
    let any = reduce(b, BinaryOp::Or, mask);
    let dummy = dummy(b);
    let zero = b.int(b.ty(offset), 0);
    [b.select(any, base, dummy), b.select(any, offset, zero)]
}

/// Where an inactive lane's access goes when it cannot be masked.
pub fn dummy(b: &mut Builder) -> Value {
    let scratch = b.context(ContextField::Scratch);
    b.offset_by(scratch, DUMMY)
}

/// The value of the lane whose store comes last.
fn last_active(b: &mut Builder, operand: Value, mask: Option<Value>) -> Value {
    if is_uniform(b, operand) {
        return operand;
    }
    let (lanes, ty) = (plain(b, operand), b.ty(operand));
    let Some(mask) = mask else { return b.extract(lanes, ty.len - 1) };
    let bits = mask_bits(b, mask);
    let above = b.emit(Op::Unary(UnaryOp::LeadingZeros), Type::I64, &[bits]);
    let last = b.binary_int(BinaryOp::Xor, above, 63);
    b.emit(Op::Extract, ty.element(), &[lanes, last])
}
