//! The values that all work-items of a launch or of a group share, each loaded once.

use std::mem::offset_of;

use lockstep_ir::{
    Access, BinaryOp, Builder, ContextField, Function, Object, Op, Predicate, Query, Space,
    Storage, Type, Value, Variable,
};
use lockstep_passes::{expression, instructions};
use rustc_hash::FxHashMap;

use crate::frame::LaunchContext;
use crate::layout::Layout;
use crate::plan::Plan;

pub struct Environment {
    context: Value,
    scratch: Value,
    arguments: Value,
    /// The global id of the group's first work-item.
    pub origin: [Value; 3],
    /// What the loops over the group count to.
    pub extent: [Value; 3],
    /// Arguments, addresses, queries and fields that do not depend on the work-item.
    shared: FxHashMap<(Op, Type), Value>,
}

/// The id of the running group.
pub struct Cursor([Variable; 3]);

fn load(b: &mut Builder, ty: Type, base: Value, offset: usize) -> Value {
    let offset = b.int(Type::I64, offset as u64);
    b.emit(
        Op::Load(Access { space: Space::Constant, align: 1, volatile: false }),
        ty,
        &[base, offset],
    )
}

/// See [`LaunchContext::is_fresh`].
pub fn is_fresh(b: &mut Builder, context: Value) -> Value {
    let flag = load(b, Type::I64, context, offset_of!(LaunchContext, is_fresh));
    b.compare_int(Predicate::Ne, flag, 0)
}

impl Environment {
    /// Loads what is the same in the whole launch.
    pub fn load(
        b: &mut Builder,
        plan: &Plan,
        bodies: &[Function],
        context: Value,
        scratch: Value,
    ) -> Self {
        let arguments = load(b, Type::PTR, context, offset_of!(LaunchContext, arguments));
        let zero = b.int(Type::I64, 0);
        let shared = FxHashMap::default();
        let mut environment =
            Self { context, scratch, arguments, origin: [zero; 3], extent: [zero; 3], shared };
        for body in bodies {
            environment.load_inputs(b, plan, body, instructions(body));
        }
        for region in &plan.setting.regions.list {
            let test = expression(&region.function, region.prefix.as_slice());
            environment.load_inputs(b, plan, &region.function, test.into_iter());
        }
        environment.provide(ContextField::Scratch, scratch);
        for (field, at) in [
            (ContextField::SharedBytes, offset_of!(LaunchContext, shared_bytes)),
            (ContextField::ScratchBytes, offset_of!(LaunchContext, scratch_bytes)),
            (ContextField::Host, offset_of!(LaunchContext, host)),
            (ContextField::HostState, offset_of!(LaunchContext, host_state)),
        ] {
            environment.provide(field, load(b, field.ty(), context, at));
        }
        environment.load_grid(b, context);
        environment
    }

    /// Loads the arguments and the addresses among some instructions.
    fn load_inputs(
        &mut self,
        b: &mut Builder,
        plan: &Plan,
        function: &Function,
        values: impl Iterator<Item = Value>,
    ) {
        for inst in values.map(|value| &function[value]) {
            let is_known = || self.shared.contains_key(&(inst.op.clone(), inst.ty));
            let value = match inst.op {
                Op::Argument(offset) if !is_known() => {
                    load(b, inst.ty, self.arguments, offset as usize)
                }
                Op::Address(object) if !is_known() => self.address(b, plan, object),
                _ => continue,
            };
            self.shared.insert((inst.op.clone(), inst.ty), value);
        }
    }

    fn address(&self, b: &mut Builder, plan: &Plan, object: Object) -> Value {
        match plan.setting.kernel.objects[object].storage {
            Storage::Private => unreachable!("`widen` finds private objects in the records"),
            Storage::Local => b.offset_by(self.scratch, plan.offsets.objects[object]),
            Storage::LocalArgument(at) => {
                let start = b.offset_by(self.scratch, plan.frame.local_arguments);
                let within = load(b, Type::I64, self.arguments, at as usize);
                b.ptr_add(start, within)
            }
            Storage::Argument(at) => b.offset_by(self.arguments, at),
            Storage::Constant(_) => b.emit(Op::Address(object), Type::PTR, &[]),
            Storage::Program(at) => {
                let variables =
                    load(b, Type::PTR, self.context, offset_of!(LaunchContext, variables));
                b.offset_by(variables, at)
            }
        }
    }

