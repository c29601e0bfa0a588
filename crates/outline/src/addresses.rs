//! Functions whose address is taken, which a kernel may call through a pointer or a virtual call.
//!
//! [`lockstep_module::dispatch`] says what becomes of such calls. This finds their targets: the
//! functions of the right type whose address the file takes, on either side, and that a device can run.

use std::hash::BuildHasher;

use lockstep_llvm::{Builder, Linkage, Module, Type, Value, ValueKind};
use lockstep_module::dispatch::{host_address_name, target_name};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::device::Symbol;
use crate::marks::Marks;
use crate::rules::{Checker, Root};
use crate::variables;

/// The functions whose address a whole file takes.
pub struct Addresses {
    /// By name.
    ids: FxHashMap<String, u64>,
    /// Those that device code may come to call, which must outlive pruning.
    pub candidates: Vec<String>,
}

/// A function that calls through pointers can lead to.
pub struct Target<'c> {
    /// What such calls name. It calls `function`.
    pub entry: Value<'c>,
    function: String,
    id: u64,
}

impl Addresses {
    /// `file_id` tells the functions that are private to the file from others of their name.
    pub fn of(module: &Module<'_>, roots: &[&String], file_id: u64) -> Self {
        module.aliases().for_each(|alias| alias.replace_uses(alias.operand(0)));
        let taken: Vec<_> = module.functions().filter(|&function| is_taken(function)).collect();
        let mut candidates = Vec::new();
        walk(functions(module, roots), |ty| {
            let fitting: Vec<_> =
                taken.iter().copied().filter(|it| it.content_type() == ty).collect();
            candidates.extend(fitting.iter().map(|function| function.name()));
            fitting
        });
        let id = |function: Value<'_>| {
            let file = (function.linkage() == Linkage::Internal).then_some(file_id);
            (function.name(), new_id(&(function.name(), file)))
        };
        Self { ids: taken.into_iter().map(id).collect(), candidates }
    }

    /// Replaces each address of a function with its id, and gives the targets.
    pub fn define_targets<'c>(
        &self,
        module: &Module<'c>,
        marks: &Marks,
        roots: &[&String],
    ) -> Vec<Target<'c>> {
        let on_device: Vec<_> = module.functions().filter(|&function| is_taken(function)).collect();
        let mut all = on_device.clone();
        let on_host = self.candidates.iter().filter_map(|name| module.function(name));
        all.extend(on_host.filter(|function| !on_device.contains(function)));
        on_device.iter().for_each(|&function| replace_address(module, function, self.id(function)));

        let mut targets = Vec::new();
        let mut offer = |function: Value<'c>| {
            let is_new = targets.iter().all(|it: &Target| it.function != function.name());
            let target =
                is_new.then(|| Target::new(module, marks, function, self.id(function)))??;
            let entry = target.entry;
            targets.push(target);
            Some(entry)
        };
        let mut starts = functions(module, roots);
        // Device code of other files may be handed any of these.
        if module.functions().any(|function| marks.annotation(function, "external").is_some()) {
            starts.extend(on_device.into_iter().filter_map(&mut offer));
        }
        walk(starts, |ty| {
            all.iter().filter(|it| it.content_type() == ty).filter_map(|&it| offer(it)).collect()
        });
        targets
    }

    /// The C library's functions have been renamed, and so have no id yet.
    fn id(&self, function: Value<'_>) -> u64 {
        self.ids.get(&function.name()).copied().unwrap_or_else(|| new_id(&function.name()))
    }
}

impl<'c> Target<'c> {
    /// `None` if the function breaks a rule. A class may well have virtual functions for the host.
    fn new(module: &Module<'c>, marks: &Marks, function: Value<'c>, id: u64) -> Option<Self> {
        let entry = module.declare(&target_name(id), function.content_type());
        let b = Builder::at_end(entry.add_block());
        b.return_result(b.call(function, &entry.params().collect::<Vec<_>>()));
        let mut checker = Checker::new(marks, Vec::new());
        checker.check(entry, Root::Target);
        let is_valid = checker.errors.is_empty();
        entry.set_linkage(if is_valid { Linkage::Shared } else { Linkage::Internal });
        if !is_valid {
            entry.set_name("");
        }
        is_valid.then(|| Self { entry, function: function.name(), id })
    }
}

/// Lets device code know the host's addresses of the targets too, through a `device_global`.
/// `is_same_on_host` says whether a name stands for the same function there.
pub fn add_host_addresses<'c>(
    module: &Module<'c>,
    targets: &[Target<'c>],
    file_id: u64,
    is_same_on_host: impl Fn(&str) -> bool,
) -> Option<Symbol> {
    let known: Vec<_> = targets.iter().filter(|target| is_same_on_host(&target.function)).collect();
    known.first()?;
    let (long, pointer) = (module.context().int(64), module.context().pointer(0));
    let name = format!("lockstep.host_addresses.{file_id:x}");
    let header = variables::add_global_header(module, &name);
    header.set_name(&name);
    for (index, target) in (0..).zip(&known) {
        let getter = module.declare(&host_address_name(target.id), long.function(&[]));
        let b = Builder::at_end(getter.add_block());
        let table = b.load(pointer, header, 8);
        b.return_result(b.load(long, b.element_ptr(long, table, long.constant(index)), 8));
        getter.set_linkage(Linkage::Shared);
    }
    Some(Symbol::Addresses {
        name,
        functions: known.iter().map(|it| it.function.clone()).collect(),
    })
}

/// No address of the host's has the highest bit. The lowest marks a virtual member function.
fn new_id(key: &impl std::hash::Hash) -> u64 {
    (FxBuildHasher.hash_one(key) | 1 << 63) & !1
}

fn functions<'c>(module: &Module<'c>, names: &[&String]) -> Vec<Value<'c>> {
    names.iter().filter_map(|name| module.function(name)).collect()
}

fn is_taken(function: Value<'_>) -> bool {
    let takes = |user: &Value<'_>| match user.callee_of_any_call() {
        Some(_) => user.arguments().any(|argument| argument == function),
        None if user.kind() == ValueKind::Instruction => true,
        // An alias has had its uses, and an annotation has been removed.
        None => user.kind() != ValueKind::Function && user.is_used(),
    };
    function.users().iter().any(takes)
}

fn replace_address<'c>(module: &Module<'c>, function: Value<'c>, id: u64) {
    let calls: Vec<_> =
        function.users().into_iter().filter(|it| it.callee() == Some(function)).collect();
    let aliases: Vec<_> = module.aliases().filter(|alias| alias.operand(0) == function).collect();
    function.replace_uses(module.context().int(64).constant(id as i64).to_pointer(function.ty()));
    calls.into_iter().for_each(|call| call.set_callee(function));
    aliases.into_iter().for_each(|alias| alias.set_operand(0, function));
}

/// Follows calls from some functions. `targets` is asked once for each type that is called through
/// a pointer.
fn walk<'c>(mut pending: Vec<Value<'c>>, mut targets: impl FnMut(Type<'c>) -> Vec<Value<'c>>) {
    let (mut seen, mut types) = (FxHashSet::default(), FxHashSet::default());
    while let Some(function) = pending.pop() {
        for call in function.instructions() {
            let callees = match call.callee_of_any_call() {
                Some(callee) if callee.kind() == ValueKind::Function => vec![callee],
                Some(_) if types.insert(call.called_type()) => targets(call.called_type()),
                _ => continue,
            };
            pending.extend(callees.into_iter().filter(|&callee| seen.insert(callee)));
        }
    }
}
