//! The stage `columns`: stores a local array by columns, if each work-item has a row of it. For
//! `float m[16][32]`:
//!
//! ```text
//! x = load m, 128 * id + j      =>    x = load m, 4 * (id + j / 128) + 16 * (j % 128)
//! ```
//!
//! Every access to the array is changed alike, so all must be in view, and of one size.

use std::collections::BTreeMap;

use lockstep_ir::{
    BinaryOp, Builder, Cfg, Function, Kernel, Object, Op, Query, Storage, Type, Value,
};
use lockstep_passes::loops::Loops;
use lockstep_passes::rewrite;
use lockstep_passes::roots::Root;

use crate::analysis::indices::Indices;
use crate::analysis::sum::Sum;

/// Up to this, an id times a pitch cannot wrap around. Nor can what is left of a valid offset.
const MAX_FACTOR: i64 = 1 << 14;
/// Makes that rest positive.
const BIAS: i64 = 1 << 30;

/// A local array as a matrix.
#[derive(Clone, Copy)]
pub struct Matrix {
    element_bytes: i64,
    row_bytes: i64,
    rows: i64,
}

/// What the accesses to one array have shown so far.
#[derive(Default)]
struct Uses {
    sizes: Vec<u64>,
    /// For each distance between neighbouring work-items, how often an access with it may run.
    pitches: BTreeMap<i64, u64>,
    is_hidden: bool,
}

/// The arrays that can be transposed, and in which some access would then be contiguous.
pub fn matrices(
    kernel: &Kernel,
    function: &Function,
    (cfg, loops): (&Cfg, &Loops),
    indices: &Indices,
) -> BTreeMap<Object, Matrix> {
    let mut all = BTreeMap::<Object, Uses>::new();
    for (block, value) in
        cfg.order.iter().flat_map(|&at| function[at].insts.iter().map(move |&it| (at, it)))
    {
        let inst = &function[value];
        let root = inst.args.first().and_then(|&pointer| indices.roots.root(pointer));
        let Some(Root::Object(object)) = root else { continue };
        let uses = all.entry(object).or_default();
        let (access, ty) = match inst.op {
            Op::Load(access) => (access, inst.ty),
            Op::Store(access) => (access, function[inst.args[2]].ty),
            _ => {
                uses.is_hidden |= matches!(inst.op, Op::Atomic(..));
                continue;
            }
        };
        uses.is_hidden |= u64::from(access.align) < ty.size();
        uses.sizes.push(ty.size());
        let sum = indices.sum_of_both(function, inst.args[0], inst.args[1]);
        if let Some((_, pitch)) = id_term(function, &sum) {
            *uses.pitches.entry(pitch).or_default() += u64::from(loops.weight(block));
        }
    }

    let matrix = |(object, uses): (Object, Uses)| {
        let (data, &size) = (&kernel.objects[object], uses.sizes.first()?);
        let is_plain = data.storage == Storage::Local && u64::from(data.align) >= size;
        let is_hidden = uses.is_hidden || indices.roots.shows_address(Root::Object(object));
        if !is_plain || is_hidden || uses.sizes.iter().any(|&other| other != size) {
            return None;
        }
        let (element_bytes, bytes) = (size as i64, data.size as i64);
        let is_row =
            |pitch: i64| pitch > element_bytes && pitch % element_bytes == 0 && bytes % pitch == 0;
        let rows = uses.pitches.into_iter().filter(|&(pitch, _)| is_row(pitch));
        let (row_bytes, _) = rows.max_by_key(|&(_, weight)| weight)?;
        Some((object, Matrix { element_bytes, row_bytes, rows: bytes / row_bytes }))
    };
    all.into_iter().filter_map(matrix).collect()
}

/// The id along the lanes, and its factor in a sum.
fn id_term(function: &Function, sum: &Sum) -> Option<(Value, i64)> {
    let is_id = |term: Value| function[term].op == Op::Query(Query::LocalId(0));
    sum.terms.iter().copied().find(|&(term, factor)| is_id(term) && factor.abs() <= MAX_FACTOR)
}

/// Rewrites the accesses to those arrays, whose offsets must have been narrowed.
pub fn transpose(function: &mut Function, matrices: &BTreeMap<Object, Matrix>) {
    let cfg = Cfg::new(function);
    let indices = Indices::new(function, &cfg, &Loops::new(&cfg));
    rewrite(function, |b, value| {
        let inst = b.function[value].clone();
        let (Op::Load(_) | Op::Store(_)) = inst.op else { return None };
        let Root::Object(object) = indices.roots.root(inst.args[0])? else { return None };
        let offset = matrices.get(&object)?.offset(b, &indices, [inst.args[0], inst.args[1]]);
        let base = b.emit(Op::Address(object), Type::PTR, &[]);
        let (inst, size) = (&mut b.function[value], matrices[&object].element_bytes as u32);
        inst.args[..2].copy_from_slice(&[base, offset]);
        if let Op::Load(access) | Op::Store(access) = &mut inst.op {
            access.align = size;
        }
        None
    });
}

impl Matrix {
    /// The new offset for a narrowed address.
    fn offset(self, b: &mut Builder, indices: &Indices, [base, offset]: [Value; 2]) -> Value {
        let mut rest = b.binary_int(BinaryOp::Add, offset, indices.sum(b.function, base).constant);
        let mut own_row = b.int(Type::I32, 0);
        let id = id_term(b.function, &indices.sum(b.function, offset));
        if let Some((id, factor)) = id.filter(|&(_, factor)| factor % self.row_bytes == 0) {
            let id = b.resize(id, Type::I32);
            let own_bytes = b.binary_int(BinaryOp::Mul, id, factor);
            rest = b.binary(BinaryOp::Sub, rest, own_bytes);
            own_row = b.binary_int(BinaryOp::Mul, id, factor / self.row_bytes);
        }

        let bias_rows = BIAS / self.row_bytes;
        let biased = b.binary_int(BinaryOp::Add, rest, bias_rows * self.row_bytes);
        let further = b.binary_int(BinaryOp::UDiv, biased, self.row_bytes);
        let further = b.binary_int(BinaryOp::Sub, further, bias_rows);
        let row = b.binary(BinaryOp::Add, own_row, further);
        let column = b.binary_int(BinaryOp::URem, biased, self.row_bytes);

        let down = b.binary_int(BinaryOp::Mul, row, self.element_bytes);
        let across = b.binary_int(BinaryOp::Mul, column, self.rows);
        b.binary(BinaryOp::Add, down, across)
    }
}
