//! The stage `split`: splits each work-item's vectors into scalars, so that lanes can be work-items.
//!
//! ```text
//! v: f32x2 = load p, i                v0 = load p, i;   v1 = load p + 4, i
//! w: f32x2 = fmul v, v          =>    w0 = fmul v0, v0; w1 = fmul v1, v1
//! ```
//!
//! Accesses are split as well, down to 1, 2, 4 or 8 bytes. Those that belong together are joined
//! again once their addresses' shapes are known.

use cranelift_entity::SecondaryMap;
use lockstep_ir::{
    Access, BinaryOp, Builder, CastOp, Edge, Function, Inst, Op, Predicate, Terminator, Type,
    Value, reverse_postorder,
};
use lockstep_passes::bits::Bits;
use smallvec::{SmallVec, smallvec};

type Elements = SmallVec<[Value; 4]>;

/// The same function with scalars only. Masked accesses and gathers must be absent.
pub fn split_vectors(source: &Function) -> Function {
    let mut function = Function { variables: source.variables.clone(), ..Function::default() };
    while function.blocks.len() < source.blocks.len() {
        function.add_block();
    }
    let mut elements = SecondaryMap::<Value, Elements>::new();
    for (value, inst) in &source.values {
        if let Op::Const(bits) = inst.op {
            let element = function.constant(inst.ty.element(), bits);
            elements[value] = smallvec![element; inst.ty.len as usize];
        }
    }
    for block in reverse_postorder(source) {
        for &param in &source[block].params {
            let ty = source[param].ty;
            elements[param] =
                (0..ty.len).map(|_| function.add_param(block, ty.element())).collect();
        }
        function[block].odds = source[block].odds;
        let mut b = Builder::new(&mut function, block);
        for &value in &source[block].insts {
            let inst = &source[value];
            b.location = inst.location;
            let args: SmallVec<[&[Value]; 4]> =
                inst.args.iter().map(|&a| &elements[a][..]).collect();
            let result = split_inst(&mut b, inst, &args);
            drop(args);
            elements[value] = result;
        }
        let edge = |edge: &Edge| Edge {
            target: edge.target,
            args: edge.args.iter().flat_map(|&arg| elements[arg].iter().copied()).collect(),
        };
        function[block].terminator = match &source[block].terminator {
            Terminator::Return => Terminator::Return,
            Terminator::Jump(to) => Terminator::Jump(edge(to)),
            Terminator::Branch(bit, to) => {
                Terminator::Branch(elements[*bit][0], to.each_ref().map(edge))
            }
        };
    }
    function
}

fn split_inst(b: &mut Builder, inst: &Inst, args: &[&[Value]]) -> Elements {
    let (element, len) = (inst.ty.element(), inst.ty.len);
    match inst.op {
        Op::Argument(offset) => (0..len)
            .map(|i| b.emit(Op::Argument(offset + i * element.size() as u32), element, &[]))
            .collect(),
        Op::Build => args.iter().map(|arg| arg[0]).collect(),
        Op::Splat => smallvec![args[0][0]; len as usize],
        Op::Shuffle(ref picks) => {
            let both = args.concat();
            picks.iter().map(|&pick| both[pick as usize]).collect()
        }
        Op::Extract => {
            let mut result = args[0][0];
            for (i, &candidate) in args[0].iter().enumerate().skip(1) {
                result = pick(b, args[1][0], i, args[0].len(), candidate, result);
            }
            smallvec![result]
        }
        Op::Insert => (args[0].iter().enumerate())
            .map(|(i, &old)| pick(b, args[2][0], i, args[0].len(), args[1][0], old))
            .collect(),
        Op::Reduce(op) => reduce(b, op, args[0]).into_iter().collect(),
        Op::Cast(CastOp::Bitcast) if args[0].len() != len as usize => {
            let bits = Bits::of(args[0], b.ty(args[0][0]).bits());
            (0..len).map(|i| bits.read(b, i * element.bits(), element)).collect()
        }
        Op::Load(access) => {
            let at = [args[0][0], args[1][0]];
            let size = element.size() as u32;
            (0..len).map(|i| load_in_pieces(b, access, at, i * size, element)).collect()
        }
        Op::Store(access) => {
            let at = [args[0][0], args[1][0]];
            let size = b.ty(args[2][0]).size() as u32;
            (args[2].iter().zip(0..))
                .map(|(&value, i)| store_in_pieces(b, access, at, i * size, value))
                .collect()
        }
        _ => (0..len as usize)
            .map(|i| {
                let args: Elements = args.iter().map(|arg| arg[i.min(arg.len() - 1)]).collect();
                b.emit(inst.op.clone(), element, &args)
            })
            .collect(),
    }
}

