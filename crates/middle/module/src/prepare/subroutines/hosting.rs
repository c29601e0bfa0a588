//! Puts the code of subroutines into a host, and turns their calls into jumps.

use lockstep_llvm::{Block, Builder, Module, Opcode, Predicate, Type, TypeKind, Value};

use super::Subroutine;
use super::frames::{FRAME_ADDRESS, Frame, add_variable};
use crate::prepare::traps;

/// A function with a place for each subroutine that it reaches.
pub struct Host<'c> {
    module: &'c Module<'c>,
    function: Value<'c>,
    guests: Vec<Guest<'c>>,
}

/// A subroutine in a host.
struct Guest<'c> {
    calls: Vec<Value<'c>>,
    frame: Option<Frame>,
    arguments: Vec<Value<'c>>,
    result: Option<Value<'c>>,
    /// Holds the number of the call that runs.
    caller: Value<'c>,
    /// Reads the arguments, and runs the body.
    start: Block<'c>,
    /// Follows the body, and has no way out yet.
    end: Block<'c>,
}

/// The frames of recursive functions, which grow downwards.
#[derive(Clone, Copy)]
struct Stack<'c> {
    memory: Value<'c>,
    /// Holds the offset of the running activation's frame.
    top: Value<'c>,
    align: u32,
    /// Reports that the stack has run out.
    overflow: Block<'c>,
}

/// Adds one real call of each subroutine that a host reaches, for the inliner to replace. Nothing
/// leads there yet.
pub fn invite<'c>(module: &'c Module<'c>, host: Value<'c>, all: &[Subroutine]) {
    let first_call = all.iter().find_map(|it| it.marks_in(module, "call", host).first().copied());
    let mut is_invited = vec![false; all.len()];
    let mut pending = vec![host];
    while let Some(caller) = pending.pop() {
        for (subroutine, is_invited) in all.iter().zip(&mut is_invited) {
            if !*is_invited && !subroutine.marks_in(module, "call", caller).is_empty() {
                *is_invited = true;
                Guest::add(module, host, subroutine, first_call);
                pending.push(subroutine.body(module));
            }
        }
    }
}

impl<'c> Host<'c> {
    /// A host whose guests have been invited and inlined.
    pub fn find(module: &'c Module<'c>, function: Value<'c>, all: &[Subroutine]) -> Self {
        let guests = all.iter().filter_map(|it| Guest::find(module, function, it)).collect();
        Self { module, function, guests }
    }

    /// Makes the calls and the returns jump.
    pub fn connect(self, stack_bytes: u64) {
        let stack = self.add_stack(stack_bytes);
        for guest in &self.guests {
            let entry = match guest.frame.zip(stack) {
                Some((frame, stack)) => self.push_frame(guest, frame, stack),
                None => guest.start,
            };
            let calls = (0..).zip(&guest.calls);
            let returns: Vec<_> = calls
                .map(|(number, &call)| (number, self.jump(guest, call, number, entry)))
                .collect();
            guest.end.terminator().erase();
            let b = Builder::at_end(guest.end);
            let caller = match guest.frame.zip(stack) {
                Some((frame, stack)) => self.pop_frame(&b, frame, stack),
                None => self.read(&b, guest.caller),
            };
            match returns.split_last() {
                Some((last, others)) => b.switch(caller, others, last.1),
                None => b.unreachable(),
            }
        }
    }

    /// Gives the block that the call returns to.
    fn jump(&self, guest: &Guest<'c>, call: Value<'c>, number: i64, entry: Block<'c>) -> Block<'c> {
        let b = Builder::at_end(call.split_block());
        b.locate_at(call);
        for (argument, &variable) in call.arguments().zip(&guest.arguments) {
            b.store(argument, variable, variable.align());
        }
        b.store(self.int().constant(number), guest.caller, 4);
        b.jump(entry);
        if let Some(result) = guest.result {
            call.replace_uses(self.read(&Builder::before(call), result));
        }
        let rest = call.block();
        call.erase();
        rest
    }

    fn add_stack(&self, bytes: u64) -> Option<Stack<'c>> {
        let align = self.guests.iter().filter_map(|guest| Some(guest.frame?.align)).max()?;
        let context = self.module.context();
        let start = self.function.instructions().find(|inst| !inst.is(Opcode::Alloca))?;
        let memory = add_variable(self.module, self.function, context.int(8).array(bytes));
        memory.set_align(align);
        memory.set_name("stack");
        let top = add_variable(self.module, self.function, self.int());
        Builder::before(start).store(self.int().constant(bytes as i64), top, 4);

        let overflow = self.function.add_block();
        let b = Builder::at_end(overflow);
        let first_call = self.guests.iter().find_map(|it| it.calls.last().copied());
        first_call.into_iter().for_each(|call| b.locate_at(call));
        traps::end_with(self.module, &b, &format!("ran out of its stack of {} KiB", bytes >> 10));

        let stack = Stack { memory, top, align, overflow };
        let frame_address = self.module.function(FRAME_ADDRESS);
        for call in frame_address.map(|it| calls_in(self.function, it)).unwrap_or_default() {
            call.replace_uses(self.frame_address(&Builder::before(call), stack, call.operand(0)));
            call.erase();
        }
        Some(stack)
    }

