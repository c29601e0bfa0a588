//! The stage `narrow`: an access to a small object becomes the object's address plus a 32-bit offset.
//!
//! ```text
//! i = add id, 1                       low = trunc id
//! p = ptr_add out, (mul (sext i), 4)  =>
//! store p, 0, x                       store (ptr_add out, 4), (shl low, 2), x
//! ```
//!
//! A valid offset into an object under 2 GiB is fixed by its low 32 bits, so it can be computed in
//! wrapping 32-bit arithmetic, whatever mix of `int`, `uint` and `size_t` the source used. In that
//! form neighbouring work-items are exactly a stride apart, with no extension that might wrap
//! between them, and a gather needs half as many index registers.

use cranelift_entity::SecondaryMap;
use lockstep_ir::{BinaryOp, Block, Builder, CastOp, Function, Op, Type, Value, reverse_postorder};
use lockstep_passes::roots::Root;
use smallvec::SmallVec;

use crate::analysis::indices::Indices;
use crate::analysis::sum::Sum;

/// The largest constant that is kept out of an offset; see `Facts::SMALL`.
const MAX_DISPLACEMENT: u32 = 1 << 22;

/// Computes sums in 32 bits.
struct Narrower<'a> {
    indices: &'a Indices,
    /// The low 32 bits of each term that has a better way to them than a truncation.
    twins: SecondaryMap<Value, Option<Value>>,
}

/// Rewrites the accesses whose root `is_small`. Leaves dead code behind.
pub fn narrow_offsets(function: &mut Function, indices: &Indices, is_small: impl Fn(Root) -> bool) {
    let small_root = |value: Value| indices.roots.root(value).filter(|&root| is_small(root));
    let is_wide = |function: &Function, value: Value| {
        function[value].ty == Type::I64 || small_root(value).is_some()
    };
    let order = reverse_postorder(function);
    let mut narrower = Narrower { indices, twins: SecondaryMap::new() };
    let mut twinned = SecondaryMap::<Block, Vec<usize>>::new();
    for &block in &order {
        for (index, param) in function[block].params.clone().into_iter().enumerate() {
            if is_wide(function, param) {
                narrower.twins[param] = Some(function.add_param(block, Type::I32));
                twinned[block].push(index);
            }
        }
    }
    for &block in &order {
        let insts = std::mem::take(&mut function[block].insts);
        let mut b = Builder::new(function, block);
        for value in insts {
            b.location = b.function[value].location;
            if let Some(root) = b.function[value].args.first().and_then(|&arg| small_root(arg)) {
                narrower.narrow_access(&mut b, value, root);
            }
            b.function[block].insts.push(value);
            if is_wide(b.function, value) || b.ty(value) == Type::I32 {
                narrower.twins[value] = narrower.twin(&mut b, value);
            }
        }
        let mut terminator = std::mem::take(&mut b.function[block].terminator);
        for edge in terminator.edges_mut() {
            for &index in &twinned[edge.target] {
                edge.args.push(narrower.low_bits(&mut b, edge.args[index]));
            }
        }
        function[block].terminator = terminator;
    }
}

impl Narrower<'_> {
    /// Rewrites the instruction, if its first operand is an address that it accesses.
    fn narrow_access(&self, b: &mut Builder, value: Value, root: Root) {
        match (&b.function[value].op, &b.function[value].args[..]) {
            (Op::Load(_) | Op::Store(_) | Op::Prefetch, &[base, offset, ..]) => {
                let sum = self.indices.sum_of_both(b.function, base, offset);
                let address = self.address(b, root, &sum);
                b.function[value].args[..2].copy_from_slice(&address);
            }
            (Op::Atomic(..), &[pointer, ..]) => {
                let sum = self.indices.sum(b.function, pointer);
                let [base, offset] = self.address(b, root, &sum);
                let offset = b.cast(CastOp::SExt, offset, Type::I64);
                b.function[value].args[0] = b.ptr_add(base, offset);
            }
            _ => {}
        }
    }

    fn address(&self, b: &mut Builder, root: Root, sum: &Sum) -> [Value; 2] {
        let base = b.emit(root.op(), Type::PTR, &[]);
        let constant = sum.constant as i32;
        if constant.unsigned_abs() > MAX_DISPLACEMENT {
            let offset = self.variable_part(b, sum);
            return [base, b.binary_int(BinaryOp::Add, offset, constant)];
        }
        [b.offset_by(base, constant), self.variable_part(b, sum)]
    }

    /// A term's low 32 bits from those of its operands, where the high ones have no say in them.
    fn twin(&self, b: &mut Builder, value: Value) -> Option<Value> {
        use BinaryOp::{And, Mul, Or, Xor};
        if let Some(sum) = self.indices.long_sum(value) {
            return Some(self.variable_part(b, sum));
        }
        if b.ty(value) == Type::I32 || !self.indices.is_opaque(value) {
            return None;
        }
        let inst = b.function[value].clone();
        match inst.op {
            Op::Binary(op @ (Mul | And | Or | Xor)) => {
                let [x, y] = [0, 1].map(|index| self.low_bits(b, inst.args[index]));
                Some(b.binary(op, x, y))
            }
            Op::Select => {
                let [x, y] = [1, 2].map(|index| self.low_bits(b, inst.args[index]));
                Some(b.select(inst.args[0], x, y))
            }
            Op::Cast(CastOp::SExt) => Some(b.cast(CastOp::SExt, inst.args[0], Type::I32)),
            _ => None,
        }
    }

    fn low_bits(&self, b: &mut Builder, value: Value) -> Value {
        let sum = self.indices.sum(b.function, value);
        let variable = self.variable_part(b, &sum);
        b.binary_int(BinaryOp::Add, variable, sum.constant as i32)
    }

    /// A sum without its constant.
    fn variable_part(&self, b: &mut Builder, sum: &Sum) -> Value {
        let narrowed =
            |&(term, factor): &(Value, i64)| (self.twins[term].unwrap_or(term), factor as i32);
        let mut terms: SmallVec<[(Value, i32); 6]> = sum.terms.iter().map(narrowed).collect();
        terms.retain(|&mut (_, factor)| factor != 0);
        // That is about the order in which they become known, so loops can hoist the first part.
        terms.sort_unstable();
        let shift = terms.iter().map(|term| term.1.trailing_zeros()).min().unwrap_or(0);
        let mut total = None;
        for (value, factor) in terms {
            let low = b.resize(value, Type::I32);
            let term = b.binary_int(BinaryOp::Mul, low, factor >> shift);
            total = Some(total.map_or(term, |total| b.binary(BinaryOp::Add, total, term)));
        }
        match total {
            Some(total) => b.binary_int(BinaryOp::Shl, total, shift),
            None => b.int(Type::I32, 0),
        }
    }
}
