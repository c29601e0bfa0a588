//! Loops of one block that take a constant number of turns.

use lockstep_ir::{BinaryOp, Block, Cfg, Function, Op, Predicate, Terminator, Value};

use super::indices::Indices;
use super::sum::Sum;

/// Longer loops are not counted.
const MAX_TURNS: u32 = 1 << 14;

pub struct CountedLoop {
    pub header: Block,
    /// The one block that leads into it.
    pub before: Block,
    pub turns: u32,
    /// The values of its parameters in the first turn, and in the next.
    pub first: Vec<Value>,
    pub next: Vec<Value>,
}

impl CountedLoop {
    pub fn at(function: &Function, cfg: &Cfg, header: Block) -> Option<Self> {
        let Terminator::Branch(condition, edges) = &function[header].terminator else {
            return None;
        };
        let again = edges.iter().position(|edge| edge.target == header)?;
        let &[before, _] = cfg.predecessors(header) else { return None };
        let entry = function[before].terminator.edges().iter().find(|it| it.target == header)?;
        let (first, next) = (entry.args.clone(), edges[again].args.clone());
        let mut found = Self { header, before, turns: 0, first, next };

        let Op::Compare(predicate) = function[*condition].op else { return None };
        let [counter, limit] = [0, 1].map(|index| function[*condition].args[index]);
        let (start, step) = found.progression(function, counter)?;
        let limit = small_constant(function, limit)?;
        // Where no number is negative or large, signs and widths make no difference.
        let is_small = |number: &i64| (0..1 << 31).contains(number);
        let values = (0..MAX_TURNS).map(|turn| start + step * i64::from(turn)).take_while(is_small);
        let last =
            values.map(|it| compare(predicate, it, limit)).position(|it| it != (again == 0))?;
        found.turns = last as u32 + 1;
        (is_small(&limit) && function[counter].ty.bits() >= 32).then_some(found)
    }

    /// The first value and the step of a parameter that counts, or of its next value.
    fn progression(&self, function: &Function, value: Value) -> Option<(i64, i64)> {
        let params = &function[self.header].params;
        let index = (0..params.len()).find(|&at| [params[at], self.next[at]].contains(&value))?;
        let next = &function[self.next[index]];
        if next.op != Op::Binary(BinaryOp::Add) || next.args[0] != params[index] {
            return None;
        }
        let start = small_constant(function, self.first[index])?;
        let step = small_constant(function, next.args[1])?;
        Some((if value == params[index] { start } else { start + step }, step))
    }

    /// The sum of `base + offset` in the first turn.
    pub fn first_sum(&self, function: &Function, indices: &Indices, address: [Value; 2]) -> Sum {
        let mut sum = indices.sum_of_both(function, address[0], address[1]);
        for (param, &first) in function[self.header].params.iter().zip(&self.first) {
            if let Some(index) = sum.terms.iter().position(|(term, _)| term == param) {
                let (_, factor) = sum.terms.remove(index);
                sum = sum.plus(&indices.sum(function, first).times(factor));
            }
        }
        sum
    }
}

fn small_constant(function: &Function, value: Value) -> Option<i64> {
    let ty = function[value].ty;
    let bits = function.as_constant(value).filter(|_| ty.bits() <= 64)?;
    i32::try_from(ty.signed(bits)).ok().map(i64::from)
}

/// For two integers that are not negative.
fn compare(predicate: Predicate, x: i64, y: i64) -> bool {
    match predicate {
        Predicate::Eq => x == y,
        Predicate::ULt | Predicate::SLt => x < y,
        Predicate::ULe | Predicate::SLe => x <= y,
        Predicate::UGt | Predicate::SGt => x > y,
        Predicate::UGe | Predicate::SGe => x >= y,
        _ => x != y,
    }
}
