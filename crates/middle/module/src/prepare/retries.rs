//! Finds the loops that add to a float by compare-and-swap, as code from before `atomic_fetch_add` does.
//!
//! ```text
//! do { seen = *p; } while (cmpxchg(p, seen, seen + x) != seen);    =>    atomic_fetch_add(p, x);
//! ```
//!
//! The loop is not taken apart. Its exchange becomes the addition and always succeeds, so later passes
//! find that the loop runs once. That needs two proofs: a failure leads straight to another attempt
//! with the same `x`, and what the loop has seen in memory serves nothing but the attempts.

use lockstep_llvm::{Block, Builder, Opcode, Ordering, Predicate, Value, ValueKind};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::vocabulary::{Builtin, called_intrinsic};

/// The most instructions from a failure to the next attempt.
const MAX_RETRY: usize = 200;
/// The most blocks from an exchange to the test of its outcome.
const MAX_BLOCKS: u32 = 8;

/// Must run before scopes are applied, so that the addition gets that of the exchange.
pub fn make_additions(kernel: Value<'_>) {
    let exchanges = kernel.instructions().filter(|inst| inst.is(Opcode::CompareExchange));
    for exchange in exchanges.collect::<Vec<_>>() {
        if let Some(attempt) = Attempt::of(exchange).filter(Attempt::is_addition) {
            attempt.replace();
        }
    }
}

/// An exchange of a float for a sum with it.
struct Attempt<'c> {
    exchange: Value<'c>,
    sum: Value<'c>,
    /// The index of the sum's operand that is the old value.
    old: u32,
    /// All that holds what was seen in memory: loads, the exchange's result, and copies of those.
    seen: FxHashSet<Value<'c>>,
    /// The comparisons between those.
    tests: FxHashSet<Value<'c>>,
}

/// What is known of a value once the exchange has failed.
#[derive(Clone, Copy, PartialEq)]
enum Known {
    Expected,
    Found,
    Number(u64),
}

impl<'c> Attempt<'c> {
    fn of(exchange: Value<'c>) -> Option<Self> {
        let (expected, new) = (exchange.operand(1), exchange.operand(2));
        let sum = without_casts(new);
        let is_float = sum.ty() == sum.ty().scalar() && new != sum;
        let candidates: &[u32] = match sum.opcode().filter(|_| is_float)? {
            Opcode::FAdd => &[0, 1],
            Opcode::FSub => &[0],
            Opcode::Call if called_intrinsic(sum) == "fmuladd" => &[2],
            _ => return None,
        };
        let is_old = |&index: &u32| without_casts(sum.operand(index)) == without_casts(expected);
        let old = candidates.iter().copied().find(is_old)?;
        let (seen, tests) = Default::default();
        let mut attempt = Self { exchange, sum, old, seen, tests };
        attempt.gather_copies(expected)?;
        Some(attempt)
    }

    /// Fills in `seen` and `tests`, unless one of those values has another use.
    fn gather_copies(&mut self, expected: Value<'c>) -> Option<()> {
        let mut pending = vec![expected];
        for part in self.exchange.users() {
            part.is(Opcode::ExtractValue).then_some(())?;
            pending.extend((part.indices() == [0]).then_some(part));
        }
        while let Some(value) = pending.pop() {
            if value.kind() != ValueKind::Instruction || !self.seen.insert(value) {
                continue;
            }
            match value.opcode()? {
                Opcode::Phi | Opcode::Bitcast | Opcode::Freeze => pending.extend(value.operands()),
                Opcode::Select => pending.extend(value.operands().skip(1)),
                Opcode::ExtractValue if value.operand(0) == self.exchange => {}
                Opcode::Load => {}
                _ => return None,
            }
            for user in value.users() {
                match user.opcode()? {
                    _ if user == self.exchange || user == self.sum => {}
                    Opcode::Phi | Opcode::Bitcast | Opcode::Freeze | Opcode::Select => {
                        pending.push(user)
                    }
                    Opcode::ICmp => drop(self.tests.insert(user)),
                    _ => return None,
                }
            }
        }
        Some(())
    }

