//! Makes a kernel self-contained: one function that calls only intrinsics and the vocabulary.
//!
//! LLVM reasons about a single thread, and deletes paths that are undefined in C. So the kernel is
//! defended here, before any pass can draw such conclusions. Inlining folds constants, which is why
//! arithmetic is guarded before it; all else waits until there is only one function.

pub(crate) mod aliasing;
mod arithmetic;
mod by_value;
mod checking;
mod components;
pub(crate) mod convergence;
mod debugging;
mod hierarchy;
mod host;
mod item_parts;
mod library;
mod local;
mod members;
pub(crate) mod polling;
mod retries;
mod scopes;
mod slm;
mod subroutines;
mod sums;
pub(crate) mod traps;
mod warps;

use std::sync::Arc;

use lockstep_ir::{Language, Query, Scope, Service};
use lockstep_llvm::{AtomicOp, Linkage, Module, Opcode, Slot, Value};

use crate::calls::{CallChecker, Inlining};
use crate::sub_groups;
use crate::vocabulary::Builtin;
use crate::{Cause, Error, FactSources, Signature, VariableBlock, image, program, variables};

/// The kernel's name in a prepared module, where it can clash with nothing.
const KERNEL: &str = "lockstep.kernel";

/// Marks the kernel, whose name a function of the library may take.
const ENTRY: &str = "lockstep.entry";

/// Holds the offset of a variable that lives in the program's block.
pub(crate) const OFFSET_METADATA: &str = "lockstep.offset";

/// `spir64`, with native integers of up to 32 bits. LLVM would widen index arithmetic to 64 bits
/// if those were native too, which halves the lanes of a vector register. Copies of aggregates get
/// no more alignment than their type has, so that the original can stand in for them.
pub const LAYOUT: &str = "e-a:0:8-i64:64-i128:128-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-n8:16:32-G1";

/// A kernel with all its calls inlined, ready for the facts of any launch. A clone is cheap.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Prepared {
    pub(crate) bitcode: Arc<[u8]>,
    pub(crate) signature: Arc<Signature>,
    usage: Usage,
    fact_sources: Arc<FactSources>,
    local_bytes: u64,
    private_bytes: u64,
    regroups_sums: bool,
    pub(crate) is_checked: bool,
    /// Its machine code is to have lines and frames.
    pub(crate) is_described: bool,
    /// The size of sub-groups in its code: the signature's, unless the kernel cannot tell.
    pub(crate) sub_group_size: u32,
}

/// What a kernel is prepared for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// To run on a CPU.
    Cpu,
    /// To run on a CPU, with checks.
    Check,
    /// To run one work-item at a time, with the user's variables in memory.
    Debug,
    /// To run on a GPU.
    Gpu {
        /// The size of its sub-groups, unless a kernel asks otherwise.
        warp: u32,
        /// A warp multiplies small matrices in one instruction.
        has_tensor_cores: bool,
    },
}

/// What a kernel may depend on or do.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Usage {
    /// It can tell how the launch is cut into groups: by local or group ids or sizes, barriers,
    /// collectives, local memory or sub-groups.
    pub groups: bool,
    /// It asks about sub-groups, or works across one.
    pub sub_groups: bool,
    /// It uses a parameter that points to local memory.
    pub local_arguments: bool,
    /// It calls `printf`.
    pub prints: bool,
    /// It prints, or may fail an assertion.
    pub asks_host: bool,
    /// It uses a variable that the host knows by name.
    pub host_variables: bool,
    /// How many dimensions its work-items ask for their place in.
    pub dimensions: u32,
    /// It reads memory atomically or as `volatile`, so it may wait for the host or another kernel.
    pub polls: bool,
    /// It does so in a loop.
    pub may_wait: bool,
}

impl std::hash::Hash for Prepared {
    /// All else is read from the code.
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        (&self.bitcode, &self.signature.name, self.is_checked, self.sub_group_size).hash(state);
        self.is_described.hash(state);
    }
}

impl Prepared {
    /// Its name and parameters.
    pub fn signature(&self) -> &Signature {
        &self.signature
    }

    /// Whether it was prepared for [`Purpose::Check`].
    pub fn is_checked(&self) -> bool {
        self.is_checked
    }

    /// The same kernel, whose machine code has lines and frames even if it was built without `-g`.
    pub fn described(self) -> Self {
        Self { is_described: true, ..self }
    }

