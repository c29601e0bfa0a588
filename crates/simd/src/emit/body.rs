//! One region's code for one tile: how values and masks are held.

use cranelift_entity::SecondaryMap;
use lockstep_ir::{
    BinaryOp, Block, Builder, CastOp, Function, Op, Predicate, Scalar, Type, Value, Variable,
};
use lockstep_passes::instructions;
use lockstep_passes::nest::Nest;
use lockstep_passes::used_values;
use rustc_hash::FxHashMap;

use super::collectives::reduce;
use super::{Group, require};
use crate::analysis::cost::Costs;
use crate::analysis::shape::{Lanes, Spread};
use crate::analysis::shapes::Shapes;
use crate::analysis::streams::distances;
use crate::remarks::{Finding, Remark};
use crate::tiling::{Tile, Version};

/// Where a body is placed.
#[derive(Clone, Copy)]
pub struct Site<'a> {
    pub region: usize,
    /// The values of the slots that are kept once a group.
    pub kept: &'a SecondaryMap<Variable, Option<Value>>,
    /// The local id of the tile's first work-item.
    pub corner: [Value; 3],
}

/// A value in one vector of the tile; or the variables that hold such a value.
#[derive(Clone, Copy)]
pub struct Wide<T = Value> {
    /// The first lane, unless the value is varying.
    pub first: Option<T>,
    /// Whether a likely stride holds. Absent if it does for sure.
    pub holds: Option<T>,
    /// All lanes, unless the value is strided for sure.
    pub lanes: Option<T>,
}

impl Wide {
    pub fn strided(first: Value) -> Self {
        Self { first: Some(first), holds: None, lanes: None }
    }

    pub fn varying(lanes: Value) -> Self {
        Self { first: None, holds: None, lanes: Some(lanes) }
    }
}

/// The active lanes of each vector, or none if all are. While code runs, some lane is active.
pub type Mask = Option<Vec<Value>>;

pub struct Body<'a> {
    pub b: Builder<'a>,
    pub group: &'a Group<'a>,
    pub site: Site<'a>,
    pub source: &'a Function,
    pub nest: &'a Nest,
    pub shapes: &'a Shapes,
    pub tile: Tile,
    pub lanes: u32,
    pub mask: Mask,
    pub retreats: &'a SecondaryMap<Block, bool>,
    /// See [`distances`].
    pub ahead: SecondaryMap<Value, Option<u64>>,
    /// It is the region's body that runs most.
    pub is_main: bool,
    /// Whether anything uses a value.
    pub used: SecondaryMap<Value, bool>,
    /// For each value, an entry a vector of the tile.
    pub values: SecondaryMap<Value, Vec<Wide>>,
    /// For each load of several words, the words of each vector.
    pub words: FxHashMap<Value, Vec<Vec<Wide>>>,
}

impl<'a> Body<'a> {
    pub fn new(
        at: &'a mut Builder,
        group: &'a Group,
        site: Site<'a>,
        version: &'a Version,
    ) -> Self {
        let region = &group.regions.list[site.region];
        Self {
            used: used_values(&region.function),
            b: Builder::new(at.function, at.block),
            group,
            site,
            source: &region.function,
            nest: &region.nest,
            shapes: &version.shapes,
            tile: version.tile,
            lanes: group.layout.lanes,
            mask: None,
            retreats: &version.retreats,
            ahead: SecondaryMap::new(),
            is_main: true,
            values: SecondaryMap::new(),
            words: FxHashMap::default(),
        }
    }

    /// Runs a tile that lies inside the group, if all its lanes are due and the assumptions hold.
    pub fn run_if_whole(mut self, otherwise: Block, done: Block) {
        self.ahead = distances(&self.costs(), self.nest, self.tile);
        let mut checks = Vec::new();
        if let Some(due) = self.waiting_lanes() {
            checks.extend(due.into_iter().map(|lanes| reduce(&mut self.b, BinaryOp::And, lanes)));
        }
        let mut needed = self.shapes.assumed.clone();
        let order: Vec<Value> = instructions(self.source).collect();
        for &value in order.iter().rev() {
            if needed[value] {
                self.source[value].args.iter().for_each(|&arg| needed[arg] = true);
            }
        }
        for value in order.into_iter().filter(|&value| needed[value]) {
            match self.shapes.assumed[value] {
                true => checks.extend(self.assume(value)),
                false => self.instruction(value),
            }
        }
        if let Some(all) = self.all(checks) {
            require(&mut self.b, all, otherwise);
        }
        self.run(otherwise, done);
    }

