//! The values that all work-items of a launch or of a group share, each loaded once.

use std::mem::offset_of;

use lockstep_ir::{
    Access, BinaryOp, Builder, Kernel, Op, Predicate, Query, Space, Storage, Type, Value, Variable,
};
use lockstep_passes::instructions;
use rustc_hash::FxHashMap;

use crate::frame::{Context, Frame, Offsets};
use crate::layout::Layout;
use crate::regions::Regions;

pub struct Environment {
    pub scratch: Value,
    arguments: Value,
    /// Where the records start.
    pub records: Value,
    /// The ends of local memory and of all scratch memory, as offsets.
    pub scratch_ends: [Value; 2],
    /// The host's function and its state.
    pub host: [Value; 2],
    /// The global id of the group's first work-item.
    pub origin: [Value; 3],
    /// What the loops over the group count to.
    pub extent: [Value; 3],
    /// Arguments, addresses and queries that do not depend on the work-item.
    shared: FxHashMap<(Op, Type), Value>,
}

/// The id of the running group.
pub struct Cursor([Variable; 3]);

/// An access to memory that Lockstep laid out, with the alignment of the elements.
pub fn own_access(ty: Type) -> Access {
    Access { space: Space::Private, align: ty.element().size().min(8) as u32, volatile: false }
}

/// `pointer + bytes`
pub fn offset_by(b: &mut Builder, pointer: Value, bytes: u64) -> Value {
    let bytes = b.int(Type::I64, bytes);
    b.ptr_add(pointer, bytes)
}

fn load(b: &mut Builder, ty: Type, base: Value, offset: usize) -> Value {
    let offset = b.int(Type::I64, offset as u64);
    b.emit(
        Op::Load(Access { space: Space::Constant, align: 1, volatile: false }),
        ty,
        &[base, offset],
    )
}

/// See [`Context::is_fresh`].
pub fn is_fresh(b: &mut Builder, context: Value) -> Value {
    let flag = load(b, Type::I64, context, offset_of!(Context, is_fresh));
    b.compare_int(Predicate::Ne, flag, 0)
}

impl Environment {
    /// Reads the argument block.
    pub fn argument(&self, b: &mut Builder, ty: Type, offset: u32) -> Value {
        load(b, ty, self.arguments, offset as usize)
    }

    pub fn load(
        b: &mut Builder,
        [context, scratch]: [Value; 2],
        kernel: &Kernel,
        regions: &Regions,
        frame: &Frame,
        offsets: &Offsets,
    ) -> Self {
        let arguments = load(b, Type::PTR, context, offset_of!(Context, arguments));
        let mut shared = FxHashMap::default();
        for function in regions.list.iter().map(|region| &region.function) {
            for inst in instructions(function).map(|value| &function[value]) {
                let key = (inst.op.clone(), inst.ty);
                let value = match inst.op {
                    _ if shared.contains_key(&key) => continue,
                    Op::Argument(offset) => load(b, inst.ty, arguments, offset as usize),
                    Op::Address(object) => match kernel.objects[object].storage {
                        Storage::Private => continue,
                        Storage::Local => offset_by(b, scratch, offsets.objects[object]),
                        Storage::LocalArgument(at) => {
                            let start = offset_by(b, scratch, frame.local_arguments);
                            let within = load(b, Type::I64, arguments, at as usize);
                            b.ptr_add(start, within)
                        }
                        Storage::Argument(at) => offset_by(b, arguments, at.into()),
                        Storage::Constant(_) => b.emit(Op::Address(object), Type::PTR, &[]),
                        Storage::Program(at) => {
                            let variables =
                                load(b, Type::PTR, context, offset_of!(Context, variables));
                            offset_by(b, variables, at)
                        }
                    },
                    _ => continue,
                };
                shared.insert(key, value);
            }
        }
        let scratch_ends =
            [offset_of!(Context, scratch.records), offset_of!(Context, scratch.bytes)]
                .map(|at| load(b, Type::I64, context, at));
        let zero = b.int(Type::I64, 0);
        let mut environment = Self {
            scratch,
            arguments,
            records: b.ptr_add(scratch, scratch_ends[0]),
            scratch_ends,
            host: [offset_of!(Context, host), offset_of!(Context, host_state)]
                .map(|at| load(b, Type::PTR, context, at)),
            origin: [zero; 3],
            extent: [zero; 3],
            shared,
        };
        environment.load_grid(b, context);
        environment
    }

    fn load_grid(&mut self, b: &mut Builder, context: Value) {
        let dims = load(b, Type::I64, context, offset_of!(Context, grid.dims));
        self.answer(Query::WorkDim, dims);
        for dim in 0..3 {
            let fields = [
                offset_of!(Context, grid.global),
                offset_of!(Context, grid.local),
                offset_of!(Context, grid.offset),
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

    /// The value of an argument, a shared object's address, or a query about the launch or group.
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
                super::require(b, wraps, done);
                let zero = b.int(Type::I64, 0);
                b.set(variable, zero);
            }
        }
        b.jump(done);
        b.block = done;
    }
}
