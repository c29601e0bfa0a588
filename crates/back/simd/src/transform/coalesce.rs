//! The stage `coalesce`: joins a work-item's accesses to neighbouring bytes into one of several words.
//!
//! ```text
//! x: f32 = load p, i                  both: i32x2 = load p, i
//! y: f32 = load p + 4, i        =>    x = bitcast (extract both, 0)
//!                                     y = bitcast (extract both, 1)
//! ```
//!
//! Where lanes lie apart, as in an array of structures, each scalar access would be a gather.
//! Joined, they become a few whole loads and a transposition.

use lockstep_ir::{Access, Block, Builder, Function, Op, Type, Value, reverse_postorder};
use lockstep_passes::Replacements;
use lockstep_passes::bits::Bits;
use lockstep_passes::roots::{Pointee, Roots, without_displacement};
use rustc_hash::FxHashMap;

use crate::analysis::shape::Stride;
use crate::analysis::shapes::{Shapes, Sources};

/// The longest joined access.
pub const MAX_BYTES: i64 = 128;
/// How many runs are collected at once, which keeps the pass linear.
const MAX_OPEN: usize = 32;

/// Accesses that differ only by a constant, and that nothing between them disturbs.
struct Family {
    stores: bool,
    pointee: Pointee,
    base: Value,
    offset: Value,
    /// The most bytes that one work-item can call its own.
    reach: i64,
    members: Vec<Member>,
    /// The stores since its first load, each with the period in which it was told apart.
    passed: Vec<(Member, i64)>,
}

#[derive(Clone, Copy)]
struct Member {
    start: i64,
    size: i64,
    /// The position in the block.
    index: usize,
    value: Value,
    access: Access,
}

impl Family {
    /// Whether an access from the same base, at an offset that is a multiple of `own_period`, keeps
    /// its order with this family in all lanes: it is to another column of the same array.
    fn misses(&self, other: Member, own_period: i64, shapes: &Shapes) -> bool {
        let period = own_period.min(period(shapes, self.offset));
        self.members.iter().all(|member| apart_in(period, member, &other))
    }
}

fn apart_in(period: i64, x: &Member, y: &Member) -> bool {
    let distance = (y.start - x.start).rem_euclid(period);
    distance >= x.size && distance + y.size <= period
}

/// A power of two that divides an offset in every lane.
fn period(shapes: &Shapes, offset: Value) -> i64 {
    let shape = shapes.of(offset);
    match shape.stride {
        Stride::Exact(stride) => 1 << shape.zeros.min(stride.trailing_zeros()).min(30),
        _ => 1,
    }
}

/// Joins what is worth joining; says whether anything was.
pub fn coalesce(
    function: &mut Function,
    roots: &Roots,
    sources: &Sources,
    shapes: &Shapes,
) -> bool {
    let mut replacements = Replacements::default();
    let mut changed = false;
    for block in reverse_postorder(function) {
        let families = find_families(function, block, roots, sources, shapes);
        // Loads join at the first of them, and stores at the last.
        let mut fate = FxHashMap::<usize, Option<(&Family, &[Member])>>::default();
        for family in &families {
            for run in runs(family).into_iter().filter(|run| run.len() > 1) {
                let indices = run.iter().map(|member| member.index);
                fate.extend(indices.clone().map(|index| (index, None)));
                let anchor = if family.stores { indices.max() } else { indices.min() };
                fate.extend(anchor.map(|anchor| (anchor, Some((family, run)))));
            }
        }
        changed |= !fate.is_empty();
        let insts = std::mem::take(&mut function[block].insts);
        let mut b = Builder::new(function, block);
        for (index, inst) in insts.into_iter().enumerate() {
            b.location = b.function[inst].location;
            match fate.get(&index) {
                None => b.function[block].insts.push(inst),
                Some(None) => {}
                Some(Some((family, run))) => join(&mut b, family, run, &mut replacements),
            }
        }
    }
    replacements.apply(function);
    changed
}

