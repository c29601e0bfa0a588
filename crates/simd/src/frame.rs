//! What a group function is handed, and how it lays out its scratch memory.
//!
//! Scratch memory holds, in order: a staging area, memos, local variables, local arguments, and a
//! *record* for each vector of work-items, with its private objects and its saved values.

use std::collections::BTreeMap;

use cranelift_entity::SecondaryMap;
use lockstep_ir::{Grid, Kernel, Object, ObjectData, Storage, Type, Value, Variable};

use crate::analysis::shape::{Lanes, Shape};
use crate::emit::MEMO_BYTES;
use crate::layout::Layout;
use crate::regions::{Regions, is_kept_once};

/// The most private memory that a work-item may have.
pub const MAX_PRIVATE_BYTES: u64 = 16 << 20;

/// The room for one operand's lanes in the staging area.
pub(crate) const STAGE_BYTES: u64 = 64 * 8;
/// Three operands and a result.
pub(crate) const STAGES: u64 = 4;
/// Where an inactive lane's access goes when it cannot be masked.
pub(crate) const DUMMY: u64 = STAGES * STAGE_BYTES;
const LOCAL_ALIGN: u64 = 128;

/// The launch, as a group function reads it. Addresses are plain numbers.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Context {
    /// The index space.
    pub grid: Grid,
    /// The argument block.
    pub arguments: u64,
    /// The program's variables.
    pub variables: u64,
    /// From [`Frame::scratch`].
    pub scratch: Scratch,
    /// `extern "C" fn(host_state, service: u64, u64, u64) -> u64`, where printing is service 0
    /// and a failed assertion is service 1. Service 2 is a check, and takes a site with a local id
    /// above it, the active lanes, the group, and the staging area with the operands.
    pub host: u64,
    /// For `host`.
    pub host_state: u64,
    /// May be 0 if the scratch memory is as this function last left it.
    pub is_fresh: u64,
}

/// The scratch memory of one thread in one launch.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Scratch {
    /// Where the records start.
    pub records: u64,
    /// The size in all.
    pub bytes: u64,
}

/// The part of the scratch layout that is the same in every launch.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Frame {
    /// Scratch memory must start at a multiple of this.
    pub align: u64,
    pub(crate) local_arguments: u64,
    pub(crate) record_bytes: u64,
    /// How many records there are, unless each vector of the group has its own.
    pub(crate) shared_records: Option<u64>,
    lanes: u64,
    rows: u64,
    linear: bool,
}

impl Frame {
    /// The fields in order, for code elsewhere that does what [`Self::scratch`] does.
    pub fn words(&self) -> [u64; 7] {
        let &Self { align, local_arguments, record_bytes, shared_records, lanes, rows, linear } =
            self;
        [
            align,
            local_arguments,
            record_bytes,
            shared_records.unwrap_or(0),
            lanes,
            rows,
            linear.into(),
        ]
    }

    /// The scratch memory for groups of up to `local` work-items.
    pub fn scratch(&self, local: [u64; 3], local_argument_bytes: u64) -> Scratch {
        let [x, y, z] = if self.linear { [local.iter().product(), 1, 1] } else { local };
        let each = || x.div_ceil(self.lanes) * y.next_multiple_of(self.rows) * z;
        let records = (self.local_arguments + local_argument_bytes).next_multiple_of(self.align);
        Scratch {
            records,
            bytes: records + self.shared_records.unwrap_or_else(each) * self.record_bytes,
        }
    }
}

/// Where each thing lies: local objects within the scratch memory, the rest within a record.
#[derive(Default)]
pub(crate) struct Offsets {
    pub objects: SecondaryMap<Object, u64>,
    /// Absent for a value that is kept once a group.
    pub saved: SecondaryMap<Variable, Option<u64>>,
    /// An `i32` a lane: the region at which it waits, or 0.
    pub waiting: u64,
    /// Within the scratch memory, by region and access.
    pub memos: BTreeMap<(usize, Value), u64>,
}

/// The distance between two lanes' copies of a private object.
pub(crate) fn pitch(object: &ObjectData) -> u64 {
    object.size.max(1).checked_next_multiple_of(object.align.into()).unwrap_or(u64::MAX)
}

/// The type in which a saved value lies in a record.
pub(crate) fn saved_type(ty: Type, shape: Shape, lanes: u32) -> Type {
    let element = if ty.is_int() { Type::int(ty.bits().next_power_of_two().max(8)) } else { ty };
    element.with_len(if shape.lanes == Lanes::Varying { lanes } else { ty.len })
}

struct Arena {
    end: u64,
    align: u64,
}

impl Arena {
    fn take(&mut self, size: u64, align: u64) -> u64 {
        let start = self.end.next_multiple_of(align);
        (self.end, self.align) = (start + size, self.align.max(align));
        start
    }
}

pub(crate) fn lay_out(
    kernel: &Kernel,
    layout: &Layout,
    regions: &Regions,
    widest: u32,
    patterned: &[(usize, Value)],
) -> (Frame, Offsets) {
    let lanes = u64::from(layout.lanes);
    let mut offsets = Offsets::default();
    let mut local = Arena { end: DUMMY + LOCAL_ALIGN, align: LOCAL_ALIGN };
    let mut record = Arena { end: 0, align: 1 };
    let natural = |size: u64| size.next_power_of_two().min(64);
    for (slot, &ty) in &regions.slots {
        let shape = regions.saved[slot].unwrap_or(Shape::SAME);
        if !is_kept_once(shape) {
            let size = saved_type(ty, shape, layout.lanes).size();
            offsets.saved[slot] = Some(record.take(size, natural(size)));
        }
    }
    offsets.memos = patterned.iter().map(|&access| (access, local.take(MEMO_BYTES, 64))).collect();
    if !regions.converges {
        offsets.waiting = record.take(4 * lanes, natural(4 * lanes));
    }
    for (object, data) in &kernel.objects {
        let (arena, size) = match data.storage {
            Storage::Private => (&mut record, pitch(data) * lanes),
            Storage::Local => (&mut local, data.size),
            _ => continue,
        };
        offsets.objects[object] = arena.take(size, natural(size).max(data.align.into()));
    }
    let frame = Frame {
        align: local.align.max(record.align),
        local_arguments: local.take(0, LOCAL_ALIGN),
        record_bytes: record.end.next_multiple_of(record.align),
        shared_records: (regions.list.len() == 1).then_some(widest.into()),
        lanes,
        rows: layout.narrow.rows.into(),
        linear: layout.linear,
    };
    (frame, offsets)
}
