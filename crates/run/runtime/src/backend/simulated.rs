//! Cards that the CPU plays, so that moves of buffers, several devices and faults can be tested anywhere.
//!
//! Each has memory of its own and a GPU's limits, and a thread for each stream. As with NVIDIA's, a
//! kernel's trap makes it refuse all later work.

use std::ops::Range;
use std::sync::atomic::{self, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, OnceLock, mpsc};

use lockstep_codegen::gpu::{self, GpuKernel, GpuTarget, Lack};
use lockstep_codegen::{Error, Settings};
use lockstep_module::{Prepared, Signature};

use super::cpu::Cpu;
use super::{Backend, Block, CardBackend, CardLaunch, Limits, LoadedLaunch, Mark, Order, Stream};
use super::{nvidia, own};
use crate::launch::Cost;
use crate::pool::spawn;
use crate::{Arguments, Command, CompileError, Device, Failure, Fill, Hardware, Kernel, Launch};
use crate::{MemoryKind, Transfer, lock, now};

/// What new memory holds, so that a missing move shows.
const GARBAGE: u8 = 0xd7;

pub struct Simulated {
    hardware: Hardware,
    fault: OnceLock<Failure>,
}

type Work = Box<dyn FnOnce() + Send>;

struct SimulatedStream {
    card: &'static Simulated,
    line: mpsc::Sender<Work>,
    /// Each piece of work has a clone.
    pending: Arc<()>,
}

struct SimulatedMark {
    card: &'static Simulated,
    /// When it was reached, or 0.
    time: Arc<AtomicU64>,
}

struct SimulatedLaunch {
    launch: Mutex<Option<Launch<'static>>>,
    failure: Arc<OnceLock<Failure>>,
    is_small: bool,
}

/// What it has the abilities of. `LOCKSTEP_DUMP` also gets the code for that, which does not run.
fn target() -> GpuTarget {
    GpuTarget::for_capability(90)
}

impl Simulated {
    pub fn new(number: usize) -> Self {
        let name = format!("Simulated GPU {number}");
        let hardware = Hardware { name, model: 0, ..*Cpu.hardware() };
        Self { hardware, fault: OnceLock::new() }
    }

    fn check(&self) -> Result<(), Failure> {
        self.fault.get().copied().map_or(Ok(()), Err)
    }
}

impl Backend for Simulated {
    fn limits(&self) -> &Limits {
        &nvidia::LIMITS
    }

    fn hardware(&self) -> &Hardware {
        &self.hardware
    }

    fn code_name(&self) -> String {
        Cpu.code_name()
    }

    fn compute_units(&self, threads: usize) -> usize {
        threads
    }

    fn vector_bytes(&self) -> u32 {
        4
    }

    fn free_bytes(&self) -> Option<u64> {
        Cpu.free_bytes()
    }

    fn max_allocation(&self) -> u64 {
        Cpu.max_allocation() / 2
    }

    fn lack(&self, signature: &Signature) -> Option<Lack> {
        gpu::lack(signature, &target())
    }

    fn suggest_local_size(&self, global: [u64; 3], _: usize) -> [u64; 3] {
        gpu::suggest_local_size(global)
    }

    fn prepare<'a>(
        &'static self,
        device: Device,
        kernel: &'a Kernel,
    ) -> Result<&'a Prepared, Error> {
        Cpu.prepare(device, kernel)
    }

    fn plan<'a>(&'static self, order: Order<'a, '_>) -> Result<Command<'a>, CompileError> {
        let (kernel, arguments) = (order.kernel.clone(), Arguments::clone(&order.arguments));
        if let Some(lack) = self.lack(kernel.signature()) {
            let refusal = Error::NotOnGpu { kernel: kernel.signature().name.clone(), lack };
            return Err(CompileError::Device(refusal.to_string()));
        }
        if Settings::from_environment().is_ok_and(|settings| settings.dump.is_some()) {
            let variants = kernel.for_card(order.device, |program, index| {
                GpuKernel::new(Arc::clone(program), index, target(), Arc::new(|_, _| Ok(())))
            });
            kernel
                .compile_variant(|| order.as_request(|request| variants.plan(request).map(drop)))?;
        }
        let mut grid = *order.grid;
        // The CPU might choose a larger group than this device has.
        if kernel.usage(order.device)?.groups && kernel.signature().required_size.is_none() {
            grid.local = grid.local.or(Some(grid.default_local(order.device)));
        }
        let launch = Launch::new(Order { grid: &grid, ..order })?.into_owned();
        let (may_wait, is_small) = (launch.may_wait, matches!(launch.cost(), Cost::Short));
        let loaded = Box::new(SimulatedLaunch {
            launch: Mutex::new(Some(launch)),
            failure: Arc::default(),
            is_small,
        });
        Ok(Command::OnCard(Box::new(CardLaunch { loaded, kernel, arguments, may_wait })))
    }
}