    fn is_addition(&self) -> bool {
        let new = self.exchange.operand(2);
        let only_serves = |value: Value<'c>, user: Value<'c>| value.users() == [user];
        let is_private = new.operand(0) == self.sum
            && only_serves(self.sum, new)
            && only_serves(new, self.exchange);
        let terms = (0..).zip(self.sum.operands()).filter(|&(index, _)| index != self.old);
        let is_independent = !terms.into_iter().any(|(_, term)| self.seen.contains(&term));
        let tests_outcome = self.tests.iter().all(|&test| self.tests_outcome(test));
        is_private && is_independent && tests_outcome && self.retries().is_some()
    }

    /// Follows the code from a failure, which must come back with nothing changed but what it has seen.
    fn retries(&self) -> Option<()> {
        let mut known = FxHashMap::<Value<'c>, Known>::default();
        let expected = without_casts(self.exchange.operand(1));
        let copies = self.seen.iter().filter(|&&value| without_casts(value) == expected);
        known.extend(copies.map(|&copy| (copy, Known::Expected)));
        let mut inst = self.exchange.next()?;
        for _ in 0..MAX_RETRY {
            if inst == self.exchange {
                return self.tests.iter().all(|test| known.contains_key(test)).then_some(());
            }
            if inst.is(Opcode::Branch) {
                let next = taken_branch(inst, &known)?;
                inst = self.enter(inst.block(), next, &mut known)?;
                continue;
            }
            is_harmless(inst).then_some(())?;
            match self.evaluate(inst, &known) {
                Some(value) => known.insert(inst, value),
                None => known.remove(&inst),
            };
            inst = inst.next()?;
        }
        None
    }