    fn provide(&mut self, field: ContextField, value: Value) {
        self.shared.insert((Op::Context(field), field.ty()), value);
    }

    fn load_grid(&mut self, b: &mut Builder, context: Value) {
        let dims = load(b, Type::I64, context, offset_of!(LaunchContext, grid.dims));
        self.answer(Query::WorkDim, dims);
        for dim in 0..3 {
            let fields = [
                offset_of!(LaunchContext, grid.global),
                offset_of!(LaunchContext, grid.local),
                offset_of!(LaunchContext, grid.offset),
            ];
            let [global, local, offset] =
                fields.map(|at| load(b, Type::I64, context, at + 8 * dim as usize));
            let last = b.binary_int(BinaryOp::Sub, global, 1);
            let last_group = b.binary(BinaryOp::UDiv, last, local);
            let groups = b.binary_int(BinaryOp::Add, last_group, 1);
            self.answer(Query::GlobalSize(dim), global);
            self.answer(Query::EnqueuedLocalSize(dim), local);
            self.answer(Query::GlobalOffset(dim), offset);
            self.answer(Query::NumGroups(dim), groups);
        }
    }

    fn answer(&mut self, query: Query, value: Value) {
        self.shared.insert((Op::Query(query), Type::I64), value);
    }

    /// The value of an operation that is the same in the whole group.
    pub fn shared(&self, op: &Op, ty: Type) -> Value {
        self.shared[&(op.clone(), ty)]
    }

    fn query(&self, query: Query) -> Value {
        self.shared(&Op::Query(query), Type::I64)
    }

    /// A cursor at the group with this linear id.
    pub fn start_at(&self, b: &mut Builder, mut linear: Value) -> Cursor {
        Cursor([0, 1, 2].map(|dim| {
            let groups = self.query(Query::NumGroups(dim));
            let id = if dim < 2 { b.binary(BinaryOp::URem, linear, groups) } else { linear };
            linear = b.binary(BinaryOp::UDiv, linear, groups);
            let variable = b.variable(Type::I64);
            b.set(variable, id);
            variable
        }))
    }

    pub fn enter_group(&mut self, b: &mut Builder, cursor: &Cursor, layout: &Layout) {
        for dim in 0..3 {
            let index = usize::from(dim);
            let id = b.get(cursor.0[index]);
            let known = layout.facts.local_size.map(|size| b.int(Type::I64, size[index]));
            let full = known.unwrap_or_else(|| self.query(Query::EnqueuedLocalSize(dim)));
            let before = b.binary(BinaryOp::Mul, id, full);
            let left = b.binary(BinaryOp::Sub, self.query(Query::GlobalSize(dim)), before);
            self.extent[index] = known.unwrap_or_else(|| b.binary(BinaryOp::UMin, full, left));
            self.origin[index] = match layout.facts.zero_offset {
                true => before,
                false => b.binary(BinaryOp::Add, before, self.query(Query::GlobalOffset(dim))),
            };
            self.answer(Query::GroupId(dim), id);
            self.answer(Query::LocalSize(dim), self.extent[index]);
        }
        if let Some(extent) = layout.extent() {
            self.extent = extent.map(|count| b.int(Type::I64, count));
        } else if layout.linear {
            let area = b.binary(BinaryOp::Mul, self.extent[0], self.extent[1]);
            let one = b.int(Type::I64, 1);
            self.extent = [b.binary(BinaryOp::Mul, area, self.extent[2]), one, one];
        }
        for (field, count) in ContextField::EXTENTS.into_iter().zip(self.extent) {
            self.provide(field, count);
        }
    }

    /// Moves the cursor to the next group.
    pub fn advance(&self, b: &mut Builder, cursor: &Cursor) {
        let done = b.function.add_block();
        for (dim, &variable) in (0..).zip(&cursor.0) {
            let id = b.get(variable);
            let id = b.binary_int(BinaryOp::Add, id, 1);
            b.set(variable, id);
            if dim < 2 {
                let wraps = b.compare(Predicate::Eq, id, self.query(Query::NumGroups(dim)));
                b.require(wraps, done);
                let zero = b.int(Type::I64, 0);
                b.set(variable, zero);
            }
        }
        b.jump(done);
        b.block = done;
    }
}
