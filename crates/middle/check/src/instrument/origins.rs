//! The memory that each pointer is meant for, where the code tells.

use cranelift_entity::SecondaryMap;
use lockstep_ir::{
    CastOp, Function, Kernel, Object, ObjectData, Op, Space, Storage, Value, reverse_postorder,
};
use lockstep_passes::instructions;
use lockstep_passes::roots::{Root, Roots};

/// `lockstep c++` passes all local accessors in the one parameter of this name.
const ALL_ACCESSORS: &str = "local_memory";

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Origin {
    /// An object that no other work-item can change.
    Own(Object),
    /// A local object, or the accessor in it whose start is at this offset in the argument block.
    Local(Object, Option<u32>),
    /// The pointer at this offset in the argument block.
    Buffer(u32),
}

pub struct Origins {
    pub roots: Roots,
    /// Those of the roots that are objects.
    of_objects: SecondaryMap<Object, Option<Origin>>,
    /// For a pointer into the local accessors: absent until it is seen, and then which one, if only one.
    parts: SecondaryMap<Value, Option<Option<u32>>>,
    /// Each local accessor.
    pub accessors: Vec<Origin>,
}

/// Empty if the user did not name it.
pub fn shown_name(object: &ObjectData) -> String {
    if object.name == ALL_ACCESSORS { String::new() } else { object.name.clone() }
}

/// The address space that the source gave an access.
pub fn space_of(op: &Op) -> Option<Space> {
    match *op {
        Op::Load(access) | Op::Store(access) => Some(access.space),
        Op::Atomic(_, space, ..) => Some(space),
        _ => None,
    }
}

impl Origins {
    pub fn new(function: &Function, kernel: &Kernel) -> Self {
        let mut origins = Self {
            roots: Roots::new(function),
            of_objects: SecondaryMap::new(),
            parts: SecondaryMap::new(),
            accessors: Vec::new(),
        };
        for (object, data) in &kernel.objects {
            origins.of_objects[object] = match data.storage {
                Storage::Private | Storage::Argument(_) | Storage::Constant(_) => {
                    Some(Origin::Own(object))
                }
                Storage::Local | Storage::LocalArgument(_) => Some(Origin::Local(object, None)),
                Storage::Program(_) => None,
            };
        }
        for value in instructions(function) {
            if let Some(origin @ Origin::Local(object, _)) = accessor(function, kernel, value) {
                origins.of_objects[object] = None;
                origins.accessors.extend(Some(origin).filter(|it| !origins.accessors.contains(it)));
            }
        }
        if !origins.accessors.is_empty() {
            origins.follow_accessors(function, kernel);
        }
        origins
    }

    fn follow_accessors(&mut self, function: &Function, kernel: &Kernel) {
        let mut flows = Vec::new();
        for block in reverse_postorder(function) {
            for &value in &function[block].insts {
                let args = &function[value].args;
                match (accessor(function, kernel, value), &function[value].op) {
                    (Some(Origin::Local(_, part)), _) => self.parts[value] = Some(part),
                    (_, Op::Address(_)) => self.parts[value] = Some(None),
                    (_, Op::PtrAdd) => flows.push((args[0], value)),
                    (_, Op::Select) => flows.extend([(args[1], value), (args[2], value)]),
                    _ => {}
                }
            }
            for edge in function[block].terminator.edges() {
                let params = function[edge.target].params.iter().copied();
                flows.extend(edge.args.iter().copied().zip(params));
            }
        }
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &(from, to) in &flows {
                let joined = match (self.parts[from], self.parts[to]) {
                    (Some(one), Some(other)) => Some(one.filter(|_| one == other)),
                    (one, other) => one.or(other),
                };
                changed |= std::mem::replace(&mut self.parts[to], joined) != joined;
            }
        }
    }

    pub fn of(&self, pointer: Value) -> Option<Origin> {
        match (self.roots.root(pointer)?, self.parts[pointer].flatten()) {
            (Root::Buffer(offset), _) => Some(Origin::Buffer(offset)),
            (Root::Object(object), Some(part)) => Some(Origin::Local(object, Some(part))),
            (Root::Object(object), None) => self.of_objects[object],
        }
    }

    /// Whether it is the address of all local accessors together.
    pub fn is_start_of_accessors(&self, op: &Op) -> bool {
        let holds = |object| {
            self.accessors.iter().any(|it| matches!(*it, Origin::Local(of, _) if of == object))
        };
        matches!(*op, Op::Address(object) if holds(object))
    }
}

/// The local accessor that starts at a pointer.
fn accessor(function: &Function, kernel: &Kernel, pointer: Value) -> Option<Origin> {
    let (Op::PtrAdd, &[base, offset]) = (&function[pointer].op, &function[pointer].args[..]) else {
        return None;
    };
    let offset = Some(&function[offset]).filter(|it| it.op == Op::Cast(CastOp::ZExt))?.args[0];
    let (&Op::Address(object), &Op::Argument(at)) = (&function[base].op, &function[offset].op)
    else {
        return None;
    };
    (kernel.objects[object].name == ALL_ACCESSORS).then_some(Origin::Local(object, Some(at)))
}
