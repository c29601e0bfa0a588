//! Memory as separate allocations, so far apart that a stray access lands in no other.

use std::ops::Range;

use super::Fault;
use crate::Space;

/// The bits of an address below its allocation's number. An allocation starts halfway through that span,
/// so an address just before it still names it.
const SPAN_BITS: u32 = 36;
const START: u64 = 1 << (SPAN_BITS - 1);

/// All that an interpreted kernel can address.
#[derive(Clone, Debug, Default)]
pub struct Memory {
    allocations: Vec<Allocation>,
}

#[derive(Clone, Debug)]
struct Allocation {
    name: String,
    space: Space,
    bytes: Vec<u8>,
}

impl Memory {
    /// Adds an allocation, and gives its address, which suits any alignment. Only the constant space
    /// is read-only.
    pub fn allocate(&mut self, name: &str, space: Space, bytes: Vec<u8>) -> u64 {
        self.allocations.push(Allocation { name: name.into(), space, bytes });
        ((self.allocations.len() as u64) << SPAN_BITS) + START
    }

    /// The bytes at an address.
    pub fn read(&self, address: u64, len: u64) -> Result<&[u8], Fault> {
        let (allocation, range) = self.locate(address, len)?;
        Ok(&self.allocations[allocation].bytes[range])
    }

    /// The bytes at an address, for writing.
    pub fn write(&mut self, address: u64, len: u64) -> Result<&mut [u8], Fault> {
        let (allocation, range) = self.locate(address, len)?;
        let allocation = &mut self.allocations[allocation];
        match allocation.space {
            Space::Constant => Err(Fault::ReadOnly(allocation.name.clone())),
            _ => Ok(&mut allocation.bytes[range]),
        }
    }

    pub(super) fn load(&self, address: u64, len: u64) -> Result<u128, Fault> {
        self.read(address, len).map(little_endian)
    }

    pub(super) fn store(&mut self, address: u64, len: u64, bits: u128) -> Result<(), Fault> {
        self.write(address, len)?.copy_from_slice(&bits.to_le_bytes()[..len as usize]);
        Ok(())
    }

    pub(super) fn space(&self, address: u64) -> Option<Space> {
        self.index(address).map(|allocation| self.allocations[allocation].space)
    }

    /// Fills the allocation that holds an address with zeros.
    pub(super) fn clear(&mut self, address: u64) {
        if let Some(allocation) = self.index(address) {
            self.allocations[allocation].bytes.fill(0);
        }
    }

    pub(super) fn allocations(&self) -> usize {
        self.allocations.len()
    }

    pub(super) fn truncate(&mut self, allocations: usize) {
        self.allocations.truncate(allocations);
    }

    fn index(&self, address: u64) -> Option<usize> {
        ((address >> SPAN_BITS) as usize)
            .checked_sub(1)
            .filter(|&index| index < self.allocations.len())
    }

    fn locate(&self, address: u64, len: u64) -> Result<(usize, Range<usize>), Fault> {
        let index = self.index(address).ok_or(Fault::WildAddress(address))?;
        let allocation = &self.allocations[index];
        let offset = (address % (1 << SPAN_BITS)) as i64 - START as i64;
        let size = allocation.bytes.len() as u64;
        if offset < 0 || len.saturating_add(offset as u64) > size {
            return Err(Fault::OutOfBounds {
                allocation: allocation.name.clone(),
                size,
                offset,
                bytes: len,
            });
        }
        Ok((index, offset as usize..offset as usize + len as usize))
    }
}

pub(super) fn little_endian(bytes: &[u8]) -> u128 {
    bytes.iter().rfold(0, |bits, &byte| bits << 8 | u128::from(byte))
}
