//! Narrows an access to some components of a vector in shared memory to just those.
//!
//! Front ends write `p->y = v` as a load of the whole vector, an insertion and a store of the whole
//! vector. That would undo what another work-item has stored to `p->x` in between.

use lockstep_ir::Space;
use lockstep_llvm::{Builder, Module, Opcode, TypeKind, Value, ValueKind};

use crate::pointee::Pointees;

/// Where one component of a stored vector comes from.
#[derive(Clone, Copy, PartialEq)]
enum Source<'c> {
    Undefined,
    /// It is a scalar, or a component of a vector that is not made of others.
    Value(Value<'c>, Option<u32>),
    /// It has passed an insertion at a variable index, at this position.
    Insertion(Value<'c>, u32),
}

/// Makes each store write only the components that it changes.
pub fn narrow_stores<'c>(module: &'c Module<'c>, kernel: Value<'c>) {
    for store in shared_accesses(module, kernel, Opcode::Store) {
        narrow_store(module, store);
    }
}

/// Makes each load read only the components that are used, as the checker must see it.
pub fn narrow_loads<'c>(module: &'c Module<'c>, kernel: Value<'c>) {
    for load in shared_accesses(module, kernel, Opcode::Load) {
        narrow_load(module, load);
    }
}

/// The plain loads or stores of vectors that other work-items could reach.
fn shared_accesses<'c>(
    module: &'c Module<'c>,
    kernel: Value<'c>,
    opcode: Opcode,
) -> Vec<Value<'c>> {
    let moves_vector = |&access: &Value<'c>| {
        let ty = if opcode == Opcode::Load { access.ty() } else { access.operand(0).ty() };
        let is_packed = matches!(ty.scalar().kind(),
            TypeKind::Int(bits) if u64::from(bits) != 8 * module.layout().size(ty.scalar()));
        matches!(ty.kind(), TypeKind::Vector(_)) && !is_packed && access.ordering().is_none()
    };
    let all = kernel.instructions().filter(|inst| inst.is(opcode));
    let mut accesses: Vec<_> = all.filter(moves_vector).collect();
    if !accesses.is_empty() {
        let pointees = Pointees::new(kernel);
        let is_own = |access| matches!(pointees.of(address(access)).space, Space::Private);
        accesses.retain(|&access| !is_own(access));
    }
    accesses
}

fn address(access: Value<'_>) -> Value<'_> {
    access.operand(access.operand_count() - 1)
}

fn narrow_store<'c>(module: &'c Module<'c>, store: Value<'c>) {
    let vector = store.operand(0);
    if !vector.is(Opcode::InsertElement) && !vector.is(Opcode::Shuffle) {
        return;
    }
    let is_unchanged = |source: Source<'c>, position: u32| match source {
        Source::Value(load, at) => at == Some(position) && is_reloaded(load, store),
        _ => false,
    };
    let positions = 0..vector.ty().member_count() as u32;
    let mut sources: Vec<_> = positions.map(|at| (source(vector, at), at)).collect();
    sources.retain(|&(source, _)| source != Source::Undefined);

    let b = Builder::before(store);
    let index_type = module.context().int(64);
    let mut changes = Vec::new();
    if let Some(&(Source::Insertion(insertion, _), _)) = sources.first() {
        let only_inserts = |&(found, at): &(Source<'c>, u32)| {
            found == Source::Insertion(insertion, at)
                && is_unchanged(source(insertion.operand(0), at), at)
        };
        if !sources.iter().all(only_inserts) {
            return;
        }
        changes.push((insertion.operand(1), bounded_index(module, &b, insertion, 2)));
    } else if sources.iter().any(|&(source, at)| is_unchanged(source, at)) {
        for (source, at) in sources.into_iter().filter(|&(source, at)| !is_unchanged(source, at)) {
            let element = match source {
                Source::Value(scalar, None) => scalar,
                Source::Value(other, Some(from)) => {
                    b.extract(other, index_type.constant(from.into()))
                }
                _ => b.extract(vector, index_type.constant(at.into())),
            };
            changes.push((element, index_type.constant(at.into())));
        }
    } else {
        return;
    }
    for (element, index) in changes {
        let pointer = b.element_ptr(element.ty(), address(store), index);
        let narrow = b.store(element, pointer, element_align(module, store, element));
        if store.is_volatile() {
            narrow.set_volatile();
        }
    }
    store.erase();
}

