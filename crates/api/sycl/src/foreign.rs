//! What the OpenCL driver needs to give SYCL's objects a second face, and to take one from them.
//!
//! CUDA's interface takes the records of modules, and boxes of bytes, from here too.
//!
//! This crate knows such a *foreign* object only by the traits here.

use std::any::Any;
use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use lockstep_runtime::{Arguments, Command, Device, Kernel, LaunchGrid, Use};

pub use crate::buffer::Buffer;
pub use crate::device::{number_of, numbered};
pub use crate::error::{Code, Error, Result, Status, or_default, print_error, status};
pub use crate::event::Handle as EventHandle;
pub use crate::failures::is_in_task_of;
use crate::fork::ProcessLock;
pub use crate::image::{GlobalRecord, Image, KernelRecord};
pub use crate::kept::Kept;
pub use crate::kernel::{Constant, Shape, checked_grid, kernel_number};
pub use crate::process::next_serial;
use crate::program::Module;
pub use crate::program::Program;
pub use crate::queue::Queue;
pub use crate::rectangle::{Rectangle, Steps};
pub use crate::usm::{Origin, allocation_holding};

/// Something that is only kept alive, or handed back.
pub type Shared = Arc<dyn Any + Send + Sync>;

/// By their serial numbers, each with the number of releases that it waits for.
type Contexts = BTreeMap<u64, (Arc<dyn ForeignContext>, usize)>;

static CONTEXTS: ProcessLock<Contexts> = ProcessLock::new(BTreeMap::new());

/// A context's other face.
pub trait ForeignContext: Send + Sync {
    /// What the program knows it by.
    fn address(&self) -> usize;
    /// The kind and the device of its allocation that an address lies in.
    fn allocation_at(&self, address: usize) -> Option<(u32, Device)>;
}

/// A queue's other face.
pub trait ForeignQueue: Send + Sync {
    /// What the program knows it by.
    fn address(&self) -> usize;
    /// Waits for the commands that a host task has given it.
    fn end_task(&self) -> Result;
    /// The queue has ended, though its host tasks may not have.
    fn release(&self);
}

/// A foreign kernel with its arguments, as its device sees them.
#[allow(missing_docs)]
#[derive(Clone)]
pub struct ForeignLaunch {
    pub kernel: Kernel,
    pub arguments: Arguments,
    pub grid: LaunchGrid,
    /// The addresses of its buffers, and what moves them to the device.
    pub buffers: Vec<Range<usize>>,
    pub uses: Vec<Use>,
    /// The size of each local argument, by its offset in the block.
    pub local_sizes: Vec<(u32, u64)>,
    pub owner: Shared,
}

impl ForeignLaunch {
    /// # Safety
    /// What the kernel reaches outlives the command.
    pub(crate) unsafe fn plan(&self, device: Device) -> Result<Command<'_>> {
        let size_at = |address| {
            self.buffers.iter().filter(|it| it.start == address).map(ExactSizeIterator::len).max()
        };
        let arguments = Cow::Borrowed(&self.arguments);
        // SAFETY: by the caller.
        let mut launch =
            unsafe { Command::launch(device, &self.kernel, arguments, &self.grid, size_at) }?;
        launch.set_local_sizes(self.local_sizes.iter().copied());
        Ok(launch)
    }
}

/// The handle of a context's other face, if it has one.
pub fn context_handle(serial: u64) -> Option<usize> {
    CONTEXTS.with(|all| all.get(&serial).map(|(context, _)| context.address()))
}

/// Gives a context this face, unless it has one. Says which it has.
pub fn attach_context(serial: u64, context: Arc<dyn ForeignContext>) -> usize {
    CONTEXTS.with(|all| all.entry(serial).or_insert_with(|| (Arc::clone(&context), 1)).0.address())
}

/// The serial number of the context with this face, which gets one more release.
pub fn adopt_context(context: Arc<dyn ForeignContext>) -> u64 {
    CONTEXTS.with(|all| {
        let serial = serial_in(all, context.address()).unwrap_or_else(next_serial);
        all.entry(serial).or_insert_with(|| (Arc::clone(&context), 0)).1 += 1;
        serial
    })
}

/// The serial number of the context whose other face has this handle.
pub fn context_serial(handle: usize) -> Option<u64> {
    CONTEXTS.with(|all| serial_in(all, handle))
}

fn serial_in(all: &Contexts, handle: usize) -> Option<u64> {
    all.iter().find(|(_, (known, _))| known.address() == handle).map(|(&serial, _)| serial)
}

pub(crate) fn release_context(serial: u64) {
    // Its end may call the user's code, so it is dropped with no lock held.
    let _ended = CONTEXTS.with(|all| {
        let (_, releases) = all.get_mut(&serial)?;
        *releases -= 1;
        if *releases == 0 { all.remove(&serial) } else { None }
    });
}

/// Where an address is from, if it lies in memory that was allocated through a foreign context.
pub(crate) fn origin_of(address: usize) -> Option<Origin> {
    let contexts: Vec<_> = CONTEXTS
        .with(|all| all.iter().map(|(&serial, (it, _))| (serial, Arc::clone(it))).collect());
    contexts.iter().find_map(|(serial, context)| {
        let (kind, device) = context.allocation_at(address)?;
        Some(Origin { kind, device: number_of(device)?, context: *serial as usize })
    })
}

/// The program that has a kernel, built for a device with these constants.
///
/// # Safety
/// The constants are as the interface says.
pub unsafe fn program_of(
    record: &KernelRecord,
    device: Device,
    constants: &[Constant],
) -> Result<Arc<Program>> {
    // SAFETY: by the caller.
    Module::of(record.image()?).program(device, constants.iter().map(|it| unsafe { it.read() }))
}
