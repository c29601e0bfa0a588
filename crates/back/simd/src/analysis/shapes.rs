//! Finds the shape of every value of a region, and with it the schedule.
//!
//! The two depend on each other: a branch on a value that is not uniform diverges, and a parameter
//! that collects lanes from several edges is varying. Both start optimistic and only get worse.

use cranelift_entity::SecondaryMap;
use lockstep_ir::{
    AtomicOp, Collective, Function, Kernel, Op, Query, Scope, Space, Storage, Value, Variable,
};
use lockstep_passes::instructions;
use lockstep_passes::roots::Pointee;
use lockstep_passes::schedule::{Schedule, schedule};
use smallvec::SmallVec;

use super::shape::{Shape, Spread, Stride};
use super::strides::{self, Rule};
use crate::layout::Layout;
use crate::regions::Region;
use crate::transform::interleave::Granules;

/// What the shapes of all regions of a kernel start from.
pub struct Sources<'a> {
    pub kernel: &'a Kernel,
    pub layout: &'a Layout,
    pub granules: &'a Granules,
    /// The shape of each value that is saved across barriers.
    pub saved: SecondaryMap<Variable, Option<Shape>>,
}

/// Which work-items are considered together.
#[derive(Clone, Copy, PartialEq)]
pub enum Among {
    /// The whole group, whose vectors run one after the other.
    Group,
    /// Vectors that lie apart in these directions and run in lockstep.
    Tile(Spread),
    /// As `Tile`, away from the edges of the launch; see [`Shapes::assumed`].
    InnerTile(Spread),
}

/// The shapes of a region's values.
#[derive(Clone, Default)]
pub struct Shapes {
    shapes: SecondaryMap<Value, Option<Shape>>,
    /// For each pure instruction that is not varying, what its stride rests on.
    pub rules: SecondaryMap<Value, Option<Rule>>,
    /// Values whose shape must be tested before the tile runs: their proviso holds, and a
    /// comparison comes out the same in all vectors. They depend on no load or parameter.
    pub assumed: SecondaryMap<Value, bool>,
}

/// The shapes and the schedule of a region, for some of its work-items together.
pub fn shapes_and_schedule(region: &Region, sources: &Sources, among: Among) -> (Shapes, Schedule) {
    let Region { function, nest, .. } = region;
    let directions = match among {
        Among::Group => Spread::ALL,
        Among::Tile(directions) | Among::InnerTile(directions) => directions,
    };
    let mut solver = Solver {
        region,
        sources,
        directions,
        tile: if among == Among::Group { Spread::NONE } else { directions },
        written: if among == Among::Group { written_memory(region) } else { Vec::new() },
        may_assume: matches!(among, Among::InnerTile(_)),
        found: Shapes::default(),
    };
    for (value, inst) in &function.values {
        if let Op::Const(bits) = inst.op {
            solver.found.set(value, Shape { zeros: bits.trailing_zeros().min(64), ..Shape::SAME });
        }
    }
    loop {
        let is_divergent = |bit: Value| !solver.found.of(bit).is_uniform_over(directions);
        let schedule = schedule(function, nest, is_divergent);
        if !solver.sweep(&schedule) {
            return (solver.found, schedule);
        }
        while solver.sweep(&schedule) {}
    }
}

impl Shapes {
    pub fn of(&self, value: Value) -> Shape {
        self.shapes[value].unwrap_or(Shape::SAME)
    }

    pub fn set(&mut self, value: Value, shape: Shape) {
        self.shapes[value] = Some(shape);
    }

    pub fn is_uniform(&self, value: Value) -> bool {
        self.of(value).stride == Stride::UNIFORM
    }

    /// The shape of `base + offset`.
    pub fn address(&self, base: Value, offset: Value) -> Shape {
        let (base, offset) = (self.of(base), self.of(offset));
        let stride = match (base.stride, offset.stride) {
            (stride, Stride::UNIFORM) | (Stride::UNIFORM, stride) => stride,
            _ => Stride::Varying,
        };
        Shape::new(stride, base.spread | offset.spread)
    }

    /// The directions in which any of these values differs.
    pub fn spread_of(&self, values: &[Value]) -> Spread {
        values.iter().fold(Spread::NONE, |all, &value| all | self.of(value).spread)
    }

    /// The directions in which an instruction has to be repeated.
    pub fn repeats(&self, function: &Function, value: Value) -> Spread {
        match function[value].op {
            Op::Store(_) => self.spread_of(&function[value].args),
            _ => self.of(value).spread,
        }
    }
}

struct Solver<'a> {
    region: &'a Region,
    sources: &'a Sources<'a>,
    directions: Spread,
    /// The directions in which vectors are sure to be in one tile.
    tile: Spread,
    written: Vec<Pointee>,
    may_assume: bool,
    found: Shapes,
}

