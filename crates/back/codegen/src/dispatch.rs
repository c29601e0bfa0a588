//! One launch of compiled code.

use std::ops::Range;
use std::sync::Arc;

use lockstep_check::{Call, Operands, Sites};
use lockstep_ir::Grid;
use lockstep_module::Prepared;
use lockstep_planner::{ThreadCopy, items, lay_out, suggest_local_size};
use lockstep_simd::LaunchContext;

use crate::background::Compilation;
use crate::career::{Career, Step};
use crate::facts::LaunchFacts;
use crate::spec::Code;
use crate::trial::Sample;
use crate::variant::Executable;

/// What the caller's scratch memory is aligned to.
const SCRATCH_ALIGN: usize = 128;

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
    /// The size of the last level of the cache that they share.
    pub cache_bytes: u64,
    /// The allocation that holds an address, if it is known.
    pub allocation: &'a dyn Fn(u64) -> Option<Range<u64>>,
}

impl Request<'_> {
    /// The size of its groups on a CPU, unless the kernel cannot tell.
    pub(crate) fn group(&self, kernel: &Prepared) -> Option<[u64; 3]> {
        let required = kernel.signature().required_size.map(|size| size.map(u64::from));
        let suggested = || suggest_local_size(self.global, self.threads);
        kernel.usage().groups.then(|| self.local.or(required).unwrap_or_else(suggested))
    }
}

/// What a running kernel may ask for. The parameters are addresses.
pub trait Host {
    /// Prints, and answers 0, or -1 on failure.
    fn print(&self, format: u64, arguments: u64) -> i64;
    /// An assertion failed.
    fn assert_fail(&self, report: u64);
    /// A vector of a checked kernel has come to a site. Without a monitor, all accesses are refused.
    fn check(&self, _: Call, operands: &mut Operands) {
        operands[0].fill(0);
    }
}

/// The memory and the services that a launch runs with.
pub struct Environment<'a> {
    /// The argument block that the dispatch was made for.
    pub arguments: *const u8,
    /// The program's variables.
    pub variables: *mut u8,
    /// Serves the kernel's requests.
    pub host: &'a dyn Host,
}

/// Compiled code with the index space to run it over.
pub struct Dispatch {
    source: Source,
    compilation: Option<Box<Compilation>>,
    /// Without its addresses.
    context: LaunchContext,
    /// If there are any, a copy of the argument block follows the kernel's scratch memory, and
    /// they follow that.
    copies: Vec<PlacedCopy>,
    argument_bytes: usize,
    end: usize,
}

/// A copy in one launch.
struct PlacedCopy {
    copy: ThreadCopy,
    addresses: Range<u64>,
    /// Where it lies in the scratch memory.
    at: usize,
}

/// Where a dispatch has its code from.
enum Source {
    Career(Arc<Career>),
    Trial(Arc<Executable>, Box<Sample>),
}

/// How long a launch took, in nanoseconds.
#[derive(Clone, Copy)]
pub struct Timing {
    /// All threads together.
    pub total: u64,
    /// The one that worked longest.
    pub longest: u64,
}

impl Source {
    fn executable(&self) -> &Executable {
        match self {
            Self::Trial(executable, _) => executable,
            Self::Career(career) => &career.variant.executable,
        }
    }
}

impl Dispatch {
    pub(crate) fn new(
        career: Arc<Career>,
        step: Option<Step>,
        request: &Request,
        launch: &LaunchFacts,
    ) -> Self {
        let (source, compilation) = match step {
            Some(Step::Sample(code, sample)) => (Source::Trial(code, sample.into()), None),
            Some(Step::Compile(compilation)) => (Source::Career(career), Some(compilation)),
            _ => (Source::Career(career), None),
        };
        let code = &source.executable().code;
        let context =
            lay_out(launch.grid, &code.frame, request.threads, request.local_argument_bytes);
        let mut end = context.scratch_bytes as usize;
        let mut copies = Vec::new();
        if let Some(block_bytes) = code.copies.block_bytes() {
            end = aligned(end) + block_bytes as usize;
        }
        for &record in &code.copies.records {
            let share = items(launch.grid.global).div_ceil(request.threads as u64);
            let addresses = launch.copied(record, code.copies.are_guessed, share);
            let at = aligned(end);
            end = at + (addresses.end - addresses.start) as usize;
            copies.push(PlacedCopy { copy: record.into(), addresses, at });
        }
        let argument_bytes = request.arguments.len();
        Self { source, compilation, context, copies, argument_bytes, end }
    }