    /// Gives the block at which a call of a recursive subroutine starts.
    fn push_frame(&self, guest: &Guest<'c>, frame: Frame, stack: Stack<'c>) -> Block<'c> {
        let (entry, fits) = (self.function.add_block(), self.function.add_block());
        let b = Builder::at_end(entry);
        let top = b.binary(Opcode::Sub, self.read(&b, stack.top), self.size(frame, stack));
        b.branch(b.compare(Predicate::SLt, top, self.int().zero()), stack.overflow, fits);
        let b = Builder::at_end(fits);
        b.store(top, stack.top, 4);
        b.store(self.read(&b, guest.caller), self.frame_address(&b, stack, self.int().zero()), 4);
        b.jump(guest.start);
        entry
    }

    /// Gives the number of the call that the frame was for.
    fn pop_frame(&self, b: &Builder<'c>, frame: Frame, stack: Stack<'c>) -> Value<'c> {
        let caller = b.load(self.int(), self.frame_address(b, stack, self.int().zero()), 4);
        let top = b.binary(Opcode::Add, self.read(b, stack.top), self.size(frame, stack));
        b.store(top, stack.top, 4);
        caller
    }

    fn frame_address(&self, b: &Builder<'c>, stack: Stack<'c>, offset: Value<'c>) -> Value<'c> {
        let offset = b.binary(Opcode::Add, self.read(b, stack.top), offset);
        b.element_ptr(self.module.context().int(8), stack.memory, offset)
    }

    fn size(&self, frame: Frame, stack: Stack<'c>) -> Value<'c> {
        let bytes = frame.bytes.min(1 << 30).next_multiple_of(stack.align.into());
        self.int().constant(bytes as i64)
    }

    fn read(&self, b: &Builder<'c>, variable: Value<'c>) -> Value<'c> {
        b.load(variable.allocated_type(), variable, variable.align())
    }

    fn int(&self) -> Type<'c> {
        self.module.context().int(32)
    }
}

impl<'c> Guest<'c> {
    /// Marks at its start and its end tell [`Self::find`] where it is, whatever the inliner does.
    fn add(
        module: &'c Module<'c>,
        host: Value<'c>,
        subroutine: &Subroutine,
        located: Option<Value<'c>>,
    ) {
        let body = subroutine.body(module);
        let variable = |ty| add_variable(module, host, ty);
        let arguments: Vec<_> = body.params().map(|parameter| variable(parameter.ty())).collect();
        let result = Some(body.content_type().result()).filter(|ty| ty.kind() != TypeKind::Void);
        let result = result.map(variable);
        let (start, end) = (host.add_block(), host.add_block());
        let b = Builder::at_end(start);
        located.into_iter().for_each(|call| b.locate_at(call));
        let mark = |b: &Builder<'c>, what: &str, variables: &[Value<'c>]| {
            let types: Vec<_> = variables.iter().map(|variable| variable.ty()).collect();
            let ty = module.context().void().function(&types);
            b.call(module.declare(&subroutine.mark(what), ty), variables);
        };
        let caller = variable(module.context().int(32));
        mark(&b, "start", &[&[caller], &arguments[..]].concat());
        let values: Vec<_> =
            arguments.iter().map(|&it| b.load(it.allocated_type(), it, it.align())).collect();
        let call = b.call(body, &values);
        if let Some(result) = result {
            b.store(call, result, result.align());
        }
        b.jump(end);
        let b = Builder::at_end(end);
        mark(&b, "end", result.as_slice());
        b.unreachable();
    }

    /// Reads the marks of a subroutine in a host, if it has any, and erases them.
    fn find(module: &'c Module<'c>, host: Value<'c>, subroutine: &Subroutine) -> Option<Self> {
        let start = subroutine.marks_in(module, "start", host).pop()?;
        let end = subroutine.marks_in(module, "end", host).pop()?;
        let guest = Self {
            calls: subroutine.marks_in(module, "call", host),
            frame: subroutine.is_recursive.then_some(subroutine.frame),
            arguments: start.arguments().skip(1).collect(),
            result: end.arguments().next(),
            caller: start.operand(0),
            start: start.block(),
            end: end.block(),
        };
        start.erase();
        end.erase();
        Some(guest)
    }
}

/// The calls of a declaration that a function makes.
pub fn calls_in<'c>(function: Value<'c>, callee: Value<'c>) -> Vec<Value<'c>> {
    let mut calls = callee.users();
    calls.retain(|call| call.block().function() == function);
    calls
}
