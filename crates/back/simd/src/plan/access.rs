//! Chooses the form of each load and store. The cost model, `expand` and `explain` only read that.

use lockstep_ir::{Op, Type, Value};
use smallvec::SmallVec;

use super::Setting;
use super::tables::{Table, table_of};
use crate::analysis::shape::Stride;
use crate::analysis::shapes::Shapes;
use crate::machine::Machine;
use crate::regions::Region;

/// The most vectors that are shuffled into each other.
const MAX_PITCH: i64 = 32;

/// How the lanes of one vector reach memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// All lanes have one address.
    Uniform,
    /// They are a vector in memory, backwards if so flagged.
    Contiguous { reversed: bool },
    /// Whole vectors cover all lanes, which are this many words apart.
    Interleaved { pitch: u32 },
    /// They are in any order, within a few vectors.
    Window,
    /// All that they can reach is read, and permuted.
    Table(Table),
    /// One instruction takes an address for each lane.
    Gather,
    /// Each lane does its own access. If that has several words, they are transposed.
    ByLane,
}

/// All that is decided about one access in one body. It has one or more words for each lane.
#[derive(Clone, Debug)]
pub struct AccessPlan {
    pub stores: bool,
    pub word: Type,
    pub words: u32,
    /// Of its address.
    pub stride: Stride,
    pub is_masked: bool,
    /// It is one side of a choice, which no lane may have taken.
    pub has_own_mask: bool,
    /// The forms that each need a test at run time, the cheapest first: that the likely stride
    /// holds, that the lanes fit a window, or that none leaves the table.
    pub tries: SmallVec<[Form; 2]>,
    /// The form that always works.
    pub fallback: Form,
    /// A store passes the cache by when it has its first form, and is whole and aligned.
    pub streams: bool,
    /// A load also asks for the lines that lie this many bytes further on.
    pub fetch_ahead: Option<i64>,
}

/// What a body knows of an access, beside its shapes.
#[derive(Clone, Copy)]
pub struct Circumstances {
    pub is_masked: bool,
    /// See [`crate::analysis::patterns`].
    pub is_patterned: bool,
}

/// The plan of an instruction, if it is a load or a store.
pub fn plan_access(
    setting: &Setting,
    region: &Region,
    shapes: &Shapes,
    value: Value,
    circumstances: Circumstances,
) -> Option<AccessPlan> {
    let (function, machine, lanes) = (&region.function, setting.machine, setting.layout.lanes);
    let inst = &function[value];
    let (access, ty) = match inst.op {
        Op::Load(access) | Op::MaskedLoad(access) => (access, inst.ty),
        Op::Store(access) => (access, function[inst.args[2]].ty),
        _ => return None,
    };
    let (base, offset) = (inst.args[0], inst.args[1]);
    let has_own_mask = matches!(inst.op, Op::MaskedLoad(_));
    let mut plan = AccessPlan {
        stores: matches!(inst.op, Op::Store(_)),
        word: ty.element(),
        words: ty.len,
        stride: shapes.address(base, offset).stride,
        is_masked: circumstances.is_masked || has_own_mask,
        has_own_mask,
        tries: SmallVec::new(),
        fallback: Form::ByLane,
        streams: false,
        fetch_ahead: None,
    };
    let cost = |form: Form| plan.cost_of(form, lanes, machine);
    let gathers = plan.may_gather(machine) && cost(Form::Gather) < cost(Form::ByLane);
    let apart = if gathers { Form::Gather } else { Form::ByLane };
    let is_shuffled = |form: Form| matches!(form, Form::Interleaved { .. });
    let whole = plan.whole_form(machine).filter(|&it| !is_shuffled(it) || cost(it) <= cost(apart));

    if let Some(form) = whole {
        let pointee = region.indices.roots.pointee(base, access.space);
        plan.streams = pointee.is_among(&setting.layout.facts.streamed_buffers)
            && plan.fills_registers(form, lanes, machine);
        if plan.stride.is_exact() {
            plan.fallback = form;
            return Some(plan);
        }
        plan.tries.push(form);
    }

    // What seldom runs had better be short.
    let is_rare = matches!(plan.stride, Stride::Likely(_)) && !plan.stores;
    plan.fallback = if is_rare && plan.may_gather(machine) { Form::Gather } else { apart };
    let may_permute = (1..=lanes).contains(&machine.permuted_lanes)
        && !access.volatile
        && function[offset].ty == Type::I32
        && shapes.is_uniform(base);
    if may_permute {
        let table = table_of(setting, region, value);
        match table.filter(|&it| it.cost(lanes, machine) < plan.cost_of(apart, lanes, machine)) {
            Some(table) if table.is_presumed => plan.tries.push(Form::Table(table)),
            Some(table) => plan.fallback = Form::Table(table),
            None if circumstances.is_patterned && plan.fits_window() => {
                plan.tries.push(Form::Window)
            }
            None => {}
        }
    }
    Some(plan)
}

