//! Adds the checks to a kernel, in one walk over its blocks.

mod access;
mod roots;
mod shadow;

use cranelift_entity::SecondaryMap;
use lockstep_ir::{
    Block, Builder, Collective, Function, Kernel, Object, Op, Scope, Terminator, Type, Value,
    reverse_postorder,
};
use lockstep_passes::roots::Roots;

use self::shadow::Suspects;
use crate::site::{Action, Ordering, Site};
use crate::{Sites, SourceLocation};

struct Instrumenter<'k> {
    b: Builder<'k>,
    /// All of the kernel but its function.
    kernel: &'k mut Kernel,
    sites: Sites,
    roots: Roots,
    suspects: Suspects,
    /// For each value that may be undefined, the bits that are.
    shadows: SecondaryMap<Value, Option<Value>>,
    /// For each pointer, what [`roots`] says.
    companions: SecondaryMap<Value, Option<Value>>,
    /// For each private object, the one that holds its undefined bits.
    twins: SecondaryMap<Object, Option<Object>>,
}

/// Makes a kernel check itself. Its stores must be volatile, but for those that copy memory.
pub fn instrument(kernel: &mut Kernel) -> Sites {
    let mut function = std::mem::take(&mut kernel.function);
    let roots = Roots::new(&function);
    let order = reverse_postorder(&function);
    let sites = Sites { sub_group_size: kernel.sub_group_size, ..Sites::default() };
    let mut instrumenter = Instrumenter {
        suspects: Suspects::new(&function, kernel, &roots),
        b: Builder::new(&mut function, Function::ENTRY),
        kernel,
        sites,
        roots,
        shadows: SecondaryMap::new(),
        companions: SecondaryMap::new(),
        twins: SecondaryMap::new(),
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
        let announcements = self.announcements(order);
        for &block in order {
            let insts = std::mem::take(&mut self.b.function[block].insts);
            let terminator = std::mem::take(&mut self.b.function[block].terminator);
            self.b.block = block;
            if block == Function::ENTRY {
                announcements.iter().for_each(|&(object, part)| self.announce(object, part));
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
            Op::Barrier(scope, _) | Op::Collective(scope, ..) if scope != Scope::SubGroup => {
                self.call(Action::Arrive, &[]);
                self.keep(value);
                self.call(Action::Depart, &[]);
            }
            Op::Barrier(..) => {
                self.call(Action::SubGroupBarrier, &[]);
                self.keep(value);
            }
            Op::Fence(scope, order) => {
                self.call(Action::Fence(ordering(order, scope)), &[]);
                self.keep(value);
            }
            _ => self.keep(value),
        }
        if let Op::Collective(Scope::Group, Collective::Shuffle, _) = inst.op {
            self.require_defined(inst.args[1], false);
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

    /// Calls the monitor from a new site.
    fn call(&mut self, action: Action, operands: &[Value]) -> Value {
        let place = self.b.location.map(|at| SourceLocation {
            file: self.kernel.files[at.file].clone(),
            line: at.line,
            column: at.column,
        });
        self.sites.list.push(Site { action, place });
        self.b.emit(Op::Check(self.sites.list.len() as u32 - 1), Type::I64, operands)
    }

    /// Calls the monitor for the work-items whose bit is set.
    fn call_if(&mut self, bit: Value, action: Action, operands: &[Value]) {
        let (then, after) = (self.b.function.add_block(), self.b.function.add_block());
        self.b.function[then].odds = lockstep_ir::Odds::Rare;
        self.b.branch(bit, then, after);
        self.b.block = then;
        self.call(action, operands);
        self.b.jump(after);
        self.b.block = after;
    }

    fn require_defined(&mut self, value: Value, decides_branch: bool) {
        if let Some(shadow) = self.shadows[value] {
            let (origin, is_undefined) = (self.suspects.origin(value), self.any_bit(shadow));
            self.call_if(is_undefined, Action::Undefined { origin, decides_branch }, &[]);
        }
    }
}

fn ordering(order: lockstep_ir::Ordering, scope: Scope) -> Ordering {
    use lockstep_ir::Ordering::{Acquire, Relaxed, Release};
    Ordering {
        acquires: !matches!(order, Relaxed | Release),
        releases: !matches!(order, Relaxed | Acquire),
        is_wide: scope >= Scope::Device,
    }
}
