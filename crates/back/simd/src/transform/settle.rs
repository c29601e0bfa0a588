//! Lets a thread keep a copy for atomics of memory that the kernel may also reach in other ways.
//!
//! ```text
//! atomic add (copy + i), 1            atomic add (copy + i), 1
//!                               =>    if p lies in what is copied:  move those words to the buffer
//! x = load p                          x = load p
//! ```
//!
//! So the copy needs no premise, and serves launches of whose buffers nothing is known.

use cranelift_entity::SecondaryMap;
use lockstep_ir::{
    Access, AtomicOp, BinaryOp, Block, Builder, CastOp, Kernel, Odds, Op, Ordering, Predicate,
    Scope, Space, Type, Value, reverse_postorder,
};
use lockstep_passes::bits::from_int;
use lockstep_passes::rewrite;
use lockstep_passes::roots::Roots;
use rustc_hash::FxHashSet;

use crate::control::counted;
use crate::expand::CopyBounds;

/// More tests would cost more than the copies gain.
const MAX_TESTS: usize = 48;

/// A thread's copy of a buffer.
#[derive(Clone, Copy, Debug, serde::Serialize, serde::Deserialize)]
pub struct CopyRecord {
    /// The offset in the argument block of the pointer to the buffer.
    pub pointer: u32,
    /// Likewise of the pointer to the copy. See [`lockstep_ir::Facts::copied_buffers`].
    pub record: u32,
    /// What combines the copy into the buffer.
    pub op: BinaryOp,
    /// Of 32 or 64 bits.
    pub ty: Type,
}

/// Adds the tests, unless they would be too many, and says whether it has. The copies all have one
/// operation and type, and the function still takes their pointers from the arguments.
pub fn settle_copies(kernel: &mut Kernel, copies: &[CopyRecord]) -> bool {
    let exposed = exposed_accesses(kernel, copies);
    if exposed.len() * copies.len() > MAX_TESTS {
        return false;
    }
    rewrite(&mut kernel.function, |b, value| {
        if exposed.contains(&value) {
            let (address, size) = touched(b, value);
            copies.iter().for_each(|copy| settle(b, copy, address, size));
        }
        None
    });
    true
}

/// The other accesses to global memory that may follow an update of a copy.
fn exposed_accesses(kernel: &Kernel, copies: &[CopyRecord]) -> FxHashSet<Value> {
    let (function, roots) = (&kernel.function, Roots::new(&kernel.function));
    let pointee = |value: Value| match function[value].op {
        Op::Load(Access { space, .. })
        | Op::Store(Access { space, .. })
        | Op::Atomic(_, space, ..) => Some(roots.pointee(function[value].args[0], space)),
        _ => None,
    };
    let pointers: Vec<u32> = copies.iter().map(|copy| copy.pointer).collect();
    let is_update = |value| pointee(value).is_some_and(|it| it.is_among(&pointers));
    let is_global = |value| pointee(value).is_some_and(|it| it.space(kernel) == Space::Global);

    let mut exposed = FxHashSet::default();
    let mut follows_update = SecondaryMap::<Block, bool>::new();
    let mut pending = reverse_postorder(function);
    while let Some(block) = pending.pop() {
        let mut has_updated = follows_update[block];
        for &value in &function[block].insts {
            if is_update(value) {
                has_updated = true;
            } else if has_updated && is_global(value) {
                exposed.insert(value);
            }
        }
        for next in function.successors(block).filter(|_| has_updated) {
            if !std::mem::replace(&mut follows_update[next], true) {
                pending.push(next);
            }
        }
    }
    exposed
}

/// The address of an access as an integer, and its size.
fn touched(b: &mut Builder, access: Value) -> (Value, u64) {
    let inst = b.function[access].clone();
    let base = b.cast(CastOp::PtrToInt, inst.args[0], Type::I64);
    if matches!(inst.op, Op::Atomic(..)) {
        return (base, inst.ty.size());
    }
    let offset = b.cast(CastOp::SExt, inst.args[1], Type::I64);
    let moved = inst.args.get(2).map_or(inst.ty, |&stored| b.ty(stored));
    (b.binary(BinaryOp::Add, base, offset), moved.size())
}

/// Moves what the copy holds for these bytes to the buffer.
fn settle(b: &mut Builder, copy: &CopyRecord, address: Value, size: u64) {
    let bounds = CopyBounds::read(b, copy.record);
    let buffer = b.binary(BinaryOp::Add, bounds.start, bounds.distance);
    let place = b.binary(BinaryOp::Sub, address, buffer);
    let last = b.binary_int(BinaryOp::Add, place, size - 1);
    let limit = b.binary_int(BinaryOp::Add, bounds.size, size - 1);
    let overlaps = b.compare(Predicate::ULt, last, limit);
    let done = b.function.add_block();
    b.require(overlaps, done);
    b.function[b.block].odds = Odds::Rare;

    let word = copy.ty.size();
    let first = b.binary_int(BinaryOp::And, place, -i128::from(word));
    let [zero, end] = [0, size + word - 1].map(|bytes| b.int(Type::I64, bytes));
    counted(b, zero, end, word as u32, |b, further| {
        let place = b.binary(BinaryOp::Add, first, further);
        let is_copied = b.compare(Predicate::ULt, place, bounds.size);
        let next = b.function.add_block();
        b.require(is_copied, next);
        let atomic = |b: &mut Builder, op: AtomicOp, start: Value, operand: Value| {
            let address = b.binary(BinaryOp::Add, start, place);
            let pointer = b.cast(CastOp::IntToPtr, address, Type::PTR);
            let op = Op::Atomic(op, Space::Global, Ordering::Relaxed, Scope::Device);
            b.emit(op, b.ty(operand), &[pointer, operand])
        };
        // Several lanes may want the same word, and only one may move it.
        let nothing = b.function.constant(Type::int(copy.ty.bits()), copy.op.neutral(copy.ty));
        let held = atomic(b, AtomicOp::Exchange, bounds.start, nothing);
        let is_due = b.compare(Predicate::Ne, held, nothing);
        b.require(is_due, next);
        let held = from_int(b, held, copy.ty);
        atomic(b, AtomicOp::Update(copy.op), buffer, held);
        b.jump(next);
        b.block = next;
    });
    b.jump(done);
    b.block = done;
}