impl AccessPlan {
    /// The form that it is expected to have.
    pub fn usual_form(&self) -> Form {
        self.tries.first().copied().unwrap_or(self.fallback)
    }

    pub fn forms(&self) -> impl Iterator<Item = Form> {
        self.tries.iter().copied().chain([self.fallback])
    }

    /// Whether each lane usually goes its own way.
    pub fn is_scattered(&self) -> bool {
        matches!(self.usual_form(), Form::Gather | Form::ByLane)
    }

    /// The stride by which each lane's address follows from the first one's.
    pub fn known_stride(&self) -> Option<i64> {
        match self.stride {
            Stride::Exact(stride) if !self.is_masked => Some(stride),
            _ => None,
        }
    }

    /// The cost for one vector.
    pub fn cost(&self, lanes: u32, machine: &Machine) -> u32 {
        let doubt = if matches!(self.stride, Stride::Likely(_)) && !self.tries.is_empty() {
            lanes
        } else {
            0
        };
        doubt + self.cost_of(self.usual_form(), lanes, machine)
    }

    fn cost_of(&self, form: Form, lanes: u32, machine: &Machine) -> u32 {
        let costs = &machine.costs;
        let registers = machine.registers_for(self.word, self.words * lanes);
        let each_lane = |eight: u32| eight * lanes / 8 + costs.shuffled_load * (registers - 1);
        let as_load = match form {
            Form::Uniform => costs.scalar_load * self.words,
            Form::Contiguous { .. } => costs.vector * registers,
            Form::Interleaved { pitch } => {
                costs.shuffled_load * registers * pitch.div_ceil(self.words)
            }
            Form::Window => costs.window * lanes / 16,
            Form::Table(table) => table.cost(lanes, machine),
            Form::Gather if self.stores => each_lane(costs.scatter / 2),
            Form::Gather => each_lane(costs.gather),
            Form::ByLane if self.known_stride().is_some() => each_lane(costs.strided_lanes),
            Form::ByLane if self.is_masked => each_lane(costs.masked_lanes),
            Form::ByLane => each_lane(costs.loose_lanes),
        };
        if self.stores { 2 * as_load } else { as_load }
    }

    /// The form in which the stride lets all lanes move at once.
    fn whole_form(&self, machine: &Machine) -> Option<Form> {
        let stride = self.stride.amount()?;
        let (size, words) = (self.word.size() as i64, i64::from(self.words));
        let has_gaps = stride != size * words;
        let needs_masks = self.is_masked || self.stores && has_gaps;
        let most = words * if self.stores { 2 } else { 4 };
        match stride / size {
            _ if stride % size != 0 => None,
            0 => Some(Form::Uniform),
            1 | -1 if words == 1 => Some(Form::Contiguous { reversed: stride < 0 }),
            _ if needs_masks && !machine.masks_are_cheap => None,
            pitch if (words..=most.min(MAX_PITCH)).contains(&pitch) => {
                Some(Form::Interleaved { pitch: pitch as u32 })
            }
            _ => None,
        }
    }

    fn may_gather(&self, machine: &Machine) -> bool {
        let has_instruction = if self.stores { machine.scatters } else { machine.gathers };
        has_instruction && self.words == 1 && self.word.size() >= 4
    }

    fn fits_window(&self) -> bool {
        self.word.bits() == 32 && self.words <= 2
    }

    /// Whether it stores whole registers, without gaps.
    fn fills_registers(&self, form: Form, lanes: u32, machine: &Machine) -> bool {
        let is_dense = match form {
            Form::Contiguous { .. } => true,
            Form::Interleaved { pitch } => pitch == self.words,
            _ => false,
        };
        self.stores
            && is_dense
            && self.word.size() * u64::from(lanes) >= machine.vector_bytes.into()
    }
}
