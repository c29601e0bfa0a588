//! What a launch tells its threads, and how they find their place from it.

use std::mem::offset_of;

use lockstep_ir::{
    Access, BinaryOp, Builder, CastOp, Dim, Facts, Function, Grid, Op, Predicate, Query, Space,
    Type, Value,
};

use crate::Options;

/// Follows the argument block, in the one parameter of a thread function. A launch is cut into
/// *parts* where it is larger than the hardware allows, or where its groups differ in size.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct LaunchContext {
    /// The index space of the whole launch.
    pub grid: Grid,
    /// Its number of groups.
    pub groups: [u64; 3],
    /// The id of this part's first group.
    pub first_group: [u64; 3],
    /// The size of this part's groups.
    pub size: [u64; 3],
    /// The address of the program's variables.
    pub variables: u64,
    /// The address of the [log](crate::log).
    pub log: u64,
}

impl LaunchContext {
    /// Where it lies in the parameter.
    pub const fn offset(argument_bytes: u32) -> u32 {
        argument_bytes.next_multiple_of(8)
    }

    /// The fields in order.
    pub fn words(&self) -> impl Iterator<Item = u64> {
        let Grid { global, local, offset, dims } = self.grid;
        let grid = [global, local, offset].into_iter().flatten().chain([dims]);
        let part = [self.groups, self.first_group, self.size].into_iter().flatten();
        grid.chain(part).chain([self.variables, self.log])
    }
}

/// Reads the parameter.
pub(crate) struct Frame<'a> {
    parameters: Value,
    context: u32,
    facts: &'a Facts,
}

impl<'a> Frame<'a> {
    pub fn new(parameters: Value, facts: &'a Facts, options: &Options) -> Self {
        Self { parameters, context: LaunchContext::offset(options.argument_bytes), facts }
    }

    pub fn argument(&self, b: &mut Builder, ty: Type, offset: u32) -> Value {
        let align = 1 << (offset | 16).trailing_zeros();
        let access = Access { space: Space::Private, align, volatile: false };
        let offset = b.int(Type::I64, offset);
        b.emit(Op::Load(access), ty, &[self.parameters, offset])
    }

    pub fn field(&self, b: &mut Builder, ty: Type, offset: usize) -> Value {
        self.argument(b, ty, self.context + offset as u32)
    }

    fn along(&self, b: &mut Builder, ty: Type, offset: usize, dim: Dim) -> Value {
        self.field(b, ty, offset + 8 * usize::from(dim))
    }

    /// The work-items in a group, if that is known.
    pub fn known_items(&self) -> Option<u32> {
        self.facts.local_size.map(|size| size.iter().product())
    }

    pub fn query(&self, b: &mut Builder, query: Query, sub_group_size: u32) -> Value {
        // Arithmetic in 64 bits takes twice the instructions.
        let ty = if self.facts.small_grid { Type::I32 } else { Type::I64 };
        let answer = match query {
            Query::GlobalId(dim) => {
                let position = self.position(b, ty, dim);
                let offset = match self.facts.zero_offset {
                    true => b.int(ty, 0),
                    false => self.along(b, ty, offset_of!(LaunchContext, grid.offset), dim),
                };
                b.binary(BinaryOp::Add, position, offset)
            }
            Query::LocalId(dim) => self.local_id(b, dim),
            Query::GroupId(dim) => self.group_id(b, ty, dim),
            Query::LocalSize(dim) => self.size(b, offset_of!(LaunchContext, size), dim),
            Query::EnqueuedLocalSize(dim) => {
                self.size(b, offset_of!(LaunchContext, grid.local), dim)
            }
            Query::GlobalSize(dim) => {
                self.along(b, ty, offset_of!(LaunchContext, grid.global), dim)
            }
            Query::GlobalOffset(dim) => {
                self.along(b, ty, offset_of!(LaunchContext, grid.offset), dim)
            }
            Query::NumGroups(dim) => self.along(b, ty, offset_of!(LaunchContext, groups), dim),
            Query::WorkDim => self.field(b, ty, offset_of!(LaunchContext, grid.dims)),
            Query::SubGroupId => {
                let linear = self.linear_id(b);
                b.binary_int(BinaryOp::LShr, linear, sub_group_size.ilog2())
            }
            Query::SubGroupLocalId => {
                let linear = self.linear_id(b);
                b.binary_int(BinaryOp::And, linear, sub_group_size - 1)
            }
        };
        b.cast(CastOp::ZExt, answer, Type::I64)
    }

