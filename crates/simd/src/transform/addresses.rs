//! Rewrites an access to a small object as the object's address plus a 32-bit offset.
//!
//! A valid offset into an object under 2 GiB is fixed by its low 32 bits, so it can be computed in
//! wrapping 32-bit arithmetic, whatever mix of `int`, `uint` and `size_t` the source used. In that
//! form neighbouring work-items are exactly a stride apart, with no extension that might wrap
//! between them, and a gather needs half as many index registers.

use cranelift_entity::SecondaryMap;
use lockstep_ir::{BinaryOp, Builder, CastOp, Function, Op, Type, Value, reverse_postorder};
use lockstep_passes::origins::{Origins, Root};

use super::linear::Low;

/// The largest constant that is kept out of an offset; see `Facts::SMALL`.
const MAX_DISPLACEMENT: u32 = 1 << 22;

/// The low 32 bits of each integer, and of each pointer's distance from its root.
struct Lows(SecondaryMap<Value, Option<Low>>);

/// Rewrites the accesses whose root `is_small`. Leaves dead code behind.
pub fn narrow_offsets(function: &mut Function, origins: &Origins, is_small: impl Fn(Root) -> bool) {
    let root_of = |value: Value| origins.root(value).filter(|&root| is_small(root));
    let is_tracked = |function: &Function, value: Value| {
        function[value].ty == Type::I64 || root_of(value).is_some()
    };
    let order = reverse_postorder(function);
    let mut lows = Lows(SecondaryMap::new());
    let mut twinned = SecondaryMap::<_, Vec<usize>>::new();
    for &block in &order {
        for (index, param) in function[block].params.clone().into_iter().enumerate() {
            if is_tracked(function, param) {
                lows.0[param] = Some(Low::of(function.add_param(block, Type::I32)));
                twinned[block].push(index);
            }
        }
    }
    for &block in &order {
        let insts = std::mem::take(&mut function[block].insts);
        let mut b = Builder::new(function, block);
        for inst in insts {
            b.location = b.function[inst].location;
            if let (Op::Load(_) | Op::Store(_) | Op::Prefetch, &[base, offset, ..]) =
                (&b.function[inst].op, &b.function[inst].args[..])
                && let Some(root) = root_of(base)
            {
                let (base, offset) = (lows.get(&b, base), lows.get(&b, offset));
                let low = base.plus(&mut b, offset);
                let address = address_of(&mut b, root, low);
                b.function[inst].args[..2].copy_from_slice(&address);
            }
            if let (Op::Atomic(..), &[pointer, ..]) =
                (&b.function[inst].op, &b.function[inst].args[..])
                && let Some(root) = root_of(pointer)
            {
                let low = lows.get(&b, pointer);
                let [base, offset] = address_of(&mut b, root, low);
                let offset = b.cast(CastOp::SExt, offset, Type::I64);
                b.function[inst].args[0] = b.ptr_add(base, offset);
            }
            b.function[block].insts.push(inst);
            if is_tracked(b.function, inst) || b.ty(inst) == Type::I32 {
                lows.0[inst] = lows.derive(&mut b, inst);
            }
        }
        let mut terminator = std::mem::take(&mut b.function[block].terminator);
        for edge in terminator.edges_mut() {
            for &index in &twinned[edge.target] {
                let low = lows.get(&b, edge.args[index]);
                edge.args.push(low.value(&mut b));
            }
        }
        function[block].terminator = terminator;
    }
}

fn address_of(b: &mut Builder, root: Root, low: Low) -> [Value; 2] {
    let base = b.emit(root.op(), Type::PTR, &[]);
    if low.constant.unsigned_abs() > MAX_DISPLACEMENT {
        return [base, low.value(b)];
    }
    let displacement = b.int(Type::I64, low.constant);
    [b.ptr_add(base, displacement), low.variable_part(b)]
}

impl Lows {
    fn get(&self, b: &Builder, value: Value) -> Low {
        match b.function.as_constant(value) {
            Some(bits) => Low::constant(bits as i32),
            None => self.0[value].clone().unwrap_or_else(|| Low::of(value)),
        }
    }

    fn derive(&self, b: &mut Builder, value: Value) -> Option<Low> {
        let inst = b.function[value].clone();
        let arg = |b: &mut Builder, index: usize| self.get(b, inst.args[index]);
        let constant = inst.args.get(1).and_then(|&arg| b.function.as_constant(arg));
        let shift = constant.map(|count| count as u32 % inst.ty.bits());
        let wide = inst.ty != Type::I32;
        Some(match inst.op {
            Op::Address(_) | Op::Argument(_) if inst.ty == Type::PTR => Low::default(),
            Op::PtrAdd | Op::Binary(BinaryOp::Add) => {
                let (x, y) = (arg(b, 0), arg(b, 1));
                x.plus(b, y)
            }
            Op::Binary(BinaryOp::Sub) => {
                let (x, y) = (arg(b, 0), arg(b, 1).times(-1));
                x.plus(b, y)
            }
            Op::Binary(BinaryOp::Mul) if constant.is_some() => arg(b, 0).times(constant? as i32),
            Op::Binary(BinaryOp::Shl) => arg(b, 0).times(1i32.checked_shl(shift?).unwrap_or(0)),
            Op::Binary(BinaryOp::And) if constant.is_some_and(|mask| mask as u32 == u32::MAX) => {
                arg(b, 0)
            }
            Op::Binary(op @ (BinaryOp::Mul | BinaryOp::And | BinaryOp::Or | BinaryOp::Xor))
                if wide =>
            {
                let (x, y) = (arg(b, 0).value(b), arg(b, 1).value(b));
                Low::of(b.binary(op, x, y))
            }
            Op::Binary(BinaryOp::LShr | BinaryOp::AShr) if wide => {
                self.shifted_down(b, inst.args[0], shift.filter(|&count| count <= 32)?, 2)?
            }
            Op::Select if wide => {
                let (x, y) = (arg(b, 1).value(b), arg(b, 2).value(b));
                Low::of(b.select(inst.args[0], x, y))
            }
            Op::Cast(op @ (CastOp::Trunc | CastOp::ZExt | CastOp::SExt)) => {
                match b.ty(inst.args[0]).bits() {
                    32 | 64 => arg(b, 0),
                    1..32 => Low::of(b.cast(op, inst.args[0], Type::I32)),
                    _ => return None,
                }
            }
            _ => return None,
        })
    }

    /// `value >> count`, where the bits shifted out are plainly zero. LLVM writes the sign
    /// extension of a truncation as such a pair of shifts.
    fn shifted_down(&self, b: &mut Builder, value: Value, count: u32, depth: u32) -> Option<Low> {
        let inst = b.function[value].clone();
        let constant = inst.args.get(1).and_then(|&arg| b.function.as_constant(arg));
        let divide =
            |bits: u128| (bits.trailing_zeros() >= count).then_some((bits >> count) as i32);
        match inst.op {
            Op::Const(bits) => Some(Low::constant(divide(bits)?)),
            Op::Binary(BinaryOp::Shl) => {
                let factor = divide(1 << (constant? % 64))?;
                Some(self.get(b, inst.args[0]).times(factor))
            }
            Op::Binary(BinaryOp::Mul) => {
                let factor = divide(constant?)?;
                Some(self.get(b, inst.args[0]).times(factor))
            }
            Op::Binary(BinaryOp::Add) if depth > 0 => {
                let x = self.shifted_down(b, inst.args[0], count, depth - 1)?;
                let y = self.shifted_down(b, inst.args[1], count, depth - 1)?;
                Some(x.plus(b, y))
            }
            _ => None,
        }
    }
}