    /// Passes the phis of a block, and gives the instruction after them.
    fn enter(
        &self,
        from: Block<'c>,
        to: Block<'c>,
        known: &mut FxHashMap<Value<'c>, Known>,
    ) -> Option<Value<'c>> {
        let mut passed = Vec::new();
        for phi in to.instructions().take_while(|inst| inst.is(Opcode::Phi)) {
            let (value, _) = phi.incoming().find(|&(_, block)| block == from)?;
            let value = look_up(value, known);
            // Any other phi could count the attempts. A flag may not reach the next one.
            let is_flag = matches!(value, Some(Known::Number(_))) && self.follows(to, MAX_BLOCKS);
            (self.seen.contains(&phi) || is_flag).then_some(())?;
            passed.push((phi, value));
        }
        for (phi, value) in passed {
            match value {
                Some(value) => known.insert(phi, value),
                None => known.remove(&phi),
            };
        }
        to.instructions().find(|inst| !inst.is(Opcode::Phi))
    }

    /// Whether all ways to a block lead from the exchange, through no more than `depth` others.
    fn follows(&self, block: Block<'c>, depth: u32) -> bool {
        let home = self.exchange.block();
        let is_later = |from: Block<'c>| from == home || depth > 0 && self.follows(from, depth - 1);
        block != home && block.predecessors().next().is_some() && block.predecessors().all(is_later)
    }

    /// Whether a comparison is only made after an attempt, and so says whether that has failed.
    fn tests_outcome(&self, test: Value<'c>) -> bool {
        let mut rest_of_block = std::iter::successors(self.exchange.next(), |inst| inst.next());
        rest_of_block.any(|inst| inst == test) || self.follows(test.block(), MAX_BLOCKS)
    }

    fn evaluate(&self, inst: Value<'c>, known: &FxHashMap<Value<'c>, Known>) -> Option<Known> {
        let operand = |index: u32| look_up(inst.operand(index), known);
        let number = |index: u32| match operand(index)? {
            Known::Number(number) => Some(number),
            _ => None,
        };
        Some(match inst.opcode()? {
            Opcode::ExtractValue if inst.operand(0) == self.exchange => match inst.indices()[..] {
                [0] => Known::Found,
                _ => Known::Number(0),
            },
            Opcode::Bitcast | Opcode::Freeze => operand(0)?,
            Opcode::ZExt | Opcode::Trunc => Known::Number(number(0).filter(|&bit| bit <= 1)?),
            Opcode::Xor => Known::Number(number(0)? ^ number(1)?),
            Opcode::And => Known::Number(number(0)? & number(1)?),
            Opcode::Select => operand(if number(0)? == 0 { 2 } else { 1 })?,
            Opcode::ICmp => {
                let are_equal = match (operand(0)?, operand(1)?) {
                    (Known::Number(x), Known::Number(y)) if !self.tests.contains(&inst) => x == y,
                    (Known::Expected, Known::Found) | (Known::Found, Known::Expected) => false,
                    _ => return None,
                };
                match inst.predicate()? {
                    Predicate::Eq => Known::Number(are_equal.into()),
                    Predicate::Ne => Known::Number((!are_equal).into()),
                    _ => return None,
                }
            }
            _ => return None,
        })
    }

    fn replace(self) {
        let Self { exchange, sum, old, seen, .. } = self;
        let b = Builder::before(exchange);
        let term = match sum.opcode() {
            Some(Opcode::FAdd) => sum.operand(1 - old),
            Some(Opcode::FSub) => b.negate(sum.operand(1)),
            _ => b.binary(Opcode::FMul, sum.operand(0), sum.operand(1)),
        };
        let order = exchange.ordering().unwrap_or(Ordering::Sequential);
        b.add_atomically(exchange.operand(0), term, order);

        // With nothing to compare, it does not matter what was seen.
        let zero = exchange.operand(1).ty().zero();
        exchange.operand(2).replace_uses(zero);
        let is_plain = |load: &&Value<'c>| load.ordering().is_none_or(|it| it == Ordering::Relaxed);
        for &load in seen.iter().filter(|value| value.is(Opcode::Load)).filter(is_plain) {
            load.replace_uses(load.ty().zero());
            load.erase();
        }
        for part in exchange.users() {
            let is_found = part.indices() == [0];
            part.replace_uses(if is_found { exchange.operand(1) } else { part.ty().constant(1) });
            part.erase();
        }
        exchange.erase();
    }
}

fn without_casts(mut value: Value<'_>) -> Value<'_> {
    while value.is(Opcode::Bitcast) {
        value = value.operand(0);
    }
    value
}

fn look_up<'c>(value: Value<'c>, known: &FxHashMap<Value<'c>, Known>) -> Option<Known> {
    value.as_unsigned().map(Known::Number).or_else(|| known.get(&value).copied())
}

fn taken_branch<'c>(branch: Value<'c>, known: &FxHashMap<Value<'c>, Known>) -> Option<Block<'c>> {
    let mut targets = branch.block().successors();
    if branch.operand_count() == 1 {
        return targets.next();
    }
    match look_up(branch.operand(0), known)? {
        Known::Number(bit) => targets.nth(usize::from(bit == 0)),
        _ => None,
    }
}

/// Whether it makes no difference how often an instruction runs.
fn is_harmless(inst: Value<'_>) -> bool {
    match inst.opcode() {
        Some(Opcode::Call) => {
            let callee = inst.callee().and_then(Builtin::of);
            let intrinsic = called_intrinsic(inst);
            matches!(callee, Some(Builtin::Scoped | Builtin::Query(_)))
                || intrinsic == "fmuladd"
                || intrinsic.starts_with("lifetime")
        }
        Some(Opcode::Store | Opcode::Fence | Opcode::CompareExchange | Opcode::AtomicUpdate) => {
            false
        }
        _ => true,
    }
}
