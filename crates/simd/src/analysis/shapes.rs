//! Finds the shape of every value of a region, and with it the schedule.
//!
//! The two depend on each other: a branch on a value that is not uniform diverges, and a parameter
//! that collects lanes from several edges is varying. Both start optimistic and only get worse.

use cranelift_entity::SecondaryMap;
use lockstep_ir::{
    AtomicOp, Collective, Function, Kernel, Op, Query, Scope, Space, Storage, Value, Variable,
};
use lockstep_passes::instructions;
use lockstep_passes::nest::Nest;
use lockstep_passes::origins::Place;
use lockstep_passes::schedule::{Schedule, schedule};
use smallvec::SmallVec;

use super::shape::{Lanes, Shape, Spread};
use super::strides;
use crate::layout::Layout;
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
pub struct Shapes {
    shapes: SecondaryMap<Value, Option<Shape>>,
    pub schedule: Schedule,
    /// Values whose shape must be tested before the tile runs: their proviso holds, and a
    /// comparison comes out the same in all vectors. They depend on no load or parameter.
    pub assumed: SecondaryMap<Value, bool>,
}

impl Shapes {
    pub fn new(function: &Function, nest: &Nest, sources: &Sources, among: Among) -> Self {
        let directions = match among {
            Among::Group => Spread::ALL,
            Among::Tile(directions) | Among::InnerTile(directions) => directions,
        };
        let mut solver = Solver {
            function,
            sources,
            directions,
            written: if among == Among::Group { written_places(function) } else { Vec::new() },
            at_edges: SecondaryMap::new(),
            shapes: SecondaryMap::new(),
            assumed: SecondaryMap::new(),
        };
        if matches!(among, Among::InnerTile(_)) {
            solver.at_edges = launch_positions(function);
        }
        for (value, inst) in &function.values {
            if let Op::Const(bits) = inst.op {
                solver.shapes[value] =
                    Some(Shape { zeros: bits.trailing_zeros().min(64), ..Shape::SAME });
            }
        }
        loop {
            let is_divergent =
                |bit: Value| solver.shapes[bit].is_some_and(|s| !s.is_uniform_over(directions));
            let schedule = schedule(function, nest, is_divergent);
            if !solver.sweep(nest, &schedule) {
                return Self { shapes: solver.shapes, schedule, assumed: solver.assumed };
            }
            while solver.sweep(nest, &schedule) {}
        }
    }

    pub fn of(&self, value: Value) -> Shape {
        self.shapes[value].unwrap_or(Shape::SAME)
    }

    /// The shape of `base + offset`.
    pub fn address(&self, base: Value, offset: Value) -> Shape {
        let (base, offset) = (self.of(base), self.of(offset));
        let lanes = match (base.lanes, offset.lanes) {
            (lanes, Lanes::UNIFORM) | (Lanes::UNIFORM, lanes) => lanes,
            _ => Lanes::Varying,
        };
        Shape::new(lanes, base.spread | offset.spread)
    }
}

struct Solver<'a> {
    function: &'a Function,
    sources: &'a Sources<'a>,
    directions: Spread,
    written: Vec<Place>,
    at_edges: SecondaryMap<Value, bool>,
    shapes: SecondaryMap<Value, Option<Shape>>,
    assumed: SecondaryMap<Value, bool>,
}

