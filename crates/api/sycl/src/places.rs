//! Where a command's device finds its buffers. The headers know only their addresses on the host.

use std::borrow::Cow;
use std::ops::Range;

use lockstep_module::{Field, FieldKind};
use lockstep_runtime::{Arguments, Device, Use};

use crate::buffer::{Access, Buffer};
use crate::error::Result;
use crate::rectangle::Rectangle;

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
                let host = access.buffer.addresses();
                moved.extend((address != host.start).then_some((host, address)));
                uses.push(needed);
            }
        }
        uses.sort_by_key(Use::intent);
        Ok(Self { accesses, moved, uses })
    }

    /// The size of the largest buffer that starts at an address of the host's.
    pub fn size_at(&self, address: usize) -> Option<usize> {
        let buffers = self.accesses.iter().map(|access| access.buffer.addresses());
        buffers.filter(|buffer| buffer.start == address).map(|buffer| buffer.len()).max()
    }

    /// The buffer that lies at exactly these addresses of the host's.
    pub fn buffer_at(&self, addresses: Range<usize>) -> Option<&'a Buffer> {
        let mut buffers = self.accesses.iter().map(|access| access.buffer);
        buffers.find(|buffer| buffer.addresses() == addresses)
    }

    pub fn region(&self, region: &Rectangle) -> Rectangle {
        let mut region = *region;
        if let Some((host, start)) = self.moved.iter().find(|it| it.0.contains(&region.address)) {
            region.address = start + (region.address - host.start);
        }
        region
    }

    /// Points the accessors among a kernel's arguments at their buffers.
    pub fn arguments<'b>(&self, fields: &[Field], given: &'b Arguments) -> Cow<'b, Arguments> {
        if self.moved.is_empty() {
            return Cow::Borrowed(given);
        }
        // A union may hold an accessor, and so may the captures of a module that has no map.
        let may_be_accessor =
            |field: &&Field| matches!(field.kind, FieldKind::AccessorData | FieldKind::Opaque);
        let mut arguments = given.clone();
        for field in fields.iter().filter(may_be_accessor) {
            for word in arguments.bytes_mut()[field.range()].as_chunks_mut().0 {
                let address = usize::from_ne_bytes(*word);
                if let Some((_, start)) = self.moved.iter().find(|(host, _)| host.start == address)
                {
                    *word = start.to_ne_bytes();
                }
            }
        }
        Cow::Owned(arguments)
    }
}
