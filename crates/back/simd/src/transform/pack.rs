//! The stage `pack`: copies what all rows of a launch read in a loop into a *panel*, once.
//!
//! ```text
//!                                      if local_id 1 == 0:  owner[column] = nobody
//!                                      ...
//! loop(k):                             if owner[column] != local_id 0:
//!     x = load b, k * n + id 0   =>        loop(k):  panel[column][k] = load b, k * n + id 0
//!                                          owner[column] = local_id 0
//!                                      loop(k):  x = panel[column][k]
//! ```
//!
//! A panel is laid out by lane, so the loop reads one stream for each vector, whatever the strides
//! of the buffer are. The first row of a group runs before the others, and the rows of a tile run in
//! lockstep, so no barrier is needed.

use lockstep_ir::{
    Access, BinaryOp, Block, Builder, Cfg, Edge, Function, Inst, Kernel, Location, ObjectData,
    Odds, Op, Predicate, Query, Space, Storage, Terminator, Type, Value,
};
use lockstep_passes::loops::Loops;
use lockstep_passes::{expression, instructions};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::counted::CountedLoop;
use crate::analysis::indices::Indices;
use crate::layout::Layout;
use crate::plan::MAX_TILE_COLUMNS;

const MIN_TURNS: u32 = 8;
/// For the panels of one loop. A tile touches only its own columns of them.
const MAX_BYTES: u64 = 4 << 20;
/// A load that moves less in a turn reads one stream as it is.
const NEAR_STEP: u64 = 128;
/// At steps of a multiple of this, so many turns evict each other from the caches.
const CLASHING_STEP: i64 = 1024;
const CLASHING_TURNS: u32 = 256;

/// The loads of a kernel that panels could serve.
pub struct Packing {
    loops: Vec<PackedLoop>,
    lanes: u32,
    /// The launch is cut into boxes as the code likes.
    has_boxes: bool,
}

struct PackedLoop {
    counted: CountedLoop,
    loads: Vec<Value>,
    /// The loop's own values that their addresses need.
    slice: FxHashSet<Value>,
    /// Without a panel, one of them is a gather or misses the caches.
    is_slow: bool,
}

impl Packing {
    pub fn find(function: &Function, kernel: &Kernel, layout: &Layout) -> Self {
        let (lanes, has_boxes) = (layout.lanes, layout.facts.local_size.is_none());
        let mut packing = Self { loops: Vec::new(), lanes, has_boxes };
        let is_narrow = layout.extent().is_none_or(|[width, ..]| width <= packing.columns());
        if !(layout.is_thorough && layout.is_free && layout.has_rows && is_narrow && lanes > 1)
            || instructions(function).any(|value| function[value].op.polls())
        {
            return packing;
        }
        let cfg = Cfg::new(function);
        let loops = Loops::new(&cfg);
        let counted = cfg.order.iter().filter_map(|&at| CountedLoop::at(function, &cfg, at));
        let counted: Vec<_> = counted.filter(|it| it.turns >= MIN_TURNS).collect();
        if counted.is_empty() {
            return packing;
        }
        let indices = Indices::new(function, &cfg, &loops);
        let finder = Finder { function, kernel, layout, loops, indices };
        let found = counted.into_iter().filter_map(|it| finder.in_loop(it, packing.columns()));
        packing.loops = found.collect();
        packing
    }

    /// The work-items of a row that have a place in a panel at one time.
    fn columns(&self) -> u32 {
        MAX_TILE_COLUMNS * self.lanes
    }

    pub fn is_empty(&self) -> bool {
        self.loops.is_empty()
    }

    /// Otherwise a trial decides.
    pub fn surely_pays(&self) -> bool {
        self.has_boxes && self.loops.iter().any(|it| it.is_slow)
    }

    pub fn locations(&self, function: &Function) -> Vec<Option<Location>> {
        self.loops.iter().flat_map(|it| &it.loads).map(|&load| function[load].location).collect()
    }

