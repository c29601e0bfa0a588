//! The command graph. An event is a node: it starts when all that it follows have ended.
//!
//! Chains can be millions long, so ending, awaiting and dropping events all use work lists, never
//! recursion. No lock is held while the user's code runs.

mod blockers;
mod wait;

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering};
use std::sync::{Arc, Condvar, Mutex, OnceLock, PoisonError, Weak};
use std::time::Duration;

use lockstep_check::Rank;
use smallvec::SmallVec;

use self::blockers::Blockers;
pub(crate) use self::wait::Runner;
pub use self::wait::wait;
use crate::card::{QueueStream, Route};
use crate::command::Progress;
use crate::job::Job;
use crate::pool::Pool;
use crate::{Command, Device, Failure, Keep, Use, Watcher, failure_count, fork, lock, now};
use crate::{check, is_checking};

/// How far an event has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    /// It waits for other events, for a thread or for the user.
    Pending,
    /// A thread works on it.
    Running,
    /// It has completed or failed.
    Ended(Result<(), Failure>),
}

/// When a command passed each stage, on the clock of [`now`].
#[derive(Clone, Copy, Debug, Default)]
pub struct Times {
    /// It was given to its queue.
    pub queued: u64,
    /// It began to run.
    pub started: u64,
    /// It ended.
    pub ended: u64,
}

/// A command in flight, or a condition that the user controls. Clones share one state.
#[derive(Clone)]
pub struct Event(Arc<Node>);

struct Node {
    outcome: OnceLock<Result<(), Failure>>,
    running: AtomicBool,
    blockers: Blockers,
    /// The thread that last began to wait for this event or for one after it.
    awaited_by: AtomicUsize,
    generation: u32,
    /// The address of the stream that it goes to a card in, or 0.
    stream: usize,
    /// When it was queued, if it is profiled.
    queued: Option<u64>,
    /// The first of several commands that are timed as one with this.
    timed_from: OnceLock<Event>,
    started: AtomicU64,
    ended: AtomicU64,
    /// The [`failure_count`] when it ended.
    failures_before: AtomicU64,
    /// Its place in the graph, if commands are checked.
    rank: OnceLock<Arc<Rank>>,
    links: Mutex<Links>,
    wake: Condvar,
}

type Callback = Box<dyn FnOnce(Status) + Send>;

#[derive(Default)]
struct Links {
    work: Option<Work>,
    keep: Option<Keep>,
    watcher: Option<Watcher>,
    before: SmallVec<[Weak<Node>; 1]>,
    after: SmallVec<[(Event, Edge); 1]>,
    on_start: Vec<Callback>,
    on_end: Vec<Callback>,
    /// How it will fail, because of an event that it needs.
    doom: Option<Failure>,
    has_sleepers: bool,
    /// It is in its stream, so whatever enters that stream now runs after it.
    is_sent: bool,
    /// Some thread has begun to end the event.
    claimed: bool,
}

impl Links {
    /// Notes the failure of an event that this one needs. A fault outweighs a cancellation.
    fn inherit(&mut self, failure: Failure) {
        if self.doom != Some(Failure::Dependency) {
            self.doom = Some(failure.inherited());
        }
    }
}

/// What an event does once it is ready.
pub(crate) struct Work {
    pub command: Command<'static>,
    /// The units before this one have been run.
    pub first_unit: u64,
    pub device: Device,
    pub route: Route,
    /// The buffers that must first be moved to where it runs.
    pub uses: Vec<Use>,
}

/// Why one event follows another.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Edge {
    /// It needs the other's result, so it fails if the other does.
    Needs,
    /// Its queue only orders it later.
    Order,
}

impl Event {
    /// An event that ends when [`Event::resolve`] says so.
    pub fn user() -> Self {
        Self::new(None, Links::default())
    }

    /// An event that completes when all of `events` have ended, in whatever way, and holds
    /// `keep` until then.
    pub fn after_all(events: &[Event], keep: Keep) -> Self {
        let event = Self::new(None, Links { keep: Some(keep), ..Links::default() });
        event.set_rank(is_checking().then(|| Self::rank_after(events.iter())));
        events.iter().for_each(|earlier| event.follow(earlier, Edge::Order));
        event.release();
        event
    }

    /// An event for `work`, held back until [`Event::release`].
    pub(crate) fn pending(
        work: Work,
        keep: Keep,
        watcher: Option<Watcher>,
        queued: Option<u64>,
    ) -> Self {
        Self::new(queued, Links { work: Some(work), keep: Some(keep), watcher, ..Links::default() })
    }

