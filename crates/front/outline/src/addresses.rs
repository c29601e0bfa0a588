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
pub struct Target {
    /// What such calls name. It calls `function`.
    pub entry: String,
    function: String,
    id: u64,
}

impl Addresses {
    /// `file_id` tells the functions that are private to the file from others of their name.
    pub fn of(module: &mut Module<'_>, roots: &[&String], file_id: u64) -> Self {
        module.resolve_aliases();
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
    pub fn define_targets(
        &self,
        module: &mut Module<'_>,
        marks: &Marks,
        roots: &[&String],
    ) -> Vec<Target> {
        let taken = module.functions().filter(|&function| is_taken(function));
        let taken: Vec<_> = taken.map(|function| (function.name(), self.id(function))).collect();
        taken.iter().for_each(|(name, id)| replace_address(module, name, *id));
        let on_device = taken.iter().filter_map(|(name, _)| module.function(name)).collect();
        self.find_targets(module, marks, roots, on_device)
    }

    /// `on_device` are the functions whose address device code took.
    fn find_targets<'c>(
        &self,
        module: &'c Module<'c>,
        marks: &Marks,
        roots: &[&String],
        on_device: Vec<Value<'c>>,
    ) -> Vec<Target> {
        let mut all = on_device.clone();
        let on_host = self.candidates.iter().filter_map(|name| module.function(name));
        all.extend(on_host.filter(|function| !on_device.contains(function)));

        let mut targets = Vec::new();
        let mut offer = |function: Value<'c>| {
            let is_new = targets.iter().all(|it: &Target| it.function != function.name());
            let target =
                is_new.then(|| Target::new(module, marks, function, self.id(function)))??;
            let entry = module.function(&target.entry);
            targets.push(target);
            entry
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

impl Target {
    /// `None` if the function breaks a rule. A class may well have virtual functions for the host.
    fn new<'c>(
        module: &'c Module<'c>,
        marks: &Marks,
        function: Value<'c>,
        id: u64,
    ) -> Option<Self> {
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
        is_valid.then(|| Self { entry: entry.name(), function: function.name(), id })
    }
}

/// Lets device code know the host's addresses of the targets too, through a `device_global`.
/// `is_same_on_host` says whether a name stands for the same function there.
pub fn add_host_addresses<'c>(
    module: &'c Module<'c>,
    targets: &[Target],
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

fn functions<'c>(module: &'c Module<'c>, names: &[&String]) -> Vec<Value<'c>> {
    names.iter().filter_map(|name| module.function(name)).collect()
}

fn is_taken(function: Value<'_>) -> bool {
    let takes = |user: &Value<'_>| match user.callee_of_any_call() {
        Some(_) => user.arguments().any(|argument| argument == function),
        None if matches!(user.kind(), ValueKind::Instruction | ValueKind::Variable) => true,
        // An alias has had its uses, and an annotation has been removed.
        None => user.kind() != ValueKind::Function && user.is_used(),
    };
    function.users().iter().any(takes)
}

fn replace_address(module: &mut Module<'_>, name: &str, id: u64) {
    // Calls and aliases name a stand-in meanwhile, so that they keep the function.
    const STAND_IN: &str = "lockstep.stand_in";
    let Some(function) = module.function(name) else { return };
    let stand_in = module.declare(STAND_IN, function.content_type());
    for user in function.users() {
        match user.kind() {
            ValueKind::Alias => user.set_operand(0, stand_in),
            _ if user.callee() == Some(function) => user.set_callee(stand_in),
            _ => {}
        }
    }
    module.replace_global(name, |module, function| {
        module.context().int(64).constant(id as i64).to_pointer(function.ty())
    });
    module.replace_global(STAND_IN, |module, stand_in| module.function(name).unwrap_or(stand_in));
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
