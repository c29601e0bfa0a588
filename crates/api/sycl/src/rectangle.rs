//! Copies and fills of boxes of bytes, as commands of the runtime.

use lockstep_runtime::{Allocation, Command, Fill, Strided, Transfer};
use smallvec::SmallVec;

use crate::error::{Error, Result};
use crate::mirrors::mirrors;

/// A `lockstep_region`.
#[allow(missing_docs)]
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Rectangle {
    pub address: usize,
    pub extent: [usize; 3],
    pub pitch: [usize; 2],
}
mirrors!(Rectangle: lockstep_region { address, extent, pitch });

/// Commands that run one after the other, and the memory that they pass data through.
#[allow(missing_docs)]
#[derive(Default)]
pub struct Steps<'a> {
    pub commands: SmallVec<[Command<'a>; 1]>,
    pub staging: Vec<Allocation>,
}

impl Rectangle {
    fn packed(address: usize, extent: [usize; 3]) -> Self {
        Self { address, extent, pitch: [extent[0], extent[0] * extent[1]] }
    }

    fn bytes(&self) -> Result<usize> {
        let bytes = self.extent.into_iter().try_fold(1, usize::checked_mul);
        match bytes.filter(|&bytes| isize::try_from(bytes).is_ok()) {
            None => Err(Error::HugeRegion),
            Some(1..) if self.address == 0 => Err(Error::NullRegion),
            Some(bytes) => Ok(bytes),
        }
    }

    fn is_packed(&self) -> bool {
        let [width, rows, slices] = self.extent;
        (rows == 1 || self.pitch[0] == width) && (slices == 1 || self.pitch[1] == width * rows)
    }

    fn strided(&self) -> Strided {
        Strided { address: self.address, pitch: self.pitch }
    }

    /// Its first `bytes`: whole slices, then whole rows, then a part of a row.
    fn start(&self, bytes: usize) -> impl Iterator<Item = Self> {
        let [width, rows, _] = self.extent;
        let (slices, last_rows) = (bytes / width / rows, bytes / width % rows);
        let last_slice = self.address + slices * self.pitch[1];
        let parts = [
            (self.address, [width, rows, slices]),
            (last_slice, [width, last_rows, 1]),
            (last_slice + last_rows * self.pitch[0], [bytes % width, 1, 1]),
        ];
        let parts = parts.into_iter().filter(|(_, extent)| !extent.contains(&0));
        parts.map(|(address, extent)| Self { address, extent, ..*self })
    }
}

impl Steps<'_> {
    /// Copies all of `from` to the first bytes of `to`.
    ///
    /// # Safety
    /// Both regions stay valid until the commands have ended.
    pub unsafe fn copy(&mut self, from: &Rectangle, to: &Rectangle) -> Result {
        let (bytes, room) = (from.bytes()?, to.bytes()?);
        if bytes > room {
            return Err(Error::ShortDestination { from: bytes, to: room });
        }
        if bytes == 0 {
            return Ok(());
        }
        let (packed, staging) = (Rectangle::packed, &mut self.staging);
        let mut transfer = |from: Rectangle, to: Rectangle| {
            // SAFETY: each lies within a region that the caller vouched for, or within staging.
            let transfer = unsafe { Transfer::strided(from.strided(), to.strided(), from.extent) };
            self.commands.push(Command::Transfer(transfer));
        };
        if from.is_packed() && to.is_packed() {
            transfer(packed(from.address, [bytes, 1, 1]), packed(to.address, [bytes, 1, 1]));
        } else if to.is_packed() {
            transfer(*from, packed(to.address, from.extent));
        } else if from.extent == to.extent {
            transfer(*from, *to);
        } else {
            let mut next = from.address;
            if !from.is_packed() {
                next = stage(staging, bytes)?;
                transfer(*from, packed(next, from.extent));
            }
            for part in to.start(bytes) {
                transfer(packed(next, part.extent), part);
                next += part.bytes()?;
            }
        }
        Ok(())
    }

    /// Covers each row of `to` with `pattern`.
    ///
    /// # Safety
    /// The region stays valid until the commands have ended.
    pub unsafe fn fill(&mut self, to: &Rectangle, pattern: &[u8]) -> Result {
        let (bytes, width) = (to.bytes()?, to.extent[0]);
        if pattern.is_empty() {
            return Err(Error::EmptyPattern);
        }
        if bytes == 0 || to.is_packed() {
            // SAFETY: by the caller.
            self.commands.push(Command::Fill(unsafe { Fill::new(to.address, bytes, pattern) }));
            return Ok(());
        }
        let row = Rectangle { address: stage(&mut self.staging, width)?, pitch: [0; 2], ..*to };
        // SAFETY: the row is in staging, and the caller vouched for the rest.
        unsafe {
            self.commands.push(Command::Fill(Fill::new(row.address, width, pattern)));
            self.copy(&row, to)
        }
    }
}

fn stage(staging: &mut Vec<Allocation>, bytes: usize) -> Result<usize> {
    let memory = Allocation::new(bytes, 1)?;
    let address = memory.address();
    staging.push(memory);
    Ok(address)
}