fn source(mut vector: Value<'_>, mut position: u32) -> Source<'_> {
    loop {
        match vector.opcode() {
            Some(Opcode::InsertElement) => match vector.operand(2).as_unsigned() {
                None => return Source::Insertion(vector, position),
                Some(at) if at == position.into() => return Source::Value(vector.operand(1), None),
                Some(_) => vector = vector.operand(0),
            },
            Some(Opcode::Shuffle) => {
                let pick = vector.shuffle_mask().nth(position as usize).flatten();
                let Some(pick) = pick else { return Source::Undefined };
                let len = vector.operand(0).ty().member_count() as u32;
                (vector, position) = (vector.operand(pick / len), pick % len);
            }
            _ if vector.kind() == ValueKind::Undefined => return Source::Undefined,
            _ => return Source::Value(vector, Some(position)),
        }
    }
}

/// Whether a value is a load from a store's address, with no effect between the two.
fn is_reloaded<'c>(load: Value<'c>, store: Value<'c>) -> bool {
    let mut later = std::iter::successors(Some(load), |inst| inst.next());
    load.is(Opcode::Load)
        && address(load) == address(store)
        && later.find(has_effect) == Some(store)
}

fn has_effect(inst: &Value<'_>) -> bool {
    use Opcode::{AtomicUpdate, Call, CompareExchange, Fence, Store};
    matches!(inst.opcode(), Some(Store | Call | Fence | AtomicUpdate | CompareExchange))
}

/// An operand that indexes the vector in the first, kept within that vector's bytes.
fn bounded_index<'c>(
    module: &'c Module<'c>,
    b: &Builder<'c>,
    inst: Value<'c>,
    operand: u32,
) -> Value<'c> {
    let index_type = module.context().int(64);
    let slots = inst.operand(0).ty().member_count().next_power_of_two();
    let index = b.resize(inst.operand(operand), index_type, false);
    b.binary(Opcode::And, index, index_type.constant(slots as i64 - 1))
}

fn element_align<'c>(module: &'c Module<'c>, access: Value<'c>, element: Value<'c>) -> u32 {
    access.align().min(module.layout().align(element.ty()))
}

fn narrow_load<'c>(module: &'c Module<'c>, load: Value<'c>) {
    let read = |b: &Builder<'c>, index: Value<'c>| {
        let element = load.ty().scalar();
        let pointer = b.element_ptr(element, address(load), index);
        b.load(element, pointer, element_align(module, load, element.zero()))
    };
    if let Some(only) = only_extraction(load) {
        let b = Builder::before(only);
        b.locate_at(load);
        let vector = only.operand(0);
        only.replace_uses(read(&b, bounded_index(module, &b, only, 1)));
        only.erase();
        if vector != load {
            vector.erase();
        }
        return load.erase();
    }
    let len = load.ty().member_count() as u32;
    let used: Vec<u32> = (0..len).filter(|&position| is_used(load, position)).collect();
    if used.len() < len as usize {
        let (b, mut vector) = (Builder::before(load), load.ty().zero());
        for position in used {
            let index = module.context().int(64).constant(position.into());
            vector = b.insert(vector, read(&b, index), index);
        }
        load.replace_uses(vector);
        load.erase();
    }
}

/// The one use of a loaded vector, if that takes a component before memory can change.
fn only_extraction(load: Value<'_>) -> Option<Value<'_>> {
    let [mut user] = load.users()[..] else { return None };
    // A vector of three is loaded as one of four.
    let is_start =
        |shuffle: Value<'_>| (0..).zip(shuffle.shuffle_mask()).all(|(to, from)| from == Some(to));
    if user.is(Opcode::Shuffle) && user.operand(0) == load && is_start(user) {
        [user] = user.users()[..].try_into().ok()?;
    }
    let mut later = std::iter::successors(Some(load), |inst| inst.next());
    let is_next = later.find(|inst| *inst == user || has_effect(inst)) == Some(user);
    (is_next && user.is(Opcode::ExtractElement)).then_some(user)
}

/// Whether anything may use one component of a vector.
fn is_used(vector: Value<'_>, position: u32) -> bool {
    let len = vector.ty().member_count() as u32;
    vector.users().into_iter().any(|user| match user.opcode() {
        Some(Opcode::ExtractElement) => {
            user.operand(1).as_unsigned().is_none_or(|index| index == position.into())
        }
        Some(Opcode::Shuffle) => (0..).zip(user.shuffle_mask()).any(|(to, pick)| {
            let is_it = |pick: u32| user.operand(pick / len) == vector && pick % len == position;
            pick.is_some_and(is_it) && is_used(user, to)
        }),
        _ => true,
    })
}
