//! Finds where each pointer comes from: its address space, even if it is generic, and its object.

use lockstep_ir::Space;
use lockstep_llvm::{Opcode, TypeKind, Value, ValueKind};
use rustc_hash::FxHashMap;

use crate::flow::reverse_postorder;
use crate::image::described;

pub const PRIVATE: u32 = 0;
pub const GLOBAL: u32 = 1;
pub const CONSTANT: u32 = 2;
pub const LOCAL: u32 = 3;

/// What is known of the memory that a pointer points to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Pointee<'c> {
    pub space: Space,
    /// The parameter, the load from one, the variable or the `alloca` that it is derived from.
    pub root: Option<Value<'c>>,
}

/// The pointees of the pointers in a function. They go stale when it is edited.
pub struct Pointees<'c>(FxHashMap<Value<'c>, Pointee<'c>>);

impl<'c> Pointees<'c> {
    /// Starts from knowing everything, and forgets until nothing changes.
    pub fn new(function: Value<'c>) -> Self {
        let pointers: Vec<_> = reverse_postorder(function)
            .into_iter()
            .flat_map(|block| block.instructions())
            .filter(|inst| matches!(inst.ty().kind(), TypeKind::Pointer(_)))
            .collect();
        let mut pointees = Self(FxHashMap::default());
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &pointer in &pointers {
                let before = pointees.0.get(&pointer).copied();
                let now = before.into_iter().chain(pointees.derive(pointer)).reduce(merge);
                pointees.0.extend(now.map(|pointee| (pointer, pointee)));
                changed |= now != before;
            }
        }
        pointees
    }

    pub fn of(&self, pointer: Value<'c>) -> Pointee<'c> {
        self.known(pointer).unwrap_or(Pointee { space: stated_space(pointer), root: None })
    }

    /// Nothing for a pointer that is undefined, or not reached yet.
    fn known(&self, pointer: Value<'c>) -> Option<Pointee<'c>> {
        match pointer.kind() {
            ValueKind::Instruction => self.0.get(&pointer).copied(),
            ValueKind::Undefined => None,
            _ => self.derive(pointer),
        }
    }

    fn derive(&self, pointer: Value<'c>) -> Option<Pointee<'c>> {
        let space = stated_space(pointer);
        let sources = match (pointer.kind(), pointer.opcode()) {
            (_, Some(Opcode::Alloca)) | (ValueKind::Parameter, _)
                if pointer.ty().kind() == TypeKind::Pointer(PRIVATE) =>
            {
                return Some(Pointee { space: Space::Private, root: Some(pointer) });
            }
            (ValueKind::Variable, _) if space == Space::Generic && pointer.is_read_only() => {
                return Some(Pointee { space: Space::Constant, root: Some(pointer) });
            }
            (ValueKind::Parameter | ValueKind::Variable, _) if space == Space::Generic => {
                return Some(Pointee { space: Space::Global, root: Some(pointer) });
            }
            (ValueKind::Parameter | ValueKind::Variable, _) | (_, Some(Opcode::Alloca)) => {
                return Some(Pointee { space, root: Some(pointer) });
            }
            (
                _,
                Some(Opcode::ElementPtr | Opcode::SpaceCast | Opcode::Bitcast | Opcode::Freeze),
            ) => 0..1,
            (_, Some(Opcode::Select)) => 1..3,
            (_, Some(Opcode::Phi)) => 0..pointer.operand_count(),
            (_, Some(Opcode::Load | Opcode::IntToPtr)) => {
                let from_host = self.is_from_host(pointer)?;
                let space =
                    if from_host && space == Space::Generic { Space::Global } else { space };
                let root = (from_host && pointer.is(Opcode::Load)).then_some(pointer);
                return Some(Pointee { space, root });
            }
            _ => return Some(Pointee { space, root: described(pointer) }),
        };
        let pointee =
            sources.filter_map(|index| self.known(pointer.operand(index))).reduce(merge)?;
        Some(if pointee.space == Space::Generic { Pointee { space, ..pointee } } else { pointee })
    }

    /// Whether a pointer is read from the arguments, as such or as an integer.
    fn is_from_host(&self, pointer: Value<'c>) -> Option<bool> {
        let bits = if pointer.is(Opcode::IntToPtr) { pointer.operand(0) } else { pointer };
        let is_parameter = |value: Value<'_>| value.kind() == ValueKind::Parameter;
        if !bits.is(Opcode::Load) {
            return Some(is_parameter(bits));
        }
        // A private parameter is an aggregate that the host filled in, as is an image's descriptor.
        let from = self.known(bits.operand(0))?;
        let is_filled =
            |root: Value<'_>| from.space == Space::Private || root.ty().kind() == TypeKind::Handle;
        Some(from.root.is_some_and(|root| is_parameter(root) && is_filled(root)))
    }
}

fn merge<'c>(a: Pointee<'c>, b: Pointee<'c>) -> Pointee<'c> {
    Pointee {
        space: if a.space == b.space { a.space } else { Space::Generic },
        root: a.root.filter(|_| a.root == b.root),
    }
}

/// C++ has every pointer in address space 0, so that says nothing.
fn stated_space(pointer: Value<'_>) -> Space {
    match pointer.ty().kind() {
        TypeKind::Pointer(GLOBAL) => Space::Global,
        TypeKind::Pointer(CONSTANT) => Space::Constant,
        TypeKind::Pointer(LOCAL) => Space::Local,
        _ => Space::Generic,
    }
}

/// The address that a load, a store or an atomic operation uses.
pub fn accessed_pointer(inst: Value<'_>) -> Option<Value<'_>> {
    match inst.opcode()? {
        Opcode::Load | Opcode::AtomicUpdate | Opcode::CompareExchange => Some(inst.operand(0)),
        Opcode::Store => Some(inst.operand(1)),
        _ => None,
    }
}
