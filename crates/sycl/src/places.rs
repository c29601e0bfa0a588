//! Where a command's device finds its buffers. The headers know only their addresses on the host.

use std::borrow::Cow;
use std::ops::Range;

use lockstep_runtime::{Arguments, Device, Use};

use crate::buffer::Access;
use crate::error::Result;
use crate::region::Region;

pub struct Places<'a> {
    accesses: &'a [Access<'a>],
    /// The host's addresses of each buffer that is elsewhere, and where it starts there.
    moved: Vec<(Range<usize>, usize)>,
    /// What must be moved. Those that read come first, so no other discards what they need.
    pub uses: Vec<Use>,
}

impl<'a> Places<'a> {
    pub fn new(accesses: &'a [Access<'a>], device: Device) -> Result<Self> {
        let (mut moved, mut uses) = (Vec::new(), Vec::new());
        for access in accesses {
            if let Some((address, needed)) = access.on(device)? {
                moved.extend(device.is_gpu().then(|| (access.buffer.addresses().clone(), address)));
                uses.push(needed);
            }
        }
        uses.sort_by_key(Use::intent);
        Ok(Self { accesses, moved, uses })
    }

    /// The size of the largest buffer that starts at an address of the host's.
    pub fn size_at(&self, address: usize) -> Option<usize> {
        let buffers = self.accesses.iter().map(|access| access.buffer.addresses());
        buffers.filter(|buffer| buffer.start == address).map(ExactSizeIterator::len).max()
    }

    pub fn region(&self, region: &Region) -> Region {
        let mut region = *region;
        if let Some((host, start)) = self.moved.iter().find(|it| it.0.contains(&region.address)) {
            region.address = start + (region.address - host.start);
        }
        region
    }

    /// A function object holds a buffer as its first address, in an aligned word.
    pub fn arguments<'b>(&self, given: &'b Arguments) -> Cow<'b, Arguments> {
        let mut arguments = Cow::Borrowed(given);
        for (host, start) in &self.moved {
            let words = arguments.to_mut().bytes_mut().as_chunks_mut().0.iter_mut();
            let naming = words.filter(|word| **word == host.start.to_ne_bytes());
            naming.for_each(|word| *word = start.to_ne_bytes());
        }
        arguments
    }
}