    /// The record of a command that has already run.
    pub(crate) fn finished(outcome: Result<(), Failure>, queued: Option<u64>) -> Self {
        let event = Self::new(queued, Links { claimed: true, ..Links::default() });
        if let Some(queued) = queued {
            event.0.started.store(queued, Ordering::Relaxed);
            event.0.ended.store(now(), Ordering::Relaxed);
        }
        event.0.outcome.get_or_init(|| outcome);
        event
    }

    fn new(queued: Option<u64>, links: Links) -> Self {
        let stream = match &links.work {
            Some(Work { route: Route::Stream(stream), .. }) => {
                Arc::<QueueStream>::as_ptr(stream) as usize
            }
            _ => 0,
        };
        Self(Arc::new(Node {
            stream,
            outcome: OnceLock::new(),
            running: AtomicBool::new(false),
            blockers: Blockers::new(),
            awaited_by: AtomicUsize::new(0),
            generation: fork::generation(),
            queued,
            timed_from: OnceLock::new(),
            started: AtomicU64::new(0),
            ended: AtomicU64::new(0),
            failures_before: AtomicU64::new(failure_count()),
            rank: OnceLock::new(),
            links: Mutex::new(links),
            wake: Condvar::new(),
        }))
    }

    /// How far the event has come.
    pub fn status(&self) -> Status {
        match self.0.outcome.get() {
            Some(&outcome) => Status::Ended(outcome),
            None if self.0.generation != fork::generation() => Status::Ended(Err(Failure::Forked)),
            None if self.0.running.load(Ordering::Relaxed) => Status::Running,
            None => Status::Pending,
        }
    }

    /// The status, for the program to see. If that is an end, it counts as having waited.
    pub fn reveal(&self) -> Status {
        let status = self.status();
        if let Status::Ended(_) = status {
            check::make_known(self.rank().into_iter());
        }
        status
    }

    /// Whether it has completed or failed, so that nothing need follow it any more. To the checker
    /// that is only so once the program has waited for it.
    pub fn has_ended(&self) -> bool {
        self.is_over()
            && (self.rank().is_none_or(Rank::is_known) || self.0.generation != fork::generation())
    }

    pub(crate) fn is_over(&self) -> bool {
        matches!(self.status(), Status::Ended(_))
    }

    fn rank(&self) -> Option<&Rank> {
        self.0.rank.get().map(|rank| &**rank)
    }

