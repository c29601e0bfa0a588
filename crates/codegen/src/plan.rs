//! One launch of compiled code.

use std::ops::Range;
use std::sync::Arc;

use lockstep_ir::Grid;
use lockstep_llvm::jit::Loaded;
use lockstep_simd::{Context, Frame, Scratch};

use crate::shape::items;

/// What the caller's scratch memory is aligned to.
const SCRATCH_ALIGN: u64 = 128;

/// A launch that is wanted. Unused dimensions have size 1 and offset 0.
pub struct Request<'a> {
    /// How many dimensions the user named.
    pub dims: u32,
    /// Work-items in each dimension; never 0.
    pub global: [u64; 3],
    /// The global id of the first work-item.
    pub offset: [u64; 3],
    /// The size of a group, unless the choice is left to the device.
    pub local: Option<[u64; 3]>,
    /// The argument block.
    pub arguments: &'a [u8],
    /// The memory that the local pointer arguments need together.
    pub local_argument_bytes: u64,
    /// How many threads will share the work.
    pub threads: usize,
    /// The size of the allocation that holds an address, if it is known.
    pub allocation_size: &'a dyn Fn(u64) -> Option<u64>,
}

/// What a running kernel may ask for. The parameters are addresses.
pub trait Host {
    /// Prints, and answers 0, or -1 on failure.
    fn print(&self, format: u64, arguments: u64) -> i64;
    /// An assertion failed.
    fn assert_fail(&self, report: u64);
}

/// The memory and the services that a launch runs with.
pub struct Environment<'a> {
    /// The argument block that the plan was made for.
    pub arguments: *const u8,
    /// The program's variables.
    pub variables: *mut u8,
    /// Serves the kernel's requests.
    pub host: &'a (dyn Host + Sync),
}

/// A group function that is ready to run.
pub(crate) struct Code {
    pub loaded: Loaded,
    pub frame: Frame,
    pub tile: [u32; 2],
    pub lanes: u32,
    pub work: Option<u64>,
}

/// Compiled code with the index space to run it over.
pub struct Plan {
    code: Arc<Code>,
    grid: Grid,
    scratch: Scratch,
}

impl Plan {
    pub(crate) fn new(code: Arc<Code>, request: &Request, local: [u64; 3]) -> Self {
        let &Request { global, offset, dims, .. } = request;
        Self {
            grid: Grid { global, local, offset, dims: dims.into() },
            scratch: code.frame.scratch(local, request.local_argument_bytes),
            code,
        }
    }

    /// How many units of work there are.
    pub fn groups(&self) -> u64 {
        items(self.grid.groups())
    }

    /// The scratch memory that each thread needs.
    pub fn scratch_bytes(&self) -> usize {
        (self.scratch.bytes + self.code.frame.align - SCRATCH_ALIGN) as usize
    }

    /// Roughly the instructions in all; `u64::MAX` if that depends on loops.
    pub fn work(&self) -> u64 {
        let [x, y, z] = self.grid.local;
        let vectors = items([x.div_ceil(self.code.lanes.into()), y, z]);
        self.code.work.map_or(u64::MAX, |work| items([work, vectors, self.groups()]))
    }

    /// Runs some of the units on this thread.
    ///
    /// # Safety
    /// `scratch` is aligned to 128 bytes, has [`Self::scratch_bytes`] and is this thread's own. The
    /// environment is that of the request, and all that the kernel reaches from it is valid.
    pub unsafe fn run(&self, environment: &Environment, scratch: *mut u8, groups: Range<u64>) {
        if groups.is_empty() {
            return;
        }
        let context = Context {
            grid: self.grid,
            arguments: environment.arguments as u64,
            variables: environment.variables as u64,
            scratch: self.scratch,
            host: serve as *const () as u64,
            host_state: std::ptr::from_ref(environment) as u64,
        };
        type Entry = unsafe extern "C" fn(&Context, *mut u8, u64, u64);
        // SAFETY: the address is that of a group function, which `self.code` keeps loaded. The
        // scratch size has room for the alignment, and the caller vouches for the rest.
        unsafe {
            let entry = std::mem::transmute::<usize, Entry>(self.code.loaded.address());
            let scratch = scratch.add(scratch.align_offset(self.code.frame.align as usize));
            entry(&context, scratch, groups.start, groups.end);
        }
    }
}

extern "C" fn serve(environment: &Environment, service: u64, first: u64, second: u64) -> i64 {
    if service == 0 {
        return environment.host.print(first, second);
    }
    environment.host.assert_fail(first);
    0
}
