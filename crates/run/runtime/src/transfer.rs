//! Copies and fills, cut into units that threads can take apart.

use std::ops::Range;
use std::ptr;

use smallvec::SmallVec;

/// The bytes in a unit of a contiguous copy or fill.
const UNIT_BYTES: usize = 64 << 10;
/// A fill writes this much pattern by pattern, and then repeats it from the first-level cache.
const SEED_BYTES: usize = 4096;

/// One side of a copy: rows that lie `pitch[0]` bytes apart, in slices `pitch[1]` bytes apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Strided {
    /// The address of the first row.
    pub address: usize,
    /// The distances between rows and between slices.
    pub pitch: [usize; 2],
}

/// A copy of a box of bytes.
#[derive(Clone, Debug)]
pub struct Transfer {
    pub(crate) from: Strided,
    pub(crate) to: Strided,
    /// Bytes in a row, rows in a slice, slices.
    pub(crate) extent: [usize; 3],
}

impl Transfer {
    /// A copy of `size` contiguous bytes.
    ///
    /// # Safety
    /// As for [`Transfer::strided`].
    pub unsafe fn linear(from: usize, to: usize, size: usize) -> Self {
        let side = |address| Strided { address, pitch: [size; 2] };
        Self { from: side(from), to: side(to), extent: [size, 1, 1] }
    }

    /// A copy of `extent[2]` slices, each of `extent[1]` rows of `extent[0]` bytes.
    ///
    /// # Safety
    /// The source must be readable and the target writable until the command has ended.
    pub unsafe fn strided(from: Strided, to: Strided, extent: [usize; 3]) -> Self {
        Self { from, to, extent }
    }

    pub(crate) fn bytes(&self) -> usize {
        if self.from == self.to { 0 } else { self.extent.iter().product() }
    }

    pub(crate) fn units(&self) -> u64 {
        self.bytes().div_ceil(UNIT_BYTES) as u64
    }

    pub(crate) fn run(&self, units: Range<u64>) {
        let [width, rows, _] = self.extent;
        let mut bytes = bytes_of(units, self.bytes());
        while !bytes.is_empty() {
            let (row, column) = (bytes.start / width, bytes.start % width);
            let len = bytes.len().min(width - column);
            let place = |side: Strided| {
                side.address + row / rows * side.pitch[1] + row % rows * side.pitch[0] + column
            };
            // SAFETY: both lie within the box that the constructor's caller vouched for.
            unsafe { ptr::copy(place(self.from) as *const u8, place(self.to) as *mut u8, len) };
            bytes.start += len;
        }
    }
}

/// A range of memory to be covered with a pattern.
#[derive(Clone, Debug)]
pub struct Fill {
    pub(crate) address: usize,
    pub(crate) size: usize,
    pub(crate) pattern: SmallVec<[u8; 16]>,
}

impl Fill {
    /// A fill of `size` bytes with `pattern`, which is not empty.
    ///
    /// # Safety
    /// The range must be writable until the command has ended.
    pub unsafe fn new(address: usize, size: usize, pattern: &[u8]) -> Self {
        Self { address, size, pattern: pattern.into() }
    }

    pub(crate) fn bytes(&self) -> usize {
        self.size
    }

    pub(crate) fn units(&self) -> u64 {
        self.size.div_ceil(UNIT_BYTES) as u64
    }

    pub(crate) fn run(&self, units: Range<u64>) {
        let bytes = bytes_of(units, self.size);
        if bytes.is_empty() {
            return;
        }
        let start = (self.address + bytes.start) as *mut u8;
        // SAFETY: the constructor's caller vouched for the range, and this part is this thread's.
        let target = unsafe { std::slice::from_raw_parts_mut(start, bytes.len()) };
        let pattern = &self.pattern[..];
        if pattern.iter().all(|&byte| byte == pattern[0]) {
            return target.fill(pattern[0]);
        }
        let turned = pattern.iter().cycle().skip(bytes.start % pattern.len());
        target.iter_mut().zip(turned).take(pattern.len()).for_each(|(to, from)| *to = *from);
        let (mut seed, mut filled) = (pattern.len(), pattern.len());
        while filled < target.len() {
            let len = seed.min(target.len() - filled);
            target.copy_within(..len, filled);
            filled += len;
            if seed < SEED_BYTES {
                seed = filled;
            }
        }
    }
}

fn bytes_of(units: Range<u64>, total: usize) -> Range<usize> {
    units.start as usize * UNIT_BYTES..total.min(units.end as usize * UNIT_BYTES)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_keeps_its_phase_across_units() {
        let mut memory = vec![0u8; 3 * UNIT_BYTES + 6];
        // SAFETY: the vector outlives the fill.
        let fill = unsafe { Fill::new(memory.as_mut_ptr() as usize, memory.len(), &[1, 2, 3]) };
        (0..fill.units()).rev().for_each(|unit| fill.run(unit..unit + 1));
        assert!(memory.chunks(3).all(|chunk| chunk == [1, 2, 3]));
    }

    #[test]
    fn rows_may_straddle_units() {
        let extent @ [width, rows, slices] = [1000, 50, 3];
        let from: Vec<u8> = (0..1100 * 60 * slices).map(|index| (index % 251) as u8).collect();
        let mut to = vec![0u8; width * rows * slices];
        let source = Strided { address: from.as_ptr() as usize, pitch: [1100, 1100 * 60] };
        let target = Strided { address: to.as_mut_ptr() as usize, pitch: [width, width * rows] };
        // SAFETY: both vectors hold the box and outlive the copy.
        let copy = unsafe { Transfer::strided(source, target, extent) };
        (0..copy.units()).for_each(|unit| copy.run(unit..unit + 1));
        for (row, bytes) in to.chunks(width).enumerate() {
            assert_eq!(bytes, &from[(row / rows * 60 + row % rows) * 1100..][..width]);
        }
    }
}
