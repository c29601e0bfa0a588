//! The threads that run jobs: one *worker* for each core, so that no more threads compute than fit.
//!
//! Every worker but the first is a thread that spins briefly between jobs and then sleeps. The first
//! is the user's own thread, which usually waits right after it submits: working saves it a sleep and
//! a wake-up. If no thread comes within a [`TICK`], the *spare worker* stands in for it.
//!
//! A job for all workers is also put in each one's *inbox*, so that they need not take turns at the
//! pool's lock.
//!
//! A waiting thread helps only with jobs that its wait depends on. Any other job might be spinning
//! on a flag that this very thread is going to set.

mod news;

use std::cell::Cell;
use std::collections::VecDeque;
use std::sync::atomic::{AtomicPtr, AtomicUsize, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use self::news::News;
use crate::compiler_thread::CompilerThread;
use crate::event::Runner;
use crate::host_threads::HostThreads;
use crate::job::Job;
use crate::relief::Relief;
use crate::scratch::Lender;
use crate::{Device, Event, Status, affinity, fork, lock, nodes};

/// How long an idle thread spins before it sleeps: a few times what waking it would cost.
const SPIN: Duration = Duration::from_micros(200);
/// After this much spinning it also yields, in case the thread that it waits for needs its core.
const YIELD_AFTER: Duration = Duration::from_micros(20);
/// How often the spare worker looks for the first worker while jobs keep coming.
const TICK: Duration = Duration::from_millis(1);
/// After this many ticks with no new job, it sleeps until it is called.
const QUIET_TICKS: u32 = 4;
/// How far into the list of jobs a waiting thread looks for one of its own.
const SEARCH_DEPTH: usize = 64;
/// For the user's callbacks and host functions. Kernels have a stack of their own.
const STACK_BYTES: usize = 8 << 20;

thread_local! {
    static WORKER: Cell<Option<usize>> = const { Cell::new(None) };
}

pub(crate) struct Pool {
    workers: usize,
    generation: u32,
    state: Mutex<State>,
    news: News,
    unfinished: AtomicUsize,
    /// For each worker but the first.
    inboxes: Box<[Inbox]>,
    wake_worker: Condvar,
    wake_spare_worker: Condvar,
    pub host_threads: HostThreads,
    pub compiler_thread: CompilerThread,
    pub lender: Lender,
    relief: Relief,
}

#[derive(Default)]
struct State {
    /// The jobs that can use another thread, oldest first.
    open: VecDeque<Opening>,
    sleeping_workers: usize,
    sleeping_waiters: usize,
    has_first_worker: bool,
    spare_is_dormant: bool,
}

#[derive(Default)]
#[repr(align(128))]
struct Inbox(Mutex<Option<Arc<Job>>>);

struct Opening {
    job: Arc<Job>,
    joined: usize,
}

impl State {
    fn needs_spare_worker(&self) -> bool {
        !self.has_first_worker && !self.open.is_empty()
    }

    /// Whether a core is known to be free, so that waiting for the next tick would be a loss.
    fn needs_spare_worker_now(&self) -> bool {
        self.needs_spare_worker() && self.sleeping_waiters > 0
    }
}

impl Pool {
    /// This process's pool, started at first use.
    pub fn get() -> &'static Self {
        static POOL: AtomicPtr<Pool> = AtomicPtr::new(std::ptr::null_mut());
        loop {
            let current = POOL.load(Ordering::Acquire);
            // SAFETY: the pointer is null or a leaked pool.
            match unsafe { current.as_ref() } {
                Some(pool) if pool.generation == fork::generation() => return pool,
                _ => {}
            }
            fork::watch();
            let pool: &'static Self = Box::leak(Box::new(Self::new()));
            let new = std::ptr::from_ref(pool).cast_mut();
            if POOL.compare_exchange(current, new, Ordering::AcqRel, Ordering::Acquire).is_ok() {
                pool.start_threads();
            }
        }
    }

    fn new() -> Self {
        let workers = Device::cpu().threads();
        Self {
            workers,
            news: News::default(),
            inboxes: (1..workers).map(|_| Inbox::default()).collect(),
            generation: fork::generation(),
            state: Mutex::default(),
            unfinished: AtomicUsize::new(0),
            wake_worker: Condvar::new(),
            wake_spare_worker: Condvar::new(),
            host_threads: HostThreads::default(),
            compiler_thread: CompilerThread::default(),
            lender: Lender::default(),
            relief: Relief::default(),
        }
    }

    fn start_threads(&'static self) {
        let homes = nodes::homes(self.workers);
        for worker in 0..self.workers {
            let home = homes.get(worker).map_or(affinity::of_process(), Vec::as_slice);
            // If the system refuses a thread, the others take its shares.
            spawn_on(home, format!("lockstep-{worker}"), move || match worker {
                0 => self.be_spare_worker(),
                _ => self.be_worker(worker),
            });
        }
    }

    /// Offers a job to the threads.
    pub fn submit(&'static self, job: Job) {
        let (width, job) = (job.width(), Arc::new(job));
        if job.may_wait() {
            self.relief.watch(&job);
        }
        self.unfinished.fetch_add(1, Ordering::Relaxed);
        // The end of a job may release the user's objects, which must not happen under the lock.
        let mut stale = Vec::new();
        let mut state = lock(&self.state);
        // Behind other jobs, it has to wait for its turn.
        let is_next = state.open.is_empty() && self.keeps_shares(&job);
        for Inbox(inbox) in self.inboxes.iter().filter(|_| is_next) {
            stale.extend(lock(inbox).replace(Arc::clone(&job)));
        }
        state.open.push_back(Opening { job, joined: 0 });
        self.news.set_has_openings(true);
        let sleeping = state.sleeping_workers;
        self.call_spare_worker(state);
        self.news.announce();
        if width < sleeping {
            (0..width).for_each(|_| self.wake_worker.notify_one());
        } else if sleeping > 0 {
            self.wake_worker.notify_all();
        }
    }

    /// Returns when `event` has ended, working meanwhile on the jobs that this thread awaits.
    pub fn help_until(&self, event: &Event) {
        let is_first_worker = WORKER.get().is_none() && {
            let was_taken = std::mem::replace(&mut lock(&self.state).has_first_worker, true);
            !was_taken
        };
        if is_first_worker {
            WORKER.set(Some(0));
        }
        if let Some(worker) = WORKER.get() {
            self.work_until(worker, Runner::Waiter, || event.is_over());
        }
        if is_first_worker {
            WORKER.set(None);
        }
        let sleeps = !event.is_over();
        let mut state = lock(&self.state);
        state.has_first_worker &= !is_first_worker;
        state.sleeping_waiters += usize::from(sleeps);
        self.call_spare_worker(state);
        if sleeps {
            event.sleep_until_ended();
            lock(&self.state).sleeping_waiters -= 1;
        }
    }

    fn call_spare_worker(&self, mut state: MutexGuard<'_, State>) {
        if state.needs_spare_worker_now() || state.needs_spare_worker() && state.spare_is_dormant {
            state.spare_is_dormant = false;
            drop(state);
            self.wake_spare_worker.notify_one();
        }
    }

    fn be_worker(&self, worker: usize) {
        WORKER.set(Some(worker));
        loop {
            self.work_until(worker, Runner::Pool, || false);
            let mut state = lock(&self.state);
            if state.open.is_empty() && lock(&self.inboxes[worker - 1].0).is_none() {
                state.sleeping_workers += 1;
                state = self.wake_worker.wait(state).unwrap_or_else(PoisonError::into_inner);
                state.sleeping_workers -= 1;
            }
        }
    }

    fn be_spare_worker(&self) {
        WORKER.set(Some(0));
        let mut quiet_ticks = 0;
        let mut state = lock(&self.state);
        loop {
            if quiet_ticks >= QUIET_TICKS {
                state.spare_is_dormant = true;
                let woken = self.wake_spare_worker.wait_while(state, |s| s.spare_is_dormant);
                state = woken.unwrap_or_else(PoisonError::into_inner);
                quiet_ticks = 0;
            }
            let seen = self.news.submissions();
            if !state.needs_spare_worker_now() {
                let woken = self.wake_spare_worker.wait_timeout(state, TICK);
                state = woken.unwrap_or_else(PoisonError::into_inner).0;
            }
            let quiet = seen == self.news.submissions();
            quiet_ticks = if quiet { quiet_ticks + 1 } else { 0 };
            if state.needs_spare_worker() {
                state.has_first_worker = true;
                drop(state);
                // It leaves as soon as all is done, since the user's thread then needs the core.
                self.work_until(0, Runner::Pool, || self.unfinished.load(Ordering::Relaxed) == 0);
                state = lock(&self.state);
                state.has_first_worker = false;
                quiet_ticks = 0;
            }
        }
    }

    /// Runs jobs until `done`, or until none has come for a [`SPIN`].
    fn work_until(&self, worker: usize, runner: Runner, done: impl Fn() -> bool) {
        while !done() {
            let seen = self.news.submissions();
            if let Some((job, share)) = self.join(worker, runner) {
                self.work_on(&job, share, runner);
            } else if !spin_until(|| done() || self.news.submissions() != seen) {
                return;
            }
        }
    }

    /// A job for every worker gives each the same share every time. Other jobs take threads as they
    /// come, so that share 0 is worked on even while the first worker is busy with something else.
    fn keeps_shares(&self, job: &Job) -> bool {
        job.width() == self.workers && !job.may_wait()
    }

    /// Picks a job and the share of it to start on.
    fn join(&self, worker: usize, runner: Runner) -> Option<(Arc<Job>, usize)> {
        if worker > 0
            && matches!(runner, Runner::Pool)
            && let Some(job) = lock(&self.inboxes[worker - 1].0).take()
        {
            return Some((job, worker));
        }
        if !self.news.has_openings() {
            return None;
        }
        let mut state = lock(&self.state);
        let mut candidates = state.open.iter().take(SEARCH_DEPTH);
        let index = candidates.position(|opening| runner.may_run(&opening.job.event))?;
        let opening = &mut state.open[index];
        let job = Arc::clone(&opening.job);
        let share = if self.keeps_shares(&job) { worker } else { opening.joined };
        opening.joined += 1;
        if opening.joined == job.width() {
            self.remove(&mut state, index);
        }
        Some((job, share))
    }

    fn remove(&self, state: &mut State, index: usize) {
        if let Some(opening) = state.open.remove(index) {
            opening.job.close();
        }
        self.news.set_has_openings(!state.open.is_empty());
    }

    /// The oldest job that no thread has come to.
    pub fn first_unstarted(&self) -> Option<Arc<Job>> {
        let state = lock(&self.state);
        let mut jobs = state.open.iter().map(|opening| &opening.job);
        jobs.find(|job| job.event.status() == Status::Pending).cloned()
    }

    pub fn work_on(&self, job: &Arc<Job>, share: usize, runner: Runner) {
        let outcome = job.work(share);
        if job.close() {
            let mut state = lock(&self.state);
            let index = state.open.iter().position(|opening| Arc::ptr_eq(&opening.job, job));
            index.into_iter().for_each(|index| self.remove(&mut state, index));
        }
        if let Some(outcome) = outcome {
            job.event.end(outcome, runner);
            self.unfinished.fetch_sub(1, Ordering::Relaxed);
        }
    }
}