    /// Runs whichever lanes of the tile exist and are due.
    pub fn run_masked(mut self, done: Block) {
        self.mask = self.waiting_lanes();
        if self.mask.is_some() {
            let any = self.any_active();
            require(&mut self.b, any, done);
            self.mask.take_if(|_| self.lanes == 1);
        } else if !self.group.layout.is_covered_by(self.tile) {
            self.mask = Some(self.each(Spread::ALL, Self::existing_lanes));
        }
        self.run(done, done);
    }

    pub fn costs(&self) -> Costs<'a> {
        let &Group { kernel, layout, machine, .. } = self.group;
        Costs { function: self.source, shapes: self.shapes, kernel, layout, machine }
    }

    /// Notes what became of an instruction.
    pub fn remark(&self, value: Value, finding: Finding) {
        let (remark, mut remarks) = (
            Remark { location: self.source[value].location, finding },
            self.group.remarks.borrow_mut(),
        );
        if self.is_main && remarks.last() != Some(&remark) {
            remarks.push(remark);
        }
    }

    /// The first lane of a value that the region computes before it does anything.
    pub fn foresee(&mut self, value: Value) -> Value {
        if self.source.as_constant(value).is_none() {
            for &arg in &self.source[value].args {
                self.foresee(arg);
            }
            self.instruction(value);
        }
        self.first(value, 0)
    }

    fn existing_lanes(&mut self, vector: usize) -> Value {
        let [x, y, _] = self.position(vector);
        let [width, height, _] = self.group.environment.extent;
        let b = &mut self.b;
        let left = b.binary(BinaryOp::Sub, width, x);
        let mut left = b.binary_int(BinaryOp::UMin, left, self.lanes);
        if vector > 0 {
            let (exists, none) = (b.compare(Predicate::ULt, y, height), b.int(Type::I64, 0));
            left = b.select(exists, left, none);
        }
        let left = b.resize(left, Type::I32);
        let (lane, left) = (steps(b, Type::I32, 1, self.lanes), b.splat(left, self.lanes));
        b.compare(Predicate::SLt, lane, left)
    }

    /// The local id of a vector's first work-item.
    pub fn position(&mut self, vector: usize) -> [Value; 3] {
        let [x, y, z] = self.site.corner;
        let (row, column) = (vector as u32 / self.tile.columns, vector as u32 % self.tile.columns);
        [
            self.b.binary_int(BinaryOp::Add, x, column * self.lanes),
            self.b.binary_int(BinaryOp::Add, y, row),
            z,
        ]
    }

    /// An entry for each vector of the tile, made once for those that `spread` does not tell apart.
    pub fn each<T: Clone>(
        &mut self,
        spread: Spread,
        mut make: impl FnMut(&mut Self, usize) -> T,
    ) -> Vec<T> {
        let mut all: Vec<T> = Vec::new();
        for vector in 0..self.tile.vectors() as usize {
            let shared = all.get(self.tile.representative(vector, spread)).cloned();
            all.push(shared.unwrap_or_else(|| make(self, vector)));
        }
        all
    }

    pub fn wide(&mut self, value: Value, vector: usize) -> Wide {
        match self.source.as_constant(value) {
            Some(bits) => Wide::strided(self.b.function.constant(self.source[value].ty, bits)),
            None => self.values[value][vector],
        }
    }

    /// The first lane of a value, which is all of it if it is uniform.
    pub fn first(&mut self, value: Value, vector: usize) -> Value {
        let wide = self.wide(value, vector);
        match (wide.first, wide.lanes) {
            (None, Some(lanes)) => self.b.extract(lanes, 0),
            (first, _) => first.expect("a value has a first lane or all of them"),
        }
    }

    /// All lanes of a value.
    pub fn all_lanes(&mut self, value: Value, vector: usize) -> Value {
        if let Some(lanes) = self.wide(value, vector).lanes {
            return lanes;
        }
        let first = self.first(value, vector);
        let (ty, copies) = (self.b.ty(first), self.b.splat(first, self.lanes));
        match self.shapes.of(value).lanes {
            Lanes::Strided(stride) | Lanes::Likely(stride) if stride != 0 => {
                if ty.scalar == Scalar::Ptr {
                    let bytes = steps(&mut self.b, Type::I64, stride, self.lanes);
                    self.b.ptr_add(copies, bytes)
                } else {
                    let distances = steps(&mut self.b, ty, stride, self.lanes);
                    self.b.binary(BinaryOp::Add, copies, distances)
                }
            }
            _ => copies,
        }
    }

    /// Any vector as the value of an instruction. With one lane, that is a scalar.
    pub fn of_lanes(&self, lanes: Value) -> Wide {
        if self.lanes == 1 { Wide::strided(lanes) } else { Wide::varying(lanes) }
    }

    /// The lanes for which something is done on behalf of all vectors that `spread` makes one.
    pub fn mask_for(&mut self, vector: usize, spread: Spread) -> Option<Value> {
        let (tile, masks) = (self.tile, self.mask.as_ref()?.iter().enumerate());
        let sharing = masks.filter(|&(other, _)| tile.representative(other, spread) == vector);
        sharing
            .map(|(_, &mask)| mask)
            .reduce(|x, y| if x == y { x } else { self.b.binary(BinaryOp::Or, x, y) })
    }

    pub fn any_active(&mut self) -> Value {
        match self.mask_for(0, Spread::NONE) {
            Some(mask) => reduce(&mut self.b, BinaryOp::Or, mask),
            None => self.b.int(Type::BOOL, 1),
        }
    }

    /// Whether all of [`Self::mask_for`] are active; nothing if they are for sure.
    pub fn is_full(&mut self, vector: usize, spread: Spread) -> Option<Value> {
        self.mask_for(vector, spread).map(|mask| reduce(&mut self.b, BinaryOp::And, mask))
    }

    /// Emits `then` alone, or both behind a test if there is one.
    pub fn either(
        &mut self,
        test: Option<Value>,
        then: impl FnOnce(&mut Self),
        otherwise: impl FnOnce(&mut Self),
    ) {
        let Some(test) = test else { return then(self) };
        let (other, join) = (self.b.function.add_block(), self.b.function.add_block());
        require(&mut self.b, test, other);
        then(self);
        self.b.jump(join);
        self.b.block = other;
        otherwise(self);
        self.b.jump(join);
        self.b.block = join;
    }

    /// A mask as a vector, also if it is full.
    pub fn or_full(&mut self, mask: Option<Value>) -> Value {
        mask.unwrap_or_else(|| self.b.int(Type::BOOL.with_len(self.lanes), 1))
    }

    /// A mask as an integer with a bit a lane.
    pub fn mask_bits(&mut self, mask: Value) -> Value {
        let bits = self.b.cast(CastOp::Bitcast, mask, Type::int(self.lanes));
        self.b.resize(bits, Type::I64)
    }

    /// The conjunction of some bits, if there are any.
    pub fn all(&mut self, bits: impl IntoIterator<Item = Value>) -> Option<Value> {
        bits.into_iter().reduce(|x, y| self.b.binary(BinaryOp::And, x, y))
    }

    /// Emits one instruction for the whole tile, unless that has been done.
    pub fn instruction(&mut self, value: Value) {
        if !self.values[value].is_empty() {
            return;
        }
        let inst = &self.source[value];
        self.b.location = inst.location;
        if let Some(distance) = self.ahead[value] {
            self.prefetch(inst.args[0], inst.args[1], distance);
        }
        match inst.op {
            Op::Load(_) | Op::Store(_) | Op::Extract | Op::Build
                if self.group.kernel.is_explicit =>
            {
                self.values[value] = vec![Wide::strided(self.on_first_lane(inst, 0))];
            }
            Op::Load(access) => self.load(value, access),
            Op::Store(access) => self.store(value, access),
            Op::Prefetch => self.prefetch(inst.args[0], inst.args[1], 0),
            Op::Extract => self.values[value] = self.word(inst.args[0], inst.args[1]),
            // The store that uses it takes its operands.
            Op::Build => {}
            Op::Atomic(op, space, ordering, _) => {
                self.values[value] = self.atomic(value, op, space, ordering)
            }
            Op::Host(service) => self.values[value] = self.host(value, service),
            Op::Check(site) => {
                self.values[value] =
                    self.each(Spread::ALL, |body, vector| body.check(value, site, vector));
            }
            Op::Fence(scope, _) => {
                if scope >= lockstep_ir::Scope::Device {
                    self.b.emit(inst.op.clone(), Type::VOID, &[]);
                }
            }
            Op::Barrier(..) | Op::Collective(..) | Op::Pause(..) => self.synchronize(value),
            Op::Get(slot) => self.values[value] = self.restore(slot),
            Op::Set(slot) => self.save(slot, inst.args[0]),
            _ => {
                self.values[value] =
                    self.each(self.shapes.of(value).spread, |body, vector| body.pure(value, vector))
            }
        }
    }
}

/// The vector `0, stride, 2 * stride...`
pub fn steps(b: &mut Builder, ty: Type, stride: i64, lanes: u32) -> Value {
    let steps: Vec<Value> =
        (0..lanes).map(|lane| b.int(ty, i128::from(stride) * i128::from(lane))).collect();
    b.build(&steps)
}
