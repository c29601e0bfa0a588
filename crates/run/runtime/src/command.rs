//! The kinds of work, behind one view: a number of units that threads can run in any grouping.

use std::any::Any;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Mutex;

use lockstep_codegen::Timing;

use crate::check::CheckedTransfer;
use crate::launch::Cost;
use crate::scratch::Scratch;
use crate::stepping::SteppedLaunch;
use crate::{CardLaunch, Failure, Fill, Launch, Queue, Status, Submission, Transfer};
use crate::{lock, now};

/// Work that takes less than this is cheaper to do than to hand to other threads.
pub(crate) const SHORT_NANOSECONDS: u64 = 8_000;
/// What one core copies in about that time.
const SHORT_BYTES: usize = 128 << 10;

/// Whatever must stay alive while a command is pending. It is dropped before the command's event ends.
pub type Keep = Box<dyn Any + Send>;

type HostFunction = Box<dyn FnOnce() + Send>;

/// Something for a device to do. It borrows what it can, in case it runs on the caller.
#[allow(clippy::large_enum_variant, reason = "a short launch must not allocate")]
pub enum Command<'a> {
    /// Nothing: only its place in the graph matters.
    Marker,
    /// A copy.
    Transfer(Transfer),
    /// A fill.
    Fill(Fill),
    /// What a queue makes of a copy or a fill, if commands are checked.
    Checked(Box<CheckedTransfer>),
    /// A launch on the CPU.
    Launch(Launch<'a>),
    /// A launch on the CPU, for a debugger.
    Stepped(Box<SteppedLaunch>),
    /// A launch on a card.
    OnCard(Box<CardLaunch>),
    /// A call of the user's code; see [`Command::host`].
    Host(Mutex<Option<HostFunction>>),
}

/// How far [`Command::run_if_short`] came.
pub(crate) enum Progress {
    Ended(Result<(), Failure>),
    /// The units from this one on are still to be run.
    ResumeAt(u64),
}

