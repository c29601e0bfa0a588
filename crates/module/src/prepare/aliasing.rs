//! Tells LLVM which accesses cannot overlap, in a form that barriers still order.
//!
//! LLVM takes a `noalias` parameter to be out of reach of every call, barriers included. Alias
//! scopes say the same of the accesses that carry them and of nothing else. So each load and store
//! gets a scope for its address space, and one for the `restrict` parameter that it comes from.

use lockstep_ir::Space;
use lockstep_llvm::{Context, Module, Opcode, Slot, Value};
use rustc_hash::FxHashMap;

use crate::origin::{GLOBAL, LOCAL, Origins, PRIVATE, accessed_pointer};
use crate::vocabulary::Builtin;

/// The lists grow with the square of this, and those beyond it are treated as plain pointers.
const MAX_RESTRICTED: usize = 32;

pub fn describe<'c>(module: &Module<'c>, kernel: Value<'c>) {
    let context = module.context();
    let origins = Origins::new(kernel);
    let restricted: Vec<_> = (0..)
        .zip(kernel.params())
        .filter(|&(index, _)| kernel.by_value_type(index).is_none())
        .filter(|&(index, _)| kernel.has_attribute(Slot::Param(index), "noalias"))
        .collect();
    let by_space = new_scopes(context, [PRIVATE, GLOBAL, LOCAL]);
    let by_param =
        new_scopes(context, restricted.iter().take(MAX_RESTRICTED).map(|&(_, param)| param));
    let kinds = ["alias.scope", "noalias"].map(|name| context.metadata_kind(name));
    let invariant = context.metadata_kind("invariant.load");

    let mut lists = FxHashMap::default();
    let mut synchronizes = false;
    for inst in kernel.instructions() {
        synchronizes |= is_synchronizing(inst);
        let Some(origin) = accessed_pointer(inst).map(|pointer| origins.of(pointer)) else {
            continue;
        };
        let space = space_number(origin.space);
        for (kind, inside) in kinds.into_iter().zip([true, false]) {
            let before = inst.metadata(kind);
            let list = lists.entry((before, inside, space, origin.root)).or_insert_with(|| {
                let mut scopes = before.map(Value::items).unwrap_or_default();
                scopes.extend(select(&by_space, space, inside));
                scopes.extend(select(&by_param, origin.root, inside));
                (!scopes.is_empty()).then(|| context.node(&scopes))
            });
            inst.set_metadata(kind, *list);
        }
        if origin.space == Space::Constant && inst.is(Opcode::Load) && !inst.is_volatile() {
            inst.set_metadata(invariant, Some(context.node(&[])));
        }
    }
    if synchronizes {
        for (index, _) in restricted {
            kernel.remove_attribute(Slot::Param(index), "noalias");
        }
    }
    fold_address_spaces(module, &origins);
}

/// Scopes of one new domain, one for each key.
fn new_scopes<K>(context: &Context, keys: impl IntoIterator<Item = K>) -> Vec<(K, Value<'_>)> {
    let domain = context.unique_node(&[]);
    keys.into_iter().map(|key| (key, context.unique_node(&[domain]))).collect()
}

/// The scopes that an access is known to be inside of, or outside of.
fn select<'c, K: PartialEq>(
    scopes: &[(K, Value<'c>)],
    own: Option<K>,
    inside: bool,
) -> impl Iterator<Item = Value<'c>> {
    let fits = move |key: &K| own.as_ref().is_some_and(|own| (own == key) == inside);
    scopes.iter().filter(move |(key, _)| fits(key)).map(|&(_, scope)| scope)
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
fn fold_address_spaces<'c>(module: &Module<'c>, origins: &Origins<'c>) {
    let questions = module.functions().filter(|&f| Builtin::of(f) == Some(Builtin::AddressSpace));
    for call in questions.flat_map(Value::users).filter(|user| user.is(Opcode::Call)) {
        if let Some(number) = space_number(origins.of(call.operand(0)).space) {
            call.replace_uses(call.ty().constant(number.into()));
            call.erase();
        }
    }
}
