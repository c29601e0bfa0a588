//! What a group function is handed, and how it lays out its scratch memory.
//!
//! Scratch memory holds, in order: a staging area, memos, local variables, local arguments, and a
//! *record* for each vector of work-items, with its private objects and its saved values.

use std::collections::BTreeMap;

use cranelift_entity::SecondaryMap;
use lockstep_ir::{Access, Grid, Object, ObjectData, Space, Storage, Type, Value, Variable};

use crate::analysis::shape::{Shape, Stride};
use crate::expand::MEMO_BYTES;
use crate::plan::{Setting, Tile};
use crate::regions::is_kept_once;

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
pub struct LaunchContext {
    /// The index space.
    pub grid: Grid,
    /// The argument block.
    pub arguments: u64,
    /// The program's variables.
    pub variables: u64,
    /// Where the records start in the scratch memory.
    pub shared_bytes: u64,
    /// The size of the scratch memory.
    pub scratch_bytes: u64,
    /// `extern "C" fn(host_state, service: u64, u64, u64) -> u64`, where printing is service 0
    /// and a failed assertion is service 1. Service 2 is a check, and takes a site with a local id
    /// above it, the active lanes, the group, and the staging area with the operands.
    pub host: u64,
    /// For `host`.
    pub host_state: u64,
    /// May be 0 if the scratch memory is as this function last left it.
    pub is_fresh: u64,
}

/// What a launch must know of a group function to cut the grid and to size the scratch memory.
#[repr(C)]
#[derive(Clone, Copy, Debug, serde::Serialize, serde::Deserialize)]
pub struct Frame {
    /// The dimension that lanes run along. The caller exchanges it with the first in the grid.
    pub axis: u64,
    /// Work-items in a vector.
    pub lanes: u64,
    /// The widest tile, in work-items. Groups that are a multiple of it run fastest.
    pub tile: [u64; 2],
    /// The rows that always run together.
    pub rows: u64,
    /// 1 if a group runs as one long row.
    pub is_linear: u64,
    /// 1 if boxes are best one tile wide, since their rows share panels.
    pub is_tall: u64,
    /// Scratch memory must start at a multiple of this.
    pub align: u64,
    /// Where the local arguments start in it.
    pub local_arguments: u64,
    /// The size of a record.
    pub record_bytes: u64,
    /// How many records there are; 0 if each vector of the group has its own.
    pub shared_records: u64,
}

impl Frame {
    /// The fields in order, for an object's tables.
    pub fn words(&self) -> [u64; 11] {
        let Self { axis, lanes, tile: [width, height], rows, is_linear, is_tall, .. } = *self;
        let Self { align, local_arguments, record_bytes, shared_records, .. } = *self;
        [
            axis,
            lanes,
            width,
            height,
            rows,
            is_linear,
            is_tall,
            align,
            local_arguments,
            record_bytes,
            shared_records,
        ]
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

/// An access to memory that Lockstep laid out, with the alignment of the elements.
pub(crate) fn own_access(ty: Type) -> Access {
    Access { space: Space::Private, align: ty.element().size().min(8) as u32, volatile: false }
}

/// The distance between two lanes' copies of a private object.
pub(crate) fn pitch(object: &ObjectData) -> u64 {
    object.size.max(1).checked_next_multiple_of(object.align.into()).unwrap_or(u64::MAX)
}

/// The type in which a saved value lies in a record.
pub(crate) fn saved_type(ty: Type, shape: Shape, lanes: u32) -> Type {
    let element = if ty.is_int() { Type::int(ty.bits().next_power_of_two().max(8)) } else { ty };
    element.with_len(if shape.stride == Stride::Varying { lanes } else { ty.len })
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

/// `widest` is the largest tile, and `windows` are the accesses that need a memo.
pub(crate) fn lay_out(
    setting: &Setting,
    widest: Tile,
    windows: impl Iterator<Item = (usize, Value)>,
) -> (Frame, Offsets) {
    let Setting { kernel, layout, regions, .. } = *setting;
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
    for access in windows {
        offsets.memos.entry(access).or_insert_with(|| local.take(MEMO_BYTES, 64));
    }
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
        axis: layout.axis.into(),
        lanes,
        tile: [u64::from(widest.columns) * lanes, widest.rows.into()],
        rows: layout.narrow.rows.into(),
        is_linear: layout.linear.into(),
        is_tall: layout.packs.into(),
        align: local.align.max(record.align),
        local_arguments: local.take(0, LOCAL_ALIGN),
        record_bytes: record.end.next_multiple_of(record.align),
        shared_records: if regions.list.len() == 1 { widest.vectors().into() } else { 0 },
    };
    (frame, offsets)
}