/// Combines elements in the order in which a whole vector's are, so that floats round alike.
fn reduce(b: &mut Builder, op: BinaryOp, elements: &[Value]) -> Option<Value> {
    if elements.len() <= 2 || !elements.len().is_multiple_of(2) {
        return elements.iter().copied().reduce(|x, y| b.binary(op, x, y));
    }
    let (low, high) = elements.split_at(elements.len() / 2);
    let halved: Elements = low.iter().zip(high).map(|(&x, &y)| b.binary(op, x, y)).collect();
    reduce(b, op, &halved)
}

/// `index % len == wanted ? then : otherwise`
fn pick(
    b: &mut Builder,
    index: Value,
    wanted: usize,
    len: usize,
    then: Value,
    otherwise: Value,
) -> Value {
    if let Some(index) = b.function.as_constant(index) {
        return if index % len as u128 == wanted as u128 { then } else { otherwise };
    }
    let index = if b.ty(index).bits() < 32 { b.resize(index, Type::I32) } else { index };
    let index = b.binary_int(BinaryOp::URem, index, len as u64);
    let matches = b.compare_int(Predicate::Eq, index, wanted as u64);
    b.select(matches, then, otherwise)
}

/// The access `bytes` further on, and its base.
pub fn displaced(b: &mut Builder, access: Access, base: Value, bytes: u32) -> (Access, Value) {
    if bytes == 0 {
        return (access, base);
    }
    let align = access.align.min(1 << bytes.trailing_zeros());
    (Access { align, ..access }, b.offset_by(base, bytes))
}

/// Where each piece of a scalar starts, and its type. No piece has more than `limit` bytes.
pub fn pieces(ty: Type, limit: u32) -> SmallVec<[(u32, Type); 4]> {
    let size = ty.size() as u32;
    if size <= limit && size.is_power_of_two() && size * 8 == ty.bits() {
        return smallvec![(0, ty)];
    }
    let mut result = SmallVec::new();
    let mut start = 0;
    while start < size {
        let bytes = limit.min(1 << (size - start).ilog2());
        result.push((start, Type::int(bytes * 8)));
        start += bytes;
    }
    result
}

fn load_in_pieces(b: &mut Builder, access: Access, at: [Value; 2], start: u32, ty: Type) -> Value {
    let mut bits = Bits::default();
    for (within, piece) in pieces(ty, 8) {
        let (access, base) = displaced(b, access, at[0], start + within);
        bits.place(within * 8, b.emit(Op::Load(access), piece, &[base, at[1]]));
    }
    bits.read(b, 0, ty)
}

fn store_in_pieces(
    b: &mut Builder,
    access: Access,
    at: [Value; 2],
    start: u32,
    value: Value,
) -> Value {
    let bits = Bits::of(&[value], 1);
    let mut last = value;
    for (within, piece) in pieces(b.ty(value), 8) {
        let (access, base) = displaced(b, access, at[0], start + within);
        let piece = bits.read(b, within * 8, piece);
        last = b.emit(Op::Store(access), Type::VOID, &[base, at[1], piece]);
    }
    last
}