/// Whether `ready` came true within a [`SPIN`].
fn spin_until(ready: impl Fn() -> bool) -> bool {
    let start = Instant::now();
    loop {
        for _ in 0..32 {
            if ready() {
                return true;
            }
            std::hint::spin_loop();
        }
        match start.elapsed() {
            spent if spent > SPIN => return false,
            spent if spent > YIELD_AFTER => std::thread::yield_now(),
            _ => {}
        }
    }
}

/// Starts a thread, if the system allows. It may use all of the process's processors, and leaves the
/// process's signals to other threads.
pub(crate) fn spawn(name: String, body: impl FnOnce() + Send + 'static) -> bool {
    spawn_on(affinity::of_process(), name, body)
}

fn spawn_on(processors: &[usize], name: String, body: impl FnOnce() + Send + 'static) -> bool {
    let thread = std::thread::Builder::new().stack_size(STACK_BYTES).name(name);
    // SAFETY: the sets are locals, valid when zeroed, and the thread's mask is put back.
    unsafe {
        let (mut blocked, mut saved) = (std::mem::zeroed(), std::mem::zeroed());
        libc::sigfillset(&mut blocked);
        for fault in [libc::SIGSEGV, libc::SIGBUS, libc::SIGFPE, libc::SIGILL, libc::SIGPROF] {
            libc::sigdelset(&mut blocked, fault);
        }
        libc::pthread_sigmask(libc::SIG_BLOCK, &blocked, &mut saved);
        let started =
            thread.spawn(body).inspect(|thread| affinity::confine(thread, processors)).is_ok();
        libc::pthread_sigmask(libc::SIG_SETMASK, &saved, std::ptr::null_mut());
        started
    }
}