impl CardBackend for Simulated {
    fn allocate(&'static self, _: MemoryKind, size: usize) -> Result<(usize, Block), Failure> {
        self.check()?;
        let mut bytes = Vec::new();
        if size as u64 > self.hardware.memory_bytes || bytes.try_reserve_exact(size).is_err() {
            return Err(Failure::OutOfMemory);
        }
        bytes.resize(size, GARBAGE);
        Ok((bytes.as_mut_ptr() as usize, Box::new(bytes)))
    }

    fn open_stream(&'static self) -> Result<Box<dyn Stream>, Failure> {
        self.check()?;
        let (line, work) = mpsc::channel::<Work>();
        let has_thread = spawn("lockstep-card".into(), || work.into_iter().for_each(|it| it()));
        if has_thread {
            Ok(Box::new(SimulatedStream { card: self, line, pending: Arc::default() }))
        } else {
            Err(Failure::OutOfMemory)
        }
    }
}

impl SimulatedStream {
    /// After a fault, what is still in line is skipped.
    fn push(&self, work: impl FnOnce() + Send + 'static) -> Result<(), Failure> {
        let card = self.card;
        card.check()?;
        let pending = Arc::clone(&self.pending);
        let unless_faulty = move || {
            if card.check().is_ok() {
                work();
            }
            drop(pending);
        };
        self.line.send(Box::new(unless_faulty)).map_err(|_| Failure::Internal)
    }
}

impl Stream for SimulatedStream {
    fn copy(&self, transfer: &Transfer) -> Result<(), Failure> {
        let transfer = transfer.clone();
        self.push(move || transfer.run(0..transfer.units()))
    }

    fn fill(&self, fill: &Fill) -> Result<(), Failure> {
        let fill = fill.clone();
        self.push(move || fill.run(0..fill.units()))
    }

    fn prefetch(&self, _: Range<usize>) -> Result<(), Failure> {
        self.card.check()
    }

    fn mark(&self, _: bool) -> Result<Box<dyn Mark>, Failure> {
        let mark = SimulatedMark { card: self.card, time: Arc::default() };
        self.move_mark(&mark)?;
        Ok(Box::new(mark))
    }

    fn move_mark(&self, mark: &dyn Mark) -> Result<(), Failure> {
        let time = Arc::clone(&own::<SimulatedMark>(mark)?.time);
        time.store(0, Ordering::Relaxed);
        self.push(move || time.store(now(), Ordering::Release))
    }

    fn is_idle(&self) -> Result<bool, Failure> {
        let is_idle = Arc::strong_count(&self.pending) == 1;
        atomic::fence(Ordering::Acquire);
        self.card.check().map(|()| is_idle)
    }

    fn finish(&self) -> Result<(), Failure> {
        // The sender is dropped when its turn comes, whether it is skipped or not.
        let (sender, receiver) = mpsc::channel::<()>();
        self.push(move || drop(sender))?;
        let _ = receiver.recv();
        self.card.check()
    }
}

impl Mark for SimulatedMark {
    fn is_reached(&self) -> Result<bool, Failure> {
        let is_reached = self.time.load(Ordering::Acquire) != 0;
        if is_reached { Ok(true) } else { self.card.check().map(|()| false) }
    }

    fn since(&self, earlier: &dyn Mark) -> Option<u64> {
        let [start, end] =
            [own::<Self>(earlier).ok()?, self].map(|it| it.time.load(Ordering::Relaxed));
        end.checked_sub(start)
    }
}

impl LoadedLaunch for SimulatedLaunch {
    fn start(&self, stream: &dyn Stream, _: &Arguments) -> Result<(), Failure> {
        let stream: &SimulatedStream = own(stream)?;
        let launch = lock(&self.launch).take().ok_or(Failure::Internal)?;
        let (card, failure) = (stream.card, Arc::clone(&self.failure));
        stream.push(move || match Command::Launch(launch).run_now() {
            Ok(()) => {}
            Err(Failure::Trap) => _ = card.fault.set(Failure::Card("a kernel made it fault")),
            Err(other) => _ = failure.set(other),
        })
    }

    fn is_brief(&self) -> bool {
        self.is_small
    }

    fn finish(&self) -> Result<(), Failure> {
        self.failure.get().copied().map_or(Ok(()), Err)
    }
}
