//! Writes loops and branches around other code.

use lockstep_ir::{BinaryOp, Builder, Edge, Predicate, Type, Value};

/// Repeats `body` for `start`, `start + step` and so on below `end`, which must exceed `start`.
pub fn counted(
    b: &mut Builder,
    start: Value,
    end: Value,
    step: u32,
    body: impl FnOnce(&mut Builder, Value),
) {
    counted_while(b, start, end, step, body, |_, _| None);
}

/// As [`counted`], but stops before a later turn for which `is_wanted` gives a bit that is clear.
pub fn counted_while(
    b: &mut Builder,
    start: Value,
    end: Value,
    step: u32,
    body: impl FnOnce(&mut Builder, Value),
    is_wanted: impl FnOnce(&mut Builder, Value) -> Option<Value>,
) {
    let bounds = b.function.as_constant(start).zip(b.function.as_constant(end));
    if bounds.is_some_and(|(start, end)| end - start <= u128::from(step)) {
        return body(b, start);
    }
    let (head, after) = (b.function.add_block(), b.function.add_block());
    let index = b.function.add_param(head, Type::I64);
    b.jump(Edge { target: head, args: vec![start] });
    b.block = head;
    body(b, index);
    let next = b.binary_int(BinaryOp::Add, index, step);
    let more = b.compare(Predicate::ULt, next, end);
    b.require(more, after);
    let again = Edge { target: head, args: vec![next] };
    match is_wanted(b, next) {
        Some(wanted) => b.branch(wanted, again, after),
        None => b.jump(again),
    }
    b.block = after;
}

/// Writes `then` alone, or both behind a test if there is one.
pub fn either(
    b: &mut Builder,
    test: Option<Value>,
    then: impl FnOnce(&mut Builder),
    otherwise: impl FnOnce(&mut Builder),
) {
    let Some(test) = test else { return then(b) };
    let (other, join) = (b.function.add_block(), b.function.add_block());
    b.require(test, other);
    then(b);
    b.jump(join);
    b.block = other;
    otherwise(b);
    b.jump(join);
    b.block = join;
}