impl Command<'_> {
    /// Calls `function`, never from within the call that submits it.
    pub fn host(function: impl FnOnce() + Send + 'static) -> Self {
        Self::Host(Mutex::new(Some(Box::new(function))))
    }

    /// Does a copy or a fill before it returns, outside any queue, on as many threads as pay.
    pub fn run_now(self) -> Result<(), Failure> {
        let queue = Queue::own();
        let event = queue.submit(self, Submission::default(), || Box::new(()));
        queue.finish();
        match event.map(|event| event.status()) {
            Some(Status::Ended(outcome)) => outcome,
            _ => Ok(()),
        }
    }

    /// Starts the command outside any queue, and leaves it to run.
    pub(crate) fn detach(self) {
        let queue = Queue::own();
        queue.submit(self, Submission::default(), || Box::new(()));
    }

    /// Adds the addresses that it is given to a list.
    pub fn list_addresses(&self, list: &mut impl Extend<usize>) {
        match self {
            Self::Marker | Self::Host(_) | Self::Checked(_) => {}
            Self::Transfer(copy) => list.extend([copy.from.address, copy.to.address]),
            Self::Fill(fill) => list.extend([fill.address]),
            Self::Launch(launch) => list.extend(launch.arguments.addresses(&launch.kernel)),
            Self::Stepped(launch) => list.extend(launch.arguments.addresses(&launch.kernel)),
            Self::OnCard(launch) => list.extend(launch.arguments.addresses(&launch.kernel)),
        }
    }

    /// Whether it is a kernel that may wait for the host, for another kernel or for its own groups.
    pub fn may_wait(&self) -> bool {
        match self {
            Self::Launch(launch) => launch.may_wait,
            Self::Stepped(launch) => launch.may_wait,
            Self::OnCard(launch) => launch.may_wait,
            _ => false,
        }
    }

    pub(crate) fn into_owned(self) -> Command<'static> {
        match self {
            Self::Marker => Command::Marker,
            Self::Transfer(transfer) => Command::Transfer(transfer),
            Self::Fill(fill) => Command::Fill(fill),
            Self::Checked(transfer) => Command::Checked(transfer),
            Self::Launch(launch) => Command::Launch(launch.into_owned()),
            Self::Stepped(launch) => Command::Stepped(launch),
            Self::OnCard(launch) => Command::OnCard(launch),
            Self::Host(function) => Command::Host(function),
        }
    }

    pub(crate) fn units(&self) -> u64 {
        match self {
            Self::Marker => 0,
            Self::Transfer(transfer) => transfer.units(),
            Self::Fill(fill) => fill.units(),
            Self::Launch(launch) => launch.units(),
            Self::Checked(_) | Self::Stepped(_) | Self::OnCard(_) | Self::Host(_) => 1,
        }
    }

    fn cost(&self) -> Cost {
        match self {
            Self::Marker | Self::Checked(_) => Cost::Short,
            Self::Transfer(transfer) if transfer.bytes() <= SHORT_BYTES => Cost::Short,
            Self::Fill(fill) if fill.bytes() <= SHORT_BYTES => Cost::Short,
            Self::Launch(launch) => launch.cost(),
            // On the caller's thread, a backtrace leads to the line that submitted it.
            Self::Stepped(launch) if !launch.may_wait => Cost::Short,
            _ => Cost::Long,
        }
    }

    /// The memory that this thread needs to [`run`](Self::run) any of the units.
    pub(crate) fn scratch(&self, is_wanted: impl Fn() -> bool) -> Result<Option<Scratch>, Failure> {
        let Self::Launch(launch) = self else { return Ok(None) };
        Scratch::take(launch.scratch_bytes(), is_wanted).map(Some)
    }

    /// Runs the given units on this thread. After a failure it skips the rest, but still takes them.
    pub(crate) fn run(
        &self,
        scratch: Result<Option<Scratch>, Failure>,
        mut pieces: impl Iterator<Item = Range<u64>>,
    ) -> Result<(), Failure> {
        let run = AssertUnwindSafe(|| {
            match self {
                Self::Marker => {}
                Self::Transfer(transfer) => pieces.by_ref().for_each(|piece| transfer.run(piece)),
                Self::Fill(fill) => pieces.by_ref().for_each(|piece| fill.run(piece)),
                Self::Checked(transfer) => pieces.by_ref().for_each(|_| transfer.run()),
                Self::Launch(launch) => {
                    let scratch = scratch?.ok_or(Failure::Internal)?;
                    return launch.run(scratch.block(), &mut pieces);
                }
                Self::Stepped(launch) => return pieces.by_ref().try_for_each(|_| launch.run()),
                Self::OnCard(_) => return Err(Failure::Internal),
                Self::Host(function) => {
                    let function = pieces.next().and_then(|_| lock(function).take());
                    function.into_iter().for_each(|function| function());
                }
            }
            Ok(())
        });
        let outcome = catch_unwind(run).unwrap_or(Err(Failure::Internal));
        pieces.for_each(drop);
        outcome
    }

    /// Runs the command on this thread if it should be short, and stops if it turns out not to be.
    pub(crate) fn run_if_short(&self) -> Progress {
        let units = self.units();
        let run = |piece| self.run(self.scratch(|| true), std::iter::once(piece));
        match self.cost() {
            _ if units == 0 => Progress::Ended(Ok(())),
            Cost::Short => Progress::Ended(run(0..units)),
            Cost::Long => Progress::ResumeAt(0),
            Cost::ShortLastTime => {
                // A loop's trip count may have grown since, so time a sample before doing it all.
                let (start, sample) = (now(), units.div_ceil(16));
                let mut outcome = run(0..sample);
                if outcome.is_ok() && sample < units {
                    if now() - start > SHORT_NANOSECONDS {
                        return Progress::ResumeAt(sample);
                    }
                    outcome = run(sample..units);
                }
                let total = now() - start;
                self.took(Timing { total, longest: total });
                Progress::Ended(outcome)
            }
        }
    }

    /// Records how long the whole command took.
    pub(crate) fn took(&self, timing: Timing) {
        if let Self::Launch(launch) = self {
            launch.took(timing);
        }
    }
}