    /// Whether a sum along a work-item's own row has become a sum of vectors.
    pub fn regroups_sums(&self) -> bool {
        self.regroups_sums
    }

    /// What the kernel may depend on or do.
    pub fn usage(&self) -> Usage {
        self.usage
    }

    /// The arguments that [`lockstep_ir::Facts`] can be about.
    pub fn fact_sources(&self) -> &FactSources {
        &self.fact_sources
    }

    /// The size of the kernel's own local variables, without its local arguments.
    pub fn local_bytes(&self) -> u64 {
        self.local_bytes
    }

    /// The size of the private variables that are left in memory before the kernel is simplified.
    pub fn private_bytes(&self) -> u64 {
        self.private_bytes
    }
}

/// The kernel of a module that is being prepared, or has been.
pub(crate) fn entry<'c>(module: &'c Module<'c>) -> Value<'c> {
    let is_entry = |function: &Value<'c>| function.attribute_text(ENTRY).is_some();
    module.functions().find(is_entry).expect("passes keep the kernel")
}

pub(crate) fn prepare(
    mut module: Module<'_>,
    signature: &Signature,
    block: &VariableBlock,
    purpose: Purpose,
) -> Result<Prepared, Error> {
    let refuse = |cause| Error::in_kernel(&signature.name, cause);
    let is_checked = purpose == Purpose::Check;
    isolate(&mut module, &signature.name)?;
    if purpose == Purpose::Debug {
        module.describe(entry(&module), &crate::brief(&signature.name));
    }
    place_variables(&module, block);
    module.functions().for_each(arithmetic::guard);
    host::lower_calls(&module).map_err(refuse)?;
    if is_checked {
        checking::mark_uniform_calls(&module);
    }
    make_self_contained(&mut module, purpose)?;
    fold_tensor_cores(&mut module, purpose, signature)?;
    traps::lower_exits(&mut module)?;
    warps::lower(&mut module, &signature.name)?;

    traps::lower(&module, entry(&module));
    host::lower_calls(&module).map_err(refuse)?;
    convergence::allow_undefined(&module, entry(&module));
    convergence::resolve_marks(&module, is_checked);
    hierarchy::lower(&mut module)?;
    let asks_for_size = sub_groups::asks_for_size(entry(&module));
    convergence::defend(&module, entry(&module), signature.sub_group_size);
    if purpose == Purpose::Debug {
        debugging::pin_variables(&module, entry(&module));
    }
    promote_variables(&mut module, signature, is_checked)?;
    if library::merge_shared_calls(&mut module, !is_checked)? {
        inline(&mut module, |_| true)?;
        module.run_passes("globaldce", None)?;
    }
    scopes::fold_operands(&mut module)?;
    // A GPU's own addition may flush denormals, and the checker wants the code as it was written.
    if purpose == Purpose::Cpu {
        retries::make_additions(entry(&module));
    }
    let opencl_1_atomics = scopes::apply(&module);
    let may_wait = polling::may_wait(entry(&module));
    order_atomics(entry(&module), opencl_1_atomics, purpose, may_wait);
    if is_checked && Language::of(&signature.name) == Language::Cuda {
        polling::order_as_in_cuda(entry(&module));
    }
    if by_value::copy_if_needed(&module, entry(&module)) {
        module.run_passes("function(sroa)", None)?;
    }
    image::fold_declared_samplers(&module);
    local::place(&module, entry(&module)).map_err(refuse)?;
    slm::place(&mut module, &signature.name)?;

    let kernel = entry(&module);
    let local_bytes = local::bytes(&module).map_err(refuse)?;
    aliasing::describe(&module, kernel);
    let mut usage = usage(&module, kernel);
    usage.may_wait = may_wait;
    // Those that wait for each other must be in the groups that the program put them in.
    usage.groups |= may_wait && !matches!(purpose, Purpose::Gpu { .. });
    let size_matters = signature.is_sub_group_size_fixed
        || asks_for_size
        || usage.sub_groups
        || sub_groups::may_rely_on_lockstep(kernel);
    let sub_group_size = match purpose {
        Purpose::Cpu | Purpose::Check if !size_matters => {
            sub_groups::unobserved(signature.sub_group_size)
        }
        _ => signature.sub_group_size,
    };
    if is_checked {
        // Findings name work-items by their groups.
        usage.groups = true;
        checking::pin_accesses(kernel);
    }
    debugging::unpin_variables(&module);
    kernel.set_name(KERNEL);
    let fact_sources = Arc::new(FactSources::of(&module, kernel, signature));
    let private_bytes = private_bytes(&module, kernel);
    let may_regroup = purpose == Purpose::Cpu && !signature.is_explicit && !may_wait;
    let regroups_sums = may_regroup && sums::regroup(&mut module)?;
    module.verify()?;
    Ok(Prepared {
        usage,
        is_checked,
        is_described: module.is_for_debugger(),
        sub_group_size,
        fact_sources,
        bitcode: module.to_bitcode().into(),
        signature: Arc::new(signature.clone()),
        local_bytes,
        private_bytes,
        regroups_sums,
    })
}

