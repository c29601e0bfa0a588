//! Keeps in memory the values that a function needs after a call to a subroutine.
//!
//! Other calls of that subroutine jump into the same code, so a value's definition no longer comes
//! before all its uses. In a recursive function, each activation also needs a copy of its own.

use lockstep_llvm::{Block, Builder, Module, Opcode, Slot, Type, TypeKind, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::vocabulary::called_intrinsic;

/// Gives the address of a byte of the running activation's frame, until a host has a stack.
pub const FRAME_ADDRESS: &str = "lockstep.frame";

/// What an activation takes of the stack. It starts with the number of its call.
#[derive(Clone, Copy)]
pub struct Frame {
    pub bytes: u64,
    pub align: u32,
}

impl Default for Frame {
    fn default() -> Self {
        Self { bytes: 4, align: 4 }
    }
}

impl Frame {
    /// The offset of new room.
    fn reserve(&mut self, bytes: u64, align: u32) -> u64 {
        let offset = self.bytes.next_multiple_of(align.into());
        *self = Self { bytes: offset.saturating_add(bytes), align: self.align.max(align) };
        offset
    }
}

/// For a function with one activation at a time. Later passes put the variables into registers.
pub fn spill_to_variables<'c>(
    module: &'c Module<'c>,
    function: Value<'c>,
    names: &FxHashSet<Value<'c>>,
) {
    for value in outliving_calls(function, names) {
        // These are made as the host starts, so they come before everything.
        let is_kernel_parameter = function.is_kernel() && value.opcode().is_none();
        if !value.is(Opcode::Alloca) && !is_kernel_parameter {
            let variable = add_variable(module, function, value.ty());
            spill(module, function, value, |_| variable);
        }
    }
}

/// For a recursive function.
pub fn move_to_stack<'c>(
    module: &'c Module<'c>,
    function: Value<'c>,
    names: &FxHashSet<Value<'c>>,
) -> Frame {
    let (context, layout) = (module.context(), module.layout());
    let frame_address =
        module.declare(FRAME_ADDRESS, context.pointer(0).function(&[context.int(32)]));
    let address = |b: &Builder<'c>, offset: u64| {
        b.call(frame_address, &[context.int(32).constant(offset as i64)])
    };
    let mut frame = Frame::default();
    for variable in function.instructions().filter(|inst| inst.is(Opcode::Alloca)) {
        let count = variable.operand(0).as_unsigned().unwrap_or(1);
        let bytes = layout.size(variable.allocated_type()).saturating_mul(count);
        let offset = frame.reserve(bytes, variable.align());
        replace_each_use(variable, variable.users(), |b| address(b, offset));
        variable.erase();
    }
    for value in outliving_calls(function, names) {
        let offset = frame.reserve(layout.size(value.ty()), layout.align(value.ty()));
        spill(module, function, value, |b| address(b, offset));
    }
    frame
}

pub fn add_variable<'c>(module: &'c Module<'c>, function: Value<'c>, ty: Type<'c>) -> Value<'c> {
    Builder::before(first_instruction(function)).alloca(ty, module.layout().align(ty))
}

fn first_instruction(function: Value<'_>) -> Value<'_> {
    function.instructions().next().expect("a definition has code")
}

/// Removes what holds for one activation, and would be taken to hold across all. The inliner would
/// also give a parameter that is passed by value one copy for all, so this makes its own.
pub fn drop_promises<'c>(module: &'c Module<'c>, function: Value<'c>) {
    for (index, parameter) in (0..).zip(function.params()) {
        if let Some(ty) = function.by_value_type(index) {
            let (first, copy) = (first_instruction(function), add_variable(module, function, ty));
            copy.set_align(copy.align().max(function.param_align(index).unwrap_or(1)));
            parameter.replace_uses(copy);
            let size = module.context().int(64).constant(module.layout().size(ty) as i64);
            Builder::before(first).copy(copy, parameter, size, 1);
        }
        function.clear_attributes(Slot::Param(index));
    }
    let scopes = ["noalias", "alias.scope"].map(|name| module.context().metadata_kind(name));
    for inst in function.instructions() {
        scopes.iter().for_each(|&kind| inst.set_metadata(kind, None));
        if called_intrinsic(inst).starts_with("lifetime.") {
            inst.erase();
        }
    }
}