    /// Adds the panels to the kernel's objects. Leaves dead code behind.
    pub fn pack(&self, function: &mut Function, kernel: &mut Kernel) {
        let start = function.add_block();
        function[start] = std::mem::take(&mut function[Function::ENTRY]);
        let mut b = Builder::new(function, Function::ENTRY);
        let column = Column::new(&mut b, self.lanes, self.columns());
        let mut add_panel =
            |b: &mut Builder, ty: Type, turns: u32| column.in_new_panel(b, kernel, ty, turns);
        let mut owners = Vec::new();
        let mut all_panels = Vec::new();
        for PackedLoop { counted, loads, .. } in &self.loops {
            owners.push(add_panel(&mut b, Type::I32, 0));
            let types: Vec<Type> = loads.iter().map(|&load| b.ty(load)).collect();
            let panels = types.into_iter().map(|ty| add_panel(&mut b, ty, counted.turns));
            all_panels.push(panels.collect::<Vec<_>>());
        }

        let row = b.query(Query::LocalId(1));
        let is_first_row = b.compare_int(Predicate::Eq, row, 0);
        b.require(is_first_row, start);
        let (first, nobody) = (b.int(Type::I64, 0), b.int(Type::I32, -1));
        owners.iter().for_each(|owner| owner.store(&mut b, first, nobody));
        b.jump(start);

        for ((packed, owner), panels) in self.loops.iter().zip(owners).zip(all_panels) {
            let before = packed.counted.before;
            let before = if before == Function::ENTRY { start } else { before };
            packed.fill_before(function, before, column.id, owner, &panels);
            packed.read_from(function, &panels);
        }
    }
}

/// A work-item's place in all panels.
#[derive(Clone, Copy)]
struct Column {
    /// Its local id, as an `i32`.
    id: Value,
    vector: Value,
    lane: Value,
    lanes: u32,
    columns: u32,
}

/// A work-item's part of one panel.
#[derive(Clone, Copy)]
struct Strip {
    start: Value,
    ty: Type,
    lanes: u32,
}

impl Column {
    fn new(b: &mut Builder, lanes: u32, columns: u32) -> Self {
        let id = b.query(Query::LocalId(0));
        let vector = b.binary_int(BinaryOp::And, id, columns - lanes);
        let lane = b.query(Query::SubGroupLocalId);
        Self { id: b.resize(id, Type::I32), vector, lane, lanes, columns }
    }

    fn in_new_panel(self, b: &mut Builder, kernel: &mut Kernel, ty: Type, turns: u32) -> Strip {
        // One more keeps the vectors of a tile in different sets of the cache.
        let column_bytes = u64::from(turns + 1) * ty.size();
        let size = column_bytes * u64::from(self.columns);
        let panel = ObjectData { name: String::new(), storage: Storage::Local, size, align: 64 };
        let panel = b.emit(Op::Address(kernel.objects.push(panel)), Type::PTR, &[]);
        let vector = b.binary_int(BinaryOp::Mul, self.vector, column_bytes);
        let lane = b.binary_int(BinaryOp::Mul, self.lane, ty.size());
        let offset = b.binary(BinaryOp::Add, vector, lane);
        Strip { start: b.ptr_add(panel, offset), ty, lanes: self.lanes }
    }
}

impl Strip {
    fn access(self) -> Access {
        Access { space: Space::Local, align: self.ty.size() as u32, volatile: false }
    }

    fn offset(self, b: &mut Builder, turn: Value) -> Value {
        b.binary_int(BinaryOp::Mul, turn, self.ty.size() * u64::from(self.lanes))
    }

    fn store(self, b: &mut Builder, turn: Value, value: Value) {
        let offset = self.offset(b, turn);
        b.emit(Op::Store(self.access()), Type::VOID, &[self.start, offset, value]);
    }

    fn load(self, b: &mut Builder, turn: Value) -> Inst {
        let offset = self.offset(b, turn);
        Inst::new(Op::Load(self.access()), self.ty, &[self.start, offset])
    }
}