/// Drops all that the kernel of this name does not reach, and checks its calls.
fn isolate(module: &mut Module<'_>, name: &str) -> Result<(), Error> {
    let kernel = module.function(name).filter(|kernel| !kernel.is_declaration());
    let kernel =
        kernel.ok_or_else(|| Error::in_kernel(name, Cause::UnresolvedCall(name.into())))?;
    kernel.add_attribute(Slot::Function, module.context().named_attribute(ENTRY, ""));
    program::set_linkage(module, Linkage::Internal);
    kernel.set_linkage(Linkage::Exported);
    module.run_passes("globaldce", None)?;
    CallChecker::new(module).check(entry(module)).map(drop)
}

/// Brings in the library, and leaves one function.
fn make_self_contained(module: &mut Module<'_>, purpose: Purpose) -> Result<(), Error> {
    entry(module).set_linkage(Linkage::Internal);
    library::link(module, matches!(purpose, Purpose::Gpu { .. }))?;
    module.set_layout(LAYOUT);
    for function in module.functions().filter(|it| !it.is_declaration()) {
        function.set_linkage(Linkage::Internal);
    }
    entry(module).set_linkage(Linkage::Exported);
    let inlining = CallChecker::new(module).check(entry(module))?;
    if subroutines::lower(module, purpose)? || inlining == Inlining::Overflows {
        subroutines::check_size(entry(module), entry(module))?;
    }
    promote_and_inline(module, purpose)?;
    Ok(module.run_passes("globaldce", None)?)
}

/// Promoting a variable takes time in proportion to its function's size, so it is far cheaper before
/// inlining than after. The checker and a debugger need the variables in memory for longer.
fn promote_and_inline(module: &mut Module<'_>, purpose: Purpose) -> Result<(), Error> {
    if matches!(purpose, Purpose::Cpu | Purpose::Gpu { .. }) {
        module.functions().for_each(|function| convergence::allow_undefined(module, function));
        module.run_passes("function(mem2reg)", None)?;
    }
    inline(module, |function| !library::is_shared(function))
}

fn promote_variables(
    module: &mut Module<'_>,
    signature: &Signature,
    is_checked: bool,
) -> Result<(), Error> {
    if is_checked {
        checking::poison(module, entry(module), false);
    }
    // Copies are forwarded while they are whole.
    module.run_passes("function(mem2reg)", None)?;
    by_value::forward_copies(module, entry(module), signature);
    if is_checked {
        module.run_passes("function(sccp)", None)?;
        checking::poison(module, entry(module), true);
        members::note_indices(module, entry(module));
        checking::keep_strays(module, entry(module));
    }
    module.run_passes("function(sroa)", None)?;
    components::narrow_stores(module, entry(module));
    if is_checked {
        module.run_passes("function(dce)", None)?;
        components::narrow_loads(module, entry(module));
    }
    Ok(module.run_passes("function(dce)", None)?)
}

/// Leaves only the form of a joint matrix that the device has.
fn fold_tensor_cores(
    module: &mut Module<'_>,
    purpose: Purpose,
    signature: &Signature,
) -> Result<(), Error> {
    let answer = purpose == Purpose::Gpu { warp: signature.sub_group_size, has_tensor_cores: true };
    let functions =
        module.functions().filter(|&it| Builtin::of(it) == Some(Builtin::HasTensorCores));
    let calls: Vec<_> = functions.flat_map(Value::users).collect();
    if calls.is_empty() {
        return Ok(());
    }
    for call in calls {
        call.replace_uses(call.ty().constant(answer.into()));
        call.erase();
    }
    Ok(module.run_passes("function(sccp,simplifycfg)", None)?)
}

