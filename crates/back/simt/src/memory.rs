//! Where a kernel's objects lie, and which of its loads may go through a read-only cache.

use std::mem::offset_of;

use cranelift_entity::SecondaryMap;
use lockstep_ir::{
    AtomicOp, Builder, Facts, Function, Kernel, Object, Op, Scope, Space, Storage, Type, Value,
};
use lockstep_passes::instructions;
use lockstep_passes::roots::{Root, Roots};
use rustc_hash::FxHashSet;

use crate::context::Frame;
use crate::{LaunchContext, MEETING_BYTES, Options};

const LOCAL_ALIGN: u32 = 128;

/// A block of memory that a thread function names.
#[allow(missing_docs)]
#[derive(Clone, Debug)]
pub enum Memory {
    /// The argument block, and then the [`LaunchContext`]. No hardware aligns it to more than 16 bytes.
    Parameters {
        size: u64,
    },
    Private {
        size: u64,
        align: u32,
    },
    Local {
        size: u64,
        align: u32,
    },
    /// The local memory whose size the launch gives.
    Launched {
        align: u32,
    },
    Constant {
        bytes: Box<[u8]>,
        align: u32,
    },
}

pub(crate) struct Memories<'a> {
    kernel: &'a Kernel,
    pub list: Vec<Memory>,
    pub parameters: Value,
    /// Where warps leave their part of a group collective.
    pub meeting: Option<Value>,
    launched: Value,
    pub launched_bytes: u64,
    /// An address, and the offset from it.
    places: SecondaryMap<Object, Option<(Value, u64)>>,
}

impl<'a> Memories<'a> {
    /// Adds a parameter to the function for each block.
    pub fn new(function: &mut Function, kernel: &'a Kernel, options: &Options) -> Self {
        let meets = instructions(function)
            .any(|value| matches!(function[value].op, Op::Collective(Scope::Group, ..)));
        let mut list = Vec::new();
        let mut add = |memory| {
            list.push(memory);
            function.add_param(Function::ENTRY, Type::PTR)
        };
        let parameters = add(Memory::Parameters {
            size: u64::from(LaunchContext::offset(options.argument_bytes))
                + size_of::<LaunchContext>() as u64,
        });
        let locals = kernel.objects.values().filter(|object| object.storage == Storage::Local);
        let align = locals.map(|object| object.align).fold(LOCAL_ALIGN, u32::max);
        let launched = add(Memory::Launched { align });
        let meeting = meets.then(|| add(Memory::Local { size: MEETING_BYTES, align: 8 }));

        let (mut places, mut declared, mut launched_bytes) = (SecondaryMap::new(), 0, 0u64);
        for (object, data) in &kernel.objects {
            let (size, align) = (data.size.max(1), data.align);
            places[object] = match &data.storage {
                Storage::Private => Some((add(Memory::Private { size, align }), 0)),
                Storage::Local if declared + size <= options.max_declared_bytes => {
                    declared += size;
                    Some((add(Memory::Local { size, align }), 0))
                }
                Storage::Local => {
                    launched_bytes = launched_bytes.next_multiple_of(align.into()) + size;
                    Some((launched, launched_bytes - size))
                }
                Storage::Constant(bytes) => {
                    Some((add(Memory::Constant { bytes: bytes.clone(), align }), 0))
                }
                &Storage::Argument(offset) => Some((parameters, offset.into())),
                Storage::LocalArgument(_) | Storage::Program(_) => None,
            };
        }
        let launched_bytes = launched_bytes.next_multiple_of(LOCAL_ALIGN.into());
        Self { kernel, list, parameters, meeting, launched, launched_bytes, places }
    }

    pub fn address(&self, b: &mut Builder, frame: &Frame, object: Object) -> Value {
        let (base, offset) = match self.kernel.objects[object].storage {
            Storage::LocalArgument(at) => {
                let within = frame.argument(b, Type::I64, at);
                (b.ptr_add(self.launched, within), self.launched_bytes)
            }
            Storage::Program(at) => {
                (frame.field(b, Type::PTR, offset_of!(LaunchContext, variables)), at)
            }
            _ => self.places[object].unwrap_or((self.parameters, 0)),
        };
        let offset = b.int(Type::I64, offset);
        b.ptr_add(base, offset)
    }
}

/// Moves the loads from buffers that nothing can write to `Space::Constant`.
pub(crate) fn mark_constant_loads(function: &mut Function, facts: &Facts) {
    let (roots, mut changing) = (Roots::new(function), FxHashSet::default());
    let all: Vec<Value> = instructions(function).collect();
    for inst in all.iter().map(|&value| &function[value]) {
        let space = match inst.op {
            Op::Store(access) => access.space,
            Op::Load(access) if access.volatile => access.space,
            // What it waits for may announce writes to any buffer.
            Op::Atomic(AtomicOp::Load, Space::Global | Space::Generic, ..)
            | Op::Atomic(_, Space::Global | Space::Generic, _, Scope::System)
            | Op::Fence(Scope::System, _) => return,
            Op::Atomic(_, space, ..) => space,
            _ => continue,
        };
        match roots.root(inst.args[0]) {
            Some(root) => changing.extend([root]),
            None if matches!(space, Space::Private | Space::Local) => {}
            None => return,
        }
    }
    for value in all {
        if let Op::Load(mut access) = function[value].op
            && let Some(root @ Root::Buffer(offset)) = roots.root(function[value].args[0])
            && facts.separate_buffers.contains(&offset)
            && !changing.contains(&root)
        {
            access.space = Space::Constant;
            function[value].op = Op::Load(access);
        }
    }
}