impl Solver<'_> {
    /// Goes over the function once; says whether a shape changed.
    fn sweep(&mut self, nest: &Nest, schedule: &Schedule) -> bool {
        let function = self.function;
        let mut changed = false;
        for &block in &nest.order {
            for &value in &function[block].insts {
                let shape = self.transfer(value);
                changed |= self.widen(value, shape);
            }
            for edge in function[block].terminator.edges() {
                for (&param, &arg) in function[edge.target].params.iter().zip(&edge.args) {
                    let passed = self.shapes[arg].filter(|_| schedule[edge.target].direct);
                    changed |= self.widen(param, passed.unwrap_or(self.anything()));
                }
            }
        }
        changed
    }

    fn widen(&mut self, value: Value, shape: Shape) -> bool {
        let joined = self.shapes[value].map_or(shape, |old| old.join(shape));
        self.shapes[value].replace(joined) != Some(joined)
    }

    /// With one lane, every value is uniform within its vector.
    fn lanes(&self, lanes: Lanes) -> Lanes {
        if self.sources.layout.lanes == 1 { Lanes::UNIFORM } else { lanes }
    }

    fn anything(&self) -> Shape {
        Shape::new(self.lanes(Lanes::Varying), Spread::ALL)
    }

    fn transfer(&mut self, value: Value) -> Shape {
        let (function, sources) = (self.function, self.sources);
        let inst = &function[value];
        let args: SmallVec<[Shape; 4]> =
            inst.args.iter().map(|&arg| self.shapes[arg].unwrap_or(Shape::SAME)).collect();
        let spread = args.iter().fold(Spread::NONE, |spread, arg| spread | arg.spread);
        let uniform = |index: usize| args[index].lanes == Lanes::UNIFORM;
        let per_vector = Shape::new(Lanes::UNIFORM, Spread::ALL);
        match inst.op {
            Op::Query(query) => self.query(query),
            Op::Address(object) if sources.kernel.objects[object].storage == Storage::Private => {
                let data = &sources.kernel.objects[object];
                let pitch = sources.granules[object].map_or(crate::frame::pitch(data), |_| 0);
                Shape::new(self.lanes(Lanes::Strided(pitch as i64)), Spread::ALL)
            }
            Op::Get(slot) => sources.saved[slot].unwrap_or(Shape::SAME),
            Op::Load(access) => {
                let place = Place::of(function, inst.args[0], access.space);
                // A vector that runs later may see what an earlier one wrote.
                let changes = self
                    .written
                    .iter()
                    .any(|&to| to.may_overlap(place, sources.kernel, &sources.layout.facts));
                let lanes = if uniform(0) && uniform(1) { Lanes::UNIFORM } else { Lanes::Varying };
                Shape::new(lanes, if changes || access.volatile { Spread::ALL } else { spread })
            }
            Op::Atomic(AtomicOp::Load, ..) if uniform(0) => per_vector,
            Op::Collective(Scope::Group, Collective::Reduce(_), _) => Shape::SAME,
            Op::Collective(Scope::SubGroup, Collective::Reduce(_) | Collective::Ballot, _) => {
                per_vector
            }
            Op::Collective(Scope::SubGroup, Collective::Shuffle, _) if uniform(0) || uniform(1) => {
                per_vector
            }
            ref op if !op.is_pure() => self.anything(),
            _ => {
                let Some(rule) = strides::rule(function, inst, &args, sources.layout.lanes) else {
                    return Shape::new(Lanes::Varying, spread);
                };
                let zeros = strides::zeros(function, inst, &args);
                let inherits_doubt = !args.iter().all(|arg| arg.lanes.is_exact());
                let compares_across =
                    matches!(inst.op, Op::Compare(_)) && spread.meets(self.directions);
                if self.at_edges[value]
                    && !inherits_doubt
                    && (rule.proviso.is_some() || compares_across)
                {
                    self.assumed[value] = true;
                    let spread =
                        if compares_across { spread.without(self.directions) } else { spread };
                    return Shape { lanes: Lanes::Strided(rule.stride), spread, zeros };
                }
                let doubtful = inherits_doubt || rule.proviso.is_some();
                let lanes =
                    if doubtful { Lanes::Likely(rule.stride) } else { Lanes::Strided(rule.stride) };
                Shape { lanes, spread, zeros }
            }
        }
    }

    fn query(&self, query: Query) -> Shape {
        let layout = self.sources.layout;
        let counting = self.lanes(Lanes::Strided(1));
        let (dim, zeros) = match query {
            Query::SubGroupLocalId => {
                return Shape { lanes: counting, spread: Spread::NONE, zeros: 64 };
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
            Shape { lanes: counting, spread, zeros }
        } else {
            Shape::new(Lanes::UNIFORM, spread)
        }
    }
}

fn written_places(function: &Function) -> Vec<Place> {
    let mut places = Vec::new();
    for inst in instructions(function).map(|value| &function[value]) {
        let space: Space = match inst.op {
            Op::Store(access) => access.space,
            Op::Atomic(_, space, ..) => space,
            _ => continue,
        };
        let place = Place::of(function, inst.args[0], space);
        if !places.contains(&place) {
            places.push(place);
        }
    }
    places
}

/// The values that are computed from the work-item's place in the whole launch, and from nothing
/// that is unknown when the region starts. A boundary in one of these crosses few tiles.
fn launch_positions(function: &Function) -> SecondaryMap<Value, bool> {
    let mut early = SecondaryMap::<Value, bool>::new();
    let mut positions = SecondaryMap::<Value, bool>::new();
    for value in instructions(function) {
        let inst = &function[value];
        let known = |&arg: &Value| early[arg] || function.as_constant(arg).is_some();
        early[value] =
            matches!(inst.op, Op::Get(_)) || inst.op.is_pure() && inst.args.iter().all(known);
        let is_position = matches!(inst.op, Op::Query(Query::GlobalId(_) | Query::GroupId(_)));
        positions[value] =
            early[value] && (is_position || inst.args.iter().any(|&arg| positions[arg]));
    }
    positions
}
