//! Loads and stores: the tests between their forms, and stores that pass the cache by.
//!
//! Inactive lanes never touch the user's memory.

use lockstep_ir::{Access, BinaryOp, Block, Builder, CastOp, Edge, Predicate, Type, Value};

use super::operands::{doubt, first_lane};
use super::{Instance, apart, table, uniform, whole, window};
use crate::control::either;
use crate::machine::Machine;
use crate::plan::access::{AccessPlan, Form};
use crate::plan::{BodyPlan, Plan};
use crate::vectors::{combine, reduce};

/// One vector's load or store.
#[derive(Clone, Copy)]
pub struct VectorAccess<'a> {
    pub plan: &'a AccessPlan,
    pub machine: &'a Machine,
    /// Its operands are the base, the offset and the words to store.
    pub instance: &'a Instance,
    pub how: Access,
    pub lanes: u32,
    pub mask: Option<Value>,
    /// Other vectors of the tile may have all the active lanes.
    pub may_be_idle: bool,
    /// It stores whole, aligned vectors that pass the cache by.
    pub streams: bool,
}

/// Gives the words that each instance loads.
pub fn expand_access(
    b: &mut Builder,
    kernel: &Plan,
    body: &BodyPlan,
    site: Value,
    how: Access,
    instances: &[Instance],
) -> Vec<Vec<Value>> {
    let plan = &body.accesses[&site];
    let memo = kernel.offsets.memos.get(&(body.region, site)).copied();
    let accesses = instances.iter().map(|instance| VectorAccess {
        plan,
        machine: kernel.setting.machine,
        instance,
        how: Access { align: how.align.min(plan.word.size() as u32), ..how },
        lanes: instance.lanes,
        mask: instance.mask,
        may_be_idle: instances.len() > 1 || plan.has_own_mask,
        streams: false,
    });
    let plainly = |b: &mut Builder| accesses.clone().map(|it| in_each_form(b, it, memo)).collect();
    if !plan.streams {
        return plainly(b);
    }
    // With a branch for each vector, LLVM would move all that leads to one behind the branch of the
    // one before, where they no longer hide each other's latencies.
    let tests: Vec<Value> = accesses.clone().flat_map(|access| may_stream(b, access)).collect();
    let all = combine(b, BinaryOp::And, &tests);
    let past_the_cache = |b: &mut Builder| {
        for access in accesses.clone() {
            in_form(b, VectorAccess { mask: None, streams: true, ..access }, plan.usual_form());
        }
    };
    either(b, all, past_the_cache, |b| drop(plainly(b)));
    Vec::new()
}

/// The bits that say whether a vector has its usual form, is whole and is aligned.
fn may_stream(b: &mut Builder, access: VectorAccess) -> Vec<Value> {
    let is_reversed = access.plan.usual_form() == Form::Contiguous { reversed: true };
    let lowest = if is_reversed { 1 - i64::from(access.lanes) } else { 0 };
    let [base, offset] = access.first_address(b, lowest);
    let start = b.cast(CastOp::PtrToInt, base, Type::I64);
    let [start, within] = [start, offset].map(|part| b.resize(part, Type::I32));
    let address = b.binary(BinaryOp::Add, start, within);
    let excess = b.binary_int(BinaryOp::And, address, access.machine.vector_bytes - 1);
    let is_aligned = b.compare_int(Predicate::Eq, excess, 0);

    let mut tests = access.doubts(b);
    tests.extend(access.mask.map(|mask| reduce(b, BinaryOp::And, mask)));
    tests.push(is_aligned);
    tests
}

/// Writes the access in each form that it may have, behind tests, the cheapest first.
fn in_each_form(b: &mut Builder, access: VectorAccess, memo: Option<u64>) -> Vec<Value> {
    let plan = access.plan;
    if plan.tries.is_empty() {
        return in_form(b, access, plan.fallback);
    }
    let join = b.function.add_block();
    for &form in &plan.tries {
        let otherwise = b.function.add_block();
        let words = try_form(b, access, form, memo, otherwise);
        let args = words.into_iter().map(|word| super::operands::all_lanes(b, word, access.lanes));
        let args = args.collect();
        b.jump(Edge { target: join, args });
        b.block = otherwise;
    }
    let args = in_form(b, access, plan.fallback);
    let words = args.iter().map(|&word| b.function.add_param(join, b.function[word].ty)).collect();
    b.jump(Edge { target: join, args });
    b.block = join;
    words
}

fn try_form(
    b: &mut Builder,
    access: VectorAccess,
    form: Form,
    memo: Option<u64>,
    otherwise: Block,
) -> Vec<Value> {
    match (form, memo) {
        (Form::Window, Some(memo)) => return window::through_window(b, access, memo, otherwise),
        (Form::Table(table), _) => table::require_inside(b, access, table, otherwise),
        _ => {
            let doubts = access.doubts(b);
            if let Some(holds) = combine(b, BinaryOp::And, &doubts) {
                b.require(holds, otherwise);
            }
        }
    }
    in_form(b, access, form)
}

fn in_form(b: &mut Builder, access: VectorAccess, form: Form) -> Vec<Value> {
    match form {
        Form::Uniform => uniform::uniform(b, access),
        Form::Contiguous { reversed } => whole::contiguous(b, access, reversed),
        Form::Interleaved { pitch } => whole::interleaved(b, access, pitch),
        Form::Table(table) => table::look_up(b, access, table),
        Form::Gather => apart::gather(b, access),
        Form::ByLane => apart::by_lane(b, access),
        Form::Window => unreachable!("a window is only tried, and has a memo"),
    }
}

impl VectorAccess<'_> {
    pub fn base(self) -> Value {
        self.instance.args[0]
    }

    pub fn offset(self) -> Value {
        self.instance.args[1]
    }

    /// All lanes of each word that it stores.
    pub fn stored_words(self, b: &mut Builder) -> Vec<Value> {
        (2..self.instance.args.len()).map(|index| self.instance.all_lanes(b, index)).collect()
    }

    /// The type of one word in all lanes.
    pub fn vector_type(self) -> Type {
        self.plan.word.with_len(self.lanes)
    }

    /// The first lane's base, moved by some words, and its offset.
    pub fn first_address(self, b: &mut Builder, words: i64) -> [Value; 2] {
        let base = first_lane(b, self.base());
        [b.offset_by(base, words * self.plan.word.size() as i64), first_lane(b, self.offset())]
    }

    /// The bits that say whether its address has the likely stride.
    fn doubts(self, b: &Builder) -> Vec<Value> {
        [self.base(), self.offset()].into_iter().filter_map(|part| doubt(b, part)).collect()
    }
}
