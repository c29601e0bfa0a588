//! Finds the values that may be undefined, and what would be to blame.

use cranelift_entity::SecondaryMap;
use lockstep_ir::{
    Collective, Function, Inst, Kernel, Op, Scope, Space, Storage, Type, Value, reverse_postorder,
};
use lockstep_passes::roots::Root;

use super::origins::{Origins, shown_name, space_of};
use crate::site::Blame;

pub struct Suspects(SecondaryMap<Value, Option<Blame>>);

impl Suspects {
    pub fn new(function: &Function, kernel: &Kernel, origins: &Origins) -> Self {
        let mut suspects = Self(SecondaryMap::new());
        let mut flows = Vec::new();
        for block in reverse_postorder(function) {
            for &value in &function[block].insts {
                let inst = &function[value];
                suspects.0[value] = own_blame(function, kernel, origins, value);
                if inst.op.is_pure() || matches!(inst.op, Op::Collective(..)) {
                    flows.extend(inst.args.iter().map(|&arg| (arg, value)));
                }
            }
            for edge in function[block].terminator.edges() {
                let params = function[edge.target].params.iter().copied();
                flows.extend(edge.args.iter().copied().zip(params));
            }
        }
        while flows.iter().fold(false, |changed, &(from, to)| suspects.pass(from, to) | changed) {}
        suspects
    }

    /// Says whether that is news.
    fn pass(&mut self, from: Value, to: Value) -> bool {
        let Some(passed) = self.0[from].as_ref().filter(|_| self.0[from] != self.0[to]) else {
            return false;
        };
        let mut joined = self.0[to].clone().unwrap_or_default();
        joined.global_memory |= passed.global_memory;
        joined.shuffle |= passed.shuffle;
        for name in &passed.variables {
            if joined.variables.len() < 2 && !joined.variables.contains(name) {
                joined.variables.push(name.clone());
            }
        }
        self.0[to].replace(joined) != self.0[to]
    }

    pub fn has(&self, value: Value) -> bool {
        self.0[value].is_some()
    }

    pub fn blame(&self, value: Value) -> Blame {
        self.0[value].clone().unwrap_or_default()
    }
}

fn own_blame(
    function: &Function,
    kernel: &Kernel,
    origins: &Origins,
    value: Value,
) -> Option<Blame> {
    let inst = &function[value];
    let variable = |name| Blame { variables: vec![name], ..Blame::default() };
    match inst.op {
        Op::Undefined => Some(variable(function.names.get(&value).cloned().unwrap_or_default())),
        Op::Collective(Scope::SubGroup, Collective::Shuffle, _) => {
            Some(Blame { shuffle: true, ..Blame::default() })
        }
        Op::Load(_) | Op::Atomic(..) if inst.ty == Type::VOID => None,
        Op::Load(_) | Op::Atomic(..) => match origins.roots.root(inst.args[0]) {
            Some(Root::Object(object)) => has_shadow(inst, kernel, origins)
                .then(|| variable(shown_name(&kernel.objects[object]))),
            _ if has_shadow(inst, kernel, origins) => {
                Some(Blame { global_memory: true, ..variable(String::new()) })
            }
            // The monitor itself reports an atomic on global memory that is unset.
            _ => matches!(inst.op, Op::Load(_))
                .then(|| Blame { global_memory: true, ..Blame::default() }),
        },
        _ => None,
    }
}

/// Whether an access may be to private or local memory.
pub fn has_shadow(access: &Inst, kernel: &Kernel, origins: &Origins) -> bool {
    match origins.roots.root(access.args[0]) {
        Some(Root::Object(object)) => matches!(
            kernel.objects[object].storage,
            Storage::Private | Storage::Local | Storage::LocalArgument(_)
        ),
        Some(Root::Buffer(_)) => false,
        None => !matches!(space_of(&access.op), Some(Space::Global | Space::Constant)),
    }
}
