//! Adds the checks to a kernel, in one walk over its blocks.

mod access;
mod meetings;
mod origins;
mod places;
mod pointers;
mod quiet;
mod shadow;
mod survey;
mod suspects;

use cranelift_entity::SecondaryMap;
use lockstep_ir::reverse_postorder;
use lockstep_ir::{Block, Builder, Function, Kernel, Object, Odds, Op, Terminator, Type, Value};
use rustc_hash::FxHashMap;

use self::origins::{Origin, Origins};
use self::survey::Survey;
use self::suspects::Suspects;
use crate::pattern::Pattern;
use crate::site::{Action, Site};
use crate::{Sites, SourceLocation};

struct Instrumenter<'k> {
    b: Builder<'k>,
    /// All of the kernel but its function.
    kernel: &'k mut Kernel,
    sites: Sites,
    origins: Origins,
    survey: Survey,
    /// The accesses that can race with no other.
    quiet: FxHashMap<Value, Option<Pattern>>,
    suspects: Suspects,
    /// For each value that may be undefined, the bits that are.
    shadows: SecondaryMap<Value, Option<Value>>,
    /// For each pointer, what [`pointers`] says.
    companions: SecondaryMap<Value, Option<Value>>,
    /// For each private object, the one that holds its undefined bits.
    twins: SecondaryMap<Object, Option<Object>>,
    /// The origins of the windows, and the objects of the local variables, by their numbers.
    windows: Vec<Origin>,
    locals: Vec<Object>,
}

/// Makes a kernel check itself. Its stores must be volatile, but for those that copy memory.
pub fn instrument(kernel: &mut Kernel, argument_bytes: u32) -> Sites {
    let mut function = std::mem::take(&mut kernel.function);
    let origins = Origins::new(&function, kernel);
    let survey = Survey::new(&function);
    let order = reverse_postorder(&function);
    let sites = Sites {
        appendix: argument_bytes.next_multiple_of(8),
        sub_group_size: kernel.sub_group_size,
        synchronizes: survey.synchronizes(),
        signals_host: survey.signals_host,
        acquires_widely: survey.orderings().any(|it| it.acquires && it.is_wide),
        ..Sites::default()
    };
    let mut instrumenter = Instrumenter {
        suspects: Suspects::new(&function, kernel, &origins),
        quiet: quiet::quiet_accesses(&function, &origins, &survey),
        b: Builder::new(&mut function, Function::ENTRY),
        kernel,
        sites,
        origins,
        survey,
        shadows: SecondaryMap::new(),
        companions: SecondaryMap::new(),
        twins: SecondaryMap::new(),
        windows: Vec::new(),
        locals: Vec::new(),
    };
    instrumenter.run(&order);
    let sites = instrumenter.sites;
    kernel.function = function;
    sites
}

impl Instrumenter<'_> {
    fn run(&mut self, order: &[Block]) {
        let mut params = SecondaryMap::<Block, Vec<Value>>::new();
        for &block in order {
            params[block] = self.b.function[block].params.clone();
            for &param in &params[block] {
                self.add_shadow_param(block, param);
                self.add_companion_param(block, param);
            }
        }
        for &block in order {
            let insts = std::mem::take(&mut self.b.function[block].insts);
            let terminator = std::mem::take(&mut self.b.function[block].terminator);
            self.b.block = block;
            if block == Function::ENTRY {
                self.announce_variables();
            }
            insts.into_iter().for_each(|value| self.instruction(value));
            self.end_block(terminator, &params);
        }
    }

    fn instruction(&mut self, value: Value) {
        let inst = self.b.function[value].clone();
        self.b.location = inst.location;
        match inst.op {
            Op::Load(_) | Op::Store(_) | Op::Atomic(..) => self.access(value),
            Op::Barrier(scope, _) | Op::Collective(scope, ..) => self.meet(value, scope),
            Op::Fence(..) => {
                let ordering = self.survey.ordering(value).unwrap_or_default();
                self.call(Action::Fence(ordering), &[]);
                self.keep(value);
            }
            Op::Note(note) => self.heed(value, note),
            _ => self.keep(value),
        }
        self.derive_companion(value);
    }

    /// Puts an instruction back, and works out which bits of its result are undefined.
    fn keep(&mut self, value: Value) {
        self.b.function[self.b.block].insts.push(value);
        self.propagate(value);
    }

    fn end_block(&mut self, mut terminator: Terminator, params: &SecondaryMap<Block, Vec<Value>>) {
        if let Some(condition) = terminator.condition() {
            self.b.location = self.b.function[condition].location.or(self.b.location);
            self.require_defined(condition, true);
        }
        for edge in terminator.edges_mut() {
            for (index, &param) in params[edge.target].iter().enumerate() {
                let arg = edge.args[index];
                edge.args.extend(self.shadows[param].map(|_| self.shadow_or_zero(arg)));
                edge.args.extend(self.companions[param].map(|_| self.companion_for(param, arg)));
            }
        }
        self.b.function[self.b.block].terminator = terminator;
    }

    fn place(&self) -> Option<SourceLocation> {
        self.b.location.map(|at| SourceLocation {
            file: self.kernel.files[at.file].clone(),
            line: at.line,
            column: at.column,
        })
    }

    /// Calls the monitor from a new site.
    fn call(&mut self, action: Action, operands: &[Value]) -> Value {
        let place = self.place();
        self.sites.list.push(Site { action, place });
        self.b.emit(Op::Check(self.sites.list.len() as u32 - 1), Type::I64, operands)
    }

    /// Adds code for the work-items whose bit is set.
    fn when(&mut self, bit: Value, odds: Odds, add: impl FnOnce(&mut Self)) {
        let (then, after) = (self.b.function.add_block(), self.b.function.add_block());
        self.b.function[then].odds = odds;
        self.b.branch(bit, then, after);
        self.b.block = then;
        add(self);
        self.b.jump(after);
        self.b.block = after;
    }

    /// Calls the monitor for the work-items whose bit is set.
    fn call_if(&mut self, bit: Value, action: Action, operands: &[Value]) {
        self.when(bit, Odds::Rare, |this| _ = this.call(action, operands));
    }

    fn require_defined(&mut self, value: Value, decides_branch: bool) {
        if let Some(shadow) = self.shadows[value] {
            let (blame, is_undefined) = (self.suspects.blame(value), self.any_bit(shadow));
            self.call_if(is_undefined, Action::Undefined { blame, decides_branch }, &[]);
        }
    }
}
