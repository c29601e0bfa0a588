//! One launch of a kernel: its arguments, its compiled code, and the memory that a thread runs it in.

use std::borrow::Cow;
use std::ops::Range;

use lockstep_codegen::{Dispatch, Environment, Host, Request, Timing};
use lockstep_module::FieldKind;

use crate::backend::Order;
use crate::check::CheckedLaunch;
use crate::command::SHORT_NANOSECONDS;
use crate::scratch::KEPT_BYTES;
use crate::services::Services;
use crate::{ALIGNMENT, Allocation, Command, CompileError, Device, Failure, Kernel};
use crate::{Watcher, allocation_holding, shielded};

/// What one core executes in well under [`SHORT_NANOSECONDS`].
const SHORT_INSTRUCTIONS: u64 = 20_000;

/// A kernel's argument block, laid out as its signature says.
#[derive(Clone)]
pub struct Arguments {
    lines: Box<[Line]>,
    len: usize,
}

#[derive(Clone, Copy)]
#[repr(C, align(128))]
struct Line([u8; ALIGNMENT]);

impl Arguments {
    /// A block of `len` zero bytes.
    pub fn new(len: usize) -> Self {
        Self { lines: vec![Line([0; ALIGNMENT]); len.div_ceil(ALIGNMENT)].into(), len }
    }

    /// Writes an argument.
    pub fn set(&mut self, offset: usize, value: &[u8]) {
        self.bytes_mut()[offset..offset + value.len()].copy_from_slice(value);
    }

    /// The whole block, which is aligned for any type.
    pub fn bytes_mut(&mut self) -> &mut [u8] {
        // SAFETY: lines are plain bytes with no padding, and cover `len`.
        unsafe { std::slice::from_raw_parts_mut(self.lines.as_mut_ptr().cast(), self.len) }
    }

    /// What the block's pointers hold, and each word of the parts that may hide one.
    pub(crate) fn addresses(&self, kernel: &Kernel) -> impl Iterator<Item = usize> {
        let fields = kernel.signature().fields.iter();
        let fields =
            fields.filter(|field| field.kind.is_address() || field.kind == FieldKind::Opaque);
        let bytes =
            fields.map(|field| &self.bytes()[field.offset as usize..][..field.size as usize]);
        bytes.flat_map(|bytes| bytes.as_chunks().0).copied().map(usize::from_ne_bytes)
    }

    /// The whole block.
    pub fn bytes(&self) -> &[u8] {
        // SAFETY: lines are plain bytes with no padding, and cover `len`.
        unsafe { std::slice::from_raw_parts(self.lines.as_ptr().cast(), self.len) }
    }
}

/// The index space of a launch and its local memory. Unused dimensions have size 1 and offset 0.
#[derive(Clone, Copy, Debug)]
pub struct LaunchGrid {
    /// How many dimensions the user named.
    pub dims: u32,
    /// Work-items in each dimension; never 0.
    pub global: [u64; 3],
    /// The global id of the first work-item.
    pub offset: [u64; 3],
    /// The size of a group, unless the choice is left to the device.
    pub local: Option<[u64; 3]>,
    /// The memory that the local pointer arguments need together.
    pub local_argument_bytes: u64,
}

impl LaunchGrid {
    /// The size of a group when the choice is left to `device`.
    pub fn default_local(&self, device: Device) -> [u64; 3] {
        device.backend().suggest_local_size(self.global, device.threads())
    }
}

/// A kernel that is compiled and ready to run on some arguments.
pub struct Launch<'a> {
    pub(crate) kernel: Cow<'a, Kernel>,
    pub(crate) arguments: Cow<'a, Arguments>,
    dispatch: Dispatch,
    variables: usize,
    items: f32,
    /// It may wait for another group, or for the very thread that submits it, however short it was
    /// last time.
    pub(crate) may_wait: bool,
    /// Present if it is checked.
    pub(crate) checked: Option<Box<CheckedLaunch>>,
    pub(crate) watcher: Option<Cow<'a, Watcher>>,
}

/// Whether a command is worth handing to other threads.
pub(crate) enum Cost {
    Short,
    ShortLastTime,
    Long,
}

impl<'a> Command<'a> {
    /// Plans a launch, compiling the kernel if no variant fits it yet. `borrowed` gives the size of
    /// the user's own memory at an address, where the caller knows it.
    ///
    /// # Safety
    /// The kernel is the user's code: whatever it reaches from `arguments` over `grid` must be
    /// valid until the command has ended.
    pub unsafe fn launch(
        device: Device,
        kernel: &'a Kernel,
        arguments: Cow<'a, Arguments>,
        grid: &LaunchGrid,
        borrowed: impl Fn(usize) -> Option<usize>,
    ) -> Result<Self, CompileError> {
        device.backend().plan(Order { device, kernel, arguments, grid, borrowed: &borrowed })
    }

    /// Tells a checked launch the size of each local argument, by its offset in the argument block.
    pub fn set_local_sizes(&mut self, sizes: impl Iterator<Item = (u32, u64)>) {
        if let Self::Launch(Launch { checked: Some(checked), .. }) = self {
            checked.locals = sizes.collect();
        }
    }
}