fn find_families(
    function: &Function,
    block: Block,
    roots: &Roots,
    sources: &Sources,
    shapes: &Shapes,
) -> Vec<Family> {
    let (mut open, mut closed) = (Vec::<Family>::new(), Vec::new());
    for (index, &value) in function[block].insts.iter().enumerate() {
        let inst = &function[value];
        let (access, stores, ty) = match inst.op {
            Op::Load(access) if !access.volatile => (access, false, inst.ty),
            Op::Store(access) if !access.volatile => (access, true, function[inst.args[2]].ty),
            ref op if op.has_effect() && *op != Op::Prefetch => {
                closed.append(&mut open);
                continue;
            }
            _ => continue,
        };
        let pointee = roots.pointee(inst.args[0], access.space);
        let (base, start) = without_displacement(function, inst.args[0]);
        let offset = inst.args[1];
        let member = Member { start, size: ty.size() as i64, index, value, access };
        let is_kin =
            |family: &Family| (family.stores, family.base, family.offset) == (stores, base, offset);
        let disturbs = |family: &Family| {
            if is_kin(family) {
                // Another lane may own these bytes, and its store must keep its turn.
                let apart = |other: &Member| (other.start - start).abs() >= family.reach;
                let overlaps = |other: &Member| {
                    other.start < start + member.size && start < other.start + other.size
                };
                return stores
                    && family.members.iter().any(|other| apart(other) || overlaps(other));
            }
            (stores || family.stores)
                && family.pointee.may_overlap(pointee, sources.kernel, &sources.layout.facts)
                && !(family.base == base && family.misses(member, period(shapes, offset), shapes))
        };
        // A load moves up to the first of its family, past the stores in between.
        let is_stale = |family: &Family| {
            is_kin(family)
                && family.passed.iter().any(|(store, period)| !apart_in(*period, store, &member))
        };
        closed.extend(open.extract_if(.., |family| disturbs(family) || is_stale(family)));
        for family in
            open.iter_mut().filter(|family| stores && !family.stores && family.base == base)
        {
            family.passed.push((member, period(shapes, offset).min(period(shapes, family.offset))));
        }
        let reach = match shapes.address(base, offset).stride.amount() {
            Some(stride) => stride.saturating_abs().min(MAX_BYTES),
            None => MAX_BYTES,
        };
        if reach <= member.size {
            // A wider store of the same family stays where it is, so its kin must not pass it.
            closed.extend(open.extract_if(.., |family| stores && is_kin(family)));
        } else if let Some(family) = open.iter_mut().find(|family| is_kin(family)) {
            family.members.push(member);
        } else {
            if open.len() == MAX_OPEN {
                closed.push(open.remove(0));
            }
            let (members, passed) = (vec![member], Vec::new());
            open.push(Family { stores, pointee, base, offset, reach, members, passed });
        }
    }
    closed.append(&mut open);
    for family in &mut closed {
        family.members.sort_by_key(|member| member.start);
    }
    closed
}

/// Cuts a family into runs without gaps.
fn runs(family: &Family) -> Vec<&[Member]> {
    let mut runs = Vec::new();
    let mut rest = &family.members[..];
    while let Some(first) = rest.first() {
        let mut end = first.start;
        let joins = |member: &&Member| {
            let fits =
                member.start <= end && member.start + member.size - first.start <= family.reach;
            end = end.max(member.start + member.size);
            fits
        };
        let (run, later) = rest.split_at(rest.iter().take_while(joins).count());
        runs.push(run);
        rest = later;
    }
    runs
}

fn join(b: &mut Builder, family: &Family, run: &[Member], replacements: &mut Replacements) {
    let start = run[0].start;
    let bytes =
        run.iter().map(|member| member.start + member.size - start).fold(0, i64::max) as u32;
    let widest = if run.iter().all(|member| member.size == 8) { 8 } else { 4 };
    let word = Type::int(8 * widest.min(1 << bytes.trailing_zeros()));
    let words = bytes * 8 / word.bits();
    let base = b.offset_by(family.base, start);
    let bit_of = |member: &Member| (member.start - start) as u32 * 8;
    if family.stores {
        let mut bits = Bits::default();
        for member in run {
            bits.place(bit_of(member), b.function[member.value].args[2]);
        }
        let words: Vec<Value> = (0..words).map(|i| bits.read(b, i * word.bits(), word)).collect();
        let vector = b.build(&words);
        b.emit(Op::Store(run[0].access), Type::VOID, &[base, family.offset, vector]);
    } else {
        let vector = b.emit(Op::Load(run[0].access), word.with_len(words), &[base, family.offset]);
        let words: Vec<Value> = (0..words).map(|i| b.extract(vector, i)).collect();
        let bits = Bits::of(&words, word.bits());
        for member in run {
            let ty = b.ty(member.value);
            replacements.insert(member.value, bits.read(b, bit_of(member), ty));
        }
    }
}