    /// The rank of a command that follows these.
    pub(crate) fn rank_after<'a>(events: impl Iterator<Item = &'a Self>) -> Arc<Rank> {
        Arc::new(Rank::after(events.filter_map(Self::rank)))
    }

    pub(crate) fn set_rank(&self, rank: Option<Arc<Rank>>) {
        if let Some(rank) = rank {
            self.0.rank.get_or_init(|| rank);
        }
    }

    /// What [`failure_count`] was when it ended.
    pub fn failures_before(&self) -> u64 {
        self.0.failures_before.load(Ordering::Relaxed)
    }

    /// The times of a profiled command that has completed.
    pub fn times(&self) -> Option<Times> {
        let queued = self.queued().filter(|_| self.status() == Status::Ended(Ok(())))?;
        let first = self.0.timed_from.get().unwrap_or(self);
        let [started, ended] = [&first.0.started, &self.0.ended].map(|t| t.load(Ordering::Relaxed));
        Some(Times { queued, started, ended })
    }

    /// When a profiled command was queued.
    pub fn queued(&self) -> Option<u64> {
        self.0.timed_from.get().unwrap_or(self).0.queued
    }

    /// Gives a profiled command the times that its device took.
    pub(crate) fn set_times(&self, started: u64, ended: u64) {
        self.0.started.store(started, Ordering::Relaxed);
        self.0.ended.store(ended, Ordering::Relaxed);
    }

    /// Counts this event's times from those of `first`, which it needs.
    pub fn time_from(&self, first: Event) {
        self.0.timed_from.get_or_init(|| first);
    }

    /// The events that this one follows directly, and that have not ended.
    pub fn waits(&self) -> Vec<Event> {
        let Some(links) = self.links_unless_ended() else { return Vec::new() };
        let earlier = links.before.iter().filter_map(Weak::upgrade).map(Event);
        earlier.filter(|event| !event.is_over()).collect()
    }

    /// What tells it from every other event that exists.
    pub fn address(&self) -> usize {
        Arc::as_ptr(&self.0) as usize
    }

    /// Turns this reference into an address, which is the same for all clones.
    pub fn into_raw(self) -> *const () {
        Arc::into_raw(self.0).cast()
    }

    /// Takes back a reference.
    ///
    /// # Safety
    /// `address` comes from [`Event::into_raw`], and each reference is dropped only once.
    pub unsafe fn from_raw(address: *const ()) -> Self {
        // SAFETY: by the caller.
        Self(unsafe { Arc::from_raw(address.cast()) })
    }

    /// Ends an event made by [`Event::user`]. Returns false if it was ended before.
    pub fn resolve(&self, outcome: Result<(), Failure>) -> bool {
        let first = !self.is_over() && !std::mem::replace(&mut lock(&self.0.links).claimed, true);
        if first {
            self.end(outcome, Runner::Waiter);
        }
        first
    }

    /// Calls `callback` once the event is running or has ended: at once if it already is or has.
    pub fn on_start(&self, callback: impl FnOnce(Status) + Send + 'static) {
        if self.status() == Status::Pending {
            let mut links = lock(&self.0.links);
            if self.status() == Status::Pending {
                return links.on_start.push(Box::new(callback));
            }
        }
        callback(self.status());
    }

    /// Calls `callback` once the event has ended: at once if it already has.
    pub fn on_end(&self, callback: impl FnOnce(Status) + Send + 'static) {
        match self.links_unless_ended() {
            Some(mut links) => links.on_end.push(Box::new(callback)),
            None => callback(self.status()),
        }
    }

    /// The event cannot end while the guard is held.
    fn links_unless_ended(&self) -> Option<std::sync::MutexGuard<'_, Links>> {
        // The first test keeps a forked child away from locks that vanished threads may hold.
        (!self.is_over()).then(|| lock(&self.0.links)).filter(|_| !self.is_over())
    }

    /// Makes this event, which is not released yet, wait for `earlier`.
    pub(crate) fn follow(&self, earlier: &Event, edge: Edge) {
        if let Some(mut links) = earlier.links_unless_ended() {
            if !(links.is_sent && earlier.0.stream == self.0.stream) {
                self.0.blockers.add();
                links.after.push((self.clone(), edge));
            }
            drop(links);
            lock(&self.0.links).before.push(Arc::downgrade(&earlier.0));
        } else if edge == Edge::Needs
            && let Status::Ended(Err(failure)) = earlier.status()
        {
            lock(&self.0.links).inherit(failure);
        }
    }

    /// Lets the event start, now that it follows all that it should.
    pub(crate) fn release(&self) {
        if self.unblock() {
            let mut ready = VecDeque::new();
            self.advance(Runner::Waiter, &mut ready);
            Self::advance_all(Runner::Waiter, ready);
        }
    }

    fn unblock(&self) -> bool {
        self.0.blockers.remove()
    }

    fn advance_all(runner: Runner, mut ready: VecDeque<Event>) {
        while let Some(event) = ready.pop_front() {
            event.advance(runner, &mut ready);
        }
    }

    /// Starts a ready event, and ends it if that is quick. Adds the events that this makes ready.
    fn advance(&self, runner: Runner, ready: &mut VecDeque<Event>) {
        let mut links = lock(&self.0.links);
        let (work, doom) = (links.work.take(), links.doom);
        drop(links);
        let outcome = match (doom, work) {
            (Some(failure), _) => Some(Err(failure)),
            (None, None) => Some(Ok(())),
            (None, Some(work)) => {
                self.dispatch(work, runner, ready).unwrap_or_else(|failure| Some(Err(failure)))
            }
        };
        if let Some(outcome) = outcome {
            self.end_alone(outcome, ready);
        }
    }

    /// Does some work and gives its outcome, or leaves it to a device. The error is the card's.
    fn dispatch(
        &self,
        Work { command, first_unit, device, route, uses }: Work,
        runner: Runner,
        ready: &mut VecDeque<Event>,
    ) -> Result<Option<Result<(), Failure>>, Failure> {
        uses.iter().try_for_each(Use::settle)?;
        match route {
            Route::Cpu => Ok(self.run_on_cpu(command, first_unit, device, runner)),
            Route::Errand(card) => {
                self.start();
                card.run_errand(|stream| command.move_bytes(stream)).map(|()| Some(Ok(())))
            }
            Route::Stream(stream) => {
                if stream.send(self, command)? {
                    self.let_lane_follow(ready);
                }
                Ok(None)
            }
        }
    }

    /// Releases the events that go into the same stream, which keeps them behind this one.
    fn let_lane_follow(&self, ready: &mut VecDeque<Event>) {
        let mut links = lock(&self.0.links);
        links.is_sent = true;
        links.after.retain(|(later, _)| {
            let follows = later.0.stream == self.0.stream;
            ready.extend((follows && later.unblock()).then(|| later.clone()));
            !follows
        });
    }

    fn run_on_cpu(
        &self,
        command: Command<'static>,
        mut first_unit: u64,
        device: Device,
        runner: Runner,
    ) -> Option<Result<(), Failure>> {
        if command.units() == 0 || first_unit == 0 && runner.may_run(self) {
            self.start();
            match command.run_if_short() {
                Progress::Ended(outcome) => return Some(outcome),
                Progress::ResumeAt(unit) => first_unit = unit,
            }
        }
        let may_block = matches!(command, Command::Host(_));
        let job = Job::new(self.clone(), command, first_unit, device);
        if may_block {
            Pool::get().host_threads.submit(job)
        } else {
            Pool::get().submit(job)
        }
        None
    }

    /// Marks the event as running, if no other thread has.
    pub(crate) fn start(&self) {
        if self.0.running.load(Ordering::Relaxed) || self.0.running.swap(true, Ordering::Relaxed) {
            return;
        }
        let callbacks = std::mem::take(&mut lock(&self.0.links).on_start);
        callbacks.into_iter().for_each(|callback| callback(Status::Running));
        if self.0.queued.is_some() {
            self.0.started.store(now(), Ordering::Relaxed);
        }
    }

    /// Ends the event, and starts or ends all that this makes ready.
    pub(crate) fn end(&self, outcome: Result<(), Failure>, runner: Runner) {
        let mut ready = VecDeque::new();
        self.end_alone(outcome, &mut ready);
        Self::advance_all(runner, ready);
    }

    fn end_alone(&self, outcome: Result<(), Failure>, ready: &mut VecDeque<Event>) {
        if self.0.queued.is_some() && self.0.ended.load(Ordering::Relaxed) == 0 {
            self.0.ended.store(now(), Ordering::Relaxed);
        }
        // Whoever sees the event end may count on the watcher having heard, and on its resources
        // having been let go.
        let mut guard = lock(&self.0.links);
        let (keep, watcher) = (guard.keep.take(), guard.watcher.take());
        drop(guard);
        if let Err(failure) = outcome {
            failure.tell(watcher.as_ref());
        }
        drop((keep, watcher));
        self.0.failures_before.store(failure_count(), Ordering::Relaxed);
        let mut guard = lock(&self.0.links);
        self.0.outcome.get_or_init(|| outcome);
        let links = std::mem::replace(&mut *guard, Links { claimed: true, ..Links::default() });
        drop(guard);
        if links.has_sleepers {
            self.0.wake.notify_all();
        }
        for callback in links.on_start.into_iter().chain(links.on_end) {
            callback(Status::Ended(outcome));
        }
        for (later, edge) in links.after {
            if let (Err(failure), Edge::Needs) = (outcome, edge) {
                lock(&later.0.links).inherit(failure);
            }
            if later.unblock() {
                ready.push_back(later);
            }
        }
    }

    /// Sleeps until it has ended, or for this long.
    pub(crate) fn linger(&self, limit: Duration) {
        if let Some(mut links) = self.links_unless_ended() {
            links.has_sleepers = true;
            drop(self.0.wake.wait_timeout_while(links, limit, |_| !self.is_over()));
        }
    }

    pub(crate) fn sleep_until_ended(&self) {
        if let Some(mut links) = self.links_unless_ended() {
            links.has_sleepers = true;
            drop(self.0.wake.wait_while(links, |_| !self.is_over()));
        }
    }
}

impl Drop for Node {
    /// Unlinks a chain that hangs on an event which was never resolved.
    fn drop(&mut self) {
        let take_after = |node: &mut Node| {
            std::mem::take(&mut node.links.get_mut().unwrap_or_else(PoisonError::into_inner).after)
        };
        let mut orphans = take_after(self);
        while let Some((event, _)) = orphans.pop() {
            if let Some(mut node) = Arc::into_inner(event.0) {
                orphans.append(&mut take_after(&mut node));
            }
        }
    }
}
