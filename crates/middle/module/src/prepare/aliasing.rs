//! Tells LLVM which accesses cannot overlap, in a form that barriers still order.
//!
//! LLVM takes a `noalias` parameter to be out of reach of every call, barriers included. Alias
//! scopes say the same of the accesses that carry them and of nothing else. So each load and store
//! gets a scope for its address space, and one for the `restrict` parameter that it comes from.

use lockstep_ir::Space;
use lockstep_llvm::{Module, Opcode, Slot, Value};
use rustc_hash::FxHashMap;

use crate::pointee::{GLOBAL, LOCAL, PRIVATE, Pointees, accessed_pointer};
use crate::vocabulary::Builtin;

/// The lists grow with the square of this, and those beyond it are treated as plain pointers.
pub const MAX_SCOPES: usize = 32;

pub fn describe<'c>(module: &'c Module<'c>, kernel: Value<'c>) {
    let context = module.context();
    let pointees = Pointees::new(kernel);
    let restricted: Vec<_> = (0..)
        .zip(kernel.params())
        .filter(|&(index, _)| kernel.by_value_type(index).is_none())
        .filter(|&(index, _)| kernel.has_attribute(Slot::Param(index), "noalias"))
        .collect();
    let roots: Vec<_> = restricted.iter().map(|&(_, param)| param).collect();
    let roots = &roots[..roots.len().min(MAX_SCOPES)];
    keep_apart(module, kernel, &[PRIVATE, GLOBAL, LOCAL], |at| space_number(pointees.of(at).space));
    keep_apart(module, kernel, roots, |at| pointees.of(at).root);
    let invariant = context.metadata_kind("invariant.load");
    for load in kernel.instructions().filter(|inst| inst.is(Opcode::Load) && !inst.is_volatile()) {
        if pointees.of(load.operand(0)).space == Space::Constant {
            load.set_metadata(invariant, Some(context.node(&[])));
        }
    }
    if kernel.instructions().any(is_synchronizing) {
        for (index, _) in restricted {
            kernel.remove_attribute(Slot::Param(index), "noalias");
        }
    }
    fold_address_spaces(module, &pointees);
}

/// Says that an access with one of these keys overlaps no access with any other key.
pub fn keep_apart<'c, K: Copy + Eq + std::hash::Hash>(
    module: &'c Module<'c>,
    kernel: Value<'c>,
    keys: &[K],
    key_of: impl Fn(Value<'c>) -> Option<K>,
) {
    let context = module.context();
    let domain = context.unique_node(&[]);
    let scopes: Vec<_> = keys.iter().map(|&key| (key, context.unique_node(&[domain]))).collect();
    let kinds = ["alias.scope", "noalias"].map(|name| context.metadata_kind(name));
    let mut lists = FxHashMap::default();
    for inst in kernel.instructions().filter(|_| !keys.is_empty()) {
        let Some(own) = accessed_pointer(inst).and_then(&key_of) else { continue };
        for (kind, inside) in kinds.into_iter().zip([true, false]) {
            let before = inst.metadata(kind);
            let list = lists.entry((before, inside, own)).or_insert_with(|| {
                let mut all = before.map(Value::items).unwrap_or_default();
                let chosen = scopes.iter().filter(|&&(key, _)| (key == own) == inside);
                all.extend(chosen.map(|&(_, scope)| scope));
                (!all.is_empty()).then(|| context.node(&all))
            });
            inst.set_metadata(kind, *list);
        }
    }
}

fn is_synchronizing(inst: Value<'_>) -> bool {
    match inst.callee() {
        Some(callee) => {
            matches!(Builtin::of(callee), Some(Builtin::Barrier(..) | Builtin::Collective(..)))
        }
        None => {
            inst.is(Opcode::Fence) || accessed_pointer(inst).is_some() && inst.ordering().is_some()
        }
    }
}

fn space_number(space: Space) -> Option<u32> {
    match space {
        Space::Private => Some(PRIVATE),
        Space::Global | Space::Constant => Some(GLOBAL),
        Space::Local => Some(LOCAL),
        Space::Generic => None,
    }
}

/// Answers the questions about a pointer's address space that need no running.
fn fold_address_spaces<'c>(module: &'c Module<'c>, pointees: &Pointees<'c>) {
    let questions = module.functions().filter(|&f| Builtin::of(f) == Some(Builtin::AddressSpace));
    for call in questions.flat_map(Value::users).filter(|user| user.is(Opcode::Call)) {
        if let Some(number) = space_number(pointees.of(call.operand(0)).space) {
            call.replace_uses(call.ty().constant(number.into()));
            call.erase();
        }
    }
}