/// OpenCL 1 has no way to ask for an order, and other CPU drivers give every atomic one. Locks rely
/// on that. Where no work-item learns anything from an atomic, the order could not be seen.
fn order_atomics<'c>(
    kernel: Value<'c>,
    opencl_1: Vec<Value<'c>>,
    purpose: Purpose,
    may_wait: bool,
) {
    let exchanges = |inst: &Value<'_>| {
        inst.is(Opcode::AtomicUpdate) && inst.atomic_op() == Some(AtomicOp::Exchange)
    };
    let is_observable = kernel.instructions().any(polling::polls) || opencl_1.iter().any(exchanges);
    match purpose {
        // In SPIR-V, they look like any relaxed atomic.
        Purpose::Cpu if may_wait => polling::order_updates(kernel.instructions()),
        Purpose::Cpu | Purpose::Check if is_observable => polling::order_updates(opencl_1),
        // A GPU's fences cost too much for every counter.
        Purpose::Gpu { .. } if may_wait => polling::order_updates(opencl_1),
        _ => {}
    }
}

fn private_bytes<'c>(module: &'c Module<'c>, kernel: Value<'c>) -> u64 {
    let size = |variable: Value<'c>| {
        let count = variable.operand(0).as_unsigned().unwrap_or(1);
        module.layout().size(variable.allocated_type()).saturating_mul(count)
    };
    kernel
        .instructions()
        .filter(|inst| inst.is(Opcode::Alloca))
        .map(size)
        .fold(0, u64::saturating_add)
}

fn place_variables(module: &Module<'_>, block: &VariableBlock) {
    let context = module.context();
    for variable in module.variables() {
        if let Some(&offset) = block.offsets.get(&variable.name()) {
            let node = context.node(&[context.int(64).constant(offset as i64)]);
            variable.set_metadata(context.metadata_kind(OFFSET_METADATA), Some(node));
        }
        if variables::host_name(module, variable).is_some() {
            variable.set_externally_initialized();
        }
    }
}

/// Drops every wish about optimization, such as `optnone`, and inlines the chosen internal functions.
fn inline(module: &mut Module<'_>, is_chosen: impl Fn(Value<'_>) -> bool) -> Result<(), Error> {
    let always = module.context().attribute("alwaysinline", 0);
    let no_builtins = module.context().named_attribute("no-builtins", "");
    for function in module.functions().filter(|f| !f.is_declaration()) {
        function.clear_attributes(Slot::Function);
        for call in function.users().into_iter().filter(|user| user.callee() == Some(function)) {
            call.remove_attribute(Slot::Function, "noinline");
        }
        if function.linkage() != Linkage::Internal {
            function.add_attribute(Slot::Function, no_builtins);
        } else if is_chosen(function) {
            function.add_attribute(Slot::Function, always);
        }
    }
    Ok(module.run_passes("always-inline", None)?)
}

fn usage<'c>(module: &'c Module<'c>, kernel: Value<'c>) -> Usage {
    let mut usage = Usage::default();
    for builtin in module.functions().filter(|f| f.is_used()).filter_map(Builtin::of) {
        if let Builtin::Query(Query::GlobalId(dim) | Query::LocalId(dim) | Query::GroupId(dim)) =
            builtin
        {
            usage.dimensions = usage.dimensions.max(u32::from(dim) + 1);
        }
        usage.asks_host |= matches!(builtin, Builtin::Host(_));
        match builtin {
            Builtin::Query(Query::GlobalId(_) | Query::GlobalSize(_))
            | Builtin::Query(Query::GlobalOffset(_) | Query::WorkDim) => {}
            Builtin::Query(Query::SubGroupId | Query::SubGroupLocalId)
            | Builtin::Barrier(Scope::SubGroup, _)
            | Builtin::Collective(Scope::SubGroup, ..) => usage.sub_groups = true,
            Builtin::Query(_) | Builtin::Barrier(..) | Builtin::Collective(..) => {
                usage.groups = true
            }
            _ => usage.prints |= builtin == Builtin::Host(Service::Print),
        }
    }
    usage.polls =
        module.functions().flat_map(Value::instructions).any(|inst| match inst.opcode() {
            Some(Opcode::Load) => inst.is_volatile() || inst.ordering().is_some(),
            opcode => matches!(opcode, Some(Opcode::CompareExchange | Opcode::AtomicUpdate)),
        });
    usage.host_variables = module.variables().any(|it| variables::host_name(module, it).is_some());
    usage.local_arguments = kernel.params().filter(local::is_local).any(Value::is_used);
    usage.groups |= usage.sub_groups || local::is_used(module, kernel);
    usage
}