    fn size(&self, b: &mut Builder, offset: usize, dim: Dim) -> Value {
        match self.facts.local_size {
            Some(size) => b.int(Type::I32, size[usize::from(dim)]),
            None => self.along(b, Type::I32, offset, dim),
        }
    }

    fn local_id(&self, b: &mut Builder, dim: Dim) -> Value {
        match self.facts.local_size {
            Some(size) if size[usize::from(dim)] == 1 => b.int(Type::I32, 0),
            _ => b.emit(Op::Query(Query::LocalId(dim)), Type::I32, &[]),
        }
    }

    fn group_id(&self, b: &mut Builder, ty: Type, dim: Dim) -> Value {
        let within = b.emit(Op::Query(Query::GroupId(dim)), Type::I32, &[]);
        let within = b.resize(within, ty);
        // A small grid of equal groups is never cut along its first dimension, nor any along a short one.
        let is_short = self.facts.global_size.is_some_and(|size| size[usize::from(dim)] < 1 << 16);
        if is_short || dim == 0 && self.facts.small_grid && self.facts.local_size.is_some() {
            return within;
        }
        let first = self.along(b, ty, offset_of!(LaunchContext, first_group), dim);
        b.binary(BinaryOp::Add, first, within)
    }

    /// The global id without the offset.
    fn position(&self, b: &mut Builder, ty: Type, dim: Dim) -> Value {
        let size = self.size(b, offset_of!(LaunchContext, grid.local), dim);
        let (group, local) = (self.group_id(b, ty, dim), self.local_id(b, dim));
        let [size, local] = [size, local].map(|value| b.resize(value, ty));
        let start = b.binary(BinaryOp::Mul, group, size);
        b.binary(BinaryOp::Add, start, local)
    }

    /// The work-item's place in its group, as an `i32`. Warps are runs of these.
    pub fn linear_id(&self, b: &mut Builder) -> Value {
        let mut linear = self.local_id(b, 2);
        for dim in [1, 0] {
            let (size, id) =
                (self.size(b, offset_of!(LaunchContext, size), dim), self.local_id(b, dim));
            linear = b.binary(BinaryOp::Mul, linear, size);
            linear = b.binary(BinaryOp::Add, linear, id);
        }
        linear
    }

    /// The work-items in this group, as an `i32`.
    pub fn items(&self, b: &mut Builder) -> Value {
        let [x, y, z] = [0, 1, 2].map(|dim| self.size(b, offset_of!(LaunchContext, size), dim));
        let area = b.binary(BinaryOp::Mul, x, y);
        b.binary(BinaryOp::Mul, area, z)
    }

    /// Makes the threads beyond the end of the launch return at once.
    pub fn turn_away_surplus(&self, function: &mut Function) {
        let (body, end) = (function.add_block(), function.add_block());
        function[body].insts = std::mem::take(&mut function[Function::ENTRY].insts);
        function[body].terminator = std::mem::take(&mut function[Function::ENTRY].terminator);
        let b = &mut Builder::new(function, Function::ENTRY);
        let ty = if self.facts.small_grid { Type::I32 } else { Type::I64 };
        let mut is_wanted = b.int(Type::BOOL, 1);
        for dim in 0..3 {
            let position = self.position(b, ty, dim);
            let size = self.along(b, ty, offset_of!(LaunchContext, grid.global), dim);
            let is_inside = b.compare(Predicate::ULt, position, size);
            is_wanted = b.binary(BinaryOp::And, is_wanted, is_inside);
        }
        b.branch(is_wanted, body, end);
    }
}
