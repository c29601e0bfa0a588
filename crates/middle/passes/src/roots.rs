//! The object or buffer that each pointer comes from.

use cranelift_entity::SecondaryMap;
use lockstep_ir::{
    Facts, Function, Kernel, Object, Op, Space, Storage, Type, Value, reverse_postorder,
};
use rustc_hash::FxHashSet;

/// Where a chain of pointer arithmetic starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Root {
    /// The address of an object.
    Object(Object),
    /// The pointer at this offset in the argument block.
    Buffer(u32),
}

impl Root {
    /// The root that an operation names.
    pub fn of(op: &Op) -> Option<Self> {
        match *op {
            Op::Address(object) => Some(Self::Object(object)),
            Op::Argument(offset) => Some(Self::Buffer(offset)),
            _ => None,
        }
    }

    /// The operation that gives its address.
    pub fn op(self) -> Op {
        match self {
            Self::Object(object) => Op::Address(object),
            Self::Buffer(offset) => Op::Argument(offset),
        }
    }
}

/// What is known of a pointer's root.
#[derive(Clone, Copy, Default, PartialEq)]
enum Known {
    /// Null, or not seen yet.
    #[default]
    Nowhere,
    One(Root),
    Anywhere,
}

impl Known {
    fn join(self, other: Self) -> Self {
        match (self, other) {
            (Self::Nowhere, only) | (only, Self::Nowhere) => only,
            _ if self == other => self,
            _ => Self::Anywhere,
        }
    }
}

/// The roots of a function's pointers.
pub struct Roots {
    roots: SecondaryMap<Value, Known>,
    escaped: FxHashSet<Root>,
    compared: FxHashSet<Root>,
}

impl Roots {
    /// Follows each pointer back.
    pub fn new(function: &Function) -> Self {
        let mut roots = SecondaryMap::<Value, Known>::new();
        let mut flows = Vec::new();
        let mut leaks = Vec::new();
        let mut compared = Vec::new();
        for (value, inst) in &function.values {
            if inst.ty == Type::PTR
                && !matches!(inst.op, Op::Const(0) | Op::Param | Op::PtrAdd | Op::Select)
            {
                roots[value] = Root::of(&inst.op).map_or(Known::Anywhere, Known::One);
            }
        }
        for block in reverse_postorder(function) {
            for &value in &function[block].insts {
                let args = &function[value].args;
                match function[value].op {
                    Op::PtrAdd => flows.push((args[0], value)),
                    Op::Select => flows.extend([(args[1], value), (args[2], value)]),
                    Op::Load(_) | Op::MaskedLoad(_) | Op::Prefetch => {}
                    Op::Compare(_) => compared.extend(args),
                    Op::Store(_) => leaks.push(args[2]),
                    Op::Atomic(..) => leaks.extend(&args[1..]),
                    _ => leaks.extend(args),
                }
                // Arithmetic on null makes an address out of an integer.
                if function[value].op == Op::PtrAdd && function.as_constant(args[0]).is_some() {
                    roots[value] = Known::Anywhere;
                }
            }
            for edge in function[block].terminator.edges() {
                flows.extend(
                    edge.args.iter().copied().zip(function[edge.target].params.iter().copied()),
                );
            }
        }
        flows.retain(|&(_, to)| function[to].ty == Type::PTR);
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &(from, to) in &flows {
                let joined = roots[to].join(roots[from]);
                changed |= std::mem::replace(&mut roots[to], joined) != joined;
            }
        }
        leaks.extend(
            flows.iter().filter(|flow| roots[flow.1] == Known::Anywhere).map(|flow| flow.0),
        );
        let mut roots =
            Self { roots, escaped: FxHashSet::default(), compared: FxHashSet::default() };
        roots.compared = compared.into_iter().filter_map(|side| roots.root(side)).collect();
        roots.escaped = leaks.into_iter().filter_map(|leak| roots.root(leak)).collect();
        roots
    }

    /// The one root that the pointer can have.
    pub fn root(&self, pointer: Value) -> Option<Root> {
        match self.roots[pointer] {
            Known::One(root) => Some(root),
            _ => None,
        }
    }

    /// What an access through the pointer may touch.
    pub fn pointee(&self, pointer: Value, space: Space) -> Pointee {
        Pointee { root: self.root(pointer), space }
    }

    /// Whether its memory may be reached other than by accesses with it as their root.
    pub fn escapes(&self, root: Root) -> bool {
        self.escaped.contains(&root)
    }

    /// Whether the kernel could tell if the root had another address.
    pub fn shows_address(&self, root: Root) -> bool {
        self.escapes(root) || self.compared.contains(&root)
    }
}

/// A pointer as another plus a constant.
pub fn without_displacement(function: &Function, mut pointer: Value) -> (Value, i64) {
    let mut displacement = 0;
    while function[pointer].op == Op::PtrAdd
        && let Some(bytes) = function.as_constant(function[pointer].args[1])
        && let Ok(bytes) = i32::try_from(bytes as i64)
    {
        displacement += i64::from(bytes);
        pointer = function[pointer].args[0];
    }
    (pointer, displacement)
}

/// What an access may touch.
#[derive(Clone, Copy, PartialEq)]
pub struct Pointee {
    root: Option<Root>,
    space: Space,
}

impl Pointee {
    /// Whether it is in one of the buffers at these offsets of the argument block.
    pub fn is_among(self, buffers: &[u32]) -> bool {
        self.buffer().is_some_and(|offset| buffers.contains(&offset))
    }

    /// The offset in the argument block of the pointer that it comes from.
    pub fn buffer(self) -> Option<u32> {
        match self.root {
            Some(Root::Buffer(offset)) => Some(offset),
            _ => None,
        }
    }

    /// The address space, as exactly as it is known.
    pub fn space(self, kernel: &Kernel) -> Space {
        match self.root {
            None => self.space,
            Some(Root::Buffer(_)) if self.space == Space::Constant => Space::Constant,
            Some(Root::Buffer(_)) => Space::Global,
            Some(Root::Object(object)) => match kernel.objects[object].storage {
                Storage::Private => Space::Private,
                Storage::Local | Storage::LocalArgument(_) => Space::Local,
                Storage::Argument(_) | Storage::Constant(_) => Space::Constant,
                Storage::Program(_) => Space::Global,
            },
        }
    }

    /// Whether a write to one can change what the other holds.
    pub fn may_overlap(self, other: Self, kernel: &Kernel, facts: &Facts) -> bool {
        match (self.root, other.root) {
            (Some(Root::Object(x)), Some(Root::Object(y))) => return x == y,
            (Some(Root::Buffer(x)), Some(Root::Buffer(y)))
                if x != y && [x, y].iter().all(|it| facts.separate_buffers.contains(it)) =>
            {
                return false;
            }
            _ => {}
        }
        match (self.space(kernel), other.space(kernel)) {
            (Space::Constant, _) | (_, Space::Constant) => false,
            (Space::Generic, _) | (_, Space::Generic) => true,
            (x, y) => x == y,
        }
    }
}