impl Order<'_, '_> {
    /// Has `plan` look at the launch as a compiler does.
    pub fn as_request<T>(&self, plan: impl FnOnce(&Request<'_>) -> T) -> T {
        let allocation = |address: u64| {
            let start = address as usize;
            let borrowed = || Some(start..start + (self.borrowed)(start)?);
            let found = allocation_holding(start).or_else(borrowed);
            found.map(|range| range.start as u64..range.end as u64)
        };
        plan(&Request {
            dims: self.grid.dims,
            global: self.grid.global,
            offset: self.grid.offset,
            local: self.grid.local,
            arguments: self.arguments.bytes(),
            local_argument_bytes: self.grid.local_argument_bytes,
            threads: self.device.compute_units(),
            cache_bytes: self.device.cache_bytes(),
            allocation: &allocation,
        })
    }
}

/// Refuses a launch that not even one thread could ever run.
fn check_scratch(needed: usize, device: Device) -> Result<(), CompileError> {
    if needed <= KEPT_BYTES || needed as u64 <= device.hardware().memory_bytes {
        return Ok(());
    }
    Err(CompileError::Device(format!(
        "a group needs {needed} bytes of private and local memory, and the device has {}",
        device.hardware().memory_bytes
    )))
}

impl<'a> Launch<'a> {
    #[inline]
    pub(crate) fn new(order: Order<'a, '_>) -> Result<Self, CompileError> {
        let usage = order.kernel.usage(order.device)?;
        let dispatch = order.as_request(|request| order.kernel.plan(request))?;
        let Order { device, kernel, arguments, grid, borrowed } = order;
        check_scratch(dispatch.scratch_bytes(), device)?;
        let checked = || {
            let (addresses, locals) = (arguments.addresses(kernel), grid.local_argument_bytes);
            Box::new(CheckedLaunch::new(addresses, locals, usage.may_wait, borrowed))
        };
        Ok(Self {
            checked: dispatch.sites().map(|_| checked()),
            dispatch,
            variables: kernel.variables_address(device)?,
            kernel: Cow::Borrowed(kernel),
            arguments,
            items: grid.global.iter().map(|&size| size as f32).product(),
            may_wait: usage.polls,
            watcher: None,
        })
    }

    pub(crate) fn into_owned(self) -> Launch<'static> {
        Launch {
            kernel: Cow::Owned(self.kernel.into_owned()),
            arguments: Cow::Owned(self.arguments.into_owned()),
            dispatch: self.dispatch,
            variables: self.variables,
            items: self.items,
            may_wait: self.may_wait,
            checked: self.checked,
            watcher: self.watcher.map(|watcher| Cow::Owned(watcher.into_owned())),
        }
    }

    /// A checked launch is one unit, since its groups must run in order.
    pub(crate) fn units(&self) -> u64 {
        if self.checked.is_some() { 1 } else { self.dispatch.groups() }
    }

    pub(crate) fn scratch_bytes(&self) -> usize {
        self.dispatch.scratch_bytes()
    }

    pub(crate) fn cost(&self) -> Cost {
        if let Some(checked) = &self.checked {
            // The host must not go on while the launch has its pages open.
            if checked.may_wait { Cost::Long } else { Cost::Short }
        } else if self.scratch_bytes() > KEPT_BYTES {
            Cost::Long
        } else if self.dispatch.work() <= SHORT_INSTRUCTIONS {
            Cost::Short
        } else if !self.may_wait
            && self.kernel.nanoseconds_per_item() * self.items < SHORT_NANOSECONDS as f32
        {
            Cost::ShortLastTime
        } else {
            Cost::Long
        }
    }

    pub(crate) fn took(&self, timing: Timing) {
        self.dispatch.took(timing);
        self.kernel.set_nanoseconds_per_item(timing.total as f32 / self.items);
    }

    pub(crate) fn run(
        &self,
        scratch: &Allocation,
        mut pieces: impl Iterator<Item = Range<u64>>,
    ) -> Result<(), Failure> {
        let services = Services::new(self.watcher.as_deref());
        match &self.checked {
            None => self.run_groups(&services, &self.arguments, scratch, pieces),
            Some(checked) => {
                let all = pieces.next().map(|_| 0..self.dispatch.groups());
                let launch = (&*self.kernel, &self.dispatch, &*self.arguments);
                checked.watch(launch, scratch, &services, |host, arguments| {
                    self.run_groups(host, arguments, scratch, all.into_iter())
                });
            }
        }
        services.finish()
    }

    fn run_groups(
        &self,
        host: &dyn Host,
        arguments: &Arguments,
        scratch: &Allocation,
        pieces: impl Iterator<Item = Range<u64>>,
    ) {
        let (arguments, variables) = (arguments.bytes().as_ptr(), self.variables as *mut u8);
        let environment = Environment { arguments, variables, host };
        // SAFETY: the dispatch was made for these arguments, the scratch memory is large enough and
        // this thread's own, and the caller of `launch` vouched for the rest.
        shielded(|| unsafe {
            self.dispatch.run(&environment, scratch.address() as *mut u8, pieces)
        });
    }
}