impl PackedLoop {
    /// Puts the loop that fills the panels on the way from `before` to this one.
    fn fill_before(
        &self,
        function: &mut Function,
        before: Block,
        id: Value,
        owner: Strip,
        panels: &[Strip],
    ) {
        let CountedLoop { header, turns, ref first, ref next, .. } = self.counted;
        let [test, fill, filled, ready] = [(); 4].map(|()| function.add_block());
        let edges = function[before].terminator.edges_mut().iter_mut();
        edges.filter(|edge| edge.target == header).for_each(|edge| *edge = test.into());
        let mut b = Builder::new(function, test);
        let zero = b.int(Type::I64, 0);
        let Inst { op, ty, args, .. } = owner.load(&mut b, zero);
        let current = b.emit(op, ty, &args);
        let is_other = b.compare(Predicate::Ne, current, id);
        b.require(is_other, ready);
        b.function[b.block].odds = Odds::Rare;
        owner.store(&mut b, zero, id);

        let data = b.function[header].clone();
        let needed = || (0..data.params.len()).filter(|&at| self.slice.contains(&data.params[at]));
        b.jump(Edge { target: fill, args: needed().map(|at| first[at]).chain([zero]).collect() });
        b.block = fill;
        let mut copies = FxHashMap::default();
        for param in needed().map(|at| data.params[at]) {
            copies.insert(param, b.function.add_param(fill, b.ty(param)));
        }
        let turn = b.function.add_param(fill, Type::I64);
        for &value in data.insts.iter().filter(|it| self.slice.contains(it)) {
            let Inst { op, ty, mut args, location } = b.function[value].clone();
            args.iter_mut().for_each(|arg| *arg = *copies.get(arg).unwrap_or(arg));
            b.location = location;
            copies.insert(value, b.emit(op, ty, &args));
        }
        for (load, panel) in self.loads.iter().zip(panels) {
            panel.store(&mut b, turn, copies[load]);
        }
        let next_turn = b.binary_int(BinaryOp::Add, turn, 1);
        let goes_on = b.compare_int(Predicate::ULt, next_turn, turns);
        let passed = needed().map(|at| *copies.get(&next[at]).unwrap_or(&next[at]));
        b.branch(goes_on, Edge { target: fill, args: passed.chain([next_turn]).collect() }, filled);

        function[filled].terminator = Terminator::Jump(ready.into());
        let args = first.iter().copied().chain([zero]).collect();
        function[ready].terminator = Terminator::Jump(Edge { target: header, args });
    }

    /// Gives the loop one more parameter, which counts its turns, and loads by that.
    fn read_from(&self, function: &mut Function, panels: &[Strip]) {
        let header = self.counted.header;
        let turn = function.add_param(header, Type::I64);
        let rest = std::mem::take(&mut function[header].insts);
        let mut b = Builder::new(function, header);
        for (&load, panel) in self.loads.iter().zip(panels) {
            b.location = b.function[load].location;
            b.function[load] = Inst { location: b.location, ..panel.load(&mut b, turn) };
        }
        let next_turn = b.binary_int(BinaryOp::Add, turn, 1);
        function[header].insts.extend(rest);
        let edges = function[header].terminator.edges_mut().iter_mut();
        edges.filter(|edge| edge.target == header).for_each(|edge| edge.args.push(next_turn));
    }
}

struct Finder<'a> {
    function: &'a Function,
    kernel: &'a Kernel,
    layout: &'a Layout,
    loops: Loops,
    indices: Indices,
}