impl Solver<'_> {
    /// Goes over the function once; says whether a shape changed.
    fn sweep(&mut self, schedule: &Schedule) -> bool {
        let Region { function, nest, .. } = self.region;
        let mut changed = false;
        for &block in &nest.order {
            for &value in &function[block].insts {
                let shape = self.transfer(value);
                changed |= self.join(value, shape);
            }
            for edge in function[block].terminator.edges() {
                for (&param, &arg) in function[edge.target].params.iter().zip(&edge.args) {
                    let shape = match self.found.shapes[arg] {
                        Some(passed) if schedule[edge.target].direct => passed,
                        _ => Shape::any(self.sources.layout.lanes),
                    };
                    changed |= self.join(param, shape);
                }
            }
        }
        changed
    }

    fn join(&mut self, value: Value, shape: Shape) -> bool {
        let known = &mut self.found.shapes[value];
        let joined = known.map_or(shape, |old| old.join(shape));
        known.replace(joined) != Some(joined)
    }

    /// With one lane, every value is uniform within its vector.
    fn exact(&self, stride: i64) -> Stride {
        Stride::Exact(if self.sources.layout.lanes == 1 { 0 } else { stride })
    }

    fn transfer(&mut self, value: Value) -> Shape {
        let (region, sources) = (self.region, self.sources);
        let inst = &region.function[value];
        let args: SmallVec<[Shape; 4]> = inst.args.iter().map(|&arg| self.found.of(arg)).collect();
        let spread = args.iter().fold(Spread::NONE, |spread, arg| spread | arg.spread);
        let uniform = |index: usize| args[index].stride == Stride::UNIFORM;
        let per_vector = Shape::new(Stride::UNIFORM, Spread::ALL);
        match inst.op {
            Op::Query(query) => self.query(query),
            Op::Address(object) if sources.kernel.objects[object].storage == Storage::Private => {
                let data = &sources.kernel.objects[object];
                let pitch = sources.granules[object].map_or(crate::frame::pitch(data), |_| 0);
                Shape::new(self.exact(pitch as i64), Spread::ALL)
            }
            Op::Get(slot) => sources.saved[slot].unwrap_or(Shape::SAME),
            Op::Load(access) => {
                let read = region.indices.roots.pointee(inst.args[0], access.space);
                // A vector that runs later may see what an earlier one wrote.
                let overlaps =
                    |to: &Pointee| to.may_overlap(read, sources.kernel, &sources.layout.facts);
                let changes = access.volatile || self.written.iter().any(overlaps);
                let stride =
                    if uniform(0) && uniform(1) { Stride::UNIFORM } else { Stride::Varying };
                Shape::new(stride, if changes { Spread::ALL } else { spread })
            }
            Op::Tile(_) => Shape::new(Stride::UNIFORM, Spread::ALL.without(self.tile)),
            Op::Atomic(AtomicOp::Load, ..) if uniform(0) => per_vector,
            Op::Collective(Scope::Group, Collective::Reduce(_), _) => Shape::SAME,
            Op::Collective(Scope::SubGroup, Collective::Reduce(_) | Collective::Ballot, _) => {
                per_vector
            }
            Op::Collective(Scope::SubGroup, Collective::Shuffle, _) if uniform(0) || uniform(1) => {
                per_vector
            }
            ref op if !op.is_pure() => Shape::any(sources.layout.lanes),
            _ => self.transfer_pure(value, &args, spread),
        }
    }

    fn transfer_pure(&mut self, value: Value, args: &[Shape], spread: Spread) -> Shape {
        let Region { function, indices, .. } = self.region;
        let inst = &function[value];
        let rule = strides::rule(function, inst, args, self.sources.layout.lanes);
        self.found.rules[value] = rule;
        let Some(rule) = rule else { return Shape::new(Stride::Varying, spread) };
        let zeros = strides::zeros(function, inst, args);
        let inherits_doubt = !args.iter().all(|arg| arg.stride.is_exact());
        let compares_across = matches!(inst.op, Op::Compare(_)) && spread.meets(self.directions);

        // A boundary in a value that follows the place in the launch crosses few tiles.
        let dependence = indices.dependence(value);
        let seldom_fails = self.may_assume && dependence.on_position && !dependence.on_running;
        if seldom_fails && !inherits_doubt && (rule.proviso.is_some() || compares_across) {
            self.found.assumed[value] = true;
            let spread = if compares_across { spread.without(self.directions) } else { spread };
            return Shape { stride: Stride::Exact(rule.stride), spread, zeros };
        }
        let is_doubtful = inherits_doubt || rule.proviso.is_some();
        let stride =
            if is_doubtful { Stride::Likely(rule.stride) } else { Stride::Exact(rule.stride) };
        Shape { stride, spread, zeros }
    }

    fn query(&self, query: Query) -> Shape {
        let layout = self.sources.layout;
        let counting = self.exact(1);
        let (dim, zeros) = match query {
            Query::SubGroupLocalId => {
                return Shape { stride: counting, spread: Spread::NONE, zeros: 64 };
            }
            Query::LocalId(dim) => (dim, layout.lanes.ilog2()),
            Query::GlobalId(dim) => {
                (dim, if layout.aligned_ids { layout.lanes.ilog2() } else { 0 })
            }
            _ => return Shape::SAME,
        };
        let per_vector = if dim == 0 { layout.lanes } else { 1 };
        let several = layout.extent().is_none_or(|extent| extent[dim as usize] > per_vector);
        let spread = if several { Spread::along(dim) } else { Spread::NONE };
        if dim == 0 {
            Shape { stride: counting, spread, zeros }
        } else {
            Shape::new(Stride::UNIFORM, spread)
        }
    }
}

fn written_memory(region: &Region) -> Vec<Pointee> {
    let function = &region.function;
    let mut all = Vec::new();
    for inst in instructions(function).map(|value| &function[value]) {
        let space: Space = match inst.op {
            Op::Store(access) => access.space,
            Op::Atomic(_, space, ..) => space,
            _ => continue,
        };
        let written = region.indices.roots.pointee(inst.args[0], space);
        if !all.contains(&written) {
            all.push(written);
        }
    }
    all
}