    /// Work that would give later launches better code. This one does not need it.
    pub fn take_compilation(&mut self) -> Option<Box<Compilation>> {
        self.compilation.take()
    }

    /// Tells the kernel how long the launch took, which may earn it better code.
    pub fn took(&self, timing: Timing) {
        match &self.source {
            Source::Career(career) => career.took(timing.total),
            Source::Trial(_, sample) => {
                sample.report(timing.longest as f64 / items(self.context.grid.global) as f64);
            }
        }
    }

    fn code(&self) -> &Code {
        &self.source.executable().code
    }

    /// The index space, as the code sees it.
    pub fn grid(&self) -> Grid {
        self.context.grid
    }

    /// The sites of the code, if it checks itself.
    pub fn sites(&self) -> Option<&Sites> {
        self.code().sites.as_deref()
    }

    /// How many units of work there are.
    pub fn groups(&self) -> u64 {
        items(self.context.grid.groups())
    }

    /// The scratch memory that each thread needs.
    pub fn scratch_bytes(&self) -> usize {
        self.end + self.code().frame.align as usize - SCRATCH_ALIGN
    }

    /// Roughly the instructions in all; `u64::MAX` if that depends on loops.
    pub fn work(&self) -> u64 {
        let [x, y, z] = self.context.grid.local;
        let vectors = items([x.div_ceil(self.code().frame.lanes), y, z]);
        self.code().work.map_or(u64::MAX, |work| items([work, vectors, self.groups()]))
    }

    /// Runs some of the units on this thread.
    ///
    /// # Safety
    /// `scratch` is aligned to 128 bytes, has [`Self::scratch_bytes`] and is this thread's own. The
    /// environment is that of the request, and all that the kernel reaches from it is valid.
    pub unsafe fn run(
        &self,
        environment: &Environment,
        scratch: *mut u8,
        pieces: impl Iterator<Item = Range<u64>>,
    ) {
        let scratch = scratch.wrapping_add(scratch.align_offset(self.code().frame.align as usize));
        let mut arguments = environment.arguments;
        if !self.copies.is_empty() {
            // SAFETY: the scratch memory has room for the arguments and for each copy.
            unsafe {
                let own = scratch.add(aligned(self.context.scratch_bytes as usize));
                own.copy_from_nonoverlapping(arguments, self.argument_bytes);
                for PlacedCopy { copy, addresses, at } in &self.copies {
                    copy.begin(own, scratch.add(*at), addresses.clone());
                }
                arguments = own;
            }
        }
        let mut context = LaunchContext {
            arguments: arguments as u64,
            variables: environment.variables as u64,
            host: serve as *const () as u64,
            host_state: std::ptr::from_ref(environment) as u64,
            ..self.context
        };
        type Entry = unsafe extern "C" fn(&LaunchContext, *mut u8, u64, u64);
        // SAFETY: the address is that of a group function, which its source keeps loaded. The
        // scratch size has room for the alignment, and the caller vouches for the rest.
        unsafe {
            let entry =
                std::mem::transmute::<usize, Entry>(self.source.executable().loaded.address());
            for groups in pieces.filter(|groups| !groups.is_empty()) {
                entry(&context, scratch, groups.start, groups.end);
                context.is_fresh = 0;
            }
            self.copies.iter().for_each(|placed| placed.copy.merge(arguments));
        }
    }
}

fn aligned(offset: usize) -> usize {
    offset.next_multiple_of(SCRATCH_ALIGN)
}

/// See [`LaunchContext::host`].
///
/// # Safety
/// For a check, `operands` is the staging area of the calling thread.
unsafe extern "C" fn serve(
    environment: &Environment,
    service: u64,
    first: u64,
    second: u64,
    group: u64,
    operands: *mut Operands,
) -> i64 {
    match service {
        0 => return environment.host.print(first, second),
        1 => environment.host.assert_fail(first),
        _ => {
            let call = Call {
                site: first as u32 as usize,
                group,
                first: (first >> 32) as u32,
                lanes: second,
            };
            // SAFETY: by the caller.
            environment.host.check(call, unsafe { &mut *operands });
        }
    }
    0
}