impl Finder<'_> {
    fn in_loop(&self, counted: CountedLoop, columns: u32) -> Option<PackedLoop> {
        let (mut loads, mut slice) = (Vec::new(), FxHashSet::default());
        let (mut is_slow, mut bytes) = (false, 0);
        for &value in &self.function[counted.header].insts {
            let size = self.function[value].ty.size() * u64::from(counted.turns * columns);
            if bytes + size <= MAX_BYTES
                && self.reads_unchanging_memory(value)
                && let Some(needed) = self.slice_for_column(&counted, value)
                && let Some(is_surely_slow) = self.verdict(&counted, value)
            {
                loads.push(value);
                slice.extend(needed);
                is_slow |= is_surely_slow;
                bytes += size;
            }
        }
        (!loads.is_empty()).then_some(PackedLoop { counted, loads, slice, is_slow })
    }

    /// Whether it is a load of a word from a buffer that the kernel cannot write.
    fn reads_unchanging_memory(&self, value: Value) -> bool {
        let Self { function, kernel, layout, indices, .. } = self;
        let inst = &function[value];
        let Op::Load(access) = inst.op else { return false };
        let read = indices.roots.pointee(inst.args[0], access.space);
        let may_write = |other: Value| {
            let Op::Store(how) = function[other].op else {
                return matches!(function[other].op, Op::Atomic(..));
            };
            let written = indices.roots.pointee(function[other].args[0], how.space);
            written.may_overlap(read, kernel, &layout.facts)
        };
        let is_word = !inst.ty.is_vector() && [4, 8].contains(&inst.ty.size());
        is_word && read.buffer().is_some() && !instructions(function).any(may_write)
    }

    /// A load with the loop's values that it needs, if its addresses follow from the column alone.
    fn slice_for_column(&self, counted: &CountedLoop, load: Value) -> Option<FxHashSet<Value>> {
        let (function, data) = (self.function, &self.function[counted.header]);
        let mut slice = FxHashSet::from_iter([load]);
        let mut pending = function[load].args.to_vec();
        let mut outside = Vec::new();
        while let Some(value) = pending.pop() {
            if let Some(index) = data.params.iter().position(|&param| param == value) {
                if slice.insert(value) {
                    pending.extend([counted.first[index], counted.next[index]]);
                }
            } else if !data.insts.contains(&value) {
                outside.push(value);
            } else if slice.insert(value) {
                pending.extend(&function[value].args);
            }
        }

        let own = slice.iter().copied().filter(|it| *it != load && !data.params.contains(it));
        let sources = expression(function, &outside).into_iter().chain(own);
        let ops: Vec<&Op> = sources.map(|value| &function[value].op).collect();
        let has_id = |dim| {
            let ids = [Query::GlobalId(dim), Query::LocalId(dim)];
            ids.into_iter().any(|id| ops.contains(&&Op::Query(id)))
        };
        // A load that leads to its own next address is among its operands.
        let is_fed_back = slice.iter().any(|&it| function[it].args.contains(&load))
            || (data.params.iter().zip(&counted.next))
                .any(|(param, &next)| slice.contains(param) && next == load);
        let is_known = ops.iter().all(|op| op.is_pure()) && !is_fed_back;
        (is_known && has_id(0) && !has_id(1)).then_some(slice)
    }

    /// Whether a load is surely slow without a panel; nothing if a panel could not be faster.
    fn verdict(&self, counted: &CountedLoop, load: Value) -> Option<bool> {
        let Self { function, loops, indices, .. } = self;
        let Inst { ty, args, .. } = &function[load];
        let is_neighbour = |&(term, factor): &(Value, i64)| {
            let is_id =
                matches!(function[term].op, Op::Query(Query::GlobalId(0) | Query::LocalId(0)));
            is_id && factor.unsigned_abs() == ty.size()
        };
        let start = counted.first_sum(function, indices, [args[0], args[1]]);
        if !start.terms.iter().any(is_neighbour) {
            return Some(true);
        }
        let step_of = |part: Value| Some(indices.step(part, loops, counted.header)?.amount);
        let Some(step) = step_of(args[0]).zip(step_of(args[1])).map(|(x, y)| x.wrapping_add(y))
        else {
            return Some(false);
        };
        let clashes = step % CLASHING_STEP == 0 && counted.turns >= CLASHING_TURNS;
        (step.unsigned_abs() >= NEAR_STEP).then_some(clashes)
    }
}
