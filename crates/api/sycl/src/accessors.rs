//! The accessors among a kernel's captures, which the map of its argument block locates.

use lockstep_module::FieldKind;
use lockstep_runtime::Arguments;

use crate::error::{Error, Refusal, Result};
use crate::kernel::Bound;
use crate::mirrors::mirrors;
use crate::slice;

/// A `lockstep_allowed`, after its header.
#[repr(C)]
pub struct Allowed {
    placeholders: *const u64,
    placeholder_count: u64,
    local_accessors: u32,
}
mirrors!(Allowed: lockstep_allowed after operation {
    placeholders, placeholder_count, local_accessors
});

impl Allowed {
    /// Refuses a launch that has other accessors than these.
    ///
    /// # Safety
    /// The list is as the interface says.
    pub unsafe fn check(&self, launch: &Bound) -> Result {
        // SAFETY: by the caller.
        let placeholders = unsafe { slice(self.placeholders, self.placeholder_count) };
        let signature = launch.kernel.signature();
        let refusal = signature.fields.iter().find_map(|field| {
            let serial = || serial_at(&launch.arguments, field.offset as usize);
            match field.kind {
                FieldKind::AccessorBinding if !placeholders.contains(&serial()?) => {
                    Some(Refusal::PlaceholderNotRequired)
                }
                FieldKind::LocalAccessor if self.local_accessors == 0 => {
                    serial().map(|_| Refusal::LocalAccessorWithoutGroups)
                }
                _ => None,
            }
        });
        refusal.map_or(Ok(()), |refusal| {
            Err(Error::Launch { kernel: signature.name.clone(), refusal })
        })
    }
}

/// The serial number that both kinds of field start with, unless it is 0.
fn serial_at(arguments: &Arguments, offset: usize) -> Option<u64> {
    let word = arguments.bytes().get(offset..)?.first_chunk()?;
    Some(u64::from_ne_bytes(*word)).filter(|&serial| serial != 0)
}