/// Stores a value where it is made, and loads it for each use.
fn spill<'c>(
    module: &'c Module<'c>,
    function: Value<'c>,
    value: Value<'c>,
    address: impl Fn(&Builder<'c>) -> Value<'c>,
) {
    let (users, align) = (value.users(), module.layout().align(value.ty()));
    replace_each_use(value, users, |b| b.load(value.ty(), address(b), align));
    let start = value.opcode().and_then(|_| value.next()).unwrap_or(first_instruction(function));
    let mut rest = std::iter::successors(Some(start), |inst| inst.next());
    let next = rest.find(|inst| !inst.is(Opcode::Phi) && !inst.is(Opcode::Alloca));
    let b = Builder::before(next.expect("a block has an end"));
    b.store(value, address(&b), align);
}

/// Gives each user a value that is made just for it: for a phi, at the end of the block before.
fn replace_each_use<'c>(
    value: Value<'c>,
    users: Vec<Value<'c>>,
    make: impl Fn(&Builder<'c>) -> Value<'c>,
) {
    for user in users {
        if !user.is(Opcode::Phi) {
            if user.operands().any(|operand| operand == value) {
                user.replace_operand(value, make(&Builder::before(user)));
            }
            continue;
        }
        // Two edges from one block must bring the same value.
        let mut made = FxHashMap::default();
        for (index, (incoming, from)) in (0..).zip(user.incoming()) {
            if incoming == value {
                let new =
                    made.entry(from).or_insert_with(|| make(&Builder::before(from.terminator())));
                user.set_operand(index, *new);
            }
        }
    }
}

/// A block, and how many of its calls to subroutines have returned.
type Point<'c> = (Block<'c>, u32);

/// The values with a call to a subroutine on some way from their definition to a use.
fn outliving_calls<'c>(function: Value<'c>, names: &FxHashSet<Value<'c>>) -> Vec<Value<'c>> {
    let is_call = |inst: Value<'c>| inst.callee().is_some_and(|callee| names.contains(&callee));
    let mut calls_before = FxHashMap::default();
    for block in function.blocks() {
        let mut count = 0;
        for inst in block.instructions() {
            calls_before.insert(inst, count);
            count += u32::from(is_call(inst));
        }
    }
    let end_of = |block: Block<'c>| (block, calls_before[&block.terminator()]);
    let uses = |value: Value<'c>| {
        let mut points = Vec::new();
        for user in value.users() {
            if user.is(Opcode::Phi) {
                points.extend(user.incoming().filter(|it| it.0 == value).map(|it| end_of(it.1)));
            } else {
                points.push((user.block(), calls_before[&user]));
            }
        }
        points
    };
    let entry = first_instruction(function).block();
    let parameters = function.params().map(|parameter| (parameter, (entry, 0)));
    let results = function.instructions().filter(|inst| inst.ty().kind() != TypeKind::Void);
    let results = results.map(|it| (it, (it.block(), calls_before[&it] + u32::from(is_call(it)))));
    let outliving =
        parameters.chain(results).filter(|&(value, made)| passes_call(made, uses(value), end_of));
    outliving.map(|(value, _)| value).collect()
}

/// Walks back from the uses to the definition.
fn passes_call<'c>(
    made: Point<'c>,
    mut pending: Vec<Point<'c>>,
    end_of: impl Fn(Block<'c>) -> Point<'c>,
) -> bool {
    let mut seen = FxHashSet::default();
    while let Some((block, calls)) = pending.pop() {
        if calls > if block == made.0 { made.1 } else { 0 } {
            return true;
        } else if block != made.0 {
            pending.extend(block.predecessors().filter(|&it| seen.insert(it)).map(&end_of));
        }
    }
    false
}
